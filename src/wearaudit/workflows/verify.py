"""`verify`: judge a release that something else made."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from wearaudit import formats
from wearaudit.data.errors import InputError
from wearaudit.data.protection import VerificationResults
from wearaudit.data.release import Release
from wearaudit.data.results import Context, Remark
from wearaudit.data.samples import Sampled, Track
from wearaudit.data.study import Study
from wearaudit.data.utility import Utility
from wearaudit.parallel import Progress
from wearaudit.samples.attributes import separate
from wearaudit.samples.panels import panel_study, study_panel
from wearaudit.samples.rare_values import real_values
from wearaudit.samples.releases import with_attributes
from wearaudit.samples.twins import join_twins
from wearaudit.scenarios.case import Case
from wearaudit.scenarios.options import Options
from wearaudit.scenarios.pairing import Attacker
from wearaudit.utility import Baseline
from wearaudit.utility.checks.registry import Check
from wearaudit.workflows.judging import analysed, audit_first, for_releases, judge
from wearaudit.workflows.original import Original, take_original
from wearaudit.workflows.submission import Submission
from wearaudit.workflows.tracks import sample_study


@dataclass(frozen=True)
class Prepared:
    """All that `verify` needs of what it was given, whose tables can then be let go. `real` are the `real_values`."""

    case: Case
    original: Original
    real: Study
    utility: Utility
    checksums: dict[str, str]


def run_verification(
    prepared: Prepared, context: Context | None, progress: Progress | None
) -> VerificationResults:
    case, original = prepared.case, prepared.original
    before = audit_first(original, progress)
    judged = judge(case, original, prepared.real, before, prepared.utility, context, progress)
    outsiders = len(case.outsiders.ids) if case.outsiders else 0
    return VerificationResults(**vars(replace(judged, checksums=prepared.checksums)), outsiders=outsiders)


def prepare(
    given: Submission,
    options: Options,
    progress: Progress | None,
    *,
    sensitive: list[str],
    analyses: list[str],
    checks: tuple[Check, ...],
) -> Prepared:
    original = take_original(given.original, options, progress, sensitive=sensitive)
    study = join_twins(separate(given.original), original.sampled.twins)
    released = _like_original(given.release, study)
    if not (set(released.columns) & set(study.columns) or (released.recordings and study.recordings)):
        raise InputError(
            f"The release ({', '.join(released.columns + released.channels)}) and the original "
            f"({', '.join(study.columns + study.channels)}) have no column in common. Give them the same names."
        )
    key = _checked_key(given.key, released, given.original)
    release = Release(released, key, "synthetic" if key is None else "real")
    baseline = Baseline(
        study, (), None, analyses, options.seed, jobs=options.jobs, progress=progress, checks=checks
    )
    outsiders = None
    if given.outsiders:
        outsiders, remarks = _outsiders(given.outsiders, study, original, progress)
        original = replace(original, remarks=(*original.remarks, *remarks))
    imitate = partial(_recoded_view, study, recodings) if (recodings := _recodings(release, study)) else None
    case = Case(
        original.sampled, for_releases(original.options), release, imitate=imitate, outsiders=outsiders
    )
    utility = analysed(release, baseline, progress)
    return Prepared(case.without_tables(), original, real_values(study), utility, given.checksums)


def _like_original(other: Study, study: Study) -> Study:
    """With the original's clocks, and its division into attributes and measures."""
    attributes = [] if study.attributes is None else study.attributes.columns[1:]
    return with_attributes(formats.on_same_clocks(other, study), attributes)


def _checked_key(key: pl.DataFrame | None, release: Study, original: Study) -> pl.DataFrame | None:
    """None if it names nobody, as that of a synthetic release does. One that does not fit would hide the risk."""
    if key is None or not key["person"].count():
        return None
    key = key.filter(pl.col("person").is_not_null() & pl.col("pseudonym").is_in(release.people))
    if not key.height:
        raise InputError("No pseudonym in --key is one of the release's. Give the key that was made with it.")
    if strangers := key.filter(~pl.col("person").is_in(original.people))["person"].n_unique():
        raise InputError(
            f"--key names {strangers:,} people who are not in the original. Give the whole original."
        )
    return key


def _outsiders(
    outsiders: Study, study: Study, original: Original, progress: Progress | None
) -> tuple[Sampled, tuple[Remark, ...]]:
    """Participants among them would be accused as outsiders, and so lower the figure."""
    outsiders = _like_original(outsiders, study)
    if not set(study.columns + study.channels) & set(outsiders.columns + outsiders.channels):
        raise InputError(
            "--outsiders has none of the original's columns. Give people measured in the same way."
        )
    sampled = sample_study(outsiders, original.options, progress)[0]
    participants = Case(original.sampled, original.options, Release(outsiders, None, "synthetic")).copies
    if 2 * len(participants) > len(sampled.ids):
        raise InputError(
            f"{len(participants):,} of the --outsiders are also in the original. "
            "Give only people who had no part in the release."
        )
    if not participants:
        return sampled, ()
    text = f"Outsiders who have the same records as a participant, and were left out: {len(participants):,}."
    left_out = [sampled.twins.get(person, person) for person in participants]
    tracks = [track.of_people(np.flatnonzero(~np.isin(track.ids, left_out))) for track in sampled.tracks]
    return Sampled(tracks, sampled.attributes), (Remark("suspect", text),)


Recodings = dict[str, pl.DataFrame]  # for an attribute, its values in the original and as `released`


def _recodings(release: Release, study: Study) -> Recodings:
    """The attributes that the release has put in bands or renamed, which anyone who knows them can do too."""
    released, attributes = release.study.attributes, study.attributes
    if release.key is None or released is None or attributes is None:
        return {}
    owners = release.key.select("pseudonym", "person").unique()
    found = {}
    for name in set(released.columns[1:]) & set(attributes.columns):
        if released[name].dtype == pl.String:
            pairs = owners.join(released.select(pseudonym="person", released=name), on="pseudonym")
            pairs = pairs.join(attributes.select("person", value=name), on="person")
            pairs = pairs.select("value", "released").drop_nulls("value").unique()
            changed = (pairs["value"].cast(pl.String).ne_missing(pairs["released"])).any()
            if changed and pairs["value"].is_unique().all():
                found[name] = pairs
    return found


def _recoded_view(study: Study, recodings: Recodings, part: Track) -> dict[Attacker, Study]:
    if part.kind != "days" or study.attributes is None or not set(part.ids) <= set(study.people):
        return {}
    attributes = study.attributes.with_columns(
        pl.col(name).replace_strict(pairs["value"], pairs["released"], default=None)
        for name, pairs in recodings.items()
    )
    return {"adapted": replace(panel_study(study_panel(study, part), part.ids), attributes=attributes)}
