"""The Python interface: the commands as functions, and their results with the ways to show them."""

from wearaudit.api.commands import audit, inspect, protect, read, verify
from wearaudit.api.results import Audit, Protection, Verification, load

__all__ = ["Audit", "Protection", "Verification", "audit", "inspect", "load", "protect", "read", "verify"]
