"""One model trained on one split, and measured under each reading of the paper's "accuracy"."""

import time
from dataclasses import dataclass

import numpy as np

from wearaudit.attacks.deep import ClipAttack
from wearaudit.attacks.deep.gestures import Gestures, fit_gestures
from wearaudit.attacks.deep.layout import layout_of
from wearaudit.attacks.deep.scoring import ClipScorer
from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.errors import NotApplicableError
from wearaudit.data.samples import Samples, Split
from wearaudit.papers.physiogait_results import TrainingSize
from wearaudit.risk.ranks import credit, rank_runs

# Episodes of each person: known ones that are scored, trained ones that they are paired with, and other
# released ones that set the pairs' threshold. More would steady the rates, and every model must embed them all.
PROBES, GALLERY, CALIBRATION = 30, 24, 10


@dataclass(frozen=True)
class RunResult:
    """See `Cell`. `seconds` is the processor time that training took."""

    trained: int = 0
    seconds: float = 0.0
    pairs: float | None = None
    identified: float | None = None
    pooled: float | None = None
    reason: str = ""


@dataclass(frozen=True)
class SeededSplit:
    """What all models share under one split and seed. `order` shuffles each person's released episodes."""

    release: Samples
    order: Ints
    probes: Samples
    gestures: Gestures
    seed: int

    def training(self, episodes: TrainingSize) -> Samples:
        """A total is dealt out to the people in turn, so that everyone has at least one."""
        if episodes.per_person:
            return self.release.take(self.order < episodes.count)
        count = max(episodes.count, self.release.people)
        return self.release.take(np.sort(np.argsort(self.order, kind="stable")[:count]))


def prepare(split: Split, seed: int) -> SeededSplit:
    rng = np.random.default_rng([seed, 2])
    probes = split.known.take(split.known.shuffled_position(rng) < PROBES)
    order = split.release.shuffled_position(rng)
    return SeededSplit(split.release, order, probes, fit_gestures(split.release, seed), seed)


def measure(model: ClipAttack, episodes: TrainingSize, seeded: SeededSplit) -> RunResult:
    training, probes = seeded.training(episodes), seeded.probes
    # An attack makes do with the signals that there are, but a cell must be of the model that it names.
    found = layout_of(training, model.signals).columns
    if model.design == "siamese" and (missing := [name for name in model.signals if name not in found]):
        return RunResult(reason=f"there is no {' or '.join(missing)} signal")
    start = time.thread_time()
    try:
        scorer = model(training, seed=seeded.seed)
    except NotApplicableError as error:
        return RunResult(reason=str(error))
    seconds = time.thread_time() - start

    embeddings, scores = scorer.describe(probes.values)
    identified, pooled = [], []
    for person in np.flatnonzero(probes.counts).tolist():
        rows = scores[probes.bounds[person] : probes.bounds[person + 1]]
        identified.append(credit(rank_runs(rows, person, 1)).mean())
        pooled.append(credit(rank_runs(rows, person, len(rows))).mean())
    known = Embedded(embeddings, probes.person, seeded.gestures(probes.values))
    pairs = _measure_pairs(scorer, training, known, seeded)
    return RunResult(len(training), seconds, pairs, float(np.mean(identified)), float(np.mean(pooled)))


@dataclass(frozen=True)
class Embedded:
    """Episodes as a model sees them, with whose they are and what gesture they show."""

    points: Floats  # of length 1
    person: Ints
    gesture: Ints


def _measure_pairs(
    scorer: ClipScorer, training: Samples, known: Embedded, seeded: SeededSplit
) -> float | None:
    """The gallery is of trained episodes, and at most half of a person's. The next ones set the threshold."""
    release = seeded.release
    in_gallery = np.minimum(training.counts, GALLERY).clip(max=np.maximum(release.counts // 2, 1))
    past_gallery = seeded.order - in_gallery[release.person]
    gallery = release.take(past_gallery < 0)
    calibration = release.take((past_gallery >= 0) & (past_gallery < CALIBRATION))
    if not len(calibration):
        return None

    def embedded(episodes: Samples) -> Embedded:
        points, _ = scorer.describe(episodes.values)
        return Embedded(points, episodes.person, seeded.gestures(episodes.values))

    return pair_accuracy(embedded(gallery), embedded(calibration), known)


def pair_accuracy(gallery: Embedded, calibration: Embedded, known: Embedded) -> float | None:
    """The accuracy on pairs of a `known` and a `gallery` episode, at the best threshold for `calibration`.

    Both episodes of a pair show the same gesture, or the gesture alone would answer. Similar and dissimilar
    pairs weigh half each, so chance is 0.5. None if there are no pairs.
    """
    calibration_cosines, calibration_weights = _pairs(calibration, gallery)
    cosines, weights = _pairs(known, gallery)
    if not len(calibration_cosines) or not len(cosines):
        return None
    threshold = _best_threshold(calibration_cosines, calibration_weights)
    return float(0.5 + weights[cosines > threshold].sum() / 2)


def _best_threshold(cosines: Floats, weights: Floats) -> float:
    """The cut above which the pairs' weights add up to most. It lies midway between two cosines."""
    levels, level = np.unique(cosines, return_inverse=True)
    cuts = np.concatenate([[-np.inf], (levels[1:] + levels[:-1]) / 2])
    weight_above = np.cumsum(np.bincount(level, weights)[::-1])[::-1]
    return float(cuts[weight_above.argmax()])


def _pairs(probes: Embedded, gallery: Embedded) -> tuple[Floats, Floats]:
    """Each pair's cosine and weight. The weights of similar pairs add up to 1, and the others' to -1."""
    comparable = probes.gesture[:, None] == gallery.gesture
    similar = comparable & (probes.person[:, None] == gallery.person)
    dissimilar = comparable & ~similar
    kept = similar.any(axis=1) & dissimilar.any(axis=1)
    like, unlike = (mask[kept] / mask[kept].sum(axis=1, keepdims=True) for mask in (similar, dissimilar))
    cosines = (probes.points[kept] @ gallery.points.T).astype(float)
    return cosines[comparable[kept]], (like - unlike)[comparable[kept]] / max(kept.sum(), 1)
