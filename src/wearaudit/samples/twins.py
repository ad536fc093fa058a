"""Two ids that share so many identical records that they must be one person."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from wearaudit.data.arrays import Ints
from wearaudit.data.samples import Track
from wearaudit.data.study import DAY, Note, Study, Table

LEAST_SHARED = 5  # records: fewer could agree by chance, and more would miss a short copy
MAX_ROWS = 200_000  # beyond it, only the rows with certain hashes are compared, which keeps copies together
MOST_OWNERS = 4  # a record that more people have is a common value, not a copy
# Either proves a copy alone, since they depend on the wearer alone and take thousands of values. Other columns
# count only all together: neighbours share the weather, and answers to surveys may differ between copies.
TELLING = ("steps", "calories")
EPISODE_FEATURES = 64  # that are hashed: a copy agrees in all, so more would only cost time


def find_twins(study: Study, episodes: Track | None = None) -> dict[str, str]:
    """Each id whose days, or else `episodes` of signal, repeat another's, with the id that both are audited as."""
    pairs = [pair for table in study.tables[:1] for pair in _daily_pairs(table)]
    if episodes:
        samples = episodes.samples
        keys = pl.from_numpy(samples.values[:, :EPISODE_FEATURES]).hash_rows()
        found = _pairs(samples.person, samples.time, keys)
        pairs += [(episodes.ids[a], episodes.ids[b]) for a, b in found]
    groups: dict[str, set[str]] = {}
    for a, b in pairs:
        group = groups.get(a, {a}) | groups.get(b, {b})
        groups.update(dict.fromkeys(group, group))
    return {person: min(group) for person, group in sorted(groups.items()) if person != min(group)}


def join_twins(study: Study, twins: Mapping[str, str] | None = None) -> Study:
    """The study with each set of `twins` (by default, those of its tables) as one person.

    Where both ids have a value, that of the fuller row counts.
    """
    twins = find_twins(study) if twins is None else twins
    if not twins:
        return study
    recordings = (replace(r, person=twins.get(r.person, r.person)) for r in study.recordings)
    return replace(
        study,
        tables=tuple(replace(t, frame=_joined(t.frame, twins, ["person", "time"])) for t in study.tables),
        recordings=tuple(sorted(recordings, key=lambda recording: (recording.person, recording.start))),
        attributes=None if study.attributes is None else _joined(study.attributes, twins, ["person"]),
    )


def twin_notes(twins: Mapping[str, str], shown: Mapping[str, str]) -> list[Note]:
    """`shown` is what each person may be called on a terminal."""
    text = f"Ids that repeat another's records, and are audited as the same person: {len(twins):,}."
    pairs = tuple(f"{shown[kept]} and {shown[other]}" for other, kept in twins.items())
    return [Note("suspect", text, pairs)] if twins else []


def _joined(frame: pl.DataFrame, twins: Mapping[str, str], keys: list[str]) -> pl.DataFrame:
    concerned = pl.col("person").is_in([*twins, *twins.values()])
    rows = frame.filter(concerned).with_columns(pl.col("person").replace(dict(twins)))
    # A device that was not worn writes zeros, which must not be mixed into the other id's full day.
    rows = rows.sort(pl.sum_horizontal(pl.all().is_null()), maintain_order=True)
    merged = rows.group_by(keys).agg(pl.all().drop_nulls().first())
    return pl.concat([frame.filter(~concerned), merged]).sort(keys)


def _daily_pairs(table: Table) -> list[tuple[str, str]]:
    numbers = [name for name in table.measures if table.frame.schema[name] == pl.Float64]
    telling = [name for name in numbers if name in TELLING]
    numbers = telling or numbers
    if not numbers:
        return []
    days = table.frame.select("person", "time", *numbers)
    if table.step < DAY:
        by_day = days.group_by("person", pl.col("time").dt.truncate("1d"), maintain_order=True)
        days = by_day.agg(pl.all().sum().round(6))
    ids = days["person"].rle().struct["value"]
    person, time = days["person"].rle_id().to_numpy(), days["time"].dt.epoch("s").to_numpy()
    views = dict.fromkeys([tuple(numbers), *((name,) for name in telling)])
    pairs = {pair for view in views for pair in _pairs(person, time, days.select(view).hash_rows())}
    return [(ids[a], ids[b]) for a, b in sorted(pairs)]


def _pairs(person: Ints, time: Ints, keys: pl.Series) -> list[tuple[int, int]]:
    """People whose records agree for half of the times that both have, once one is moved by a fixed lag.

    Coarse values agree by chance too, but at all lags alike. The rows are sorted by person.
    """
    sampled = np.flatnonzero((keys % max(len(keys) // MAX_ROWS, 1) == 0).to_numpy())
    rows = pl.DataFrame({"person": person[sampled], "time": time[sampled], "key": keys.gather(sampled)})
    # A day without wear repeats within a person too, and two people may well have the same.
    rare = rows.filter(pl.len().over("key").is_between(2, MOST_OWNERS), pl.len().over("key", "person") == 1)
    both = rare.join(rare, on="key").filter(pl.col("person") < pl.col("person_right"))
    counts = both.group_by("person", "person_right", lag=pl.col("time_right") - pl.col("time")).len()
    compared = len(sampled) / max(len(keys), 1)
    pairs = set()
    for a, b, lag, shared in counts.filter(pl.col("len") >= LEAST_SHARED).rows():
        first, second = (time[slice(*np.searchsorted(person, [p, p + 1]))] for p in (a, b))
        if 2 * shared >= compared * len(np.intersect1d(first + lag, second)):
            pairs.add((a, b))
    return sorted(pairs)
