from itertools import combinations

import ezdxf
import numpy as np
import pytest
from drawn import AWKWARD, arc, distances, drawing_of, length, random_segment
from ezdxf import bbox, colors

from stream_seg import Drawing, Stroke, Style
from stream_seg.adapters.writers import save
from stream_seg.synthetic.demo_page import sketch


def read_back(tmp_path, *drawings):
    save(drawings, tmp_path / "out.dxf")
    document = ezdxf.readfile(tmp_path / "out.dxf")
    assert not document.audit().has_errors
    return document


def points_of(entity, count=2000):
    """Points along an entity, by ezdxf's own geometry."""
    match entity.dxftype():
        case "POINT":
            points = [entity.dxf.location] * 2
        case "LINE":
            points = [entity.dxf.start, entity.dxf.end]
        case "CIRCLE":
            points = entity.vertices(np.linspace(0, 360, count))
        case "ARC":
            points = entity.vertices(entity.angles(count))
        case "ELLIPSE":
            points = entity.vertices(entity.params(count))
        case "SPLINE":
            points = entity.construction_tool().approximate(count)
    return np.array([(point.x, point.y) for point in points])


def assert_faithful(tmp_path, segment, y_up):
    entities = read_back(tmp_path, drawing_of(segment, y_up=y_up)).modelspace()
    drawn = [points_of(entity) * [1, 1 if y_up else -1] for entity in entities]
    exact = segment.flatten(1e-6)
    limit = 1e-4 + 2e-6 * np.ptp(exact)  # the second term is for the flattening here
    assert max(distances(points[::7], exact).max() for points in drawn) < limit
    probes = exact[:: 1 + len(exact) // 300]
    assert np.min([distances(probes, points) for points in drawn], axis=0).max() < limit
    assert sum(map(length, drawn)) == pytest.approx(length(exact), rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("y_up", [False, True])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_segments_read_back_upright_and_in_place(tmp_path, name, y_up):
    assert_faithful(tmp_path, AWKWARD[name], y_up)


def test_random_segments_read_back(tmp_path):
    rng = np.random.default_rng(2)
    for number in range(30):
        assert_faithful(tmp_path, random_segment(rng, 0.1), number % 2 == 0)


@pytest.mark.parametrize(
    ("name", "types"),
    [
        ("dot", ["POINT"]),
        ("line", ["LINE"]),
        ("half turn", ["ARC"]),
        ("full turn", ["CIRCLE"]),
        ("three turns and a bit", ["CIRCLE", "CIRCLE", "CIRCLE", "ARC"]),
        ("almost a whole ellipse", ["ELLIPSE"]),
        ("hyperbola", ["SPLINE"]),
    ],
)
def test_entities_are_native(tmp_path, name, types):
    entities = read_back(tmp_path, drawing_of(AWKWARD[name])).modelspace()
    assert [entity.dxftype() for entity in entities] == types


def test_segmented_ink_reads_back_in_millimetres_within_the_tolerance(tmp_path):
    segmented = sketch().segment()
    document = read_back(tmp_path, segmented)
    assert document.units == ezdxf.units.MM
    samples = np.concatenate([stroke.ink.points for stroke in segmented.strokes])
    to_each = [distances(samples, points_of(entity, 600)) for entity in document.modelspace()]
    assert np.min(to_each, axis=0).max() <= 0.1001


def test_drawings_keep_their_size_and_do_not_overlap(tmp_path):
    radii = [5, 300, 40, 7, 90, 90, 2, 150, 33]
    document = read_back(
        tmp_path, *(drawing_of(arc(100j * r, r, 7.0), y_up=r % 2 == 0) for r in radii)
    )
    assert document.units == 0
    boxes = [bbox.extents(layer) for layer in document.modelspace().groupby("layer").values()]
    assert [box.size.x / 2 for box in boxes] == pytest.approx(radii, rel=1e-3)
    assert not any(one.has_overlap(other) for one, other in combinations(boxes, 2))


def test_colours_are_kept_and_handles_are_unique(tmp_path):
    styles = [Style("#ff0000"), None, Style("#0072b2", 0.5), Style("#000000")]
    strokes = [Stroke([(0, n), (9, n)], style=style) for n, style in enumerate(styles)]
    document = read_back(tmp_path, *[Drawing("a", strokes).segment()] * 2)
    entities = [*document.modelspace()]
    assert [entity.rgb for entity in entities] == [(255, 0, 0), None, (0, 114, 178), None] * 2
    assert [entity.dxf.color for entity in entities[:2]] == [colors.RED, colors.BYLAYER]
    assert np.allclose(colors.aci2rgb(entities[2].dxf.color), (0, 114, 178), atol=20)
    handles = {int(entity.dxf.handle, 16) for entity in entities}
    assert len(handles) == 8 and max(handles) < int(document.header["$HANDSEED"], 16)
