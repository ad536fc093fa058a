"""What each attack on clips is made of, and the one way that they are all fitted."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from wearaudit.attacks.deep.layout import SIGNALS, ClipLayout, layout_of
from wearaudit.attacks.deep.scoring import ClipClassifier, ClipScorer
from wearaudit.data.errors import InputError, NotApplicableError, check_choice
from wearaudit.data.samples import Samples
from wearaudit.data.threads import import_lock

ENCODERS = ("cnn", "lstm")
STEPS = 1_000  # batches. More gain a little at a cost in proportion: see benchmarks/physiogait_training.py.
MOST_CLIPS = 2_000  # of each person, which is over 80 minutes: bounds memory

Architecture = Literal["siamese", "compact", "motion svm", "grey cnn", "bilstm", "adjusted qs"]


def require_torch() -> None:
    """Say how to install PyTorch if it is missing."""
    try:
        with import_lock():
            import torch  # noqa: F401
    except ImportError as error:
        raise InputError(
            'This attack needs PyTorch. Install it with `pip install ".[deep]"` in a clone of wearaudit.'
        ) from error


@dataclass(frozen=True)
class ClipAttack:
    """An attack on clips. `MODELS` has the named ones, and `siamese` makes others.

    Attributes:
        design: Which network or baseline it is.
        signals: Those that it reads.
        encoders: For a Siamese network, "cnn" or "lstm" for each signal.
        steps: The batches that a network trains for.

    Examples:
        >>> MODELS["p3"].signals, MODELS["p3"].encoders
        (('acc', 'hr', 'br'), ('cnn', 'lstm', 'lstm'))
    """

    design: Architecture
    signals: tuple[str, ...]
    encoders: tuple[str, ...] = ()
    steps: int = STEPS

    def __call__(self, release: Samples, /, *, seed: int) -> ClipScorer:
        """Fit on those of the attack's signals that the release has. This needs PyTorch.

        Args:
            release: Clips, and whose they are.
            seed: On a CPU, the same seed gives the same network.

        Returns:
            A function from the values of known clips to a score for each clip and person.
        """
        require_torch()
        if self.steps < 1:
            raise InputError(f"steps must be 1 or more; got {self.steps}.")
        layout = layout_of(release, self.signals)
        if not layout.columns:
            raise NotApplicableError(f"there is no {' or '.join(dict.fromkeys(self.signals))} signal")
        usable = release.take(layout.present(release.values)).thinned(MOST_CLIPS, seed)
        if np.count_nonzero(usable.counts) < 2:
            raise NotApplicableError(f"fewer than two people have {' or '.join(layout.columns)}")
        return ClipScorer(self._train(usable, layout, seed), layout, release.people)

    def _train(self, release: Samples, layout: ClipLayout, seed: int) -> ClipClassifier:
        with import_lock():
            from wearaudit.attacks.deep import baselines, compact, mmsnn

        match self.design:
            case "siamese":
                pairs = zip(self.signals, self.encoders, strict=True)
                branches = [(signal, encoder) for signal, encoder in pairs if signal in layout.columns]
                return mmsnn.fit_siamese(release, layout, branches, self.steps, seed)
            case "compact":
                return compact.fit_compact(release, layout, self.steps, seed)
            case "motion svm":
                return baselines.fit_motion_svm(release, layout, seed)
            case "grey cnn":
                return baselines.fit_grey_cnn(release, layout, self.steps, seed)
            case "bilstm":
                return baselines.fit_bilstm(release, layout, self.steps, seed)
            case "adjusted qs":
                return baselines.fit_adjusted_qs(release, layout, seed)


def siamese(*branches: tuple[str, str], steps: int = STEPS) -> ClipAttack:
    """PhysioGait's network for any signals. PyTorch is needed only once it is fitted.

    Args:
        *branches: Pairs of a signal and its encoder. A signal is acc, ppg, bvp, hr, br, ibi, eda, tonic, phasic
            or temp. An encoder is "cnn", which reads a recurrence image, or "lstm".
        steps: The batches of 64 clips to train for.

    Returns:
        An attack on clips.

    Examples:
        >>> siamese(("acc", "cnn"), ("HR", "lstm")).signals
        ('acc', 'hr')
    """
    if not branches:
        raise InputError("A Siamese network needs at least one (signal, encoder) pair.")
    signals = tuple(check_choice("signal", signal, SIGNALS) for signal, _ in branches)
    encoders = tuple(check_choice("encoder", encoder, ENCODERS) for _, encoder in branches)
    return ClipAttack("siamese", signals, encoders, steps)


MODELS = {
    "p1": siamese(("acc", "cnn")),
    "p2": siamese(("ppg", "lstm")),
    "p3": siamese(("acc", "cnn"), ("hr", "lstm"), ("br", "lstm")),
    "p4": siamese(("acc", "cnn"), ("hr", "lstm"), ("br", "lstm"), ("eda", "lstm")),
    "b1": ClipAttack("motion svm", ("acc",)),
    "b2": ClipAttack("grey cnn", ("acc",)),
    "b3": ClipAttack("bilstm", ("bvp",)),
    "b4": ClipAttack("adjusted qs", ("bvp",)),
    "compact": ClipAttack("compact", ("acc", "bvp", "hr", "br", "ibi", "eda", "temp"), steps=3 * STEPS),
}
