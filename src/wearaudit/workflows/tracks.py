"""A study to its tracks of samples, and each track to its splits."""

import math
import re
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from wearaudit.attacks.registry import ATTACKS
from wearaudit.data.errors import InputError, NotApplicableError
from wearaudit.data.results import Sessions
from wearaudit.data.samples import Samples, Split, Track
from wearaudit.data.study import DAY, MINUTE, Note, Study
from wearaudit.formats import shown_ids
from wearaudit.parallel import Progress, Workers, run_all
from wearaudit.samples import splits
from wearaudit.samples.days import table_tracks
from wearaudit.samples.twins import find_twins, join_twins, twin_notes
from wearaudit.workflows.options import Options

MAX_KNOWN_ROWS = 200_000  # of a table finer than a day; past it, every day is thinned alike


def study_tracks(
    study: Study, options: Options, progress: Progress | None, *, drop_zeros: bool = False, min_days: int = 1
) -> tuple[list[Track], list[Note]]:
    """Days, finer rows and episodes, as far as the study has them, and what was left out of them."""
    episodes, screened = None, list[Note]()
    if study.recordings:
        from wearaudit.samples.episodes import cut, episode_track

        tasks = [partial(cut, recording) for recording in study.recordings]
        cuts = run_all("Reading signals", tasks, options.jobs, progress)
        episodes, screened = episode_track(study.recordings, cuts)
    twins = find_twins(study, episodes)
    if twins and episodes:
        joined = [replace(r, person=twins.get(r.person, r.person)) for r in study.recordings]
        episodes, screened = episode_track(joined, cuts)
    notes = [*screened, *twin_notes(twins, shown_ids(study))]
    study = join_twins(study, twins)
    tracks: list[Track] = []
    if study.tables:
        tracks, left_out = table_tracks(study, drop_zeros=drop_zeros, min_days=min_days)
        notes[:0] = left_out
    if episodes:
        tracks += _with_enough_days(episodes, min_days, notes)
    if any(ATTACKS[name].takes == "clips" for name in options.attacks) and (
        track := study_clips(study, "Finding gestures", options.jobs, progress)
    ):
        tracks += _with_enough_days(track, min_days, [])
    if options.sessions:
        _named_sessions(tracks[-1].sessions if tracks else (), options)
    return tracks, notes


def study_clips(study: Study, label: str, jobs: Workers, progress: Progress | None) -> Track | None:
    from wearaudit.samples.clips import clip, clip_track
    from wearaudit.samples.clips_minutes import minute_track

    if not study.recordings:
        return minute_track(study)
    tasks = [partial(clip, recording) for recording in study.recordings]
    return clip_track(study.recordings, run_all(label, tasks, jobs, progress))


def divide(track: Track, split: str, options: Options, last: int = 0) -> tuple[Split, list[str]]:
    """The track's `split`, and the ids of the people in its release."""
    samples = track.samples
    if track.kind == "days":
        divided = _divide_days(samples, split, last, options.seed)
    elif track.kind == "rows":
        divided = splits.by_day(samples, partial(_divide_days, split=split, last=last, seed=options.seed))
        most = max(MAX_KNOWN_ROWS // max(samples.people, 1), 500)
        divided = replace(divided, known=divided.known.thinned(most, options.seed))
    elif split == "halves":
        divided = splits.recording_halves(samples, gap=math.ceil(MINUTE / track.step))
    elif split == "random":
        divided = splits.random(samples, options.seed)
    elif options.sessions:
        divided = splits.sessions(samples, *_named_sessions(track.sessions, options))
    else:
        divided = splits.recording_days(samples)
    members = np.flatnonzero(divided.release.counts)
    if len(members) < samples.people:
        divided = divided.of_people(members)
    if len(members) < 2:
        raise NotApplicableError(f"fewer than two people have data by {track.resolution}")
    if not len(divided.known):
        if track.signals and split == "days":
            raise NotApplicableError(
                "nobody has recordings on several days, so the other-day risk was not measured"
            )
        raise NotApplicableError("nobody has enough data to be split in two")
    return divided, [track.ids[p] for p in members]


def public_sessions(track: Track) -> tuple[str, ...]:
    """Each recording's session, blank unless several people share the name and it holds no id or date."""
    everyone = _people_by_session(track, track.samples)
    ids = {person.casefold() for person in track.ids}

    def shown(name: str) -> str:
        words = {name.casefold(), *re.split(r"[\W_]+", name.casefold())}
        return (
            name if everyone[name] > 1 and not (words & ids or re.search(r"\d{4}|\d\d\W\d\d", name)) else ""
        )

    return tuple(map(shown, track.sessions))


def sessions_compared(track: Track, split: Split) -> Sessions:
    public = replace(track, sessions=public_sessions(track))
    return Sessions(
        *(dict(sorted(_people_by_session(public, side).items())) for side in (split.release, split.known))
    )


def _people_by_session(track: Track, episodes: Samples) -> Counter[str]:
    assert episodes.recording is not None
    recordings, first = np.unique(episodes.recording, return_index=True)
    pairs = {
        (track.sessions[r], person) for r, person in zip(recordings, episodes.person[first], strict=True)
    }
    return Counter(session for session, _ in pairs)


def _divide_days(days: Samples, split: str, last: int, seed: int) -> Split:
    if split == "holdout":
        return splits.holdout(days, last)
    return splits.random(days, seed) if split == "random" else replace(splits.halves(days), name=split)


def _named_sessions(sessions: tuple[str, ...], options: Options) -> list[np.ndarray]:
    """Which recordings are released and which known. A name matches a whole session or one of its folders."""
    names = [{session.casefold(), *session.casefold().split("/")} for session in sessions]
    for name in (name for side in options.sessions for name in side):
        if not any(name.casefold() in found for found in names):
            listed = ", ".join(sorted(set(sessions) - {""})[:12]) or "none"
            raise InputError(f"--sessions names {name!r}, but the study's sessions are: {listed}.")
    sides = [
        np.array([any(n.casefold() in found for n in side) for found in names]) for side in options.sessions
    ]
    if np.any(sides[0] & sides[1]):
        raise InputError("--sessions puts a recording both in the release and among the known. Name others.")
    return sides


def _with_enough_days(track: Track, min_days: int, notes: list[Note]) -> list[Track]:
    samples = track.samples
    if min_days <= 1:
        return [track]
    days = np.unique(np.column_stack([samples.person, samples.time // DAY]), axis=0)[:, 0]
    kept = np.flatnonzero(np.bincount(days) >= min_days)
    if few := samples.people - len(kept):
        text = f"The recordings of {few:,} of {samples.people:,} people, on fewer than {min_days} days (--min-days)."
        notes.append(Note("left out", text))
    return (
        [replace(track, ids=[track.ids[p] for p in kept], samples=samples.of_people(kept))]
        if len(kept)
        else []
    )
