"""What the release is to show: the study's findings where the data establish them, and zero elsewhere."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Bools, Floats, Ints
from wearaudit.protections.synthesis.design import Decomposition, PanelDesign, Term
from wearaudit.protections.synthesis.dial import Dial
from wearaudit.protections.synthesis.timeline import ratio, row_squares

LONG_LAG = 7  # days, at which a variable's slow drift is told from its short memory
# Among a few people the jackknife can be tiny by luck, so it counts as at least this much of the textbook error.
LEAST_ERROR = 0.7
MOST_NOISE = 0.45


@dataclass(frozen=True)
class Associations:
    """Correlations of variables x partners to reach, NaN where there is none. `held` ones come first."""

    values: Floats
    errors: Floats
    held: Bools
    partners: tuple[Term, ...]


@dataclass(frozen=True)
class Targets:
    """The partners `within` people are the variables, yesterday's, tomorrow's and the daily covariates.

    The partners `between` people are the variables and the personal covariates.
    """

    terms: tuple[Term, ...]
    within: Associations
    between: Associations
    share_between: Floats
    unevenness: Floats
    long_memory: Floats

    @property
    def memory(self) -> Floats:
        """Each variable's correlation with itself on the next day."""
        return np.diagonal(self.within.values, 2 * len(self.terms))[: len(self.terms)]

    def shrunk(self) -> Iterator[tuple[str, str, str]]:
        """The associations that the release shows as zero: a column, how, and with what."""
        count = len(self.terms)
        kinds = (
            ("between people with", self.between, slice(None), True),
            ("within people with", self.within, slice(count), True),
            ("within people with", self.within, slice(3 * count, None), False),
            ("with the next day's", self.within, slice(2 * count, 3 * count), False),
        )
        for how, associations, part, symmetric in kinds:
            zero: dict[tuple[str, str], bool] = {}
            for j, row in enumerate(associations.values[:, part].tolist()):
                for k, (partner, value) in enumerate(zip(associations.partners[part], row, strict=True)):
                    pair = self.terms[j].label, partner.label
                    if all(pair) and value == value and not (symmetric and (k <= j or pair[0] == pair[1])):
                        zero[pair] = zero.get(pair, True) and value == 0
            yield from ((first, how, second) for (first, second), is_zero in zero.items() if is_zero)


def find_targets(
    design: PanelDesign,
    split: Decomposition,
    terms: tuple[Term, ...],
    dial: Dial,
    noise: float,
    rng: np.random.Generator,
) -> Targets:
    series, count = design.series, len(terms)
    diagonal = np.arange(count)

    def published(
        estimates: tuple[Floats, Floats, Ints], rows: Floats, partners: Sequence[Term]
    ) -> Associations:
        found, errors, people = estimates
        textbook = (1 - found**2) / np.sqrt(np.maximum(rows - 3, 1))
        errors = np.maximum(np.maximum(errors, LEAST_ERROR * textbook), 1e-4)
        held = dial.holds([term.column for term in terms], [term.column for term in partners])
        doubt = np.array([term.doubt for term in partners])
        kept = np.where(held, 1, dial.share_kept(np.abs(found) / errors - doubt))
        # What a few people alone show is never published.
        kept[people < min(dial.fewest, people.max())] = 0
        # Noise never takes a finding beyond half of its size, let alone reverses it.
        added = np.clip(
            noise * errors * rng.normal(size=found.shape),
            -MOST_NOISE * np.abs(found),
            MOST_NOISE * np.abs(found),
        )
        values = np.clip(kept * (found + added), -1, 1)
        values[:, :count] = np.triu(values[:, :count]) + np.triu(values[:, :count], 1).T
        values[diagonal, diagonal] = np.nan
        return Associations(values.astype(np.float32), errors, held, tuple(partners))

    between = published(
        design.between.estimates(
            split.levels, design.level_partners(split.levels), np.arange(series.records)
        ),
        design.between.counts,
        terms + design.context.personal.terms,
    )
    partners = terms * 3 + design.context.daily.terms
    if series.repeated:
        estimates = design.within.estimates(split.deviations, design.day_partners(split), series.starts)
        within = published(estimates, design.within.counts, partners)
        # A variable's own memory decides every standard error that an analyst works out, so it is never shrunk.
        within.values[diagonal, 2 * count + diagonal] = estimates[0][diagonal, 2 * count + diagonal]
        within.values[:, count : 2 * count] = within.values[:, 2 * count : 3 * count].T
    else:
        nothing = np.full((count, len(partners)), np.nan, np.float32)
        within = Associations(nothing, nothing, np.zeros(nothing.shape, bool), partners)
    return Targets(
        terms, within, between, split.share_between, design.unevenness(split), _memory(design, split)
    )


def _memory(design: PanelDesign, split: Decomposition) -> Floats:
    """Each variable's correlation with itself `LONG_LAG` days on; NaN where few rows show it."""
    if len(design.series.record) <= LONG_LAG:
        return np.full(len(split.within), np.nan)
    both = design.present[:, :-LONG_LAG] & design.present[:, LONG_LAG:] & design.series.apart(LONG_LAG)
    early, late = (
        np.where(both, part, 0) for part in (split.deviations[:, :-LONG_LAG], split.deviations[:, LONG_LAG:])
    )
    memory = ratio(2 * (early * late).sum(axis=1), (np.square(early) + np.square(late)).sum(axis=1))
    return np.where(both.sum(axis=1) >= 0.1 * design.rows, memory, np.nan)


def mean_errors(design: PanelDesign, split: Decomposition) -> Floats:
    """The standard error of each variable's mean, as people are the unit."""
    overall = ratio((split.means * design.days).sum(axis=1), design.rows)
    return ratio(np.sqrt(row_squares((split.means - overall[:, None]) * design.days)), design.rows)
