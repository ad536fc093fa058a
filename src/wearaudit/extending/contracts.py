"""What every attack, protection and utility check must do. wearaudit's own are held to the same."""

import tomllib
from copy import deepcopy

import msgspec
import numpy as np

from wearaudit.attacks.registry import NamedAttack
from wearaudit.data.errors import InputError
from wearaudit.data.panel import Panel
from wearaudit.data.simulate import simulate
from wearaudit.data.simulate_signals import simulate_signals
from wearaudit.data.study import Study
from wearaudit.protections.base import Step, TableStep
from wearaudit.protections.recipe import recipe_layout, to_toml
from wearaudit.protections.signals import Signals, SignalStep
from wearaudit.samples.attributes import separate
from wearaudit.samples.panels import study_panel
from wearaudit.samples.splits import halves
from wearaudit.utility.checks.registry import Check
from wearaudit.utility.cohort import Cohort, plan_for
from wearaudit.utility.frames import frames_of, shaped_like
from wearaudit.utility.tables import QUICK_DRAWS
from wearaudit.workflows.options import check_options
from wearaudit.workflows.tracks import sample_study

OVER_CHANCE = 1.5  # times: among ten people and 300 samples, guessing is this lucky about once in 300 tries
SCORE_TOLERANCE = 1e-3  # for single-precision products, which differ with the number of rows


def check_attack(attack: NamedAttack, study: Study | None = None) -> float:
    """Check that an attack gives finite scores, repeats them, scores each sample by itself, and beats chance.

    Args:
        attack: The one to check.
        study: What to try it on. By default, simulated people who are easy to tell apart.

    Returns:
        The share of single known samples for which it names the right person.

    Raises:
        InputError: Saying which part of the contract it breaks.
    """
    if study is None:
        is_for_tables = attack.takes in ("days", "rows")
        study = (
            simulate(10, 60, distinct=2, hourly=attack.takes == "rows")
            if is_for_tables
            else simulate_signals(6, 4, distinct=2)
        )
    options = check_options(attack=attack.name, jobs=1, outside_attacks=(attack,))
    tracks = [t for t in sample_study(separate(study), options, None)[0].tracks if t.kind == attack.takes]
    what = f"The attack {attack.name!r}"
    _require(bool(tracks), f"{what} takes {attack.takes}, of which the study has none.")
    split = halves(tracks[0].samples)
    known, people = split.known, split.release.people
    scores = np.asarray(attack.fit(split.release, seed=1)(known.values))
    _require(scores.shape == (len(known), people), f"{what} must give a score for each sample and person.")
    _require(np.isfinite(scores).all(), f"{what} gives scores that are not finite.")
    again = attack.fit(split.release, seed=1)
    _require(np.array_equal(again(known.values), scores), f"{what} gives other scores with the same seed.")
    _require(
        np.allclose(again(known.values[5:9]), scores[5:9], rtol=1e-7, atol=SCORE_TOLERANCE),
        f"{what} lets a sample's scores depend on the other samples.",
    )
    with_gaps = known.values.copy()
    with_gaps[::2, 0] = np.nan
    _require(np.isfinite(again(with_gaps)).all(), f"{what} gives no finite score where a value is missing.")
    rate = float(np.mean(scores.argmax(axis=1) == known.person))
    _require(rate > OVER_CHANCE / people, f"{what} is no better than chance. Higher must mean more alike.")
    return rate


def check_protection(step: Step, study: Study | None = None) -> None:
    """Check that a step survives in a recipe, describes itself, leaves its input alone and gives valid data.

    Whether it protects anyone is for `protect` to measure.

    Args:
        step: A `TableStep` or `SignalStep`, with its options.
        study: What to try it on. By default, a simulated one.

    Raises:
        InputError: Saying which part of the contract it breaks.
    """
    what = f"The step {step.__struct_config__.tag!r}"
    stored = msgspec.convert(tomllib.loads(to_toml((step,))), recipe_layout([type(step)]))
    _require(stored.step == [step], f"{what} is not the same when its recipe is read back.")
    _require(step.describe().endswith("."), f"{what} must describe itself in a sentence.")
    if isinstance(step, TableStep):
        _check_table_step(step, study_panel(separate(study or simulate(30, 28))), what)
    elif isinstance(step, SignalStep):
        _check_signal_step(step, (study or simulate_signals(1, 3)).recordings[0].load(), what)


def _check_table_step(step: TableStep, panel: Panel, what: str) -> None:
    before = deepcopy(panel)
    after = step.apply(panel, np.random.default_rng(0))
    for name in "record", "day", "values", "traits":
        is_same = np.array_equal(getattr(before, name), getattr(panel, name), equal_nan=True)
        _require(is_same, f"{what} changes its input's {name}. Return a changed copy.")
    _require(after.counts.min() > 0, f"{what} leaves a record with no row.")
    in_order = (np.diff(after.day)[np.diff(after.record) == 0] > 0).all()
    _require(in_order, f"{what} must keep each record's days in order, and each once.")
    for columns, values in (after.columns, after.values), (after.attributes, after.traits):
        for column, cells in zip(columns, values.T, strict=True):
            filled = cells[~np.isnan(cells)]
            _require(column.signed or (filled >= 0).all(), f"{what} makes {column.name} negative.")
            if column.discrete:
                codes = range(len(column.levels) or 2)
                _require(np.isin(filled, codes).all(), f"{what} gives {column.name} an unknown category.")


def _check_signal_step(step: SignalStep, signals: Signals, what: str) -> None:
    before = deepcopy(signals)
    after = step.apply(signals, np.random.default_rng(0))
    for name, signal in before.items():
        is_same = name in signals and np.array_equal(signal.values, signals[name].values, equal_nan=True)
        _require(is_same, f"{what} changes its input's {name}. Return a changed copy.")
    spans = {(signal.start, round(signal.seconds)) for signal in before.values()}
    for name, signal in after.items():
        _require(
            (signal.start, round(signal.seconds)) in spans, f"{what} changes when {name} starts or ends."
        )


def check_utility(check: Check, study: Study | None = None) -> int:
    """Check that a utility check has a claim for each estimate, repeats itself, and asks the same of a release.

    Args:
        check: The one to check.
        study: What to try it on. By default, a simulated one.

    Returns:
        How many estimates it makes.

    Raises:
        InputError: Saying which part of the contract it breaks.
    """
    what = f"The check {check.name!r}"
    frames = frames_of(separate(study or simulate(20, 28)), 0)
    original = Cohort(frames, plan_for(frames, ()), QUICK_DRAWS, 0)
    estimator = check.prepare(original)
    first, again = list(estimator(original)), list(estimator(original))
    count = 0
    for estimates, repeated in zip(first, again, strict=True):
        values = estimates.found.values
        _require(len(values) == QUICK_DRAWS + 1, f"{what} must give its estimates for every resample.")
        _require(len(list(estimates.claims)) == values[0].size, f"{what} needs one claim for each estimate.")
        _require(
            np.array_equal(values, repeated.found.values, equal_nan=True),
            f"{what} gives other estimates for the same data.",
        )
        count += values[0].size
    other = shaped_like(frames_of(simulate(8, 10, columns=["steps"], seed=1), 0), frames)
    released = estimator(Cohort(other, original.plan, QUICK_DRAWS, 0))
    _require(
        sum(estimates.found.values[0].size for estimates in released) == count,
        f"{what} must make the same estimates on a release, with NaN for those that it cannot make.",
    )
    return count


def _require(holds: bool | np.bool_, complaint: str) -> None:
    if not holds:
        raise InputError(complaint)
