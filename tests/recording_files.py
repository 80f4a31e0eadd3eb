"""The same ink written in every format that can be read, for tests and benchmarks.

A stroke is an (n, 4) array of whole numbers: x, y, milliseconds and pressure (1 to 255).
"""

import gzip
import io
import json
import struct
import zipfile
from collections.abc import Callable
from typing import NamedTuple

import numpy as np


def scribbles(strokes, samples, seed=0):
    random = np.random.default_rng(seed)
    heading = np.cumsum(random.normal(0, 0.2, (strokes, samples)), axis=1)
    steps = 12 * np.stack((np.cos(heading), np.sin(heading)), axis=2)
    points = np.cumsum(steps, axis=1) + random.uniform(3000, 9000, (strokes, 1, 2))
    clock = 8 * np.arange(strokes * (samples + 1)).reshape(strokes, -1)[:, :-1]
    pressure = random.integers(1, 256, (strokes, samples))
    return list(np.dstack((points, clock, pressure)).round().astype(int))


def rows(stroke, template, between="\n"):
    return between.join(template.format(*sample) for sample in stroke.tolist())


def table(ink):
    body = (rows(stroke, f"{number},{{}},{{}},{{}},{{}}") for number, stroke in enumerate(ink))
    return "\n".join(["stroke,x,y,time_ms,pressure", *body, ""]).encode()


def spreadsheet(ink):
    """As a German spreadsheet saves it, with a row of #N/A between strokes."""
    body = "\n#N/A;#N/A;;\n".join(rows(stroke, "{},0;{},0;{};{}") for stroke in ink)
    return f"Versuch 1;;;\nX;Y;Time;Pressure\n{body}\n".replace("\n", "\r\n").encode("utf-8-sig")


def json_samples(ink):
    lines = []
    for stroke in ink:
        lines += [
            f'"x": {x}, "y": {y}, "t": {t / 1000}, "pressure": {p}'
            for x, y, t, p in stroke.tolist()
        ]
        lines.append('"x": 0, "y": 0, "down": false')
    return "".join(f'{{{line}, "seq": {seq}}}\n' for seq, line in enumerate(lines)).encode()


def json_strokes(ink):
    names = "x", "y", "time", "pressure"
    strokes = [[dict(zip(names, row, strict=True)) for row in stroke.tolist()] for stroke in ink]
    lines = ",\n".join(json.dumps({"points": stroke}) for stroke in strokes)
    return f'{{"strokes": [\n{lines}\n]}}\n'.encode()


def psychopy(ink):
    """One trial, in which the button is let go for a frame after each stroke."""
    frames = [row for s in ink for row in [*np.c_[s[:, :3], [1] * len(s)].tolist(), [0, 0, 0, 0]]]
    x, y, time, button = map(list, zip(*frames, strict=True))
    lists = f'"{x}","{y}","{[ms / 1000 for ms in time]}","{button}"'
    return f"trials.thisN,mouse.x,mouse.y,mouse.time,mouse.leftButton\n0,{lists}\n".encode()


def tldraw(ink):
    def shape(number, stroke):
        points = [{"x": x, "y": y, "z": p / 255} for x, y, _, p in stroke.tolist()]
        props = {"isPen": True, "dash": "draw", "segments": [{"points": points}]}
        return {"typeName": "shape", "id": f"shape:{number}", "type": "draw", "props": props}

    return json.dumps({"records": [*map(shape, range(len(ink)), ink)]}).encode()


def omniglot(ink):
    return ("START\n" + "".join(rows(s, "{},{},{}") + "\nBREAK\n" for s in ink)).encode()


def whiteboard(ink):
    point = '<Point x="{:.0f}" y="{:.0f}" time="{}"/>'
    strokes = (rows(stroke / (1, 1, 1000, 1), point) for stroke in ink)
    body = "".join(f'<Stroke colour="black">\n{stroke}\n</Stroke>\n' for stroke in strokes)
    root = "WhiteboardCaptureSession"
    return f'<?xml version="1.0"?>\n<{root}><StrokeSet>{body}</StrokeSet></{root}>'.encode()


def quickdraw(ink, key_id="7"):
    strokes = [stroke[:, :3].T.tolist() for stroke in ink]
    return json.dumps({"key_id": key_id, "word": "scribble", "drawing": strokes}).encode() + b"\n"


def inkml(ink, trace=lambda stroke: rows(stroke, "{} {} {} {}", ", ")):
    channels = '<channel name="X" units="cm"/><channel name="Y" units="cm"/>'
    channels += '<channel name="T" units="ms"/><channel name="F"/>'
    properties = "".join(
        f'<channelProperty channel="{axis}" name="resolution" value="1000" units="1/cm"/>'
        for axis in "XY"
    )
    traces = "\n".join(f'<trace contextRef="#c">{trace(stroke)}</trace>' for stroke in ink)
    return f"""<?xml version="1.0"?>
<ink xmlns="http://www.w3.org/2003/InkML"><definitions><context xml:id="c"><inkSource>
<traceFormat>{channels}</traceFormat><channelProperties>{properties}</channelProperties>
</inkSource></context></definitions>
{traces}
</ink>""".encode()


def office(ink):
    def difference_coded(stroke):
        steps = np.diff(stroke, axis=0)
        changes = np.diff(steps, axis=0)
        parts = [
            rows(stroke[:1], "{} {} {} {}"),
            rows(steps[:1], "'{}" * 4),
            rows(changes[:1], '"{}' * 4),
            rows(changes[1:], "{} {} {} {}", ",").replace(" -", "-"),
        ]
        return ",".join(filter(None, parts))

    return inkml(ink, difference_coded)


def unipen(ink):
    head = ".VERSION 1.0\n.COORD X Y T P\n.X_POINTS_PER_MM 100\n.Y_POINTS_PER_INCH 2540\n"
    body = "".join(f".PEN_DOWN\n{rows(stroke, '{} {} {} {}')}\n.PEN_UP\n" for stroke in ink)
    return f'{head}.SEGMENT WORD 0-{len(ink) - 1} OK "scribble"\n{body}'.encode()


def _counted(lines):
    text = "\n".join(lines)
    return f"{len(text.splitlines())}\n{text}\n".encode()


def pahaw(ink):
    return _counted(rows(stroke, "{1} {0} {2} 1 0 0 {3}") + "\n5 5 0 0 0 0 0" for stroke in ink)


def svc2004(ink):
    parts = [part for stroke in ink for part in ((stroke[:1], 0), (stroke[1:], 1))]
    return _counted(rows(part, f"{{}} {{}} {{}} {button} 0 0 {{}}") for part, button in parts)


def svc_millimetres(ink):
    template = "{:f} {:f} {:f} 1 0 0 {:f}"
    return _counted(rows(s / (100, 100, 1000, 1), template) + "\n5 5 0 0 0 0 0" for s in ink)


def evemu(ink):
    lines = ["# EVEMU 1.3", "N: Test pen", "I: 0003 0001 0002 0100"]
    lines += ["A: 00 0 99999 0 0 100", "A: 01 0 99999 0 0 100", "A: 18 0 255 0 0 0"]
    for stroke in ink:
        lines.append("E: 0.000000 0001 014a 0001")
        for x, y, t, p in stroke.tolist():
            events = f"0003 0000 {x}", f"0003 0001 {y}", f"0003 0018 {p}", "0000 0000 0000"
            lines += [f"E: {t / 1000:f} {event}" for event in events]
        lines += ["E: 0.000000 0001 014a 0000", "E: 0.000000 0000 0000 0000"]
    return "\n".join([*lines, ""]).encode()


def xournal_xml(*pages):
    def element(stroke):
        widths, points = rows(stroke * 2, "{3}", " "), rows(stroke, "{} {}", " ")
        return f'<stroke tool="pen" width="2 {widths}">{points}</stroke>\n'

    body = "".join(f"<page><layer>\n{''.join(map(element, ink))}</layer></page>" for ink in pages)
    return f'<?xml version="1.0"?>\n<xournal fileversion="4">{body}</xournal>'.encode()


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return packed.getvalue()


def remarkable_plain(ink, version=5, tool=15):
    header = f"reMarkable .lines file, version={version}".ljust(43).encode()
    parts = [header, struct.pack("<II", 1, len(ink))]
    for stroke in ink:
        points = np.zeros((len(stroke), 6), "<f4")
        points[:, [0, 1, 5]] = stroke[:, [0, 1, 3]] / (1, 1, 255)
        padding = b"\0" * (4 if version == 5 else 0)
        parts += [struct.pack("<IIIf", tool, 0, 0, 2), padding, struct.pack("<I", len(stroke))]
        parts.append(points.tobytes())
    return b"".join(parts)


def remarkable(ink, tool=15, text="", **layer):
    """A version 6 page, written by rmscene. `layer` sets fields of the group with the ink."""
    import rmscene
    from rmscene import CrdtId, LwwValue
    from rmscene import scene_items as items
    from rmscene.crdt_sequence import CrdtSequenceItem

    blocks = list(rmscene.simple_text_document(text))
    group = [block for block in blocks if isinstance(block, rmscene.TreeNodeBlock)][-1].group
    for name, value in layer.items():
        setattr(group, name, LwwValue(CrdtId(1, 9), value))
    left = none = CrdtId(0, 0)
    for number, stroke in enumerate(ink, 1000):
        points = [items.Point(x - 702, y, 0, 0, 8, p) for x, y, _, p in stroke.tolist()]
        line = items.Line(items.PenColor.BLACK, items.Pen(tool), points, 1.0, 0.0)
        item = CrdtSequenceItem(CrdtId(1, number), left, none, 0, line)
        blocks.append(rmscene.SceneLineItemBlock(parent_id=group.node_id, item=item))
        left = item.item_id
    page = io.BytesIO()
    rmscene.write_blocks(page, blocks)
    return page.getvalue()


class Format(NamedTuple):
    write: Callable
    millimetres: float | None = None
    """In a unit of the ink as written, where the format says."""
    time: bool = True
    pressure: float | None = 1
    """What a pressure of 1 is read as."""
    y_up: bool = False
    text: bool = True


_POINT, _PIXEL = 25.4 / 72, 25.4 / 226
FORMATS = {
    "CSV": Format(table),
    "CSV from a spreadsheet": Format(spreadsheet),
    "JSON samples": Format(json_samples),
    "JSON strokes": Format(json_strokes),
    "PsychoPy": Format(psychopy, pressure=None, y_up=True),
    "tldraw": Format(tldraw, time=False, pressure=1 / 255),
    "Omniglot": Format(omniglot, pressure=None, y_up=True),
    "IAM-OnDB": Format(whiteboard, pressure=None),
    "Quick, Draw!": Format(quickdraw, pressure=None),
    "InkML": Format(inkml, 0.01),
    "InkML, difference-coded": Format(office, 0.01),
    "UNIPEN": Format(unipen, 0.01, y_up=True),
    "SVC, PaHaW": Format(pahaw, y_up=True),
    "SVC2004": Format(svc2004, y_up=True),
    "SVC, millimetres": Format(svc_millimetres, 0.01, y_up=True),
    "evemu": Format(evemu, 0.01),
    "Xournal++, gzip": Format(
        lambda ink: gzip.compress(xournal_xml(ink), 1), _POINT, False, text=False
    ),
    "Xournal++, zip": Format(
        lambda ink: zipped({"content.xml": xournal_xml(ink)}), _POINT, False, text=False
    ),
    "reMarkable 3": Format(
        lambda ink: remarkable_plain(ink, 3), _PIXEL, False, 1 / 255, text=False
    ),
    "reMarkable 5": Format(remarkable_plain, _PIXEL, False, 1 / 255, text=False),
    "reMarkable 6": Format(remarkable, _PIXEL, False, 1 / 255, text=False),
}
