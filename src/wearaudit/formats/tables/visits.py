"""Tables that count time in visits, waves or weeks, alone or with a day beside them."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from wearaudit.data.account import Visits
from wearaudit.formats import names
from wearaudit.formats.sheets.sheet import Stack, factorize
from wearaudit.formats.tables import dates, time_column
from wearaudit.formats.tables.values import MISSING

_NUMBERED = "(id|no|nr|num|number|name|code|label|index|ofstudy)?"
_PERIODS = "week|wk|woche|month|cycle|wave|visit|phase|period|round|burst"
# These hold several days. A session or a time point may as well be one of several within a day.
_PERIOD = re.compile(f"(study)?({_PERIODS}){_NUMBERED}")
_VISIT = re.compile(
    f"(study|a|redcap)?({_PERIODS}|timepoint|time|tp|session|event|repeatinstance|occasion|assessment|followup|year|vis|besuch)"
    + _NUMBERED
)
_DAY = re.compile(r"(study)?(day|tag)(no|nr|num|number|index|of(the)?(week|month|cycle))?|weekday|dow")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_FIRST_MONDAY = 4  # 5 January 1970
_STAGES = (
    (-2, r"screen|enrol|consent|intake"),
    (-1, r"^(base|bl\b|pre(?!g)|before|start|initial|first)"),
    (1, r"^(mid|during|interim|second)"),
    (2, r"^(post|after|end|last|third)"),
    (3, r"^(follow|fu(?![a-z]))"),
    (4, r"^(final|exit)"),
)
_UNIT_DAYS = {"week": 7, "wk": 7, "month": 30, "year": 365}
_LONGEST_PERIOD = 366  # days
_MOST = 1_000  # visits
_REPEATED_DAYS = 1.25  # rows for each day number: two periods give 2, and a few slips little over 1


@dataclass(frozen=True)
class VisitDays:
    """Each row's day, null where it has none, from the visit's column and perhaps a day's."""

    visit_place: int
    day_place: int | None
    visits: Visits
    days: pl.Series


def is_visit(name: str) -> bool:
    return _VISIT.fullmatch(names.key(name)) is not None and not names.is_time(name)


def find_visits(stack: Stack, wanted: Collection[str] = ()) -> VisitDays | None:
    """The visits of a table that has no dates, as days in their order. `wanted` are folded column names."""
    places = [i for i, name in enumerate(stack.header) if names.fold(name) in wanted]
    places = places or [i for i, name in enumerate(stack.header) if _VISIT.fullmatch(names.key(name))]
    places = [i for i in places if stack.columns[i].count() and not time_column.is_dated(stack.columns[i])]
    numbered = [number(stack, i) for i in places if stack.columns[i].n_unique() <= _MOST]
    return max(numbered, key=lambda one: len(one.visits.labels), default=None)


def find_days_in_periods(stack: Stack, people: Collection[int]) -> VisitDays | None:
    """Days that start again in each week or wave, counted through. `people` are the columns of the person."""
    keys = [names.key(name) for name in stack.header]
    day_place = next((i for i, key in enumerate(keys) if _DAY.fullmatch(key)), None)
    periods = [i for i, key in enumerate(keys) if _PERIOD.fullmatch(key)]
    if day_place is None or not periods or {"year", "month"} <= set(keys):
        return None
    day = _day_numbers(stack.columns[day_place])
    if day is None or any(map(time_column.is_dated, stack.columns)):
        return None
    numbers = day.drop_nulls().to_numpy()
    first, length = int(numbers.min()), int(np.ptp(numbers)) + 1
    for place in periods:
        period = number(stack, place)
        weekly = bool(re.search("week|wk|woche", keys[place])) and length <= 7
        if len(period.visits.labels) > 1 and (weekly or _starts_again(stack, people, day, period.days)):
            visits = Visits(period.visits.labels, 7 if weekly else length, first)
            return VisitDays(place, day_place, visits, (period.days - 1) * visits.days + day)
    return None


def merged(all_visits: Collection[Visits]) -> Visits:
    labels = {label.lower(): label for visits in all_visits for label in visits.labels}
    return Visits(tuple(labels[key] for key in sorted(labels, key=_order)))


def are_labels(numbered: VisitDays) -> bool:
    """Whether the visits are a few names, such as "baseline" and "T2", rather than times with a fault."""
    labels = numbered.visits.labels
    return 2 * len(labels) <= len(numbered.days) and all(re.search(r"[^\W\d]", label) for label in labels)


def number(stack: Stack, place: int, among: Visits | None = None) -> VisitDays:
    """Each row's visit as a day from 1, `among` these visits or else the column's own."""
    values, codes = factorize(stack.columns[place])
    labels = values.str.strip_chars().str.replace(r"^(\d+)\.0$", "$1")
    folded = dates.tidy(labels)
    spelled = {key: label for key, label in zip(folded, labels, strict=True) if key not in MISSING}
    if (
        spelled
        and all(map(str.isdecimal, spelled))
        and re.search("week|wk|woche", names.key(stack.header[place]))
    ):
        # A week that nobody has still lasts a week.
        numbers = sorted(map(int, spelled))
        if numbers[-1] - numbers[0] < _MOST and all(str(int(key)) == key for key in spelled):
            spelled = {str(week): str(week) for week in range(numbers[0], numbers[-1] + 1)}
    spelled |= {label.lower(): label for label in among.labels} if among else {}
    ordered = sorted(spelled, key=_order)
    days = folded.replace_strict(
        {key: i for i, key in enumerate(ordered, 1)}, default=None, return_dtype=pl.Int64
    )
    return VisitDays(place, None, Visits(tuple(spelled[key] for key in ordered)), days.gather(codes))


def _order(label: str) -> tuple[int, float, str]:
    """Screening and baseline first, then by the time or number in the label, and the follow-up last."""
    label = re.sub(r"_arm_\d+$", "", label)
    stage = next((rank for rank, pattern in _STAGES if re.search(pattern, label)), 0)
    digits = re.search(r"(^-)?\d+(\.\d+)?", label)
    unit = next((days for word, days in _UNIT_DAYS.items() if word in label), 1)
    return stage, float(digits[0]) * unit if digits else 0.0, label


def _day_numbers(column: pl.Series) -> pl.Series | None:
    values, codes = factorize(column)
    text = dates.tidy(values)
    weekdays = {name: _FIRST_MONDAY + i for i, name in enumerate(_WEEKDAYS)}
    named = text.str.slice(0, 3).replace_strict(weekdays, default=None, return_dtype=pl.Float64)
    numbers = named if named.count() else dates.as_numbers(values)
    fits = (numbers == numbers.round()) & (numbers.abs() <= _LONGEST_PERIOD)
    if not numbers.count() or not (fits.fill_null(False) | text.is_in(MISSING)).all():
        return None
    return numbers.cast(pl.Int64).gather(codes)


def _starts_again(stack: Stack, people: Collection[int], day: pl.Series, period: pl.Series) -> bool:
    """Whether many of a person's day numbers come again in another period."""
    rows = pl.DataFrame({"origin": stack.origin, "day": day} | {str(i): stack.columns[i] for i in people})
    return bool(people or len(stack.sources) > 1) and (
        rows.with_columns(period=period).n_unique() >= _REPEATED_DAYS * rows.n_unique()
    )
