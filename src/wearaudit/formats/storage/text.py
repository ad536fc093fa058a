"""Bytes to text."""

import chardet

# Unicode, and what Windows writes in Western Europe and the Americas. A table has too few words to tell other
# code pages from that one: given them too, chardet misread such everyday cells as "año" and "Größe".
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def encoding_of(data: bytes) -> str:
    return chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"] or "utf-8"


def decode(data: bytes) -> str:
    """`data` may be the beginning of a file, and end within a character."""
    return data.decode(encoding_of(data), errors="replace")
