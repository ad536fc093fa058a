"""Paths to the files under them."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from wearaudit.data.errors import InputError
from wearaudit.formats.storage import limits

_LITTER = {"__macosx", "__pycache__", ".ds_store", "thumbs.db", "desktop.ini"}
_TOOL_FOLDERS = {".git", ".hg", ".svn", ".dvc", ".venv"}
_NEVER_DATA = {*_LITTER, "report.html", "results.json"}
_PAPERWORK = re.compile(
    r"(info|sources?|sha\d*sums|md5sums|changelog|changes|citation|authors|notice|(licen[cs]e|copying)([-_].*)?)"
    r"(\.txt)?|.*read[-_ ]?me.*\.(txt|html?|pdf|docx?)|readme"
    r"|.*(codebook|dictionary)([-_ ][-_\d]+)?\.\w+|datapackage\.json"
    r"|.*\.(md|rst|cff|bib|py|r|rmd|m|sh)",
    re.IGNORECASE,
)


def find_files(paths: Sequence[Path]) -> list[Path]:
    """Every file once, in an order that does not depend on that of `paths`. A tool's folder counts as one file."""
    found: list[Path] = []
    seen: set[str] = set()
    for path in sorted(paths):
        try:
            if not path.exists():
                raise InputError(f"{path} does not exist. Check the path.")
            for file in _walk(path, os.path.realpath(path), seen, depth=0):
                found.append(file)
                if len(found) > limits.FILES:
                    raise InputError(f"{path} holds over {limits.FILES:,} files. Name the study's folder.")
        except OSError as error:
            raise unreadable(error.filename or path, error) from error
    return sorted(found, key=lambda file: file.parts)


def unreadable(path: Path | str, error: OSError) -> InputError:
    return InputError(
        f"{path} cannot be read: {error.strerror or error}. Check the file and its permissions."
    )


def check_file(path: Path) -> None:
    size = path.stat().st_size
    if not path.is_file():
        raise InputError(f"{path} is not a regular file. Save the table to a file first.")
    if size > limits.FILE_BYTES and not is_zip(path.name):
        raise InputError(f"{path} is over {limits.FILE_BYTES // 2**30} GB, the limit. Split it into files.")


def may_be_data(name: str) -> bool:
    return not name.startswith((".", "~$")) and name.lower() not in _NEVER_DATA


def is_litter(name: str) -> bool:
    """Whether a file or folder is one that systems and editors leave about, such as a lock file."""
    return name.startswith(("._", "~$", ".~lock.")) or name.lower() in _LITTER


def is_tool_folder(name: str) -> bool:
    return name in _TOOL_FOLDERS


def is_paperwork(name: str) -> bool:
    """Whether the name is that of a licence, a read-me file, a codebook or a program."""
    return _PAPERWORK.fullmatch(name) is not None


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip") and not is_litter(name.rpartition("/")[2])


def without_zip(name: str) -> str:
    return name[:-4] if is_zip(name) else name


def common_folder(paths: Sequence[Path]) -> Path:
    folders = [absolute(path if path.is_dir() or is_zip(path.name) else path.parent) for path in paths]
    try:
        return Path(os.path.commonpath(folders))
    except ValueError:  # Windows paths on different drives.
        return Path(folders[0].anchor)


def absolute(path: Path) -> Path:
    """The full path with its links kept, since a link's name may be the person's."""
    if path.is_absolute() and ".." not in path.parts:
        return path
    return Path(os.path.normpath(path.absolute()))


def below(path: Path, root: Path) -> tuple[str, ...]:
    """The names that lead from `root` to `path`."""
    depth = len(root.parts)
    return path.parts[depth:] if path.parts[:depth] == root.parts else path.parts[1:]


@lru_cache(maxsize=2**14)
def stem(name: str) -> str:
    return Path(name[:-3] if name.lower().endswith(".gz") else name).stem


def _walk(path: Path, real: str, seen: set[str], depth: int) -> Iterator[Path]:
    """`real` is the path with its links resolved, by which a file or folder is known when it is met again."""
    if real in seen:
        return
    seen.add(real)
    if not path.is_dir() or (depth and is_tool_folder(path.name)):
        yield path
        return
    if depth > limits.FOLDER_DEPTH:
        raise InputError(f"{path} lies over {limits.FOLDER_DEPTH} folders deep. Name the study's folder.")
    for child in sorted(os.scandir(path), key=lambda child: child.name):
        resolved = (
            os.path.realpath(child) if child.is_symlink() else real.rstrip(os.sep) + os.sep + child.name
        )
        yield from _walk(path / child.name, resolved, seen, depth + 1)
