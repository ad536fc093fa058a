"""The comments on a workbook's cells, which the library that reads the cells passes over."""

import html
import io
import re
import zipfile
from dataclasses import dataclass

from wearaudit.formats.storage.text import decode

_EXCEL_PART = re.compile(r"xl/(comments|threadedComments)[^.]*\.(xml|bin)")
_EXCEL_START = re.compile(r'<(?:\w+:)?(?:comment|threadedComment)\s[^<>]*?\bref="[A-Z]+(\d{1,9})[^<>]*>')
_OPEN_DOCUMENT_START = re.compile(r"<office:annotation[\s>]")
_TAG = re.compile(r"<[^<>]*>")


@dataclass(frozen=True)
class Comment:
    """`row` counts from 1. It is None, and `text` is empty, where the comment was found but not decoded."""

    row: int | None = None
    text: str = ""


def find(workbook: bytes) -> list[Comment]:
    """The comments of all sheets. Those of the old `.xls`, which is no zip, are not found."""
    if not zipfile.is_zipfile(io.BytesIO(workbook)):
        return []
    comments = []
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        for member in archive.infolist():
            part = _EXCEL_PART.fullmatch(member.filename)
            if part and (part[2] == "bin" or is_locked(member)):
                comments.append(Comment())
            elif part:
                comments += _in_excel(decode(archive.read(member)))
            elif member.filename == "content.xml" and not is_locked(member):
                comments += [Comment() for _ in _OPEN_DOCUMENT_START.finditer(decode(archive.read(member)))]
    return comments


def is_locked(member: zipfile.ZipInfo) -> bool:
    """Whether a password is needed to unpack it."""
    return bool(member.flag_bits & 1)


def _in_excel(xml: str) -> list[Comment]:
    _, *pieces = _EXCEL_START.split(xml)
    rows, bodies = pieces[::2], pieces[1::2]
    return [
        Comment(int(row), html.unescape(_TAG.sub("", body))) for row, body in zip(rows, bodies, strict=True)
    ]
