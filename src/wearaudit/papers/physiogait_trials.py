"""One model trained on one split, and measured under each reading of the paper's "accuracy"."""

import time
from dataclasses import dataclass

import numpy as np

from wearaudit.attacks.deep import Model
from wearaudit.attacks.deep.inputs import Gestures, fit_gestures, layout_of
from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.errors import NotApplicableError
from wearaudit.data.samples import Samples, Split
from wearaudit.papers.physiogait_results import Episodes
from wearaudit.risk.ranks import credit, rank_runs

# Episodes of each person: known ones that are scored, trained ones that they are paired with, and other
# released ones that set the pairs' threshold.
PROBES, GALLERY, CALIBRATION = 30, 24, 10


@dataclass(frozen=True)
class Measured:
    """See `Cell`. `seconds` is the processor time that training took."""

    trained: int = 0
    seconds: float = 0.0
    pairs: float | None = None
    identified: float | None = None
    pooled: float | None = None
    reason: str = ""


@dataclass(frozen=True)
class Trial:
    """What all models share under one split and seed. `turn` shuffles each person's released episodes."""

    release: Samples
    turn: Ints
    probes: Samples
    gestures: Gestures
    seed: int

    def training(self, episodes: Episodes) -> Samples:
        """A total is dealt out to the people in turn, so that everyone has at least one."""
        if episodes.per_person:
            return self.release.take(self.turn < episodes.count)
        count = max(episodes.count, self.release.people)
        return self.release.take(np.sort(np.argsort(self.turn, kind="stable")[:count]))


def prepare(split: Split, seed: int) -> Trial:
    rng = np.random.default_rng([seed, 2])
    probes = split.known.take(_turns(split.known, rng) < PROBES)
    return Trial(split.release, _turns(split.release, rng), probes, fit_gestures(split.release, seed), seed)


def _turns(samples: Samples, rng: np.random.Generator) -> Ints:
    return samples.position[np.lexsort((rng.random(len(samples)), samples.person))]


def measure(model: Model, episodes: Episodes, trial: Trial) -> Measured:
    training, probes = trial.training(episodes), trial.probes
    # An attack makes do with the signals that there are, but a cell must be of the model that it names.
    found = layout_of(training, model.signals).columns
    if model.design == "siamese" and (missing := [name for name in model.signals if name not in found]):
        return Measured(reason=f"there is no {' or '.join(missing)} signal")
    start = time.thread_time()
    try:
        scorer = model(training, seed=trial.seed)
    except NotApplicableError as error:
        return Measured(reason=str(error))
    seconds = time.thread_time() - start

    embeddings, scores = scorer.describe(probes.values)
    own = [(int(p), scores[probes.bounds[p] : probes.bounds[p + 1]]) for p in np.flatnonzero(probes.counts)]
    identified = np.mean([credit(rank_runs(rows, p, 1)).mean() for p, rows in own])
    pooled = np.mean([credit(rank_runs(rows, p, len(rows))).mean() for p, rows in own])

    paired = np.minimum(training.counts, GALLERY).clip(max=np.maximum(trial.release.counts // 2, 1))
    place = trial.turn - paired[trial.release.person]
    gallery, others = trial.release.take(place < 0), trial.release.take((place >= 0) & (place < CALIBRATION))
    pairs = None
    if len(others):
        enrolled, calibrating, known = (
            Embedded(points, side.person, trial.gestures(side.values))
            for side, points in [
                (gallery, scorer.describe(gallery.values)[0]),
                (others, scorer.describe(others.values)[0]),
                (probes, embeddings),
            ]
        )
        pairs = pair_accuracy(enrolled, calibrating, known)
    return Measured(len(training), seconds, pairs, float(identified), float(pooled))


@dataclass(frozen=True)
class Embedded:
    points: Floats  # of length 1
    person: Ints
    gesture: Ints


def pair_accuracy(gallery: Embedded, calibration: Embedded, known: Embedded) -> float | None:
    """The accuracy on pairs of a `known` and a `gallery` episode, at the best threshold for `calibration`.

    Both episodes of a pair show the same gesture, or the gesture alone would answer. Similar and dissimilar
    pairs weigh half each, so chance is 0.5. None if there are no pairs.
    """
    (seen, weights), (likeness, signed) = _pairs(calibration, gallery), _pairs(known, gallery)
    if not len(seen) or not len(likeness):
        return None
    levels, level = np.unique(seen, return_inverse=True)
    edges = np.concatenate([[-np.inf], (levels[1:] + levels[:-1]) / 2])
    threshold = edges[np.cumsum(np.bincount(level, weights)[::-1])[::-1].argmax()]
    return float(0.5 + signed[likeness > threshold].sum() / 2)


def _pairs(probes: Embedded, gallery: Embedded) -> tuple[Floats, Floats]:
    """Each pair's cosine and weight. The weights of similar pairs add up to 1, and the others' to -1."""
    comparable = probes.gesture[:, None] == gallery.gesture
    similar = comparable & (probes.person[:, None] == gallery.person)
    dissimilar = comparable & ~similar
    kept = similar.any(axis=1) & dissimilar.any(axis=1)
    like, unlike = (mask[kept] / mask[kept].sum(axis=1, keepdims=True) for mask in (similar, dissimilar))
    cosines = (probes.points[kept] @ gallery.points.T).astype(float)
    return cosines[comparable[kept]], (like - unlike)[comparable[kept]] / max(kept.sum(), 1)
