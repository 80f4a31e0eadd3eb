import numpy as np
import pytest
from reading import ink_of, points, read, refusal

import stream_seg
from stream_seg.adapters.readers import xml_tree
from stream_seg.ink.drawing import Style


def document(body):
    return f'<ink xmlns="http://www.w3.org/2003/InkML">\n{body}</ink>'


def format(*channels, id="f"):
    listed = "".join(f"<channel name={channel}/>" for channel in channels)
    return f'<traceFormat xml:id="{id}">{listed}</traceFormat>'


@pytest.mark.parametrize(
    "text, expected",
    [
        ("10 20,'2'-3,\"1\"1,0-1,!5 0", [[10, 20], [12, 17], [15, 15], [18, 12], [5, 9]]),
        ("1 1,*2,'3'1,**,\"1\"0,**", [[1, 1], [1, 2], [4, 3], [7, 4], [11, 5], [16, 6]]),
        ("#1F-#A, 0.5.25,\n1e2 - 3,", [[31, -10], [0.5, 0.25], [100, -3]]),
        ("1 1,'2'3,1\"-1,-1 1,20e-1 0", [[1, 1], [3, 4], [4, 6], [3, 9], [5, 12]]),
        ("1 1,'2'3,1-1,-1 1", [[1, 1], [3, 4], [4, 3], [3, 4]]),
        ("1 2 0, 3 4 8", [[1, 2], [3, 4]]),
    ],
)
def test_the_grammar_of_traces(text, expected):
    assert ink_of(document(f"<trace>{text}</trace>")) == [expected]


def test_intermittent_channels_hold_their_value():
    channels = """<traceFormat><channel name="Y"/><channel name="X"/><intermittentChannels>
        <channel name="B1"/><channel name="F"/></intermittentChannels></traceFormat>"""
    (drawing,) = read(document(f"{channels}<trace>1 2 T 5,3 4,5 6 F ?,7 8 * 9</trace>"))
    assert points(drawing) == [[[2, 1], [4, 3], [6, 5], [8, 7]]]
    np.testing.assert_equal(drawing.strokes[0].pressure, [5, 5, np.nan, 9])


def test_contexts_are_inherited_from_references_groups_and_the_stream():
    body = f"""<definitions>{format('"Y"', '"X"')}
        <context xml:id="a" traceFormatRef="#f"/><context xml:id="b" contextRef="#a"/>
        <trace xml:id="unseen">9 9</trace><trace xml:id="seen">7 8</trace></definitions>
        <trace>1 2</trace><traceGroup contextRef="#b"><trace>1 2</trace></traceGroup>
        <context contextRef="#a"/><trace>3 4</trace>
        <trace contextRef="#DefaultContext">3 4</trace><traceView traceDataRef="#seen"/>"""
    assert ink_of(document(body)) == [[[7, 8]], [[1, 2]], [[2, 1]], [[4, 3]], [[3, 4]]]


def test_axes_of_different_resolutions_come_out_in_millimetres():
    body = f"""<context><inkSource>{format('"X" units="in"', '"Y" units="himetric"')}
        <channelProperties><channelProperty channel="X" name="resolution" value="254" units="1/in"/>
        </channelProperties></inkSource></context><trace>10 100</trace>"""
    (drawing,) = read(document(body))
    assert drawing.unit == "mm" and drawing.strokes[0].points[0] == pytest.approx([1, 1])


def test_orientation_and_label_are_kept():
    body = format('"X"', '"Y" orientation="-ve"') + '<annotation type="truth"> a </annotation>'
    (drawing,) = read(document(body + "<trace>1 2</trace>").encode("utf-16"))
    assert (drawing.y_up, drawing.label, points(drawing)) == (True, "a", [[[1, 2]]])


def test_hover_and_erasers_are_not_ink_and_continuations_join():
    body = f"""<definitions><brush xml:id="br_eraser_1"/></definitions>{format('"X"', '"Y"', '"F"')}
        <trace xml:id="t" continuation="begin">1 1 1</trace><trace type="penUp">9 9 0</trace>
        <trace brushRef="#br_eraser_1">9 9 1</trace>
        <trace type="indeterminate">9 9 0,3 3 1,9 9 0,4 4 1</trace>
        <trace continuation="end" priorRef="#t">2 2 1</trace>"""
    assert ink_of(document(body)) == [[[1, 1], [2, 2]], [[3, 3]], [[4, 4]]]


def test_time_counts_from_the_offset_of_a_trace():
    body = '<trace timeOffset="2000" duration="500">1 1,2 2</trace>' + format('"X"', '"Y"', '"T"')
    body += '<trace timeOffset="3000">1 1 0,2 2 8</trace><trace timeOffset="4000">1 1 4000</trace>'
    (drawing,) = read(document(body))
    assert np.concatenate([s.time for s in drawing.strokes]) == pytest.approx([2, 2.5, 3, 3.008, 4])


def test_intermittent_channels_begin_at_their_default():
    channels = """<traceFormat><channel name="X"/><channel name="Y"/><intermittentChannels>
        <channel name="F" default="7"/></intermittentChannels></traceFormat>"""
    (drawing,) = read(document(f"{channels}<trace>1 2,3 4 9,5 6</trace><trace>1 2</trace>"))
    assert [stroke.pressure.tolist() for stroke in drawing.strokes] == [[7, 9, 9], [7]]


def affine(matrix, binds=""):
    return f'<mapping type="affine">{binds}<affine>{matrix}</affine></mapping>'


@pytest.mark.parametrize(
    "mappings, expected",
    [
        (affine("0 -1 0, 1 0 200,"), [-2, 201]),
        ('<mapping type="identity"/>', [1, 2]),
        ('<mapping type="unknown"/>' + affine("2 0 0, 0 2 -2"), [0.5, 2]),
        ('<mapping mappingRef="#m"/>', [11, 2]),
        (
            '<mapping type="product">'
            + affine("3 1", '<bind source="Y"/><bind target="X"/>')
            + affine("2 0", '<bind source="X"/><bind target="Y"/>')
            + "</mapping>",
            [7, 2],
        ),
    ],
)
def test_canvas_transforms_are_applied(mappings, expected):
    body = f"""<definitions><canvasTransform xml:id="t">{mappings}</canvasTransform>
        <mapping xml:id="m" type="affine"><affine>1 0 10,0 1 0</affine></mapping></definitions>
        <trace>1 2</trace><context canvasTransformRef="#t"/><trace>1 2</trace>"""
    assert ink_of(document(body)) == [[[1, 2]], [expected]]


def test_a_canvas_gives_its_units_and_its_page():
    canvas = format('"X" units="cm" max="21"', '"Y" units="cm" max="29.7"')
    transform = f"<canvasTransform>{affine('.01 0 0,0 .01 0')}</canvasTransform>"
    body = f"<context><canvas>{canvas}</canvas>{transform}</context><trace>100 200</trace>"
    (drawing,) = read(document(body))
    assert (drawing.unit, drawing.page, points(drawing)) == ("mm", (210, 297), [[[10, 20]]])


def office(brush="", source="inkSrc0"):
    channels = (f'"{name}" type="integer" max="100" units="cm"' for name in "XYF")
    resolutions = "".join(
        f'<channelProperty channel="{axis}" name="resolution" value="{value}" units="1/cm"/>'
        for axis, value in (("X", 50), ("Y", 25))
    )
    properties = "".join(
        f'<brushProperty name="{name}" value="{value}" units="cm"/>'
        for name, value in (pair.split("=") for pair in brush.split())
    )
    (drawing,) = read(
        document(f"""<definitions><context xml:id="ctx0"><inkSource xml:id="{source}">
        {format(*channels)}<channelProperties>{resolutions}</channelProperties></inkSource>
        </context><brush xml:id="br0">{properties}</brush></definitions>
        <trace contextRef="#ctx0" brushRef="#br0">100 100 0,300 100 50,500 100 100</trace>""")
    )
    return drawing.strokes[0]


def test_office_ink_is_in_hundredths_of_a_millimetre_and_other_ink_as_it_states():
    assert office().points[0] == pytest.approx([1, 1])
    assert office(source="tablet").points[0] == pytest.approx([20, 40])


def test_office_brushes():
    pen = office("width=0.1 height=0.1 color=#ED1C24")
    assert pen.style == Style("#ed1c24", None, 1.0, "pen")
    assert pen.width == pytest.approx([0.25, 1, 1.75])
    assert office("width=0.1 ignorePressure=1").width is None
    marker = office("width=0.2 height=0.6 transparency=51 tip=rectangle rasterOp=maskPen")
    assert marker.style == Style("#000000", 0.8, 6.0, "highlighter", cap="butt")
    assert marker.width is None


def test_real_office_ink_has_the_extent_that_its_slide_records(ink):
    (drawing,) = stream_seg.read(ink / "more/powerpoint.xml")
    extent = np.ptp(np.concatenate([stroke.points for stroke in drawing.strokes]), axis=0)
    assert extent == pytest.approx([239.2, 82.5], abs=0.1)


def test_a_width_channel_and_an_eraser_with_a_width():
    body = format('"X" units="mm"', '"Y" units="mm"', '"W" units="cm"')
    body += """<definitions><brush xml:id="wide"><brushProperty name="width" value="4" units="mm"/>
        </brush><brush xml:id="eraser" brushRef="#wide"/></definitions>
        <trace>0 0 .1,10 0 .2</trace><trace brushRef="#eraser">8 -5 0,8 5 0</trace>"""
    ((stroke,),) = (drawing.strokes for drawing in read(document(body)))
    assert stroke.points[:, 0] == pytest.approx([0, 6]) and stroke.width == pytest.approx([1, 1.6])


def test_a_bad_trace_or_a_cut_costs_only_itself():
    body = '<trace>1 2,3</trace><trace contextRef="#lost">1 2</trace><trace>5 6</trace><trace>7 8'
    damage = []
    (drawing,) = read(document(body), on_damage=damage.append)
    assert points(drawing) == [[[5, 6]]] and len(damage) == 3


@pytest.mark.parametrize(
    "body, cause",
    [
        ("<trace>1 2,3</trace>", "point 1 has 1 values"),
        ("<trace>'1 '2</trace>", "point 0 has no finite x and y"),
        ("<trace>1 2,nan 3</trace>", "point 1 has no finite x and y"),
        (f"<trace>{'1 ' * 65},1 2</trace>", "limit of 64 values"),
        ("<trace>1 2", "broken XML"),
        ('<trace contextRef="other.xml#c">1 2</trace>', "is not in this file"),
        ('<context xml:id="c" contextRef="#c"/>', "without end"),
        (
            '<context><canvasTransform><mapping type="lookup"/></canvasTransform></context>'
            "<trace>1 2</trace>",
            "only affine ones",
        ),
        ("<traceGroup>" * 600, "nested past the limit of 500"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_are_named(body, cause):
    message = refusal(document(body))
    assert message.startswith("ink, line 2: ") and cause in message


def test_nesting_up_to_the_limit_is_read():
    depth = xml_tree.MAX_DEPTH - 2
    body = "<traceGroup>" * depth + "<trace>1 2</trace>" + "</traceGroup>" * depth
    assert ink_of(document(body)) == [[[1, 2]]]


def test_the_count_of_tags_is_limited():
    assert "limit of 4,000,000 tags" in refusal(document("<a/>" * xml_tree.MAX_TAGS))


def test_entities_that_are_not_plain_text_are_refused(tmp_path):
    (tmp_path / "other").write_text("1 2")
    for entity in f'SYSTEM "{(tmp_path / "other").as_uri()}"', '"&f;&f;"':
        text = f"<!DOCTYPE ink [<!ENTITY e {entity}>]>" + document("<trace>&e;</trace>")
        assert "entities" in refusal(text)


def test_other_xml_is_not_an_empty_drawing():
    assert "its root is <svg>" in refusal('<?xml version="1.0"?><svg/>')
    assert ink_of(document("")) == []
