"""REDCap's exports, in which each repeating form has rows of its own below a person's other forms."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from wearaudit.data.account import Meaning
from wearaudit.formats import names
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Sheet, factorize, positional

_FORM = ("redcaprepeatinstrument", "repeatinstrument")
_BOOKKEEPING = re.compile(r"(redcap)?eventname|.*complete")


def adapt(sheet: Sheet, log: Log) -> list[Sheet]:
    """A sheet for each repeating form and one for the rest, each with only the columns that it fills."""
    keys = [names.key(name) for name in sheet.header]
    if not any(key.startswith("redcap") or key in _FORM for key in keys[1:]):
        return [sheet]
    stated = list(sheet.stated or [Meaning()] * len(keys))
    # The first field names the record, whatever it is called, unless a spreadsheet has numbered the rows before it.
    first = (
        next(i for i, key in enumerate(keys) if key.startswith("redcap") or key in (*_FORM, "eventname")) - 1
    )
    if first >= 0 and all(meaning.role != "person" for meaning in stated):
        stated[first] = replace(stated[first], role="person")
    sheet = replace(sheet, stated=tuple(stated))
    form = next((i for i, key in enumerate(keys) if key in _FORM), None)
    if form is None or not sheet.frame.to_series(form).count():
        return [sheet]
    log.add(
        "chosen", "The repeating forms of {n} REDCap export(s) are read apart.", where=[str(sheet.source)]
    )
    codes = factorize(sheet.frame.to_series(form))[1]
    return [_form(sheet, np.flatnonzero(codes == code), form) for code in np.unique(codes)]


def _form(sheet: Sheet, rows: np.ndarray[tuple[int], np.dtype[np.intp]], form: int) -> Sheet:
    cells = sheet.frame[rows]
    kept = [i for i, column in enumerate(cells) if i != form and _says_something(sheet.header[i], column)]
    return replace(
        sheet,
        header=tuple(sheet.header[i] for i in kept),
        frame=positional(cells.to_series(i) for i in kept),
        stated=tuple(sheet.stated[i] for i in kept),
        rows=rows,
    )


def _says_something(name: str, column: pl.Series) -> bool:
    """An event or a form's status that is the same in all rows does not."""
    constant = bool(_BOOKKEEPING.fullmatch(names.key(name))) and column.n_unique() == 1
    return column.count() > 0 and not constant
