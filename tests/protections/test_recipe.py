"""The contract that every protection keeps."""

import tomllib
from typing import get_args

import msgspec
import pytest

from wearaudit.extending import check_protection
from wearaudit.protections.base import TableStep
from wearaudit.protections.recipe import AnyStep, RecipeFile, to_toml
from wearaudit.protections.values import DropColumns
from wearaudit.samples.panels import panel_study

# A recipe as a user stores it. Later releases must go on reading it.
EVERY_STEP = """
version = 1
step = [
  { use = "drop-columns", columns = ["hrv", "age"] },
  { use = "round", to = { steps = 1000 } },
  { use = "clip", bounds = { steps = [0, 9000] } },
  { use = "drop-non-wear" },
  { use = "remove-baseline" },
  { use = "noise", scale = 1 },
  { use = "correlated-noise", share = 0.5 },
  { use = "private-noise", epsilon = 5, days = 7, bounds = { hrv = [0, 200], napped = [0, 1] } },
  { use = "coarsen-time", days = 7 },
  { use = "shift-dates", weeks = 4 },
  { use = "remove-dates" },
  { use = "trim-lengths", k = 5 },
  { use = "rotate-pseudonyms", days = 7 },
  { use = "microaggregate", k = 5 },
  { use = "swap-days", k = 5, share = 0.5 },
  { use = "suppress", share = 0.1 },
  { use = "generalise", k = 5 },
  { use = "redraw", k = 5 },
  { use = "drop-channels", channels = ["temp"] },
  { use = "lower-rate", hertz = { ppg = 25 } },
  { use = "summarise", minutes = 1 },
  { use = "normalise", channels = ["eda"] },
  { use = "signal-noise", scale = 0.5 },
  { use = "rotate-axes" },
  { use = "reset-clock" },
  { use = "suppress-rare", k = 2 },
]
"""
STEPS = msgspec.convert(tomllib.loads(EVERY_STEP), RecipeFile).step


def each(steps):
    return pytest.mark.parametrize("step", steps, ids=lambda step: step.__struct_config__.tag)


def test_every_step_is_covered_and_survives_being_stored():
    assert {type(step) for step in STEPS} == set(get_args(AnyStep))
    assert msgspec.convert(tomllib.loads(to_toml(tuple(STEPS))), RecipeFile).step == STEPS
    assert all(step.describe().endswith(".") for step in STEPS)


@each([step for step in STEPS if isinstance(step, TableStep)])
def test_a_table_step_gives_valid_rows(step, panel, rng):
    if "private" in step.__struct_config__.tag:
        panel = DropColumns(("mood",)).apply(panel, rng)
    check_protection(step, panel_study(panel, [f"p{number:02}" for number in range(panel.records)]))


@each([step for step in STEPS if not isinstance(step, TableStep)])
def test_a_signal_step_keeps_the_span_and_its_input(step):
    check_protection(step)
