"""All that an attack, protection, utility check or format from outside needs, with a contract check for each.

Give yours to a function as `extensions=[...]`, or register it as an entry point in the group `wearaudit.attacks`,
`wearaudit.protections`, `wearaudit.checks` or `wearaudit.formats`.
"""

from wearaudit.attacks.base import Attack, Scorer
from wearaudit.attacks.registry import NamedAttack
from wearaudit.data.errors import InputError, NotApplicableError
from wearaudit.data.panel import Column, Panel, tidied
from wearaudit.data.recording import Signal
from wearaudit.data.samples import Feature, Samples
from wearaudit.extending.contracts import check_attack, check_protection, check_utility
from wearaudit.formats import FileEntry, Format, check_format
from wearaudit.protections.base import Step, TableStep
from wearaudit.protections.signals import Signals, SignalStep
from wearaudit.utility.checks.registry import Check
from wearaudit.utility.cohort import Block, Cohort
from wearaudit.utility.estimates import Claim, Estimates, Estimator, claims_about
from wearaudit.workflows.extensions import Extension

__all__ = [
    "Attack",
    "Block",
    "Check",
    "Claim",
    "Cohort",
    "Column",
    "Estimates",
    "Estimator",
    "Extension",
    "Feature",
    "FileEntry",
    "Format",
    "InputError",
    "NamedAttack",
    "NotApplicableError",
    "Panel",
    "Samples",
    "Scorer",
    "Signal",
    "SignalStep",
    "Signals",
    "Step",
    "TableStep",
    "check_attack",
    "check_format",
    "check_protection",
    "check_utility",
    "claims_about",
    "tidied",
]
