"""The pad in headless Chromium, painting in software, on pages from empty to very full.

Latency runs from a pointer event's timestamp to the end of painting the frame that first shows
the engine's segments for it. The bare sample is painted sooner, in the event's own frame.
"""

import shutil
import time

import numpy as np

from benchmarks.common import print_table
from stream_seg.synthetic import handwriting, page
from tests.pad_driver import Tab, chromium_at, running_pad

PAPER = np.array([1200, 650])
PIXELS_A_MILLIMETRE = 6
PROBE_SAMPLES = 200

# The footer's count of samples is written as the last step of painting a frame.
PROBE = """(before) => {
    const sent = [], footer = document.getElementById("samples");
    window.latencies = [];
    addEventListener("pointermove", (event) => sent.push(event.timeStamp));
    new MutationObserver(() => {
        const shown = Number(footer.textContent.replaceAll(",", "")) - before;
        while (latencies.length < shown) latencies.push(performance.now() - sent[latencies.length]);
    }).observe(footer, { childList: true });
}"""


def on_paper(points):
    """Fold ink back at the paper's edges, so that any amount fits."""
    return np.abs((PIXELS_A_MILLIMETRE * points) % (2 * PAPER) - PAPER).round(2) + 20


def milliseconds(work):
    started = time.perf_counter()
    work()
    return f"{1000 * (time.perf_counter() - started):,.0f}"


def measure(tab, strokes):
    """The last stroke stays open, and the probe goes on with it."""
    before = sum(map(len, strokes))
    tab.scribble(strokes[:-1])
    tab.scribble(strokes[-1:], release=False)
    tab.until(f"count('samples') === {before}")
    tab.next_frame()
    tab.page.evaluate(PROBE, before)
    tab.move(on_paper(handwriting(PROBE_SAMPLES, seed=1).points + 40), "mouse", press=False)
    total = before + PROBE_SAMPLES
    tab.until(f"count('samples') === {total}")
    median, worst = np.percentile(tab.page.evaluate("latencies"), [50, 99])

    tab.settle(total)
    kinds = tab.kinds()

    def change_tolerance():
        tab.page.fill("#tolerance", "1")
        tab.until(f"count('line-count') !== {kinds[0]} || count('arc-count') !== {kinds[1]}")
        tab.next_frame()

    def undo():
        tab.page.keyboard.press("Control+z")
        tab.until(f"count('samples') < {total}")
        tab.next_frame()

    waits = map(milliseconds, (change_tolerance, tab.download, lambda: tab.download("save"), undo))
    return f"{median:.0f}", f"{worst:.0f}", *waits


def main():
    path = shutil.which("chromium")
    if path is None:
        print("chromium is not installed\n")
        return
    pages = {"nothing": [np.zeros((1, 2))]}
    for samples in (10_000, 100_000):
        strokes = [stroke.points for stroke in page(samples).strokes]
        pages[f"{len(strokes):,} strokes, {samples:,} samples"] = strokes
    pages["this one stroke, 100,000 samples"] = [handwriting(100_000).points]
    rows = []
    with running_pad() as pad, chromium_at(path) as browser:
        for name, strokes in pages.items():
            with browser.new_context(viewport={"width": 1280, "height": 880}) as context:
                tab = Tab(context.new_page(), pad.address)
                rows.append([name, *measure(tab, [*map(on_paper, strokes)])])
    header = ["latency, median", "latency, 99%", "new tolerance", "SVG", "save", "undo"]
    print_table(["already drawn", *(f"{name} (ms)" for name in header)], rows)
