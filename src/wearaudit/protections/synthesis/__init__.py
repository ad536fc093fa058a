"""The model behind `redraw`: synthetic people whose data give the study's findings. See docs/synthesis.md."""

from wearaudit.protections.synthesis.cohort import synthesise
from wearaudit.protections.synthesis.dial import Dial

__all__ = ["Dial", "synthesise"]
