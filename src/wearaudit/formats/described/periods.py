"""An export's rows to one for each person and period, on the wearer's clock."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.study import DAY, HOUR, MINUTE
from wearaudit.formats.described.description import Combine, VendorLayout
from wearaudit.formats.described.owners import PERSON, RECORDING
from wearaudit.formats.described.rows import END, LABEL, PREFERRED, SOURCE, START, TIME, in_utc
from wearaudit.formats.notes import Log
from wearaudit.formats.tables.resolution import REPEATS

PERIOD = " period"
# One person's export gives a day twice only now and then, as when they cross a time zone. Where over a quarter
# of the rows, and more than a few, are second accounts of a day, they are another person's.
_CLASHING_SHARE, _FEW_CLASHES = 0.25, 3


def owner_columns(frame: pl.DataFrame) -> list[str]:
    return [name for name in (PERSON, RECORDING) if name in frame.columns]


def to_periods(
    frame: pl.DataFrame, layout: VendorLayout, combine: Mapping[str, Combine], where: str, log: Log
) -> tuple[int, pl.DataFrame]:
    """The step, and a row of the owners, `PERIOD` and the measures for each period. All times are local by now."""
    step = layout.step or _epoch(frame[TIME])
    frame = frame.with_columns((pl.col(TIME).cast(pl.Int64) // step * step).alias(PERIOD))
    if layout.episode:
        hours = {
            f"{layout.episode}_{moment.strip()}_hour": (pl.col(moment) - pl.col(PERIOD)) / HOUR
            for moment in (START, END)
            if moment in frame.columns and frame[moment].count()
        }
        frame = frame.with_columns(**hours)
    measures = [name for name in frame.columns if not name.startswith(" ")]
    keys = [*owner_columns(frame), PERIOD]
    if not measures and not layout.count:
        return step, frame.select(keys).clear()
    if layout.rows == "summary":
        return step, _summaries(frame, keys, measures, layout, where, log)
    if layout.rows == "episode":
        frame = _episodes(frame, measures, log)
        # What is not added up is told of the main sleep or the longest workout.
        combine = {name: how for name, how in combine.items() if how != "mean"}
    else:
        frame = _readings(frame, [name for name in measures if combine.get(name) == "sum"], log)
    summaries = [_summary(frame[name], combine.get(name)) for name in measures]
    if layout.count:
        summaries.append(pl.len().cast(pl.Float64).alias(layout.count))
    if layout.rows == "episode" or SOURCE not in frame.columns:
        return step, _grouped(frame, keys, summaries)
    by_source = _grouped(frame, [*keys, SOURCE], summaries).drop(SOURCE)
    if _is_constant(frame[SOURCE]):
        return step, by_source
    log.add("chosen", "A period that several devices measured is taken from the highest, and never added up.")
    return step, first_filled(_highest_first(by_source, by_source.columns[len(keys) :]), keys)


def _grouped(frame: pl.DataFrame, keys: list[str], summaries: list[pl.Expr]) -> pl.DataFrame:
    """Mostly all rows are of one owner and source, and in order. They are then grouped without being hashed."""
    constant = [name for name in keys if name != PERIOD and _is_constant(frame[name])]
    if frame[PERIOD].is_sorted():
        frame = frame.set_sorted(PERIOD)
    grouped = frame.group_by([name for name in keys if name not in constant], maintain_order=True).agg(
        summaries
    )
    values = [frame[name].new_from_index(0, grouped.height) for name in constant]
    return grouped.hstack(values).select(*keys, pl.exclude(keys))


def _is_constant(column: pl.Series) -> bool:
    return column.eq_missing(column.head(1)).all()


def first_filled(frame: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    return frame.group_by(keys, maintain_order=True).agg(pl.all().drop_nulls().first())


def _epoch(time: pl.Series) -> int:
    """The rows' usual distance if days divide into it, and never under a minute."""
    gaps = np.diff(time.head(1_000).unique().sort().to_numpy())
    usual = round(float(np.median(gaps))) if len(gaps) else 0
    return usual if usual and usual % MINUTE == 0 and DAY % usual == 0 else MINUTE


def _highest_first(frame: pl.DataFrame, ranking: list[str]) -> pl.DataFrame:
    return frame.sort(ranking, descending=True, nulls_last=True)


def _summaries(
    frame: pl.DataFrame, keys: list[str], measures: list[str], layout: VendorLayout, where: str, log: Log
) -> pl.DataFrame:
    if frame.n_unique(keys) == frame.height:
        return frame.select(*keys, *measures)
    ranking = [PREFERRED, *measures] if PREFERRED in frame.columns else measures
    kept = first_filled(_highest_first(frame, ranking).select(*keys, *measures), keys)
    clashes = frame.n_unique([*keys, *measures]) - kept.height
    if not layout.versions and clashes > max(_FEW_CLASHES, _CLASHING_SHARE * frame.height):
        raise InputError(
            f"{where} gives {clashes:,} days or periods twice with different values, so it seems to hold several "
            "people. Put each person's export in a folder of its own, or name their column with --person."
        )
    text = "{n} period(s) that an export gives twice are taken once: the merged row, or else the higher."
    log.add("chosen", text, n=frame.height - kept.height)
    return kept


def _readings(frame: pl.DataFrame, totals: list[str], log: Log) -> pl.DataFrame:
    """Each reading once. Two totals that are stamped with one instant are two accounts of it."""
    frame = frame.with_columns(pl.coalesce(in_utc(TIME), TIME).alias(in_utc(TIME)))
    steps = np.diff(np.sort(frame[in_utc(TIME)].to_numpy(), kind="stable"))
    identity = [
        name for name in (*owner_columns(frame), SOURCE, LABEL, in_utc(TIME)) if name in frame.columns
    ]
    if np.all(steps > 0) or frame.n_unique(identity) == frame.height:
        return frame
    distinct = frame.unique(maintain_order=True)
    log.add("repaired", REPEATS, n=frame.height - distinct.height)
    if not totals:
        return distinct
    first = pl.struct(identity).is_first_distinct()
    return _highest_first(distinct, totals).with_columns(
        pl.when(first).then(name).alias(name) for name in totals
    )


def _episodes(frame: pl.DataFrame, measures: list[str], log: Log) -> pl.DataFrame:
    """The longest first. A night that two devices recorded, or that was scored again, counts once."""
    distinct = frame.unique(maintain_order=True)
    if START not in frame.columns or END not in frame.columns:
        log.add("repaired", REPEATS, n=frame.height - distinct.height)
        return _highest_first(distinct, measures) if measures else distinct
    owners = owner_columns(frame)
    reach = pl.col(END).cum_max().shift(1)
    begins = (pl.col(START) >= (reach.over(owners) if owners else reach)).fill_null(True)
    numbered = distinct.sort(*owners, START).with_columns(
        begins.cum_sum().alias(" episode"), (pl.col(END) - pl.col(START)).alias(" length")
    )
    kept = _highest_first(numbered, [" length", *measures]).unique(
        " episode", keep="first", maintain_order=True
    )
    text = "{n} sleep(s) or workout(s) that overlap a longer one are not added to it."
    log.add("repaired", text, n=frame.height - kept.height)
    return kept


def _summary(column: pl.Series, how: Combine | None) -> pl.Expr:
    cells = pl.col(column.name)
    if how is None or column.dtype != pl.Float64:
        return cells.drop_nulls().first() if column.has_nulls() else cells.first()
    if how == "sum" and column.has_nulls():
        return pl.when(cells.count() > 0).then(cells.sum())
    return {"sum": cells.sum(), "mean": cells.mean(), "min": cells.min(), "max": cells.max()}[how]
