"""A recipe made, handed to the evaluator as a case, and tried quickly."""

import tempfile
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np

from wearaudit.data.protection import Trial
from wearaudit.data.release import Release
from wearaudit.data.results import Context, Scenario
from wearaudit.data.samples import Sampled, Track
from wearaudit.data.study import Study
from wearaudit.data.utility import Utility
from wearaudit.formats.writing import Written, write_release
from wearaudit.parallel import Progress, step
from wearaudit.protections.guarantee import in_brief, in_words
from wearaudit.risk.linking import sample_people
from wearaudit.samples.releases import Summaries, with_attributes
from wearaudit.scenarios import rounds
from wearaudit.scenarios.case import Case
from wearaudit.scenarios.evaluator import evaluate
from wearaudit.scenarios.options import Options
from wearaudit.scenarios.registry import WITH_VERDICT
from wearaudit.utility import Baseline
from wearaudit.workflows.protect.making import Made, Maker, Steps
from wearaudit.workflows.protect.plan import Plan
from wearaudit.workflows.protect.real import shifted

NAMING_A_RECORD = tuple(name for name in WITH_VERDICT if name not in ("membership", "copies"))


@dataclass(frozen=True)
class Recipe:
    """`number` is its place among the search's candidates, from 1."""

    family: str
    steps: Steps
    number: int | None = None


def as_trial(
    recipe: Recipe, scenarios: dict[str, Scenario], utility: Utility, context: Context | None
) -> Trial:
    """With nothing measured, the risk is taken to be total."""
    ruled_out = context.ruled_out if context else {}
    rates = [scenarios[name].rate for name in NAMING_A_RECORD if name in scenarios and name not in ruled_out]
    return Trial(
        family=recipe.family,
        recipe=in_brief(recipe.steps),
        steps=in_words(recipe.steps),
        risk=max((scenario.rate for scenario in scenarios.values() if scenario.outcome), default=1.0),
        loss=utility.loss,
        analyses=utility.analyses,
        findings_kept=utility.findings_kept,
        number=recipe.number,
        mean_risk=fmean(rates) if rates else None,
    )


def as_attackers_find(release: Release, written: Written) -> Release:
    """The release at its true dates, if its files let those be worked out."""
    if not written.reveals_shifts or release.key is None:
        return release
    moves = release.key.select("pseudonym", "days_moved").unique()
    tables = tuple(
        replace(table, frame=shifted(table.frame, moves["pseudonym"], -moves["days_moved"]))
        for table in release.study.tables
    )
    return replace(
        release, study=replace(release.study, tables=tables), key=release.key.with_columns(days_moved=0)
    )


@dataclass(frozen=True)
class Workshop:
    """All that making and judging a release takes. `source` has the layout of the study as it was read."""

    source: Study
    original: Sampled
    maker: Maker
    baseline: Baseline
    summaries: Summaries
    file_format: str
    people: int | None = None  # of the whole study, where `original` is a sample of it

    def for_search(self, seed: int) -> "Workshop":
        """For a large study of tables, one of a random sample, in which a recipe's risk can only be higher."""
        ids, tracks = self.original.ids, self.original.tracks
        most = max(rounds.MAX_RELEASED, self.baseline.people_checked)
        if len(ids) <= most or any(track.signals for track in tracks):
            return self
        chosen = [ids[p] for p in sample_people(np.arange(len(ids)), most, seed)]
        tracks = [part for track in tracks if (part := track.of_ids(chosen)).ids]
        return replace(self, original=replace(self.original, tracks=tracks), people=len(ids))

    def write(
        self, steps: Steps, folder: Path, part: Track | None = None, progress: Progress | None = None
    ) -> tuple[Written, Made]:
        """Make a release and write it. Only its outline stays in memory."""
        with step("Making the release", progress):
            made = self.maker.make(steps, part)
        release = made.release
        with step("Writing the release", progress):
            written = write_release(
                release.study, self.source, folder, self.file_format, dated=release.dated, key=release.key
            )
        return written, replace(made, release=replace(release, study=written.release))

    def read_back(self, written: Written, made: Made) -> Release:
        """The release as the ordinary reader finds it in its files."""
        attributes = [] if self.original.attributes is None else self.original.attributes.columns[1:]
        return replace(made.release, study=with_attributes(written.read(), attributes))

    def case(self, steps: Steps, release: Release, options: Options, rehearsals: Path | None = None) -> Case:
        """Given a folder for `rehearsals`, the releases of an earlier part are written there and read back too."""
        remake = partial(self._remake, steps, rehearsals)
        imitate = partial(self.maker.imitate, steps)
        return Case(self.original, options, release, remake, imitate, summaries=self.summaries)

    def try_recipe(
        self, recipe: Recipe, plan: Plan, options: Options, progress: Progress | None = None
    ) -> Trial:
        """In memory, and by `membership` first, since few recipes get past it. Real records never do, and skip it."""
        case, utility = self._drafted(recipe.steps, plan, replace(options, quick=True), progress)
        scenarios: dict[str, Scenario] = {}
        for stage in [NAMING_A_RECORD] if plan.real else [("membership",), NAMING_A_RECORD]:
            chosen = tuple(name for name in stage if name in options.scenarios)
            staged = replace(case, options=replace(case.options, scenarios=chosen))
            scenarios |= evaluate(staged, progress).scenarios
            if any(scenario.rate > options.max_risk for scenario in scenarios.values()):
                break
        return as_trial(recipe, scenarios, utility, plan.context)

    def _drafted(
        self, steps: Steps, plan: Plan, options: Options, progress: Progress | None
    ) -> tuple[Case, Utility]:
        part, share = None, 1.0
        if self.people:
            part, share = self.original.tracks[0], len(self.original.ids) / self.people
        with step("Making a trial release", progress):
            release = self.maker.make(steps, part).release
        with step("Checking the analyses", progress):
            # Only a thorough check fits the formulas and the label, by which real records are chosen.
            utility = self.baseline.compare(release.study, release.key, thorough=plan.real, share=share)
            return self.case(steps, release, options).without_tables(), utility

    def _remake(self, steps: Steps, rehearsals: Path | None, part: Track, *, written: bool) -> Release:
        if not written or rehearsals is None:
            return self.maker.make(steps, part).release
        return self.read_back(*self.write(steps, Path(tempfile.mkdtemp(dir=rehearsals)), part))
