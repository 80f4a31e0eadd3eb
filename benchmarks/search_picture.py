"""Draw the levels of a real search, for docs/engine.md. Run it with NUMBA_DISABLE_JIT=1."""

import sys
from unittest.mock import patch

import matplotlib.pyplot as plt
import numpy as np

import stream_seg
from stream_seg.engine import search
from stream_seg.engine.frontier import node_at
from stream_seg.engine.pieces import POINT, load_piece
from stream_seg.models.curve import foot

COLORS = ("#0072b2", "#009e73", "#d55e00")


def points_of(piece, probes):
    ink = probes["at"][piece.first + 1 : piece.last + 1]
    return np.array([piece.curve.origin, *(foot(piece.curve, at) for at in ink)])


def chain_of(tree, node, probes):
    """The pending pieces of a node's chain, last first, as (model, points)."""
    pieces = [load_piece(node.piece)]
    while node.parent > tree.root:
        pieces.append(load_piece(node.before))
        node = node_at(tree, node.parent)
    return [(piece.model, points_of(piece, probes)) for piece in pieces if piece.model != POINT]


def levels_of(points):
    levels, close_level = [], search.close_level

    def record(state, probes, gates):
        tree, first = state.tree, state.tree.added
        close_level(state, probes, gates)
        nodes = [node_at(tree, slot) for slot in range(first, tree.added)]
        joints = [(points_of(load_piece(n.piece), probes)[-1], n.takes_corner) for n in nodes]
        pen = probes["at"][state.horizon.pen]
        levels.append((tree.level, chain_of(tree, tree.leader, probes), joints, pen))

    with patch.object(search, "close_level", record):
        stream_seg.segment(points, 1.0, keep="none")
    return levels


def main(path="docs/images/search.png"):
    t = np.linspace(0, 1, 70)
    hump = 44 * t + 1j * (26 * np.sin(np.pi * t) ** 2 * (1 - 0.45 * t) + 22 * t**3)
    ink = np.r_[hump, hump[-1] + np.linspace(0, 1, 25)[1:] * (9 - 26j)]
    levels = levels_of(np.column_stack([ink.real, ink.imag]))[1:9]
    figure, grid = plt.subplots(2, 4, figsize=(11, 4.2), layout="constrained")
    for axes, (level, chain, joints, pen) in zip(grid.flat, levels, strict=False):
        axes.plot(ink.real, ink.imag, color="#e3e3e3", linewidth=7, solid_capstyle="round")
        for model, points in chain:
            axes.plot(points.real, points.imag, color=COLORS[model], linewidth=2)
        for joint, is_corner in joints:
            axes.plot(joint.real, joint.imag, "s" if is_corner else "o", ms=4, mfc="w", color="k")
        axes.plot(pen.real, pen.imag, "x", color="#cc0000")
        axes.set_title(f"level {level}", fontsize=10, loc="left")
    for axes in grid.flat:
        axes.set_aspect("equal")
        axes.axis("off")
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    main(*sys.argv[1:])
