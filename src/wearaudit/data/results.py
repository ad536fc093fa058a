"""What an audit found. These types are the layout of results.json, and hold no id, value or file name."""

from dataclasses import dataclass
from typing import Literal

SCHEMA = 1
DEFAULT_MAX_RISK = 0.09  # from EMA and Health Canada guidance for public clinical reports

Outcome = Literal["below", "inconclusive", "exceeds"]


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A rate with its 95% interval, measured on `targets` people who hid among `people`."""

    people: int
    targets: int
    chance: float
    rate: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Attempt(Estimate):
    """One attack, by an attacker who knows `known`."""

    attack: str
    known: str
    split: str | None = None
    resolution: str | None = None
    column: str | None = None  # the one that is guessed, in the `attributes` and `inference` scenarios
    attacker: str | None = None  # how they treated their own data; None if not at all
    participants: float | None = None  # in `membership` and `inference`, the rate is this share less the next
    outsiders: float | None = None
    eligible: int | None = None  # at most this many people have the data that it needs; None if all may


@dataclass(frozen=True, kw_only=True)
class Scenario(Attempt):
    """A scenario's worst attempt, with an interval that allows for having picked the worst.

    `outcome` is None for a scenario that has no verdict.
    """

    outcome: Outcome | None
    attempts: tuple[Attempt, ...]


@dataclass(frozen=True)
class Skipped:
    """A scenario, or one attack or split of it, that has no figure."""

    scenario: str
    status: Literal["not chosen", "not applicable", "not measured"]
    reason: str
    part: str | None = None


@dataclass(frozen=True)
class Verdict:
    """`best_possible` is the upper limit that a study of this size would have with no hits at all."""

    outcome: Outcome
    max_risk: float
    best_possible: float


@dataclass(frozen=True, kw_only=True)
class Leak(Estimate):
    """What some columns give away by themselves."""

    kind: Literal["group", "pair", "column", "sensor"]
    name: str
    columns: tuple[str, ...]
    known: str
    split: str
    resolution: str


@dataclass(frozen=True, kw_only=True)
class Point(Estimate):
    at: float


@dataclass(frozen=True)
class Curve:
    """A rate `against` how much is known, or against the number of people, for one `label`."""

    against: Literal["days", "seconds", "people"]
    label: str
    points: tuple[Point, ...]


@dataclass(frozen=True)
class Spread:
    """How many people are picked out in 0 to 20% of tries, 20 to 40%, and so on."""

    known: str
    split: str
    counts: tuple[int, ...]


@dataclass(frozen=True)
class Sessions:
    """How many people have each session on either side of the `days` split. Unshared names are left blank."""

    released: dict[str, int]
    known: dict[str, int]


@dataclass(frozen=True)
class Found:
    """A direct identifier: its kind, the column or header field that holds it, and how many values it has."""

    kind: str
    field: str
    count: int


@dataclass(frozen=True)
class Attributes:
    """How many people these `columns` together make `unique`, or put in a group of fewer than 5."""

    columns: tuple[str, ...]
    unique: int
    in_small_groups: int


@dataclass(frozen=True, kw_only=True)
class Disclosure(Estimate):
    """How often a match shows the target's value of `column`. `by_look_alikes` is the part from wrong matches."""

    column: str
    scenario: str
    known: str
    by_look_alikes: float


@dataclass(frozen=True)
class Projection:
    """Rates in other cohorts. Extrapolating from `backtest_from` of the study's people misses by `backtest_error`."""

    known: str
    points: tuple[Point, ...]
    backtest_from: int | None = None
    backtest_error: float | None = None


@dataclass(frozen=True)
class Population:
    """`declined` says why the projections stop short of `people`, or are missing."""

    people: int
    projections: tuple[Projection, ...]
    declined: str | None = None


@dataclass(frozen=True)
class Context:
    """The user's account of the recipient; the worst `risk` not ruled out; and its product with their estimate."""

    access: Literal["open", "controlled"]
    recipient: str | None
    safeguards: tuple[str, ...]
    ruled_out: dict[str, str]
    chance_of_attempt: float | None
    scenario: str | None = None
    risk: float | None = None
    risk_high: float | None = None
    product: float | None = None
    product_high: float | None = None
    title: str | None = None
    licence: str | None = None
    citation: str | None = None


@dataclass(frozen=True)
class Remark:
    kind: Literal["chosen", "repaired", "left out", "suspect"]
    text: str
    lost: bool = False  # data that could not be read, and so were not audited


@dataclass(frozen=True)
class Data:
    people: int
    samples: int
    columns: tuple[str, ...]
    resolutions: tuple[str, ...]
    simulated: bool
    days: int = 0
    episodes: int = 0
    recordings: int = 0
    episode_seconds: int | None = None


@dataclass(frozen=True)
class Settings:
    seed: int
    attacks: tuple[str, ...]
    splits: tuple[str, ...]
    drop_zeros: bool
    min_days: int
    sensitive: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Results:
    schema: int = SCHEMA
    data: Data
    verdict: Verdict
    scenarios: dict[str, Scenario]
    skipped: tuple[Skipped, ...]
    linkage: tuple[Attempt, ...]
    leaks: tuple[Leak, ...]
    curves: tuple[Curve, ...]
    spread: Spread | None
    sessions: Sessions | None
    identifiers: tuple[Found, ...]
    attributes: Attributes | None
    disclosures: tuple[Disclosure, ...]
    population: Population | None
    context: Context | None
    notes: tuple[Remark, ...]
    settings: Settings
    versions: dict[str, str]
