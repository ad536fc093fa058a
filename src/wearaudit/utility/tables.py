"""A study's tables against a release's."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from wearaudit.data.outline import outline
from wearaudit.data.release import FEWEST_HOLDERS
from wearaudit.data.study import DAY, HOUR, Study
from wearaudit.data.utility import Analysis, FailedFinding, Plots, Utility
from wearaudit.utility import losses, plots
from wearaudit.utility.checks.registry import CHECKS, Check
from wearaudit.utility.checks.rules import Rules
from wearaudit.utility.cohort import MOST_PAIRED, Cohort, plan_for
from wearaudit.utility.formulas import Formula
from wearaudit.utility.frames import frames_of, shaped_like
from wearaudit.utility.matching import matched, source_headers
from wearaudit.utility.models import FittedFormula
from wearaudit.utility.prediction import Prediction
from wearaudit.utility.verdicts import Comparison, Reference

DRAWS = 200  # resamples, which give a standard error to 5%
QUICK_DRAWS = 20  # for a release in the search, whose own errors play no part in the loss
KEPT_WEIGHT = 10.0


class TableBaseline:
    """`keep` and `label` are columns as the study calls them."""

    def __init__(
        self,
        original: Study,
        keep: Collection[str],
        label: str | None,
        formulas: Sequence[Formula],
        seed: int,
        outside_checks: Sequence[Check] = (),
    ) -> None:
        self.checks = CHECKS | {check.name: check for check in outside_checks}
        self.original, self.keep, self.seed = outline(original), keep, seed
        named = [variable.column for formula in formulas for variable in formula.variables]
        self.weights = dict.fromkeys([*keep, *named, *([label] if label else [])], KEPT_WEIGHT)
        frames = frames_of(original, seed)
        self.cohort = Cohort(frames, plan_for(frames, self.weights), DRAWS, seed)
        self.models = [FittedFormula(formula, self.cohort) for formula in formulas]
        self.prediction = Prediction(self.cohort, label, seed) if label else None
        # The two sides are then different samples, which doubles the variance of their difference.
        widen = np.sqrt(2) if frames.sampled else 1.0
        self.estimators = {name: check.prepare(self.cohort) for name, check in self.checks.items()}
        references = (
            Reference(name, estimator(self.cohort), self.weights, widen)
            for name, estimator in self.estimators.items()
        )
        self.references = [reference for reference in references if reference.claims]

    def compare(self, release: Study, owners: Mapping[str, str], *, thorough: bool, share: float) -> Utility:
        """All but the overall loss."""
        release, banded = matched(release, self.original)
        lost = list(losses.lost_columns(self.original, release, banded))
        absent = {one.column for one in lost if one.how in ("withheld", "empty")}
        frames = shaped_like(frames_of(release, self.seed), self.cohort.frames)
        cohort = Cohort(frames, self.cohort.plan, DRAWS if thorough else QUICK_DRAWS, self.seed)
        comparisons = [
            reference.compare(self.estimators[reference.name](cohort), absent)
            for reference in self.references
        ]
        analyses = [comparison.analysis() for comparison in comparisons]
        if columns := losses.filled_columns(self.original):
            analyses.append(losses.columns_analysis(columns, lost, self.weights))
        if finer := losses.filled_columns(Study(tuple(t for t in self.original.tables if t.step < DAY))):
            analyses.append(losses.resolution_analysis(finer, lost, self.weights))
        before, after = share * len(Study(self.original.tables).people), len(Study(release.tables).people)
        days = after * _days_each(cohort) / (before * _days_each(self.cohort))
        analyses.append(losses.size_analysis("sample size", after / before, days, "days"))
        if self.keep:
            analyses.append(self._kept_columns(comparisons, absent))

        clear = sum(int(reference.clear.sum()) for reference in self.references)
        utility = Utility(
            analyses=tuple(analyses),
            findings_kept=sum(comparison.kept for comparison in comparisons) / clear if clear else None,
            clear_findings=clear,
            failed_columns=failed_columns([c for c in comparisons if self.checks[c.reference.name].marginal]),
            failed_findings=_findings(comparisons),
            lost_columns=tuple(lost),
            rules=tuple(rule for e in self.estimators.values() if isinstance(e, Rules) for rule in e.words),
            unchecked=tuple(self._unchecked()),
            headers=source_headers(self.original),
        )
        return self._in_full(utility, cohort, comparisons, owners) if thorough else utility

    def _in_full(
        self, utility: Utility, release: Cohort, comparisons: list[Comparison], owners: Mapping[str, str]
    ) -> Utility:
        fitted = [model.compare(release) for model in self.models]
        asked = [analysis for analysis, _ in fitted]
        if self.prediction:
            asked.append(self.prediction.compare(release, owners))
        places = plots.plotted(self.cohort, release, self.weights)
        drawn = Plots(
            distributions=tuple(plots.distribution(self.cohort, release, place) for place in places),
            weeks=tuple(plots.weeks(self.cohort, release, place) for place in places),
            dated=self.cohort.frames.dated and release.frames.dated,
            effects=plots.effects(comparisons),
        )
        models = tuple(model for _, model in fitted)
        return replace(utility, analyses=(*asked, *utility.analyses), models=models, plots=drawn)

    def _kept_columns(self, comparisons: list[Comparison], absent: Collection[str]) -> Analysis:
        """All that is estimated from the columns to keep alone, but for the calendar, which moved dates give up."""
        name = f"the columns to keep: {', '.join(self.keep)}"
        if gone := [column for column in self.keep if column in absent]:
            return Analysis(name, 1.0, False, f"the release lacks {', '.join(gone)}", requested=True)
        parts = [
            comparison.analysis(among=among)
            for comparison in comparisons
            if not self.checks[comparison.reference.name].needs_dates
            and (among := comparison.reference.only(self.keep)).any()
        ]
        checked, failed = sum(part.checked for part in parts), sum(part.failed for part in parts)
        unsound = [part.name for part in parts if not part.sound]
        detail = f"{checked - failed:,} of {checked:,} estimates hold"
        if unsound:
            detail += f"; not sound for {', '.join(unsound)}"
        loss = float(np.mean([part.loss for part in parts])) if parts else 0.0
        return Analysis(name, loss, not unsound, detail, checked, failed, requested=True)

    def _unchecked(self) -> Iterator[str]:
        frames, plan = self.cohort.frames, self.cohort.plan
        if len(frames.ids) < FEWEST_HOLDERS:
            yield f"Nothing is estimated from fewer than {FEWEST_HOLDERS} people."
            return
        varied = {series.column for series in (*plan.daily, *plan.attributes) if series.high > series.low}
        columns = (column for frame in (frames.days, frames.attributes) for column in frame.get_columns())
        rare = [
            c.name
            for c in columns
            if c.name not in ("person", "time", *varied) and c.drop_nulls().n_unique() > 1
        ]
        if rare:
            yield f"Too few people have, share or vary in these to check their values: {', '.join(rare)}."
        paired = {series.column for series in self.cohort.paired}
        unpaired = dict.fromkeys(
            s.column for s in plan.daily if s.column in varied and s.column not in paired
        )
        if len(plan.paired) == MOST_PAIRED and unpaired:
            yield f"Associations and effects were not checked for {', '.join(unpaired)}."
        if any(table.step < HOUR for table in self.original.tables):
            yield "What is measured more finely than by the hour was checked by the hour."
        if frames.sampled:
            yield "The checks took a random sample of the people on each side."


def failed_columns(marginal: Sequence[Comparison]) -> tuple[str, ...]:
    """The columns whose mean or categories do not hold, or whose distribution is off by more than chance."""
    columns: dict[str, None] = {}
    for comparison in marginal:
        reference = comparison.reference
        central = reference.name in ("cohort means", "categories")
        for place in np.flatnonzero(comparison.failed if central else comparison.beyond_chance):
            columns |= dict.fromkeys(reference.claims[place].columns)
    return tuple(columns)


def _findings(comparisons: Sequence[Comparison]) -> tuple[FailedFinding, ...]:
    return tuple(finding for comparison in comparisons for finding in comparison.findings())


def _days_each(cohort: Cohort) -> float:
    return cohort.frames.days.height / max(len(cohort.frames.ids), 1)
