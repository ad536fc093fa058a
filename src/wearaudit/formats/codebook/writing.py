"""A study's account as a codebook, for the steward to correct."""

import math
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import astuple, dataclass, fields, replace
from pathlib import Path

import polars as pl

from wearaudit.data.account import SourceColumn, SourceTable
from wearaudit.data.errors import InputError
from wearaudit.data.spreadsheets import safe_csv
from wearaudit.data.study import Study
from wearaudit.formats.codebook import cells
from wearaudit.formats.codebook.book import numbered
from wearaudit.formats.study_columns import all_frames
from wearaudit.formats.tables.impossible import LIMITS

_MOST_FILES = 4  # that are listed one by one when they have the same columns


@dataclass(frozen=True)
class _CodebookRow:
    file: str
    name: str
    role: str
    type: str
    unit: str
    missing_codes: str
    range: str
    description: str
    labels: str
    fate: str


def check_codebook_target(path: Path) -> None:
    if path.suffix.lower() != ".csv":
        raise InputError(f"--write-codebook writes CSV, which any spreadsheet opens. Give {path.stem}.csv.")
    if path.exists():
        raise InputError(f"{path} exists, and may hold corrections. Give --write-codebook a new file's name.")


def write_codebook(study: Study, path: Path) -> None:
    """Write a row for each column into a new CSV file. It holds no id and no value but missing-value codes."""
    check_codebook_target(path)
    alike = defaultdict(list)
    for table in study.account.tables:
        alike[table.columns, table.shape == "export"].append(table)
    rows: dict[tuple[str, str], _CodebookRow] = {}
    for (columns, is_export), tables in alike.items():
        for file in [""] if is_export else _files(tables):
            for column, name in zip(columns, numbered(column.header for column in columns), strict=True):
                if column.header and not (is_export and column.role in ("person", "time")):
                    rows.setdefault((file, name), _row(file, replace(column, header=name), study))
    for column in study.account.device_columns:
        rows.setdefault(("", column.header), _row("", column, study))
    headings = [field.name.replace("_", " ") for field in fields(_CodebookRow)]
    frame = pl.DataFrame(list(map(astuple, rows.values())), dict.fromkeys(headings, pl.String), orient="row")
    path.parent.mkdir(parents=True, exist_ok=True)
    # The mark at its start tells a spreadsheet that it is UTF-8.
    with path.open("x", encoding="utf-8-sig", newline="") as file_out:
        file_out.write(safe_csv(frame.select(pl.all().replace("", None))))


def _files(tables: Collection[SourceTable]) -> list[str]:
    """The files' names, with wildcards if there are many."""
    exact = {f"{table.pattern} [{table.tab}]" if table.tab else table.pattern for table in tables}
    numbered = {re.sub(r"\d+", "*", name) for name in exact}
    last = {name.rpartition("/")[2] for name in numbered}
    return next((sorted(some) for some in (exact, numbered, last) if len(some) <= _MOST_FILES), ["*"])


def _row(file: str, column: SourceColumn, study: Study) -> _CodebookRow:
    stated = column.stated
    role = column.role
    if role == "measure" and study.attributes is not None and column.name in study.attributes.columns:
        role = "attribute"
    codes = stated.missing_codes
    if codes is None and column.missing_codes:
        codes = tuple(f"{code:.10g}" for code in column.missing_codes)
    return _CodebookRow(
        file=file,
        name=column.header,
        role=stated.role or role or "",
        type=stated.type or (column.type if column.fate == "audited" else ""),
        unit=stated.unit or column.unit,
        missing_codes=cells.spell_codes(codes),
        range=cells.spell_limits(stated.limits or _known_limits(column, study)),
        description=stated.description,
        labels=cells.spell_labels(stated.labels),
        fate=": ".join(filter(None, (column.fate, column.reason))),
    )


def _known_limits(column: SourceColumn, study: Study) -> tuple[float, float] | None:
    """What is possible for a known measure, if the study keeps to it. The study's own extremes are someone's."""
    name = column.name or ""
    limits = LIMITS.get(name)
    if limits is None or math.isinf(limits[1]) or column.divisor != 1:
        return None
    held = [frame[name] for frame in all_frames(study) if name in frame.columns]
    is_kept = all(values.dtype == pl.Float64 and values.is_between(*limits).all() for values in held)
    return limits if is_kept else None
