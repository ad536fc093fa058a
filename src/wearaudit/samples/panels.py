"""A study's tables and attributes, to and from the `Panel` that protections act on."""

from dataclasses import replace

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats, Ints, ranges
from wearaudit.data.panel import Column, FinerTable, Panel
from wearaudit.data.samples import Track
from wearaudit.data.study import DAY, Study, Table
from wearaudit.samples.columns import encode, levels
from wearaudit.samples.days import table_tracks

DAY_NUMBERS = 5_000  # dates before 1983 are taken for day numbers
CLOCK_DECIMALS = 6  # of hours that stand for whole minutes, so that a fixed gap between two survives rounding


def study_panel(study: Study, days: Track | None = None) -> Panel:
    """The study's days, or those in the track `days`. Record r is the track's person r.

    The study's attributes must have been separated from its tables.
    """
    days = days or table_tracks(study)[0][0]
    samples, people = days.samples, len(days.ids)
    daily = [feature for feature in samples.features if not feature.detail]  # these come first
    given_by_day = {name for table in study.tables if table.step == DAY for name in table.measures}
    columns = []
    for j, feature in enumerate(daily):
        column = _column(feature.name, samples.values[:, j], feature.levels)
        columns.append(replace(column, from_finer=feature.name not in given_by_day))
    attributes = pl.DataFrame({"person": days.ids})
    if study.attributes is not None:
        attributes = attributes.join(study.attributes, on="person", how="left", maintain_order="left")
    traits, attribute_columns = encoded(attributes.drop("person").get_columns(), people)
    return Panel(
        record=samples.person,
        day=samples.time // DAY,
        values=samples.values[:, : len(daily)],
        columns=tuple(columns),
        owner=np.arange(people),
        traits=traits,
        attributes=attribute_columns,
        shift=np.zeros(people, int),
        exposure=np.zeros(people),
        dated=bool(samples.time.max() > DAY_NUMBERS * DAY),
        finer=tuple(_finer_table(table, days) for table in study.tables if table.step < DAY),
    )


def panel_study(panel: Panel, ids: list[str]) -> Study:
    """The panel as tables, in which record r is called `ids[r]`."""
    names = pl.Series("person", ids, pl.String)
    by_name = names.arg_sort().to_numpy()

    def in_order(record: Ints) -> Ints:
        """The rows of each record in turn, by its name. They are sorted by `record`."""
        bounds = np.searchsorted(record, np.arange(panel.records + 1))
        return ranges(bounds[by_name], np.diff(bounds)[by_name])

    def keys(row: Ints, second: Ints | int) -> list[pl.Series]:
        time = pl.Series("time", (panel.day[row] * DAY + second) * 1_000_000)
        return [names.gather(panel.record[row]), time.cast(pl.Datetime("us"))]

    tables = []
    for finer in panel.finer:
        rows = in_order(panel.record[finer.row])
        frame = [*keys(finer.row[rows], finer.second[rows]), *_decoded(finer.values, finer.columns, rows)]
        tables.append(Table(pl.DataFrame(frame), finer.step))
    held_finer = {column.name for finer in panel.finer for column in finer.columns}
    daily = panel.without({c.name for c in panel.columns if c.from_finer and c.name in held_finer})
    if daily.columns:
        rows = in_order(panel.record)
        if panel.finer:  # the days that only a finer table has
            rows = rows[~np.isnan(daily.values[rows]).all(axis=1)]
        frame = [*keys(rows, 0), *_decoded(daily.values, daily.columns, rows)]
        tables.insert(0, Table(pl.DataFrame(frame), DAY))
    attributes = None
    if panel.attributes:
        attributes = pl.DataFrame([names[by_name], *_decoded(panel.traits, panel.attributes, by_name)])
    return Study(tuple(tables), attributes=attributes)


def _finer_table(table: Table, days: Track) -> FinerTable:
    samples = days.samples
    numbered = pl.DataFrame(
        {"person": pl.Series(days.ids).gather(samples.person), "day": samples.time // DAY}
    ).with_row_index("row")
    second = table.frame["time"].dt.epoch("s")
    keys = pl.DataFrame({"person": table.frame["person"], "day": second // DAY})
    row = keys.join(numbered, on=("person", "day"), how="left", maintain_order="left")["row"]
    kept = row.is_not_null()
    values, columns = encoded(table.frame.select(table.measures).filter(kept).get_columns(), int(kept.sum()))
    return FinerTable(
        table.step,
        row.filter(kept).cast(pl.Int64).to_numpy(),
        second.filter(kept).to_numpy() % DAY,
        values,
        columns,
    )


def encoded(columns: list[pl.Series], rows: int) -> tuple[Floats, tuple[Column, ...]]:
    """The columns that are not empty: rows x columns."""
    filled = [series for series in columns if series.count()]
    values = np.array([encode(series) for series in filled]).reshape(len(filled), rows).T
    return values, tuple(
        _column(series.name, values[:, j], levels(series)) for j, series in enumerate(filled)
    )


def _column(name: str, values: Floats, categories: tuple[str, ...]) -> Column:
    if categories:
        return Column(name, categories)
    present = values[~np.isnan(values)]
    if np.isin(present, (0, 1)).all():
        return Column(name, binary=True)
    # Digits far below a column's spread carry nothing but the fingerprint of the arithmetic behind them.
    useful = int(np.clip(3 - np.floor(np.log10(present.std() or 1)), 0, 12))
    exact = (places for places in range(useful) if np.allclose(present, present.round(places), 1e-7, 0))
    decimals = next(exact, useful)
    in_sixtieths = np.allclose(present * 60, (present * 60).round(), 0, 1e-6)
    if in_sixtieths and not np.allclose(present, present.round(decimals), 1e-7, 0):
        decimals = CLOCK_DECIMALS
    return Column(name, decimals=decimals, signed=bool((present < 0).any()))


def _decoded(values: Floats, columns: tuple[Column, ...], rows: Ints) -> list[pl.Series]:
    decoded = []
    for j, column in enumerate(columns):
        series = pl.Series(column.name, values[rows, j], pl.Float64, nan_to_null=True)
        if column.levels:
            series = pl.Series(column.name, column.levels).gather(series.cast(pl.UInt32))
        decoded.append(series)
    return decoded
