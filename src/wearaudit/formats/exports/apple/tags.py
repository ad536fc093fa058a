"""An XML stream as batches of tags.

XML allows no "<" inside a tag, so splitting there is exact, and polars can then search a batch of tags at once.
No XML parser is involved: nothing that a file declares is ever expanded or fetched, and the invalid DTDs, control
characters and repeated attributes of some iOS versions do no harm.
"""

import html
import re
from collections.abc import Iterator

import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.formats.storage.entries import FileEntry

ROOT = "HealthData"
BATCH = 4 * 2**20
_LONGEST = 16 * 2**20
_HIDDEN = ((b"<!--", b"-->"), (b"<![CDATA[", b"]]>"))
_ATTRIBUTE = re.compile(r'([\w:.-]{1,200})\s*=\s*"([^"]*)"')
_SINGLE = re.compile(rb"""\s*=\s*(?:"([^"<]*)"|'([^'<]*)')""")
_LOOSE = re.compile(rb"""startDate(?:\s|=[^"])|<Me\s+\w+(?:\s|=[^"])""")


def batches(entry: FileEntry) -> Iterator[pl.Series]:
    """The tags without their "<", in order. Each has the text up to the next tag after it."""
    rest = b""
    with entry.open() as stream:
        while block := stream.read(BATCH):
            whole, rest = _cut(rest + block)
            if len(rest) > _LONGEST:
                raise InputError(f"{entry} has a tag or comment of over 16 MB, the limit. Export it again.")
            yield _split(whole, entry)
    yield _split(rest if rest.rstrip().endswith(b">") else b"", entry)


def attribute(name: str) -> pl.Expr:
    """No name that is asked for ends another, and a search without groups takes half the time."""
    return pl.col("tag").str.extract(f'{name}="[^"]*"', 0).str.strip_prefix(f'{name}="').str.strip_suffix('"')


def named(name: str) -> pl.Expr:
    """Whether a tag opens this element."""
    return pl.col("tag").str.contains(rf"^{name}[ \t\r\n/>]")


def attributes(tag: str) -> dict[str, str]:
    return {name: html.unescape(value) for name, value in _ATTRIBUTE.findall(tag)}


def _cut(data: bytes) -> tuple[bytes, bytes]:
    """The complete tags without comments, and what must wait for the next block."""
    pieces, at = [], 0
    # One byte is found much faster than two, and this one is rare.
    mark = data.find(b"!", 1)
    while mark > 0:
        start = mark - 1
        if closer := next((closer for opener, closer in _HIDDEN if data.startswith(opener, start)), None):
            pieces.append(data[at:start])
            end = data.find(closer, start + 4)
            if end < 0:
                return b"".join(pieces), data[start:]
            at = end + len(closer)
        mark = data.find(b"!", max(at, mark) + 1)
    last = max(data.rfind(b"<"), at)
    return b"".join([*pieces, data[at:last]]), data[last:]


def _split(data: bytes, entry: FileEntry) -> pl.Series:
    if _LOOSE.search(data, 0, 2**16):
        # Apple writes name="value", but a program that rewrote the file need not.
        data = _SINGLE.sub(lambda m: b'="%s"' % (m[1] or m[2] or b"").replace(b'"', b"&quot;"), data)
    try:
        # The CSV reader splits text twice as fast as any string function.
        frame = pl.read_csv(
            b"?" + data,
            has_header=False,
            eol_char="<",
            separator="\0",
            quote_char=None,
            schema={"tag": pl.String},
            truncate_ragged_lines=True,
        )
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{entry} is not UTF-8 text, as Apple writes it. Export it again.") from error
    return frame["tag"].fill_null("")
