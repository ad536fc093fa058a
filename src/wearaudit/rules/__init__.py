"""The rules that a table keeps in every row, such as sums and orders: finding, checking and restoring them."""

from wearaudit.rules.base import Rows, Rule
from wearaudit.rules.finding import find_rules, restore

__all__ = ["Rows", "Rule", "find_rules", "restore"]
