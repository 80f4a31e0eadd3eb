"""Small Xournal++ and reMarkable files with brushes, erasers and several pages."""

import io
import json
import struct
import zipfile

import numpy as np
import pydyf
import rmscene
from rmscene import CrdtId
from rmscene import scene_items as items
from rmscene.crdt_sequence import CrdtSequenceItem

POINT, PIXEL = 25.4 / 72, 25.4 / 226
FINELINER, HIGHLIGHTER, RUBBER, LASSO = 17, 18, 6, 8


def stroke(points, tool="pen", color="#000000ff", width="2", **more):
    attributes = {"tool": tool, "color": color, "width": width, **more}
    listed = " ".join(f'{name}="{value}"' for name, value in attributes.items())
    return f"<stroke {listed}>{points}</stroke>\n"


def xournal(*pages, background='type="solid" color="white" style="plain"', size=(200, 100)):
    """A page is its layer's XML. `background` may be a list, of one for each."""
    grounds = [background] * len(pages) if isinstance(background, str) else background
    head = f'<page width="{size[0]}" height="{size[1]}"><background'
    pairs = zip(grounds, pages, strict=True)
    body = "".join(f"{head} {ground}/><layer>\n{page}</layer></page>" for ground, page in pairs)
    return f'<?xml version="1.0"?>\n<xournal fileversion="4">{body}</xournal>'.encode()


def line(points, tool=FINELINER, colour=0, width=4, pressure=0.6, rgba=None):
    samples = np.zeros((len(points), 6))
    samples[:, :2], samples[:, 4], samples[:, 5] = points, width, pressure
    return tool, colour, samples, rgba


def plain_page(*layers, version=5):
    parts = [f"reMarkable .lines file, version={version}".ljust(43).encode()]
    parts.append(struct.pack("<I", len(layers)))
    for layer in layers:
        parts.append(struct.pack("<I", len(layer)))
        for tool, colour, samples, _ in layer:
            parts += [struct.pack("<IIIf", tool, colour, 0, 2), bytes(4 if version == 5 else 0)]
            parts += [struct.pack("<I", len(samples)), samples.astype("<f4").tobytes()]
    return b"".join(parts)


def scene_page(lines, text="", software="3.14"):
    """Version 6, written by rmscene, whose x is measured from the middle of the page."""
    blocks = list(rmscene.simple_text_document(text))
    layer = [block for block in blocks if isinstance(block, rmscene.TreeNodeBlock)][-1].group
    left = none = CrdtId(0, 0)
    for number, one in enumerate(lines, 10_000):
        is_glyphs = isinstance(one, items.GlyphRange)
        block = rmscene.SceneGlyphItemBlock if is_glyphs else rmscene.SceneLineItemBlock
        item = CrdtSequenceItem(CrdtId(1, number), left, none, 0, one if is_glyphs else _line(*one))
        blocks.append(block(parent_id=layer.node_id, item=item))
        left = item.item_id
    page = io.BytesIO()
    rmscene.write_blocks(page, blocks, {"version": software})
    return page.getvalue()


def _line(tool, colour, samples, rgba):
    points = [
        items.Point(x - 702, y, 0, 0, round(4 * width), round(255 * pressure))
        for x, y, _, _, width, pressure in samples.tolist()
    ]
    return items.Line(colour, tool, points, 1.0, 0.0, color_rgba=rgba)


def notebook(index, pages, pdf=None):
    members = {f"doc/{name}.rm": page for name, page in pages.items()}
    members |= {"doc.content": json.dumps(index)} | ({"doc.pdf": pdf} if pdf else {})
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def document(pages, **fields):
    """A PDF whose pages say their numbers, with a bookmark at the last. `fields` are inherited."""
    pdf = pydyf.PDF()

    def added(thing):
        pdf.add_object(thing)
        return thing.reference

    font = added(pydyf.Dictionary({"Type": "/Font", "Subtype": "/Type1", "BaseFont": "/Helvetica"}))
    for name, value in {"MediaBox": [0, 0, 595, 842], **fields}.items():
        pdf.pages[name] = pydyf.Array(value) if isinstance(value, list) else value
    pdf.pages["Resources"] = pydyf.Dictionary({"Font": pydyf.Dictionary({"F": font})})
    for number in range(1, pages + 1):
        # It leaves its transform changed, as many programs do.
        text = pydyf.Stream([f"2 0 0 2 0 0 cm BT /F 15 Tf 40 350 Td (Page {number}) Tj ET"])
        fields = {"Type": "/Page", "Parent": pdf.pages.reference, "Contents": added(text)}
        pdf.add_page(page := pydyf.Dictionary(fields))
    target = pydyf.Array([page.reference, "/Fit"])
    mark = added(pydyf.Dictionary({"Title": pydyf.String("End"), "Dest": target}))
    pdf.catalog["Outlines"] = added(pydyf.Dictionary({"First": mark, "Last": mark, "Count": 1}))
    pdf.write(file := io.BytesIO())
    return file.getvalue()
