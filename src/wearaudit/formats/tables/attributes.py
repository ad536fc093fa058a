"""What is known of people without a date: from tables of participants, and from the headers of their files."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.formats import names
from wearaudit.formats.identifiers import columns, fields, rules
from wearaudit.formats.notes import Log
from wearaudit.formats.persons.ids import clean_id, links
from wearaudit.formats.persons.person_column import given_column
from wearaudit.formats.sheets.sheet import Stack, factorize
from wearaudit.formats.storage import files
from wearaudit.formats.tables import dates, measures, values

Traits = Mapping[str, str | float | None]
_TRAITS = {"age", "sex", "gender", "height", "ethnicity", "race", "education", "birth", "dob", "handedness"}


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
    return bool(ids) and all(1 < len(column) == column.n_unique() for column in ids[:1])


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
        column = pl.Series(label, [cells.get(p) for p in ids], dtype=pl.String if labelled else pl.Float64)
        frame = frame.with_columns(column)
    log.add("chosen", "Attributes of people, which have no date: {columns}.", columns=frame.columns[1:])
    return frame


def _rows(stack: Stack, known: Collection[str], wanted: str | None, log: Log) -> list[tuple[str, Traits]]:
    place, owners = _owners(stack, known, wanted)
    places = [i for i in range(len(stack.header)) if i != place and stack.columns[i].count()]
    if not any(owners):
        _leave_out(stack, log)
        return []
    codes = factorize(pl.Series(owners, dtype=pl.String))[1]
    hidden = columns.take(stack, places, log, codes)
    # Another id of the same people is a key to them, and no attribute.
    for i in places:
        if i not in hidden and names.is_person(stack.header[i]) and names.key(stack.header[i]) != "studyid":
            log.finds.add("subject field", stack.header[i], stack.columns[i], stack.where)
            hidden.add(i)
    places = [i for i in places if i not in hidden and not measures.is_counter(stack.header[i])]
    text = "{n} row(s) of attributes for people with no measurements."
    log.add("left out", text, n=owners.count(""), where=stack.where)
    stack = stack.keep(np.array([bool(owner) for owner in owners]))
    person = pl.Series([owner for owner in owners if owner], dtype=pl.String)
    kept = {}
    for name, i in zip(names.measure_names([stack.header[i] for i in places]), places, strict=True):
        column = _convert(stack, name, i, log)
        pairs = pl.DataFrame({"person": person, "value": column}).drop_nulls().unique()
        if pairs.height == pairs["person"].n_unique():
            kept[name] = column.to_list()
        else:
            text = "Columns with several values for a person and no time: {columns}."
            log.lose(text, columns=[name], where=stack.where)
    return [(owner, {name: cells[row] for name, cells in kept.items()}) for row, owner in enumerate(person)]


def _owners(stack: Stack, known: Collection[str], wanted: str | None) -> tuple[int | None, list[str | None]]:
    """The column that names most of the study's people, and each row's: "" for a stranger, None for nobody."""
    header = stack.header
    given = given_column(header, wanted)
    places = [i for i, name in enumerate(header) if names.is_person(name) or names.is_email(name)]
    # A column of any name will do if it holds the study's ids, unless they are numbers, as a score's are too.
    labels_known = [tail for label in known if not (tail := label.split("/")[-1]).isdigit()]
    holding = [
        i for i, c in enumerate(stack.columns) if 2 * c.cast(pl.String).is_in(labels_known).sum() > len(c)
    ]
    places = (places or holding) if given is None else [given]
    best: tuple[int, int | None, list[str | None]] = (0, None, [])
    for place in places if stack.sources[0].place is None else []:
        labels, codes = factorize(stack.columns[place])
        blank = dates.tidy(labels).is_in(measures.NO_PERSON)
        ids = [clean_id(label, stack.sources[0]) for label in labels]
        link = _match(set(ids), known)
        own = [None if none else link.get(label, "") for label, none in zip(ids, blank, strict=True)]
        if len(link) > best[0]:
            best = (len(link), place, [own[code] for code in codes])
    if best[0]:
        return best[1:]
    # A file with one row, in a person's own folder or under their name, is about them.
    if len(stack.origin) != len(stack.sources):
        return None, []
    found: list[str | None] = []
    for source in stack.sources:
        near = [source.path.parent.name, *source.path.stem.split("_")] if source.path else []
        link = _match({source.person} if source.person else set(near), known, exactly=True)
        found.append(min(link.values(), default=""))
    return None, found


def _match(ids: set[str], known: Collection[str], *, exactly: bool = False) -> dict[str, str]:
    link = {} if exactly else links(ids, known)
    return link | {label: label for label in ids.intersection(known)}


def _convert(stack: Stack, name: str, place: int, log: Log) -> pl.Series:
    """Lists of participants are typed loosely, and a remark among their numbers is no reason to stop."""
    text = stack.columns[place].cast(pl.String).str.strip_chars()
    # Bands such as "<19" are labels, however few rows there are to show it.
    if not text.str.contains("^[<>≤≥]").any():
        with suppress(InputError):
            return values.convert(stack, {name: place}, log)[0]
    log.add("chosen", "Attributes with numbers and text are read as categories: {columns}.", columns=[name])
    return text.set(dates.tidy(text).is_in(values.MISSING).fill_null(False), None)


def _leave_out(stack: Stack, log: Log) -> None:
    """Search a table that is nobody's. Without people or numbers it is a codebook, and nothing is lost."""
    everyone = np.arange(len(stack.origin), dtype=np.uint32)
    personal = any(map(names.is_person, stack.header))
    counted = any(2 * column.cast(pl.Float64, strict=False).count() > len(column) for column in stack.columns)
    if all(source.path and files.is_paperwork(source.path.name) for source in stack.sources):
        personal = counted = False
    elif {"variable", "field", "column", "unit", "units", "meaning"} & set(map(names.key, stack.header)):
        # What a codebook calls "name" and "notes" is about variables.
        counted = "value" in map(names.key, stack.header)
        personal = personal and counted
    if personal or counted:
        columns.take(stack, range(len(stack.header)), log, everyone)
    else:
        for name, column in zip(stack.header, stack.columns, strict=True):
            for value in column.cast(pl.String).drop_nulls().unique().head(1_000):
                for kind, found in rules.in_text(value):
                    log.finds.add(kind, names.safe(name), [found], stack.where)
    if len(stack.header) == 2:
        # A form has its labels in one column and the answers in the next.
        rows = zip(*(column.cast(pl.String).fill_null("").head(100) for column in stack.columns), strict=True)
        if "variable" not in map(names.key, stack.header) and not personal:
            fields.in_titles(rows, stack.where[0], log)
    text = "{n} table(s) with no time column" + (" and none of the study's people." if personal else ".")
    log.add("left out", text, n=len(stack.sources), where=stack.where, lost=personal or counted)
