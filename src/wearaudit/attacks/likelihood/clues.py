"""Which models the attack fits, on which numbers."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from wearaudit.attacks.likelihood.derived import Derivation, DerivedTable, by_columns
from wearaudit.attacks.likelihood.models import Discriminant, Habits, Model, density, frequency
from wearaudit.attacks.likelihood.relations import Formula, find_relations, normaliser, standardiser
from wearaudit.data.arrays import Floats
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
    """The clues, and the derivations of the table that they read."""

    derivations: list[Derivation] = field(default_factory=list)
    clues: list[Clue] = field(default_factory=list)
    pairs: list[tuple[int, int]] = field(default_factory=list)  # features with a telling ratio, best first
    sketch: tuple[int, ...] = ()  # every number, as a normal score

    def derive(self, values: Floats) -> DerivedTable:
        return DerivedTable(self.derivations, values)

    def column(self, formula: Callable[..., Floats], *inputs: int) -> int:
        self.derivations.append(Derivation(formula, inputs))
        return len(self.derivations) - 1

    def note(self, model: Model, prior: float, *views: tuple[int, ...]) -> None:
        self.clues.append(Clue(model, views, prior))


def find_clues(release: Samples) -> Casebook:
    """Look through a release for all that might tell its people apart."""
    book, features = Casebook(), release.features
    sample = _search_sample(release)
    sample = replace(sample, values=by_columns(sample.values))
    if len(release) > MAX_SCALING_ROWS:
        release = release.take(
            np.sort(np.random.default_rng(0).choice(len(release), MAX_SCALING_ROWS, replace=False))
        )
    release = replace(release, values=by_columns(release.values))
    values = release.values
    for j in range(len(features)):  # so the table's column j is feature j
        book.column(_pick(j))
    varied = [j for j in range(len(features)) if np.fmax.reduce(values[:, j]) > np.fmin.reduce(values[:, j])]
    contexts = [j for j in varied if features[j].context]
    numbers = [j for j in varied if not features[j].category]

    for j in varied:
        if features[j].category and not features[j].context:
            book.note(frequency, 0.5, (j,))
        elif j in numbers and not features[j].family and _repeats(sample, j):
            book.note(frequency, 0.1, (j,))
    _note_gaps(book, release)

    normal = {j: book.column(normaliser(values[:, j]), j) for j in numbers}
    families: dict[tuple[Model, str | int], list[tuple[int]]] = defaultdict(list)
    for j in numbers:
        smooth = normal[j]
        # A pile of zeros would shrink a density to a spike, so it is counted apart from the other values.
        if np.count_nonzero(values[:, j] == 0) > 0.1 * np.count_nonzero(~np.isnan(values[:, j])):
            families[frequency, features[j].family or j].append((book.column(np.sign, j),))
            smooth = book.column(normaliser(_nonzero(values[:, j])), book.column(_nonzero, j))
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
    scores = np.column_stack(list(map(book.derive(sample.values).column, normal.values())))
    ratios, trends = find_relations(sample.values, picked, scores, sample.person)
    book.pairs = [(ratio.top, ratio.bottom) for ratio in ratios]

    table = book.derive(release.values)

    def scaled(column: int, scaler: Callable[[Floats], Formula]) -> int:
        return book.column(scaler(table.column(column)), column)

    found = []
    for ratio in map(book.column, ratios):
        found.append(scaled(ratio, normaliser))
        book.note(density, 0.2, (scaled(ratio, standardiser),))
    pairs = dict.fromkeys(combinations(picked, 2) if len(picked) <= 4 else ())
    for trend in trends:
        expected = book.column(trend.expected)
        residual = book.column(np.subtract, book.column(trend.target), expected)
        found.append(scaled(residual, normaliser))
        standard = scaled(residual, standardiser)
        book.note(density, 0.2, (standard,))
        book.note(density, 0.4, (scaled(expected, normaliser), standard))
        pairs[min(trend.column, trend.partners[0]), max(trend.column, trend.partners[0])] = None
    for pair in pairs:
        book.note(density, min(0.4, 0.8 / len(pairs)), tuple(scaled(j, standardiser) for j in pair))
    return found


def _note_gaps(book: Casebook, release: Samples) -> None:
    """Which measures a person's device records, and how often, is a clue in itself."""
    gaps = np.isnan(release.values)
    patterns = {gaps[:, j].tobytes(): j for j in range(gaps.shape[1]) if gaps[:, j].any()}
    families = defaultdict(list)
    for j in patterns.values():
        column = book.column(np.isnan, j)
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
    person = sample.person.compress(present)
    _, level, counts = np.unique(column.compress(present), return_inverse=True, return_counts=True)
    own = np.unique(person * len(counts) + level, return_counts=True)[1]
    sizes = np.bincount(person)
    own_pairs, all_pairs = np.sum(own * (own - 1)), np.sum(counts * (counts - 1))
    expected = all_pairs * np.sum(sizes * (sizes - 1)) / max(len(person) * (len(person) - 1), 1)
    return bool(own_pairs > 2 * expected + 10)


def _pick(j: int) -> Formula:
    return lambda values: values[:, j]


def _nonzero(column: Floats) -> Floats:
    return np.where(column == 0, np.nan, column)
