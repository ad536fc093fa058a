"""Finds how long each table's rows last, and brings readings to the start of their period."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.data.errors import InputError
from wearaudit.data.study import DAY, MINUTE
from wearaudit.formats import names
from wearaudit.formats.fates import Span
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Ints
from wearaudit.formats.tables.dates import SECOND, on_grid
from wearaudit.formats.tables.part import Part, distinct_codes

REPEATS = "{n} repeated record(s) counted once."
_MINUTES_A_DAY = DAY // MINUTE
# These were set by judgement, and not fitted to any data.
_DENSE = 12  # rows a day: more than a person fills in by hand
_UNDER_A_MINUTE = 0.9  # minutes, which leaves room for jitter in rows that come every minute
_ON_GRID = 0.9  # of the gaps are multiples of a regular step; the rest may be a restart's or a clock change's
_FEW_GAPS = 3  # cannot show that rows have no rhythm
_FEW_ROWS = 20  # may share their times by chance


def by_step(part: Part, log: Log) -> Iterator[tuple[int, pl.DataFrame]]:
    """The part's rows at each of its steps: `person` as a number, `time` in microseconds, the measures."""
    steps = source_steps(part)
    _declare(part, steps, log)
    frame = pl.DataFrame({"person": part.person, "time": part.time}).hstack(part.values)
    for step in sorted(set(steps.values())):
        rows, origin = frame, part.origin
        if len(set(steps.values())) > 1:
            mask = np.isin(part.origin, [source for source in steps if steps[source] == step])
            rows, origin = frame.filter(mask), origin[mask]
        yield step, _to_periods(part, rows, origin, step, log)


def sort_keys(person: NDArray[np.uint32], time: Ints, step: int) -> Ints:
    """One number for each person and period, in their order. 32 bits of minutes span 8,000 years."""
    keys = time // (step * SECOND)
    keys += np.left_shift(person, 32, dtype=np.int64)
    return keys


def _declare(part: Part, steps: dict[int, int], log: Log) -> None:
    """From here on, every row goes into the study."""
    if log.fates.of(part.sources):
        log.fates.rows(part.sources, part.origin, "audited")
        for source, rows in part.spans():
            people = tuple(part.ids[code] for code in distinct_codes(part.person[rows]))
            first, last = int(part.time[rows].min()), int(part.time[rows].max())
            log.fates.span(part.sources, source, Span(steps[source], people, first, last))


def source_steps(part: Part) -> dict[int, int]:
    """The step of each source that has rows."""
    spans = part.spans()
    if part.step or on_grid(part.time, DAY):
        return {source: part.step or DAY for source, _ in spans}
    labelled = pl.String in part.values.dtypes
    steps = {source: _step(part.person[rows], part.time[rows], labelled) for source, rows in spans}
    # A file with too few rows to show a rhythm has that of the files like it.
    usual = Counter(step for step in steps.values() if step).most_common(1)
    for source, rows in spans:
        if not steps[source]:
            fits = usual and not np.any(part.time[rows] // SECOND // MINUTE * MINUTE % usual[0][0])
            steps[source] = usual[0][0] if fits else DAY
    return steps


def _step(person: NDArray[np.uint32], time: Ints, labelled: bool) -> int:
    """The length of a row's period, or 0 where the rows are too few to tell."""
    if not in_order(person, time):
        order = np.lexsort((time, person))
        person, time = person[order], time[order]
    same_person = person[1:] == person[:-1]
    gaps = np.diff(time)
    gaps = gaps[same_person & (gaps > 0)]
    if len(gaps) == 0:
        return 0
    day = time // (DAY * SECOND)
    days = 1 + np.count_nonzero(~(same_person & (day[1:] == day[:-1])))
    dense = len(gaps) >= _DENSE * days
    gaps.sort()
    median = (gaps[len(gaps) // 2] + gaps[(len(gaps) - 1) // 2]) / 2
    if median / (MINUTE * SECOND) < _UNDER_A_MINUTE:
        # The answers to one questionnaire are seconds apart too.
        return MINUTE if dense or not labelled else DAY
    starts = np.append(0, np.flatnonzero(gaps[1:] != gaps[:-1]) + 1)
    minutes = np.rint(gaps[starts] / (MINUTE * SECOND)).astype(np.int64)
    is_short = (minutes > 0) & (minutes <= _MINUTES_A_DAY // 2)
    if not is_short.any():
        return DAY
    counts = np.bincount(minutes[is_short], weights=np.diff(starts, append=len(gaps))[is_short])
    usual = int(counts.argmax())
    is_common = counts[usual] >= max(min(2, len(gaps)), len(gaps) / 4)
    divides_others = counts[::usual].sum() / counts.sum() >= _ON_GRID
    if is_common and divides_others and _MINUTES_A_DAY % usual == 0:
        return usual * MINUTE
    if dense:
        return int(np.gcd.reduce(minutes[is_short], initial=_MINUTES_A_DAY)) * MINUTE
    return DAY if len(gaps) > _FEW_GAPS else 0


def _to_periods(
    part: Part, frame: pl.DataFrame, origin: NDArray[np.int32], step: int, log: Log
) -> pl.DataFrame:
    time = frame["time"].to_numpy()
    off_grid = not on_grid(time, step)
    may_repeat = not in_order(frame["person"].to_numpy(), time)
    if not off_grid and not may_repeat:
        return frame
    keys = sort_keys(frame["person"].to_numpy(), time, step)
    if len(part.sources) > 1:
        keys = keys * len(part.sources) + origin
    keys.sort(kind="stable")
    surplus = np.count_nonzero(keys[1:] == keys[:-1])
    if not off_grid and 2 * surplus < len(keys):
        return frame
    period = pl.col("time") // (step * SECOND) * (step * SECOND)
    if not surplus:
        return frame.with_columns(period)

    # No measure can have this name, since names are stripped.
    source = " source"
    distinct = frame.with_columns(pl.Series(source, origin))
    if may_repeat:
        distinct = distinct.unique()
        log.add("repaired", REPEATS, n=frame.height - distinct.height)
    if not off_grid and step > MINUTE:
        few = distinct.height < 2 * (len(keys) - surplus)
        if few or not _check_repeats(part, distinct, source):
            return distinct.drop(source)
    measures = part.values.schema
    totals = [name for name in measures if measures[name] == pl.Float64 and names.is_total(name)]
    keys_of_row = [source, "person", "time"]
    if may_repeat:
        # Two totals stamped with one instant are two accounts of it, and must not be added. The larger counts.
        distinct = distinct.sort([*keys_of_row, *measures], nulls_last=False)
        last = pl.struct(keys_of_row).is_last_distinct()
        distinct = distinct.with_columns(pl.when(last).then(name).alias(name) for name in totals)
    # Each period's rows now lie together.
    distinct = distinct.with_columns(period)
    result = (
        distinct.group_by(pl.struct(keys_of_row).rle_id().alias(" period"), maintain_order=True)
        .agg(
            pl.col(keys_of_row).first(),
            *(_summary(name, kind, name in totals) for name, kind in measures.items()),
        )
        .drop(" period")
    )
    unit = {MINUTE: "minute", DAY: "day"}.get(step, "period")
    text = f"Readings within one {unit} are combined (totals added, other numbers averaged), in {{columns}}."
    log.add("chosen", text, n=distinct.height - result.height, columns=measures)
    return result.drop(source)


def in_order(person: NDArray[np.uint32], time: Ints) -> bool:
    """Whether each person's rows lie together and rise in time, so that none can repeat."""
    changes = person[1:] != person[:-1]
    runs = np.append(person[0], person[1:][changes])
    return bool(np.all(changes | (time[1:] > time[:-1]))) and len(np.unique(runs)) == len(runs)


def _summary(name: str, kind: pl.DataType, total: bool) -> pl.Expr:
    column = pl.col(name)
    if kind == pl.String:
        combined = column.drop_nulls().unique().sort().str.join(" | ")
    else:
        combined = column.sum() if total else column.mean()
    return pl.when(column.count() > 0).then(combined).alias(name)


def _check_repeats(part: Part, frame: pl.DataFrame, source: str) -> bool:
    """Whether rows that mostly share their person and time are entries to combine, as of a questionnaire."""
    shared = frame.filter(pl.struct(source, "person", "time").is_duplicated())
    name = part.sources[int(shared[source].to_numpy().min())]
    labelled = pl.String in part.values.dtypes
    if labelled and "value" in map(names.key, part.values.columns):
        raise InputError(
            f"{name} seems to hold one row for each measure, with the numbers in one column. "
            'Call the column that names the measure "variable".'
        )
    if (
        not labelled
        and frame.height >= 3 * frame.n_unique([source, "person", "time"])
        and frame.height > _FEW_ROWS
    ):
        raise InputError(
            f"{name} has many different rows for each person and time, so one of the two may be the wrong "
            "column. Name them with --person and --time."
        )
    return labelled
