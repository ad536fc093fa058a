"""Finds the person in the paths of tables, recordings and exports, and asks where it cannot be sure.

The form of the names is tried first: `S03` is more like an id than `easy`. Where it does not decide, the times
may, since one person does not have two records of one thing at once.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from wearaudit.data.errors import InputError
from wearaudit.data.study import DAY
from wearaudit.formats.persons import layout_words
from wearaudit.formats.persons.ids import loose
from wearaudit.formats.persons.layout_words import CODE, DIGIT, PLAIN, SHORT, STATED, Names, PathWord, Slot
from wearaudit.formats.persons.person_pattern import suggest_pattern
from wearaudit.formats.storage import files

CandidateWords = dict[Names, list[PathWord]]
PersonWords = dict[Names, PathWord]  # the word that names each path's person

_MANY = 3  # a study has at least this many times more people than groups or kinds of session
_YEAR = 31_556_952  # seconds
_NUMBERED_NAME = re.compile(r"(?!20\d\d$).*\d")  # has a digit, and is no year
_SUFFIXED = re.compile(r"(?<=\d)[a-z]$|[-_ ][a-z]$", re.IGNORECASE)


@dataclass(frozen=True)
class DataPath:
    """A path below the study's folder, the measures or channels there, and their first and last second.

    `ignored` are words, in lower case, that say what the file holds and not whose it is.
    """

    path: Names
    holds: frozenset[str] = frozenset()
    first: float = 0
    last: float = 0
    ignored: frozenset[str] = frozenset()


def find_people(places: Sequence[DataPath], root: Path, *, tables: bool = False) -> PersonWords:
    """The person of each path that names one. Unlike recordings, `tables` are seldom named after a moment."""
    words = _candidates(places)
    names = {place.path: layout_words.undated(place.path, place.ignored) for place in places}
    concurrent = _clash(places, dict.fromkeys(names, ""), names.__getitem__) is not None
    for path, undated in names.items():
        # "control_1", "T3" or "1503960366" is an id after all if the path has no other.
        if (concurrent or tables) and not words[path]:
            whole = [PathWord(name, level, 1, STATED) for level, name in enumerate(undated)]
            words[path] = [word for word in whole if _NUMBERED_NAME.match(word.text)][:1]
    words = {path: some for path, some in words.items() if some}
    chosen = _by_form(words)
    grouped = any(layout_words.groups(path[word.level : word.level + 1]) for path, word in chosen.items())
    if len(chosen) < len(words) or (grouped and _clash(places, _ids(chosen), names.__getitem__)):
        chosen = _by_times(places, words, names, concurrent=concurrent) or chosen
    if undecided := words.keys() - chosen.keys():
        path = min(undecided)
        raise _which_word(root, path, sorted(words[path], key=lambda word: -word.rank)[:2])
    if chosen and not concurrent:
        _check_root(chosen, root)
    if tables:
        _check_serials(places, chosen, root)
    _check_suffixes(places, chosen, root)
    _check_namesakes(places, chosen, names, root)
    return chosen


def _ids(reading: PersonWords) -> dict[Names, str]:
    return {path: loose(word.text) for path, word in reading.items()}


def _candidates(places: Sequence[DataPath]) -> CandidateWords:
    """Each path's words, less the plain ones that all paths have and the numbers that are its data's year."""
    words = {place.path: layout_words.words(place.path, place.ignored) for place in places}
    plain = [{word.text for word in some if word.rank == PLAIN} for some in words.values()]
    everywhere = set.intersection(*plain) if plain else set()
    not_years = set()
    for place in places:
        first, last = (1970 + int(second // _YEAR) for second in (place.first - DAY, place.last + DAY))
        years = {str(year) for year in range(first, min(last, first + 99) + 1)}
        not_years |= {word.slot for word in words[place.path] if word.text not in years}
    for path, some in words.items():
        kept = [word for word in some if word.text not in everywhere and word.slot in not_years]
        words[path] = [a for i, a in enumerate(kept) if all(loose(a.text) != loose(b.text) for b in kept[:i])]
    return words


def _clash(
    places: Sequence[DataPath], person: Mapping[Names, str], source: Callable[[Names], Hashable]
) -> tuple[Names, Names] | None:
    """Two paths of one `person` and different `source`s that hold one thing for half of the longer's time."""
    series = defaultdict(list)
    for place in places:
        if place.path in person:
            for measure in place.holds:
                series[person[place.path], measure].append(place)
    for key in sorted(series):
        for a, b in pairwise(sorted(series[key], key=lambda place: (place.first, place.last, place.path))):
            shared, longer = min(a.last, b.last) - b.first, max(a.last - a.first, b.last - b.first)
            if 2 * shared >= longer and source(a.path) != source(b.path):
                return a.path, b.path
    return None


def _by_form(words: CandidateWords) -> PersonWords:
    """In each path where there is one, the word that is more like an id than each of the others."""
    spellings: dict[Slot, set[str]] = defaultdict(set)
    pairs: dict[tuple[Slot, Slot], set[tuple[str, str]]] = defaultdict(set)
    ranks: dict[Slot, list[int]] = defaultdict(list)
    for some in words.values():
        for word in some:
            spellings[word.slot].add(loose(word.text))
            ranks[word.slot].append(word.rank)
            for other in some:
                pairs[word.slot, other.slot].add((loose(word.text), loose(other.text)))
    rank = {slot: sorted(found)[len(found) // 2] for slot, found in ranks.items()}
    nested = {slots: len(found) == len({a for a, _ in found}) for slots, found in pairs.items()}
    digits = {slot: all(text.isdigit() for text in found) for slot, found in spellings.items()}

    def beats(a: Slot, b: Slot) -> bool:
        """Whether the words in one slot are more like ids than those in another. Slots sort as paths are read."""
        count_a, count_b = len(spellings[a]), len(spellings[b])
        if rank[a] == PLAIN or rank[a] < rank[b]:
            return False
        if rank[a] == STATED > rank[b]:
            return True
        if rank[b] != PLAIN:
            code_then_digit = rank[a] == CODE and rank[b] == DIGIT and a < b
            only_a_varies = count_a > 1 and count_b == 1
            return code_then_digit or only_a_varies or (rank[a] > rank[b] and count_a >= count_b)
        if rank[a] == CODE:
            return count_a > 1 and (a[0] <= b[0] or count_a >= count_b)
        if a < b:
            return count_a >= _MANY * count_b or (rank[a] == SHORT and count_a > count_b)
        # Bare numbers after words may as well count the sessions of people with names, or each site's people.
        return count_a >= _MANY * count_b and (nested[a, b] or not digits[a])

    numbered = {path: some for path, some in words.items() if any(word.rank for word in some)}
    chosen = {}
    for path, some in numbered.items():
        if best := [a for a in some if all(a is b or beats(a.slot, b.slot) for b in some)]:
            chosen[path] = best[0]
    # A path with no number follows the others: its word at their level, in no place that lost there.
    levels = {word.level for word in chosen.values()}
    beaten = {word.slot for path in chosen for word in words[path] if word is not chosen[path]}
    for path in words.keys() - numbered.keys():
        left = [w for w in words[path] if w.slot not in beaten and (w.level in levels or not levels)]
        if len(left) == 1:
            chosen[path] = left[0]
    return chosen


def _by_times(
    places: Sequence[DataPath], words: CandidateWords, names: dict[Names, Names], *, concurrent: bool
) -> PersonWords | None:
    """The only reading, if there is one, under which different tables share people and nobody has two of a kind."""
    slots = set.intersection(*({word.slot for word in some} for some in words.values()))

    def is_sound(reading: PersonWords) -> bool:
        ids = _ids(reading)
        kinds = {(ids[place.path], place.holds) for place in places if place.path in ids}
        shared = len({holds for _, holds in kinds}) == 1 or len(kinds) > len(set(ids.values()))
        return shared and not _clash(places, ids, names.__getitem__)

    one_word = [{path: w for path in words for w in words[path] if w.slot == slot} for slot in sorted(slots)]
    levels = sorted({level for level, _ in slots})
    whole_name = [{path: PathWord(names[path][level], level, 1, PLAIN) for path in words} for level in levels]
    sound = list(filter(is_sound, one_word)) or list(filter(is_sound, whole_name))
    # Readings group the paths alike if, taken together, they make no more people than each does alone.
    counts = {len(set(zip(*(_ids(reading).values() for reading in sound), strict=True)))}
    counts |= {len(set(_ids(reading).values())) for reading in sound}
    if not sound or len(counts) > 1:
        return None
    best = max(sound, key=lambda reading: sum(word.rank for word in reading.values()))
    joins = counts.pop() < len({tuple(word.text for word in some) for some in words.values()})
    # Each site may count its people from 1, and record them in another month.
    counted = any(word.text.isdigit() and word is not words[path][0] for path, word in best.items())
    return None if joins and (counted or not concurrent) else best


def _which_word(root: Path, path: Names, rivals: Sequence[PathWord]) -> InputError:
    rivals = sorted(rivals, key=lambda word: word.slot)
    readings = [[word] for word in rivals] + ([rivals] if len(rivals) > 1 else [])
    options = " or ".join(f"--person '{suggest_pattern(path, reading)}'" for reading in readings)
    return InputError(
        f"{root.joinpath(*path)}: the person could be {' or '.join(repr(word.text) for word in rivals)}, alone or "
        f"with the rest of the path. Say which with {options}; or give a --manifest table."
    )


def _check_root(chosen: PersonWords, root: Path) -> None:
    """Ask if the given folder's own name is more like an id than those in it."""
    path, word = max(chosen.items(), key=lambda item: item[1].rank)
    above = layout_words.words((files.without_zip(root.name),))
    if len(above) == 1 and above[0].is_whole_id and above[0].rank > word.rank:
        raise InputError(
            f"{root} may be one person's folder, or hold people such as {word.text!r}. If it holds people, give "
            f"--person '{suggest_pattern(path, [word])}'; if it is one person's, give the folder that holds them all."
        )


def _check_serials(places: Sequence[DataPath], chosen: PersonWords, root: Path) -> None:
    """Ask about "xkqz_48213_steps" and "xkqz_90417_mood", whose numbers may count files and not people."""
    ids = _ids(chosen)
    paths_of_id = Counter(ids.values())
    sharing = defaultdict(list)
    for place in places:
        if (word := chosen.get(place.path)) and paths_of_id[ids[place.path]] == 1:
            for other in layout_words.beside(place.path, word, place.ignored):
                sharing[other].append(place)
    for other, some in sorted(sharing.items()):
        is_rare = 1 < len({place.path for place in some}) <= len(chosen) / _MANY
        if is_rare and not _clash(some, {place.path: other for place in some}, ids.__getitem__):
            word = chosen[some[0].path]
            raise _which_word(root, some[0].path, [word, PathWord(other, word.level, 0, PLAIN)])


def _check_suffixes(places: Sequence[DataPath], chosen: PersonWords, root: Path) -> None:
    """Ask about "S11a" and "S11b", unless they were recorded at once or all ids are built on that one word."""
    ids = _ids(chosen)
    stems: dict[str, dict[str, Names]] = defaultdict(dict)
    stem = {path: loose(_SUFFIXED.sub("", word.text)) for path, word in chosen.items()}
    for path in sorted(chosen):
        stems[stem[path]][ids[path]] = path
    doubtful = [list(spellings.values()) for spellings in stems.values() if len(spellings) > 1]
    if doubtful and len(stems) > 1 and not _clash(places, stem, ids.__getitem__):
        first, second = doubtful[0][:2]
        raise InputError(
            f"{root.joinpath(*first)} and {root.joinpath(*second)} may be two people or two parts of one. "
            f"If two, give --person '{suggest_pattern(first, [chosen[first]])}'; if one, give a --manifest table "
            "with the columns path and person."
        )


def _check_namesakes(
    places: Sequence[DataPath], chosen: PersonWords, names: dict[Names, Names], root: Path
) -> None:
    """Ask about one id in two groups, or in two folders that were recorded at the same time."""
    home = {path: path[: word.level + 1] for path, word in chosen.items()}
    written = {path: word.text for path, word in chosen.items()}
    pair = _clash(places, written, lambda path: names[path][: len(home[path])])
    cause = "were recorded at the same time"
    first_of: dict[str, Names] = {}
    for path in sorted(chosen):
        first = first_of.setdefault(loose(written[path]), path)
        if layout_words.groups(home[first]) != layout_words.groups(home[path]):
            pair, cause = (first, path), "are in different groups"
    if pair:
        a, b = home[pair[0]], home[pair[1]]
        folders = "".join("*/" if x == y else "{person}/" for x, y in zip(a[:-1], b, strict=False))
        raise InputError(
            f"{root.joinpath(*a)} and {root.joinpath(*b)} have one id but {cause}. If they are one person, give "
            f"--person '{suggest_pattern(pair[0], [chosen[pair[0]]])}'; if two, --person '{folders}{{person}}'; "
            "or give a --manifest table."
        )
