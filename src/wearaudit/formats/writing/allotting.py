"""Which of the source's files each row of a release goes into."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np
import polars as pl

from wearaudit.data.arrays import Bools, Floats
from wearaudit.data.study import DAY
from wearaudit.formats.tables.dates import SECOND
from wearaudit.formats.writing.origins import Origins
from wearaudit.formats.writing.places import Place


def allot(frame: pl.DataFrame, places: Sequence[Place], origins: Origins, *, dated: bool) -> list[Bools]:
    """For each place, the rows that it gets. `frame` is a table of the release, or its attributes.

    A place gets the rows of its people and its span that have one of its measures. A value that would then be
    nowhere, and a row with no value at all, goes to the nearest place that can hold it.
    """
    if len(places) == 1 and places[0].names >= set(frame.columns) - {"person", "time"}:
        return [np.ones(frame.height, dtype=bool)]
    filled = {c.name: c.is_not_null().to_numpy() for c in frame if c.name not in ("person", "time")}
    nothing = np.zeros(frame.height, dtype=bool)
    time = origins.true_times(frame).dt.epoch("us").to_numpy() if dated and "time" in frame.columns else None
    misfits = [_misfit(place, time, origins.members(frame["person"], place)) for place in places]
    allotted = [
        (misfit == 0) & np.any([nothing, *(filled[name] for name in place.names & set(filled))], axis=0)
        for place, misfit in zip(places, misfits, strict=True)
    ]
    for (i, one), (j, other) in permutations(enumerate(places), 2):
        # Where files that split the study by time overlap, the later export is the complete one.
        if one.is_like(other) and one.last and other.last and one.last < other.last:
            allotted[i] &= ~allotted[j]
    widest = sorted(range(len(places)), key=lambda i: -len(places[i].names))
    needs = [(rows, [i for i in widest if name in places[i].names]) for name, rows in filled.items()]
    for rows, able in [*needs, (~np.any([nothing, *filled.values()], axis=0), widest)]:
        homeless = np.flatnonzero(rows & ~np.any([nothing, *(allotted[i] for i in able)], axis=0))
        if able and len(homeless):
            nearest = np.argmin([misfits[i][homeless] for i in able], axis=0)
            for rank, i in enumerate(able):
                allotted[i][homeless[nearest == rank]] = True
    return allotted


def splits_by_time(places: Sequence[Place]) -> bool:
    """Whether some people's rows go on from one file into another."""
    return any(
        one.is_like(other) and one.first != other.first and not one.people.isdisjoint(other.people)
        for one in places
        for other in places
    )


def _misfit(place: Place, time: np.ndarray | None, members: Bools) -> Floats:
    """The days by which each row lies outside the place's span, and a half more if its person is not there."""
    misfit = np.where(members, 0.0, 0.5)
    if time is None or place.first is None or place.last is None:
        return misfit
    first, last = pl.Series([place.first, place.last]).dt.epoch("us")
    period = (place.table.step or DAY) * SECOND
    outside = np.maximum(np.maximum(first // period * period - time, time - last), 0)
    return misfit + np.ceil(outside / (DAY * SECOND))
