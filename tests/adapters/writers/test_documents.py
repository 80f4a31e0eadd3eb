"""Ink on the document that it was written on, and pages that have no ink."""

import gzip
import io
import subprocess

import numpy as np
import pypdfium2
import pytest
from notebook_files import document, line, notebook, plain_page, scene_page, stroke, xournal
from PIL import Image

import stream_seg
from stream_seg.adapters.writers import as_bytes
from stream_seg.cli import main

A4, MARK = (595, 842), stroke("100 200 160 200", color="#ff0000ff", width="4")


def annotated(folder, *pages, pdf=None, name="paper.pdf", size=A4, numbers=None):
    """A Xournal++ file. Only its first page names the document, as the program has it."""
    (folder / "paper.pdf").write_bytes(pdf or document(len(pages)))
    numbers = numbers or range(1, len(pages) + 1)
    grounds = [f'type="pdf" pageno="{n}"' if n else 'type="solid" color="white"' for n in numbers]
    grounds[0] += f' domain="absolute" filename="{name}"'
    (folder / "notes.xopp").write_bytes(
        gzip.compress(xournal(*pages, background=grounds, size=size))
    )
    return folder / "notes.xopp"


def segmented(path):
    return [drawing.segment() for drawing in stream_seg.read(path)]


def texts(pdf):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf)]


def boxes(pixels):
    """Round the red ink, and round the document's black text."""
    dark = pixels[..., 1] < 128
    red = pixels[..., 0] > 200
    found = (np.argwhere(dark & red), np.argwhere(dark & (pixels[..., 0] < 100)))
    return [[*at.min(0)[::-1], *at.max(0)[::-1] + 1] if len(at) else None for at in found]


@pytest.fixture
def shown(program, tmp_path):
    """A page as poppler or Xournal++ draws it, a pixel to a point."""

    def draw(data, page=1):
        if data.startswith(b"%PDF"):
            command = [program("pdftoppm"), "-r", "72", "-cropbox", "-f", str(page), "-singlefile"]
            picture = subprocess.run([*command, "-"], input=data, capture_output=True).stdout
        else:
            (tmp_path / "shown.xopp").write_bytes(data)
            options = ["--export-png-dpi=72", f"--export-range={page}", "--create-img=shown.png"]
            subprocess.run([program("xournalpp"), *options, "shown.xopp"], cwd=tmp_path, check=True)
            picture = (tmp_path / "shown.png").read_bytes()
        return np.asarray(Image.open(io.BytesIO(picture)).convert("RGB"))

    return draw


@pytest.mark.parametrize("format", ["pdf", "xopp"])
@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_ink_is_in_place_on_a_page_that_is_turned_and_cropped(tmp_path, shown, turn, format):
    pdf = document(3, Rotate=turn, CropBox=[30, 50, 530, 800])
    size = (750, 500) if turn % 180 else (500, 750)
    out = as_bytes(segmented(annotated(tmp_path, "", "", MARK, pdf=pdf, size=size)), format)
    pixels = shown(out, 3)
    ink, text = boxes(pixels)
    assert pixels.shape[1::-1] == pytest.approx(size, abs=1)
    assert ink == pytest.approx([98, 198, 162, 202], abs=1)
    assert text == pytest.approx(boxes(shown(pdf, 3))[1], abs=1)


@pytest.mark.parametrize("format", ["pdf", "xopp"])
def test_a_page_grows_to_hold_ink_in_its_margin(tmp_path, shown, format):
    beside = stroke("-90 200 -30 200", color="#ff0000ff", width="4")
    out = as_bytes(segmented(annotated(tmp_path, beside)), format)
    (ink, text), (_, original) = boxes(shown(out)), boxes(shown(document(1)))
    assert ink[2] - ink[0] == pytest.approx(64, abs=1.5)
    assert text[0] - ink[0] == pytest.approx(original[0] + 92, abs=1.5)


def test_growing_does_not_uncover_what_was_cropped(tmp_path, shown):
    pdf = document(1, CropBox=[300, 0, 595, 842])
    path = annotated(
        tmp_path, stroke("-280 700 -250 700", color="#ff0000ff"), pdf=pdf, size=(295, 842)
    )
    ink, text = boxes(shown(as_bytes(segmented(path), "pdf")))
    assert ink and not text


def test_every_page_keeps_its_text_and_the_document_its_bookmarks(tmp_path):
    drawings = segmented(
        annotated(tmp_path, "", MARK, "", "", numbers=[1, 2, 0, 3], pdf=document(3))
    )
    out = as_bytes(drawings, "pdf")
    assert texts(out) == ["Page 1", "Page 2", "", "Page 3"]
    assert [mark.get_dest().get_index() for mark in pypdfium2.PdfDocument(out).get_toc()] == [3]
    assert as_bytes(drawings, "pdf") == out


def test_pages_are_those_of_the_notebook_in_its_order(tmp_path):
    path = annotated(tmp_path, "", MARK, "", numbers=[3, 1, 1], pdf=document(4))
    assert texts(as_bytes(segmented(path) * 2, "pdf")) == ["Page 3", "Page 1", "Page 1"] * 2


@pytest.mark.parametrize("stored", ["jsonl", "sseg"])
def test_over_restores_the_whole_from_stored_ink(tmp_path, shown, stored):
    drawings = stream_seg.unpack(as_bytes(segmented(annotated(tmp_path, "", MARK, "")), stored))
    assert texts(as_bytes(drawings, "pdf")) == [""] * 3
    out = as_bytes(drawings, "pdf", over=tmp_path / "paper.pdf")
    assert texts(out) == ["Page 1", "Page 2", "Page 3"]
    assert boxes(shown(out, 2))[0] == pytest.approx([98, 198, 162, 202], abs=1)


def test_a_xournal_file_holds_its_document_or_else_its_name(tmp_path):
    drawings = segmented(annotated(tmp_path, "", MARK, ""))
    (tmp_path / "away").mkdir()
    stream_seg.save(drawings, tmp_path / "away/whole.xopp")
    stream_seg.save(stream_seg.unpack(as_bytes(drawings, "jsonl")), tmp_path / "named.xopp")
    for name in "away/whole.xopp", "named.xopp":
        assert texts(as_bytes(segmented(tmp_path / name), "pdf")) == ["Page 1", "Page 2", "Page 3"]


@pytest.mark.parametrize("name", ["/home/a/paper.pdf", r"C:\Users\a\paper.pdf", "./paper.pdf"])
def test_a_document_that_moved_with_its_notebook_is_found(tmp_path, name):
    assert texts(as_bytes(segmented(annotated(tmp_path, MARK, name=name)), "pdf")) == ["Page 1"]


@pytest.mark.parametrize("name", ["../private.pdf", "{}/private.pdf", "link.pdf"])
def test_a_document_in_another_folder_must_be_asked_for(tmp_path, name):
    (private := tmp_path / "private.pdf").write_bytes(document(1))
    (folder := tmp_path / "inbox").mkdir()
    (folder / "link.pdf").symlink_to(private)
    drawings = segmented(annotated(folder, MARK, name=name.format(tmp_path)))
    with pytest.raises(ValueError, match="give it with --over"):
        as_bytes(drawings, "pdf")
    assert b"%PDF" not in gzip.decompress(as_bytes(drawings, "xopp"))
    assert texts(as_bytes(drawings, "pdf", over=private)) == ["Page 1"]


def test_a_piped_notebook_is_told_why_its_document_is_out_of_reach(tmp_path, monkeypatch):
    piped = io.BufferedReader(io.BytesIO(annotated(tmp_path, MARK).read_bytes()))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped))
    drawings = segmented("-")
    with pytest.raises(ValueError, match="cannot be read through a pipe"):
        as_bytes(drawings, "pdf")
    assert texts(as_bytes(drawings, "pdf", plain=True)) == [""]
    assert texts(as_bytes(drawings, "pdf", over=tmp_path / "paper.pdf")) == ["Page 1"]


def test_the_document_is_never_replaced(tmp_path):
    drawings, paper = segmented(annotated(tmp_path, MARK)), tmp_path / "paper.pdf"
    for options in {}, {"over": paper}:
        with pytest.raises(ValueError, match="one of the inputs"):
            stream_seg.save(drawings, paper, **options)
    assert paper.read_bytes() == document(1)


@pytest.mark.parametrize("format", ["pdf", "xopp"])
@pytest.mark.parametrize(
    ("pdf", "message"),
    [
        (document(1), "has no page 2"),
        (document(2, MediaBox=[0, 0, 612, 792]), "216 × 279 mm, but .* 210 × 297"),
        (b"text", "other.pdf: cannot be read as a PDF"),
    ],
    ids=["short", "letter", "text"],
)
def test_the_wrong_document_is_refused(tmp_path, pdf, message, format):
    (tmp_path / "other.pdf").write_bytes(pdf)
    with pytest.raises(ValueError, match=message):
        as_bytes(segmented(annotated(tmp_path, "", MARK)), format, over=tmp_path / "other.pdf")


def test_ink_that_names_no_document_takes_its_pages_in_turn(tmp_path):
    (tmp_path / "notes.xopp").write_bytes(xournal("", MARK, size=A4))
    (over := tmp_path / "form.pdf").write_bytes(document(2))
    drawings = segmented(tmp_path / "notes.xopp")
    assert texts(as_bytes(drawings, "pdf", over=over)) == ["Page 1", "Page 2"]
    with pytest.raises(ValueError, match="each of the document's 2, but has 4"):
        as_bytes(drawings * 2, "pdf", over=over)


def test_pages_without_ink_keep_their_place_and_colour(tmp_path, shown):
    colours = ["white", "#0000ffff", "white", "white", "white"]
    grounds = [f'type="solid" color="{colour}"' for colour in colours]
    (path := tmp_path / "notes.xopp").write_bytes(
        xournal("", "", MARK, "", "", background=grounds, size=A4)
    )
    for format in "inkml", "xopp":
        stream_seg.save(segmented(path), path := tmp_path / f"again.{format}")
    out = as_bytes(segmented(path), "pdf")
    assert len(texts(out)) == 5 and shown(out, 2)[0, 0].tolist() == [0, 0, 255]
    assert boxes(shown(out, 3))[0]
    assert len(texts(as_bytes(segmented(path), "pdf", plain=True))) == 1


@pytest.mark.parametrize(
    ("page", "index"),
    [
        (scene_page([line([(-98, 400), (102, 400)])]), {"redirectionPageMap": [0, -1, 1]}),
        (plain_page([line([(97.7, 282.1), (238.7, 282.1)])]), {"redirectionPageMap": [0, -1, 1]}),
        (
            scene_page([line([(-98, 400), (102, 400)])]),
            {"cPages": {"pages": [{"id": "a", "redir": {"value": 0}}, {"id": "new"},
                                  {"id": "b", "redir": {"value": 1}}]}},
        ),
    ],
    ids=["version 6", "version 5", "new index"],
)  # fmt: skip
def test_remarkable_ink_is_measured_on_its_document(tmp_path, page, index):
    index = {"fileType": "pdf", "pages": ["a", "new", "b"], **index}
    (path := tmp_path / "notes.rmdoc").write_bytes(notebook(index, {"b": page}, document(2)))
    (drawing,) = stream_seg.read(path)
    assert drawing.page == pytest.approx((210, 297), abs=0.1)
    assert drawing.strokes[0].points.ravel() == pytest.approx([15.5, 44.8, 37.8, 44.8], abs=0.1)
    assert texts(as_bytes([drawing.segment()], "pdf")) == ["Page 1", "", "Page 2"]


def test_real_ink_is_under_the_same_words_whichever_way_the_page_is_turned(ink):
    upright, turned = (stream_seg.read(ink / f"over/rotated-{turn}.rmn")[0] for turn in (0, 90))
    assert turned.page == upright.page[::-1]
    x, y = np.concatenate([one.points for one in turned.strokes]).T
    written = np.concatenate([one.points for one in upright.strokes])
    for points in written, np.column_stack([y, turned.page[0] - x]):
        assert (points > (20, 33)).all() and (points < (52, 47)).all()


def test_the_summary_says_when_the_document_is_not_shown(tmp_path, capsys):
    def said(*words):
        assert main([str(tmp_path / word) if "." in word else word for word in words]) == 0
        return capsys.readouterr().err

    annotated(tmp_path, "", MARK, "")
    assert "background" not in said("segment", "notes.xopp", "-o", "out.pdf")
    assert "left out: 3 backgrounds" in said("segment", "notes.xopp", "-o", "notes.sseg")
    assert "'paper.pdf', give that with --over" in said("convert", "notes.sseg", "-o", "out.pdf")
    assert "--over" not in said("convert", "notes.sseg", "-o", "out.pdf", "--over", "paper.pdf")
    assert texts((tmp_path / "out.pdf").read_bytes()) == ["Page 1", "Page 2", "Page 3"]
