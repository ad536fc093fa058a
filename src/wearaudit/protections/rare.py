"""The rules for rare values, which hold whatever the recipe does. People are counted, and never rows."""

from dataclasses import replace

import numpy as np

from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.panel import Column, Panel
from wearaudit.data.release import FEWEST_HOLDERS


def holders(codes: Floats, person: Ints, levels: int) -> Ints:
    """How many people have each level of a category."""
    present = ~np.isnan(codes)
    pairs = np.unique(person[present].astype(np.int64) * levels + codes[present].astype(np.int64))
    return np.bincount(pairs % levels, minlength=levels)


def common_range(values: Floats, person: Ints, fewest: int = FEWEST_HOLDERS) -> tuple[float, float]:
    """From the fifth lowest person's lowest value to the fifth highest's highest; NaN with fewer people.

    `person` must be sorted. Among under 9 people the two can cross, and both are then their midpoint.
    """
    present = ~np.isnan(values)
    starts = np.flatnonzero(np.diff(person[present], prepend=-1))
    if len(starts) < fewest:
        return np.nan, np.nan
    low = float(np.sort(np.minimum.reduceat(values[present], starts))[fewest - 1])
    high = float(np.sort(np.maximum.reduceat(values[present], starts))[-fewest])
    if low > high:
        low = high = (low + high) / 2
    return low, high


def without_rare_text(panel: Panel) -> Panel:
    """Text that too few people hold becomes missing, and leaves the column's levels. So may a whole column."""
    if not any(column.levels for column in panel.all_columns):
        return panel
    owner = panel.owner[panel.record]
    emptied: set[str] = set()

    def common(
        values: Floats, columns: tuple[Column, ...], person: Ints
    ) -> tuple[Floats, tuple[Column, ...]]:
        if not any(column.levels for column in columns):
            return values, columns
        values, kept = values.copy(), list(columns)
        for j, column in enumerate(columns):
            if not column.levels or column.exact:
                continue
            shared = holders(values[:, j], person, len(column.levels)) >= FEWEST_HOLDERS
            new_code = np.where(shared, np.cumsum(shared) - 1, np.nan)
            present = ~np.isnan(values[:, j])
            values[present, j] = new_code[values[present, j].astype(int)]
            kept[j] = replace(column, levels=tuple(column.levels[code] for code in np.flatnonzero(shared)))
            if not shared.any():
                emptied.add(column.name)
        return values, tuple(kept)

    finer = []
    for table in panel.finer:
        values, columns = common(table.values, table.columns, owner[table.row])
        finer.append(replace(table, values=values, columns=columns))
    values, columns = common(panel.values, panel.columns, owner)
    traits, attributes = common(panel.traits, panel.attributes, panel.owner)
    panel = replace(
        panel, values=values, columns=columns, traits=traits, attributes=attributes, finer=tuple(finer)
    )
    return panel.without(emptied) if emptied else panel


def within_common_ranges(synthetic: Panel, original: Panel) -> Panel:
    """No number goes beyond the fifth most extreme real person's, and a column that fewer have is withheld."""
    withheld: set[str] = set()

    def capped(values: Floats, columns: tuple[Column, ...], real: dict[str, tuple[Floats, Ints]]) -> Floats:
        values = values.copy()
        for j, column in enumerate(columns):
            if column.levels or column.name not in real:
                continue
            low, high = common_range(*real[column.name])
            if np.isnan(low):
                withheld.add(column.name)
                continue
            floor, ceiling = _rounded_inward(low, high, column.decimals)
            values[values[:, j] < low, j] = floor
            values[values[:, j] > high, j] = ceiling
        return values

    def by_name(values: Floats, columns: tuple[Column, ...], person: Ints) -> dict[str, tuple[Floats, Ints]]:
        return {column.name: (values[:, j], person) for j, column in enumerate(columns)}

    real_finer = {t.step: by_name(t.values, t.columns, original.record[t.row]) for t in original.finer}
    daily = by_name(original.values, original.columns, original.record)
    fixed = by_name(original.traits, original.attributes, np.arange(original.records))
    release = replace(
        synthetic,
        values=capped(synthetic.values, synthetic.columns, daily),
        traits=capped(synthetic.traits, synthetic.attributes, fixed),
        finer=tuple(
            replace(t, values=capped(t.values, t.columns, real_finer.get(t.step, {})))
            for t in synthetic.finer
        ),
    )
    return release.without(withheld) if withheld else release


def _rounded_inward(low: float, high: float, decimals: int) -> tuple[float, float]:
    """To round figures, since the limits themselves are two people's exact values."""
    unit = 10.0 ** max(-decimals, np.floor(np.log10((high - low) / 20 or 1e-300)))
    floor, ceiling = np.ceil(low / unit) * unit, np.floor(high / unit) * unit
    if floor > ceiling:
        floor = ceiling = (low + high) / 2
    return round(float(floor), decimals), round(float(ceiling), decimals)
