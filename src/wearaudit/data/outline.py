"""The few rows that show what a study holds, to keep in its place once the rest would only fill the memory."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from wearaudit.data.arrays import Ints
from wearaudit.data.study import Study, Table


def outline(study: Study, *, codes: Collection[str] = (), gaps: Collection[str] = ()) -> Study:
    """The study with each person's first row, the first with each category, and each number's lowest and highest.

    So it has the same people, columns and ranges, and says nothing true of means or counts of rows. The numbers in
    `codes` count as categories. Every row that lacks a value in one of `gaps` is kept.
    """
    tables = (Table(table.frame[_telling_rows(table, codes, gaps)], table.step) for table in study.tables)
    return replace(study, tables=tuple(tables))


def _telling_rows(table: Table, codes: Collection[str], gaps: Collection[str]) -> Ints:
    frame = table.frame
    person = frame["person"].rle_id().set_sorted()
    starts = np.flatnonzero(person.is_first_distinct())
    rows = [starts]
    for column in frame.select(table.measures):
        pairs = pl.DataFrame({"person": person, "value": column})
        if column.dtype == pl.String or column.name in codes:
            rows.append(np.flatnonzero(pairs.to_struct().is_first_distinct()))
        else:
            value = pl.col("value")
            places = pairs.group_by("person", maintain_order=True).agg(
                low=value.arg_min(), high=value.arg_max()
            )
            rows += [starts + places[end].fill_null(0).to_numpy() for end in ("low", "high")]
        if column.name in gaps:
            rows.append(np.flatnonzero(column.is_null()))
    return np.unique(np.concatenate(rows))
