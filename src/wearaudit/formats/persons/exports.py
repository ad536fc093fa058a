"""Gives each export its person, by the rules for the paths of recordings."""

from dataclasses import replace
from pathlib import Path

from wearaudit.formats.persons.layout import Place
from wearaudit.formats.persons.layout_words import names_below
from wearaudit.formats.persons.owners import people_at
from wearaudit.formats.sheets.sheet import Sheet


def name_exports(sheets: list[Sheet], root: Path) -> list[Sheet]:
    """The sheets, with the person that their place names if they are part of an export."""
    paths = [
        names_below(s.source.place, root) if s.source.place and not s.source.person else None for s in sheets
    ]
    places = [Place(path) for path in sorted({path for path in paths if path is not None})]
    people = people_at(places, root) if places else {}
    return [
        sheet if path is None else replace(sheet, source=replace(sheet.source, person=people[path]))
        for sheet, path in zip(sheets, paths, strict=True)
    ]
