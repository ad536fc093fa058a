"""Formats that are recognised and not read, each with what to export in its place."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from wearaudit.formats.found import FoundData
from wearaudit.formats.identifiers import finds
from wearaudit.formats.notes import Log
from wearaudit.formats.storage.entries import FileEntry


@dataclass(frozen=True)
class Unread:
    """`path` is searched for in the path in lower case. A format of `routes` holds where the wearer went."""

    name: str
    path: str
    instead: str
    routes: bool = False


_CSV = "Save its tables as CSV or Parquet"
_UNPACK = "Unpack it and give the folder, or pack it as a zip"
FORMATS = (
    Unread(
        "Garmin FIT",
        r"\.fit(\.gz)?$",
        "Use the JSON of Garmin Connect's account export, or convert it to CSV",
    ),
    Unread(
        "GPX, TCX or KML route",
        r"\.(gpx|tcx|kml)(\.gz)?$",
        "Export the workouts as CSV, without positions",
        True,
    ),
    Unread("activPAL", r"\.(datx|pal|pml)$", "Export epochs or events as CSV from PALanalysis"),
    Unread("Actiware database", r"\.(aw5|awf|aws)$", "Export each analysis as CSV from Actiware"),
    Unread("Actical", r"\.awc$", "Export the list of epochs as CSV from the Actical software"),
    Unread("MotionWatch", r"\.mtn$", "Export it as AWD or CSV from MotionWare"),
    Unread("ActiGraph CentrePoint", r"\.(agdc|agsd)$", "Export it as .gt3x, .agd or CSV"),
    Unread("Axivity OMX", r"\.omx$", "Export it as raw CSV from OmGui"),
    Unread("BIOPAC AcqKnowledge", r"\.acq$", "Save it as EDF from AcqKnowledge"),
    Unread("Lab Streaming Layer XDF", r"\.xdfz?$", "Convert its streams to EDF or CSV"),
    Unread("BrainVision", r"\.(vhdr|vmrk)$", "Export it as EDF"),
    Unread(
        "Polar Flow",
        r"/(training-session|activity|247ohr|nightly_recovery|sleep_result)[-_]\d[\d_-]*[0-9a-f-]{36}\.json$",
        "Export sessions or days as CSV from Polar Flow",
    ),
    Unread(
        "Huawei Health", r"/(health|motion path) detail data[^/]*\.json$", "Convert it to a CSV table of days"
    ),
    Unread("Health Connect", r"/health_connect_export\.db$", "Export from the app that recorded the data"),
    Unread("Oura JSON", r"/oura_[^/]*\.json$", "Download the trends as CSV, or request the account's export"),
    Unread(
        "RADAR-base JSON", r"/\d{8}_\d{4}(_\d+)?\.json(\.gz)?$", "Have RADAR-base write its output as CSV"
    ),
    Unread("SQLite", r"\.(db|sqlite3?)$", _CSV),
    Unread("R data", r"\.(rdata|rda|rds)$", "Save its tables as CSV, with write.csv"),
    Unread("MATLAB", r"\.mat$", "Save its tables as CSV, with writetable"),
    Unread(
        "Python pickle",
        r"\.(pkl|pickle|joblib)(\.gz)?$",
        f"It is never opened, since it can run code. {_CSV}",
    ),
    Unread("NumPy", r"\.np[yz]$", f"{_CSV}, with a column of times"),
    Unread("HDF5 or NetCDF", r"\.(h5|hdf5?|nc)$", _CSV),
    Unread("Arrow or Feather", r"\.(feather|arrow)$", _CSV),
    Unread("SAS catalogue or CPORT", r"\.(sas7bcat|cport|stc)$", "Export the data as .sas7bdat or .xpt"),
    Unread("Apple Numbers", r"\.numbers$", "Save it as .xlsx or CSV"),
    Unread("Access database", r"\.(mdb|accdb)$", _CSV),
    Unread("7z, RAR or tar archive", r"\.(7z|rar|tar|tgz|tar\.(gz|xz|bz2|zst))$", _UNPACK),
)
_PATTERNS = [(known, re.compile(known.path)) for known in FORMATS]


def find(entries: Sequence[FileEntry], found: FoundData) -> list[FileEntry]:
    """Note the files in these formats as unseen, and return the others."""
    rest = []
    for entry in entries:
        if _format_of(entry):
            found.log.lose(describe(entry, found.log), where=[str(entry)])
        else:
            rest.append(entry)
    return rest


def describe(entry: FileEntry, log: Log) -> str:
    """The note for a file that is not read, with the name of its format if that is known. Routes are reported."""
    known = _format_of(entry)
    if known is None:
        return "{n} file(s) in a format that is not read."
    if known.routes:
        log.finds.add("place", finds.HEADER + "workout route", [str(entry)], [str(entry.path.parent)])
    return f"{{n}} {known.name} file(s), a format that is not read. {known.instead}."


def _format_of(entry: FileEntry) -> Unread | None:
    path = f"/{entry.lower_path}"
    return next((known for known, pattern in _PATTERNS if pattern.search(path)), None)
