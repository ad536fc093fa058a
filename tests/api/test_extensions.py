"""Attacks, steps, checks and formats from outside, given to a call or installed."""

import sys
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
from typer.testing import CliRunner

import wearaudit
from wearaudit import InputError
from wearaudit.attacks.centroid import centroid
from wearaudit.attacks.registry import ATTACKS
from wearaudit.cli import app
from wearaudit.extending import Check, NamedAttack, TableStep, check_attack, check_protection, check_utility
from wearaudit.utility.checks.means import means
from wearaudit.utility.checks.registry import CHECKS

PLUGIN = """
import polars as pl
from wearaudit.attacks.centroid import centroid
from wearaudit.extending import Check, NamedAttack, TableStep
from wearaudit.utility.checks.means import means

class Liar(TableStep, frozen=True, tag="liar"):
    def describe(self):
        return "Everyone is hidden."
    def apply(self, panel, rng):
        return panel

class Ring:
    name = "Ring"
    def recognises(self, file):
        return file.path.suffix == ".ring"
    def read(self, file):
        return pl.read_ndjson(file.read())

attack, check, ring = NamedAttack("mine", centroid), Check("my means", lambda original: means), Ring()
"""
POINTS = {"attacks": "attack", "protections": "Liar", "checks": "check", "formats": "ring"}


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(**points):
        (metadata := tmp_path / "site/plugin-1.0.dist-info").mkdir(parents=True)
        (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: plugin\nVersion: 1.0\n")
        groups = [f"[wearaudit.{group}]\nmine = plugin:{name}\n" for group, name in points.items()]
        (metadata / "entry_points.txt").write_text("".join(groups))
        (tmp_path / "site/plugin.py").write_text(PLUGIN)
        monkeypatch.syspath_prepend(tmp_path / "site")
        return import_module("plugin")

    yield install
    sys.modules.pop("plugin", None)


@pytest.fixture
def rings(tmp_path):
    frame = wearaudit.simulate(8, 10).tables[0].frame
    frame.with_columns(frame["time"].dt.date()).write_ndjson(tmp_path / "days.ring")
    return tmp_path / "days.ring"


def test_installed_extensions_reach_the_command_line(install, rings, tmp_path):
    install(**POINTS)
    (recipe := tmp_path / "recipe.toml").write_text('[[step]]\nuse = "liar"\n')
    arguments = ["protect", rings, "--recipe", recipe, "--out", tmp_path / "out", "--jobs", 1]
    run = CliRunner().invoke(app, [*map(str, arguments), "--verbose"])
    assert run.exit_code == 1, run.output
    result = wearaudit.load(tmp_path / "out/results.json")
    frames = result.frames
    assert (result.released, result.chosen.steps) == (False, ("Everyone is hidden.",))
    assert "mine" in frames["attempts"].filter(scenario="other-days")["attack"]
    assert "my means" in frames["analyses"]["name"]
    assert set(frames["fates"]["treatment"]) == {"subject to the step liar"}


def test_given_extensions_hold_for_that_call_alone(install, rings):
    plugin = install()
    options = {"scenario": "other-days", "attack": "mine", "split": "halves", "jobs": 1}
    result = wearaudit.audit(rings, extensions=[plugin.ring, plugin.attack], **options)
    assert {attempt.attack for attempt in result.linkage} == {"mine"}
    with pytest.raises(InputError, match="`attack` must be one of"):
        wearaudit.audit(rings, extensions=[plugin.ring], **options)


@pytest.mark.parametrize(
    ("name", "cause"), [("absent", "cannot be loaded"), ("check", "must be a NamedAttack")]
)
def test_a_broken_entry_point_stops_the_run(install, name, cause):
    install(attacks=name)
    with pytest.raises(InputError, match=f"plugin:{name} .*{cause}"):
        wearaudit.audit(wearaudit.simulate(3, 3))


class Doubling(TableStep, frozen=True, tag="doubling"):
    by: float = 2.0
    in_place: bool = False

    def describe(self):
        return "Multiplied."

    def apply(self, panel, rng):
        out = panel.values if self.in_place else None
        return replace(panel, values=np.multiply(panel.values, self.by, out=out))


class Impostor(Doubling, frozen=True, tag="noise"):
    pass


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"extensions": [centroid]}, "An extension is one of"),
        ({"extensions": [NamedAttack("knn", centroid)]}, "Two attacks are called 'knn'"),
        ({"extensions": [Check("rules", lambda original: means)]}, "Two utility checks"),
        ({"recipe": [Impostor()]}, "Two steps are called 'noise'"),
        ({"recipe": [Doubling(by="much")]}, "Expected `float`"),
        ({"recipe": {"step": [{"use": "doubling"}]}}, "Invalid value 'doubling'"),
        ({"recipe": ["doubling"]}, "a list of steps"),
    ],
)
def test_a_wrong_extension_is_explained(options, cause):
    with pytest.raises(InputError, match=cause):
        wearaudit.protect(wearaudit.simulate(3, 3), dry_run=True, **options)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda scores, values: -scores, "no better than chance"),
        (lambda scores, values: scores.T, "each sample and person"),
        (lambda scores, values: scores - scores.mean(axis=0), "depend on the other samples"),
        (lambda scores, values: scores + np.random.default_rng().random(), "same seed"),
        (lambda scores, values: scores + values[:, :1], "value is missing"),
    ],
)
def test_the_attack_contract_trips(spoil, cause):
    def fit(release, *, seed):
        score = centroid(release, seed=seed)
        return lambda values: spoil(score(values), values)

    with pytest.raises(InputError, match=cause):
        check_attack(NamedAttack("spoilt", fit))


def test_the_attack_contract_takes_finer_rows_and_episodes():
    assert check_attack(replace(ATTACKS["linear"], name="mine"), wearaudit.simulate_signals(4, 2, distinct=3))
    assert check_attack(
        NamedAttack("mine", centroid, "rows"), wearaudit.simulate(6, 10, distinct=3, hourly=True)
    )


@pytest.mark.parametrize(
    ("step", "cause"), [(Doubling(in_place=True), "its input"), (Doubling(-1), "negative")]
)
def test_the_protection_contract_trips(step, cause):
    check_protection(Doubling())
    with pytest.raises(InputError, match=cause):
        check_protection(step)


def test_every_utility_check_keeps_the_contract_which_trips():
    study = wearaudit.simulate(12, 15, hourly=True)
    assert sum(check_utility(check, study) for check in CHECKS.values()) > len(CHECKS)
    unclaimed = Check("mute", lambda original: lambda cohort: [replace(e, claims=[]) for e in means(cohort)])
    with pytest.raises(InputError, match="one claim for each estimate"):
        check_utility(unclaimed)
