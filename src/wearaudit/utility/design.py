"""A formula's outcome and design matrix, built alike for the original and for a release."""

import math
import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.errors import InputError
from wearaudit.data.threads import import_lock
from wearaudit.utility.checks.calendar import SATURDAY, WEEKDAYS, weekday_of
from wearaudit.utility.cohort import Cohort
from wearaudit.utility.formulas import FROM_DATES, STUDY_DAY, WEEKDAY, Formula, Variable
from wearaudit.utility.series import common_levels, fences

MOST_COEFFICIENTS = 100
_FACTOR = re.compile(r"v(\d+)(?:\[(?:T\.)?(\d+)\])?")


@dataclass(frozen=True)
class ModelRows:
    """The rows that have every variable. `matrix` has no intercept; `names` are its columns in placeholders."""

    person: Ints
    outcome: Floats
    matrix: Floats
    names: list[str]


class Design:
    """The original settles each category's levels, the first of which is the reference, and each number's fences."""

    def __init__(self, formula: Formula, original: Cohort) -> None:
        self.formula = formula
        self.levels: dict[Variable, list[str] | list[float]] = {}
        self.fences: dict[Variable, tuple[float, float]] = {}
        for variable in formula.variables:
            frame = pl.DataFrame(
                {"person": original.days.person, "value": _column(original, variable.column)}
            )
            if not frame["value"].count():
                raise self.refusal(f"{variable.column} has no values")
            if frame["value"].dtype == pl.String or variable.function == "C":
                self.levels[variable] = self._levels(variable, frame)
            elif (ends := fences(frame, "value"))[0] < ends[1]:
                self.fences[variable] = ends
        terms = [[formula.variables[int(v)] for v, _ in _FACTOR.findall(t)] for t in formula.terms.split("+")]
        widths = [math.prod(len(self.levels[v]) - 1 for v in term if v in self.levels) for term in terms]
        if sum(widths) > MOST_COEFFICIENTS:
            raise self.refusal(f"its categories make over {MOST_COEFFICIENTS} coefficients")

    def refusal(self, reason: str) -> InputError:
        return InputError(f"--analysis {self.formula.text!r} cannot be fitted: {reason}.")

    def rows(self, cohort: Cohort) -> ModelRows:
        with import_lock():
            import formulaic
            import pandas as pd

        variables = self.formula.variables
        values = np.column_stack([self._values(cohort, variable) for variable in variables])
        complete = np.isfinite(values).all(axis=1)
        if not complete.any():
            return ModelRows(np.empty(0, int), np.empty(0), np.empty((0, 0)), [])
        data = pd.DataFrame(values[complete], columns=[f"v{place}" for place in range(len(variables))])
        for name, variable in zip(data.columns[1:], variables[1:], strict=True):
            if variable in self.levels:
                data[name] = pd.Categorical(data[name].astype(int), range(len(self.levels[variable])))
        matrix = formulaic.model_matrix(self.formula.terms, data, context={}).drop(columns="Intercept")
        return ModelRows(
            cohort.days.person[complete], values[complete, 0], matrix.to_numpy(float), list(matrix.columns)
        )

    def describe(self, name: str) -> tuple[str, str]:
        """A column of the matrix as a term of column names, and the categories that it stands for."""
        factors = [(self.formula.variables[int(place)], code) for place, code in _FACTOR.findall(name)]
        levels = [(self.levels[variable], int(code)) for variable, code in factors if code]
        contrasts = [
            f"{_text(of[code])} against {_text(of[0])}" if code else _text(of[0]) for of, code in levels
        ]
        return ":".join(str(variable) for variable, _ in factors), ", ".join(contrasts)

    def _levels(self, variable: Variable, frame: pl.DataFrame) -> list[str] | list[float]:
        if variable.function not in ("", "C", "lag"):
            raise self.refusal(f"{variable.column} is text, and {variable} needs numbers")
        levels = sorted(common_levels(frame, "value"))
        if set(levels) <= set(WEEKDAYS):
            levels.sort(key=WEEKDAYS.index)
        if len(levels) < 2:
            raise self.refusal(f"{variable.column} has fewer than two values that five people share")
        if variable == self.formula.variables[0] and len(levels) > 2:
            raise self.refusal(
                f"the outcome must be a number or have two values, and {variable.column} has more"
            )
        return levels

    def _values(self, cohort: Cohort, variable: Variable) -> Floats:
        column = _column(cohort, variable.column)
        if levels := self.levels.get(variable):
            column = column.replace_strict(levels, range(len(levels)), default=None, return_dtype=pl.Float64)
        values = np.clip(column.to_numpy(), *self.fences.get(variable, (-np.inf, np.inf)))
        if variable.function == "lag":
            yesterday, lagged = cohort.days.followed, np.full(len(values), np.nan)
            lagged[yesterday + 1] = values[yesterday]
            return lagged
        with np.errstate(all="ignore"):  # a row whose logarithm is undefined is left out, as in R
            return _transformed(values, variable)


def _transformed(values: Floats, variable: Variable) -> Floats:
    match variable.function:
        case "log" | "log1p" | "sqrt":
            return {"log": np.log, "log1p": np.log1p, "sqrt": np.sqrt}[variable.function](values)
        case "*" | "/" | "**":
            return {"*": np.multiply, "/": np.divide, "**": np.power}[variable.function](
                values, variable.number
            )
        case "scale" if (present := values[~np.isnan(values)]).size:
            return (values - present.mean()) / present.std()
    return values


def _column(cohort: Cohort, name: str) -> pl.Series:
    """A value for each day."""
    frames = cohort.frames
    if name in frames.days:
        return frames.days[name]
    if name in frames.attributes:
        return frames.attributes[name].gather(cohort.days.person)
    if name == STUDY_DAY:
        return pl.Series(cohort.study_day, dtype=pl.Float64)
    weekday = weekday_of(cohort.days.time)
    column = (
        pl.Series(WEEKDAYS).gather(weekday)
        if name == WEEKDAY
        else pl.Series(weekday >= SATURDAY).cast(pl.Float64)
    )
    known = frames.dated and name in FROM_DATES
    return column if known else column.clear(len(column))


def _text(level: str | float) -> str:
    return level if isinstance(level, str) else f"{level:g}"
