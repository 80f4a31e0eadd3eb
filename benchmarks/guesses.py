"""Stand a plain guess in for one of the engine's filters, before the engine is compiled.

The guess is the curve through just as many points of the ink as it has unknowns, evenly spaced.
For the one-state filter it is the flattest piece that passes.
"""

from stream_seg.engine import bank, estimates, joints
from stream_seg.models import filters
from stream_seg.models.curve import Curve
from stream_seg.models.jit import inlined, routine
from stream_seg.models.kinds import ARC, CONIC, LINE, NUMBERS

KINDS = {"line": LINE, "circle": ARC, "conic": CONIC}
FILTERS = (*KINDS, "one state")


@inlined
def _flattest(lone):
    return 0.0


def stand_in_for(name):
    if name not in KINDS:
        joints.estimate_lone = _flattest
        return
    guessed, observe_ink, estimate = KINDS[name], bank.observe_ink, filters.estimate

    # The guess travels in cells of the matrices that the filters leave unused.
    @routine
    def observe_and_guess(sums, probes, frame, at, first, last, solved):
        sums[1, 0] = sums[1, 0] or first + 1  # the piece's first probe, over all its stages
        start = int(sums[1, 0]) - 1
        knows_place, knows_heading = sums[0, 0] >= filters.KNOWN, sums[1, 1] >= filters.KNOWN
        filters.start(solved, knows_place, knows_heading)
        points, here = NUMBERS[guessed] - 1 - knows_heading, start
        for point in range(knows_place, points + 1):
            length = probes[last].along - probes[start].along
            along = probes[start].along + length * point / max(points, 1)
            while here < last and probes[here].along < along:
                here += 1
            place = probes[here].at - probes[here].heading * (probes[here].along - along)
            filters.observe(solved, bank.FLAT, (place - frame[0]) * frame[1].conjugate(), 1.0)
        filters.solve(solved, solved)
        guess = estimate(solved, guessed + 0 * first)[0]
        observe_ink(sums, probes, frame, at, first, last, solved)
        solved[0, 1], solved[0, 2], solved[0, 3] = guess.constant, guess.slope.real, guess.bend
        solved[0, 4], solved[1, 2] = guess.stretch.real, guess.stretch.imag

    @inlined
    def guess_or_estimate(solved, kind):
        curve, error = estimate(solved, kind)
        if kind == guessed:
            slope, stretch = complex(solved[0, 2], 1.0), complex(solved[0, 4], solved[1, 2])
            curve = Curve(0j, solved[0, 1], slope, solved[0, 3], stretch)
        return curve, error

    # Clean ink keeps the true filters, which it reaches through the module.
    guessing = type(filters)("guessing")
    vars(guessing).update(vars(filters), estimate=guess_or_estimate, __name__="guessing")
    for module in (bank, estimates):
        module.observe_ink, module.filters = observe_and_guess, guessing
