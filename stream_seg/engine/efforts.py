"""The `Rules` for each kind of joint and each effort."""

# ruff: noqa: C408
from typing import Any

# fmt: off
EFFORTS: dict[tuple[str, str], dict[str, Any]] = {
    ("free", "fast"): dict(
        depth=3, width=1, ends=1, swing=False,
        filters=(True, True, True), mean_square=0.2, lookahead=2, least_gain=0.5,
        gate_spacing=12.1, most_gates=2, resolution=0.25, room=0.0,
    ),
    ("free", "balanced"): dict(
        depth=3, width=1, ends=1, swing=True, full_swing=True,
        filters=(True, True, True), mean_square=0.55, lookahead=3, least_gain=0.2,
        gate_spacing=5.1, most_gates=3, resolution=0.03, room=0.3,
    ),
    ("free", "best"): dict(
        depth=3, width=1, ends=6, swing=True, full_swing=True,
        filters=(True, True, True), mean_square=0.9, lookahead=3, least_gain=0.0,
        gate_spacing=2.3, most_gates=4, resolution=0.0, room=0.3,
    ),
    ("natural", "fast"): dict(
        depth=2, width=1, ends=3, later_ends=1, swing=False,
        filters=(False, True, False), mean_square=0.3, lookahead=3, least_gain=0.5,
        gate_spacing=8.1, most_gates=2, resolution=0.03, room=0.0,
        first_step=0.05, joint_step=0.15, slack=4, lanes=3, line_lanes=1, lane_density=3.5,
        lane_spread=1.45, most_lanes=8, corner_lanes=4, corner_spread=2.5, reach_worth=8,
        shortest_conic=160, roughest_conic=1.5, rough=2.5, still_rough=1.5,
    ),
    ("natural", "balanced"): dict(
        depth=3, width=2, ends=3, later_ends=3, swing=True,
        filters=(False, True, False), mean_square=0.3, lookahead=3, least_gain=0.2,
        gate_spacing=12.1, most_gates=3, resolution=0.08, room=0,
        first_step=0.08, joint_step=0.1, slack=4, lanes=3, line_lanes=1, lane_density=3.5,
        lane_spread=1.45, most_lanes=16, corner_lanes=16, corner_spread=6, reach_worth=2,
        shortest_conic=0, roughest_conic=1, rough=2.5, still_rough=2,
    ),
    ("natural", "best"): dict(
        depth=3, width=4, ends=6, later_ends=4, swing=True, full_swing=True,
        filters=(True, True, True), mean_square=0.55, lookahead=1, least_gain=0.0,
        gate_spacing=3.7, most_gates=4, resolution=0.0, room=0.3,
        first_step=0.08, joint_step=0.1, slack=4, lanes=5, line_lanes=3, lane_density=3.5,
        lane_spread=1.2, most_lanes=56, corner_lanes=8, corner_spread=4, reach_worth=4,
        shortest_conic=0, roughest_conic=5, rough=2.5, still_rough=1.5,
    ),
}
# fmt: on
