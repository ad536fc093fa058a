"""The account of an audit: what was measured, what was not and why, and each person's risk."""

import logging
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TypeVar

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats
from wearaudit.data.errors import NotApplicableError
from wearaudit.data.results import Attempt, Scenario, Skipped
from wearaudit.parallel import Progress, run_tasks
from wearaudit.risk.estimates import worst
from wearaudit.workflows.options import SCENARIOS, WITH_VERDICT, Options

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

LOG = logging.getLogger("wearaudit")


class Ledger:
    def __init__(
        self, ids: list[str], options: Options, progress: Progress | None, *, attributes: bool = False
    ) -> None:
        self.options, self.progress = options, progress
        self.scenarios: dict[str, Scenario] = {}
        left_out = [
            name
            for name in SCENARIOS
            if name not in options.scenarios and (attributes or "attributes" not in name)
        ]
        self.skipped = [Skipped(name, "not chosen", "left out by --scenario") for name in left_out]
        self._row = {person: n for n, person in enumerate(ids)}
        self._risks: dict[str, Floats] = {}

    def run(
        self,
        label: str,
        scenarios: Sequence[str],
        tasks: Mapping[K, Callable[[], T]],
        describe: Callable[[K], str | None] = lambda _: None,
        *,
        in_turn: bool = False,
    ) -> list[T]:
        """The results of the tasks that ran. The others are put down against `scenarios`.

        Tasks that each hold much memory run `in_turn`, and share out their own work.
        """
        results = []
        for key, result in run_tasks(
            label, tasks, 1 if in_turn else self.options.jobs, self.progress
        ).items():
            if isinstance(result, NotApplicableError):
                self.skipped.append(Skipped(scenarios[0], "not applicable", str(result), describe(key)))
            elif isinstance(result, Exception):
                # An error's own text may quote the data, so only its kind goes into the results.
                reason = f"it failed with {type(result).__name__}"
                self.skipped += [Skipped(name, "not measured", reason, describe(key)) for name in scenarios]
                LOG.debug("%s failed", label, exc_info=result)
            else:
                results.append(result)
        return results

    def conclude(self, name: str, attempts: Sequence[Attempt], otherwise: str) -> None:
        """Give a scenario its verdict or, with no attempts and no failure, say why it does not apply."""
        complete = self.complete([name])
        if attempts:
            self.scenarios[name] = worst(attempts, self.options.max_risk, complete=complete)
        elif complete:
            self.skipped = [skipped for skipped in self.skipped if skipped.scenario != name]
            self.skipped.append(Skipped(name, "not applicable", otherwise))

    def complete(self, scenarios: Sequence[str] = WITH_VERDICT) -> bool:
        return not any(s.status == "not measured" and s.scenario in scenarios for s in self.skipped)

    def expose(self, column: str, ids: Sequence[str], hits: Floats) -> None:
        """Keep each person's highest share of hits."""
        risks, rows = (
            self._risks.setdefault(column, np.full(len(self._row), np.nan)),
            [self._row[i] for i in ids],
        )
        risks[rows] = np.fmax(risks[rows], hits)

    def per_person(self) -> pl.DataFrame:
        return pl.DataFrame({"person": list(self._row), **self._risks}, nan_to_null=True)
