"""What holds for every output format."""

import dataclasses
import json
import os
import pickle
import stat
from xml.etree import ElementTree

import ezdxf
import numpy as np
import pandas as pd
import pypdfium2
import pytest
from drawn import AWKWARD, dot, drawing_of
from PIL import Image

from stream_seg import Drawing, Stroke, load, read, synthetic
from stream_seg.adapters.writers import WriteOptions, ready_for, save, sheet, writer_for

OPENERS = {
    "jsonl": lambda path: [json.loads(line) for line in path.read_text().splitlines()],
    "svg": ElementTree.parse,
    "png": lambda path: np.asarray(Image.open(path)),
    "dxf": ezdxf.readfile,
    "csv": pd.read_csv,
    "pdf": lambda path: pypdfium2.PdfDocument(path.read_bytes()),
    "sseg": load,
    "xopp": read,
    "inkml": read,
}


@pytest.fixture(params=OPENERS)
def out(request, tmp_path):
    return tmp_path / f"out.{request.param}"


def test_empty_ink_gives_a_file_that_opens(out):
    blank = [Drawing("a", []).segment(), Drawing("b", [Stroke(np.empty((0, 2)))]).segment()]
    for drawings in ([], blank[:1], blank):
        save(drawings, out)
        assert OPENERS[out.suffix[1:]](out) is not None


def test_rendering_in_another_process_changes_nothing(out):
    drawings = [drawing_of(*AWKWARD.values()), drawing_of(dot(0j), y_up=True)]
    save(drawings, out)
    direct, writer = out.read_bytes(), writer_for(out.suffix[1:])
    options = WriteOptions()
    batches = (ready_for(out.suffix[1:], one.batch) for one in drawings)
    rendered = [item for batch in batches for item in writer.render(batch, options)]
    with out.open("wb") as file:
        writer.write(pickle.loads(pickle.dumps(rendered)), file, options)
    assert out.read_bytes() == direct


def test_a_failure_leaves_the_old_file_and_nothing_else(out):
    def failing():
        yield drawing_of(dot(0j))
        raise KeyboardInterrupt

    out.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        save(failing(), out)
    assert [path.read_text() for path in out.parent.iterdir()] == ["old"]


def test_an_input_is_never_replaced_under_any_name(out):
    source = out.with_name("ink.txt")
    source.write_text("ink")
    out.symlink_to(source)
    with pytest.raises(ValueError, match="one of the inputs"):
        drawing_of(dot(0j), source=str(source)).save(out)
    assert source.read_text() == "ink"


def test_a_replaced_file_keeps_its_permissions_and_its_links(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.touch(0o600)
    link.symlink_to(real)
    drawing_of(dot(0j)).save(link)
    assert link.is_symlink() and len(pd.read_csv(real)) == 1
    assert stat.S_IMODE(real.stat().st_mode) == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        drawing_of(dot(0j)).save(pipe, format="jsonl")
        assert json.loads(reader.readline())["event"] == "drawing"
    assert pipe.is_fifo()


@pytest.mark.parametrize("format", ["svg", "png", "dxf"])
def test_too_many_drawings_for_a_sheet_are_refused_without_reading_on(
    tmp_path, monkeypatch, format
):
    monkeypatch.setattr(sheet, "MOST_DRAWINGS", 3)
    endless = iter(lambda: drawing_of(dot(0j)), None)
    with pytest.raises(ValueError, match="at most 3 drawings"):
        save(endless, tmp_path / f"out.{format}")


def test_mistakes_name_the_path_or_the_choices(tmp_path):
    drawing = drawing_of(dot(0j))
    with pytest.raises(ValueError, match=r"out\.doc: .* jsonl, csv, sseg"):
        drawing.save(tmp_path / "out.doc")
    with pytest.raises(ValueError, match="needs a picture"):
        drawing.save(tmp_path / "out.dxf", overlay=True)
    with pytest.raises(FileNotFoundError, match=r"absent/out\.svg"):
        drawing.save(tmp_path / "absent" / "out.svg")


@pytest.mark.parametrize("format", OPENERS)
def test_a_file_name_in_another_encoding_costs_no_ink(tmp_path, format):
    name = b"gr\xf6\xdfe.csv".decode(errors="surrogateescape")
    drawing = dataclasses.replace(synthetic.page(100), id=name, source=name).segment()
    drawing.save(tmp_path / f"out.{format}")
    if format in ("jsonl", "csv", "svg"):
        assert "udcdfe.csv" in (tmp_path / f"out.{format}").read_text("utf-8")
