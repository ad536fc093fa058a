"""Gathers an export's records, batch by batch, into a few bytes each."""

import html
import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.study import DAY, HOUR, MINUTE
from wearaudit.formats.clock import Zone
from wearaudit.formats.exports.apple import kinds, tags
from wearaudit.formats.exports.apple.kinds import RecordKind
from wearaudit.formats.exports.apple.tags import attribute, named
from wearaudit.formats.storage import limits
from wearaudit.formats.storage.entries import FileEntry

# Seconds fit 32 bits until 2106. Apple writes dates around 1970 as placeholders.
RECORD = np.dtype([("start", "u4"), ("end", "u4"), ("source", "u2"), ("value", "f8")])
_SPAN = (366 * DAY, 2**32 - 1)
_LONGEST = 31 * DAY  # A longer record is a fault, and would take long to spread over its minutes.
_SOURCES = 2**16 - 1  # as many as `RECORD` can number
# Longer lists of metadata are ids of single records.
_REMARKS = 20_000
_TELLING = "(?i)@|name|mail|user|serial|latitude|longitude|note|comment|address|phone|birth|device ?id|udi"
# Elements that only hold others or keep the books, and those that add detail to the record around them.
_STRUCTURE = rf"{tags.ROOT}|ExportDate|Correlation|MetadataEntry|FileReference|WorkoutRoute|\w+MetadataList"
_DETAILS = "InstantaneousBeatsPerMinute|WorkoutEvent|WorkoutStatistics|WorkoutActivity"
_SUMMARY = {
    "activeEnergyBurned": "ring_calories",
    "appleExerciseTime": "ring_exercise_minutes",
    "appleStandHours": "ring_stand_hours",
}


@dataclass
class HealthRecords:
    """`sources` numbers each pair of name and device model. `zones` and `offsets` are marks of the wearer's clock.

    `remarks` are the metadata that may identify someone, and `unread` counts the elements that are passed over.
    `details` are the kinds of element within records that were met.
    """

    found: dict[RecordKind, bytearray] = field(default_factory=lambda: defaultdict(bytearray))
    sources: dict[tuple[str, str], int] = field(default_factory=dict)
    zones: set[tuple[int, Zone]] = field(default_factory=set)
    offsets: set[tuple[int, Zone]] = field(default_factory=set)
    me: dict[str, str] = field(default_factory=dict)
    summaries: dict[str, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))
    remarks: set[tuple[str, str]] = field(default_factory=set)
    unread: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    details: set[str] = field(default_factory=set)
    unreadable: int = 0
    depth: int = 0
    complete: bool = False

    def take(self, kind: RecordKind) -> np.ndarray:
        """Hand over a kind's records. They lie in one buffer, since the system gets no memory back from many."""
        return np.frombuffer(self.found.pop(kind), RECORD)


def read(entry: FileEntry) -> HealthRecords:
    records = HealthRecords()
    for batch in tags.batches(entry):
        frame = batch.to_frame()
        is_record = frame.select(named("(?:Record|Workout)")).to_series()
        # The records of a correlation are repeated outside it.
        opens = named("Correlation") & ~pl.col("tag").str.contains(r"/>\s*$")
        change = opens.cast(pl.Int32) - pl.col("tag").str.starts_with("/Correlation").cast(pl.Int32)
        depth = frame.select(change.cum_sum()).to_series() + records.depth
        records.depth = depth[-1]
        frame = frame.with_row_index()
        parsed = _parse(frame.filter(is_record & (depth <= 0)))
        _add(parsed, records)
        _add_others(frame.filter(~is_record), parsed, records)
        if len(records.sources) > _SOURCES or len(records.found) > limits.COLUMNS:
            raise InputError(f"{entry} has more sources or types of record than the limit. Export it again.")
    return records


def _parse(frame: pl.DataFrame) -> pl.DataFrame:
    def offset(name: str) -> pl.Expr:
        hhmm = pl.col(name).str.slice(19).str.strip_chars_start().cast(pl.Int64, strict=False)
        return hhmm.sign() * (hhmm.abs() // 100 * HOUR + hhmm.abs() % 100 * MINUTE)

    def instant(name: str) -> pl.Expr:
        clock = pl.col(name).str.slice(0, 19).str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False, cache=False)
        return clock.dt.epoch("s") - offset(name)

    names = ("type", "sourceName", "unit", "value", "startDate", "endDate")
    return (
        frame.lazy()
        .select(
            "index",
            *(attribute(name).alias(name) for name in names),
            model=pl.col("tag").str.extract(', model:[^,&"]*', 0).str.strip_prefix(", model:"),
            workout=pl.col("tag").str.starts_with("W"),
            duration=pl.when(pl.col("tag").str.starts_with("W")).then("tag"),
        )
        .select(
            "index",
            "workout",
            pl.col("type", "sourceName", "unit", "model").fill_null(""),
            start=instant("startDate"),
            end=instant("endDate"),
            offset=offset("startDate"),
            minutes=_workout_minutes(pl.col("duration")),
            number=pl.col("value").cast(pl.Float64, strict=False),
            label=pl.when(pl.col("type").str.starts_with("HKCategory")).then(pl.col("value").fill_null("")),
        )
        .collect()
    )


def _workout_minutes(tag: pl.Expr) -> pl.Expr:
    """A workout's own duration, which leaves its pauses out."""
    length = tag.str.extract(r'\sduration="([\d.]+)"').cast(pl.Float64, strict=False)
    unit = tag.str.extract(r'\sdurationUnit="(\w+)"').fill_null("min")
    return length * unit.replace_strict({"min": 1.0, "s": 1 / 60, "hr": 60.0}, default=None)


def _add(parsed: pl.DataFrame, records: HealthRecords) -> None:
    start, end = pl.col("start"), pl.col("end")
    counted = pl.col("workout") | pl.col("label").is_not_null()
    valued = counted | (pl.col("number").is_finite() & (pl.col("type") != ""))
    good = parsed.filter(
        start.is_between(*_SPAN), end.is_between(start, _SPAN[1]), end - start < _LONGEST, valued
    )
    placeholders = parsed.filter(start < _SPAN[0]).height
    records.unreadable += parsed.height - good.height - placeholders
    days = good.group_by(start // DAY, "offset").agg(first=start.min(), last=start.max())
    for column in ("first", "last"):
        records.offsets.update(zip(days[column], days["offset"], strict=True))
    keys = ["type", "unit", "label", "workout", "sourceName", "model"]
    for key, group in good.partition_by(keys, as_dict=True, include_key=False).items():
        type_, unit, label, workout, source, model = key
        kept = np.empty(group.height, RECORD)
        kept["start"], kept["end"] = group["start"].to_numpy(), group["end"].to_numpy()
        kept["source"] = (
            records.sources.setdefault((html.unescape(source), model), len(records.sources)) % 2**16
        )
        if workout:
            kind = RecordKind("workout_minutes", "", "total")
            kept["value"] = (
                group.select(pl.col("minutes").fill_null((end - start) / MINUTE)).to_series().to_numpy()
            )
        elif label is not None:
            kind, kept["value"] = kinds.category(type_, label), 1
            if kind.combine == "total":
                kept["end"] = kept["start"]
        else:
            kind, factor, addend = kinds.quantity(type_, unit)
            kept["value"] = group["number"].to_numpy() * factor + addend
            if "AppleSleeping" in type_:  # A night's figure belongs to the day of waking, as its sleep does.
                kept["start"] = kept["end"]
        records.found[kind] += kept.tobytes()


def _add_others(frame: pl.DataFrame, parsed: pl.DataFrame, records: HealthRecords) -> None:
    tag = pl.col("tag")
    metadata = frame.filter(tag.str.starts_with("MetadataEntry"))
    zones = metadata.filter(tag.str.contains('"HKTimeZone"', literal=True)).select(
        "index", zone=attribute("value")
    )
    zones = zones.join_asof(parsed.select("index", "start"), on="index").drop_nulls()
    zones = zones.group_by(pl.col("start").floordiv(DAY).alias("day"), "zone").agg(pl.col("start").min())
    records.zones.update(zip(zones["start"], zones["zone"], strict=True))
    telling = (
        metadata.select(tag.unique())
        .filter(tag.str.contains(_TELLING))
        .select(key=attribute("key"), value=attribute("value"))
    )
    remarks = set(telling.drop_nulls().unique().rows())
    details = frame.filter(named(f"(?:{_DETAILS})"))["tag"]
    records.details.update(details.str.extract(r"^\w+", 0).unique())
    opens = tag.str.contains(r"^\w") & ~named(f"(?:{_STRUCTURE}|{_DETAILS})")
    rare = frame.filter(opens | named(f"/{tags.ROOT}"))
    for text in rare["tag"]:
        name = re.split(r"[\s>]|(?<=\w)/", text, maxsplit=1)[0]
        given = tags.attributes(text)
        if name == "Me":
            records.me |= {key.removeprefix("HKCharacteristicTypeIdentifier"): v for key, v in given.items()}
        elif name == "ActivitySummary":
            _add_summary(given, records)
        elif name == "Location":
            remarks.add(("Location coordinates", f"{given.get('latitude')} {given.get('longitude')}"))
        elif name.startswith("/"):
            records.complete = True
        else:
            records.unread[name] += 1
    seen = {key for key, _ in records.remarks} if len(records.remarks) > _REMARKS else set()
    records.remarks.update(remark for remark in remarks if remark[0] not in seen)


def _add_summary(given: dict[str, str], records: HealthRecords) -> None:
    for key, name in _SUMMARY.items():
        if re.fullmatch(r"\d{1,9}(\.\d+)?", given.get(key, "")):
            factor = kinds.quantity(key, given.get(f"{key}Unit", ""))[1]
            records.summaries[name][given.get("dateComponents", "")] = float(given[key]) * factor
