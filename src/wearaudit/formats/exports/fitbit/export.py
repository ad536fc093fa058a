"""Finds each person's Fitbit files, and makes tables of them."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.formats import clock, names
from wearaudit.formats.clock import Zone
from wearaudit.formats.exports.fitbit import csv_files, json_files, other_files, readings
from wearaudit.formats.exports.fitbit.batches import SeriesBatch
from wearaudit.formats.exports.fitbit.readings import Readings
from wearaudit.formats.found import FoundData
from wearaudit.formats.identifiers import fields
from wearaudit.formats.sheets import delimited, general
from wearaudit.formats.sheets.sheet import Sheet, SheetSource
from wearaudit.formats.storage import files
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.tables import known
from wearaudit.formats.tables.attributes import Traits

_KINDS = (
    r"(?:daily_)?(?:resting_)?heart_rate|steps|calories|distance|altitude|sleep|exercise|weight"
    "|(?:sedentary|(?:lightly|moderately|very)_active)_minutes|time_in_heart_rate_zones"
)
_KNOWN = re.compile(
    rf"(?:(?P<owner>.+?)[-_ ])??(?P<kind>{_KINDS})(?:[-_]\d[\d-]*(?:_.*)?)?(?: ?\(\d+\))?", re.I
)
_DATED = re.compile(r"(?P<kind>\D.*?)(?P<date>[-_]\d{4}-\d\d(?:-\d\d)?)?")
_FOLDER = re.compile(
    r"takeout|fitbit|google (health|data)|global export data|user-site-export|.*_googledata|your profile"
    "|(?P<old>physical activity|sleep|personal & account)",
    re.IGNORECASE,
)
_JSON = re.compile(r'\s*\[\s*\{.*"(dateTime|dateOfSleep|logId)"', re.DOTALL)
_MINUTE_SPO2 = re.compile(r"minute spo2 - [\d-]+\.csv", re.IGNORECASE)


@dataclass
class _Account:
    found: list[Readings] = field(default_factory=list)
    logs: list[pl.DataFrame] = field(default_factory=list)
    sleeps: list[pl.DataFrame] = field(default_factory=list)
    stages: list[pl.DataFrame] = field(default_factory=list)
    offsets: list[tuple[int, Zone]] = field(default_factory=list)
    traits: Traits = field(default_factory=dict)
    zone: str = ""
    series: SeriesBatch = field(default_factory=SeriesBatch)


def find(entries: Sequence[FileEntry], found: FoundData) -> list[FileEntry]:
    accounts: dict[Path, list[FileEntry]] = defaultdict(list)
    folders: dict[Path, Path] = {}
    measurements = set()
    for entry in filter(_is_data, entries):
        home, whole_folder = _home(entry.path)
        name = _known(entry.path)
        place = found.place(home / name["owner"] if name and name["owner"] else home)
        accounts[place].append(entry)
        measurements.add(entry)
        if whole_folder and not (name and name["owner"]):
            folders[whole_folder] = place
    rest = []
    for entry in (entry for entry in entries if entry not in measurements):
        within = _account_of(entry.path, folders, accounts, found) if accounts else None
        if within and not files.is_paperwork(entry.path.name):
            accounts[within].append(entry)
        else:
            rest.append(entry)
    for place, its_files in accounts.items():
        measuring = []
        for entry in its_files:
            with found.attempt("Fitbit"):
                if not other_files.set_aside(entry, found.log):
                    measuring.append(entry)
        if measuring:
            _read(measuring, SheetSource(measuring[0].path, place=place), measurements, found)
    return rest


def _account_of(
    path: Path, folders: dict[Path, Path], places: Collection[Path], found: FoundData
) -> Path | None:
    """The place of the export that a file lies in. A download may come in parts, some without measurements."""
    for folder in path.parents:
        if folder in folders:
            return folders[folder]
        if folder.name.lower() == "takeout" and (place := found.place(folder.parent)) in places:
            return place
    if path.name.lower() == "profile.csv" and (place := found.place(_home(path)[0])) in places:
        return place
    return None


def _is_data(entry: FileEntry) -> bool:
    path = entry.path
    if path.suffix.lower() == ".json":
        # A damaged file is known by its name alone.
        name = _known(path)
        return bool(
            _JSON.match(entry.opening) or (name and (not name["owner"] or other_files.is_placeholder(entry)))
        )
    if not entry.table_opening or files.is_paperwork(path.name):
        return False
    if not general.mentions(entry, "timestamp"):
        return any(
            general.mentions(entry, "startutcoffset", key) for key in ("sleepstart", "sleepstagestart")
        )
    if _MINUTE_SPO2.fullmatch(path.name):
        return True
    if any(folder.name.lower().endswith("_googledata") for folder in path.parents[:2]):
        return not names.key(path.name).startswith("user")
    if not general.mentions(entry, "datasource") or _known(path) is None:
        return False
    # Elsewhere, a table with such columns may be many people's.
    return not any(map(names.is_person, re.split(r"[,;\t|\n]", entry.opening[:300])))


def _known(path: Path) -> re.Match[str] | None:
    """Users put the person before the kind, as in p01_steps.json, whereas Fitbit's active_calories is a kind."""
    name = _KNOWN.fullmatch(files.stem(path.name))
    return None if name and name["owner"] and _is_untouched(path) else name


def _is_untouched(path: Path) -> bool:
    """Whether the file lies in one of the folders that Fitbit names, and that a user would not."""
    folder = path.parent.name.lower()
    if _FOLDER.fullmatch(folder) and folder not in ("fitbit", "sleep"):
        return True
    return path.parent.parent.name.lower().endswith("_googledata")


def _home(path: Path) -> tuple[Path, Path | None]:
    """The folder that holds the export, and the one whose every file is part of it, if there is one."""
    home, whole_folder = path.parent, None
    if home.parent.name.lower().endswith("_googledata") or home.name.lower() == "oxygen saturation (spo2)":
        home = home.parent
    while folder := _FOLDER.fullmatch(home.name):
        # The older exports have their many folders right under the account's name.
        is_old = folder["old"] and home.name[0].isupper()
        whole_folder = home.parent if is_old else home
        home = home.parent
    return home, whole_folder


def _read(entries: list[FileEntry], source: SheetSource, data: set[FileEntry], found: FoundData) -> None:
    account, log = _Account(), found.log
    small = delimited.read_small([entry for entry in entries if entry in data], lambda name: True)
    for entry in entries:
        with found.attempt("Fitbit", entry):
            if entry not in data:
                _read_other(entry, source, account, found)
            elif entry.path.suffix.lower() == ".json":
                _read_json(entry, account, found)
            else:
                sheet = small.pop(entry) if entry in small else general.read_table(entry)
                _read_csv(entry, sheet, account, found)
    account.found += account.series.finish(found)
    if account.logs:
        account.found += json_files.nights(account.logs, readings.JSON)
    if account.sleeps:
        account.found += json_files.nights(
            [csv_files.without_overlaps(pl.concat(account.sleeps))], readings.TRACKER
        )
    if account.stages:
        # They only add the stages' minutes to what the sleeps' own rows say.
        account.found += json_files.nights(
            [csv_files.without_overlaps(pl.concat(account.stages))], readings.PHONE
        )
    if account.logs or account.sleeps or account.stages:
        log.add(
            "chosen", "Fitbit sleep logs are added up by the day of waking, without their sequence of stages."
        )
    wearer = clock.Clock()
    if any(one.utc for one in account.found):
        # The sleeps follow the wearer's travels, whereas the profile has only the last zone.
        in_files = clock.stated(account.offsets) or clock.stated([(0, account.zone)])
        wearer = clock.choose(in_files, found.hints.zone, "Fitbit", str(source.place), log)
    if len({one.rank for one in account.found}) > 1:
        text = (
            "A minute that Fitbit gives twice is taken from the JSON, or else the tracker, or else the phone."
        )
        log.add("chosen", text)
    for step, measured in readings.combine(account.found, wearer).items():
        found.sheets += known.tabulate(source, measured, step)
    found.profiles.append((entries[0].path, account.traits))


def _kind(entry: FileEntry) -> str:
    """The measure that the file is named after. Any other name may be a person's, and must not become a column's."""
    if _MINUTE_SPO2.fullmatch(entry.path.name):
        return "oxygen_saturation"
    name = _known(entry.path)
    if (
        not name
        and (other := _DATED.fullmatch(files.stem(entry.path.name)))
        and (other["date"] or _is_untouched(entry.path))
    ):
        name = other
    if not name:
        raise InputError(f"{entry} has a name that does not say what it measures. Call it like steps.json.")
    return "_".join(names.words(name["kind"]))


def _read_json(entry: FileEntry, account: _Account, found: FoundData) -> None:
    items = json_files.load(entry, found.log)
    keys = set(items[0])
    if "dateOfSleep" in keys:
        records = "sleep"
        account.logs.append(json_files.sleep(items, entry))
    elif {"dateTime", "value"} <= keys:
        records = "series"
        account.found += json_files.series(_kind(entry), items, entry)
    elif {"activityName", "startTime"} <= keys:
        records = "exercise"
        account.found += json_files.exercise(items, entry)
    elif {"weight", "date"} <= keys:
        records = "weight"
        account.found += json_files.weight(items, entry)
    else:
        raise InputError(f"{entry} holds no dateTime and value, nor logs of sleep, exercise or weight.")
    json_files.leave_others(records, items, entry, found.log)


def _read_csv(entry: FileEntry, sheet: Sheet, account: _Account, found: FoundData) -> None:
    if "sleepstart" in map(names.key, sheet.header):
        sleeps, offsets = csv_files.sleep(sheet, found.hints.order, found.log)
        account.sleeps.append(sleeps)
        account.offsets += offsets
    elif "sleepstagestart" in map(names.key, sheet.header):
        account.stages.append(csv_files.stages(sheet, found.hints.order, found.log))
    else:
        account.found += account.series.add(_kind(entry), entry, sheet, found)


def _read_other(entry: FileEntry, source: SheetSource, account: _Account, found: FoundData) -> None:
    path, log = entry.path, found.log
    if not general.format_of(path):
        if path.suffix.lower() == ".json":
            json_files.load(entry, log)
        log.lose("{n} file(s) in a format that is not read.", where=[str(entry)])
        log.fates.file(path, "unseen", "Its format is not read.")
    elif path.name.lower() == "profile.csv":
        account.traits, account.zone = csv_files.profile(general.read_table(entry), log)
    else:
        found.sheets.append(_as_part(general.read_table(entry), source, found))


def _as_part(sheet: Sheet, export: SheetSource, found: FoundData) -> Sheet:
    fields.in_titles(sheet.titles, str(sheet.source), found.log)
    if sheet.source.path and sheet.source.path.stem == "sleep_score":
        # This one is rounded and belongs to a night, so it must not displace the day's.
        header = tuple(f"sleep_{name}" if name == "resting_heart_rate" else name for name in sheet.header)
        sheet = replace(sheet, header=header)
    return replace(sheet, source=replace(sheet.source, place=export.place, optional=True))
