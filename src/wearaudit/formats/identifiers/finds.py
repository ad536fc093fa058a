"""The identifiers met while reading. Their values are held only to be counted, masked and searched for."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

import polars as pl

from wearaudit.data.study import Identifier, IdentifierKind
from wearaudit.formats import names
from wearaudit.formats.identifiers import rules, vocabulary

# Fields that are not columns. A header's fields begin with `HEADER`, and a file's running text with `TEXT`.
PERSON_ID, PATH, COLUMN_NAME, HEADER = "person id", "file or folder name", "column name", "header: "
TEXT = "text of a "
MASK = "***"
_WORD = re.compile(r"[^\W_]+")
_LONGEST_RUN = 8  # words of one identifier in a path; a long e-mail address has five or six
# Letters and digits below which a value stands in paths by chance. A year has four digits.
_SHORTEST_WORD, _SHORTEST_NUMBER = 3, 5
# A short id counts only as it is spelled, and a number only after a word for a person. "p95" is a percentile.
_SHORT_ID = re.compile(
    rf"(?<![^\W_])(?:(?i:{names.ANY_PERSON}|id)[ _#-]*(?P<number>\d+)"
    r"|(?!p(?:05|10|25|50|75|90|95|99)(?![^\W_]))(?P<code>[^\W\d_]+[-_]?\d+|[A-Z][^\W\d_]{2}))(?![^\W_])"
)
# Longer lists are coordinates or codes of single records, which no path is named after.
_MASKABLE = 100_000


def is_column(identifier: Identifier) -> bool:
    return identifier.field not in (PERSON_ID, PATH, COLUMN_NAME) and not identifier.field.startswith(
        (HEADER, TEXT)
    )


class Finds:
    """What was found of each kind and in which field, and the words to mask for it."""

    def __init__(self) -> None:
        self._hashes: dict[tuple[IdentifierKind, str], list[pl.Series]] = defaultdict(list)
        self._where: dict[tuple[IdentifierKind, str], set[str]] = defaultdict(set)
        self._keys: set[str] = set()
        # Single words, such as a first name: a path may hold them, but a column is called "max" by chance.
        self._words: set[str] = set()
        self._secrets: dict[IdentifierKind, set[str]] = defaultdict(set)
        self._people: set[str] = set()
        self._people_keys: set[str] = set()

    def add(
        self, kind: IdentifierKind, field: str, values: pl.Series | Iterable[str], where: Iterable[str] = ()
    ) -> None:
        cells = values if isinstance(values, pl.Series) else pl.Series(list(values), dtype=pl.String)
        cells = cells.drop_nulls().unique().cast(pl.String)
        if cells.is_empty():
            return
        self.report(kind, field, cells, where)
        self.keep_secret(kind, cells)

    def search(self, text: str, field: str, where: Iterable[str]) -> None:
        """Add the addresses, phone numbers and serials in a text."""
        for kind, value in rules.in_text(text):
            self.add(kind, field, [value], where)

    def report(self, kind: IdentifierKind, field: str, cells: pl.Series, where: Iterable[str] = ()) -> None:
        """Count these values without masking them, as texts that only hold an identifier."""
        self._hashes[kind, field].append(cells.hash())
        self._where[kind, field].update(where)

    def keep_secret(self, kind: IdentifierKind, cells: pl.Series) -> None:
        """Mask these values, and look for them in a release, without reporting them."""
        cells = cells.drop_nulls().unique().cast(pl.String)
        if kind == "time code" or len(cells) > _MASKABLE:
            return
        self._secrets[kind].update(cells.to_list())
        if kind == "free text":
            return
        for value in cells:
            if kind == "name":
                self._words.update(vocabulary.telling_words(value))
            key = names.key(value)
            if len(key) < (_SHORTEST_NUMBER if key.isdigit() else _SHORTEST_WORD):
                continue
            if key.isalpha() and len(names.words(value)) == 1:
                self._words.add(key)
            else:
                self._keys.add(key)

    def hide_in_names(self, people: Iterable[str]) -> None:
        """Mask these ids in the names of columns."""
        self._people = set(people)
        ids = pl.Series(list(self._people), dtype=pl.String)
        self._people_keys = set(ids.str.to_lowercase().str.replace_all(r"[\W_]+", "").to_list())

    def extend(self, other: "Finds") -> None:
        for key, hashes in other._hashes.items():
            self._hashes[key] += hashes
            self._where[key] |= other._where[key]
        for kind, values in other._secrets.items():
            self._secrets[kind] |= values
        self._keys |= other._keys
        self._words |= other._words

    def fields(self) -> set[str]:
        return {field for _, field in self._hashes}

    def secrets(self) -> dict[str, frozenset[str]]:
        return {kind: frozenset(values) for kind, values in self._secrets.items()}

    def identifiers(self) -> tuple[Identifier, ...]:
        return tuple(
            Identifier(
                kind,
                self.mask_name(field),
                pl.concat(hashes).n_unique(),
                tuple(sorted({self.mask(place) for place in self._where[kind, field]})),
            )
            for (kind, field), hashes in sorted(self._hashes.items())
        )

    def mask(self, text: str) -> str:
        """A path or a session without the identifiers, however their words are parted, and their single words."""
        text = mask_forms(text)
        if not self._keys and not self._words:
            return text
        return _mask_runs(text, lambda key: key in self._keys or key in self._words)

    def mask_name(self, name: str, *, people: bool = True) -> str:
        """A column's name without identifiers and, if `people`, without anyone's id."""
        ids = self._people_keys if people else set()

        def is_secret(key: str) -> bool:
            # A column is called "max" or "long" by chance.
            return key in self._keys or ((key in ids or key in self._words) and vocabulary.is_telling(key))

        name = _mask_runs(mask_forms(name), is_secret)
        return _SHORT_ID.sub(self._mask_short_id, name) if people else name

    def _mask_short_id(self, match: re.Match[str]) -> str:
        found = match["number"] or match["code"]
        alone = found == match.string.strip()
        return match[0].removesuffix(found) + MASK if found in self._people and not alone else match[0]


def _mask_runs(text: str, is_secret: Callable[[str], bool]) -> str:
    found = list(_WORD.finditer(text))
    keys = [names.key(word[0]) for word in found]
    pieces, done, i = [], 0, 0
    while i < len(found):
        runs = range(min(i + _LONGEST_RUN, len(found)), i, -1)
        end = next((j for j in runs if is_secret("".join(keys[i:j]))), None)
        if end is not None:
            pieces += [text[done : found[i].start()], MASK]
            done = found[end - 1].end()
        i = end or i + 1
    return "".join(pieces) + text[done:]


def mask_forms(text: str) -> str:
    for _, value in rules.in_text(text):
        text = text.replace(value, MASK)
    return text
