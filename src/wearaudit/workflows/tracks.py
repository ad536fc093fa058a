"""A study to its tracks of samples."""

from dataclasses import replace
from functools import partial

import numpy as np

from wearaudit.data.samples import Sampled, Track
from wearaudit.data.study import DAY, Note, Study
from wearaudit.formats import shown_ids
from wearaudit.parallel import Progress, Workers, run_all
from wearaudit.samples.days import table_tracks
from wearaudit.samples.sessions import named_sessions
from wearaudit.samples.twins import find_twins, join_twins, twin_notes
from wearaudit.scenarios.options import Options


def sample_study(
    study: Study, options: Options, progress: Progress | None, *, drop_zeros: bool = False, min_days: int = 1
) -> tuple[Sampled, list[Note]]:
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
    if any(options.available[name].takes == "clips" for name in options.attacks) and (
        track := study_clips(study, "Finding gestures", options.jobs, progress)
    ):
        tracks += _with_enough_days(track, min_days, [])
    if options.sessions:
        named_sessions(tracks[-1].sessions if tracks else (), options.sessions)
    return Sampled(tracks, study.attributes, twins), notes


def study_clips(study: Study, label: str, jobs: Workers, progress: Progress | None) -> Track | None:
    from wearaudit.samples.clips import clip, clip_track
    from wearaudit.samples.clips_minutes import minute_track

    if not study.recordings:
        return minute_track(study)
    tasks = [partial(clip, recording) for recording in study.recordings]
    return clip_track(study.recordings, run_all(label, tasks, jobs, progress))


def _with_enough_days(track: Track, min_days: int, notes: list[Note]) -> list[Track]:
    samples = track.samples
    if min_days <= 1:
        return [track]
    days = np.unique(np.column_stack([samples.person, samples.time // DAY]), axis=0)[:, 0]
    kept = np.flatnonzero(np.bincount(days) >= min_days)
    if few := samples.people - len(kept):
        text = f"The recordings of {few:,} of {samples.people:,} people, on fewer than {min_days} days (--min-days)."
        notes.append(Note("left out", text))
    return [track.of_people(kept)] if len(kept) else []
