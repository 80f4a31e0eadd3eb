"""The drawing half of stream-seg.js, under Node.js, against the engine's own geometry."""

import json
import subprocess
from itertools import pairwise
from math import cos, sin
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.spatial import KDTree

import stream_seg
from stream_seg.cli import main
from stream_seg.synthetic import handwriting


@pytest.fixture
def js(program, tmp_path, capsysbinary):
    """Evaluate an expression of `ink`, the module as a user gets it, and `given`."""
    assert main(["pad", "--module"]) == 0
    (tmp_path / "stream-seg.mjs").write_bytes(capsysbinary.readouterr().out)

    def evaluate(expression, given):
        script = f"""import * as ink from "./stream-seg.mjs";
            import {{ readFileSync }} from "node:fs";
            const given = JSON.parse(readFileSync(0));
            console.log(JSON.stringify({expression}));"""
        command = [program("node"), "--input-type=module", "-e", script]
        return json.loads(
            subprocess.check_output(command, input=json.dumps(given), text=True, cwd=tmp_path)
        )

    return evaluate


def polyline(d):
    points = []
    for command in d.replace("L", "|").replace("Q", "|").strip("MZ").split("|"):
        *control, end = np.array(command.split(), float).reshape(-1, 2)
        t = np.linspace(0, 1, 49)[1:-1, None]
        for middle in control:
            points += [*((1 - t) ** 2 * points[-1] + 2 * t * (1 - t) * middle + t**2 * end)]
        points.append(end)
    return np.array(points)


def dense(points, step=0.02):
    pieces = [np.linspace(a, b, 2 + int(np.hypot(*(b - a)) / step)) for a, b in pairwise(points)]
    return np.concatenate(pieces)


def winding(outline, points):
    z = (outline @ (1, 1j))[None] - (points @ (1, 1j))[:, None]
    return np.rint(np.angle(np.roll(z, -1, axis=1) / z).sum(axis=1) / (2 * np.pi))


def segment(kind, start, end, **more):
    return {"kind": kind, "index": 0, "first": 0, "last": 1, "start": start, "end": end, **more}


CURVES = [
    *(segment("conic", [0, 0], [40, 5], shoulder=[9, 30], weight=w) for w in (-0.9, 0, 0.6, 1, 30)),
    segment("arc", [30, 0], [30 * cos(8), -30 * sin(8)], center=[0, 0], radius=30, sweep=-8),
    segment("line", [0, 0], [30, 20]),
]


def test_paths_and_bounds_are_those_of_the_segments(js):
    found = js("given.map((one) => [ink.svgPaths([one])[0].d, ink.boundsOf([[one]])])", CURVES)
    for fields, (d, box) in zip(CURVES, found, strict=True):
        drawn, true = dense(polyline(d)), dense(stream_seg.Segment.from_dict(fields).flatten(0.005))
        assert max(KDTree(a).query(b)[0].max() for a, b in [(drawn, true), (true, drawn)]) < 0.1
        assert [*box.values()] == pytest.approx([*true.min(0), *true.max(0)], abs=0.1)


def test_an_outline_covers_what_the_brush_swept_and_no_more(js):
    rng = np.random.default_rng(0)
    zigzag = [segment("line", a, b) for a, b in pairwise(rng.uniform(0, 12, (9, 2)).tolist())]
    strokes = [[one] for one in CURVES] + [zigzag, [segment("dot", [3, 3], [3, 3])]]
    strokes = json.loads(json.dumps(strokes))
    for one in (one for stroke in strokes for one in stroke):
        shares = [0, 0.3, 0.3, 0.32, 0.8, 1]
        one["widths"] = [*zip(shares, rng.uniform(0.5, 14, 6), strict=True)]
    paths = js("given.flatMap((stroke) => ink.svgPaths(stroke))", strokes)
    for stroke, path in zip(strokes, paths, strict=True):
        centres, radii = [], []
        for one in stroke:
            shape = {name: value for name, value in one.items() if name != "widths"}
            along = dense(stream_seg.Segment.from_dict(shape).flatten(0.005), 0.05)
            lengths = np.append(0, np.hypot(*np.diff(along, axis=0).T).cumsum())
            u, widths = np.transpose(one["widths"])
            at = np.append(lengths, u * lengths[-1])
            centres += [*np.transpose([np.interp(at, lengths, axis) for axis in along.T])]
            radii += [*np.interp(lengths, u * lengths[-1], widths) / 2, *widths / 2]
        centres = np.array(centres)
        probes = rng.choice(centres, 400) + rng.uniform(-8, 8, (400, 2))
        outside = (np.linalg.norm(probes[:, None] - centres, axis=2) - radii).min(axis=1)
        inked = winding(polyline(path["d"]), probes) != 0
        assert inked[outside < -0.2].all() and not inked[outside > 0.2].any()


def test_width_comes_from_the_style_or_else_from_pressure(js):
    pressed = segment("line", [0, 0], [100, 0], pressure=[0, 800])
    style = {"color": "#ff0000", "width": 6, "tool": "highlighter", "fill": 0.2, "dash": [3, 1]}
    wedge, inside, marker, plain = js(
        "given.flatMap((one, k) => ink.svgPaths([one], k < 2 ? {width: 10} : {plain: true}))",
        [pressed, *2 * [pressed | {"style": style}]],
    )
    x, y = polyline(wedge["d"]).T
    assert [np.ptp(y[x < 50]), np.ptp(y)] == pytest.approx([3.5, 16.5], abs=0.1)
    assert (marker["stroke"], marker["stroke-width"], marker["opacity"]) == ("#ff0000", 6, 0.4)
    assert (inside["opacity"], marker["stroke-dasharray"]) == (0.2, "3 1")
    assert (plain["stroke"], plain["stroke-width"], "opacity" in plain) == ("#000000", 2, False)


def test_saved_events_become_upright_pictures_of_the_real_size(js):
    stroke = stream_seg.Stroke(handwriting(300).points + 1e7)
    drawing = stream_seg.Drawing("d", [stroke, stroke], unit="mm", y_up=True)
    text = "".join(json.dumps(event) + "\r\n" for event in drawing.segment(0.05).events())
    colour = '"/><script>'
    pictures = js(
        "ink.drawingsOf(given[0]).map((one) => ink.toSvg(one, {color: given[1]}))",
        [2 * text, colour],
    )
    assert len(pictures) == 2
    first, _ = ElementTree.fromstring(pictures[0])
    assert first.get("stroke") == colour
    drawn, ink = dense(polyline(first.get("d")), 0.1), stroke.points * (1, -1) * 96 / 25.4
    assert KDTree(drawn - 8).query(ink - ink.min(0))[0].max() < 0.6
