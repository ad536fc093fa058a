"""What several steps need to know of a study's columns, or do to them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import polars as pl

from wearaudit.data.recording import Recording, Signal
from wearaudit.data.study import Study


def attribute_names(study: Study) -> list[str]:
    return [] if study.attributes is None else study.attributes.columns[1:]


def all_names(study: Study) -> list[str]:
    """Each measure, channel and attribute once."""
    return list(dict.fromkeys(study.columns + study.channels + attribute_names(study)))


def all_frames(study: Study) -> list[pl.DataFrame]:
    """The study's tables, and its attributes if it has any."""
    frames = [table.frame for table in study.tables]
    return frames if study.attributes is None else [*frames, study.attributes]


def with_channels(study: Study, is_wanted: Callable[[str], bool]) -> tuple[Recording, ...]:
    """The study's recordings with only these channels, less those that are left with none."""
    recordings = []
    for recording in study.recordings:
        if kept := tuple(filter(is_wanted, recording.channels)):
            recordings.append(
                replace(recording, channels=kept, load=partial(_load_only, recording.load, kept))
            )
    return tuple(recordings)


def _load_only(load: Callable[[], dict[str, Signal]], wanted: tuple[str, ...]) -> dict[str, Signal]:
    return {name: signal for name, signal in load().items() if name in wanted}
