"""Whether a release predicts a label as well as the original does, and no better.

A model of the release is tested twice: on the release's other people, which is the accuracy that a recipient would
report, and on the original's people, which shows that it learnt the real relation. A synthetic release has seen
those people, so the second test can flatter it. It can therefore only fail a release, and never excuse the first.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.errors import InputError
from wearaudit.data.release import FEWEST_HOLDERS
from wearaudit.data.threads import import_lock
from wearaudit.data.utility import Analysis
from wearaudit.utility.cohort import Cohort
from wearaudit.utility.verdicts import Z95

FOLDS = 3
MOST_ROWS = 4_000  # to train on; a forest this small gains little from more
MOST_CLASSES = 20
LEAST_DIFFERENCE = 0.05  # of accuracy, that is worth telling


@dataclass(frozen=True)
class _Examples:
    person: Ints
    fold: Ints
    points: Floats
    classes: Ints


class Prediction:
    """A label that is a number is predicted as above or below the original's median."""

    def __init__(self, original: Cohort, label: str, seed: int) -> None:
        self.label, self.seed = label, seed
        labels = original.frames.joined().select("person", label).drop_nulls()
        values = labels[label]
        if labels["person"].n_unique() < FEWEST_HOLDERS or values.n_unique() < 2:
            raise InputError(
                f"--label {label} needs at least two values, and {FEWEST_HOLDERS} people who have one."
            )
        self.levels: list[str] | None = None
        if values.dtype == pl.String:
            counts = pl.DataFrame({"level": values}).group_by("level").len()
            self.levels = counts.sort("len", "level", descending=[True, False])["level"][
                :MOST_CLASSES
            ].to_list()
        else:
            numbers = values.to_numpy()
            self.median = min(np.median(numbers), np.unique(numbers)[-2])
        self.features = [place for place, series in enumerate(original.days.series) if series.column != label]
        if not self.features:
            raise InputError(f"--label {label} leaves no other column to predict it from.")
        ids = original.frames.ids
        self.folds = dict(zip(ids, np.random.default_rng(seed).permutation(len(ids)) % FOLDS, strict=True))
        self.examples = self._examples(original, {person: person for person in ids})
        (right,) = self._right(self.examples, self.examples)
        self.accuracy = float(right.mean())
        self.constant = np.bincount(self.examples.classes).max() / len(right)
        spread = original.days.rows(self._labelled(original) >= 0).mean(right[:, None]).values.std()
        self.tolerance = max(LEAST_DIFFERENCE, Z95 * float(spread))

    def compare(self, release: Cohort, owners: Mapping[str, str]) -> Analysis:
        """`owners` maps pseudonyms to people, so that nobody is tested on a model of their own record."""
        name, examples = f"predicting {self.label}", self._examples(release, owners)
        if len(np.unique(examples.person)) < FEWEST_HOLDERS:
            return Analysis(name, 1.0, False, "the release lacks the label", requested=True)
        inside, outside = (float(right.mean()) for right in self._right(examples, examples, self.examples))
        off = max(abs(inside - self.accuracy), self.accuracy - outside)
        lead = self.accuracy - self.constant
        nothing_left = lead > LEAST_DIFFERENCE and min(inside, outside) <= self.constant
        detail = (
            f"accuracy {inside:.0%} on the release's people and {outside:.0%} on the original's, against "
            f"{self.accuracy:.0%} from the original and {self.constant:.0%} for a constant guess"
        )
        loss = min(off / max(lead, self.tolerance), 1.0)
        return Analysis(
            name, float(loss), bool(off <= self.tolerance and not nothing_left), detail, requested=True
        )

    def _labelled(self, cohort: Cohort) -> Ints:
        """Each day's class, or -1."""
        values = cohort.frames.joined()[self.label]
        if self.levels is None:
            return (values > self.median).cast(pl.Int64).fill_null(-1).to_numpy()
        return values.replace_strict(self.levels, range(len(self.levels)), default=-1).to_numpy()

    def _examples(self, cohort: Cohort, owners: Mapping[str, str]) -> _Examples:
        ids, classes = cohort.frames.ids, self._labelled(cohort)
        chance = np.random.default_rng(self.seed).permutation(len(ids)) % FOLDS
        fold = np.array(
            [self.folds.get(owners.get(name, ""), n) for name, n in zip(ids, chance, strict=True)], int
        )
        person = cohort.days.person[classes >= 0]
        points = cohort.days.values[classes >= 0][:, self.features]
        return _Examples(person, fold[person], points, classes[classes >= 0])

    def _right(self, training: _Examples, *tests: _Examples) -> list[Floats]:
        """For each test, whether a forest trained without each row's fold gets that row right."""
        with import_lock():
            from sklearn.ensemble import ExtraTreesClassifier

        found: list[Floats] = [np.zeros(len(test.classes)) for test in tests]
        for fold in range(FOLDS):
            rows = np.flatnonzero(training.fold != fold)
            rows = rows[:: max(1, len(rows) // MOST_ROWS)]
            filled = ~np.isnan(training.points[rows]).all(axis=0)
            if not filled.any():
                continue
            forest = ExtraTreesClassifier(40, min_samples_leaf=5, random_state=self.seed)
            forest.fit(training.points[rows][:, filled], training.classes[rows])
            for right, test in zip(found, tests, strict=True):
                if (held := test.fold == fold).any():
                    right[held] = forest.predict(test.points[held][:, filled]) == test.classes[held]
        return found
