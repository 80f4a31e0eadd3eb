"""A notebook's pages as drawings, each of which remembers the pages without ink beside it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from msgspec import structs

from stream_seg.ink.drawing import Drawing, Inkless, Place

_A4 = (210.0, 297.0)


def drawings_of(pages: Iterable[tuple[Drawing, bool]]) -> Iterator[Drawing]:
    """Each page comes with whether it is a drawing. If none is, the first stands for them all."""
    before: list[Drawing] = []
    since: list[Drawing] = []
    held = None
    for page, is_drawing in pages:
        if not is_drawing:
            since.append(page)
            continue
        if held:
            yield _between(before, held, [])
        before, held, since = since, page, []
    if held or since:
        yield _between(before, held or since.pop(0), since)


def _between(before: list[Drawing], drawing: Drawing, after: list[Drawing]) -> Drawing:
    if not (pages := before + after):
        return drawing
    left_out = sum((Counter(page.left_out) for page in pages), Counter(drawing.left_out))
    documents = (page.place.document for page in (drawing, *pages) if page.place)
    size = drawing.page or _A4
    place = Place(
        next(documents, None),
        _under(drawing),
        _runs(before, size),
        _runs(after, size),
    )
    return replace(drawing, place=place, left_out=dict(left_out))


def _runs(pages: list[Drawing], usual_size: tuple[float, float]) -> tuple[Inkless, ...]:
    runs: list[Inkless] = []
    for page in pages:
        one = Inkless(1, page.page or usual_size, _under(page), page.background)
        run = runs[-1] if runs else None
        if run and one == structs.replace(run, count=1, page=run.page and run.page + run.count):
            runs[-1] = structs.replace(run, count=run.count + 1)
        else:
            runs.append(one)
    return tuple(runs)


def _under(page: Drawing) -> int | None:
    return page.place.page if page.place else None
