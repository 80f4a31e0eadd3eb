import numpy as np
import pytest
from drawn import AWKWARD, arc, dot, drawing_of, line
from PIL import Image, ImageColor
from scipy import ndimage
from scipy.spatial import cKDTree

from stream_seg import Drawing, Stroke, Style
from stream_seg.adapters.writers import save, sheet


def picture(tmp_path, *drawings, **options):
    save(drawings, tmp_path / "out.png", **options)
    return np.asarray(Image.open(tmp_path / "out.png"))


def dark(pixels):
    return pixels.max(axis=-1) < 70  # darker than a caption


@pytest.mark.parametrize("y_up", [False, True])
@pytest.mark.parametrize("name", ["three turns and a bit", "thin ellipse", "hyperbola", "corner"])
def test_a_curve_is_upright_and_undistorted(tmp_path, name, y_up):
    segmented = drawing_of(AWKWARD[name], y_up=y_up)
    pixels, frame = picture(tmp_path, segmented), sheet.frames(segmented.batch)[0]
    scale = pixels.shape[1] / frame.width
    seen = np.argwhere(dark(pixels[::-1] if y_up else pixels))[:, ::-1] + 0.5
    corners = (AWKWARD[name].flatten(0.001) - frame[:2]) * scale
    expected = np.linspace(corners[:-1], corners[1:], 500).reshape(-1, 2)
    assert cKDTree(expected).query(seen)[0].max() < frame.pen * scale / 2 + 2
    assert cKDTree(seen).query(expected[::9])[0].max() < 2


@pytest.mark.parametrize("places", [[3 + 4j], [0j, 0.2j], [0j, 5e4 + 0j, 2e4 + 3e4j]])
def test_dots_are_visible(tmp_path, places):
    labels, count = ndimage.label(
        dark(picture(tmp_path, drawing_of(*map(dot, places), tolerance=1)))
    )
    assert count == len(places)
    assert np.bincount(labels.ravel()).min() >= 9


def test_hundreds_of_drawings_of_any_size_are_all_legible_and_apart(tmp_path):
    radii = 10 ** np.random.default_rng(0).uniform(-3, 4, 200)
    pixels = picture(tmp_path, *(drawing_of(arc(0j, r, 7.0), tolerance=r / 100) for r in radii))
    rings = ndimage.find_objects(ndimage.label(dark(pixels), np.ones((3, 3)))[0])
    assert len(rings) == 200
    assert min(rows.stop - rows.start for rows, _ in rings) > 200
    assert 1 < pixels.shape[1] / pixels.shape[0] < 2


def test_the_overlay_shows_samples_joints_and_the_colours_in_use(tmp_path):
    pixels = picture(tmp_path, drawing_of(line(0j, 30 + 0j), arc(9j, 9, 3.0)), overlay=True)
    above_legend = pixels[:-56]

    def patches(colour):
        return ndimage.label((above_legend == ImageColor.getrgb(colour)).all(-1), np.ones((3, 3)))[
            1
        ]

    assert [patches(sheet.COLOURS[kind]) for kind in ("line", "arc", "conic")] == [1, 1, 0]
    assert patches(sheet.INK) == 4
    assert patches(sheet.SAMPLES) > 10


def page(number):
    """Two rings, as small as a letter's, in opposite corners."""
    rings = arc(9 + 9j, 0.6, 7.0), arc(190 + 280j, 0.6, 7.0)
    return drawing_of(*rings, id=str(number), unit="mm", page=(210, 297))


@pytest.mark.parametrize("plain", [False, True])
def test_every_page_of_a_notebook_is_legible(tmp_path, plain):
    ink = dark(picture(tmp_path, *map(page, range(3)), plain=plain))
    holes = ndimage.binary_fill_holes(ink) & ~ink
    sizes = np.bincount(ndimage.label(holes)[0].ravel())[1:]
    assert len(sizes) == 6 and sizes.min() > 20


def test_pages_too_many_to_read_are_refused(tmp_path):
    with pytest.raises(ValueError, match=r"200 pages .* write a PDF"):
        picture(tmp_path, *map(page, range(200)))


@pytest.mark.parametrize(
    ("colours", "page", "is_white"),
    [
        (["#ffffff", "#e03131"], None, False),
        (["#fafafa", "#9c9c9c", "#000000"], None, False),
        (["#ffffff"], (99, 99), False),
        (["#000000", "#ffffff"], (99, 99), True),  # a white pen on a page is for hiding ink
        (["#ffff00"], None, True),
    ],
)
def test_white_ink_is_given_paper_that_shows_it(tmp_path, colours, page, is_white):
    strokes = [
        Stroke([(9, 9 * k), (90, 9 * k)], style=Style(c, width=4)) for k, c in enumerate(colours, 1)
    ]
    Drawing("", strokes, page=page).segment().save(tmp_path / "out.png")
    pixels = np.asarray(Image.open(tmp_path / "out.png")).astype(int)
    paper, inks = pixels[2, 2], [[*bytes.fromhex(colour[1:])] for colour in colours]
    assert (paper == 255).all() == is_white
    assert is_white or abs(paper - inks).max(1).min() > 30
    assert all((pixels == ink).all(2).any() for ink in inks)
