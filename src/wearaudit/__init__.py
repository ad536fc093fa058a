"""Measure who could be picked out of wearable data before you share it."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wearaudit.api import Audit, Protection, Verification, audit, inspect, load, protect, read, verify
    from wearaudit.data.errors import InputError
    from wearaudit.data.inspection import Inspection
    from wearaudit.data.simulate import simulate
    from wearaudit.data.simulate_signals import simulate_signals
    from wearaudit.data.study import Study

__all__ = [
    "Audit",
    "InputError",
    "Inspection",
    "Protection",
    "Study",
    "Verification",
    "audit",
    "inspect",
    "load",
    "protect",
    "read",
    "simulate",
    "simulate_signals",
    "verify",
]

# Imported on first use, so that `wearaudit --help` does not wait for numerical libraries.
_HOMES = {
    "Audit": "api",
    "InputError": "data.errors",
    "Inspection": "data.inspection",
    "Study": "data.study",
    "audit": "api",
    "inspect": "api",
    "load": "api",
    "protect": "api",
    "Protection": "api",
    "verify": "api",
    "Verification": "api",
    "read": "api",
    "simulate": "data.simulate",
    "simulate_signals": "data.simulate_signals",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'wearaudit' has no attribute {name!r}")
    return getattr(import_module(f"wearaudit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
