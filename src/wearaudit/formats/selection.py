"""Users' spellings of columns, and the `--columns` filter."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from wearaudit.data.account import Account, SourceColumn
from wearaudit.data.errors import InputError
from wearaudit.data.study import Note, Study, Table
from wearaudit.formats import names
from wearaudit.formats.identifiers import finds
from wearaudit.formats.identifiers.masking import shown_ids
from wearaudit.formats.signals import channels
from wearaudit.formats.study_columns import all_names, attribute_names, with_channels


def resolve_columns(study: Study, names: Sequence[str], *, option: str = "--columns") -> list[str]:
    """The study's names for these measures, attributes and channels, as a user or the files spell them.

    An unknown name is an `InputError` that mentions `option`.
    """
    return _resolve(study, names, all_names(study), option)


def select_columns(study: Study, columns: Sequence[str]) -> Study:
    """The study with only these measures, attributes and channels, named as it names them or as its files did.

    Rows, tables and recordings that are left with no value are dropped. So are identifiers and unseen
    columns that are not named, since the release is taken not to hold them; those in headers, paths and ids remain.
    """
    available = all_names(study)
    if not columns:
        raise InputError(f"--columns names no column. The study has: {', '.join(available)}.")
    identifying = list(dict.fromkeys(found.field for found in study.identifiers if finds.is_column(found)))
    wanted = set(_resolve(study, columns, available + identifying, "--columns"))
    tables = []
    for table in study.tables:
        if measures := [name for name in table.measures if name in wanted]:
            frame = pl.DataFrame([table.frame[name] for name in ("person", "time", *measures)])
            frame = frame.filter(pl.any_horizontal(pl.nth(range(2, frame.width)).is_not_null()))
            if frame.height:
                tables.append(Table(frame, table.step))
    recordings = with_channels(study, lambda name: name in wanted)
    if not tables and not recordings:
        raise InputError(f"--columns {', '.join(sorted(wanted))}: these hold no values. Choose others.")
    causes = tuple({f"{column.reason}:" for column in study.account.columns() if column.fate == "unseen"})
    notes = tuple(replace(note, lost=False) if note.text.startswith(causes) else note for note in study.notes)
    if others := [name for name in available if name not in wanted]:
        notes += (Note("left out", f"Columns that --columns does not name: {', '.join(others)}."),)
    if unnamed := [name for name in identifying if name not in wanted]:
        text = f"Direct identifiers that --columns does not name, and which must not be shared: {', '.join(unnamed)}."
        notes += (Note("left out", text),)
    identifiers = tuple(found for found in study.identifiers if found.field not in unnamed)
    selected = Study(
        tuple(tables),
        notes,
        recordings,
        None,
        identifiers,
        _excluding(study.account, {*others, *unnamed}),
    )
    if study.attributes is not None and (traits := [n for n in attribute_names(study) if n in wanted]):
        frame = pl.DataFrame([study.attributes[name] for name in ("person", *traits)])
        selected = replace(selected, attributes=frame.filter(frame["person"].is_in(selected.people)))
    if others and (gone := sorted(set(study.people) - set(selected.people))):
        text, shown = f"People with no value in the chosen columns: {len(gone):,}.", shown_ids(study)
        selected = replace(
            selected, notes=(*notes, Note("left out", text, tuple(shown[person] for person in gone)))
        )
    return selected


def _excluding(account: Account, unwanted: set[str]) -> Account:
    def change(column: SourceColumn) -> SourceColumn:
        called = [names.safe(column.header)] if column.fate == "identifier" else column.names
        is_unwanted = bool(called) and unwanted.issuperset(called)
        if column.fate != "unseen" and not is_unwanted:
            return replace(
                column, by_visit=tuple(pair for pair in column.by_visit if pair[1] not in unwanted)
            )
        if column.role == "time":
            return replace(column, name="time")
        return replace(
            column, fate="excluded", role="drop", name=None, by_visit=(), reason="--columns does not name it."
        )

    changed = {id(table.columns): table.columns for table in account.tables}
    changed = {key: tuple(map(change, columns)) for key, columns in changed.items()}
    tables = tuple(replace(table, columns=changed[id(table.columns)]) for table in account.tables)
    return replace(account, tables=tables, device_columns=tuple(map(change, account.device_columns)))


def _resolve(study: Study, asked: Sequence[str], available: list[str], option: str) -> list[str]:
    asked = [asked] if isinstance(asked, str) else asked
    found = (sorted(_meanings(name, available, study.channels, option)) for name in asked)
    return list(dict.fromkeys(name for some in found for name in some))


def _meanings(name: str, available: list[str], signals: list[str], option: str) -> set[str]:
    """A name such as "hr" may mean both a table's measure and a channel."""
    channel = channels.canonical(name)
    if channel not in signals:
        return {_find(name, available, option)}
    spellings = {names.fold(name), names.canonical(name)}
    return {channel, *(other for other in available if names.fold(other) in spellings)}


def _find(name: str, columns: list[str], option: str) -> str:
    if name in columns:
        return name
    folded = {names.fold(column): column for column in columns}
    for spelling in (name, names.safe(name), names.canonical(name)):
        if spelling and names.fold(spelling) in folded:
            return folded[names.fold(spelling)]
    alike = [column for column in columns if names.key(column) == names.key(name) != ""]
    if len(alike) != 1:
        raise InputError(f"{option} names {name!r}, which the study lacks. It has: {', '.join(columns)}.")
    return alike[0]
