"""Whose files each record of a release takes after."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from wearaudit.data.arrays import Bools
from wearaudit.data.release import FEWEST_HOLDERS
from wearaudit.data.study import Study
from wearaudit.formats.tables.path_groups import NAME as FILE_GROUP
from wearaudit.formats.writing.places import Place

_Homes = Mapping[str, tuple[str, ...]]  # the paths of the splitting places that hold each person


@dataclass(frozen=True)
class Origins:
    """`people` and `days_moved` go by pseudonym, and are empty unless the records are real.

    The `splitting` places divide the study's people between them, as control/ and condition/ do. Among those, a
    record goes where its stand-in is. That is `arbitrary` if nothing in the release says which group it is in.
    """

    people: dict[str, str] = field(default_factory=dict)
    days_moved: dict[str, int] = field(default_factory=dict)
    splitting: frozenset[str] = frozenset()
    stand_ins: dict[str, str] = field(default_factory=dict)
    arbitrary: bool = False

    def true_times(self, frame: pl.DataFrame) -> pl.Series:
        if not any(self.days_moved.values()):
            return frame["time"]
        days = pl.col("person").replace_strict(self.days_moved, default=0, return_dtype=pl.Int64)
        return frame.select(pl.col("time") - pl.duration(days=days)).to_series()

    def members(self, pseudonyms: pl.Series, place: Place) -> Bools:
        """Whether each of these records has a claim to the place."""
        if place.path not in self.splitting and not self.people:
            return np.ones(len(pseudonyms), dtype=bool)
        models = self.stand_ins if place.path in self.splitting else self.people
        here = [pseudonym for pseudonym, person in models.items() if person in place.people]
        return pseudonyms.is_in(here).to_numpy()


def find_origins(release: Study, source: Study, places: Sequence[Place], key: pl.DataFrame | None) -> Origins:
    origins = Origins() if key is None else _from_key(key)
    splitting = [
        one
        for one in places
        if any(one.is_like(other) and one.people.isdisjoint(other.people) for other in places)
    ]
    if not splitting:
        return origins
    origins = replace(origins, splitting=frozenset(place.path for place in splitting))
    everyone = sorted(frozenset().union(*(place.people for place in splitting)))
    homes = {person: tuple(p.path for p in splitting if person in p.people) for person in everyone}
    # Where the group is an attribute, a release that withholds or changes it must not tell it by its paths.
    is_attribute = source.attributes is not None and FILE_GROUP in source.attributes.columns
    if origins.people and not is_attribute:
        return replace(origins, stand_ins=origins.people)
    if told := _by_attribute(release, source, homes):
        return replace(origins, stand_ins=told)
    # Pseudonyms are random, so dealing them in order is dealing them at random.
    ranked, count = sorted(homes, key=homes.__getitem__), len(release.people)
    dealt = {pseudonym: ranked[n * len(ranked) // count] for n, pseudonym in enumerate(release.people)}
    return replace(origins, stand_ins=dealt, arbitrary=True)


def _from_key(key: pl.DataFrame) -> Origins:
    people = dict(key.select("pseudonym", "person").drop_nulls().iter_rows())
    if "days_moved" not in key.columns:
        return Origins(people)
    return Origins(people, dict(key.select("pseudonym", "days_moved").drop_nulls().iter_rows()))


def _by_attribute(release: Study, source: Study, homes: _Homes) -> dict[str, str]:
    """A stand-in for each record, if a category says which files the source's people are in."""
    if release.attributes is None:
        return {}
    # A column that the files hold goes first, so that it never disagrees with their names.
    for name in sorted(release.attributes.columns[1:], key=lambda name: name == FILE_GROUP):
        groups = _holders(source, name, homes)
        common = {value: people for value, people in groups.items() if len(people) >= FEWEST_HOLDERS}
        covers_most = 2 * sum(map(len, common.values())) > len(homes)
        if covers_most and all(len({homes[person] for person in people}) == 1 for people in groups.values()):
            values = release.attributes.select("person", name).iter_rows()
            return {pseudonym: common[value][0] for pseudonym, value in values if value in common}
    return {}


def _holders(source: Study, name: str, homes: _Homes) -> dict[object, list[str]]:
    holders = defaultdict(list)
    for frame in (source.attributes, *(table.frame for table in source.tables)):
        if frame is not None and name in frame.columns:
            for person, value in frame.select("person", name).drop_nulls().unique().iter_rows():
                if person in homes:
                    holders[value].append(person)
            break
    return holders
