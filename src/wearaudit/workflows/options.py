"""An audit's options, checked."""

from collections.abc import Collection

from wearaudit.attacks.deep import require_torch
from wearaudit.attacks.registry import NamedAttack, available_attacks, default_attacks
from wearaudit.data.errors import InputError, check_choice
from wearaudit.data.reading_options import Names
from wearaudit.data.results import DEFAULT_MAX_RISK
from wearaudit.parallel import default_jobs
from wearaudit.scenarios.options import DEFAULT_SPLITS, SPLITS, Options
from wearaudit.scenarios.registry import AUDIT_SCENARIOS


def check_options(
    *,
    attack: Names = None,
    split: Names = None,
    scenario: Names = None,
    sessions: str | None = None,
    population: int | None = None,
    max_risk: float = DEFAULT_MAX_RISK,
    seed: int = 0,
    jobs: int | None = None,
    outside_attacks: tuple[NamedAttack, ...] = (),
) -> Options:
    if not 0 < max_risk < 1:
        raise InputError(f"--max-risk must lie between 0 and 1, such as 0.09 for 9%; got {max_risk}.")
    if population is not None and population < 2:
        raise InputError(f"--population must be 2 or more; got {population}.")
    if seed < 0:
        raise InputError(f"--seed must be 0 or more; got {seed}.")
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs must be 1 or more; got {jobs}.")
    sides = tuple(tuple(listed(side)) for side in sessions.split(":")) if sessions else ()
    if sides and (len(sides) != 2 or not all(sides)):
        raise InputError(
            f"--sessions takes the released and the known ones, as in pre:post; got {sessions!r}."
        )
    available = available_attacks(outside_attacks)
    attacks = choose("--attack", attack, available) or default_attacks(outside_attacks)
    if any(available[name].takes == "clips" for name in attacks):
        require_torch()
    return Options(
        sessions=sides,
        population=population,
        attacks=attacks,
        splits=choose("--split", split, SPLITS) or DEFAULT_SPLITS,
        scenarios=choose("--scenario", scenario, AUDIT_SCENARIOS) or AUDIT_SCENARIOS,
        max_risk=max_risk,
        seed=seed,
        jobs=jobs or default_jobs(),
        outside_attacks=outside_attacks,
    )


def listed(names: Names) -> list[str]:
    parts = names.split(",") if isinstance(names, str) else names or ()
    return [part.strip() for part in parts if part.strip()]


def choose(option: str, given: Names, allowed: Collection[str]) -> tuple[str, ...]:
    chosen = {check_choice(option, name, allowed) for part in listed(given) for name in listed(part)}
    return tuple(name for name in allowed if name in chosen)
