"""The account of an evaluation: what was measured, what was not and why, and each person's risk."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats
from wearaudit.data.errors import NotApplicableError, NotMeasuredError
from wearaudit.data.results import Attempt, Disclosure, Scenario, Skipped
from wearaudit.parallel import Progress, run_tasks
from wearaudit.risk.estimates import worst
from wearaudit.scenarios.options import Options

if TYPE_CHECKING:
    from wearaudit.scenarios.linkage import Run
    from wearaudit.scenarios.rounds import Pooled

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


class Ledger:
    """`runs` and `pooled` hold work that several scenarios share, once one of them has asked for it."""

    def __init__(self, ids: list[str], options: Options, progress: Progress | None) -> None:
        self.options, self.progress = options, progress
        self.scenarios: dict[str, Scenario] = {}
        self.skipped: list[Skipped] = []
        self.disclosures: list[Disclosure] = []
        self.runs: list[Run] | None = None
        self.pooled: Pooled | None = None
        self._row = {person: n for n, person in enumerate(ids)}
        self._risks: dict[str, Floats] = {}

    @contextmanager
    def trying(self, scenarios: Sequence[str], part: str | None = None) -> Iterator[None]:
        """Put down against `scenarios` that the block has no meaning here, or could not be done. Bugs pass."""
        try:
            yield
        except NotApplicableError as error:
            self.skipped.append(Skipped(scenarios[0], "not applicable", str(error), part))
        except NotMeasuredError as error:
            self.skipped += [Skipped(name, "not measured", str(error), part) for name in scenarios]

    def run(
        self,
        label: str,
        scenarios: Sequence[str],
        tasks: Mapping[K, Callable[[], T]],
        describe: Callable[[K], str | None] = lambda _: None,
        *,
        in_turn: bool = False,
    ) -> dict[K, T]:
        """The results of the tasks that ran. The others are put down against `scenarios`.

        Tasks that each hold much memory run `in_turn`, and share out their own work.
        """
        results = {}
        for key, result in run_tasks(
            label, tasks, 1 if in_turn else self.options.jobs, self.progress
        ).items():
            with self.trying(scenarios, describe(key)):
                if isinstance(result, Exception):
                    raise result
                results[key] = result
        return results

    def conclude(self, name: str, attempts: Sequence[Attempt], otherwise: str) -> None:
        """Give a scenario its verdict or, with no attempts and no failure, say why it does not apply."""
        complete = self.complete([name])
        if attempts:
            self.scenarios[name] = worst(attempts, self.options.max_risk, complete=complete)
        elif complete:
            self.skipped = [skipped for skipped in self.skipped if skipped.scenario != name]
            self.skipped.append(Skipped(name, "not applicable", otherwise))

    def complete(self, scenarios: Sequence[str]) -> bool:
        return not any(s.status == "not measured" and s.scenario in scenarios for s in self.skipped)

    def expose(self, column: str, ids: Sequence[str], hits: Floats) -> None:
        """Keep each person's highest share of hits."""
        risks = self._risks.setdefault(column, np.full(len(self._row), np.nan))
        rows = np.array([self._row.get(person, -1) for person in ids], int)
        listed = rows >= 0
        risks[rows[listed]] = np.fmax(risks[rows[listed]], hits[listed])

    def per_person(self) -> pl.DataFrame:
        return pl.DataFrame(
            {"person": pl.Series(list(self._row), dtype=pl.String), **self._risks}, nan_to_null=True
        )
