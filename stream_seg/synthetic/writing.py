"""Seeded ink that looks and behaves like a tablet's: in millimetres, with time and pressure."""

from collections.abc import Iterator

import numpy as np

from stream_seg.ink.drawing import Drawing, Stroke

SAMPLE_RATE = 200  # Hz, as on most tablets
DECIMALS = 2  # positions come in steps of 0.01 mm
JITTER = 0.012  # mm of sensor noise
SAMPLES_A_BEAT = 20  # a hand turns between up and down about ten times a second
PAUSE = 0.2  # seconds between strokes
STROKE_SAMPLES = (20, 300)  # from the bar of a t to a short word
LINE_WIDTH, LINE_SPACING, WORD_SPACING = 160.0, 14.0, 3.0  # mm


def record(path: np.ndarray, rng: np.random.Generator, start_time: float = 0.0) -> Stroke:
    """What a tablet reports of a pen that passes through these points, one a tick."""
    ticks = np.arange(len(path))
    landing = np.minimum(1, (1 + np.minimum(ticks, ticks[::-1])) / 8)
    pressure = landing * (0.6 + 0.2 * np.sin(ticks / 23 + rng.uniform(0, 7)))
    return Stroke(
        points=(path + rng.normal(0, JITTER, path.shape)).round(DECIMALS),
        time=(start_time + ticks / SAMPLE_RATE).round(3),
        pressure=pressure.round(3),
    )


def _cursive(samples: int, rng: np.random.Generator) -> np.ndarray:
    """Hollerbach's model of handwriting: the pen swings in x and y while the hand drifts right.

    Each swing has its own reach, which gives loops, arches and cusps of different heights.
    """
    beats = samples // SAMPLES_A_BEAT + 3
    up = np.arange(beats) % 2 == 1
    heights = np.where(up, rng.choice([-3.0, -3.0, -7.0], beats), rng.choice([0, 0, 0, 4.0], beats))
    heights += rng.normal(0, 0.3, beats)
    sways = np.where(up, -1, 1) * rng.uniform(-0.3, 1.3, beats)

    def swing(targets: np.ndarray, phase: np.ndarray) -> np.ndarray:
        beat = phase.astype(int)
        eased = (1 - np.cos(np.pi * (phase - beat))) / 2
        return targets[beat] + eased * (targets[beat + 1] - targets[beat])

    phase = np.arange(samples) / SAMPLES_A_BEAT
    y = swing(heights, phase)
    x = 1.3 * phase + swing(sways, phase + 0.5) - 0.3 * y
    return np.column_stack([x, y])


def handwriting(samples: int, seed: int = 0) -> Stroke:
    """One stroke of cursive loops, of any length."""
    rng = np.random.default_rng(seed)
    return record(_cursive(samples, rng), rng)


def page(samples: int, seed: int = 0) -> Drawing:
    """Lines of cursive words, with exactly this many samples in all."""
    rng = np.random.default_rng(seed)
    strokes, x, y, clock = [], 0.0, 0.0, 0.0
    while samples > 0:
        count = min(samples, int(rng.integers(*STROKE_SAMPLES)))
        path = _cursive(count, rng) + np.array([x, y])
        strokes.append(record(path, rng, clock))
        samples -= count
        clock += count / SAMPLE_RATE + PAUSE
        x = path[:, 0].max() + WORD_SPACING
        if x > LINE_WIDTH:
            x, y = 0.0, y + LINE_SPACING
    return Drawing(f"page-{seed}", strokes, source="synthetic", unit="mm")


def pages(samples: int, samples_a_page: int = 1000, seed: int = 0) -> Iterator[Drawing]:
    """Different pages, made as they are asked for, with exactly this many samples in all."""
    for number, done in enumerate(range(0, samples, samples_a_page)):
        yield page(min(samples_a_page, samples - done), seed + number)
