"""PhysioGait's networks and baselines, as attacks on clips. PyTorch is imported only when one is fitted."""

from wearaudit.attacks.base import Attack
from wearaudit.attacks.deep.models import MODELS, ClipAttack, require_torch, siamese

DEEP_ATTACKS: dict[str, Attack] = dict(MODELS)

__all__ = ["DEEP_ATTACKS", "MODELS", "ClipAttack", "require_torch", "siamese"]
