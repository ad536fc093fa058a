"""Publish a release whole or not at all: it is built in a private draft folder, which is then renamed."""

import hashlib
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType

import msgspec
from filelock import FileLock, Timeout

from wearaudit.data.errors import InputError
from wearaudit.data.outputs import check_parent

REPORT_FILES = {"report.html", "results.json"}
_PREFIX = ".wearaudit-draft-"
_LOCK, _WORK = "lock", "work"
_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]

_Handler = Callable[[int, FrameType | None], object]
_open_folders: set[Path] = set()


class _Outcome(msgspec.Struct):
    """The one field of a protection's results.json that says whether a release goes with it."""

    released: bool


@contextmanager
def scratch(near: Path | None = None) -> Iterator[Path]:
    """An empty private folder, within `near` or the system's temporary folder, that does not outlive the block.

    It is removed on an error, Ctrl-C, SIGTERM and SIGHUP. One that SIGKILL left in `near` is removed now.
    """
    parent = near or Path(tempfile.gettempdir())
    _clear_abandoned(parent)
    with _handling(_ENDINGS, _remove_and_end, only_default=True):
        home = Path(tempfile.mkdtemp(dir=parent, prefix=_PREFIX))
        _open_folders.add(home)
        try:
            with FileLock(home / _LOCK):
                (home / _WORK).mkdir()
                yield home / _WORK
        finally:
            shutil.rmtree(home, ignore_errors=True)
            _open_folders.discard(home)


@contextmanager
def drafting(out: Path, inputs: Sequence[Path]) -> Iterator[Path]:
    """A draft folder, which becomes `out` when the block ends well and is otherwise removed."""
    out = out.resolve()
    _check(out, inputs)
    out.parent.mkdir(parents=True, exist_ok=True)
    with scratch(out.parent) as draft:
        yield draft
        _check(out, inputs)
        with _endings_put_off():
            try:
                _publish(draft, out)
            except KeyboardInterrupt:
                # Ctrl-C is not put off like the others, since polars has a handler that could not be put back.
                if out.exists() and draft.exists():
                    _publish(draft, out)
                raise


def checksums(folder: Path) -> dict[str, str]:
    """The SHA-256 of every file, by its path within the folder; or of one file, by its name."""
    sums = {}
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    if folder.is_file():
        paths, folder = [folder], folder.parent
    for path in paths:
        with path.open("rb") as file:
            sums[path.relative_to(folder).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return sums


def _publish(draft: Path, out: Path) -> None:
    if not out.exists():
        draft.rename(out)
        return
    # Moved in one by one, the release last, since `out` may be where the user's shell stands.
    for part in sorted(draft.iterdir(), key=lambda part: part.name == "release"):
        part.replace(out / part.name)


def _check(out: Path, inputs: Sequence[Path]) -> None:
    check_parent(out, "--out")
    if any(out.is_relative_to(path.resolve()) for path in inputs):
        raise InputError(
            f"{out} lies within the input, which is never changed. Choose another folder with --out."
        )
    if out.exists() and any(out.iterdir()) and not _holds_only_a_refusal(out):
        raise InputError(
            f"{out} is not empty, and nothing is ever overwritten. Choose a new folder with --out."
        )


def _holds_only_a_refusal(out: Path) -> bool:
    """The report of a run that wrote no release may be replaced, so that it can be run again with --accept-risk."""
    if {path.name for path in out.iterdir()} != REPORT_FILES:
        return False
    try:
        return not msgspec.json.decode((out / "results.json").read_bytes(), type=_Outcome).released
    except (OSError, msgspec.DecodeError, RecursionError):
        return False


def _clear_abandoned(parent: Path) -> None:
    """The system frees a lock when its process dies. The work folder is made only once the lock is held."""
    for home in parent.glob(f"{_PREFIX}*"):
        # Another user's folder cannot be opened, and is theirs to clear.
        with suppress(Timeout, OSError):
            if not home.is_symlink() and (home / _WORK).is_dir():
                FileLock(home / _LOCK).acquire(blocking=False).lock.release()
                shutil.rmtree(home)


def _remove_and_end(number: int, frame: FrameType | None) -> None:
    """End as the signal would have. Raising instead would wait for the threads that are still at work."""
    for home in list(_open_folders):
        shutil.rmtree(home, ignore_errors=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


@contextmanager
def _handling(numbers: Sequence[int], handler: _Handler, *, only_default: bool) -> Iterator[None]:
    """Handle signals for the length of the block. With `only_default`, a program's own handlers stay."""
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    # A handler that was not set from Python is shown as None, and could not be put back.
    before = {number: found for number in numbers if (found := signal.getsignal(number)) is not None}
    if only_default:
        before = {number: found for number, found in before.items() if found == signal.SIG_DFL}
    try:
        for number in before:
            signal.signal(number, handler)
        yield
    finally:
        for number, found in before.items():
            signal.signal(number, found)


@contextmanager
def _endings_put_off() -> Iterator[None]:
    """Put off SIGTERM and SIGHUP until the block is over."""
    received: list[int] = []
    with _handling(_ENDINGS, lambda number, _: received.append(number), only_default=False):
        yield
    for number in received:
        signal.raise_signal(number)
