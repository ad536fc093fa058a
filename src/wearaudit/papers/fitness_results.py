"""The results of the fitness paper's experiments (Marchioro, Kazlouski and Markatos, 2021)."""

from dataclasses import dataclass

from wearaudit.data.study import Note

Curve = tuple[float, ...]


@dataclass(frozen=True)
class LinkageCurves:
    """Figure 2: how often a target who is among N people is named, for each N in `sizes`."""

    sizes: tuple[int, ...]
    methods: dict[str, Curve]
    naive: Curve


@dataclass(frozen=True)
class OperatingPoint:
    """The score method at one threshold. `given_inclusion` is P(success | p) for each p in `inclusion`."""

    threshold: float
    given_in: float
    given_out: float
    given_inclusion: Curve


@dataclass(frozen=True)
class ThresholdCurves:
    """Figure 3: P(success | in) and P(success | out) among `size` people, for each of `thresholds`.

    `paper` is at the paper's threshold. `even` is where the two curves meet, which is how the paper chose
    its own; it is picked with hindsight.
    """

    size: int
    thresholds: Curve
    given_in: Curve
    given_out: Curve
    inclusion: Curve
    paper: OperatingPoint
    even: OperatingPoint


@dataclass(frozen=True)
class AbsenceCurves:
    """Figure 4: success when the target is among the N people half of the time, at both thresholds."""

    sizes: tuple[int, ...]
    paper: Curve
    even: Curve
    naive_rejection: Curve
    naive_guessing: Curve


@dataclass(frozen=True)
class FitnessDataSet:
    """One data set's figures. `people` and `days` are those kept; `left_out` people had too few days."""

    name: str
    simulated: bool
    people: int
    left_out: int
    days: int
    min_days: int
    notes: tuple[Note, ...]
    figure2: LinkageCurves
    figure3: ThresholdCurves
    figure4: AbsenceCurves

    @property
    def label(self) -> str:
        return f"{self.name} (simulated)" if self.simulated else self.name


@dataclass(frozen=True)
class FitnessReproduction:
    """What `reproduce_fitness` returns; its example shows one. `fitness_report.write_fitness` draws it.

    Attributes:
        data_sets: The curves of each path that was given, in order.
        trials: How many trials every point of every curve rests on.
        seed: That of the trials.
    """

    data_sets: tuple[FitnessDataSet, ...]
    trials: int
    seed: int
