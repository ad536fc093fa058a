"""A study's tables to one sample for each person and day."""

import numpy as np
import polars as pl

from wearaudit.data.arrays import Bools, Floats, Ints, slices
from wearaudit.data.errors import InputError
from wearaudit.data.samples import Feature, Samples, Track
from wearaudit.data.study import DAY, Note, Study, Table
from wearaudit.samples.columns import encode, is_additive, levels
from wearaudit.samples.intraday import day_details, row_samples

WEAR_COLUMNS = ("steps", "calories")
SINGLE_FROM = 1_000_000  # days
_SPAN = 1 << 32  # a day's key is its person x _SPAN + its date + _SPAN / 2, which sorts as the rows do


def table_tracks(
    study: Study, *, drop_zeros: bool = False, min_days: int = 1
) -> tuple[list[Track], list[Note]]:
    """All that the tables hold about each day, and then the same days' rows at each finer resolution.

    `drop_zeros` drops the days on which steps or calories are zero or missing (any number, in a study
    that has neither). `min_days` then drops the people with fewer days.
    """
    ids = Study(study.tables).people if study.recordings else study.people
    keys, row_days = _number_days(study.tables, ids)
    # Single precision halves a biobank's memory, and still holds seven digits.
    precision = np.float32 if len(keys) > SINGLE_FROM else np.float64
    parts, features = _daily_values(study.tables, row_days, len(keys), precision)
    kept, notes = _keep(keys // _SPAN, parts, features, drop_zeros, min_days)
    fine = [
        (table, np.where(kept, np.cumsum(kept) - 1, -1)[day])
        for table, day in zip(study.tables, row_days, strict=True)
        if table.step < DAY
    ]
    del row_days
    if not kept.all():
        keys = keys[kept]
        for j, column in enumerate(parts):
            parts[j] = column[kept]

    profiled = set()
    for table, day in fine:
        for name in table.measures:
            details, described = day_details(table, name, day, len(keys), profile=name not in profiled)
            profiled.add(name)
            parts.append(details)
            features += described
    features.append(Feature("weekday", (), category=True, detail=True, context=True))
    values = np.empty((len(keys), len(features)), precision)
    for some in slices(len(keys)):
        values[some] = np.column_stack([*(part[some] for part in parts), (_date(keys[some]) + 3) % 7])
    del parts

    counts = np.diff(np.searchsorted(keys, np.arange(len(ids) + 1) * _SPAN))
    people = np.flatnonzero(counts)
    person = np.arange(len(people)).repeat(counts[people])
    samples = Samples(len(people), person, _date(keys) * DAY, values, tuple(features))
    ids = [ids[p] for p in people]
    tracks = [Track("days", "day", DAY, ids, samples)]
    for table, day in fine:
        rows = row_samples(table, day, samples)
        members = np.flatnonzero(rows.counts)
        tracks.append(
            Track("rows", table.resolution, table.step, [ids[p] for p in members], rows.of_people(members))
        )
    return tracks, notes


def day_samples(study: Study, *, drop_zeros: bool = False, min_days: int = 1) -> Samples:
    """The days of `table_tracks` alone."""
    return table_tracks(study, drop_zeros=drop_zeros, min_days=min_days)[0][0].samples


def _number_days(tables: tuple[Table, ...], ids: list[str]) -> tuple[Ints, list[Ints]]:
    """The key of every day that has a row, and each row's place among them."""
    row_keys = [_keys(table, ids) for table in tables]
    if [table.step for table in tables] == [DAY]:
        return row_keys[0], [np.arange(len(row_keys[0]))]
    keys = np.sort(np.concatenate([k[np.diff(k, prepend=-1) != 0] for k in row_keys]), kind="stable")
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return keys, [np.searchsorted(keys, k) for k in row_keys]


def _keys(table: Table, ids: list[str]) -> Ints:
    runs = table.frame["person"].rle().struct.unnest()
    people = runs["value"].cast(pl.Enum(ids)).to_physical().cast(pl.Int64).to_numpy()
    keys = table.frame["time"].dt.epoch("us").to_numpy() // (DAY * 1_000_000)
    keys += np.repeat(people * _SPAN + _SPAN // 2, runs["len"].to_numpy())
    return keys


def _date(keys: Ints) -> Ints:
    return (keys & _SPAN - 1) - _SPAN // 2


def _daily_values(
    tables: tuple[Table, ...], row_days: list[Ints], days: int, precision: type
) -> tuple[list[Floats], list[Feature]]:
    """Each column by day, from the coarsest table that has it on that day."""
    columns: dict[str, Floats] = {}
    features: dict[str, Feature] = {}
    for table, day in zip(tables, row_days, strict=True):
        for name in table.measures:
            values, category = encode(table.frame[name]), table.frame[name].dtype == pl.String
            if table.step == DAY and len(day) == days:
                columns[name] = values.astype(precision, copy=False)
            elif table.step == DAY:
                columns[name] = np.full(days, np.nan, precision)
                columns[name][day] = values
            elif category or (name in features and features[name].category):
                continue
            else:
                given = columns.get(name, np.full(days, np.nan))
                columns[name] = np.where(np.isnan(given), _summarise(name, values, day, given), given)
            features[name] = Feature(name, (name,), category=category, levels=levels(table.frame[name]))
    return list(columns.values()), list(features.values())


def _summarise(name: str, values: Floats, day: Ints, given: Floats) -> Floats:
    """Sums or means by day: whichever agrees with the coarser values `given`, or else suits the name."""
    present = ~np.isnan(values)
    counts = np.bincount(day[present], minlength=len(given))
    sums = np.where(counts > 0, np.bincount(day[present], values[present], len(given)), np.nan)
    means = sums / np.maximum(counts, 1)
    both = ~np.isnan(given + sums)
    if both.any():
        return min(sums, means, key=lambda summary: np.abs(summary - given)[both].sum())
    return sums if is_additive(name) else means


def _keep(
    person: Ints, columns: list[Floats], features: list[Feature], drop_zeros: bool, min_days: int
) -> tuple[Bools, list[Note]]:
    kept, notes = np.ones(len(person), bool), []
    if drop_zeros:
        numbers = {f.name: column for f, column in zip(features, columns, strict=True) if not f.category}
        judged = [name for name in WEAR_COLUMNS if name in numbers] or list(numbers)
        for name in judged:
            kept &= np.nan_to_num(numbers[name]) != 0
        if dropped := int(np.sum(~kept)):
            reason = f"{' or '.join(judged)} zero or missing"
            notes.append(
                Note("left out", f"{dropped:,} of {len(kept):,} days, with {reason} (--drop-zeros).")
            )
    enough = np.bincount(person if kept.all() else person[kept], minlength=person[-1] + 1) >= max(min_days, 1)
    if few := int(np.sum(~enough)):
        reason = f"fewer than {min_days} days (--min-days)" if min_days > 1 else "no day left (--drop-zeros)"
        notes.append(Note("left out", f"{few:,} of {len(enough):,} people, with {reason}."))
    if not enough.any():
        raise InputError(
            "--drop-zeros and --min-days leave nobody to audit. Lower --min-days or keep the zeros."
        )
    return kept & enough[person], notes
