"""`protect`: write a safer release at the least cost in utility."""

from wearaudit.workflows.protect.plan import Plan, read_recipe
from wearaudit.workflows.protect.preparing import prepare
from wearaudit.workflows.protect.run import run_protection

__all__ = ["Plan", "prepare", "read_recipe", "run_protection"]
