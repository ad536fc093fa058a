"""A study that goes on: people who withdrew, and the pseudonyms and shifts of an earlier release."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.study import Note, Study, Table
from wearaudit.formats.persons.ids import loose, one_to_one

_SHOWN = 5  # ids in a message


@dataclass(frozen=True)
class EarlierWave:
    """What an earlier key says of this study's people, by their ids here. `rows` are all that it is to pass on.

    `days_moved` is empty where the key is of recordings whose clocks were reset one by one.
    """

    pseudonyms: dict[str, str] = field(default_factory=dict)
    days_moved: dict[str, int] = field(default_factory=dict)
    rows: pl.DataFrame = field(default_factory=pl.DataFrame)

    @property
    def has_true_dates(self) -> bool:
        return bool(self.days_moved) and not any(self.days_moved.values())

    def unreleased(self, key: pl.DataFrame) -> pl.DataFrame:
        """The rows of those who are not in this wave's key, and may be in the next."""
        return self.rows.join(key, on="person", how="anti") if self.pseudonyms else key.clear()


def earlier_wave(key: pl.DataFrame | None, people: Collection[str], excluded: Sequence[str]) -> EarlierWave:
    if key is None:
        return EarlierWave()
    key = key.drop_nulls("person").select(
        name for name in ("pseudonym", "person", "days_moved") if name in key
    )
    key = key.unique(maintain_order=True)
    if key.is_empty():
        raise InputError(
            "--key names nobody, as the key of a synthetic release does. Give one of real records."
        )
    if key["person"].is_duplicated().any():
        raise InputError(
            "--key gives someone several pseudonyms or shifts, so a later wave cannot be joined to it."
        )
    here = _same_ids(key["person"].to_list(), people)
    if not here:
        raise InputError(
            f"--key has none of the study's ids, such as {min(people)!r}; it has {key['person'][0]!r}. "
            "Give the key of this study's earlier release, or spell the ids as it does."
        )
    present = key.filter(pl.col("person").is_in(list(here))).with_columns(pl.col("person").replace(here))
    withdrawn = _same_ids(key["person"].to_list(), excluded)
    days = present.select("person", "days_moved").drop_nulls().rows() if "days_moved" in key else []
    return EarlierWave(
        dict(present.select("person", "pseudonym").rows()),
        dict(days),
        key.filter(~pl.col("person").is_in(list(withdrawn))).with_columns(pl.col("person").replace(here)),
    )


def without_people(study: Study, excluded: Sequence[str], key: pl.DataFrame | None) -> Study:
    """An id must be the study's or an earlier wave's, since a misspelt one would leave its person in."""
    if not excluded:
        return study
    gone = _same_ids(excluded, study.people)
    earlier = _same_ids(excluded, [] if key is None else key["person"].drop_nulls().unique().to_list())
    if unknown := [person for person in excluded if person not in gone and person not in earlier]:
        raise InputError(
            f"--exclude names {', '.join(unknown[:_SHOWN])}, whom the study lacks. Spell each id as "
            "`wearaudit inspect` shows it, with commas between them."
        )
    left_out = set(gone.values())
    stays = ~pl.col("person").is_in(list(left_out))
    tables = (Table(table.frame.filter(stays), table.step) for table in study.tables)
    return replace(
        study,
        tables=tuple(table for table in tables if table.frame.height),
        recordings=tuple(one for one in study.recordings if one.person not in left_out),
        attributes=None if study.attributes is None else study.attributes.filter(stays),
        notes=(*study.notes, Note("left out", f"People whom --exclude names: {len(left_out):,}.")),
    )


def _same_ids(given: Collection[str], people: Collection[str]) -> dict[str, str]:
    """The id among `people` of each one given, also where a spreadsheet has changed its case or dropped its zeros."""
    same = set(given) & set(people)
    return {person: person for person in same} | one_to_one(set(given) - same, set(people) - same, loose)
