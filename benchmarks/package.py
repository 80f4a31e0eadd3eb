"""The npm package under Node.js, beside Python, paper.js and simplify-js, on the corpus at 0.5%."""

import tempfile
from pathlib import Path

import stream_seg
from benchmarks import peers
from benchmarks.common import best_seconds, corpus, diagonal, print_table
from tests import web_package

IN_NODE = """
const { createRequire } = await import("node:module");
const simplify = createRequire(given.peers)("simplify-js");
const strokes = given.drawings.flatMap(({ strokes, tolerance }) =>
    strokes.map(({ points }) => ({ points, tolerance, xy: points.map(([x, y]) => ({ x, y })) })));
const timed = (work) => {
    let seconds = Infinity, result;
    for (let run = 0; run < 15; run++) {
        const started = performance.now();
        result = work();
        seconds = Math.min(seconds, (performance.now() - started) / 1000);
    }
    return [seconds, result];
};
const sum = (count) => () => strokes.reduce((total, stroke) => total + count(stroke), 0);
const COSTS = { dot: 0, line: 2, arc: 3, conic: 5 };
const numbers = (all) => all.reduce((total, one) => total + COSTS[one.kind] - !!one.smooth, 2);
function pushed({ points, tolerance }) {
    const [pen, segments] = [new ink.Segmenter({ tolerance }), []];
    for (const [x, y] of points) for (const one of pen.push(x, y)) segments.push(one);
    return numbers(segments.concat(pen.penUp()));
}
return [
    timed(sum(({ points, tolerance }) => numbers(ink.segment(points, { tolerance })))),
    timed(sum(pushed)),
    timed(sum(({ xy, tolerance }) => 2 * simplify(xy, tolerance, true).length)),
    timed(() => ink.pack(given.drawings, { tolerance: 1 }).length),
];
"""


def main():
    pages = [(ink, 0.005 * diagonal(ink)) for file in corpus().values() for _, ink in file]
    if not (pages and peers.has_node()):
        print("this needs the real recordings, node and npm\n")
        return
    strokes = [(points, tolerance) for ink, tolerance in pages for points in ink]
    paper = peers.paper_js(strokes)
    given = [{"tolerance": limit, "strokes": [{"points": p} for p in ink]} for ink, limit in pages]
    with tempfile.TemporaryDirectory() as folder:
        size = max(p.stat().st_size for p in web_package.install(Path(folder)).glob("*.tgz"))
        request = {"peers": str(peers.HERE / "package.json"), "drawings": given}
        whole, pushed, simplified, packed = web_package.run(folder, IN_NODE, request)

    def many():
        return stream_seg.segment_many(*zip(*strokes, strict=True), jobs=1)

    def each():
        return [stream_seg.segment(*stroke) for stroke in strokes]

    def pack():
        drawings = (stream_seg.Drawing("", [*map(stream_seg.Stroke, ink)]) for ink, _ in pages)
        pairs = zip(drawings, pages, strict=True)
        return stream_seg.pack(one.segment(page[1], grid=True) for one, page in pairs)

    numbers = sum(2 + sum(piece.numbers for piece in chain) for chain in each())
    fitters = {
        "`segment`": whole,
        "`push`": pushed,
        "Python's `segment`": (best_seconds(each, 15), numbers),
        "Python's `segment_many`": (best_seconds(many, 15), numbers),
        "paper.js": (paper.seconds, paper.numbers),
        "simplify-js": simplified,
    }
    print(f"{sum(len(points) for points, _ in strokes):,} samples; the package is {size:,} bytes\n")
    print_table(
        ["fitter", "ms", "times as fast as paper.js", "numbers"],
        [
            (k, f"{1000 * t:.0f}", f"{paper.seconds / t:.1f}", f"{n:,}")
            for k, (t, n) in fitters.items()
        ],
    )
    packers = {"`pack`": packed, "Python's `pack`": (best_seconds(pack, 3), len(pack()))}
    print_table(
        ["packer", "ms", "bytes"],
        [(k, f"{1000 * t:.0f}", f"{n:,}") for k, (t, n) in packers.items()],
    )
