"""Rows that lack a time or a person: each is searched, and then kept as attributes, harmless or unseen."""

import numpy as np
import polars as pl

from wearaudit.data.arrays import Bools
from wearaudit.data.errors import InputError
from wearaudit.formats import names
from wearaudit.formats.identifiers import columns
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Ints, Stack, factorize
from wearaudit.formats.tables import dates, times
from wearaudit.formats.tables.values import MISSING

NO_PERSON = ("", "nan", "null", "n/a", "#n/a", "<na>")
_FOOTER_ROWS = 3  # in each file: a total, a mean and a remark
_SHOWN = 20  # rows that one note names


def dated_rows(stack: Stack, time: Ints, log: Log) -> tuple[Stack, Ints]:
    """The rows that have a time, for a table in which the others can say nothing that lasts."""
    keep = time != times.NO_TIME
    if keep.all():
        return stack, time
    leave_out(stack.keep(~keep), int(keep.sum()), "time", log)
    return stack.keep(keep), time[keep]


def has_person(column: pl.Series) -> Bools:
    labels, codes = factorize(column)
    return ~dates.tidy(labels).is_in(NO_PERSON).to_numpy()[codes]


def sort_undated(undated: Stack, dated: Stack, person: int | None, log: Log) -> Stack | None:
    """Of a table's rows with no time, those that describe people, as an enrolment form's do."""
    remarks = are_remarks(undated)
    if person is not None:
        nobody = ~has_person(undated.columns[person])
        # With neither person nor time, a few last rows are sums over everyone.
        remarks |= nobody & (np.sum(nobody & ~remarks) <= _FOOTER_ROWS * len(undated.sources))
        rest = ~remarks & ~nobody
    else:
        rest = ~remarks
    others = [i for i in range(len(dated.header)) if i != person]
    measured = np.any([np.zeros_like(rest), *(_varies(undated, dated, person, i) for i in others)], axis=0)
    # Where most people have one such row, its values are a baseline's, and not days that lost their date.
    owners = _owners(undated, person).filter(rest & measured)
    one_each = len(owners) > 1 and owners.n_unique() == len(owners)
    baseline = one_each and 2 * len(owners) >= _owners(dated, person).n_unique()
    describing = rest if baseline else rest & ~measured
    leave_out(undated.keep(~describing), len(dated.origin), "time", log, remarks[~describing])
    return undated.keep(describing) if describing.any() else None


def leave_out(dropped: Stack, kept: int | None, lacking: str, log: Log, remarks: Bools | None = None) -> None:
    """Search and account for rows that lack a time or a person. Beside `kept` others, many mean a fault."""
    remarks = are_remarks(dropped) if remarks is None else remarks
    unseen = np.flatnonzero(~remarks)
    tolerated = max(_FOOTER_ROWS * len(dropped.sources), kept / 4) if kept else 0
    if kept is not None and len(unseen) > tolerated:
        raise InputError(
            f"{dropped.place(int(unseen[0]))} has no {lacking}, like {len(unseen):,} rows in all. "
            f"Fill it in on every row, or name another column with --{lacking}."
        )
    columns.search_cells(dropped, log)
    written = np.flatnonzero(remarks & _count_filled(dropped).astype(bool))
    log.fates.rows(dropped.sources, dropped.origin[remarks], "harmless")
    text = f"{{n}} row(s) with no {lacking} that only sum up or remark on the others."
    log.add("left out", text, n=len(written), where=map(dropped.place, written[:_SHOWN].tolist()))
    log.fates.rows(dropped.sources, dropped.origin[unseen], "unseen")
    where = map(dropped.place, unseen[:_SHOWN].tolist())
    log.lose(f"{{n}} row(s) with values and no {lacking}.", n=len(unseen), where=where)


def _filled(column: pl.Series) -> Bools:
    if column.dtype != pl.String:
        return column.is_not_null().to_numpy()
    return (~column.str.strip_chars().str.to_lowercase().is_in(MISSING)).fill_null(False).to_numpy()


def _count_filled(stack: Stack) -> Ints:
    return np.sum([_filled(column) for column in stack.columns], axis=0)


def are_remarks(stack: Stack) -> Bools:
    """Which rows are blank, hold only an id, a date or a remark, give totals, or repeat the header."""
    filled = _count_filled(stack)
    summary, repeated, numbers = np.zeros((3, len(filled)), dtype=np.int64)
    for name, column in zip(stack.header, stack.columns, strict=True):
        column = column.to_physical() if column.dtype == pl.Duration else column
        text = dates.tidy(column.cast(pl.String)).fill_null("")
        summary += text.str.strip_suffix(":").is_in(times.SUMMARIES).to_numpy()
        repeated += (text == names.fold(name)).to_numpy() & bool(name)
        if not (names.is_person(name) or names.is_time(name)):
            numbers += dates.as_numbers(text).is_not_null().to_numpy()
    alone = (filled == 1) & (numbers == 0)
    return (filled == 0) | alone | (summary > 0) | (2 * repeated > filled)


def _owners(stack: Stack, person: int | None) -> pl.Series:
    return pl.Series(stack.origin) if person is None else stack.columns[person]


def _varies(undated: Stack, dated: Stack, person: int | None, place: int) -> Bools:
    """Which undated rows have a value in a column that changes from one of a person's dated rows to the next."""
    filled = _filled(undated.columns[place])
    if not filled.any():
        return filled
    pairs = pl.DataFrame({"person": _owners(dated, person), "value": dated.columns[place]})
    pairs = pairs.filter(_filled(dated.columns[place]))
    people = pairs["person"].n_unique()
    constant = pairs.is_empty() or (pairs.n_unique() == people and people < pairs.height)
    return np.zeros_like(filled) if constant else filled
