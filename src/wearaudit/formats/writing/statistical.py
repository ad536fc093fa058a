"""A release's tables as files of SPSS, Stata or SAS, through pyreadstat."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.study import DAY
from wearaudit.formats.sheets.statistical import EPOCH_1960, NAME_ENDS, RELEASE_LABEL, SPSS_EPOCH
from wearaudit.formats.storage.libraries import library
from wearaudit.formats.writing.files import Dialect, Field

# Stata and SAS allow 32 characters. SPSS allows 64, but a name should be the same in all three.
_LONGEST_NAME = 32
_CODE = re.compile(r"-?\d{1,9}")
_RESERVED = re.compile(
    r"all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with|byte|double|float|if|in|int|long|str(\d+|l)|using",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Package:
    """`epoch` is the seconds from its day 0 to 1970, and a label has at most `longest_label` bytes.

    A date, a date with a time and a time of day each have a display format, and the seconds in their unit.
    """

    name: str
    writer: str
    epoch: int
    longest_label: int
    date: tuple[str, float]
    datetime: tuple[str, float]
    time: tuple[str, float]
    labels_values: bool = True

    def write(self, frame: pl.DataFrame, fields: Sequence[Field], dialect: Dialect, path: Path) -> None:
        """Each variable's label is its meaning and unit, after its header where that is no name in the package."""
        pyreadstat = library("pyreadstat", f"Writing for {self.name}", "statistics")
        variables = _variable_names(fields)
        columns, displays, value_labels = [], {}, {}
        for variable, field, column in zip(variables, fields, frame, strict=True):
            if column.dtype.is_temporal():
                displays[variable], column = self._as_numbers(column)
            elif column.dtype != pl.String:
                column = column.cast(pl.Float64)
            if self.labels_values and (coded := _coded(column, field)):
                column, value_labels[variable] = coded
            columns.append(column.alias(variable))
        labels = [self._label(variable, field) for variable, field in zip(variables, fields, strict=True)]
        options = {"variable_value_labels": value_labels} if value_labels else {}
        try:
            getattr(pyreadstat, self.writer)(
                pl.DataFrame(columns),
                path,
                file_label=RELEASE_LABEL,
                column_labels=labels,
                variable_format=displays,
                **options,
            )
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
            raise InputError(
                f"{path.name} cannot be written for {self.name} ({error}). Use --format csv."
            ) from error

    def _as_numbers(self, column: pl.Series) -> tuple[str, pl.Series]:
        if column.dtype == pl.Time:
            (display, unit), milliseconds = self.time, column.to_physical() // 1_000_000
        else:
            display, unit = self.date if column.dtype == pl.Date else self.datetime
            milliseconds = column.dt.epoch("ms") + self.epoch * 1_000
        # NumPy's division is exact where the result is whole, and that of polars is not.
        return display, pl.Series(milliseconds.to_numpy() / round(unit * 1_000), nan_to_null=True)

    def _label(self, variable: str, field: Field) -> str | None:
        meaning = " ".join(filter(None, (field.meaning, field.unit and f"({field.unit})")))
        header = "" if variable == field.header or not field.header else field.header + NAME_ENDS
        if len(header.encode()) > self.longest_label:
            raise InputError(
                f"The name {field.header!r} is too long for {self.name}. Shorten it, or use --format csv."
            )
        label = f"{header} {meaning.replace(NAME_ENDS, ':')}".strip()
        return label.encode()[: self.longest_label].decode(errors="ignore") or None


SPSS = Package("SPSS", "write_sav", SPSS_EPOCH, 255, ("SDATE10", 1), ("DATETIME20", 1), ("TIME8", 1))
STATA = Package("Stata", "write_dta", EPOCH_1960, 80, ("%td", DAY), ("%tc", 1e-3), ("%tcHH:MM:SS", 1e-3))
SAS = Package(
    "SAS",
    "write_xport",
    EPOCH_1960,
    255,
    ("YYMMDD10.", DAY),
    ("DATETIME20.", 1),
    ("TIME8.", 1),
    labels_values=False,
)


def _coded(column: pl.Series, field: Field) -> tuple[pl.Series, dict[int, str]] | None:
    """Categories as the source's codes, with the labels of those that occur. No others may reach a release."""
    present = set(column.drop_nulls().unique()) if column.dtype == pl.String else set()
    codes = {label: int(code) for code, label in field.labels if label in present and _CODE.fullmatch(code)}
    if not present or len(set(codes.values())) < len(present):
        return None
    coded = column.replace_strict(codes, default=None, return_dtype=pl.Int32)
    return coded, {code: label for label, code in codes.items()}


def _variable_names(fields: Sequence[Field]) -> list[str]:
    """The headers as names of letters, digits and underscores that differ in more than letter case."""
    variables: list[str] = []
    for field in fields:
        plain = unicodedata.normalize("NFKD", field.header).encode("ascii", errors="ignore").decode()
        stem = re.sub(r"\W+", "_", plain).strip("_") or "unnamed"
        if not stem[0].isalpha() or _RESERVED.fullmatch(stem):
            stem = f"v_{stem}"
        variable, copy = stem[:_LONGEST_NAME].rstrip("_"), 1
        while variable.lower() in map(str.lower, variables):
            copy += 1
            variable = f"{stem[: _LONGEST_NAME - len(str(copy)) - 1]}_{copy}"
        variables.append(variable)
    return variables
