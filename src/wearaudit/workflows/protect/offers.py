"""What else the user could have, where the release is not the one that they are likely to want."""

from collections.abc import Sequence

from wearaudit.data.protection import Trial
from wearaudit.report.words import percent
from wearaudit.workflows.protect.plan import Plan

LEAST_FINDINGS_KEPT = 0.5
MOST_LOSS = (
    0.5  # where there are no clear findings to count, as with signals: half of what was checked is gone
)


def keeps_findings(trial: Trial) -> bool:
    return trial.findings_kept is None or trial.findings_kept >= LEAST_FINDINGS_KEPT


def is_useful(trial: Trial) -> bool:
    """Whether it serves what was asked for or, if nothing was, most of what an analyst would do."""
    if requested := [analysis for analysis in trial.analyses if analysis.requested]:
        return all(analysis.sound for analysis in requested)
    return keeps_findings(trial) and trial.loss < MOST_LOSS


def offers(plan: Plan, chosen: Trial, tried: Sequence[Trial], *, over_limit: bool) -> tuple[str, ...]:
    found = []
    if over_limit and not is_useful(chosen):
        found.append(_useful_one(plan, chosen, tried))
    if plan.real and plan.pick is None and tried and chosen.number not in (None, tried[0].number):
        found.append(
            f"Row {tried[0].number} changes less, at a higher risk. To take it, give --pick {tried[0].number}."
        )
    if plan.controlled and plan.records is None:
        found.append(
            "The context is controlled access. If the recipient needs the real records, give --records real."
        )
    return tuple(found)


def _useful_one(plan: Plan, chosen: Trial, tried: Sequence[Trial]) -> str:
    problem = "This recipe is over the limit, and of little use too."
    useful = [trial for trial in tried if is_useful(trial) and trial.number not in (None, chosen.number)]
    if useful:
        best = min(useful, key=lambda trial: (trial.risk, trial.loss))
        return (
            f"{problem} Row {best.number}, {best.family}, is useful, at a risk of {percent(best.risk)}: "
            f"give --pick {best.number}. Share only one of the two."
        )
    if plan.real:
        return f"{problem} Without --pick or --recipe, the search keeps the analyses sound."
    return f"{problem} Real records keep every analysis: give --records real, with a --context of controlled access."
