"""Where ink parts although it has no sharp corner: blunt ones, and ends of rules."""

import numpy as np

from stream_seg.models.jit import kernel, routine
from stream_seg.models.plane import norm
from stream_seg.shapes.bends import find_runs, run_before
from stream_seg.shapes.outline import walk

# Ink that is no longer than this many times its chord is one line.
STRAIGHT = 1.03
# In reaches: a step, and the least distance between two places where ink parts.
STEP, APART = 0.55, 1.6
# A run of this many steps, whose headings vary by no more than this, was drawn with a ruler.
RULED_STEPS, RULED = 8, 0.02
MOST_STEPS = 1000


@kernel(nogil=True)
def mark_bends(
    samples: np.ndarray, joints: np.ndarray, joint_samples: np.ndarray, along: np.ndarray,
    stretches: np.ndarray, reaches: np.ndarray, runs: np.ndarray, bends: np.ndarray,
) -> None:  # fmt: skip
    """Set `bends` at the blunt corners and the ends of ruled lines, within each pair of joints."""
    marks, passed = np.empty(len(runs), np.complex128), np.empty(len(runs), np.int64)
    for stretch in range(len(stretches)):
        first, end, reach = stretches[stretch, 0], stretches[stretch, 1], reaches[stretch]
        if along[end] - along[first] < STRAIGHT * norm(joints[end] - joints[first]):
            continue
        start = joint_samples[first]
        ink = samples[start : joint_samples[end] + 1]
        last = walk(ink, STEP * reach, marks, passed) - 1
        if last < 1:
            continue
        find_runs(marks[: last + 1], len(ink), runs)
        while last:
            before, corner = run_before(runs, last)
            if before > 0 and (corner > 0 or _is_ruled(runs, last) != _is_ruled(runs, before)):
                place = (marks[before] + marks[runs[last].first]) * 0.5
                after = first + np.searchsorted(joint_samples[first:end], start + passed[before])
                joint = after - (norm(joints[after - 1] - place) < norm(joints[after] - place))
                if min(along[joint] - along[first], along[end] - along[joint]) > APART * reach:
                    bends[joint], end = True, joint
            last = before


@routine
def _is_ruled(runs: np.ndarray, last: int) -> bool:
    run, strays = runs[last], 0
    for i in range(run.first, last):
        strays += abs(runs[i].heading - runs[(run.first + last) // 2].heading) > RULED
    return last - run.first - strays >= RULED_STEPS and strays <= 2
