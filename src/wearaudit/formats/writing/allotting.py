"""Which of the source's files each row of a release goes into."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import polars as pl

from wearaudit.data.arrays import Bools, Floats
from wearaudit.data.release import FEWEST_HOLDERS
from wearaudit.data.study import DAY, Study
from wearaudit.formats.tables.dates import SECOND
from wearaudit.formats.writing.places import Place


@dataclass(frozen=True)
class Origins:
    """For each pseudonym, the person whose files it takes after, and the days by which its rows were moved.

    Unless the records are `real`, that person only settles the choice among the `splitting` places, which divide
    the study's people between them. It is `arbitrary` if no attribute of the release makes that choice.
    """

    people: dict[str, str]
    days_moved: dict[str, int]
    real: bool
    splitting: frozenset[str] = frozenset()
    arbitrary: bool = False

    def true_times(self, frame: pl.DataFrame) -> pl.Series:
        if not any(self.days_moved.values()):
            return frame["time"]
        days = pl.col("person").replace_strict(self.days_moved, default=0, return_dtype=pl.Int64)
        return frame.select(pl.col("time") - pl.duration(days=days)).to_series()

    def members(self, pseudonyms: pl.Series, place: Place) -> Bools:
        if not self.real and place.path not in self.splitting:
            return np.ones(len(pseudonyms), dtype=bool)
        here = [pseudonym for pseudonym, person in self.people.items() if person in place.people]
        return pseudonyms.is_in(here).to_numpy()


def find_origins(release: Study, source: Study, places: Sequence[Place], key: pl.DataFrame | None) -> Origins:
    if key is not None:
        moves = key.drop_nulls("days_moved") if "days_moved" in key.columns else key.clear()
        days = dict(moves.select("pseudonym", "days_moved").iter_rows()) if moves.height else {}
        return Origins(dict(key.select("pseudonym", "person").iter_rows()), days, real=True)
    splitting = [
        one
        for one in places
        if any(_are_rivals(one, other) and one.people.isdisjoint(other.people) for other in places)
    ]
    if not splitting:
        return Origins({}, {}, real=False)
    homes = {p: tuple(place.path for place in splitting if p in place.people) for p in source.people}
    homes = {person: home for person, home in homes.items() if home}
    paths = frozenset(place.path for place in splitting)
    if told := _by_attribute(release, source, homes):
        return Origins(told, {}, real=False, splitting=paths)
    # Pseudonyms are random, so dealing them in order is dealing them at random.
    ranked, count = sorted(homes, key=homes.__getitem__), len(release.people)
    dealt = {pseudonym: ranked[n * len(ranked) // count] for n, pseudonym in enumerate(release.people)}
    return Origins(dealt, {}, real=False, splitting=paths, arbitrary=True)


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
        if _are_rivals(one, other) and one.last and other.last and one.last < other.last:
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
        _are_rivals(one, other) and one.first != other.first and not one.people.isdisjoint(other.people)
        for one in places
        for other in places
    )


def _are_rivals(one: Place, other: Place) -> bool:
    """Whether two places hold the same kind of rows."""
    return one is not other and one.table.step == other.table.step and one.names == other.names


def _misfit(place: Place, time: np.ndarray | None, members: Bools) -> Floats:
    """The days by which each row lies outside the place's span, and a half more if its person is not there."""
    misfit = np.where(members, 0.0, 0.5)
    if time is None or place.first is None or place.last is None:
        return misfit
    first, last = pl.Series([place.first, place.last]).dt.epoch("us")
    period = (place.table.step or DAY) * SECOND
    outside = np.maximum(np.maximum(first // period * period - time, time - last), 0)
    return misfit + np.ceil(outside / (DAY * SECOND))


def _by_attribute(release: Study, source: Study, homes: dict[str, tuple[str, ...]]) -> dict[str, str]:
    """Someone to take after for each record, if a category says which files the source's people are in."""
    if release.attributes is None:
        return {}
    frames = [frame for frame in (source.attributes, *(t.frame for t in source.tables)) if frame is not None]
    for name in release.attributes.columns[1:]:
        holders: dict[object, list[str]] = defaultdict(list)
        for frame in (frame for frame in frames if name in frame.columns):
            for person, value in frame.select("person", name).unique().iter_rows():
                holders[value] += [person] if person in homes else []
        holders.pop(None, None)
        groups = [people for people in holders.values() if people]
        if groups and all(len(g) >= FEWEST_HOLDERS and len({homes[p] for p in g}) == 1 for g in groups):
            values = release.attributes.select("person", name).iter_rows()
            return {pseudonym: holders[value][0] for pseudonym, value in values if holders[value]}
    return {}
