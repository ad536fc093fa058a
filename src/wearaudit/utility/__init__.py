"""What an analyst would find in a study, and how much of it holds in a release."""

from wearaudit.utility.baseline import Baseline
from wearaudit.utility.formulas import formula_columns

__all__ = ["Baseline", "formula_columns"]
