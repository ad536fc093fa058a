"""What `protect` did or `verify` found, on a terminal."""

from rich.console import Console
from rich.text import Text

from wearaudit.data.protection import Judgement, ProtectionResults, Trial
from wearaudit.data.utility import Analysis
from wearaudit.report import protection_words, utility_words, words
from wearaudit.report.inspection import show_table
from wearaudit.report.terminal import COLOURS, plain


def show_judgement(console: Console, results: Judgement) -> None:
    for note in results.notes:
        console.print(Text.assemble((f"{note.kind.capitalize()}: ", "bold"), plain(note.text)))
    label = "SIMULATED DATA: " if results.data.simulated else ""
    console.print(plain(f"\n{label}{words.holds(results)}\n", "bold"))
    if isinstance(results, ProtectionResults) and not results.scenarios:
        for trial in results.shortlist:
            _show_trial(console, trial)
        _show_frontier(console, results)
        console.print(
            f"{protection_words.headline(results)} The limit is {words.percent(results.verdict.max_risk)}."
        )
        _show_offers(console, results)
        return
    if isinstance(results, ProtectionResults):
        _show_trial(console, results.chosen)
    elif results.utility:
        _show_analyses(console, results.utility.analyses)
    if results.utility:
        for line in utility_words.headline(results.utility), *utility_words.lost(results.utility), "":
            console.print(plain(line))
    show_table(console, ("Scenario", "Before", "After", "95% interval", "Verdict"), _rows(results))
    for line in protection_words.findings(results) + protection_words.caveats(results):
        console.print(plain(line))
    console.print(plain(f"\n{protection_words.kind_of_records(results)}", "bold"))
    outcome = results.verdict.outcome
    console.print(
        Text.assemble((f"Verdict: {outcome}. ", COLOURS[outcome]), protection_words.headline(results))
    )
    if isinstance(results, ProtectionResults):
        _show_offers(console, results)


def _show_offers(console: Console, results: ProtectionResults) -> None:
    for offer in results.offers:
        console.print(plain(offer), soft_wrap=True)


def _show_frontier(console: Console, results: ProtectionResults) -> None:
    numbered = [trial for trial in results.frontier if trial.number]
    if not numbered:
        return
    rows = [
        (
            f"{trial.number}{' *' if trial.number == results.chosen.number else ''}",
            trial.recipe or "pseudonyms alone",
            *protection_words.frontier_figures(results, trial),
        )
        for trial in numbered
    ]
    show_table(console, ("Row", "Recipe", *protection_words.frontier_headings(results)), rows)
    console.print(plain(f"* is the search's choice. {protection_words.on_the_frontier(results)}\n"))


def _rows(results: Judgement) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = []
    for name in protection_words.with_verdict(results):
        before = words.percent(results.before[name].rate) if name in results.before else ""
        if after := results.scenarios.get(name):
            interval = (
                "" if name == "copies" else f"{words.percent(after.low)} to {words.percent(after.high)}"
            )
            rows.append((name, before, words.percent(after.rate), interval, str(after.outcome)))
        else:
            rows.append((name, before, "", "", protection_words.in_place_of_a_figure(results, name).lower()))
    return rows


def _show_trial(console: Console, trial: Trial) -> None:
    row = f" (row {trial.number})" if trial.number else ""
    figures = f"risk {words.percent(trial.risk)}, utility lost {words.percent(trial.loss)}"
    title = f"{trial.family.capitalize()}{row}: {figures}"
    console.print(plain(title, "bold"))
    for step in trial.steps:
        console.print(plain(f"- {step}"))
    _show_analyses(console, trial.analyses)


def _show_analyses(console: Console, analyses: tuple[Analysis, ...]) -> None:
    for label, sound in ("Sound", True), ("Not sound", False):
        console.print(plain(f"{label}: {', '.join(a.name for a in analyses if a.sound == sound) or 'none'}."))
    console.print()
