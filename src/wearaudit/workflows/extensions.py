"""Attacks, protections, utility checks and formats from outside: those given to a call, and those installed."""

import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import EntryPoint, entry_points

from wearaudit.attacks.registry import ATTACKS, NamedAttack
from wearaudit.data.errors import InputError
from wearaudit.formats import Format
from wearaudit.protections.base import Step
from wearaudit.utility.checks.registry import CHECKS, Check

Extension = NamedAttack | type[Step] | Check | Format

# Each group of entry points, and what they must point to.
GROUPS = {
    "wearaudit.attacks": "a NamedAttack",
    "wearaudit.protections": "a subclass of TableStep or SignalStep",
    "wearaudit.checks": "a Check",
    "wearaudit.formats": "an object with `name`, `recognises` and `read`",
}


@dataclass(frozen=True)
class Extensions:
    """All that one call adds to wearaudit's own. Nothing is kept for the next call."""

    attacks: tuple[NamedAttack, ...]
    steps: tuple[type[Step], ...]
    checks: tuple[Check, ...]
    formats: tuple[Format, ...]


def gather(given: Iterable[Extension] = ()) -> Extensions:
    """The `given` extensions, and then the installed ones."""
    found: list[object] = []
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for extension in [*listed, *map(_load, _installed(tuple(sys.path)))]:
        if _group_of(extension) is None:
            raise InputError(f"An extension is one of: {'; '.join(GROUPS.values())}. Got {extension!r}.")
        if extension not in found:
            found.append(extension)
    extensions = Extensions(
        attacks=tuple(one for one in found if isinstance(one, NamedAttack)),
        steps=tuple(one for one in found if isinstance(one, type) and issubclass(one, Step)),
        checks=tuple(one for one in found if isinstance(one, Check)),
        formats=tuple(one for one in found if isinstance(one, Format)),
    )
    _check_names("attacks", [attack.name for attack in extensions.attacks], ATTACKS)
    _check_names("utility checks", [check.name for check in extensions.checks], CHECKS)
    return extensions


@lru_cache(maxsize=1)
def _installed(search_path: tuple[str, ...]) -> tuple[EntryPoint, ...]:
    """Every package's metadata are read for this, so it is done again only when the search path changes."""
    points = entry_points()
    return tuple(point for group in GROUPS for point in sorted(points.select(group=group), key=str))


def _load(point: EntryPoint) -> object:
    """One that is broken stops the run: without its attack, a release would pass unguarded."""
    described = f"The entry point {point.name} = {point.value} in {point.group}"
    try:
        extension = point.load()
    except (ImportError, AttributeError) as error:
        raise InputError(f"{described} cannot be loaded: {error}. Mend or uninstall its package.") from error
    if _group_of(extension) != point.group:
        raise InputError(f"{described} must be {GROUPS[point.group]}; got {extension!r}.")
    return extension


def _group_of(extension: object) -> str | None:
    if isinstance(extension, type):
        return "wearaudit.protections" if issubclass(extension, Step) else None
    if isinstance(extension, NamedAttack):
        return "wearaudit.attacks"
    if isinstance(extension, Check):
        return "wearaudit.checks"
    return "wearaudit.formats" if isinstance(extension, Format) else None


def _check_names(kind: str, names: list[str], built_in: Collection[str]) -> None:
    """None may take another's place, since a weaker attack would then report under a trusted name."""
    for name in names:
        if name in built_in or names.count(name) > 1:
            raise InputError(f"Two {kind} are called {name!r}. Give yours another name.")
