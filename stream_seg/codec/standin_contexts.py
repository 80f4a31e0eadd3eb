"""The rows of the coder's model: where each group of them starts. Version 1 fixes all of this."""

from itertools import accumulate

(
    STROKE,
    MOVE,
    KIND,
    KIND_BY_SIZE,
    RING,
    RING_BY_SIZE,
    TURN,
    TURN_BY_BEND,
    BULGE,
    BULGE_BY_TURN,
    SHAPE,
    SHAPE_BY_SIZE,
    TRACK,
    GAP,
    GAP_BY_CHANGE,
    CHANGE,
    CHANGE_BY_TREND,
    ROWS,
) = accumulate([0, 14, 26, 32, 16, 16, 32, 80, 66, 16, 9, 6, 16, 6, 36, 36, 36, 108])
