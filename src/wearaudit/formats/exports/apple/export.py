"""An export's XML to tables, and what lies beside it."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.study import DAY
from wearaudit.formats import clock, names
from wearaudit.formats.clock import Clock
from wearaudit.formats.exports.apple import overlaps, records, tags
from wearaudit.formats.exports.apple.kinds import RecordKind
from wearaudit.formats.exports.apple.records import HealthRecords
from wearaudit.formats.found import FoundData
from wearaudit.formats.identifiers import fields, finds, rules
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import SheetSource
from wearaudit.formats.storage import files
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.tables import known
from wearaudit.formats.tables.known import Periods

_MARK = re.compile(rf"<(!DOCTYPE\s+)?{tags.ROOT}\b")
_DEVICE = r"(?:Apple\sWatch|iPhone|iPad|iPod|Watch|AirPods)"
_OWNED = re.compile(
    rf"(.+?)['\u2019]s?\s.*|{_DEVICE}\s(?:von|de|di|van|do|da|od)\s(.+)|{_DEVICE}\s\((\D+)\)|(?!Apple\s)(.+?)\s?の?{_DEVICE}"
)
_PREFERRED_DEVICES = ("watch", "phone")
_TRAITS = {
    "BiologicalSex": "sex",
    "BloodType": "blood_type",
    "WheelchairUse": "wheelchair_use",
    "FitzpatrickSkinType": "skin_type",
    "CardioFitnessMedicationsUse": "heart_medication",
}


def find(entries: Sequence[FileEntry], found: FoundData) -> list[FileEntry]:
    # The names of the zip and the XML are translated, so only the content tells.
    exports = {
        entry for entry in entries if entry.path.suffix.lower() == ".xml" and _MARK.search(entry.opening)
    }
    for entry in sorted(exports, key=str):
        with found.attempt("Apple Health", entry):
            _read(entry, found)
    homes = {entry.path.parent for entry in exports}
    return [
        entry
        for entry in entries
        if entry not in exports and not (homes and _is_beside(entry, homes, found.log))
    ]


def _read(entry: FileEntry, found: FoundData) -> None:
    health, log, where = records.read(entry), found.log, str(entry)
    _identify(health, where, log)
    if not health.found and not health.summaries:
        raise InputError(
            f"{entry} holds no record with a type, a value and dates like 2024-01-31 13:45:00 +0100. "
            "Export it again from the Health app."
        )
    log.lose(
        "{n} Apple Health record(s) with unreadable dates or values.", n=health.unreadable, where=[where]
    )
    log.lose("{n} Apple Health export(s) cut off before the end.", n=int(not health.complete), where=[where])
    text = "{n} Apple Health element(s) of a kind that is not read: {columns}."
    log.lose(text, n=sum(health.unread.values()), columns=health.unread, where=[where])
    log.details("Apple Health", health.details, where)
    log.unread("Apple Health", _unread_traits(health.me), where)
    in_files = clock.stated(health.zones)
    if in_files or found.hints.zone or not health.offsets:
        wearer = clock.choose(in_files, found.hints.zone, "Apple Health", where, log)
    else:
        wearer = clock.stated(health.offsets) or Clock()
        text = "Apple Health times keep the offset of the day of export, where no zone is stated; give --timezone."
        log.add("chosen", text, where=[where])
    inside = names.key(entry.path.parent.name).startswith("applehealthexport")
    home = entry.path.parent.parent if inside else entry.path.with_name(files.stem(entry.path.name))
    source = SheetSource(entry.path, place=found.place(home))
    traits: dict[str, str | float] = {
        name: value
        for key, name in _TRAITS.items()
        if (value := fields.clean(re.sub(f"^HK{key}", "", health.me.get(key, ""))))
    }
    for kind in [kind for kind in health.found if kind.name in ("height_cm", "weight_kg")]:
        given = (
            health.take(kind)
            if kind.name == "height_cm"
            else np.frombuffer(health.found[kind], records.RECORD)
        )
        traits[kind.name] = round(float(given["value"][given["start"].argmax()]), 2)
    found.profiles.append((entry.path, traits))
    for step, measured in _measures(health, wearer, log).items():
        found.sheets += known.tabulate(source, measured, step)


def _unread_traits(given: dict[str, str]) -> list[str]:
    unknown = {key: value.removeprefix(f"HK{key}") for key, value in given.items() if key not in _TRAITS}
    return [
        key for key, value in unknown.items() if fields.clean(value) and not fields.is_identifier(key, value)
    ]


def _measures(health: HealthRecords, wearer: Clock, log: Log) -> dict[int, dict[str, Periods]]:
    """The measures at each step. It empties `health.found` as it goes, to spare memory."""
    result: dict[int, dict[str, Periods]] = defaultdict(dict)
    preferred = [health.sources[source] for source in sorted(health.sources, key=_rank)]
    if stages := {kind.name: health.take(kind) for kind in list(health.found) if kind.combine == "sleep"}:
        for name, (woke, minutes) in overlaps.sleep(stages, preferred).items():
            result[DAY][name] = known.by_period(wearer.local(woke), minutes, DAY, total=True)
    units = Counter(kind.name for kind in health.found)
    for kind in sorted(health.found):
        given = health.take(kind)
        if kind.combine == "total" and given["source"].min() < given["source"].max():
            text = (
                "Where Apple Health has several sources, each minute is taken from the watch, or else the phone, "
                "or else an app, so totals may differ from the Health app's, in {columns}."
            )
            log.add("chosen", text, columns=[kind.name])
        name = kind.name if units[kind.name] == 1 else f"{kind.name} ({kind.unit})"
        result[kind.step][name] = _combine(kind, given, preferred, wearer)
    for name, days in health.summaries.items():
        day = (
            pl.Series(list(days)).str.to_date("%Y-%m-%d", strict=False).dt.epoch("s").fill_null(0).to_numpy()
        )
        real = (day > 366 * DAY) & (day < 2**32)
        result[DAY][name] = known.by_period(day[real], np.array(list(days.values()))[real], DAY, total=True)
    return result


def _combine(kind: RecordKind, given: np.ndarray, preferred: list[int], wearer: Clock) -> Periods:
    if kind.combine == "mean":
        return known.by_period(
            wearer.local(given["start"].astype(np.int64)), given["value"], kind.step, total=False
        )
    buffers = bytearray(), bytearray()
    for seconds, amounts in overlaps.by_minute(given, preferred):
        block = known.by_period(wearer.local(seconds), amounts, kind.step, total=True)
        for buffer, part in zip(buffers, block, strict=True):
            buffer.extend(part.tobytes())
    periods, totals = np.frombuffer(buffers[0], np.int32), np.frombuffer(buffers[1])
    # Blocks share a period only where one ends within it, or where the clock went back.
    return (
        (periods, totals)
        if np.all(periods[1:] > periods[:-1])
        else known.by_period(periods, totals, 1, total=True)
    )


def _rank(source: tuple[str, str]) -> tuple[int, str, str]:
    """Owners rename their devices, so the name counts only where the model is not given."""
    name, model = source
    device = (model or name).casefold()
    for rank, word in enumerate(_PREFERRED_DEVICES):
        if word in device:
            return rank, name, model
    return len(_PREFERRED_DEVICES), name, model


def _identify(health: HealthRecords, where: str, log: Log) -> None:
    for key, value in health.me.items():
        fields.in_field(key, value, where, log)
    for name, model in health.sources:
        owned = _OWNED.fullmatch(name)
        renamed = model in ("Watch", "iPhone") and not re.fullmatch(rf"{_DEVICE}[\s\d()]*", name)
        if owned or (renamed and name):
            owner = next(filter(None, owned.groups())) if owned else name
            log.finds.add("name", finds.HEADER + "sourceName", [owner], [where])
        fields.in_field("sourceName", name, where, log)
    by_key = defaultdict(list)
    for key, value in health.remarks:
        by_key[html.unescape(key)].append(html.unescape(value))
    for key, values in by_key.items():
        words = names.words(key)
        tails = [" ".join(words[-n:]) for n in (3, 2, 1)]
        # Most names in metadata are those of foods, workouts and devices.
        kind = next((k for t in tails if (k := rules.by_name(t)) and (t != "name" or len(words) == 1)), None)
        if "userid" in names.key(key):
            kind = "subject field"
        if kind:
            log.finds.add(kind, finds.HEADER + key, values, [where])
        else:
            for value in values:
                log.finds.search(value, finds.HEADER + key, [where])


def _is_beside(entry: FileEntry, homes: set[Path], log: Log) -> bool:
    """Report a route, an ECG or the clinical copy, and say whether the file is one."""
    path, where = entry.path, str(entry)
    if path.parent in homes and path.suffix.lower() == ".xml" and "<ClinicalDocument" in entry.opening:
        for name in re.findall(r"<patient>\s*<name[^>]*>([^<]+)", entry.opening):
            fields.in_field("patient", name, where, log, "name")
        log.harmless("{n} clinical document(s) that repeat an Apple Health export.", path)
    elif path.parent.parent in homes and path.suffix.lower() == ".gpx":
        log.finds.add("place", finds.HEADER + "workout route", [where], [str(path.parent)])
        log.fates.file(path, "identifier")
    elif path.parent.parent in homes and path.name.lower().startswith("ecg_"):
        rows = [line.split(",", 1) for line in entry.opening.splitlines()[:10]]
        fields.in_titles([[cell.strip('"') for cell in row] for row in rows], where, log)
        log.lose("{n} Apple Health electrocardiogram(s), which are not read.", where=[where])
    else:
        return False
    return True
