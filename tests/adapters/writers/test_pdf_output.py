import io
import re
import subprocess

import numpy as np
import pytest
from drawn import AWKWARD, arc, dot, drawing_of, line
from PIL import Image
from scipy.spatial import cKDTree

from stream_seg.adapters.writers import as_bytes, sheet


def poppler(program, command, *drawings):
    name, *options = command.split()
    data = as_bytes(drawings, "pdf")
    done = subprocess.run([program(name), *options, "-"], input=data, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def test_a_page_a_drawing_at_true_size_or_one_that_viewers_take(program):
    drawings = [
        drawing_of(dot(9 + 9j), unit="mm", page=(210, 297)),
        drawing_of(line(0j, 50j), unit="mm", page=(25.4, 127)),
        drawing_of(arc(0j, 1e-6, 7.0), tolerance=1e-8),
        drawing_of(line(0j, 1e6 + 1e6j), unit="mm"),
    ]
    listed = poppler(program, "pdfinfo -l 9", *drawings).decode()
    sizes = np.array(re.findall(r"size: +([\d.]+) x ([\d.]+)", listed), float)
    assert sizes == pytest.approx(
        np.array([[595.3, 841.9], [72, 360], [595] * 2, [14400] * 2]), 0.01
    )


def test_a_page_grows_to_hold_ink_that_runs_off_it(program):
    drawing = drawing_of(line(10 + 10j, 10 + 300j), unit="mm", page=(100, 100))
    pixels = np.asarray(Image.open(io.BytesIO(poppler(program, "pdftoppm -gray -r 25.4", drawing))))
    assert pixels.shape[1] == pytest.approx(100, abs=1)
    assert np.flatnonzero(pixels.min(1) < 255)[[0, -1]] == pytest.approx([10, 300], abs=1.5)


@pytest.mark.parametrize("name", AWKWARD)
def test_poppler_draws_awkward_segments(program, name):
    drawing = drawing_of(AWKWARD[name])
    (frame,) = sheet.frames(drawing.batch)
    pixels = np.asarray(Image.open(io.BytesIO(poppler(program, "pdftoppm -gray -r 72", drawing))))
    scale = 595 / max(frame.width, frame.height)
    seen = np.argwhere(pixels < 200)[:, ::-1] + 0.5
    corners = (AWKWARD[name].flatten(0.1 / scale) - frame[:2]) * scale
    expected = np.linspace(corners[:-1], corners[1:], 600).reshape(-1, 2)
    assert cKDTree(expected).query(seen)[0].max() < frame.pen * scale + 1.5
    assert cKDTree(seen).query(expected[::9])[0].max() < 2
