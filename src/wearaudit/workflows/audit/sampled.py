"""All that an audit needs of a study. Its tables can then be let go, which halves a biobank's memory."""

from collections.abc import Sequence
from dataclasses import dataclass

from wearaudit import formats
from wearaudit.attacks.registry import ATTACKS
from wearaudit.data.errors import InputError
from wearaudit.data.results import Data, Found, Remark, Settings
from wearaudit.data.samples import Track
from wearaudit.data.study import Note, Study
from wearaudit.parallel import Progress
from wearaudit.samples.attributes import separate
from wearaudit.workflows.audit.attributes import Sides, take_sides
from wearaudit.workflows.inspect import found_identifiers
from wearaudit.workflows.options import Options
from wearaudit.workflows.tracks import study_tracks


@dataclass(frozen=True)
class Sampled:
    ids: list[str]
    sides: Sides
    data: Data
    identifiers: tuple[Found, ...]
    remarks: tuple[Remark, ...]
    settings: Settings
    screened: tuple[Note, ...]  # where samples were left out, for the user alone


def sample_study(
    study: Study,
    options: Options,
    progress: Progress | None,
    *,
    drop_zeros: bool,
    min_days: int,
    sensitive: Sequence[str],
) -> Sampled:
    sensitive = formats.resolve_columns(study, sensitive, option="--sensitive") if sensitive else []
    wearable = separate(study)
    tracks, notes = study_tracks(wearable, options, progress, drop_zeros=drop_zeros, min_days=min_days)
    _check(tracks, options)
    ids = sorted({person for track in tracks for person in track.ids})
    return Sampled(
        ids=ids,
        sides=take_sides(tracks, wearable.attributes, sensitive),
        data=describe_data(study, tracks, len(ids)),
        identifiers=found_identifiers(study),
        remarks=tuple(Remark(note.kind, note.text, note.lost) for note in (*study.notes, *notes)),
        settings=Settings(
            options.seed, options.attacks, options.splits, drop_zeros, min_days, tuple(sensitive)
        ),
        screened=tuple(notes),
    )


def _check(tracks: list[Track], options: Options) -> None:
    if (people := max((len(track.ids) for track in tracks), default=0)) < 2:
        raise InputError(
            f"An audit needs at least 2 people with usable data, and there are {people}. "
            "Give the whole study, lower --min-days, or say who is who with --person."
        )
    kinds = {track.kind for track in tracks}
    if not any(ATTACKS[name].takes in kinds for name in options.attacks):
        suited = ", ".join(name for name, entry in ATTACKS.items() if entry.takes in kinds)
        raise InputError(
            f"--attack {', '.join(options.attacks)} does not suit these data. These do: {suited}."
        )


def describe_data(study: Study, tracks: list[Track], people: int) -> Data:
    days = sum(len(track.samples) for track in tracks if track.kind == "days")
    signals = next((track for track in tracks if track.kind == "episodes"), None)
    episodes = len(signals.samples) if signals else 0
    undated = study.attributes.columns[1:] if study.attributes is not None else []
    return Data(
        people=people,
        samples=days + episodes,
        columns=tuple(dict.fromkeys([*study.columns, *undated, *(signals.columns if signals else [])])),
        resolutions=(*(table.resolution for table in study.tables), *["episode"] * bool(signals)),
        simulated=study.simulated,
        days=days,
        episodes=episodes,
        recordings=len(signals.sessions) if signals else 0,
        episode_seconds=round(signals.step) if signals else None,
    )
