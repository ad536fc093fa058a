"""Fits a formula to the original and to a release, with each effect split within and between people.

The model is linear with a random level for each person, fitted by generalised least squares. Its intervals are
clustered by person, so they hold even if days are correlated or people respond differently.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from wearaudit.data.arrays import Bools, Floats
from wearaudit.data.release import FEWEST_HOLDERS
from wearaudit.data.threads import import_lock
from wearaudit.data.utility import Analysis, Coefficient, Model
from wearaudit.utility.cohort import Cohort
from wearaudit.utility.design import Design, ModelRows
from wearaudit.utility.estimates import LEAST_CORRELATION_ERROR
from wearaudit.utility.formulas import Formula
from wearaudit.utility.verdicts import AGREEMENTS, Z95, Side, agreements, losses

# A term has an effect of its own between people if their means of it vary this many times as much as the luck of
# their days would make them. Otherwise, as for a weekend or a trial's phase, it has the one within people.
BEYOND_LUCK = 2.0
_NOTHING = 1e-9  # a share of variance that is rounding error
_MOST_BETWEEN = (
    1e6  # the variance between people over that within: a cap for outcomes that are exact functions
)


@dataclass(frozen=True)
class _Term:
    """A column of the design matrix, or "" for the intercept: as it is, or its `part` alone if it is `split`."""

    name: str
    part: Literal["within people", "between people"]
    split: bool = False


class _People:
    """A model's rows by person. `means` and `centred` have the outcome first, and then the design matrix."""

    def __init__(self, rows: ModelRows) -> None:
        self.names = rows.names
        _, starts, self.person, self.counts = np.unique(rows.person, True, True, True)
        self.values = np.column_stack([rows.outcome, rows.matrix])
        self.means = np.add.reduceat(self.values, starts) / self.counts[:, None]
        self.centred = self.values - self.means[self.person]
        self.varies = self.centred.var(axis=0) > _NOTHING * np.maximum(self.values.var(axis=0), _NOTHING)
        self.centred[:, ~self.varies] = 0

    def column(self, term: _Term) -> Floats:
        if not term.name:
            return np.ones(len(self.person))
        place = self.names.index(term.name) + 1
        if term.part == "between people":
            return self.means[self.person, place]
        return self.centred[:, place] if term.split else self.values[:, place]

    def behind(self, term: _Term) -> int:
        """How many people a coefficient rests on. For a category, the fewer of those in it and those out of it."""
        if not term.name:
            return len(self.counts)
        values = self.values[:, self.names.index(term.name) + 1]
        sides = [values == 0, values == 1] if np.isin(values, (0, 1)).all() else [values != 0]
        return min(len(np.unique(self.person[side])) for side in sides)

    def pull(self) -> Floats:
        """For each row, the share of its person's mean to take away so that the rows become independent."""
        rows, people = len(self.person), len(self.counts)
        if not self.varies[0]:
            return 1 - 1 / np.sqrt(self.counts[self.person])
        within = np.sum(_residuals(self.centred[:, 0], self.centred[:, 1:]) ** 2) / (rows - people)
        causes = np.column_stack([np.ones(people), self.means[:, 1:]])
        spare = max(people - np.linalg.matrix_rank(causes), 1)
        between = np.sum(_residuals(self.means[:, 0], causes) ** 2) / spare - within * np.mean(
            1 / self.counts
        )
        share = np.clip(between / max(within, _NOTHING * self.values[:, 0].var()), 0, _MOST_BETWEEN)
        return 1 - 1 / np.sqrt(1 + share * self.counts[self.person])


class FittedFormula:
    """A formula's coefficients on the original. Raises an `InputError` if it cannot be fitted there."""

    def __init__(self, formula: Formula, original: Cohort) -> None:
        self.design = Design(formula, original)
        rows = self.design.rows(original)
        if len(np.unique(rows.person)) < FEWEST_HOLDERS:
            raise self.design.refusal(f"fewer than {FEWEST_HOLDERS} people have all its columns on one day")
        if not np.ptp(rows.outcome):
            raise self.design.refusal("its outcome never changes")
        self.terms = _terms(_People(rows))
        self.side, self.least_error = _fit(rows, self.terms)
        self.shown = np.flatnonzero(
            np.isfinite(self.side.value) & (self.side.people >= FEWEST_HOLDERS)
        ).tolist()
        if not any(self.terms[place].name for place in self.shown):
            raise self.design.refusal("too few people differ in its terms")

    def compare(self, release: Cohort) -> tuple[Analysis, Model]:
        """Since the user named it, a formula is sound only if every one of its coefficients holds."""
        side, _ = _fit(self.design.rows(release), self.terms)
        old, new = self.side.at_least(self.least_error), side.at_least(self.least_error)
        effect = np.array([bool(term.name) for term in self.terms])
        found = agreements(old, new, effect, np.full(len(effect), Z95))
        coefficients = tuple(
            Coefficient(
                *(self.design.describe(self.terms[place].name) if effect[place] else ("intercept", "")),
                self.terms[place].part,
                AGREEMENTS[found[place]],
                self.side.interval(place),
                side.interval(place),
            )
            for place in self.shown
        )
        checked, failed = len(coefficients), int(np.count_nonzero(found[self.shown]))
        loss = float(losses(old, new, effect)[self.shown].mean())
        text, detail = self.design.formula.text, f"{checked - failed} of {checked} coefficients hold"
        return Analysis(text, loss, not failed, detail, checked, failed, requested=True), Model(
            text, coefficients
        )


def _terms(people: _People) -> list[_Term]:
    changes = people.varies & people.varies[0]
    steady = [place for place in range(1, len(changes)) if not changes[place]]
    terms = [_Term("", "between people"), *(_Term(people.names[p - 1], "between people") for p in steady)]
    between = fixed = np.column_stack([np.ones(len(people.counts)), people.means[:, steady]])
    for place in np.flatnonzero(changes)[1:]:
        name, means = people.names[place - 1], people.means[:, place]
        luck = BEYOND_LUCK * people.centred[:, place].var() * np.mean(1 / people.counts)
        terms.append(_Term(name, "within people", split=bool(_residuals(means, fixed).var() > luck)))
        # Yesterday's steps have the same mean as today's, and leave the effect between people to them.
        if _residuals(means, between).var() > luck:
            terms.append(_Term(name, "between people"))
            between = np.column_stack([between, means])
    return terms


def _fit(rows: ModelRows, terms: list[_Term]) -> tuple[Side, Floats]:
    """The coefficients, NaN where one cannot be told from those before it; and the least errors that matter."""
    with import_lock():
        from statsmodels.regression.linear_model import OLS

    value, error, plain_error, least_error = np.full((4, len(terms)), np.nan)
    if len(np.unique(rows.person)) < FEWEST_HOLDERS:
        return Side(value, error, plain_error, np.zeros(len(terms), int)), least_error
    people = _People(rows)
    whole = np.column_stack([rows.outcome, *map(people.column, terms)])
    means = _People(ModelRows(rows.person, whole[:, 0], whole[:, 1:], [])).means
    whole -= people.pull()[:, None] * means[people.person]
    outcome, sizes = whole[:, 0], np.linalg.norm(whole[:, 1:], axis=0)
    causes = whole[:, 1:] / np.where(sizes > 0, sizes, 1)
    told = _independent(causes)
    between = sum(term.part == "between people" for term, fitted in zip(terms, told, strict=True) if fitted)
    if between < len(people.counts) and told.sum() < len(outcome):
        plain = OLS(outcome, causes[:, told]).fit()
        plain_error[told] = plain.bse / sizes[told]
        fit = plain.get_robustcov_results("cluster", groups=people.person, use_t=True)
        value[told] = fit.params / sizes[told]
        with np.errstate(invalid="ignore"):  # an exact fit can leave a variance a hair under zero
            error[told] = np.nan_to_num(np.ptp(fit.conf_int(), axis=1)) / (2 * Z95) / sizes[told]
        least_error[told] = LEAST_CORRELATION_ERROR * np.linalg.norm(outcome - outcome.mean()) / sizes[told]
    return Side(value, error, plain_error, np.array([people.behind(term) for term in terms])), least_error


def _independent(columns: Floats) -> Bools:
    """Which columns, each of length 1 or 0, are no combination of those before them."""
    kept = np.zeros(columns.shape[1], bool)
    products = columns.T @ columns
    for place in range(len(kept)):
        shared = products[kept, place]
        explained = shared @ np.linalg.solve(products[np.ix_(kept, kept)], shared)
        kept[place] = products[place, place] - explained > _NOTHING
    return kept


def _residuals(outcome: Floats, causes: Floats) -> Floats:
    return outcome - causes @ np.linalg.lstsq(causes, outcome)[0]
