"""Searches read-me files, programs and hidden files, which are not audited, for what they say of participants."""

import html
import re
from collections.abc import Collection

from wearaudit.data.errors import InputError
from wearaudit.formats import names
from wearaudit.formats.aside import Aside
from wearaudit.formats.identifiers import finds, rules, vocabulary
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets import delimited, excel, general
from wearaudit.formats.storage.entries import FileEntry, members

_LARGEST = 16 * 2**20  # bytes
_TOO_SHORT = 4  # bytes, to say anything
_LONGEST_LINE = 2_000  # characters, which bounds the time that a pattern can take
_LONGEST_LABEL = 3  # words; more make a sentence
_PERSON = rf"(?:{names.ANY_PERSON}|wearer|id)s?"
_ABOUT_PEOPLE = re.compile(rf"\b(?:{names.ANY_PERSON}|wearer|emergency)s?\b", re.IGNORECASE)
_STAFF = re.compile(
    r"author|correspond|maintain|investigator|\bp\.?i\b|steward|curator|coordinator|manager|researcher|\bteam\b"
    r"|question|quer(y|ies)|[ei]nquir|copyright|©|licen[cs]e|support|information|created by|written by|cite|ethics",
    re.IGNORECASE,
)
_CONTACT = re.compile(r"\b(contact|kontakt|e-?mail us|write to)\b", re.IGNORECASE)
_FEW_CONTACTS = 2  # lines: under "Contact", more are a list of people
_PUBLISHED = re.compile(
    "licen[cs]e|copying|citation|authors|notice|source|datapackage|.*\\.(cff|bib)$", re.IGNORECASE
)
# An id within a file's name, a range or an example says how the files are laid out.
_LAYOUT = re.compile(
    r"\S*[/\\]\S*|\S+\.[A-Za-z]\w{1,6}\b|\b(?:e\.g\.|such as|for example|like)[^.;]*|\S+,? ?(?:\.\.\.|…),? ?\S*"
    r"|\S*\d\W? ?(?:to|through|\u2013) ?\W?\S*\d|\b([A-Za-z]+[-_]?)\d+ ?- ?\1\d+"
)
_TOKEN = re.compile(rf"(?i:\b{_PERSON}[ _#:]*(?P<number>\d+)\b)|(?P<word>[^\W_]+(?:[-_/][^\W_]+)*)")
_NAME = r"[A-ZÀ-Þ][^\W\d_]+(?:[ '-][A-ZÀ-Þ][^\W\d_]+){1,2}"
_NAME_IN_CELL = re.compile(rf"(?:^|[\d\t,;:|=(-]\s*)({_NAME})(?=\s*(?:$|[\t,;:|=()<+\d-]|\S+@))")
_NUMBERED_NAME = re.compile(rf"\W*(\d+)[\s,;:|=-]+({_NAME})")
_SHORTEST_LIST = 8  # lines: more than a rating scale has
_NUMBERS = re.compile(r"(?:^|[,;\t|])\s*\"?[-+]?\d[\d.:/ T-]*\"?\s*(?=$|[,;\t|])")


def search(aside: Aside, people: Collection[str], log: Log, *, quiet: bool) -> None:
    """Give each file its fate. `quiet`: harmless paperwork gets no note, as beside a device's own files."""
    if not (aside.paperwork or aside.published or aside.hidden or aside.remarks):
        return
    ids = {person.casefold(): person for person in people}
    for entry, remarks in aside.remarks.items():
        about = _about_people(remarks, ids)
        reported = _report(remarks, about, finds.TEXT + "workbook", str(entry), log, published=False)
        if not reported and (any(about) or _holds_records(remarks)):
            log.lose(
                "Sheets with no table, but data or remarks on participants, in {n} workbook(s).",
                where=[str(entry)],
            )
    hidden, published = set(aside.hidden), set(aside.published)
    for entry in (*aside.paperwork, *aside.published, *aside.hidden):
        kind = "hidden file" if entry in hidden else "read-me file"
        lines = _lines(entry)
        if lines is None:
            log.lose("{n} hidden or read-me file(s) in a format that cannot be searched.", where=[str(entry)])
            continue
        is_published = entry in published or bool(_PUBLISHED.match(entry.path.name))
        about = _about_people(lines, ids)
        if _report(lines, about, finds.TEXT + kind, str(entry), log, published=is_published):
            log.fates.file(entry.path, "identifier")
        elif any(about) or (entry in hidden and _holds_records(lines)):
            text = "{n} hidden, read-me or program file(s) with data or remarks on participants."
            log.lose(text, where=[str(entry)])
        elif entry in hidden or quiet:
            log.fates.file(entry.path, "harmless", "It names no participant.")
        else:
            log.harmless("{n} read-me, licence, codebook or program file(s).", entry.path)


def _lines(entry: FileEntry) -> list[str] | None:
    """The file's text, or None if it has none that can be read."""
    suffix = entry.path.suffix.lower()
    try:
        if entry.size() < _TOO_SHORT:
            return []
        if entry.size() > _LARGEST or suffix in (".pdf", ".doc"):
            return None
        if general.is_workbook(entry.path):
            return excel.lines(entry)
        parts = [m for m in members(entry) if m.path.parent.name == "word"] if suffix == ".docx" else [entry]
        text = "\n".join(map(delimited.text_of, parts))
    except InputError:
        return None
    if suffix in (".docx", ".html", ".htm"):
        text = re.sub(r"</w:p></w:tc>|</t[dh]>", "\t", text)
        text = html.unescape(
            re.sub(r"<[^<>]*>", "", re.sub(r"</(w:p|w:tr|p|tr|li|h\d)>|<br", "\n\\g<0>", text))
        )
    if "\0" in text:
        return None
    return [
        line[at : at + _LONGEST_LINE]
        for line in text.splitlines()
        for at in range(0, len(line) + 1, _LONGEST_LINE)
    ]


def _about_people(lines: list[str], ids: dict[str, str]) -> list[bool]:
    """Which lines say something of one of the people, also as a list that gives a name after each number."""
    numbers = [_NUMBERED_NAME.match(line) for line in lines]
    listed = [bool(found and found[1] in ids and _is_name(found[2])) for found in numbers]
    # Small numbers before capitalised words may as well be the answers to a question.
    large = any(found and len(found[1]) > 2 for found, one in zip(numbers, listed, strict=True) if one)
    is_list = large or sum(listed) >= max(_SHORTEST_LIST, len(ids) / 2)
    return [(is_list and one) or _mentions(line, ids) for line, one in zip(lines, listed, strict=True)]


def _mentions(line: str, ids: dict[str, str]) -> bool:
    """Whether the line says something of one of the people."""
    if not any(_is_id(match, ids) for match in _TOKEN.finditer(line)):
        return False
    return any(_is_id(match, ids) for match in _TOKEN.finditer(_LAYOUT.sub(" ", line)))


def _is_id(match: re.Match[str], ids: dict[str, str]) -> bool:
    if match["number"]:
        return match["number"] in ids or match[0].casefold() in ids
    word = match["word"]
    person = ids.get(word.casefold())
    short_code = word == person and re.fullmatch(r"[^\W\d_]+[-_]?\d+", word) is not None
    return person is not None and (vocabulary.is_telling(word) or short_code)


def _report(
    lines: list[str], about: list[bool], field: str, where: str, log: Log, *, published: bool
) -> bool:
    """Report the participants' names and addresses, and say whether there are any. The staff's are only noted."""
    forms = [rules.in_text(line) for line in lines]
    few = sum(map(bool, forms)) <= _FEW_CONTACTS
    heading, reported = "", False
    for line, has_id, found in zip(lines, about, forms, strict=True):
        context = f"{heading} {line}"
        of_people = has_id or (not published and _lists_people(heading, line))
        of_staff = published or _STAFF.search(context) or (few and _CONTACT.search(context))
        if found and of_staff and not of_people:
            text = (
                "Addresses in {n} line(s) of paperwork are taken as its authors', and not as participants'."
            )
            log.add("chosen", text, where=[where])
            continue
        if of_people or found:
            found = [*found, *(("name", name) for name in _NAME_IN_CELL.findall(line) if _is_name(name))]
        for kind, value in found:
            log.finds.add(kind, field, [value], [where])
            reported = True
        if not found and _is_heading(line):
            heading = line
    return reported


def _is_heading(line: str) -> bool:
    is_marked = line.lstrip().startswith("#") or line.rstrip().endswith(":")
    return bool(re.search(r"\w", line)) and (is_marked or len(line.split()) <= _LONGEST_LABEL)


def _lists_people(heading: str, line: str) -> bool:
    """Whether the line is labelled as about participants, or stands under such a heading, and not as about staff."""
    label, colon, _ = line.partition(":")
    short_label = label if colon and len(label.split()) <= _LONGEST_LABEL else ""
    if _STAFF.search(line):
        return False
    return bool(
        _ABOUT_PEOPLE.search(short_label) or (len(heading.split()) < 5 and _ABOUT_PEOPLE.search(heading))
    )


def _is_name(text: str) -> bool:
    return rules.is_full_name(text) and not all(map(vocabulary.is_ordinary, text.split()))


def _holds_records(lines: list[str]) -> bool:
    """Whether most lines have cells of numbers, or are names."""
    filled = [line for line in lines if line.strip()]
    records = sum(
        bool(_NUMBERS.search(line) or any(map(_is_name, _NAME_IN_CELL.findall(line)))) for line in filled
    )
    return records > 1 and 2 * records >= len(filled)
