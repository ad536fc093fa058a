"""Reads a formula such as `resting_hr ~ steps + gender`, without ever running it.

Formula libraries evaluate what they do not recognise as Python. So every column and function is taken out here and
worked out by us, and the library sees only placeholders (v0, v1) and operators.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from wearaudit.data.errors import InputError
from wearaudit.data.study import Study
from wearaudit.data.threads import import_lock
from wearaudit.utility.matching import ColumnNames

FUNCTIONS = ("C", "factor", "log", "log1p", "sqrt", "lag", "scale")
# Worked out from the date, where the study has no column of that name.
STUDY_DAY, WEEKDAY, WEEKEND = FROM_DATES = ("study_day", "weekday", "weekend")
# Each product doubles the terms, so these keep the expansion small.
LONGEST, MOST_VARIABLES, MOST_PRODUCTS, MOST_TERMS = 1_000, 30, 5, 60

_NAME = r"""`[^`]+`|Q\(\s*(?:"[^"]+"|'[^']+')\s*\)|[^\W\d][\w.]*"""
_TOKEN = re.compile(
    rf"""\s*(?:
      (?P<random>\([\w\s+.]*\|\|?\s*(?:{_NAME})\s*\))
    | I\(\s*(?P<operand>{_NAME})\s*(?P<operator>\*\*|\^|\*|/)\s*(?P<number>\d{{1,9}}(?:\.\d{{1,9}})?)\s*\)
    | (?P<function>{"|".join(FUNCTIONS)})\(\s*(?P<argument>{_NAME})\s*\)
    | (?P<name>{_NAME})(?![\w.]|\s*\()
    | (?P<symbol>[~+\-*:()]|[01](?![\w.]))
    )""",
    re.VERBOSE,
)
_ALLOWED = (
    "A formula has column names, + - * : and brackets, I(x / 1000), I(x ** 2), and "
    f"{', '.join(f'{name}(x)' for name in FUNCTIONS)}. Put a name with spaces or signs in `backticks`."
)


@dataclass(frozen=True)
class Variable:
    """A column, with one of `FUNCTIONS` applied to it, or one of the operators *, / and ** with a `number`."""

    column: str
    function: str = ""
    number: float = 1.0

    def __str__(self) -> str:
        if self.function in ("*", "/", "**"):
            return f"I({self.column} {self.function} {self.number:g})"
        return f"{self.function}({self.column})" if self.function else self.column


@dataclass(frozen=True)
class Formula:
    """`terms` is the right side, with v0 for the first of the `variables` and so on. That first is the outcome."""

    text: str
    variables: tuple[Variable, ...]
    terms: str


def formula_columns(formula: str, study: Study | None = None) -> list[str]:
    """The columns that a formula names, the outcome first: as the `study` calls them, or else as they are written.

    >>> formula_columns("log(hrv) ~ lag(steps) * `age band` + (1 | id)")
    ['hrv', 'steps', 'age band']
    """
    names = None if study is None else ColumnNames(study)
    columns = dict.fromkeys(variable.column for variable in parse(formula, names).variables)
    return [name for name in columns if names is None or name in names.names]


def parse(text: str, names: ColumnNames | None) -> Formula:
    """Raises an `InputError` unless the formula is well formed and, given `names`, its columns exist."""
    if len(text) > LONGEST:
        raise InputError(f"--analysis takes at most {LONGEST:,} characters; got {len(text):,}.")
    text = " ".join(text.split())
    places: dict[Variable, int] = {}
    symbols = []
    for token in _tokens(text):
        if token["symbol"] or token["random"]:
            # Every model here has a level for each person, so a random term adds nothing.
            symbols.append(token["symbol"] or "1")
        else:
            symbols.append(f"v{places.setdefault(_variable(token, text, names), len(places))}")
    if symbols[:2] != ["v0", "~"] or symbols.count("~") > 1 or "v0" in symbols[2:]:
        raise _refusal(
            text, 'needs one outcome, then ~, then other columns, as in "resting_hr ~ steps + gender".'
        )
    if len(places) > MOST_VARIABLES or symbols.count("*") + symbols.count(":") > 2 * MOST_PRODUCTS:
        raise _refusal(
            text, f"may have at most {MOST_VARIABLES} variables and {2 * MOST_PRODUCTS} interactions."
        )
    if symbols.count("*") > MOST_PRODUCTS:
        raise _refusal(text, f"may have at most {MOST_PRODUCTS} products with *.")
    return Formula(text, tuple(places), _checked_terms(" ".join(symbols[2:]), text))


def _tokens(text: str) -> Iterator[re.Match[str]]:
    at = 0
    while at < len(text):
        token = _TOKEN.match(text, at)
        if token is None:
            raise _refusal(text, f"cannot be read from {text[at:].strip()[:30]!r}. {_ALLOWED}")
        yield token
        at = token.end()


def _variable(token: re.Match[str], text: str, names: ColumnNames | None) -> Variable:
    written = token["name"] or token["argument"] or token["operand"]
    if written.startswith("Q("):
        written = written[2:-1].strip()[1:-1]
    column = written = written.strip("`")
    if names is not None:
        column = names.find(written) or written.casefold()
        if column not in (*names.names, *FROM_DATES):
            known = ", ".join((*names.names, *FROM_DATES))
            raise _refusal(text, f"names {written!r}, which is not among the columns: {known}.")
    if token["operator"]:
        if not float(token["number"]):
            raise _refusal(text, f"has a 0 in {token[0].strip()}, which leaves nothing to fit.")
        return Variable(column, token["operator"].replace("^", "**"), float(token["number"]))
    return Variable(column, (token["function"] or "").replace("factor", "C"))


def _checked_terms(terms: str, text: str) -> str:
    with import_lock():
        import formulaic
        from formulaic.errors import FormulaicError

    if re.search(r"(v\d+|[01)]) (v\d+|[01(])|[(*:+-] [)*:]|[(*:+-]$|^[*:)]", terms):
        raise _refusal(text, "has an operator too many or too few.")
    try:
        expanded = [str(term) for term in formulaic.Formula(terms) if term.degree]
    except FormulaicError as error:
        raise _refusal(text, "has brackets or operators that do not match.") from error
    if not 0 < len(expanded) <= MOST_TERMS:
        raise _refusal(text, f"must have from 1 to {MOST_TERMS} terms after the ~; it has {len(expanded)}.")
    return " + ".join(expanded)


def _refusal(text: str, reason: str) -> InputError:
    return InputError(f"--analysis {text!r} {reason}")
