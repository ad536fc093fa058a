"""Weigh the clues by how well they link the release's later samples to its earlier ones."""

from collections.abc import Iterator

import numpy as np

from wearaudit.attacks.base import Pairs, Scorer
from wearaudit.attacks.likelihood.clues import Casebook, find_clues
from wearaudit.attacks.likelihood.derived import DerivedTable, by_columns
from wearaudit.attacks.likelihood.evidence import FittedModel
from wearaudit.attacks.likelihood.models import Discriminant
from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.samples import Samples
from wearaudit.data.threads import import_lock

COPIED_CELLS = 1 << 25  # up to which a release is copied by columns, which spares time and takes memory
REHEARSAL_PEOPLE = 150
REHEARSAL_SAMPLES = 30  # of each person
REHEARSAL_RUN = 5  # samples in a trial: weights learnt on single samples trust lasting drifts too much
NEGLIGIBLE = (
    1e-12  # odds: products of smaller ones underflow in single precision, which processors are slow at
)


class Likelihood:
    """Scores a sample by how much likelier it is under each person's own habits than under the cohort's."""

    def __init__(self, release: Samples, book: Casebook, weights: Floats) -> None:
        self.book, self.weights, self.people = book, weights, release.people
        values = by_columns(release.values) if release.values.size <= COPIED_CELLS else release.values
        table = book.derive(values)
        self.discriminant = Discriminant(
            lambda rows: self._numbers(table.part(rows)), release.person, release.people
        )
        self.parts: list[tuple[float, tuple[int, ...], FittedModel]] = []
        for clue, weight in zip(book.clues, weights, strict=True):
            for view in clue.views if weight > 0.01 * weights.max() else ():
                evidence: FittedModel = self.discriminant
                if clue.model is not Discriminant:
                    evidence = clue.model(table.view(view), release.person, release.people)
                self.parts.append((weight * clue.share, view, evidence))

    def refit(self, release: Samples) -> "Likelihood":
        return Likelihood(release, self.book, self.weights)

    def __call__(self, values: Floats) -> Floats:
        total, rows = np.zeros((len(values), self.people), np.float32), np.arange(len(values))
        for evidence, known, weight in self._derived(values):
            evidence.add_everyone(known, weight, rows, total)
        return total

    def pairs(self, values: Floats, pairs: Pairs) -> Floats:
        total = np.zeros(len(pairs.rows), np.float32)
        for evidence, known, weight in self._derived(values):
            evidence.add_pairs(known, weight, pairs, total)
        return total

    def _derived(self, values: Floats) -> Iterator[tuple[FittedModel, Floats, float]]:
        """Each model, the columns that it reads, and its weight."""
        table = self.book.derive(by_columns(values))
        for weight, view, evidence in self.parts:
            yield evidence, table.view(view), weight

    @property
    def sketches(self) -> Floats:
        return self.discriminant.means

    def sketch(self, values: Floats) -> Floats:
        return self.discriminant.project(self._numbers(self.book.derive(by_columns(values))))

    def _numbers(self, table: DerivedTable) -> Floats:
        """Every number as a normal score, in single precision; a column of zeros if there is none."""
        if not self.book.sketch:
            return np.zeros((len(table.values), 1), np.float32)
        return table.view(self.book.sketch, np.float32)


def likelihood(release: Samples, *, seed: int) -> Scorer:
    book = find_clues(release)
    return Likelihood(release, book, _rehearse(book, release, seed))


def telling_pairs(release: Samples) -> list[tuple[str, ...]]:
    """Pairs of columns whose ratio tells people apart better than either does, the best first."""
    features = release.features
    pairs = (
        tuple(sorted({*features[a].columns, *features[b].columns})) for a, b in find_clues(release).pairs
    )
    return [pair for pair in dict.fromkeys(pairs) if len(pair) == 2]


def _rehearse(book: Casebook, release: Samples, seed: int) -> Floats:
    """Clue weights from an attack within the release, which needs no label of a known sample."""
    clues = book.clues
    prior = np.array([clue.prior for clue in clues])
    prior /= max(1.0, np.sqrt(prior.sum() / 1.5))  # many clues repeat each other
    eligible = np.flatnonzero(release.counts > 1)
    if len(eligible) < 3 or len(clues) < 2:
        return prior
    chosen = np.sort(np.random.default_rng(seed).permutation(eligible)[:REHEARSAL_PEOPLE])
    release = release.of_people(chosen)
    person, place, count = release.person, release.position, release.counts[release.person]
    early = place < count // 2
    late = np.flatnonzero(~early & (place % -(-count // (2 * REHEARSAL_SAMPLES)) == 0) | (place == count - 1))
    owner = person[late]
    starts = (np.arange(len(late)) - np.searchsorted(owner, owner)) % REHEARSAL_RUN == 0
    earlier, later = (book.derive(by_columns(release.values[side])) for side in (early, late))
    trial, person = np.cumsum(starts) - 1, person[early]
    evidence = np.zeros((len(clues), starts.sum(), len(chosen)), np.float32)
    for out, clue in zip(evidence, clues, strict=True):
        for view in clue.views:
            model = clue.model(earlier.view(view), person, len(chosen))
            model.add_everyone(later.view(view), clue.share, trial, out)
    return _weigh(evidence, owner[starts], prior)


def _weigh(evidence: Floats, owner: Ints, prior: Floats) -> Floats:
    """Softmax regression on clues x trials x people, with weights that are positive and near the prior."""
    with import_lock():
        from scipy.optimize import minimize

    clues, trials, people = evidence.shape
    flat = evidence.reshape(clues, -1)
    trial = np.arange(trials)
    share = 1 / np.bincount(owner)[owner]  # a person's trials are not independent: each person counts once
    stiffness = 0.5 / prior

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = (weights.astype(np.float32) @ flat).reshape(trials, people).astype(np.float64)
        logits -= logits.max(axis=1, keepdims=True)
        odds = np.exp(np.maximum(logits, np.log(NEGLIGIBLE), out=logits), out=logits)
        totals = odds.sum(axis=1)
        # A person who changed their habits or their device should not drag every weight down.
        right = odds[trial, owner] / totals
        softened = right + 0.1 / people
        odds[trial, owner] -= totals
        odds *= (share * right / softened / totals)[:, None]
        slope = flat @ odds.astype(np.float32).ravel()
        distance = weights - prior
        return -share @ np.log(softened) + stiffness @ distance**2 / 2, slope + stiffness * distance

    bounds = [(0, None)] * clues
    return np.asarray(minimize(loss, prior, jac=True, bounds=bounds, options={"maxiter": 30, "ftol": 1e-4}).x)
