"""What is known of people without a date: from tables of participants, and from the headers of their files."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from wearaudit.data.account import VISITS, SourceColumn
from wearaudit.data.arrays import Bools
from wearaudit.data.errors import InputError
from wearaudit.formats import names
from wearaudit.formats.codebook.applying import person_of, stated_as
from wearaudit.formats.fates import Span
from wearaudit.formats.identifiers import columns, rules
from wearaudit.formats.notes import Log
from wearaudit.formats.persons.ids import clean_id, links
from wearaudit.formats.persons.person_column import given_column
from wearaudit.formats.sheets.sheet import Stack, factorize
from wearaudit.formats.tables import dates, impossible, measures, rows, spelling, unowned, values, visits
from wearaudit.formats.tables.labels import respellings

Traits = Mapping[str, str | float | None]
_TRAITS = {"age", "sex", "gender", "height", "ethnicity", "race", "education", "birth", "dob", "handedness"}
_SEVERAL = "Columns with several values for a person and no time"
_MOST_VISITS = 100  # Each gives an attribute, and more are a diary's entries.


def describes_people(stack: Stack) -> bool:
    """Whether a table has one row for each person and says what they are like, so that its dates are no diary."""
    if not any(_TRAITS & set(names.words(name)) or rules.by_name(name) == "name" for name in stack.header):
        return False
    if any(names.canonical(name) in ("steps", "calories", "heart_rate") for name in stack.header):
        return False
    pairs = zip(stack.header, stack.columns, strict=True)
    ids = [column.drop_nulls() for name, column in pairs if names.is_person(name) and column.count()]
    # Ids may have any name; they are then text, and no dates.
    ids = ids or [
        c for c in stack.columns if c.dtype == pl.String and c.str.contains(r"^\pL+[-_ ]?\d+$").all()
    ]
    return bool(ids) and len(ids[0]) > 1 and ids[0].is_unique().all()


def to_attributes(
    stacks: Sequence[Stack],
    headers: Sequence[tuple[str, Traits]],
    known: Collection[str],
    wanted: str | None,
    taken: Collection[str],
    log: Log,
) -> pl.DataFrame | None:
    """One row for each of the `known` people. `headers` name their person; `taken` are the measures' names."""
    found: dict[str, dict[str, set[str | float]]] = defaultdict(lambda: defaultdict(set))
    spelling: dict[str, str] = {}
    link = _match({person for person, _ in headers}, known)
    headers = [(link.get(person, person), traits) for person, traits in headers]
    for person, traits in [*(row for stack in stacks for row in _rows(stack, known, wanted, log)), *headers]:
        for name, value in traits.items():
            if value is not None and value != "" and person in known:
                found[spelling.setdefault(names.fold(name), name)][person].add(value)
    if not found:
        return None
    ids, used = sorted(known), set(map(names.fold, taken))
    frame = pl.DataFrame({"person": ids})
    for name in sorted(found, key=names.order):
        disputed = [person for person, given in found[name].items() if len(given) > 1]
        text = "{n} attribute value(s) given twice and differently; the highest is kept ({columns})."
        log.add("repaired", text, n=len(disputed), columns=[name], where=disputed)
        labelled = any(isinstance(value, str) for given in found[name].values() for value in given)
        cells = {
            person: max(str(v).removesuffix(".0") for v in given) if labelled else max(map(float, given))
            for person, given in found[name].items()
        }
        label = f"{name}_profile" if names.fold(name) in used else name
        log.fates.rename_attribute(name, label)
        column = pl.Series(label, [cells.get(p) for p in ids], dtype=pl.String if labelled else pl.Float64)
        frame = frame.with_columns(column)
    log.add("chosen", "Attributes of people, which have no date: {columns}.", columns=frame.columns[1:])
    return frame


def _rows(stack: Stack, known: Collection[str], wanted: str | None, log: Log) -> list[tuple[str, Traits]]:
    numbered = visits.find_visits(stack, set(map(names.fold, stated_as(stack.like, "time"))))
    place, owners = _owners(stack, known, person_of(stack.like, wanted), by_visit=numbered is not None)
    if not any(owners):
        unowned.leave_out(stack, known, log)
        return []
    if place is not None:
        log.fates.declare(stack, place, SourceColumn("", "audited", "person", "person"))
    places = [i for i in range(len(stack.header)) if i != place and stack.columns[i].count()]
    places = _without_identifiers(stack, places, owners, log)
    keep = np.array([bool(owner) for owner in owners])
    _declare_rows(stack, owners, keep, log)
    person = pl.Series([owner for owner in owners if owner], dtype=pl.String)
    visit = _visit_labels(numbered, person, keep)
    stack = stack.keep(keep)
    if numbered and visit is not None:
        places = [i for i in places if i != numbered.visit_place]
        log.fates.declare(
            stack, numbered.visit_place, SourceColumn("", "audited", "time", time_format=VISITS)
        )
        log.fates.timing(stack, "by visit", numbered.visits)
    kept: dict[str, pl.Series] = {}
    for name, i in zip(names.measure_names([stack.header[i] for i in places]), places, strict=True):
        kept |= _attributes(stack, name, i, person, visit, log)
    cells = {name: column.to_list() for name, column in kept.items()}
    return [
        (owner, {name: column[row] for name, column in cells.items()}) for row, owner in enumerate(person)
    ]


def _without_identifiers(stack: Stack, places: list[int], owners: list[str | None], log: Log) -> list[int]:
    hidden = columns.take(stack, places, log, factorize(pl.Series(owners, dtype=pl.String))[1])
    for i in places:
        name = stack.header[i]
        if i in hidden or stack.meaning(i).role in (*columns.QUANTITIES, "person"):
            continue
        # Another id of the same people is a key to them, and no attribute.
        if names.is_person(name) and names.key(name) != "studyid":
            log.finds.add("subject field", name, stack.columns[i], stack.where)
            log.fates.column(stack, i, "identifier", "identifier")
            hidden.add(i)
        elif measures.is_counter(name):
            log.fates.column(stack, i, "harmless", "drop", reason="It only numbers the records.")
            hidden.add(i)
    return [i for i in places if i not in hidden]


def _declare_rows(stack: Stack, owners: list[str | None], keep: Bools, log: Log) -> None:
    log.fates.rows(stack.sources, stack.origin[keep], "audited")
    for source in np.unique(stack.origin[keep]).tolist():
        here = slice(*np.searchsorted(stack.origin, [source, source + 1]))
        log.fates.span(stack.sources, source, Span(None, tuple(sorted({o for o in owners[here] if o}))))
    # They were searched, and there is no wearable record to which they could lead.
    strangers = np.array([owner == "" for owner in owners])
    log.fates.rows(stack.sources, stack.origin[strangers], "harmless")
    text = "{n} row(s) of attributes for people with no measurements."
    log.add("left out", text, n=int(strangers.sum()), where=stack.where)
    if (nobody := ~keep & ~strangers).any():
        rows.leave_out(stack.keep(nobody), None, "person", log)


def _visit_labels(numbered: visits.VisitDays | None, person: pl.Series, keep: Bools) -> pl.Series | None:
    """Each row's visit, if people come several times."""
    if numbered is None or person.n_unique() == len(person) or len(numbered.visits.labels) > _MOST_VISITS:
        return None
    return pl.Series(numbered.visits.labels, dtype=pl.String).gather(numbered.days.filter(keep) - 1)


def _attributes(
    stack: Stack, name: str, place: int, person: pl.Series, visit: pl.Series | None, log: Log
) -> dict[str, pl.Series]:
    """A column as one attribute or, if it changes from visit to visit, as one for each visit."""
    stated = stack.meaning(place)
    column = impossible.as_stated(_convert(stack, name, place, log).alias(name), stated, log)
    written = replace(spelling.of_values(stack.columns[place], column, stack.like), role="attribute")
    if column.dtype == pl.Float64:
        column = impossible.remove(column, impossible.find(name, column, stated), log)
    elif respelled := respellings([column], log):
        column = column.replace(respelled)
    given = pl.DataFrame({"person": person, "value": column, "visit": visit}).drop_nulls("value").unique()
    if given.select("person", "value").n_unique() == given["person"].n_unique():
        measures.declare_values(stack, place, replace(written, name=name), column, log)
        return {name: column}
    if (
        visit is not None
        and not given["visit"].has_nulls()
        and given.n_unique(["person", "visit"]) == len(given)
    ):
        by_visit = tuple((label, f"{name} ({label})") for label in given["visit"].unique().sort())
        measures.declare_values(stack, place, replace(written, by_visit=by_visit), column, log)
        log.add("chosen", "Values by visit give an attribute for each visit: {columns}.", columns=[name])
        return {new: column.set((visit != label).fill_null(True), None) for label, new in by_visit}
    # The same column may be audited on a table's dated rows, so its fate alone would not tell of these.
    log.lose(f"{_SEVERAL}: {{columns}}.", columns=[stack.header[place] or "unnamed"], where=stack.where)
    log.fates.column(stack, place, "unseen", reason=_SEVERAL)
    return {}


def _owners(
    stack: Stack, known: Collection[str], wanted: str | None, *, by_visit: bool
) -> tuple[int | None, list[str | None]]:
    """The column that names most of the study's people, and each row's: "" for a stranger, None for nobody."""
    header = stack.header
    given = given_column(header, wanted)
    places = [i for i, name in enumerate(header) if names.is_person(name) or names.is_email(name)]
    # A column of any name will do if it holds the study's ids, unless they are numbers, as a score's are too.
    labels_known = [tail for label in known if not (tail := label.split("/")[-1]).isdigit()]
    holding = [
        i
        for i, c in enumerate(stack.columns)
        if c.dtype == pl.String and 2 * c.is_in(labels_known).sum() > len(c)
    ]
    places = (places or holding) if given is None else [given]
    if stack.sources[0].place is not None:
        places = []  # An export is all one person's.
    most_matched = 0
    best: tuple[int, list[str | None]] | None = None
    for place in places:
        labels, codes = factorize(stack.columns[place])
        blank = dates.tidy(labels).is_in(rows.NO_PERSON)
        ids = [clean_id(label, stack.sources[0]) for label in labels]
        link = _match(set(ids), known)
        person_of_label = [
            None if none else link.get(label, "") for label, none in zip(ids, blank, strict=True)
        ]
        if len(link) > most_matched:
            most_matched = len(link)
            best = place, [person_of_label[code] for code in codes]
    if best:
        return best
    # A file with one row, or one for each visit, in a person's own folder or under their name is about them.
    if len(stack.origin) > len(stack.sources) and not by_visit:
        return None, []
    found: list[str | None] = []
    for source in stack.sources:
        near = [source.path.parent.name, *source.path.stem.split("_")] if source.path else []
        link = _match({source.person} if source.person else set(near), known, exactly=True)
        found.append(min(link.values(), default=""))
    return None, [found[source] for source in stack.origin]


def _match(ids: set[str], known: Collection[str], *, exactly: bool = False) -> dict[str, str]:
    link = {} if exactly else links(ids, known)
    return link | {label: label for label in ids.intersection(known)}


def _convert(stack: Stack, name: str, place: int, log: Log) -> pl.Series:
    """Lists of participants are typed loosely, and a remark among their numbers is no reason to stop."""
    if stack.columns[place].dtype == pl.Duration or stack.meaning(place).type in ("integer", "float", "text"):
        return values.convert(stack, {name: place}, log)[0]
    stack = values.without_codes(stack, {name: place}, log)
    text = stack.columns[place].cast(pl.String).str.strip_chars()
    # Bands such as "<19" are labels, however few rows there are to show it.
    if not text.str.contains("^[<>≤≥]").any():
        with suppress(InputError):
            return values.convert(stack, {name: place}, log)[0]
    log.add("chosen", "Attributes with numbers and text are read as categories: {columns}.", columns=[name])
    return text.set(dates.tidy(text).is_in(values.MISSING).fill_null(False), None)
