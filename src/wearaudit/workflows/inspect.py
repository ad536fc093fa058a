"""What a study holds, before any attack."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from wearaudit import formats
from wearaudit.data.account import Account, PartFate
from wearaudit.data.inspection import Coverage, Holding, Inspection
from wearaudit.data.results import Found
from wearaudit.data.samples import Track
from wearaudit.data.study import DAY, Study
from wearaudit.parallel import Progress
from wearaudit.samples.attributes import separate
from wearaudit.scenarios.options import Options
from wearaudit.workflows.tracks import sample_study


def run_inspection(
    read: Callable[[], Study], options: Options, progress: Progress | None, codebook: Path | None = None
) -> Inspection:
    """`codebook` is a file to write, which is checked before the study is `read`."""
    if codebook:
        formats.check_codebook_target(codebook)
    study = separate(read())
    if codebook:
        formats.write_codebook(study, codebook)
    sampled, notes = sample_study(study, options, progress)
    tracks = sampled.tracks
    attributes = study.attributes
    return Inspection(
        people=len(study.people),
        simulated=study.simulated,
        coverage=tuple(map(_coverage, tracks)),
        columns=tuple(holding for track in tracks for holding in _holdings(track, study)),
        attributes={name: attributes[name].count() for name in attributes.columns[1:]}
        if attributes is not None
        else {},
        identifiers=study.identifiers,
        notes=(*study.notes, *notes),
        fates=_count_fates(study.account),
    )


def _count_fates(account: Account) -> dict[str, dict[PartFate, int]]:
    rows: Counter[PartFate] = Counter()
    for table in account.tables:
        rows.update(table.rows)
    columns = {(column.header, column.fate): column for column in account.columns()}.values()
    counts = {
        "files": Counter(file.fate for file in account.files),
        "columns": Counter(column.fate for column in columns),
        "rows": rows,
    }
    return {part: dict(count) for part, count in counts.items() if count}


def found_identifiers(study: Study) -> tuple[Found, ...]:
    return tuple(
        Found(identifier.kind, identifier.field, identifier.count) for identifier in study.identifiers
    )


def _coverage(track: Track) -> Coverage:
    samples = track.samples
    series = samples.person if samples.recording is None else samples.recording
    steps = np.diff(samples.time)[np.diff(series) == 0] / track.step
    days = np.bincount(np.unique(samples.time // DAY * samples.people + samples.person) % samples.people)
    return Coverage(
        resolution=track.resolution,
        people=samples.people,
        samples=len(samples),
        days_each=(int(days.min()), float(np.median(days)), int(days.max())),
        gaps=int(np.sum(steps > 1.5)),
        missing=round(float(np.sum(steps[steps > 1.5] - 1))),
    )


def _holdings(track: Track, study: Study) -> list[Holding]:
    samples = track.samples
    holdings = []
    given = [
        name for table in study.tables if table.resolution == track.resolution for name in table.measures
    ]
    for column in track.columns if track.signals else given:
        places = [j for j, f in enumerate(samples.features) if f.columns == (column,) and not f.detail]
        present = ~np.isnan(samples.values[:, places]).all(axis=1)
        if track.signals:
            kind = "signal"
        elif samples.features[places[0]].category:
            kind = "category"
        else:
            kind = "number"
        people = len(np.unique(samples.person[present]))
        holdings.append(Holding(column, track.resolution, kind, people, float(present.mean())))
    return holdings
