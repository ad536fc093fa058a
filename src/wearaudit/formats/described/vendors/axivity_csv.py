"""The CSV that Axivity's software makes of a `.cwa` file: no header, and a time and three axes in each row."""

from wearaudit.formats.described import loading
from wearaudit.formats.described.description import Mark, Time, Vendor, VendorLayout
from wearaudit.formats.sheets import delimited
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.storage.entries import FileEntry

_ROW = r"(?:\d{10}|\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)\.\d+(?:, ?-?\d\d?(?:\.\d+)?){3}\r?\n"


def _load(entry: FileEntry) -> list[Sheet]:
    return loading.text_table(entry, "time,x,y,z\n" + delimited.text_of(entry), lines_above=-1)


VENDOR = Vendor(
    "Axivity CSV",
    marks=(Mark(text=rf"\A(?:{_ROW}){{5}}"),),
    alone=True,
    load=_load,
    # Even as Unix time, these are the device's own clock.
    layouts=(VendorLayout(time=Time("time"), channels={"acc_x": "x", "acc_y": "y", "acc_z": "z"}),),
)
