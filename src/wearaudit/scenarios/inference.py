"""`inference`: how much better a participant's sensitive value is guessed from the release than an outsider's.

What is guessed as well for outsiders is a finding about people at large, and no disclosure.
"""

from wearaudit.data.errors import NotApplicableError, NotMeasuredError
from wearaudit.risk.membership import right_guesses
from wearaudit.scenarios.case import Case
from wearaudit.scenarios.ledger import Ledger
from wearaudit.scenarios.membership import NO_OUTSIDERS, strongest
from wearaudit.scenarios.rounds import pooled_rounds


def measure(case: Case, ledger: Ledger) -> None:
    if not case.options.sensitive:
        raise NotApplicableError("no column was named with --sensitive")
    if not (case.remake or case.outsiders or case.owners):
        raise NotMeasuredError(NO_OUTSIDERS)
    guesses = pooled_rounds(case, ledger).scores(guesses=True)
    if not (advantages := {key: right_guesses(*scores, case.options.seed) for key, scores in guesses}):
        raise NotApplicableError("the release holds no sensitive column as the original has it")
    ledger.scenarios["inference"] = strongest(advantages, case, None, complete=True)
