"""How much input is accepted. Each limit lies well above a real study and is checked before the work."""

from wearaudit.data.errors import InputError

FILES = 500_000
FOLDER_DEPTH = 32
ZIP_DEPTH = 3
FILE_BYTES = 8 * 2**30
COLUMNS = 5_000
CELLS = 1_000_000_000
SHEET_CELLS = 100_000_000
EXPANSION = 200
ALWAYS_UNPACKED = 64 * 2**20


def unpacked_bytes(packed: int) -> int:
    """The most that a compressed file of this size may expand to."""
    return min(FILE_BYTES, max(ALWAYS_UNPACKED, EXPANSION * packed))


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    if unpacked > unpacked_bytes(packed):
        raise InputError(
            f"{name} expands to more than {unpacked_bytes(packed) // 2**20:,} MB, the limit for a file of "
            "its size. Give it uncompressed; a table, as plain CSV or Parquet."
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    if columns > COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns; the limit is {COLUMNS:,}. "
            "Give a table with one row for each person and time."
        )
    if rows * columns > CELLS:
        raise InputError(f"{name} has more than {CELLS:,} cells, which is the limit. Split it into files.")
