"""A release's columns under the original's names and types, whoever wrote it."""

import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from wearaudit.data.study import Study, Table

_NUMBER = r"-?\d+(?:\.\d+)?"
_BAND = re.compile(rf"[\[(]?\s*({_NUMBER})\s*(?:-|\u2013|to|,|\.\.)\s*({_NUMBER})\s*[\])]?")
_OPEN_BAND = re.compile(
    rf"(?:[<>]=?|[\u2264\u2265]|under|over|below|above|up to)?\s*({_NUMBER})\s*(?:\+|(?:or|and) \w+)?"
)


def columns_of(study: Study) -> Iterator[pl.Series]:
    """Every measure, at each resolution from the coarsest, and then every attribute."""
    for table in study.tables:
        yield from table.frame.select(table.measures).get_columns()
    if study.attributes is not None:
        yield from study.attributes.drop("person").get_columns()


class ColumnNames:
    """Finds a study's column by its name there or in the source files, in any case and punctuation."""

    def __init__(self, study: Study) -> None:
        self.names = list(dict.fromkeys(column.name for column in columns_of(study)))
        headers = {c.header: c.name for c in study.account.columns() if c.name and c.name in self.names}
        self._exact = headers | {name: name for name in self.names}
        self._loose: dict[str, set[str]] = {}
        for spelling, name in self._exact.items():
            self._loose.setdefault(letters(spelling), set()).add(name)

    def find(self, spelling: str) -> str | None:
        """None if there is no such column, or if the spelling could be any of several."""
        if spelling in self._exact:
            return self._exact[spelling]
        alike = self._loose.get(letters(spelling), set())
        return next(iter(alike)) if len(alike) == 1 else None


def source_headers(study: Study) -> dict[str, str]:
    """What plain tables, and so their releases, call the columns that the study has renamed."""
    names = {column.name for column in columns_of(study)}
    headers: dict[str, str] = {}
    plain = [table for table in study.account.tables if table.shape == "plain"]
    for table in sorted(plain, key=lambda table: -(table.step or 0)):
        for column in table.columns:
            if column.name is not None and column.name in names:
                headers.setdefault(column.name, column.header)
    return {name: header for name, header in headers.items() if header != name}


def matched(release: Study, original: Study) -> tuple[Study, list[str]]:
    """The release with only the original's columns, named and typed as there; and which came as bands of numbers."""
    names = ColumnNames(original)
    models = {column.name: column for column in reversed(list(columns_of(original)))}
    banded: dict[str, None] = {}

    def match(frame: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        found: dict[str, pl.Series] = {}
        for column in frame.drop(keys).get_columns():
            name = names.find(column.name)
            if name is None or (name in found and column.name != name):
                continue
            if models[name].dtype == pl.String:
                column = _as_labels(column, models[name])
            elif column.dtype == pl.String and column.count():
                banded[name] = None
                column = _as_numbers(column)
            else:
                column = column.cast(pl.Float64)
            found[name] = column.alias(name)
        return frame.select(keys).with_columns(found.values())

    tables = tuple(Table(match(table.frame, ["person", "time"]), table.step) for table in release.tables)
    attributes = None if release.attributes is None else match(release.attributes, ["person"])
    return replace(release, tables=tables, attributes=attributes), list(banded)


def letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _label_key(label: str) -> str:
    label = label.strip().casefold()
    return repr(float(label)) if re.fullmatch(_NUMBER, label) else label


def _as_labels(column: pl.Series, model: pl.Series) -> pl.Series:
    """Spelled as in `model`. Labels such as "21" are read as numbers once the only "<19" among them is withheld."""
    known = set(model.drop_nulls().unique())
    spellings = {_label_key(label): label for label in sorted(known)}
    column = column.cast(pl.String)
    respelled = [label for label in column.drop_nulls().unique() if label not in known]
    return column.replace({label: spellings.get(_label_key(label), label) for label in respelled})


def _as_numbers(column: pl.Series) -> pl.Series:
    numbers = {text: _band_value(text) for text in column.drop_nulls().unique()}
    return column.replace_strict(numbers, default=None, return_dtype=pl.Float64)


def _band_value(text: str) -> float | None:
    """The middle of a band such as 30-39, or the one end of a band such as 80+."""
    text = text.strip().casefold()
    if band := _BAND.fullmatch(text):
        return (float(band[1]) + float(band[2])) / 2
    if end := _OPEN_BAND.fullmatch(text):
        return float(end[1])
    return None
