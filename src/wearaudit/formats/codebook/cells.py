"""A codebook's cells as people type them, and as they are written. A cell that makes no sense is a `ValueError`."""

import math
import re
import unicodedata

from wearaudit.data.account import Role, ValueType
from wearaudit.formats import names

NONE = "none"
_ROLES: dict[Role | None, str] = {
    "person": "person|participant|subject",
    "time": "time|date",
    "measure": "measure(ment)?s?|signal",
    "attribute": "attributes?",
    "sensitive": "sensitive",
    "identifier": "(direct)?identifiers?",
    "drop": "drop(ped)?|exclude",
    None: "|session|variable|value|unit",  # the rest are in a release's codebook
}
_TYPES: dict[ValueType | None, str] = {
    "integer": "int(eger)?|count",
    "float": "float|number|numeric|decimal|double|real",
    "boolean": "bool(ean)?|logical",
    "text": "text|string|character|category|categorical|factor",
    "date": "date(time)?|timestamp",
    "time of day": "time(ofday)?|clock",
    None: "",
}
_NUMBER = r"[-+]?\d[\d.,' ]*?(?:e[-+]?\d+)?"
_RANGES = (
    rf"[\[(]?(?P<low>{_NUMBER})?\s*(?:to|bis|\.\.+|…|;|:|,\s|(?<=[\d ])[-\u2013])\s*(?P<high>{_NUMBER})?[\])]?",
    rf"\[(?P<low>{_NUMBER}),(?P<high>{_NUMBER})\]",
    rf"(?:>=|≥|at least|min\.?)\s*(?P<low>{_NUMBER})",
    rf"(?:<=|≤|at most|up to|max\.?)\s*(?P<high>{_NUMBER})",
)


def role(text: str) -> Role | None:
    for found, spellings in _ROLES.items():
        if re.fullmatch(spellings, _key(text)):
            return found
    raise ValueError(f"is no role. Write one of {', '.join(filter(None, _ROLES))}")


def value_type(text: str) -> ValueType | None:
    for found, spellings in _TYPES.items():
        if re.fullmatch(spellings, _key(text)):
            return found
    raise ValueError(f"is no type. Write one of {', '.join(filter(None, _TYPES))}")


def missing_codes(text: str) -> tuple[str, ...] | None:
    """
    >>> missing_codes("-99, 999,9; refused"), missing_codes("None"), missing_codes("")
    (('-99', '999.9', 'refused'), (), None)
    """
    if not text or text.lower() == NONE:
        return () if text else None
    text = text.replace("\u2212", "-")
    if re.search(r"(?<![\d,])\d{1,3}[,.]\d{3}(?![\d,])", text):
        raise ValueError(
            "may be one number or two. Write codes without thousands separators, as in -99; 99999"
        )
    # One comma between digits is a decimal mark if it is followed by a single digit, as in 999,9.
    text = re.sub(r"(?<=\d\d),(?=\d(?![\d,]))", ".", text)
    return tuple(filter(None, map(str.strip, re.split(r"[;|,\n]|(?<=\d) +(?=-?\d)", text))))


def limits(text: str) -> tuple[float, float] | None:
    """
    >>> limits("0 to 100"), limits("-5--1"), limits("at least 0,5")
    ((0.0, 100.0), (-5.0, -1.0), (0.5, inf))
    """
    if not text:
        return None
    if not re.fullmatch(r"\d{4}-\d\d-\d\d.*", text):
        for form in _RANGES:
            if match := re.fullmatch(form, text.lower().replace("\u2212", "-")):
                return between(match.groupdict().get("low") or "", match.groupdict().get("high") or "")
    raise ValueError("is no range, and may have been turned into a date. Write it like 0 to 100")


def between(low: str, high: str) -> tuple[float, float] | None:
    ends = (_number(low) if low else -math.inf, _number(high) if high else math.inf)
    if ends[0] > ends[1]:
        raise ValueError("has its ends the wrong way round. Write the lower one first")
    return ends if low or high else None


def labels(text: str) -> tuple[tuple[str, str], ...]:
    """Written as "1 = low; 2 = high" or, by REDCap, as "1, low | 2, high"."""
    items = text.split("|") if "|" in text else re.split(r"[;,\n](?=\s*[^\s=;,]+\s*=)", text)
    pairs = (re.fullmatch(r"\s*([^=,]+?)\s*[=,]\s*(.*?)\s*", item, re.DOTALL) for item in items)
    return tuple((pair[1], pair[2]) for pair in pairs if pair)


def spell_codes(codes: tuple[str, ...] | None) -> str:
    return "" if codes is None else "; ".join(codes) or NONE


def spell_limits(ends: tuple[float, float] | None) -> str:
    if ends is None:
        return ""
    # A fourth decimal shows that 1.234 is no thousand.
    low, high = (re.sub(r"^-?[1-9]\d{0,2}\.\d{3}$", r"\g<0>0", f"{end:.15g}") for end in ends)
    if math.isinf(ends[0]):
        return f"at most {high}"
    return f"at least {low}" if math.isinf(ends[1]) else f"{low} to {high}"


def spell_labels(pairs: tuple[tuple[str, str], ...]) -> str:
    return "; ".join(f"{value} = {label}" for value, label in pairs)


def _key(text: str) -> str:
    return names.key(unicodedata.normalize("NFKC", text))


def _number(text: str) -> float:
    bare = re.sub(r"[' ]", "", text.strip())
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}([,.]000|(,\d{3}){2,}|(\.\d{3}){2,})", bare):
        return float(re.sub("[,.]", "", bare))
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}[,.]\d{3}", bare):
        raise ValueError("could have a decimal mark or a thousands separator. Write it without the separator")
    try:
        return float(bare.replace(",", "."))
    except ValueError:
        raise ValueError("is no number") from None
