"""The formats that are read, in the order in which they are asked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from wearaudit.formats.described import reading as described
from wearaudit.formats.described.vendors import (
    actilife,
    axivity_csv,
    biobank,
    garmin,
    ggir,
    google_fit,
    labfront,
    oura,
    radar,
    respironics,
    samsung,
    whoop,
    withings,
)
from wearaudit.formats.devices import (
    actigraph,
    actigraph_csv,
    axivity,
    e4,
    edf,
    embraceplus,
    everion,
    geneactiv,
    wfdb_records,
)
from wearaudit.formats.exports import all_of_us, apple, fitabase, fitbit, long, released, wide
from wearaudit.formats.found import FoundData
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.tables import redcap


@dataclass(frozen=True)
class Reader:
    """`find` adds what it reads of a study's files to `FoundData`, and returns the files that it leaves.

    What is damaged is left out with a note. The files that no reader takes are tried as general tables.
    """

    name: str
    find: Callable[[Sequence[FileEntry], FoundData], list[FileEntry]]


VENDORS = (
    labfront.VENDOR,
    radar.VENDOR,
    respironics.ACTIWATCH,
    respironics.AWD,
    respironics.ACTICAL,
    actilife.AGD,
    actilife.BATCH,
    ggir.VENDOR,
    biobank.VENDOR,
    axivity_csv.VENDOR,
    garmin.VENDOR,
    oura.VENDOR,
    withings.VENDOR,
    whoop.VENDOR,
    google_fit.VENDOR,
    samsung.VENDOR,
)
READERS = (
    *(Reader(vendor.name, partial(described.find, vendor)) for vendor in VENDORS),
    Reader("Empatica E4", e4.find),
    Reader("EmbracePlus", embraceplus.find),
    Reader("Everion", everion.find),
    Reader("ActiGraph gt3x", actigraph.find),
    Reader("ActiGraph CSV", actigraph_csv.find),
    Reader("Axivity", axivity.find),
    Reader("GENEActiv", geneactiv.find),
    Reader("EDF", edf.find),
    Reader("WFDB", wfdb_records.find),
    Reader("Apple Health", apple.find),
    Reader("Fitbit", fitbit.find),
)

# General tables with conventions of their own. Each returns a sheet that it does not recognise unchanged.
ADAPTERS: tuple[Callable[[Sheet, Log], list[Sheet]], ...] = (
    redcap.adapt,
    fitabase.adapt,
    released.adapt,
    all_of_us.adapt,
    wide.adapt,
    long.adapt,
)
