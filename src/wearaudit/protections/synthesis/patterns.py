"""Which values each row has, and on which days the device lay idle. These are drawn before any value."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from wearaudit.data.arrays import Bools, Floats, Ints
from wearaudit.protections.synthesis.calibration import calibrated
from wearaudit.protections.synthesis.design import Context, Design, Term
from wearaudit.protections.synthesis.dial import Dial
from wearaudit.protections.synthesis.targets import find_targets, mean_errors
from wearaudit.rules import Rows, Rule
from wearaudit.rules.base import alike
from wearaudit.rules.implications import Implication, exclusive_pairs

IDLE_COLUMNS = 2  # a zero that brings so many other zeros marks a kind of day
PACE = 0.35  # marks force each other, so full steps chase what cannot be had, and break up their runs
SAME_DAYS = 0.85  # two marks that share this much of their rows are one


@dataclass(frozen=True)
class Patterns:
    """The study's `marks` (marks x rows). Column j is present where mark `of_column[j]` is; always, if that is -1."""

    marks: Bools
    of_column: Ints

    def present(self, marks: Bools) -> Bools:
        """Columns x rows."""
        return np.vstack([marks, np.ones(marks.shape[1], bool)])[self.of_column]


def find_patterns(rows: Rows, rules: Sequence[Rule], fewest: int) -> Patterns:
    """A mark for each set of columns that are missing together in enough people, the commonest first; then zeros."""

    def common(mark: Bools) -> bool:
        return all(len(np.unique(rows.record[side])) >= fewest for side in (mark, ~mark))

    leaders, group = alike(rows.present)
    marks: list[Bools] = []
    of_column = np.full(len(rows.columns), -1)
    for number in np.argsort([-rows.present[:, leader].sum() for leader in leaders], kind="stable"):
        if common(mark := rows.present[:, leaders[number]]):
            of_column[group == number] = len(marks)
            marks.append(mark)
    zeros = Counter(
        rule.given.column
        for rule in rules
        if isinstance(rule, Implication)
        and all(
            fact.value == 0 and fact.affirmed and not rows.columns[fact.column].discrete
            for fact in (rule.given, rule.then)
        )
    )
    for column, brought in zeros.most_common():
        mark = rows.values[:, column] == 0
        sides = [side for other in marks for side in (other, ~other)]
        is_new = all((mark & side).sum() < SAME_DAYS * (mark | side).sum() for side in sides)
        if (
            brought >= IDLE_COLUMNS
            and is_new
            and common(mark)
            and 2 * mark.sum() < rows.present[:, column].sum()
        ):
            marks.append(mark)
    return Patterns(np.array(marks, bool).reshape(len(marks), len(rows.record)), of_column)


def draw_marks(
    marks: Bools, study: Context, release: Context, dial: Dial, noise: float, rng: np.random.Generator
) -> Bools:
    """Marks for the release's rows, with the study's shares, runs and ties to people, time and each other."""
    count, length = len(marks), len(release.series.record)
    if not count:
        return np.zeros((0, length), bool)
    shares = marks.mean(axis=1)
    spreads = np.sqrt(shares * (1 - shares))

    def variables(marks: Bools) -> Floats:
        return ((marks - shares[:, None]) / spreads[:, None]).astype(np.float32)

    observed = Design(study, np.ones(marks.shape, bool))
    split = observed.split(variables(marks))
    targets = find_targets(observed, split, (Term("-"),) * count, dial, noise, rng)
    scores = ndtri(shares) + noise * mean_errors(observed, split) * rng.normal(size=count)
    quotas = np.rint(ndtr(scores) * length).astype(int)
    forcing = _forcing(study.facts, marks)

    def realise(latent: Floats) -> tuple[Floats, Floats]:
        facts = np.vstack([release.facts, np.zeros((count, length), bool)])
        drawn = facts[len(release.facts) :]
        for mark, scores, quota, causes in zip(drawn, latent, quotas, forcing, strict=True):
            forced = np.zeros((2, length), bool)
            for fact, truth, outcome in causes:
                forced[int(outcome)] |= facts[fact] == truth
            mark[:] = forced[1] & ~forced[0]
            free = np.flatnonzero(~forced.any(axis=0))
            mark[free[np.argsort(-scores[free])[: max(quota - np.count_nonzero(mark), 0)]]] = True
        return drawn.astype(np.float32), variables(drawn)

    slopes = np.exp(-np.square(ndtri(shares)) / 2) / np.sqrt(2 * np.pi) / spreads
    design = Design(release, np.ones((count, length), bool), observed.fewest_days)
    return calibrated(design, targets, realise, slopes, np.zeros(count, bool), rng, PACE) > 0


def _forcing(facts: Bools, marks: Bools) -> list[list[tuple[int, bool, bool]]]:
    """For each mark, what settles it: an earlier fact or mark, its truth, and the mark's outcome."""
    every = np.vstack([facts, marks])
    forcing: list[list[tuple[int, bool, bool]]] = [[] for _ in marks]
    for first, second in exclusive_pairs(np.stack([every, ~every], axis=1).reshape(2 * len(every), -1)):
        if second // 2 >= len(facts):
            forcing[second // 2 - len(facts)].append((first // 2, first % 2 == 0, second % 2 == 1))
    return forcing
