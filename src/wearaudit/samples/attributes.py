"""What is known of people rather than measured on them: gender, age, BMI."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.study import Study, Table
from wearaudit.samples.columns import encode, is_wearable

_MANY_ROWS = 3  # for each person. With fewer, a measure with one value each may just have been taken seldom.
_FIRST_ROWS = 2_000  # most measures change within these, which spares a pass over the whole table


@dataclass(frozen=True)
class Label:
    """A column's value for some people, as a class from 0."""

    column: str
    ids: list[str]
    classes: Ints

    def of(self, ids: list[str]) -> Ints:
        """These people's classes, -1 where unknown."""
        known = dict(zip(self.ids, self.classes, strict=True))
        return np.array([known.get(person, -1) for person in ids])


def separate(study: Study) -> Study:
    """Move the columns that are constant within each person from the tables to the attributes.

    A codebook's word on which are measures and which attributes counts for more.
    """
    tables, attributes = [], study.attributes
    stated, measures = study.account.stated_as("attribute"), study.account.stated_as("measure")
    for table in study.tables:
        guessed = [name for name in table.measures if name not in measures and not is_wearable(name)]
        constant = [
            name
            for name in table.measures
            if name in stated or (name in guessed and _is_constant(table.frame, name))
        ]
        if not constant or len(constant) == len(study.columns):
            tables.append(table)
            continue
        tables.append(Table(table.frame.drop(constant), table.step))
        moved = table.frame.group_by("person").agg(pl.col(constant).drop_nulls().first())
        if attributes is not None:
            moved = moved.drop(set(constant) & set(attributes.columns))
            moved = attributes.join(moved, on="person", how="full", coalesce=True)
        attributes = moved.sort("person")
    if attributes is study.attributes:
        return study
    return replace(study, tables=tuple(tables), attributes=attributes)


def attribute_label(attributes: pl.DataFrame, column: str, parts: int) -> Label:
    known = attributes.filter(attributes[column].is_not_null())
    values = encode(known[column])
    return Label(column, known["person"].to_list(), classes(values, known[column].dtype == pl.String, parts))


def classes(values: Floats, category: bool, parts: int) -> Ints:
    """Categories as they are; numbers in `parts` ranges of about equal size, unless they have no more values."""
    levels, codes = np.unique(values, return_inverse=True)
    if category or len(levels) <= parts:
        return codes
    counts = np.bincount(codes)
    middle_rank = (np.cumsum(counts) - counts / 2) / len(values)
    part_of_level = (middle_rank * parts).astype(int)
    return np.unique(part_of_level[codes], return_inverse=True)[1]


def _is_constant(frame: pl.DataFrame, name: str) -> bool:
    """Known for most people and constant within them, on the evidence of most, and not the same for everyone."""
    some = frame[["person", name]].head(_FIRST_ROWS).drop_nulls()
    if ((some["person"] == some["person"].shift()) & (some[name] != some[name].shift())).any():
        return False
    value = pl.col(name)
    everyone = frame.group_by("person").agg(low=value.min(), high=value.max(), seen=value.count())
    each = everyone.drop_nulls("low")
    # A value that is entered once, on the first of someone's many rows, is as constant as one that is repeated.
    once = bool((each["seen"] == 1).all()) and frame.height >= _MANY_ROWS * len(everyone)
    mostly_repeated = 2 * (each["seen"] > 1).sum() > len(each)
    mostly_known = len(each) >= len(everyone) / 2
    if not mostly_known or not (once or mostly_repeated):
        return False
    return bool((each["low"] == each["high"]).all() and each["low"].n_unique() > 1)
