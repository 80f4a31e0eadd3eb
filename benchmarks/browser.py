"""stream-seg.js drawing in headless Chromium, which paints in software, at two sizes of input."""

import json
import shutil

from benchmarks.common import print_table
from stream_seg.adapters.browser import module_text
from stream_seg.synthetic import page
from tests.pad_driver import chromium_at

TIME = """async ([source, text]) => {
    const ink = await import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
    const context = new OffscreenCanvas(1500, 1500).getContext("2d");
    const best = (work) => Math.min(...[0, 1, 2].map(() => {
        const started = performance.now();
        work();
        return performance.now() - started;
    }));
    const painted = (options) => () => {
        context.reset();
        ink.draw(context, drawing, options);
        context.getImageData(0, 0, 1, 1); // painting waits until its result is asked for
    };
    const [drawing] = ink.drawingsOf(text);
    const plain = { plain: true };
    const svg = (options) => () => ink.toSvg(drawing, options);
    return [() => ink.drawingsOf(text), painted(plain), painted(), svg(plain), svg()].map(best);
}"""


def main():
    path = shutil.which("chromium")
    if path is None:
        print("chromium is not installed\n")
        return
    source, rows = module_text(), []
    with chromium_at(path) as browser:
        for samples in (100_000, 1_000_000):
            segmented = page(samples).segment()
            text = "\n".join(map(json.dumps, segmented.events()))
            times = browser.new_page().evaluate(TIME, [source, text])
            sizes = samples, len(segmented.chains.rows)
            rows.append([f"{value:,.0f}" for value in (*sizes, *times)])
    header = ["read events", "canvas, even", "canvas, pressure", "SVG, even", "SVG, pressure"]
    print_table(["samples", "segments", *(f"{name} (ms)" for name in header)], rows)
