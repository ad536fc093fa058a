"""A study's recordings against a release's, by what analysts take from them each minute."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats
from wearaudit.data.release import FEWEST_HOLDERS
from wearaudit.data.study import Study
from wearaudit.data.utility import Analysis, LostColumn, Plots, Utility
from wearaudit.parallel import Progress, Workers, run_all
from wearaudit.utility import losses, plots
from wearaudit.utility.checks.associations import within_people
from wearaudit.utility.checks.distributions import Distributions
from wearaudit.utility.checks.means import means
from wearaudit.utility.checks.people import differences
from wearaudit.utility.cohort import Cohort, plan_for
from wearaudit.utility.estimates import Estimates
from wearaudit.utility.frames import shaped_like
from wearaudit.utility.minutes import SESSION, Minutes, laid_over, minute_frames, minutes_of, placements
from wearaudit.utility.prediction import Prediction
from wearaudit.utility.resampling import Sample
from wearaudit.utility.series import fences
from wearaudit.utility.tables import DRAWS, KEPT_WEIGHT, QUICK_DRAWS
from wearaudit.utility.verdicts import Z95, Comparison, Reference

# Each summary's analysis, and the channels that it can come from.
SUMMARIES = {
    "hr": ("heart rate", ("hr", "ppg")),
    "hrv": ("heart-rate variability", ("ppg", "ibi")),
    "activity": ("activity level", ("acc",)),
    "responses": ("skin responses", ("eda",)),
    "eda": ("skin conductance level", ("eda",)),
    "temp": ("temperature", ("temp",)),
}
# A minute's mean error, as a share of how far minutes lie from their mean. With normal errors, the two sides then
# correlate at 0.95.
MOST_ERROR = 0.33
SAME_RATE = 0.99  # of the original's: files round their rates


class SignalBaseline:
    """`keep` names channels or summaries. With `label`, the session is predicted."""

    def __init__(
        self,
        original: Study,
        keep: Collection[str],
        label: bool,
        seed: int,
        jobs: Workers,
        progress: Progress | None,
    ) -> None:
        self.keep, self.seed, self.jobs, self.progress = keep, seed, jobs, progress
        tasks = [partial(minutes_of, recording) for recording in original.recordings]
        self.minutes = list(run_all("Summarising", tasks, jobs, progress))
        self.rates = _rates(self.minutes)
        self.sessions = sorted({recording.session for recording in self.minutes})
        frames = minute_frames(self.minutes, self.sessions)
        self.summaries = [
            name
            for name in frames.days.drop("person", "time", SESSION).columns
            if frames.days[name].drop_nulls().n_unique() > 1
        ]
        plan = plan_for(replace(frames, days=frames.days.drop(SESSION)), keep)
        self.cohort = Cohort(frames, plan, DRAWS, seed)
        self.distributions = Distributions(self.cohort)
        self.marginal = Reference("signals", self._marginal(self.cohort), {})
        self.associations = Reference("associations between signals", within_people(self.cohort), {})
        self.prediction = Prediction(self.cohort, SESSION, seed) if label else None

    def compare(
        self, release: Study, key: pl.DataFrame | None, owners: Mapping[str, str], *, thorough: bool
    ) -> Utility:
        """All but the overall loss."""
        placed = placements(self.minutes, key)
        tasks = [partial(minutes_of, recording, placed[recording.person]) for recording in release.recordings]
        minutes = list(run_all("Summarising the release", tasks, self.jobs, self.progress))
        frames = shaped_like(minute_frames(minutes, self.sessions), self.cohort.frames)
        cohort = Cohort(frames, self.cohort.plan, DRAWS if thorough else QUICK_DRAWS, self.seed)
        absent = [name for name in self.summaries if not frames.days[name].count()]
        marginal = self.marginal.compare(self._marginal(cohort), absent)
        associations = self.associations.compare(within_people(cohort), absent)
        paired = laid_over(minutes)

        by_summary = {name: self._summary(name, name in absent, paired, marginal) for name in self.summaries}
        analyses = [analysis for analysis in by_summary.values() if analysis]
        if self.associations.claims:
            analyses.append(associations.analysis())
        lost = list(self._lost(_rates(minutes)))
        if self.rates:
            weights = dict.fromkeys(self.keep, KEPT_WEIGHT)
            analyses.append(
                replace(losses.resolution_analysis(list(self.rates), lost, weights), name="raw signals")
            )
        people = len(frames.ids) / len(self.cohort.frames.ids)
        amount = frames.days.height / max(self.cohort.frames.days.height, 1)
        analyses.append(losses.size_analysis("amount recorded", people, amount, "minutes"))
        if self.prediction:
            analyses.insert(0, self.prediction.compare(cohort, owners))

        places = plots.plotted(self.cohort, cohort, self.keep) if thorough else []
        clear = int(self.associations.clear.sum())
        return Utility(
            analyses=tuple(analyses),
            findings_kept=associations.kept / clear if clear else None,
            clear_findings=clear,
            failed_columns=tuple(n for n, a in by_summary.items() if a and not a.sound and n not in absent),
            failed_findings=(*marginal.findings(), *associations.findings()),
            lost_columns=tuple(lost),
            unchecked=()
            if paired
            else ("Without a key, signals are compared by their distributions alone.",),
            plots=Plots(tuple(plots.distribution(self.cohort, cohort, place) for place in places)),
        )

    def _marginal(self, cohort: Cohort) -> Iterator[Estimates]:
        for estimator in means, self.distributions, differences:
            yield from estimator(cohort)

    def _summary(
        self, name: str, absent: bool, paired: Mapping[int, Mapping[str, Floats]], marginal: Comparison
    ) -> Analysis | None:
        title, sources = SUMMARIES.get(name, (name, ()))
        if absent:
            analysis = Analysis(title, 1.0, False, "it cannot be worked out from the release")
        elif paired:
            analysis = self._agreement(title, name, paired)
        elif (among := self.marginal.only([name])).any():
            analysis = marginal.analysis(title, among)
        else:
            return None
        return replace(analysis, requested=any(one in self.keep for one in (name, *sources)))

    def _agreement(self, title: str, name: str, paired: Mapping[int, Mapping[str, Floats]]) -> Analysis:
        """Minute by minute, in level and in the ups and downs within each recording."""
        low, high = fences(self.cohort.frames.days, name)
        people = {person: place for place, person in enumerate(self.cohort.frames.ids)}
        rows, wanted = [np.empty((0, 5))], 0
        for place, released in paired.items():
            original = self.minutes[place]
            if name not in original.values:
                continue
            new = released.get(name, np.full(len(original.values[name]), np.nan))
            old = _counterpart(original, name, new)
            wanted += int(np.count_nonzero(~np.isnan(old)))
            both = np.column_stack([old, new])[~np.isnan(old + new)]
            if len(both):
                both = np.clip(both, low, high) if high > low else both
                rows.append(
                    np.column_stack([np.full(len(both), people[original.person]), both, both - both.mean(0)])
                )
        person, old, new, old_swing, new_swing = np.vstack(rows).T
        if not len(old):
            return Analysis(title, 1.0, False, "it cannot be worked out from the release")
        sample = Sample(person.astype(int), self.cohort.days.resamples)
        sizes = sample.mean(np.abs([new - old, new_swing - old_swing, old - old.mean(), old_swing]).T)
        errors = (sizes.values[:, :2] / np.maximum(sizes.values[:, 2:], 1e-9)).max(axis=1)
        error, covered = float(errors[0]), len(old) / wanted
        detail = "too few people to give a figure"
        if len(np.unique(person)) >= FEWEST_HOLDERS:
            reach = Z95 * np.nanstd(np.minimum(errors, 10))
            detail = (
                f"a minute is off by {error:.0%} of the usual variation "
                f"({max(error - reach, 0):.0%} to {error + reach:.0%}), and {covered:.0%} of the minutes are there"
            )
        sound = error <= MOST_ERROR and covered >= losses.LEAST_SIZE
        return Analysis(title, 1 - covered * (1 - min(error, 1)), bool(sound), detail)

    def _lost(self, rates: Mapping[str, float]) -> Iterator[LostColumn]:
        for name, rate in self.rates.items():
            if name not in rates:
                yield LostColumn(name, "withheld")
            elif rates[name] < SAME_RATE * rate:
                yield LostColumn(name, "coarser")


def _rates(recordings: Sequence[Minutes]) -> dict[str, float]:
    """Each channel's usual rate."""
    names = dict.fromkeys(name for recording in recordings for name in recording.rates)
    return {name: float(np.median([r.rates[name] for r in recordings if name in r.rates])) for name in names}


def _counterpart(original: Minutes, name: str, released: Floats) -> Floats:
    """A release may take its variability from the pulse wave or from the device's intervals; either is faithful."""
    if name != "hrv" or original.from_intervals is None:
        return original.values[name]

    def distance(values: Floats) -> float:
        apart = np.abs(values - released)
        return float(np.nanmean(apart)) if np.isfinite(apart).any() else np.inf

    return min(original.values[name], original.from_intervals, key=distance)
