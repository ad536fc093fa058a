"""The private part of a release: the key from pseudonyms to people, and the recipe."""

from pathlib import Path

import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.outputs import write_owner_only
from wearaudit.data.spreadsheets import safe_csv, unescape
from wearaudit.formats import names
from wearaudit.formats.sheets import general
from wearaudit.formats.storage.entries import FileEntry

_NUMBERS = {"own_share": pl.Float64(), "days_moved": pl.Int64(), "seconds_moved": pl.Float64()}
_REMEDY = "Give a table with the columns pseudonym and person, such as a release's private/key.csv."


def write_private(folder: Path, key: pl.DataFrame, recipe: str) -> None:
    """Make `folder`, for its owner alone, with key.csv and recipe.toml."""
    folder.mkdir(mode=0o700)
    write_owner_only(folder / "key.csv", safe_csv(key.sort("pseudonym", maintain_order=True)))
    write_owner_only(folder / "recipe.toml", recipe)


def read_key(path: Path) -> pl.DataFrame:
    """A key's `pseudonym` and `person` as text, and whichever it has of `own_share`, `days_moved`, `recording`
    and `seconds_moved`. A pseudonym has a row for each of its recordings, and never stands for two people."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. {_REMEDY}")
    if general.format_of(path) is None:
        raise InputError(f"{path} is not a table. {_REMEDY}")
    sheet = general.read_table(FileEntry(path))
    columns = {
        "_".join(names.words(header)): cells.cast(pl.String).str.strip_chars().replace("", None)
        for header, cells in zip(sheet.header, sheet.frame, strict=True)
    }
    if missing := [name for name in ("pseudonym", "person") if name not in columns]:
        raise InputError(f"{path} has no column {missing[0]}. {_REMEDY}")
    wanted = [name for name in ("pseudonym", "person", "recording", *_NUMBERS) if name in columns]
    key = pl.DataFrame({name: columns[name] for name in wanted})
    key = key.filter(pl.any_horizontal(pl.all().is_not_null())).select(unescape(pl.all()))
    key = key.with_columns(_numbers(key[name], path) for name in _NUMBERS if name in columns)
    _check_pairs(key, path)
    return key


def _numbers(cells: pl.Series, path: Path) -> pl.Series:
    numbers = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    typed = numbers.cast(_NUMBERS[cells.name], strict=False)
    wrong = cells.is_not_null() & (typed.ne_missing(numbers) | ~numbers.is_finite().fill_null(False))
    if wrong.any():
        kind = "a whole number" if typed.dtype.is_integer() else "a number"
        raise InputError(f"{path}: {cells.filter(wrong)[0][:60]!r} in column {cells.name} is not {kind}.")
    return typed


def _check_pairs(key: pl.DataFrame, path: Path) -> None:
    if key["pseudonym"].has_nulls():
        raise InputError(f"{path} has a row with no pseudonym. Fill it in, or remove the row.")
    pairs = key.select("pseudonym", "person").unique()
    shared = pairs["pseudonym"].filter(pairs["pseudonym"].is_duplicated())
    if len(shared):
        raise InputError(f"{path} gives the pseudonym {shared[0]!r} to several people. Keep one of them.")
