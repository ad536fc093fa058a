"""Find the recipe that meets the limit at the least cost, write its release, and audit it."""

import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from wearaudit.data.errors import InputError
from wearaudit.data.protection import Analysis, Trial
from wearaudit.parallel import Progress, run_tasks
from wearaudit.protections.utility import mean_loss
from wearaudit.workflows.options import Options
from wearaudit.workflows.protect.subject import Attempts, Steps, Subject, Written, worst_rate

FINALISTS = 5
CAUTION = 0.5  # between recipes of nearly equal loss, the lower risk is taken


@dataclass(frozen=True)
class Tried:
    steps: Steps
    trial: Trial


def as_trial(family: str, steps: Steps, attempts: Attempts, analyses: tuple[Analysis, ...]) -> Tried:
    described = tuple(step.describe() for step in steps)
    return Tried(
        steps,
        Trial(
            family,
            ", ".join(step.brief() for step in steps),
            described,
            worst_rate(attempts),
            mean_loss(analyses),
            analyses,
        ),
    )


def search(subject: Subject, options: Options, progress: Progress | None) -> list[Tried]:
    """Every candidate with the search's quicker attacks, the most promising first."""
    recipes = [
        (family, steps) for family, own in subject.candidates(options.max_risk).items() for steps in own
    ]
    tasks = {n: partial(subject.measure, steps, thorough=False) for n, (_, steps) in enumerate(recipes)}
    tried = []
    for n, result in run_tasks("Trying recipes", tasks, options.jobs, progress).items():
        if isinstance(result, InputError):  # a recipe that these data are too few for
            continue
        if isinstance(result, Exception):
            raise result
        tried.append(as_trial(*recipes[n], *result))
    if not tried:
        raise InputError("No recipe suits these data. Write one, and give it with --recipe.")
    return sorted(tried, key=lambda own: _promise(own.trial, options.max_risk))


def shortlist(tried: list[Tried], count: int = 3) -> list[Trial]:
    """The most promising recipe of each of the most promising families."""
    best: dict[str, Trial] = {}
    for own in tried:
        best.setdefault(own.trial.family, own.trial)
    return list(best.values())[:count]


def write_best(
    subject: Subject,
    tried: list[Tried],
    draft: Path,
    file_format: str,
    max_risk: float,
    progress: Progress | None,
) -> tuple[Tried, Written, Path]:
    """Write the recipes in turn, each once and with fresh draws, until one passes its full audit.

    If none does, the one with the lowest risk is returned.
    """
    finalists = [own for own in tried if own.trial.risk <= max_risk][: FINALISTS - 1]
    safest = min(tried, key=lambda own: (own.trial.risk, own.trial.loss))
    finalists += [safest] * (safest not in finalists)
    finished = []
    for n, own in enumerate(finalists):
        if progress:
            progress("Writing and auditing", n, len(finalists))
        (folder := draft / f"release-{n}").mkdir()
        written = subject.write(own.steps, folder, file_format)
        finished.append(
            (as_trial(own.trial.family, own.steps, written.attempts, written.analyses), written, folder)
        )
        if finished[-1][0].trial.risk <= max_risk:
            break
    best = min(finished, key=lambda done: _promise(done[0].trial, max_risk))
    for *_, folder in finished:
        if folder != best[2]:
            shutil.rmtree(folder)
    return best


def _promise(trial: Trial, max_risk: float) -> tuple[float, float]:
    return max(trial.risk - max_risk, 0), trial.loss + CAUTION * trial.risk
