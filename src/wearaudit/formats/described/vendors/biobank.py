"""UK Biobank's accelerometer series, and those that its `accelerometer` tool makes for other studies."""

import re
from dataclasses import replace

import polars as pl

from wearaudit.formats.described import loading
from wearaudit.formats.described.description import Mark, Time, Vendor, VendorColumn, VendorLayout
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.storage.entries import FileEntry

_TITLE = r"acceleration \(mg\) - (?P<start>[\d-]+ [\d:]+) - .*sampleRate = (?P<seconds>[1-9]\d{0,4}) seconds"


def _load(entry: FileEntry) -> list[Sheet]:
    """Biobank's own rows have no times. The name of the first column gives the start and the epoch."""
    sheets = []
    for sheet in loading.tables(entry):
        title = next(filter(None, (re.match(_TITLE, name, re.IGNORECASE) for name in sheet.header)), None)
        if title:
            # An epoch without a value still has its flag, so a row with no digit was added later.
            frame = sheet.frame.filter(pl.any_horizontal(pl.all().str.contains(r"\d")))
            header = tuple("acc" if name == title.string else name for name in sheet.header)
            times = loading.evenly_spaced(entry, title["start"], int(title["seconds"]), frame.height)
            sheet = loading.with_column(replace(sheet, header=header, frame=frame), "time", times)
        sheets.append(sheet)
    return sheets


VENDOR = Vendor(
    "UK Biobank",
    marks=(
        Mark(text=_TITLE),
        Mark(text=r"\A\W*time\W+acc\W.*\n.*:\d\d[.\d]*[-+]\d{4} \[\w+(/[\w/+-]+)?\]"),
        Mark(r"-timeseries\.csv(\.gz)?$", r"\A\W*time\W+acc\b"),
    ),
    stems=r"_9000\d_\d_\d|-(timeSeries|summary)",
    load=_load,
    identifiers={"file-deviceID": "device serial"},
    layouts=(
        VendorLayout(
            time=Time("time"),
            step=None,
            rows="reading",
            # Each class is 1 or 0 in an epoch, so its mean over a minute is its share of that minute.
            measures={
                "enmo_mg": "acc",
                "mets": "MET",
                "sleep_minutes": VendorColumn("sleep", combine="mean"),
                "sedentary_minutes": VendorColumn("sedentary", combine="mean"),
                "lightly_active_minutes": VendorColumn("light", combine="mean"),
                "active_minutes": VendorColumn("moderate-vigorous", combine="mean"),
            },
        ),
        # The means of the series, and how it was calibrated.
        VendorLayout(file=r"-summary\.json$", ignore="file-name"),
    ),
)
