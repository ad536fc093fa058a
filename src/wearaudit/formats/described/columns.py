"""A table's columns by the names that a description uses, in wearaudit's units."""

import re
import unicodedata
from fnmatch import translate
from functools import lru_cache

import polars as pl

from wearaudit.formats import names
from wearaudit.formats.described.description import VendorColumn
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Stack
from wearaudit.formats.tables import values

PART_OF_A_DAY = "part of a day"
_BRACKETS = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]\s*$")
# What each unit is multiplied by, for the measures whose names end in the given word.
_FACTORS: dict[str, dict[str, float]] = {
    "minutes": {"ms": 1 / 60_000, "s": 1 / 60, "min": 1, "h": 60, PART_OF_A_DAY: 1},
    "distance": {"cm": 1e-5, "m": 1e-3, "meters": 1e-3, "km": 1, "mi": 1.609344},
    "kg": {"g": 1e-3, "kg": 1, "lb": 0.45359237, "lbs": 0.45359237, "st": 6.35029318},
    "cm": {"cm": 1, "m": 100, "in": 2.54, "inches": 2.54, "ft": 30.48},
}
# Units of time are converted in other columns too, so that every vendor's durations are minutes.
_TIME_UNITS = ("ms", "s", "min")
_DURATION = re.compile(r"(?P<what>.+?)(?:_duration)?(?:_in)?_(?P<unit>ms|seconds)")


def split_unit(name: str) -> tuple[str, str]:
    """A column's name without what it has in brackets, and that."""
    name = unicodedata.normalize("NFKC", name)
    found = _BRACKETS.search(name)
    return (name[: found.start()], names.key(found[1])) if found and found.start() else (name, "")


@lru_cache(maxsize=2**12)
def _patterns(wanted: str) -> list[re.Pattern[str]]:
    return [re.compile(translate("*".join(map(names.key, name.split("*"))))) for name in wanted.split("|")]


@lru_cache(maxsize=2**14)
def places_of(header: tuple[str, ...], wanted: str) -> tuple[int, ...]:
    """The columns that a description's names stand for, in the order of those names."""
    places: list[int] = []
    for pattern in _patterns(wanted) if wanted else []:
        exact = [i for i, name in enumerate(header) if name and pattern.match(names.key(name))]
        places += exact or [
            i for i, name in enumerate(header) if pattern.match(names.key(split_unit(name)[0]))
        ]
    return tuple(dict.fromkeys(places))


class Columns:
    """Reads columns, and keeps track of those that have been read."""

    def __init__(self, stack: Stack, log: Log) -> None:
        self.stack, self.log = stack, log
        self.used: set[int] = set()

    def take(self, wanted: str) -> tuple[int, ...]:
        """The places of these columns, which now count as read."""
        places = places_of(self.stack.header, wanted)
        self.used.update(places)
        return places

    def fields(self, wanted: str) -> set[int]:
        """The places of these columns, and of the fields of nested records that are called so."""
        inner = tuple(name.rpartition(".")[2] for name in self.stack.header)
        return {*places_of(self.stack.header, wanted), *places_of(inner, wanted)}

    def take_fields(self, wanted: str) -> list[int]:
        """Those of `fields` that are left, which now count as read."""
        places = sorted(self.fields(wanted).intersection(self.left()))
        self.used.update(places)
        return places

    def left(self) -> list[int]:
        """The filled columns that have not been read."""
        return [i for i, column in enumerate(self.stack.columns) if i not in self.used and column.count()]

    def cells(self, wanted: str) -> pl.Series | None:
        """Each row's first filled cell among these columns, or None if the table has none of them."""
        columns = [self.stack.columns[place] for place in self.take(wanted)]
        if len(columns) < 2:
            return columns[0] if columns else None
        return pl.select(pl.coalesce([column.cast(pl.String) for column in columns])).to_series()

    def text(self, wanted: str) -> pl.Series | None:
        cells = self.cells(wanted)
        if cells is None:
            return None
        return cells.cast(pl.String).str.strip_chars().replace("", None)

    def match(self, wanted: str, pattern: str) -> pl.Series | None:
        """Whether each cell is what the pattern says, in any letter case."""
        text = self.text(wanted)
        return None if text is None else text.str.contains(rf"(?i)^(?:{pattern})(?:\.0)?$").fill_null(False)

    def measure(self, name: str, source: str | VendorColumn) -> pl.Series | None:
        """A described measure, or None if the table lacks its columns."""
        column = VendorColumn(source) if isinstance(source, str) else source
        terms: list[pl.Series] = []
        for term in column.names.split("+"):
            if choices := [self._converted(name, place, column.unit) for place in self.take(term)]:
                terms.append(pl.select(pl.coalesce(choices)).to_series().alias(str(len(terms))))
        if len(terms) < 2:
            return terms[0] if terms else None
        filled = pl.any_horizontal(pl.all().is_not_null())
        return pl.DataFrame(terms).select(pl.when(filled).then(pl.sum_horizontal(pl.all()))).to_series()

    def undescribed(self, place: int) -> tuple[str, pl.Series]:
        """A name and the values of a column that the description does not know."""
        written = self.stack.header[place]
        bare, unit = split_unit(written)
        name = "_".join(names.words(written)) or "unnamed"
        if unit in _TIME_UNITS and "heart" not in name:
            name = "_".join(names.words(bare)).removesuffix("_duration") + "_minutes"
        elif (duration := _DURATION.fullmatch(name)) and not re.search("timestamp|offset|hrv|rmssd", name):
            name, unit = f"{duration['what']}_minutes", "ms" if duration["unit"] == "ms" else "s"
        else:
            unit = ""
        self.used.add(place)
        return name, self._converted(name, place, unit, described=False)

    def _converted(self, name: str, place: int, unit: str, *, described: bool = True) -> pl.Series:
        """A described measure is all numbers or all labels. Text among its numbers is damage, and no category."""
        written = self.stack.header[place]
        (column,) = values.convert(self.stack, {name: place}, self.log)
        if not column.count():
            return column.cast(pl.Float64)
        if not unit and (column.dtype == pl.Float64 or not described or not _has_numbers(column)):
            return column
        values.check_numbers(self.stack, place, column)
        factors = _FACTORS[name.rpartition("_")[2]]
        factor = factors.get(split_unit(written)[1], factors[unit])
        if factor > 0.1:
            return column * factor
        # NumPy's division keeps 6100 m at 6.1 km, where multiplying by 0.001, as polars does, would not.
        return pl.Series(name, column.to_numpy() / round(1 / factor), nan_to_null=True)


def _has_numbers(text: pl.Series) -> bool:
    return text.cast(pl.Float64, strict=False).count() > 0
