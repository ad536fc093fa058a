"""Which models the attack fits, on which numbers."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from wearaudit.attacks.likelihood.models import Discriminant, Habits, Model, density, frequency
from wearaudit.attacks.likelihood.relations import Formula, find_relations, normaliser, standardiser
from wearaudit.data.arrays import Floats, slices
from wearaudit.data.samples import Samples

MAX_SEARCH_ROWS = 6_000  # relations are looked for in this many rows
MAX_SCALING_ROWS = 200_000


@dataclass(frozen=True)
class Clue:
    """A model, fitted on each of some `views` (columns of the derived table), whose evidence is pooled."""

    model: Model
    views: tuple[tuple[int, ...], ...]
    prior: float  # the clue's weight until the release says otherwise

    @property
    def share(self) -> float:
        """Of the weight, for each view. Views of one pattern are neither independent nor all the same."""
        return len(self.views) ** -0.5


@dataclass
class Casebook:
    """The clues, and the formulas of the derived table that they read."""

    formulas: list[Formula] = field(default_factory=list)
    clues: list[Clue] = field(default_factory=list)
    pairs: list[tuple[int, int]] = field(default_factory=list)  # features with a telling ratio, best first
    sketch: tuple[int, ...] = ()  # every number, as a normal score

    def derive(self, values: Floats, view: Sequence[int], done: dict[int, Floats] | None = None) -> Floats:
        """Some columns of the derived table. `done` keeps those that were worked out for the same `values`."""
        table = np.empty((len(values), len(view)), values.dtype, order="F")
        for own, column in zip(table.T, view, strict=True):
            if done is not None and column in done:
                own[:] = done[column]
                continue
            for rows in slices(len(values)):
                own[rows] = self.formulas[column](values[rows])
            if done is not None:
                done[column] = own
        return table

    def column(self, formula: Formula) -> int:
        self.formulas.append(formula)
        return len(self.formulas) - 1

    def note(self, model: Model, prior: float, *views: tuple[int, ...]) -> None:
        self.clues.append(Clue(model, views, prior))


def find_clues(release: Samples) -> Casebook:
    """Look through a release for all that might tell its people apart."""
    book, features = Casebook(), release.features
    sample = _search_sample(release)
    if len(release) > MAX_SCALING_ROWS:
        release = release.take(
            np.sort(np.random.default_rng(0).choice(len(release), MAX_SCALING_ROWS, replace=False))
        )
    values = release.values
    raw = [book.column(_pick(j)) for j in range(len(features))]
    varied = [j for j in range(len(features)) if np.fmax.reduce(values[:, j]) > np.fmin.reduce(values[:, j])]
    contexts = [raw[j] for j in varied if features[j].context]
    numbers = [j for j in varied if not features[j].category]

    for j in varied:
        if features[j].category and not features[j].context:
            book.note(frequency, 0.5, (raw[j],))
        elif j in numbers and not features[j].family and _repeats(sample, j):
            book.note(frequency, 0.1, (raw[j],))
    _note_gaps(book, release)

    normal = {j: book.column(_chain(_pick(j), normaliser(values[:, j]))) for j in numbers}
    families: dict[tuple[Model, str | int], list[tuple[int]]] = defaultdict(list)
    for j in numbers:
        smooth = normal[j]
        # A pile of zeros would shrink a density to a spike, so it is counted apart from the other values.
        if np.sum(values[:, j] == 0) > 0.1 * np.sum(~np.isnan(values[:, j])):
            signs = book.column(_chain(_pick(j), np.sign))
            families[frequency, features[j].family or j].append((signs,))
            nonzero = _chain(_pick(j), lambda column: np.where(column == 0, np.nan, column))
            smooth = book.column(_chain(nonzero, normaliser(nonzero(values))))
        families[density, features[j].family or j].append((smooth,))
    for (model, _), views in families.items():
        book.note(model, 0.1, *views)
    plain = [j for j in numbers if not features[j].detail]
    for context in contexts:
        for j in plain:
            book.note(Habits, 1 / len(plain), (normal[j], context))

    single = [j for j in numbers if not features[j].family]
    found = _note_relations(book, release, sample, {j: normal[j] for j in single})
    book.sketch = (*normal.values(), *found)
    if len(numbers) > 2:
        book.note(Discriminant, 0.1, book.sketch)
    return book


def _note_relations(book: Casebook, release: Samples, sample: Samples, normal: dict[int, int]) -> list[int]:
    """Add the telling ratios and residuals among the `normal` columns, and return their normal scores."""
    if len(normal) < 2:
        return []
    picked = list(normal)
    scores = np.column_stack([book.formulas[column](sample.values) for column in normal.values()])
    ratios, trends = find_relations(np.asfortranarray(sample.values), picked, scores, sample.person)
    book.pairs = [(ratio.top, ratio.bottom) for ratio in ratios]

    def add(formula: Formula, scaler: Callable[[Floats], Formula] = normaliser) -> int:
        return book.column(_chain(formula, scaler(formula(release.values))))

    found = []
    for ratio in ratios:
        found.append(add(ratio))
        book.note(density, 0.2, (add(ratio, standardiser),))
    pairs = dict.fromkeys(combinations(picked, 2) if len(picked) <= 4 else ())
    for trend in trends:
        found.append(add(trend.residual))
        residual = add(trend.residual, standardiser)
        book.note(density, 0.2, (residual,))
        book.note(density, 0.4, (add(trend.expected), residual))
        pairs[min(trend.column, trend.partners[0]), max(trend.column, trend.partners[0])] = None
    for pair in pairs:
        book.note(density, min(0.4, 0.8 / len(pairs)), tuple(add(_pick(j), standardiser) for j in pair))
    return found


def _note_gaps(book: Casebook, release: Samples) -> None:
    """Which measures a person's device records, and how often, is a clue in itself."""
    gaps = np.isnan(release.values)
    patterns = {gaps[:, j].tobytes(): j for j in range(gaps.shape[1]) if gaps[:, j].any()}
    families = defaultdict(list)
    for j in patterns.values():
        column = book.column(_chain(_pick(j), lambda values: np.isnan(values).astype(float)))
        families[release.features[j].family or j].append((column,))
    for views in families.values():
        book.note(frequency, 0.1, *views)


def _search_sample(release: Samples) -> Samples:
    """Up to 40 evenly spaced samples each of evenly spaced people, where the release is large."""
    if len(release) <= MAX_SEARCH_ROWS:
        return release
    each = max(40, MAX_SEARCH_ROWS // release.people)
    thinned = release.take(release.position % -(-release.counts[release.person] // each) == 0)
    return thinned.take(thinned.person % -(-len(thinned) // MAX_SEARCH_ROWS) == 0)


def _repeats(sample: Samples, j: int) -> bool:
    """Whether people repeat their own exact values far more often than each other's."""
    column = sample.values[:, j]
    present = ~np.isnan(column)
    person = sample.person[present]
    _, level, counts = np.unique(column[present], return_inverse=True, return_counts=True)
    own = np.unique(person * len(counts) + level, return_counts=True)[1]
    sizes = np.bincount(person)
    own_pairs, all_pairs = np.sum(own * (own - 1)), np.sum(counts * (counts - 1))
    expected = all_pairs * np.sum(sizes * (sizes - 1)) / max(len(person) * (len(person) - 1), 1)
    return bool(own_pairs > 2 * expected + 10)


def _pick(j: int) -> Formula:
    return lambda values: values[:, j]


def _chain(first: Formula, second: Formula) -> Formula:
    return lambda values: second(first(values))
