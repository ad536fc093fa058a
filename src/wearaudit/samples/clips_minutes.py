"""A table with a row a minute to clips, for devices such as the Everion that share no raw signal."""

import numpy as np
import polars as pl

from wearaudit.data.samples import Samples, Track, group_starts
from wearaudit.data.study import DAY, MINUTE, Study
from wearaudit.samples.clips import series_features

LENGTH = 10  # minutes in a clip: as many samples as a slow series has in a clip of raw signals

# The columns that stand in for each of the paper's signals. The first one that the table has is taken.
STAND_INS = {
    "acc": ("ActivityCounts", "steps"),
    "ppg": ("BloodPerfusion",),
    "bvp": ("BloodPulseWave",),
    "hr": ("heart_rate",),
    "br": ("breathing_rate",),
    "ibi": ("hrv",),
    "eda": ("GalvanicSkinResponse",),
    "temp": ("skin_temperature",),
}


def minute_track(study: Study) -> Track | None:
    """Clips of ten minutes on the clock, at least half of which have data. A person's day is a recording.

    None if the study has no such table, or none of the columns in `STAND_INS`.
    """
    frame = next((table.frame for table in study.tables if table.step == MINUTE), pl.DataFrame())
    numeric = [name for name, kind in frame.schema.items() if kind.is_float()]
    chosen = {}
    for signal, names in STAND_INS.items():
        if found := [name for name in names if name in numeric]:
            chosen[signal] = found[0]
    if not chosen:
        return None
    rows = frame.select(chosen.values()).to_numpy().astype(np.float32)
    minute = frame["time"].dt.epoch("s").to_numpy() // MINUTE
    owner = frame["person"].rle_id().to_numpy().astype(np.int64)
    first = group_starts(owner, minute // LENGTH)
    clips = np.full((first.sum(), len(chosen), LENGTH), np.nan, np.float32)
    clips[np.cumsum(first) - 1, :, minute % LENGTH] = rows
    kept = np.isfinite(clips).any(axis=1).sum(axis=1) >= LENGTH / 2
    if not kept.any():
        return None

    starts = np.flatnonzero(first)[kept]
    time = minute[starts] // LENGTH * LENGTH * MINUTE
    _, first_clips, person = np.unique(owner[starts], return_index=True, return_inverse=True)
    recording = np.cumsum(group_starts(person, time // DAY)) - 1
    features = [f for signal, column in chosen.items() for f in series_features(signal, (column,), LENGTH)]
    values = clips[kept].reshape(len(time), -1)
    samples = Samples(len(first_clips), person, time, values, tuple(features), recording)
    ids = frame["person"].gather(starts[first_clips]).to_list()
    return Track("clips", f"{LENGTH} minutes", LENGTH * MINUTE, ids, samples, ("",) * (recording[-1] + 1))
