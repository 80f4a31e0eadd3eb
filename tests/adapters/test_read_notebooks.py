"""Xournal++ and reMarkable: the ink is what the person saw."""

import gzip
import io
import logging
import zipfile
from functools import partial

import numpy as np
import pytest
import recording_files as files
from drawn import distances
from notebook_files import (
    HIGHLIGHTER,
    LASSO,
    PIXEL,
    POINT,
    RUBBER,
    document,
    line,
    notebook,
    plain_page,
    scene_page,
    stroke,
    xournal,
)
from PIL import Image
from reading import ink_of, read, refusal
from rmscene import CrdtId
from rmscene import scene_items as items

import stream_seg
from stream_seg.adapters.readers import archive, remarkable_text
from stream_seg.adapters.readers.erasing import Eraser, erased
from stream_seg.ink.drawing import Inkless, Place, Stroke, Style

INK = files.scribbles(2, 5)
L = [(100, 100), (100, 300), (200, 300)]
PAGES = {"3": partial(plain_page, version=3), "5": plain_page, "6": scene_page}
every_version = pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)


def shown(drawing, unit=PIXEL):
    return [(one.points / unit).round(2).tolist() for one in drawing.strokes]


def salvaged(content):
    damage = []
    return read(content, on_damage=damage.append), [str(error) for error in damage]


def test_erasers_leave_exactly_the_earlier_ink_that_they_did_not_cover():
    random = np.random.default_rng(3)
    for _ in range(10):
        path, rub = (random.normal(0, 9, (count, 2)).cumsum(0) for count in (30, 40))
        later = Stroke(rub[::3])
        *pieces, last = erased([Stroke(path, time=np.arange(30.0)), Eraser(rub, 6), later])
        assert last is later
        times = np.linspace(0, 29, 3000)
        probes = np.column_stack([np.interp(times, np.arange(30), axis) for axis in path.T])
        kept = sum((piece.time[0] <= times) & (times <= piece.time[-1]) for piece in pieces)
        gaps = distances(probes, np.linspace(rub[:-1], rub[1:], 9, axis=1).reshape(-1, 2))
        assert (kept[gaps > 3.02] == 1).all() and not kept[gaps < 2.98].any()
        for piece in pieces:
            assert piece.points[:, 0] == pytest.approx(np.interp(piece.time, range(30), path[:, 0]))


def test_erasers_take_dots_and_resting_pens_and_may_be_dots_themselves():
    dots = [Stroke(np.array(points, float)) for points in ([[0, 0]], [[1, 0]] * 3, [[9, 9]])]
    assert erased([*dots, Eraser(np.zeros((1, 2)), 4), Eraser(np.ones((2, 2)), None)]) == dots[2:]


def test_absurd_numbers_do_not_break_erasing():
    rubber = Eraser(np.array([[1e199, -1e200], [1e199, 1e200]]), 1e190)
    pieces = erased([Stroke(np.array([[0, 0], [1e200, 0]])), rubber])
    assert all(np.isfinite(piece.points).all() for piece in pieces)


def test_xournal_gives_brushes_widths_and_the_page():
    body = stroke("0 0 9 0 9 9", color="#FF8000ff", width="2 1 3")
    body += stroke("0 0 9 0", "highlighter", "yellow", "8", capStyle="butt")
    body += stroke("0 0 9 0 9 9", style="dash", fill="51")
    (drawing,) = read(xournal(body, background='type="solid" color="#202020ff"'))
    pen, highlighter, shape = drawing.strokes
    assert drawing.page == (70.5556, 35.2778)
    assert drawing.background == "#202020"
    assert pen.style == Style("#ff8000", None, 0.7056, "pen")
    assert pen.width / POINT == pytest.approx([1, 3, 3])
    assert pen.pressure == pytest.approx([0.5, 1.5, 1.5])
    assert highlighter.style == Style("#ffff00", 0.47, 2.822, "highlighter", cap="butt")
    assert highlighter.width is None
    assert (shape.style.dash, shape.style.fill) == ((2.117, 1.058), 0.2)


def test_xournal_has_no_negative_pressure():
    (drawing,) = read(xournal(stroke("0 0 9 0 9 9", width="2 1 1 -1")))
    assert drawing.strokes[0].pressure.tolist() == [0.5] * 3


def test_xournal_hides_the_steps_whose_width_is_not_positive():
    points = "0 0 1 0 2 0 3 0 4 0 5 0 6 0"
    (drawing,) = read(
        xournal(stroke(points, width="2 1 3 0 -2 1 nan") + stroke("0 0 1 1", width="2 0"))
    )
    assert shown(drawing, POINT) == [[[0, 0], [1, 0], [2, 0]], [[4, 0], [5, 0]]]
    assert drawing.strokes[0].width / POINT == pytest.approx([1, 3, 3])


def test_xournal_white_out_is_cut_from_every_layer_below():
    layers = stroke("0 50 100 50", fill="9"), stroke("50 0 50 90", "eraser", width="10")
    (drawing,) = read(xournal("</layer><layer>".join(layers) + stroke("40 9 60 9")))
    assert shown(drawing, POINT) == [[[0, 50], [45, 50]], [[55, 50], [100, 50]], [[40, 9], [60, 9]]]
    assert drawing.left_out == {"fill": 1}


def test_xournal_pages_with_ink_are_drawings_and_the_rest_is_counted():
    text = "<text>a&#x2;b\x03</text>"
    drawings = read(xournal(text, stroke("1 1") + text + "<image/>", "", stroke("2 2")))
    assert [d.id[-5:] for d in drawings] == ["ink:2", "ink:4"]
    assert [d.left_out for d in drawings] == [{"text box": 2, "image": 1}, {}]
    assert [d.place for d in drawings] == [Place(before=(Inkless(1, drawings[0].page),))] * 2
    (blank,) = read(xournal(text, text, background='type="pdf"'))
    assert (blank.strokes, blank.left_out) == ([], {"text box": 2, "background": 2})


def test_a_bad_xournal_stroke_costs_only_itself():
    content = xournal(stroke("1 1 2 2"), stroke("1 1 2") + stroke("3 3 4 4"))
    drawings, (damage,) = salvaged(content)
    assert [len(drawing.strokes) for drawing in drawings] == [1, 1]
    assert damage.endswith("ink, line 5: page 2: broken stroke: an x has no y")
    assert "page 2" in refusal(content)


@pytest.mark.parametrize("pack", [bytes, partial(gzip.compress, compresslevel=0)])
def test_a_xournal_file_that_is_cut_gives_the_whole_strokes_before_the_cut(pack):
    content = pack(xournal(stroke("1 1 2 2"), stroke("3 3 4 4") + stroke("5 5 6 6 77 7")))
    drawings, damage = salvaged(content[: content.index(b"77")])
    assert [shown(d, POINT) for d in drawings] == [[[[1, 1], [2, 2]]], [[[3, 3], [4, 4]]]]
    assert "broken XML" in damage[-1]


def test_unpacked_size_is_limited(monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 2**20)
    padded = files.xournal_xml(INK) + b" " * 2**21
    for packed in gzip.compress(padded), files.zipped({"content.xml": padded}):
        assert "over the limit" in refusal(packed)


def test_other_archives_are_to_be_unpacked():
    for packed in gzip.compress(files.table(INK)), files.zipped({"a.csv": files.table(INK)}):
        assert "unpack" in refusal(packed)


@every_version
def test_remarkable_gives_brushes_widths_and_the_page(page):
    lines = [line(L, colour=6), line(L, width=[2, 4, 6]), line(L, HIGHLIGHTER, width=30)]
    (drawing,) = read(page(lines))
    even, varying, highlighter = drawing.strokes
    assert drawing.page == (157.795, 210.393)
    assert shown(drawing)[0] == [*map(list, L)]
    assert (even.style, even.width) == (Style("#4e69c9", None, 0.4496, "pen"), None)
    assert varying.width / PIXEL == pytest.approx([2, 4, 6])
    assert (highlighter.style.tool, highlighter.style.color) == ("highlighter", "#fbf719")


@every_version
def test_remarkable_erasers_take_the_ink_under_them(page):
    lines = [line(L), line([(600, 200), (700, 220)]), line([(600, 600), (900, 600)])]
    lines.append(line([(580, 210), (720, 210)], RUBBER, width=90))
    lines.append(line([(550, 550), (750, 550), (750, 680), (550, 680)], LASSO))
    lines.append(line([(9, 9)], width=0, pressure=0))
    assert shown(*read(page(lines))) == [[*map(list, L)], [[750, 600], [900, 600]]]


def test_a_remarkable_eraser_stays_on_its_layer():
    assert len(ink_of(plain_page([line(L)], [line(L, RUBBER, width=90)]))) == 1


@every_version
def test_a_bad_remarkable_stroke_or_a_cut_costs_only_itself(page):
    content = page([line([(1, np.nan)]), line(L), line(L)])
    (drawing,), damage = salvaged(content[:-20])
    assert len(drawing.strokes) == 1
    assert "ends early" in damage[0] and "stroke 1 has a point that is not finite" in damage[1]


def test_what_rmscene_does_not_know_costs_no_ink_and_leaks_no_warning(caplog):
    lines = [line(L, colour=40), line(L, tool=77), line(L, HIGHLIGHTER, 9, rgba=(1, 2, 3, 255))]
    new_blocks = b"".join(bytes([2, 0, 0, 0, 0, 1, 1, kind, 7, 7]) for kind in (14, 15, 99))
    with caplog.at_level(logging.WARNING):
        (drawing,) = read(scene_page(lines, text="one\ntwo") + new_blocks)
    assert [one.style.color for one in drawing.strokes] == ["#000000", "#000000", "#010203"]
    assert drawing.left_out == {"typed paragraph": 2, "image": 1, "unknown item": 1}
    assert "colour 40" in drawing.notes[0]
    assert not caplog.records


def test_typed_text_past_its_limit_costs_no_ink(monkeypatch):
    monkeypatch.setattr(remarkable_text, "MAX_CHARACTERS", -1)
    (drawing,), (damage,) = salvaged(scene_page([line(L)], text="a"))
    assert len(drawing.strokes) == 1 and "typed text" in damage


def test_early_version_6_points_are_read():
    (drawing,) = read(scene_page([line(L, width=[2, 4, 6])], software="3.0"))
    assert drawing.strokes[0].width / PIXEL == pytest.approx([2, 4, 6])
    assert drawing.strokes[0].pressure == pytest.approx([0.6] * 3)


def test_remarkable_hidden_layers_are_not_ink():
    assert ink_of(files.remarkable(INK, visible=False)) == []


def test_remarkable_ink_moves_with_the_text_that_anchors_it():
    def start(text, character):
        anchor = {"anchor_id": CrdtId(1, 16 + character), "anchor_type": 2, "anchor_threshold": 9}
        (drawing,) = read(files.remarkable(INK, text=text, anchor_origin_x=-400, **anchor))
        shift = drawing.strokes[0].points[0] / PIXEL - INK[0][0, :2]
        return *shift.round(), len(drawing.notes)

    assert start("a\nb", 0) == start("a\nb", 1) == (-400, 268, 0)
    assert start("a\nb", 2) == start("\nb", 1) == (-400, 337, 0)
    long = "word " * 20 + "\nb"
    assert [start(long, at)[1:] for at in (0, 97, 101)] == [(268, 0), (313, 1), (382, 1)]


@pytest.mark.parametrize("end", [2**48 - 2, 2**48 - 1])
def test_both_ends_of_one_line_of_text_anchor_ink_alike(end):
    anchor = {"anchor_id": CrdtId(0, end), "anchor_type": 2, "anchor_threshold": 9}
    ink = [np.array([[0, 200, 0, 99]])]
    (drawing,) = read(files.remarkable(ink, text="One line", anchor_origin_x=0, **anchor))
    assert drawing.strokes[0].points[0, 1] == pytest.approx(52.55, abs=0.05)


@pytest.mark.parametrize("name", ["plain", "bullet", "header"])
def test_ink_beside_typed_text_is_where_the_tablet_draws_it(ink, name):
    (drawing,) = stream_seg.read(ink / f"over/text-{name}.rm")
    dark = np.argwhere(np.asarray(Image.open(ink / f"over/text-{name}.png").convert("L")) < 160)
    samples = np.concatenate([one.points for one in drawing.strokes]) / PIXEL
    assert np.quantile(distances(samples, dark[:, ::-1] + 0.5), 0.98) < 1


def test_the_paper_pro_has_finer_pixels(ink):
    (drawing,) = stream_seg.read(ink / "notes/erasers.rm")
    assert np.array(drawing.page) / 25.4 * 229 == pytest.approx([1620, 2160], abs=0.01)


def names(drawings):
    return [drawing.id.rpartition(":")[2] for drawing in drawings]


def test_a_notebook_shows_its_listed_pages_in_their_order():
    entries = [
        {"id": "a", "idx": {"value": "bc"}},
        {"id": "gone", "idx": {"value": "bb"}, "deleted": {"timestamp": "2:1", "value": 1}},
        {"id": "blank", "idx": {"value": "bd"}},
        {"id": "b", "idx": {"value": "ba"}},
    ]
    pages = dict.fromkeys(["a", "b", "gone", "unlisted"], plain_page([line(L)]))
    drawings = read(notebook({"cPages": {"pages": entries}}, pages))
    assert names(drawings) == ["b", "a"]
    assert [drawing.left_out for drawing in drawings] == [{"deleted page": 2}, {}]
    assert names(read(notebook({"pages": ["b", "a"]}, pages))) == ["b", "a"]


@pytest.mark.parametrize("index", [{}, {"pages": [f"u{n}" for n in range(12)]}])
def test_pages_named_by_number_are_in_that_order(index):
    numbers = [*map(str, range(12))]
    pages = dict.fromkeys(sorted(numbers), plain_page([line(L)]))
    assert names(read(notebook(index, pages))) == numbers


def test_landscape_is_upright():
    index = {"orientation": "landscape", "pages": ["old", "new"]}
    turned = [(y, 1872 - x) for x, y in L]
    centred = [(x - 936 + 702, y) for x, y in L]
    pages = {"old": plain_page([line(turned)]), "new": scene_page([line(centred)])}
    for drawing in read(notebook(index, pages)):
        assert shown(drawing) == [[*map(list, L)]]
        assert drawing.page == (210.393, 157.795)


def test_a_notebook_that_is_not_zipped_is_read_by_its_index(tmp_path):
    index = {"fileType": "pdf", "orientation": "landscape", "pages": ["b", "a"]}
    pages = dict.fromkeys(["a", "b", "deleted"], plain_page([line(L)]))
    zipped = notebook(index, pages, document(2, MediaBox=[0, 0, 842, 595]))
    zipfile.ZipFile(io.BytesIO(zipped)).extractall(tmp_path)
    drawings = stream_seg.read(tmp_path)
    assert names(drawings) == ["b", "a"]
    assert [(shown(d), d.place) for d in drawings] == [(shown(d), d.place) for d in read(zipped)]
    assert drawings[1].place == Place("doc.pdf", 2)


@pytest.mark.parametrize("pdf", [None, b"locked"])
def test_a_document_that_cannot_be_read_costs_no_ink(pdf):
    (drawing,) = read(
        notebook({"fileType": "pdf", "pages": ["a"]}, {"a": plain_page([line(L)])}, pdf)
    )
    assert shown(drawing) == [[*map(list, L)]] and "cannot be read" in drawing.notes[0]


def test_a_highlight_that_was_snapped_to_text_is_a_highlighter():
    glyphs = items.GlyphRange(
        None, 4, "word", items.PenColor.PINK, [items.Rectangle(-602, 50, 200, 40)]
    )
    (drawing,) = read(scene_page([glyphs]))
    assert shown(drawing) == [[[100, 70], [300, 70]]]
    assert drawing.strokes[0].style == Style("#ffc0cb", 0.3, 4.496, "highlighter", cap="butt")


def test_a_bad_page_or_index_costs_only_itself():
    pages = {"a": b"lost", "b": plain_page([line(L)])}
    drawings, (damage,) = salvaged(notebook({"pages": ["a", "b"]}, pages))
    assert names(drawings) == ["b"] and "ink:a: " in damage
    drawings, damage = salvaged(notebook([], pages))
    assert names(drawings) == ["b"] and "doc.content" in damage[0]


def test_real_notebooks_are_upright_and_without_their_erased_ink(ink):
    (landscape,) = stream_seg.read(ink / "notes/landscape.zip")
    width, height = np.ptp(np.concatenate([one.points for one in landscape.strokes]), axis=0)
    assert width > 5 * height
    page = stream_seg.read(ink / "notes/erased-v3.rmn")[1]
    x, y = np.concatenate([one.points for one in page.strokes]).T / PIXEL
    assert not ((x > 1000) & (y > 560) & (y < 780)).any()
