"""The columns that an attacker is after."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats
from wearaudit.data.errors import InputError
from wearaudit.data.samples import Sampled, Track
from wearaudit.samples.attributes import Label, attribute_label


@dataclass(frozen=True)
class Secret:
    """A person's one value, or each day's."""

    usual: Label  # with numbers in thirds
    halved: Label | None = None  # an attribute, with numbers in halves
    daily: Floats | None = None  # by the rows of the study's days
    category: bool = False


def check_sensitive(sampled: Sampled, sensitive: tuple[str, ...]) -> None:
    for column in sensitive:
        if usual_values(sampled, column) is None:
            raise InputError(
                f"--sensitive takes attributes and columns with a value for each day; {column!r} is neither."
            )
    if sensitive and not any(set(track.columns) - set(sensitive) for track in sampled.tracks):
        raise InputError("--sensitive names every column, which leaves the attacker nothing to know.")


def find_secret(sampled: Sampled, column: str) -> Secret | None:
    """None if the data have no such attribute or daily column."""
    if (usual := usual_values(sampled, column)) is None or not len(usual):
        return None
    if sampled.attributes is not None and column in sampled.attributes.columns:
        return Secret(attribute_label(usual, column, 3), halved=attribute_label(usual, column, 2))
    days = sampled.tracks[0]
    j = _place(days, column)
    assert j is not None
    category = days.samples.features[j].category
    return Secret(attribute_label(usual, column, 3), daily=days.samples.values[:, j], category=category)


def usual_values(sampled: Sampled, column: str) -> pl.DataFrame | None:
    """`person` and `column`, for those who have it: an attribute, or their mean or commonest category by day."""
    if sampled.attributes is not None and column in sampled.attributes.columns[1:]:
        return sampled.attributes.select("person", column).drop_nulls()
    days = sampled.tracks[0]
    if (j := _place(days, column)) is None:
        return None
    values, levels = days.samples.values[:, j], days.samples.features[j].levels
    present = ~np.isnan(values)
    people, first = np.unique(days.samples.person[present], return_index=True)
    series = np.split(values[present], first[1:]) if len(people) else []
    if levels:
        usual = pl.Series(
            column,
            [levels[np.bincount(days_of_one.astype(int)).argmax()] for days_of_one in series],
            pl.String,
        )
    else:
        usual = pl.Series(column, [days_of_one.mean() for days_of_one in series], pl.Float64)
    return pl.DataFrame([pl.Series("person", [days.ids[p] for p in people], pl.String), usual])


def _place(days: Track, column: str) -> int | None:
    names = [feature.name for feature in days.samples.features if not feature.detail]
    return names.index(column) if days.kind == "days" and column in names else None
