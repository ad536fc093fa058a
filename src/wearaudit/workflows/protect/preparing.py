"""What the recipes are tried with: the maker of the kind of records that was asked for, and the baseline."""

from dataclasses import dataclass, replace
from typing import TypeGuard

from wearaudit import formats
from wearaudit.data.errors import InputError
from wearaudit.data.outline import outline
from wearaudit.data.panel import Panel
from wearaudit.data.protection import Fate
from wearaudit.data.samples import Track
from wearaudit.data.study import Study
from wearaudit.formats.writing import layout_source
from wearaudit.parallel import Progress
from wearaudit.samples.attributes import separate
from wearaudit.samples.days import table_tracks
from wearaudit.samples.panels import study_panel
from wearaudit.samples.rare_values import real_values
from wearaudit.samples.releases import Summaries
from wearaudit.samples.resolutions import RESOLUTIONS, at_resolution
from wearaudit.samples.twins import join_twins
from wearaudit.scenarios.options import Options
from wearaudit.utility import Baseline, formula_columns
from wearaudit.workflows.original import Original, take_original
from wearaudit.workflows.protect.candidates import Asked
from wearaudit.workflows.protect.exact import exact_panel, with_exact
from wearaudit.workflows.protect.making import Maker
from wearaudit.workflows.protect.plan import Plan
from wearaudit.workflows.protect.real import RealMaker
from wearaudit.workflows.protect.signals import SignalMaker
from wearaudit.workflows.protect.tables import TableMaker
from wearaudit.workflows.protect.trials import Workshop
from wearaudit.workflows.protect.waves import EarlierWave, earlier_wave, without_people

_APART = "withheld: tables and recordings go out together only with --records real"


@dataclass(frozen=True)
class Prepared:
    """All that `protect` needs of a study, whose tables can then be let go.

    `original` is what releases are made from, and `audited` the whole, which may be finer. `study` outlines the
    first, with its attributes separated, and `real` has its `real_values`.
    `exact` are the columns that keep even their rare values. `apart` are the fates of what this run leaves aside.
    """

    workshop: Workshop
    original: Original
    audited: Original
    study: Study
    real: Study
    table_makers: tuple[TableMaker, ...]
    earlier: EarlierWave
    exact: tuple[str, ...]
    apart: tuple[Fate, ...]


def prepare(source: Study, plan: Plan, options: Options, progress: Progress | None) -> Prepared:
    def taken(study: Study) -> Original:
        return take_original(
            study,
            options,
            progress,
            drop_zeros=plan.drop_zeros,
            min_days=plan.min_days,
            sensitive=plan.sensitive,
        )

    whole = without_people(source, plan.exclude, plan.key)
    earlier = earlier_wave(plan.key, whole.people, plan.exclude)
    keep, drop = _named_columns(whole, plan)
    study = _at_resolution(whole, plan.resolution)
    audited = taken(whole)
    # An attacker can pool their own data as the release does.
    original = audited if study is whole else replace(taken(study), data=audited.data)
    separated = separate(study)
    joined = join_twins(separated, original.sampled.twins)
    days, episodes = _tracks(original, joined, keep, drop, plan)

    # Real records keep their ids apart, even two that the audit takes for one person.
    compared = replace(separated, recordings=joined.recordings) if plan.real else joined
    wanted = _wanted(compared, drop, days, episodes, plan)
    baseline = Baseline(
        wanted,
        keep,
        plan.label,
        plan.analyses,
        options.seed,
        jobs=options.jobs,
        progress=progress,
        checks=plan.checks,
    )
    held = [tuple(formula_columns(formula, wanted)) for formula in plan.analyses]
    label = (
        formats.resolve_columns(wanted, [plan.label], option="--label")
        if _is_column(plan.label, wanted)
        else []
    )
    asked = Asked(keep, held, label, predicts=plan.label is not None, controlled=plan.controlled)
    exact = tuple(asked.columns if plan.real and plan.controlled else ())

    summaries = Summaries()
    signals = SignalMaker(joined, episodes, keep, drop, summaries) if episodes else None
    listed = separated if study is whole else separate(whole)

    def table_maker(panel: Panel, ids: list[str], tabled: int) -> TableMaker:
        return TableMaker(listed, with_exact(panel, exact), ids, asked, drop, tabled)

    tables = table_maker(study_panel(joined, days), days.ids, len(days.ids)) if days else None
    maker: Maker | None = tables or signals
    everyone = None
    if plan.real:
        unjoined = days
        if days and original.sampled.twins:
            unjoined = table_tracks(separated, drop_zeros=plan.drop_zeros, min_days=plan.min_days)[0][0]
        panel, ids = exact_panel(separated, unjoined, episodes.ids if episodes else [])
        everyone = table_maker(panel, ids, len(unjoined.ids) if unjoined else 0)
        maker = RealMaker(everyone, tables, signals, asked, earlier)
    assert maker is not None
    layout = layout_source(source, _attributes(separated))
    return Prepared(
        workshop=Workshop(layout, original.sampled, maker, baseline, summaries, plan.file_format),
        original=original,
        audited=audited,
        study=outline(joined),
        real=real_values(joined),
        table_makers=tuple(filter(None, (tables, everyone))),
        earlier=earlier,
        exact=exact,
        apart=_apart(joined, days, episodes, drop, plan),
    )


def _named_columns(study: Study, plan: Plan) -> tuple[list[str], list[str]]:
    keep = formats.resolve_columns(study, plan.keep, option="--keep") if plan.keep else []
    drop = formats.resolve_columns(study, plan.drop, option="--drop") if plan.drop else []
    if both := set(keep) & set(drop):
        raise InputError(f"--keep and --drop both name {', '.join(sorted(both))}.")
    return keep, drop


def _is_column(label: str | None, study: Study) -> TypeGuard[str]:
    return label is not None and not (study.recordings and label.casefold() == "session")


def _at_resolution(study: Study, resolution: str | None) -> Study:
    if resolution is None:
        return study
    if not study.tables:
        raise InputError("--resolution is for tables. For signals, give a --recipe with the step summarise.")
    coarser = at_resolution(study, RESOLUTIONS[resolution])
    if not coarser.tables:
        raise InputError(
            f"The study has no number that could be given by {resolution}. Leave out --resolution."
        )
    return coarser


def _tracks(
    original: Original, study: Study, keep: list[str], drop: list[str], plan: Plan
) -> tuple[Track | None, Track | None]:
    """The days and the episodes that are to be released. Only real records can have both."""
    tracks = {track.kind: track for track in reversed(original.sampled.tracks)}
    days = tracks.get("days") if set(study.columns) - set(drop) else None
    episodes = tracks.get("episodes") if set(study.channels) - set(drop) else None
    if not plan.real and days and episodes:
        keeps_signals = bool(keep) and set(keep) <= set(study.channels) - set(study.columns)
        days, episodes = (None, episodes) if keeps_signals else (days, None)
    if not days and not episodes:
        raise InputError("No column or channel with values over time is left to release. Drop fewer.")
    if max(len(track.ids) for track in (days, episodes) if track) < 2:
        raise InputError("Protecting needs at least 2 people with usable data. Give the whole study.")
    if plan.records == "synthetic" and not days:
        raise InputError("Synthetic records are made of tables alone. For recordings, give --records real.")
    return days, episodes


def _wanted(study: Study, drop: list[str], days: Track | None, episodes: Track | None, plan: Plan) -> Study:
    """The part of the study that is to be released. What the user withholds is not counted as lost."""
    side = replace(
        study,
        tables=study.tables if days else (),
        recordings=study.recordings if episodes else (),
        attributes=study.attributes if days or plan.real else None,
    )
    names = [*side.columns, *side.channels, *_attributes(side)]
    return formats.select_columns(side, [name for name in names if name not in drop]) if drop else side


def _apart(
    study: Study, days: Track | None, episodes: Track | None, drop: list[str], plan: Plan
) -> tuple[Fate, ...]:
    names = [] if episodes else study.channels
    if not days and not plan.real:
        names = [*study.columns, *_attributes(study)]
    reason = "withheld: it has no value to audit" if plan.real else _APART
    return tuple(Fate(name, "withheld by --drop" if name in drop else reason) for name in names)


def _attributes(study: Study) -> list[str]:
    return [] if study.attributes is None else study.attributes.columns[1:]
