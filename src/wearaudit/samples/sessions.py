"""The names of sessions: which may be shown, and which recordings a name stands for."""

import re
from collections import Counter

import numpy as np

from wearaudit.data.arrays import Bools
from wearaudit.data.errors import InputError
from wearaudit.data.release import FEWEST_HOLDERS
from wearaudit.data.results import Sessions
from wearaudit.data.samples import Samples, Split, Track

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
DATE = rf"\d{{4}}|\d\d?[\W_]\d\d|\d[\W_]*({_MONTHS})|(?<![a-z])({_MONTHS})[a-z]{{0,6}}[\W_]*\d"
TITLES = {"dr", "doctor", "prof", "professor", "mr", "mrs", "ms", "miss", "nurse", "by", "with"}
_MOST_LISTED = 12  # sessions, in a message


def public_sessions(track: Track) -> tuple[str, ...]:
    """Each recording's session, blank unless enough people have the name and it holds no id, date or title."""
    holders = _people_by_session(track.sessions, track.samples)
    ids = {person.casefold() for person in track.ids}
    shown = set()
    for name, count in holders.items():
        parts = (name, *re.split(r"[\W_]+", name), *re.split(r"[\W_]+|(?=[A-Z])", name))
        words = {part.casefold() for part in parts}
        if count >= FEWEST_HOLDERS and not words & (ids | TITLES) and not re.search(DATE, name.casefold()):
            shown.add(name)
    return tuple(name if name in shown else "" for name in track.sessions)


def sessions_compared(track: Track, split: Split) -> Sessions:
    names = public_sessions(track)
    released, known = (
        dict(sorted(_people_by_session(names, side).items())) for side in (split.release, split.known)
    )
    return Sessions(released, known)


def named_sessions(sessions: tuple[str, ...], chosen: tuple[tuple[str, ...], ...]) -> list[Bools]:
    """Which recordings are released and which known. A name matches a whole session or one of its folders."""
    names = [{session.casefold(), *session.casefold().split("/")} for session in sessions]
    for name in (name for side in chosen for name in side):
        if not any(name.casefold() in found for found in names):
            listed = ", ".join(sorted(set(sessions) - {""})[:_MOST_LISTED]) or "none"
            raise InputError(f"--sessions names {name!r}, but the study's sessions are: {listed}.")
    sides = [np.array([any(n.casefold() in found for n in side) for found in names]) for side in chosen]
    if np.any(sides[0] & sides[1]):
        raise InputError("--sessions puts a recording both in the release and among the known. Name others.")
    return sides


def _people_by_session(sessions: tuple[str, ...], episodes: Samples) -> Counter[str]:
    assert episodes.recording is not None
    recordings, first = np.unique(episodes.recording, return_index=True)
    pairs = {(sessions[r], person) for r, person in zip(recordings, episodes.person[first], strict=True)}
    return Counter(session for session, _ in pairs)
