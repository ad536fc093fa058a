"""A workbook cut down to its first rows. The library that reads cells parses a whole sheet for any of them."""

import io
import zipfile

from wearaudit.formats.sheets import comments
from wearaudit.formats.sheets.header import ROWS

_LONG = 2**20  # bytes of a sheet's XML, above which it is worth cutting
_ROW_END, _SHEET_END = b"</row>", b"</sheetData></worksheet>"


def of_workbook(workbook: bytes) -> bytes:
    """A workbook with at least the rows that are searched for a header. Only a long `.xlsx` is changed."""
    if not zipfile.is_zipfile(io.BytesIO(workbook)):
        return workbook
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith((".xml", ".rels"))]
        if not any(map(_is_long_sheet, members)) or any(map(comments.is_locked, members)):
            return workbook
        with zipfile.ZipFile(result, "w") as shorter:
            for member in members:
                shorter.writestr(member.filename, _shortened(archive, member))
    return result.getvalue()


def _is_long_sheet(member: zipfile.ZipInfo) -> bool:
    name = member.filename
    return name.startswith("xl/worksheets/") and name.endswith(".xml") and member.file_size > _LONG


def _shortened(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if _is_long_sheet(member):
        with archive.open(member) as stream:
            *rows, _ = stream.read(_LONG).split(_ROW_END, ROWS)
        if len(rows) == ROWS:
            return _ROW_END.join([*rows, _SHEET_END])
    return archive.read(member)
