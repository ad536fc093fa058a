"""What a table finer than a day says about each day, and its rows as samples of their own."""

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats, Ints, compiled
from wearaudit.data.samples import Feature, Samples
from wearaudit.data.study import DAY, HOUR, Table
from wearaudit.samples.columns import encode, levels

STATISTICS = (
    "lowest",
    "tenth centile",
    "median",
    "ninetieth centile",
    "highest",
    "spread",
    "share of zeros",
    "mean change",
    "lowest above zero",
    "readings",
)
MAX_LEVELS = 8  # of a category, whose shares of the day are kept


def day_details(
    table: Table, column: str, day: Ints, days: int, *, profile: bool
) -> tuple[Floats, list[Feature]]:
    """Features of each day's rows: days x features. `day` numbers each row's day, or is -1 to skip the row."""
    kept = (day >= 0) & table.frame[column].is_not_null().to_numpy()
    values, day = encode(table.frame[column])[kept], day[kept]
    label = f"{column} by {table.resolution}"
    if table.frame[column].dtype == pl.String:
        names = levels(table.frame[column]) or ("",)
        commonest = np.argsort(-np.bincount(values.astype(int), minlength=1), kind="stable")[:MAX_LEVELS]
        shares = np.column_stack([_means(day, values == code, days) for code in commonest])
        return shares, [
            Feature(f"{label}: share {names[code]}", (column,), detail=True) for code in commonest
        ]

    parts = [_statistics(values, np.searchsorted(day, np.arange(days + 1)))]
    features = [Feature(f"{label}: {name}", (column,), detail=True) for name in STATISTICS]
    if profile:
        hour = (table.frame["time"].dt.epoch("s").to_numpy()[kept] % DAY) // HOUR
        hours = np.unique(hour)
        parts.append(_means(day * 24 + hour, values, days * 24).reshape(days, 24)[:, hours])
        features += [Feature(f"{column} at {h}:00", (column,), detail=True, family=label) for h in hours]
    return np.hstack(parts), features


def row_samples(table: Table, day: Ints, days: Samples) -> Samples:
    """The rows that belong to `days` as samples, with the hour of the day as their context."""
    kept = day >= 0
    time = table.frame["time"].dt.epoch("s").to_numpy()[kept]
    values = [encode(table.frame[name])[kept] for name in table.measures]
    features = [
        Feature(
            name, (name,), category=table.frame[name].dtype == pl.String, levels=levels(table.frame[name])
        )
        for name in table.measures
    ]
    return Samples(
        people=days.people,
        person=days.person[day[kept]],
        time=time,
        values=np.column_stack([*values, (time % DAY) // HOUR]),
        features=(*features, Feature("hour", (), category=True, detail=True, context=True)),
    )


def _means(cell: Ints, values: np.ndarray, cells: int) -> Floats:
    counts = np.bincount(cell, minlength=cells)
    return np.bincount(cell, values, cells) / np.where(counts > 0, counts, np.nan)


@compiled
def _statistics(values: Floats, bounds: Ints) -> Floats:
    out = np.full((len(bounds) - 1, len(STATISTICS)), np.nan)
    for d in range(len(out)):
        day = values[bounds[d] : bounds[d + 1]]
        n = len(day)
        if n == 0:
            continue
        ordered = np.sort(day)
        for k, quantile in enumerate((0.0, 0.1, 0.5, 0.9, 1.0)):
            out[d, k] = ordered[int(quantile * (n - 1) + 0.5)]
        mean = day.sum() / n
        squares = zeros = change = 0.0
        for i in range(n):
            squares += (day[i] - mean) ** 2
            zeros += day[i] == 0
            change += abs(day[i] - day[max(i - 1, 0)])
            if ordered[n - 1 - i] > 0:
                out[d, 8] = ordered[n - 1 - i]
        out[d, 5], out[d, 6], out[d, 7], out[d, 9] = (
            np.sqrt(squares / n),
            zeros / n,
            change / max(n - 1, 1),
            n,
        )
    return out
