"""The npm package under Node.js, against the oracles that Python's own segments must satisfy."""

import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from along import assert_tracks
from guarantee import assert_guarantee, assert_smooth_where_stated
from packed import assert_alike, assert_keeps, assert_stands_for
from scribbles import SEARCHES, awkward_stroke

import stream_seg
from stream_seg import Drawing, Segment, Stroke
from stream_seg.ink.drawing import Style
from stream_seg.synthetic import handwriting

TRACKS = ("time", "pressure", "width")
SEGMENT_EACH = "return given.map(([points, options]) => ink.segment(points, options))"
PACK = "return Buffer.from(ink.pack(...given)).toString('hex')"


def typed(events):
    return [*map(Segment.from_dict, events)]


def readings(stroke):
    return {name: getattr(stroke, name) for name in TRACKS if getattr(stroke, name) is not None}


def written(samples, seed=0):
    stroke = handwriting(samples, seed=seed)
    return replace(stroke, width=0.3 + stroke.pressure)


def as_given(drawing, **more):
    strokes = [{"points": stroke.points, **readings(stroke)} for stroke in drawing.strokes]
    return {"id": drawing.id, "strokes": strokes, **more}


def test_it_is_small_needs_nothing_and_has_a_type_for_each_name(js, package):
    installed = package.folder / "node_modules/stream-seg"
    assert max(path.stat().st_size for path in package.dist.glob("*.tgz")) <= 120_000
    assert "ependencies" not in (installed / "package.json").read_text()
    types = "".join(path.read_text() for path in installed.glob("*.d.ts"))
    assert {*js("return Object.keys(ink)")} == {
        *re.findall(r"export (?:function|class) (\w+)", types)
    }


def test_ink_is_unpacked_and_drawn_with_no_webassembly(program, package):
    data = stream_seg.pack([Drawing("d", [handwriting(200)]).segment(0.1)])
    script = f"""delete globalThis.WebAssembly;
        const {{ Segmenter, toSvg, unpack }} = await import("stream-seg");
        console.log(toSvg(unpack(new Uint8Array({[*data]}))[0]));
        try {{ new Segmenter({{ tolerance: 1 }}); }} catch (e) {{ console.log(e.message); }}"""
    command = [program("node"), "--input-type=module", "-e", script]
    said = subprocess.check_output(command, cwd=package.folder, text=True)
    assert "<path" in said and "await ready()" in said


def test_the_corpus_is_segmented_and_packed_as_in_python(js, ink):
    """Every stroke is compared, and one in ten is held to the oracles."""
    drawings = [one for path in sorted(ink.glob("corpus/*")) for one in stream_seg.read(path)]
    drawings = [Drawing(one.id, one.strokes).segment("0.5%") for one in drawings]
    strokes = [(stroke, one.tolerance) for one in drawings for stroke in one.drawing.strokes]
    found = js(SEGMENT_EACH, [(one.points, {"tolerance": limit}) for one, limit in strokes])
    expected = sum(len(stroke.segments) for one in drawings for stroke in one.strokes)
    assert sum(map(len, found)) == pytest.approx(expected, rel=0.01)

    given = [as_given(one.drawing, tolerance=one.tolerance) for one in drawings]
    data = bytes.fromhex(js(PACK, [given, {"tolerance": 1}]))
    assert len(data) == pytest.approx(len(stream_seg.pack(drawings)), rel=0.01)
    unpacked = [stroke for one in stream_seg.unpack(data) for stroke in one.strokes]
    for (stroke, tolerance), events, back in [*zip(strokes, found, unpacked, strict=True)][::10]:
        assert_guarantee(stroke.points, typed(events), tolerance)
        assert_stands_for(stroke.points, back.segments, tolerance)


def test_awkward_ink_keeps_the_guarantee_under_every_setting(js):
    settings = [*SEARCHES.values(), {"tradeoff": 0}, {"models": ["conic"]}, {"models": "line, arc"}]
    cases = [(awkward_stroke(k), {"tolerance": 1, **settings[k % 9]}) for k in range(72)]
    found = [*map(typed, js(SEGMENT_EACH, cases))]
    for (points, _), segments in zip(cases, found, strict=True):
        assert_guarantee(points, segments, 1)
        assert_smooth_where_stated(segments)
    for k in range(9):
        expected = [stream_seg.segment(points, **options) for points, options in cases[k::9]]
        assert sum(map(len, found[k::9])) == pytest.approx(sum(map(len, expected)), rel=0.03)


@pytest.mark.parametrize("grid", [False, True])
def test_pens_that_take_turns_give_pythons_events_whatever_is_done_between(js, grid):
    strokes = [written(3000, seed) for seed in range(3)]
    strokes[1].pressure[100:300] = np.nan
    options, style = {"tolerance": 0.05, "grid": grid}, {"color": "#ff0000", "width": 2}
    pushed, whole, previews = js(
        """const [strokes, options, style] = given;
        const pens = strokes.map(() => Object.assign(new ink.Segmenter(options), { style }));
        const pushed = strokes.map(() => []);
        for (let k = 0; k < 3000; k++) {
            strokes.forEach(({ points, time, pressure, width }, n) => {
                pushed[n].push(...pens[n].push(...points[k], time[k], pressure[k], width[k]));
                if (k % 7 === n) pens[n].preview();
            });
            if (k % 1000 === 0) ink.pack([{ strokes }], options);
        }
        const previews = pens.map((pen, n) => pushed[n].concat(pen.preview()));
        pens.forEach((pen, n) => pushed[n].push(...pen.penUp()));
        const whole = strokes.map(({ points, ...readings }) =>
            ink.segment(points, { ...options, ...readings, style }));
        return [pushed, whole, previews];""",
        [as_given(Drawing("", strokes))["strokes"], options, style],
    )
    assert pushed == whole == previews
    for stroke, events in zip(strokes, pushed, strict=True):
        check = assert_keeps if grid else assert_tracks
        check(stroke.points, typed(events), 0.05, **readings(stroke))
    first = stream_seg.segment(
        strokes[0].points, **readings(strokes[0]), **options, style=Style(**style)
    )
    assert_alike(
        pushed[0][0], {"event": "segment", "drawing": "pen", "stroke": 0} | first[0].to_dict()
    )


@pytest.mark.parametrize("options", [{}, {"models": "arc", "joints": "free", "keep": ["time"]}])
def test_python_opens_all_that_a_file_holds(js, options):
    paper = {"label": "é", "unit": "mm", "y_up": True, "page": (210, 297), "background": "#fffff0"}
    styles = [{"color": "#0000ff", "dash": (1, 0.5)}, None, {"tool": "highlighter", "width": 1 / 3}]
    pixels, circle = np.array([(0, 0), (9, 0), (9, 7), (2, 5)]), np.exp(np.linspace(0, 6j, 200))
    small = [written(300), Stroke(pixels), Stroke(30 * circle.view(float).reshape(-1, 2))]
    large = [written(40, seed) for seed in range(20)] * 100
    drawings = [Drawing("page 1", small), Drawing("page 2", []), Drawing("page 3", large)]
    given = [as_given(drawing, **paper) for drawing in drawings]
    for stroke, style in zip(given[0]["strokes"], styles, strict=True):
        stroke["style"] = style
    given[0]["strokes"].append({"points": []})
    back = stream_seg.unpack(bytes.fromhex(js(PACK, [given, {"tolerance": 0.02, **options}])))
    assert [(one.drawing.id, len(one.strokes)) for one in back] == [
        ("page 1", 4),
        ("page 2", 0),
        ("page 3", 2000),
    ]
    assert {name: getattr(back[2].drawing, name) for name in paper} == paper
    assert [one.segments[0].style for one in back[0].strokes[:3]] == [
        s and Style(**s) for s in styles
    ]
    pairs = zip([*small, *large[-3:]], back[0].strokes[:3] + back[2].strokes[-3:], strict=True)
    for stroke, found in pairs:
        kept = {k: v for k, v in readings(stroke).items() if k in options.get("keep", TRACKS)}
        assert_stands_for(stroke.points, found.segments, 0.02)
        assert_keeps(stroke.points, found.segments, 0.02, **kept)
    assert stream_seg.unpack(bytes.fromhex(js(PACK, [[], {"tolerance": 1}]))) == []


BAD = {
    "new ink.Segmenter()": "tolerance must be a number",
    "new ink.Segmenter({ tolerance: '1' })": 'got "1"',
    "new ink.Segmenter({ tolerance: 1, efort: 'fast' })": '"efort"',
    "new ink.Segmenter({ tolerance: 1, effort: 'slow' })": "fast, balanced, best",
    "new ink.Segmenter({ tolerance: 1, models: [] })": "one or more",
    "new ink.Segmenter({ tolerance: 1, tradeoff: NaN })": "from 0 to 1 (got NaN)",
    "new ink.Segmenter({ tolerance: 1, models: 'conic', grid: true })": "on the grid",
    "pen.push(NaN, 1)": "sample 50 must be two finite numbers",
    "pen.push('1', 1)": "sample 50 must be",
    "pen.push(1e13, 1)": "1 is too fine",
    "pen.push(1, 1, new Date())": "the time of sample 50",
    "pen.extend([[1, 1], { x: 1, y: 1 }])": "sample 51 must be [x, y]",
    "pen.extend([[1, 1]], { time: [] })": "time must be a list of 1",
    "pen.style = { colour: '#000000' }": '"colour"',
    "ink.pack([{ id: 'a', strokes: [{ points: [[0]] }] }], one)": "drawing a: stroke 0: sample 0",
    "ink.pack([{ strokes: [{ points: [], style: { color: 'red' } }] }], one)": "#rrggbb",
    "ink.pack([{ id: 7, strokes: [] }], one)": "id must be a string",
}


def test_bad_samples_and_options_are_named_and_lose_nothing(js):
    messages, segments, expected = js(
        """const one = { tolerance: 1 }, [points, tries] = given, pen = new ink.Segmenter(one);
        const segments = pen.extend(points.slice(0, 50));
        const messages = tries.map((code) => {
            try { eval(code); } catch ({ message }) { return message; }
        });
        segments.push(...pen.extend(points.slice(50)), ...pen.penUp());
        return [messages, segments, ink.segment(points, one)];""",
        [20 * handwriting(100).points, [*BAD]],
    )
    for (code, words), message in zip(BAD.items(), messages, strict=True):
        assert words in (message or ""), code
    assert segments == expected


def test_memory_is_bounded_for_a_pen_and_is_reused(js):
    early, late = js(
        """const { heap } = await import("./node_modules/stream-seg/machine.js");
        function work(samples) {
            for (const reach of [0, 0.5, 40]) {
                const pen = new ink.Segmenter({ tolerance: 1 });
                pen.push(-9, 0);
                for (let k = 0; k < samples; k++) {
                    pen.push(reach * Math.sin(k / 9), reach * Math.sin(k / 14), k / 200, k % 7);
                }
            }
            for (let k = 0; k < samples / 100; k++) new ink.Segmenter({ tolerance: 1 }).push(k, k);
            return heap.bytes.length;
        }
        return [work(100_000), work(500_000)];"""
    )
    assert late <= 1.3 * early and early < 128 << 20
