"""Identifiers that only their behaviour gives away: values that stay with one person, and coordinates."""

from dataclasses import replace

import numpy as np
import polars as pl

from wearaudit.data.account import SourceColumn
from wearaudit.data.errors import InputError
from wearaudit.data.study import IdentifierKind, Study, Table
from wearaudit.formats import names
from wearaudit.formats.identifiers import quantities, rules
from wearaudit.formats.identifiers.columns import QUANTITIES
from wearaudit.formats.notes import Log
from wearaudit.formats.tables import dates, time_column
from wearaudit.formats.tables.values import are_whole

_FEWEST_PEOPLE = 5  # Among fewer, any trait may be one person's alone.
_USUAL_VALUES = 3  # as for a phone, a watch and a misspelling
_NEARLY_ALL = 0.9  # of a person's rows
_SELDOM_SHARED = 0.7  # of the people hold a value of their own
_GLANCE = 20_000  # rows that show whether a column changes from row to row
# Few traits have four digits, and hardly any five.
_FOUR_DIGITS, _FIVE_DIGITS = 1_000, 10_000
# Under so many people, small numbers such as a blood value are often all different by chance.
_MANY_PEOPLE = 20
_HOME_RANGE = 0.05  # degrees, about 5 km: how far a person's usual position is from their middle one
# Degrees. Smaller numbers are more often ratios or scores than places on the equator, above all if they never move.
_LEAST_LATITUDE, _LEAST_FIXED_LATITUDE = 2, 10
_REGION = 0.5  # degrees: the interquartile range of the homes in one region


def take_out(study: Study, log: Log) -> Study:
    """The study without such columns, which are reported. What a codebook calls a quantity stays."""
    sources = log.fates.measures()
    tables = []
    for table in study.tables:
        frame = _without(table.frame, table.measures, sources, log, dated=True)
        if frame.width < table.frame.width:
            frame = frame.filter(
                pl.any_horizontal(False, *(c.is_not_null() for c in frame.get_columns()[2:]))
            )
        if frame.height:
            tables.append(Table(frame, table.step))
    if not tables and not study.recordings:
        raise InputError(
            f"Every column is a direct identifier: {', '.join(map(log.finds.mask_name, study.columns))}. "
            "If one is a measure, say so in a --codebook."
        )
    attributes = study.attributes
    if attributes is not None:
        attributes = _without(attributes, attributes.columns[1:], sources, log, dated=False)
        attributes = attributes if attributes.width > 1 else None
    return replace(study, tables=tuple(tables), attributes=attributes)


def _without(
    frame: pl.DataFrame, columns: list[str], sources: dict[str, SourceColumn], log: Log, *, dated: bool
) -> pl.DataFrame:
    found: dict[str, IdentifierKind] = {}
    unknown = []
    for name in columns:
        source = sources.get(names.fold(name), SourceColumn(name))
        if source.stated.role in QUANTITIES:
            continue
        if frame[name].dtype == pl.String:
            if kind := _personal_text(_pairs(frame, name)):
                found[name] = kind
        elif not quantities.is_quantity(name, source, _size(frame[name])):
            unknown.append(name)
    whole = [name for name in unknown if are_whole(frame[name])]
    found |= {name: "subject field" for name in whole if _is_code(_pairs(frame, name), name, dated=dated)}
    found |= dict.fromkeys(_coordinates(frame, [name for name in unknown if name not in whole]), "place")
    for name, kind in found.items():
        cells = frame[name].cast(pl.Int64, strict=False) if name in whole else frame[name]
        log.finds.add(kind, name, cells, log.fates.holding(name))
    text = (
        "Columns whose values stay with one person are taken as direct identifiers: {columns}. "
        "If one is a quantity, say so in a --codebook."
    )
    log.add("chosen", text, n=len(found), columns=found)
    return pl.DataFrame([column for column in frame if column.name not in found]) if found else frame


def _size(column: pl.Series) -> float:
    some = column.head(_GLANCE).drop_nulls().to_numpy()
    return float(np.median(np.abs(some))) if len(some) else 0.0


def _pairs(frame: pl.DataFrame, name: str) -> pl.DataFrame:
    return pl.DataFrame({"person": frame["person"], "value": frame[name]}).drop_nulls()


def _usual(pairs: pl.DataFrame) -> pl.DataFrame | None:
    """Each person's commonest value and how many people hold it, if people keep to a few values."""
    for some in (pairs.head(_GLANCE), pairs) if pairs.height > _GLANCE else (pairs,):
        if _vary_widely(some):
            return None
        counts = some.group_by("person", "value").len().sort("len", "value", descending=True)
        each = counts.with_columns(holders=pl.len().over("value")).group_by("person")
        usual = each.agg(
            pl.col("value", "holders").first(),
            rows=pl.col("len").sum(),
            kept=pl.col("len").head(_USUAL_VALUES).sum() >= _NEARLY_ALL * pl.col("len").sum(),
            recurs=(pl.len() == 1) | (pl.col("len").sum() >= 2 * pl.len()),
        )
        if (usual["kept"] & usual["recurs"]).sum() < _SELDOM_SHARED * usual.height:
            return None
    return usual


def _vary_widely(pairs: pl.DataFrame) -> bool:
    """Whether too many people have too many values to keep to a few. That is quicker to see than which they are."""
    most = _USUAL_VALUES + (1 - _NEARLY_ALL) * pl.len() + 1
    each = pairs.group_by("person").agg(few=pl.col("value").n_unique() <= most)
    return bool(each["few"].sum() < _SELDOM_SHARED * each.height)


def _personal_text(pairs: pl.DataFrame) -> IdentifierKind | None:
    values = pairs["value"].unique()
    if len(values) < 2 or _are_amounts(values) or (usual := _usual(pairs)) is None:
        return None
    if usual.height < _FEWEST_PEOPLE or (usual["holders"] == 1).sum() < _SELDOM_SHARED * usual.height:
        return None
    some = usual["value"].sort().head(200).to_list()
    named = sum(rules.is_full_name(value) and value[0].isupper() for value in some)
    return "name" if 2 * named > len(some) else "subject field"


def _are_amounts(text: pl.Series) -> bool:
    """Dates, times and amounts that were read as text, such as "<19", "5'11" or "72 kg", are quantities."""
    amounts = dates.tidy(text).str.contains(
        r"^[<>≤≥~]?=? ?\d{1,3}([-.,:'/ ]{1,2}\d{1,3})?[\"+%]? ?(kg|lbs?|st|cm|m|in|ft|y|yrs?|years?|h|min|bpm)?$"
    )
    return 2 * amounts.sum() > len(text) or time_column.is_dated(text) or time_column.is_clock(text)


def _is_code(pairs: pl.DataFrame, name: str, *, dated: bool) -> bool:
    usual = _usual(pairs)
    if usual is None or usual.height < _FEWEST_PEOPLE:
        return False
    alone = (usual["holders"] == 1).sum() / usual.height
    values = usual["value"].to_numpy()
    size = np.median(np.abs(values))
    if quantities.is_called_code(name) or size >= _FIVE_DIGITS:
        return alone >= _SELDOM_SHARED
    if dated and 2 * (usual["rows"] > 1).sum() < usual.height:
        return False  # It was measured once, so nothing shows that it stays.
    if size >= _FOUR_DIGITS:
        return alone >= _SELDOM_SHARED
    numbers_people = np.ptp(values) < 1.5 * len(values)
    return alone >= _NEARLY_ALL and (numbers_people or (alone == 1 and usual.height >= _MANY_PEOPLE))


def _coordinates(frame: pl.DataFrame, columns: list[str]) -> list[str]:
    """Two or more columns of finely given degrees, in which each person keeps to a few kilometres."""
    near_home, latitudes = [], []
    for name in columns:
        some = frame[name].drop_nulls().head(_GLANCE)
        if 2 * (some != some.round(3)).sum() < len(some) or not (some.abs() <= 180).all():
            continue
        value = pl.col("value")
        each = _pairs(frame, name).group_by("person")
        homes = each.agg(home=value.median(), roams=(value - value.median()).abs().median())
        home, roams = homes["home"].to_numpy(), np.median(homes["roams"].to_numpy())
        # A number that never moves may be any trait, unless everyone's is much the same.
        apart = np.ptp(np.percentile(home, [25, 75]))
        regional = len(home) >= _FEWEST_PEOPLE and apart < _REGION
        if roams < min(_HOME_RANGE, apart) and (roams > 0 or regional):
            near_home.append(name)
            least = _LEAST_LATITUDE if roams else _LEAST_FIXED_LATITUDE
            if np.median(np.abs(home)) > least and np.abs(home).max() <= 90:
                latitudes.append(name)
    return near_home if latitudes and len(near_home) > 1 else []
