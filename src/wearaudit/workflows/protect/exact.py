"""Everyone's values exactly as they were given, as the panel from which real records are made."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from wearaudit.data.panel import Column, Panel
from wearaudit.data.samples import Track
from wearaudit.data.study import DAY, Study
from wearaudit.samples.columns import encode
from wearaudit.samples.panels import encoded, study_panel

# A panel needs a column, and a study of recordings has none. No measure has this name, since names are stripped.
PLACEHOLDER = " placeholder"


def exact_panel(study: Study, days: Track | None, recorded: Sequence[str]) -> tuple[Panel, list[str]]:
    """The panel and its people: those of the `days`, then the others who were `recorded`, with an empty row each."""
    tabled = days.ids if days else []
    ids = [*tabled, *sorted(set(recorded) - set(tabled))]
    panel = _as_given(study, days) if days else _without_rows()
    others = np.arange(len(tabled), len(ids))
    attributes = pl.DataFrame({"person": ids})
    if study.attributes is not None:
        attributes = attributes.join(study.attributes, on="person", how="left", maintain_order="left")
    traits, columns = encoded(attributes.get_columns()[1:], len(ids))
    panel = replace(
        panel,
        record=np.append(panel.record, others),
        day=np.append(panel.day, np.full(len(others), panel.day.max(initial=1))),
        values=np.vstack([panel.values, np.full((len(others), len(panel.columns)), np.nan)]),
        owner=np.arange(len(ids)),
        traits=traits,
        attributes=columns,
        shift=np.zeros(len(ids), int),
        exposure=np.zeros(len(ids)),
    )
    return panel, ids


def with_exact(panel: Panel, names: Collection[str]) -> Panel:
    """The panel in which these columns keep their rare values."""

    def marked(columns: tuple[Column, ...]) -> tuple[Column, ...]:
        return tuple(replace(column, exact=column.name in names) for column in columns)

    finer = tuple(replace(table, columns=marked(table.columns)) for table in panel.finer)
    return replace(panel, columns=marked(panel.columns), attributes=marked(panel.attributes), finer=finer)


def _as_given(study: Study, days: Track) -> Panel:
    """An audit's days may be in single precision, and fill a gap from the day's hours. These do neither."""
    panel = study_panel(study, days)
    values = panel.values.astype(float)
    for table in (table for table in study.tables if table.step == DAY):
        rows = pl.DataFrame({"person": pl.Series(days.ids).gather(panel.record), " day": panel.day})
        given = table.frame.with_columns(pl.col("time").dt.epoch("d").cast(pl.Int64).alias(" day"))
        place = rows.join(
            given.with_row_index(" row"), on=["person", " day"], how="left", maintain_order="left"
        )
        found = place[" row"].is_not_null().to_numpy()
        for j, name in enumerate(panel.names):
            if name in table.measures:
                values[:, j] = np.nan
                values[found, j] = encode(table.frame[name])[place[" row"].drop_nulls().to_numpy()]
    return replace(panel, values=values)


def _without_rows() -> Panel:
    none = np.empty(0, int)
    empty = np.empty((0, 1))
    return Panel(none, none, empty, (Column(PLACEHOLDER),), none, empty[:, :0], (), none, empty[:, 0])
