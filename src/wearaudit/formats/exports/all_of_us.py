"""The Fitbit tables of All of Us. Those with several rows a day become one, with a column for each kind of row."""

from dataclasses import replace

import polars as pl

from wearaudit.data.study import DAY, MINUTE
from wearaudit.formats import names
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.tables import known

_ZONES = {
    "minuteinzone": "{}_minutes",
    "caloriecount": "{}_calories",
    "minheartrate": "{}_lower_limit",
    "maxheartrate": "{}_upper_limit",
}
_SLEEP = {"minuteinbed": "bed_minutes", "minuteasleep": "sleep_minutes"} | {
    f"minute{names.key(stage)}": f"{stage}_minutes"
    for stage in ("after_wakeup", "awake", "restless", "deep", "light", "rem", "wake")
}


def adapt(sheet: Sheet, log: Log) -> list[Sheet]:
    keys = set(map(names.key, sheet.header))
    if "personid" not in keys:
        return [sheet]
    if {"date", "zonename", "minuteinzone"} <= keys:
        return [_by_day(sheet, "date", "zonename", _ZONES, log)]
    if {"sleepdate", "level", "durationinmin"} <= keys:
        return [_by_day(sheet, "sleepdate", "level", {"durationinmin": "level_{}_minutes"}, log)]
    if {"sleepdate", "ismainsleep"} <= keys:
        return [_by_day(sheet, "sleepdate", None, _SLEEP, log)]
    if {"deviceid", "devicedate"} <= keys:
        header = tuple("date" if names.key(name) == "devicedate" else name for name in sheet.header)
        return [replace(sheet, header=header, step=DAY)]
    if {"datetime", "heartratevalue"} <= keys:
        return [replace(sheet, step=MINUTE)]
    return [sheet]


def _by_day(sheet: Sheet, date: str, kind: str | None, measures: dict[str, str], log: Log) -> Sheet:
    """Add up a day's rows. Their dates stay text, since the study's other tables may settle how to read them."""
    cells = known.KnownColumns(sheet, log)
    measures = {key: name for key, name in measures.items() if key in cells}
    keys = ["personid", date]
    labels = [key for key in (kind, "ismainsleep", "startdatetime") if key and key in cells]
    others = cells.others([*keys, *labels, *measures])
    frame = pl.DataFrame(
        {key: cells.text(key) for key in keys + labels + others}
        | {key: cells.numbers(key) for key in measures}
    )
    distinct = frame.unique(maintain_order=True)
    log.add("repaired", "{n} repeated record(s) counted once.", n=frame.height - distinct.height)
    label = pl.lit("")
    if kind:
        label = pl.col(kind).fill_null("unnamed").str.to_lowercase().str.replace_all(r"\W+", "_")
    distinct = distinct.with_columns(label.alias(" kind"))
    summaries = [pl.col(key).drop_nulls().max().alias(cells.name(key)) for key in others]
    for each in distinct.filter(pl.col(date).is_not_null())[" kind"].unique().sort():
        for key, name in measures.items():
            of_kind = pl.col(key).filter(pl.col(" kind") == each)
            summary = of_kind.mean() if name.endswith("limit") else of_kind.sum()
            summaries.append(pl.when(of_kind.count() > 0).then(summary).alias(name.format(each)))
    if not kind:
        summaries.append((pl.col("ismainsleep").str.to_lowercase().is_in(["false", "0"])).sum().alias("naps"))
    days = (
        distinct.group_by(keys, maintain_order=True)
        .agg(summaries)
        .rename({"personid": "person_id", date: "date"})
    )
    log.add("chosen", "All of Us rows for heart-rate zones, sleeps and sleep levels are added up by day.")
    return known.to_sheet(sheet.source, {column.name: column for column in days}, DAY)
