"""All that the evaluator needs of a study. Its tables can then be let go, which halves a biobank's memory."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version

from wearaudit import formats
from wearaudit.data.errors import InputError
from wearaudit.data.results import Data, Found, Remark
from wearaudit.data.samples import Sampled, Track
from wearaudit.data.study import Note, Study
from wearaudit.parallel import Progress
from wearaudit.samples.attributes import separate
from wearaudit.scenarios.options import Options
from wearaudit.scenarios.secrets import check_sensitive
from wearaudit.workflows.inspect import found_identifiers
from wearaudit.workflows.tracks import sample_study

LIBRARIES = ("wearaudit", "numpy", "scipy", "polars", "numba", "scikit-learn")


@dataclass(frozen=True)
class Original:
    """`options` are those given, with the sensitive columns named as the study has them."""

    sampled: Sampled
    options: Options
    data: Data
    identifiers: tuple[Found, ...]
    remarks: tuple[Remark, ...]
    screened: tuple[Note, ...]  # where samples were left out, for the user alone


def take_original(
    study: Study,
    options: Options,
    progress: Progress | None,
    *,
    drop_zeros: bool = False,
    min_days: int = 1,
    sensitive: Sequence[str] = (),
) -> Original:
    named = formats.resolve_columns(study, sensitive, option="--sensitive") if sensitive else []
    named = list(dict.fromkeys([*named, *study.account.stated_as("sensitive")]))
    options = replace(options, sensitive=tuple(named))
    sampled, notes = sample_study(
        separate(study), options, progress, drop_zeros=drop_zeros, min_days=min_days
    )
    _check(sampled.tracks, options)
    check_sensitive(sampled, options.sensitive)
    return Original(
        sampled=sampled,
        options=options,
        data=_describe(study, sampled),
        identifiers=found_identifiers(study),
        remarks=tuple(Remark(note.kind, note.text, note.lost) for note in (*study.notes, *notes)),
        screened=tuple(notes),
    )


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}


def _check(tracks: list[Track], options: Options) -> None:
    if (people := max((len(track.ids) for track in tracks), default=0)) < 2:
        raise InputError(
            f"An audit needs at least 2 people with usable data, and there are {people}. "
            "Give the whole study, lower --min-days, or say who is who with --person."
        )
    kinds = {track.kind for track in tracks}
    if not any(options.available[name].takes in kinds for name in options.attacks):
        suited = ", ".join(name for name, attack in options.available.items() if attack.takes in kinds)
        raise InputError(
            f"--attack {', '.join(options.attacks)} does not suit these data. These do: {suited}."
        )


def _describe(study: Study, sampled: Sampled) -> Data:
    tracks = sampled.tracks
    days = sum(len(track.samples) for track in tracks if track.kind == "days")
    signals = next((track for track in tracks if track.kind == "episodes"), None)
    episodes = len(signals.samples) if signals else 0
    undated = study.attributes.columns[1:] if study.attributes is not None else []
    resolutions = [table.resolution for table in study.tables]
    if signals:
        resolutions.append("episode")
    return Data(
        people=len(sampled.ids),
        samples=days + episodes,
        columns=tuple(dict.fromkeys([*study.columns, *undated, *(signals.columns if signals else [])])),
        resolutions=tuple(resolutions),
        simulated=study.simulated,
        days=days,
        episodes=episodes,
        recordings=len(signals.sessions) if signals else 0,
        episode_seconds=round(signals.step) if signals else None,
    )
