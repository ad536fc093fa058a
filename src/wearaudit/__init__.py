"""Measure who could be picked out of wearable data before you share it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wearaudit.api import Audit, Protection, Verification, audit, inspect, load, protect, verify
    from wearaudit.data.errors import InputError
    from wearaudit.data.simulate import simulate
    from wearaudit.data.simulate_signals import simulate_signals
    from wearaudit.data.study import Study
    from wearaudit.workflows.sources import read

__all__ = [
    "Audit",
    "InputError",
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
    "Study": "data.study",
    "audit": "api",
    "inspect": "api",
    "load": "api",
    "protect": "api",
    "Protection": "api",
    "verify": "api",
    "Verification": "api",
    "read": "workflows.sources",
    "simulate": "data.simulate",
    "simulate_signals": "data.simulate_signals",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wearaudit' has no attribute {name!r}")
    return getattr(import_module(f"wearaudit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
