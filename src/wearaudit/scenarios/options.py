"""What the evaluator is asked to try."""

from dataclasses import dataclass

from wearaudit.attacks.registry import NamedAttack, available_attacks
from wearaudit.parallel import Workers

SPLITS = ("halves", "holdout", "days", "random")
DEFAULT_SPLITS = ("halves", "holdout", "days")


@dataclass(frozen=True)
class Options:
    """`quick` is for comparing recipes: `membership` then makes fewer releases, and none from another time."""

    attacks: tuple[str, ...]
    splits: tuple[str, ...]
    scenarios: tuple[str, ...]
    max_risk: float
    seed: int
    jobs: Workers
    population: int | None = None
    sessions: tuple[tuple[str, ...], ...] = ()  # those released, and those known
    sensitive: tuple[str, ...] = ()
    quick: bool = False
    outside_attacks: tuple[NamedAttack, ...] = ()

    @property
    def available(self) -> dict[str, NamedAttack]:
        """Every attack that could be chosen, by name."""
        return available_attacks(self.outside_attacks)
