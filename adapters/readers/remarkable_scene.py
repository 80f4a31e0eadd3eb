"""Version 6 of a reMarkable page: a tree of layers, groups and lines, which rmscene builds."""

import io
import logging
import struct
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from stream_seg.adapters.extras import needs
from stream_seg.adapters.readers.remarkable_lines import (
    FLOAT_POINT,
    HEADER_BYTES,
    OVER_TEXT,
    PRESSURE,
    SCREEN,
    WIDTH,
    Line,
    Page,
)
from stream_seg.adapters.readers.source import Source

with needs("remarkable"):
    import rmscene
    from rmscene.crdt_sequence import CrdtSequenceItem
    from rmscene.scene_items import GlyphRange, Group

    from stream_seg.adapters.readers.remarkable_text import START, Typeset, lay_out

_BLOCK_HEADER = struct.Struct("<I3xB")  # the size of what follows, and the kind
_SMALL_POINT = np.dtype(
    [
        ("place", "<f4", 2),
        ("speed", "<u2"),
        ("width", "<u2"),
        ("direction", "u1"),
        ("pressure", "u1"),
    ]
)
_IMAGE_LIST, _IMAGE = 0x0E, 0x0F  # kinds of block
_PLACE_INK = (rmscene.SceneTreeBlock, rmscene.TreeNodeBlock, rmscene.SceneGroupItemBlock)
_ESTIMATED = "ink is anchored to typed text whose height was estimated, and may sit too high or low"

_LOG_LOCK = threading.Lock()


def scene_page(source: Source, data: bytes) -> Page:
    left_out: Counter[str] = Counter()
    damage: list[str] = []
    with _quiet(), np.errstate(invalid="ignore"):
        try:
            tree = rmscene.SceneTree()
            rmscene.build_tree(tree, _blocks(data, left_out, damage))
            stated = tree.scene_info and tree.scene_info.paper_size
            short, long = sorted(stated if stated and all(stated) else SCREEN)
            walk = _Walk(_layout(tree.root_text, damage))
            left_out["typed paragraph"] = walk.layout.paragraphs
            layers = [[*walk.lines(layer, np.zeros(2))] for layer in tree.root.children.values()]
        except Exception as error:  # rmscene meets damage with assertions and many kinds of error
            cause = damage[0] if damage else repr(error)
            raise source.error(None, f"damaged reMarkable page: {cause}") from None
    for cause in damage:
        source.damaged(None, f"damaged reMarkable page: {cause}")
    return Page(layers, (short, long), dict(+left_out), (_ESTIMATED,) if walk.estimated else ())


@contextmanager
def _quiet() -> Iterator[None]:
    """rmscene's warnings name no file. What they mean for the ink is reported here instead."""
    logger = logging.getLogger("rmscene")
    with _LOG_LOCK:
        level = logger.level
        logger.setLevel(logging.CRITICAL)
        try:
            yield
        finally:
            logger.setLevel(level)


def _blocks(data: bytes, left_out: Counter[str], damage: list[str]) -> Iterator[Any]:
    """Each block is read apart, so that a bad one costs only itself."""
    end = HEADER_BYTES
    while (start := end) < len(data):
        size, kind = _BLOCK_HEADER.unpack(data[start : start + 8].ljust(8, b"\xff"))
        end += _BLOCK_HEADER.size + size
        if end > len(data) or not size:
            damage.append("it ends early" if size else f"it is blank from byte {start}")
            return
        reader = rmscene.TaggedBlockReader(io.BytesIO(data[start:end]))
        is_line = kind == rmscene.SceneLineItemBlock.BLOCK_TYPE
        try:
            block = _line_block(reader) if is_line else rmscene.Block.read(reader)
        except Exception as error:
            damage.append(f"the {'stroke' if is_line else 'block'} at byte {start}: {error!r}")
            continue
        if not isinstance(block, rmscene.UnreadableBlock):
            yield block
        elif rmscene.Block.lookup(kind) in (*_PLACE_INK, rmscene.RootTextBlock):
            damage.append(f"the block at byte {start}: {block.error!r}")
        elif rmscene.Block.lookup(kind) is None and kind != _IMAGE_LIST:
            left_out["image" if kind == _IMAGE else "unknown item"] += 1


def _line_block(reader: Any) -> Any:
    """rmscene's own reading refuses a tool or colour that is new, and makes an object a point."""
    with reader.read_block() as block:
        parent, *neighbours = (reader.read_id(field) for field in range(1, 5))
        deleted, line = reader.read_int(5), None
        if reader.has_subblock(6):
            with reader.read_subblock(6):
                reader.data.read_uint8()
                tool, colour = reader.read_int(1), reader.read_int(2)
                reader.read_double(3), reader.read_float(4)
                with reader.read_subblock(5) as points:
                    samples = _samples(reader.data.read_bytes(points.size), block.current_version)
                reader.read_id(6), reader.read_id_optional(7)
                line = Line(tool, colour, samples, reader.read_color_optional(8))
    id, left, right = neighbours
    return rmscene.SceneLineItemBlock(parent, CrdtSequenceItem(id, left, right, deleted, line))


def _samples(stored: bytes, version: int) -> np.ndarray:
    points = np.frombuffer(stored, {1: FLOAT_POINT, 2: _SMALL_POINT}[version])
    if version == 1:
        return points.astype(float)
    samples = np.zeros((len(points), 6))
    samples[:, :2] = points["place"]
    samples[:, WIDTH], samples[:, PRESSURE] = points["width"] / 4, points["pressure"] / 255
    return samples


def _layout(text: Any, damage: list[str]) -> Typeset:
    try:
        if text is not None:
            return lay_out(text)
    except Exception as error:
        damage.append(f"its typed text cannot be laid out: {error!r}")
    return Typeset({START: 0}, 0, 0)


class _Walk:
    """Ink beside typed text is stored relative to the character that anchors its group."""

    def __init__(self, layout: Typeset) -> None:
        self.layout, self.estimated = layout, False
        self._seen: set[int] = set()

    def lines(self, item: Any, shift: np.ndarray) -> Iterator[Line]:
        if isinstance(item, Line):
            item.samples[:, :2] += shift
            yield item
        elif isinstance(item, GlyphRange):
            for box in item.rectangles:
                samples = np.zeros((2, 6))
                samples[:, :2] = shift + [(x, box.y + box.h / 2) for x in (box.x, box.x + box.w)]
                samples[:, WIDTH], samples[:, PRESSURE] = box.h, 1
                yield Line(OVER_TEXT, item.color, samples, item.color_rgba)
        elif isinstance(item, Group) and item.visible.value and id(item) not in self._seen:
            self._seen.add(id(item))
            if item.anchor_id is not None and item.anchor_origin_x is not None:
                baselines = self.layout.baselines
                y = baselines.get(item.anchor_id.value, baselines[START])
                self.estimated |= y > self.layout.sure
                shift = shift + np.array([item.anchor_origin_x.value, y])
            for child in item.children.values():
                yield from self.lines(child, shift)
