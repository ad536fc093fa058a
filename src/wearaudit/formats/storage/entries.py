"""A file on disk or inside a zip, read in one way. Nothing is ever extracted."""

import io
import lzma
import stat
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import IO

from wearaudit.data.errors import InputError
from wearaudit.formats.storage import files, limits, text

# zipfile raises RuntimeError for a password or an unknown method, and the rest for damage.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, KeyError, ValueError)
HEAD = 4_096  # bytes, which hold the header of every format that is recognised by its content
_HEADING_LINES = 12  # a vendor's mark spans six at most, and a user may have added as many above it
TEXT_TABLES = (".csv", ".tsv", ".tab", ".txt")
_SMALL_TABLE = 2**15  # bytes: a year or two of one person's days
# The zips that lead to the member last read, from the outermost in. None unless `kept_open` is in force.
_OPEN: ContextVar[list[tuple[object, zipfile.ZipFile]] | None] = ContextVar("open zips", default=None)


@dataclass(frozen=True)
class FileEntry:
    """A file on disk or in a zip. A format needs only `path`, `opening`, `read` and `open`.

    `members` leads from `file` through one zip after another. `member_head` holds a member's first bytes.
    """

    file: Path
    members: tuple[str, ...] = ()
    member_size: int = 0
    member_head: bytes = field(default=b"", compare=False)

    @cached_property
    def path(self) -> Path:
        """Where it would lie if zips were folders."""
        if not self.members:
            return self.file
        return self.file.joinpath(*(name for member in self.members for name in _names(member)))

    def __str__(self) -> str:
        return str(self.path)

    def size(self) -> int:
        with _errors(self):
            return self.member_size if self.members else self.file.stat().st_size

    def head(self) -> bytes:
        if self.members:
            return self.member_head
        with self.open() as stream:
            return stream.read(HEAD)

    @cached_property
    def opening(self) -> str:
        """The first lines, to recognise a format by. A pipe or a broken link has none."""
        if self.small_text is not None:
            return self.small_text[:HEAD]
        head = self.head() if self.members or self.file.is_file() else b""
        if self.lower_path.endswith(".gz"):
            with suppress(zlib.error):  # Whichever reader takes the file says that it is damaged.
                head = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(head, HEAD)
        return text.decode(head)

    @cached_property
    def small_text(self) -> str | None:
        """All the text of a small table on disk, so that thousands of them are read and decoded only once."""
        if self.members or not self.lower_path.endswith(TEXT_TABLES):
            return None
        try:
            status = self.file.stat()
            is_small = stat.S_ISREG(status.st_mode) and status.st_size <= _SMALL_TABLE
            return text.decode(self.file.read_bytes()) if is_small else None
        except OSError:
            return None  # Reading it the general way names the cause.

    @cached_property
    def table_opening(self) -> str:
        """The opening of a text table, and "" for any other file."""
        return self.opening if self.lower_path.removesuffix(".gz").endswith(TEXT_TABLES) else ""

    @cached_property
    def heading(self) -> str:
        """The first lines of a text table, which are far quicker to search than its opening."""
        return "\n".join(self.table_opening.split("\n", _HEADING_LINES)[:_HEADING_LINES])

    @cached_property
    def lower_path(self) -> str:
        """The path in lower case with "/" between its names, to match patterns against."""
        return self.path.as_posix().lower()

    @cached_property
    def letters(self) -> str:
        """The very first lines in lower case, without what parts the words of a name."""
        return self.opening[:1_024].lower().replace("_", "").replace(" ", "").replace("-", "")

    def light(self) -> "FileEntry":
        """Without the bytes that were read to recognise it, for a loader to hold."""
        return replace(self, member_head=b"")

    def read(self) -> bytes:
        """All of its bytes."""
        with self.open() as stream:
            return stream.read()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """A stream of its bytes, for use in a `with` block."""
        with _errors(self), ExitStack() as stack:
            files.check_file(self.file)
            if not self.members:
                yield stack.enter_context(self.file.open("rb"))
                return
            zips = _OPEN.get()
            if zips is None:
                zips = []
                stack.callback(_close, zips, 0)
            for depth in range(len(self.members)):
                key = (self.file, self.members[:depth])
                if depth >= len(zips) or zips[depth][0] != key:
                    _close(zips, depth)
                    # A zip's index is at its end, and seeking in a compressed stream unpacks it again.
                    data = io.BytesIO(zips[-1][1].read(self.members[depth - 1])) if depth else self.file
                    zips.append((key, zipfile.ZipFile(data)))
            yield stack.enter_context(zips[len(self.members) - 1][1].open(self.members[-1]))


@contextmanager
def kept_open() -> Iterator[None]:
    """Keep a zip open from one member to the next. An export has thousands, and each would read its index anew."""
    zips: list[tuple[object, zipfile.ZipFile]] = []
    token = _OPEN.set(zips)
    try:
        yield
    finally:
        _OPEN.reset(token)
        _close(zips, 0)


def _close(zips: list[tuple[object, zipfile.ZipFile]], keep: int) -> None:
    while len(zips) > keep:
        zips.pop()[1].close()


def list_entries(paths: Iterable[Path]) -> Iterator[FileEntry]:
    """The files, with each zip replaced by its members."""
    for path in paths:
        entry = FileEntry(path)
        yield from members(entry) if files.is_zip(path.name) else [entry]


def members(entry: FileEntry) -> list[FileEntry]:
    """The files in a zip, whatever its suffix."""
    with _errors(entry, zipped=True), entry.open() as stream:
        whole = io.BytesIO(stream.read()) if entry.members else stream
        return list(_members(entry, whole, _Budget(entry.path, entry.size())))


@dataclass
class _Budget:
    """What a zip holds, with the zips inside it. zipfile never yields more than a member's stated size."""

    path: Path
    packed: int
    unpacked: int = 0
    count: int = 0

    def spend(self, member: zipfile.ZipInfo) -> None:
        self.unpacked += member.file_size
        self.count += 1
        if member.file_size > limits.FILE_BYTES:
            cause = f"holds a file of over {limits.FILE_BYTES // 2**30} GB"
        elif self.unpacked > max(limits.ALWAYS_UNPACKED, limits.EXPANSION * self.packed):
            cause = f"expands to over {limits.EXPANSION} times its size"
        elif self.count > limits.FILES:
            cause = f"holds over {limits.FILES:,} files"
        else:
            return
        raise InputError(f"{self.path} {cause}, which is the limit. Unpack it and give the folder.")


def _members(parent: FileEntry, stream: IO[bytes], budget: _Budget) -> Iterator[FileEntry]:
    if len(parent.members) >= limits.ZIP_DEPTH:
        raise InputError(f"{parent} lies within {limits.ZIP_DEPTH} zips, the limit. Unpack the outer one.")
    with zipfile.ZipFile(stream) as archive:
        listed = {member.filename: member for member in archive.infolist()}
        for member in listed.values():
            budget.spend(member)
        for name, member in sorted(listed.items()):
            if member.is_dir() or not _names(name):
                continue
            entry = FileEntry(parent.file, (*parent.members, name), member.file_size)
            with _errors(entry), archive.open(member) as inner:
                if files.is_zip(name):
                    yield from _members(entry, io.BytesIO(inner.read()), budget)
                else:
                    yield FileEntry(entry.file, entry.members, member.file_size, inner.read(HEAD))


def _names(member: str) -> list[str]:
    return [name for name in member.replace("\\", "/").split("/") if name not in ("", ".", "..")]


@contextmanager
def _errors(entry: FileEntry, *, zipped: bool = False) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise files.unreadable(entry.path, error) from error
    except _ZIP_ERRORS as error:
        if not (zipped or entry.members):
            raise
        raise InputError(
            f"{entry} cannot be unpacked: the zip is damaged or locked with a password. "
            "Copy it again, or unpack it and give the folder."
        ) from error
