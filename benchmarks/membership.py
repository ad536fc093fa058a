"""How strong `membership` is, and how seldom it stops a release that leaks nothing.

python benchmarks/membership.py [old] [statistics] [unrelated] [--studies N]
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from common import old_version, public_data

import wearaudit
from wearaudit.data.release import Release
from wearaudit.protections.redraw import Redraw
from wearaudit.samples.attributes import separate
from wearaudit.samples.panels import panel_study, study_panel
from wearaudit.samples.twins import join_twins
from wearaudit.scenarios.case import Case
from wearaudit.scenarios.evaluator import evaluate
from wearaudit.workflows.options import check_options
from wearaudit.workflows.original import take_original

# What the search of version 0.1.0 mostly chooses for lifesnaps.
OLD_RECIPE = 'step = [{ use = "generalise", k = 5, together = false }, { use = "redraw", k = 48 }]'
# Run by version 0.1.0: its recipe applied to a folder, without the audit that its `protect` would add. The draws are
# seeded, so that every version of `membership` is measured on the same releases.
OLD_RELEASE = """
import sys, numpy, wearaudit
from pathlib import Path
from wearaudit.protections.recipe import RecipeFile
from wearaudit.samples.attributes import separate
from wearaudit.samples.days import table_tracks
from wearaudit.samples.panels import daily_panel, panel_frames
from wearaudit.workflows.protect import table_risk
from wearaudit.workflows.settings import read_toml
study = separate(wearaudit.read(sys.argv[1]))
table_risk.system_random = lambda: numpy.random.default_rng([int(sys.argv[4]), *"".join(study.people).encode()])
steps = read_toml(Path(sys.argv[2]), RecipeFile, "").step
panel = table_risk.protected(daily_panel(study, table_tracks(study)[0][0]), steps)
for name, frame in panel_frames(panel, [f"R{n:04}" for n in range(panel.records)]).items():
    frame.write_csv(Path(sys.argv[3], name + ".csv"))
"""


def lifesnaps():
    return join_twins(separate(wearaudit.read(public_data() / "lifesnaps")))


def old(draws=3):
    """Version 0.1.0's default release, made again without each fifth of the people, as `protect` now does."""
    study = lifesnaps()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        environment = old_version(home)

        def run(*arguments):
            subprocess.run(
                [sys.executable, *arguments], env=environment, check=True, stdout=subprocess.DEVNULL
            )

        (home / "recipe.toml").write_text(OLD_RECIPE)

        def remake(seed, part, *, written=False):
            source, release = (Path(tempfile.mkdtemp(dir=home)) for _ in range(2))
            some = panel_study(study_panel(study, part), part.ids)
            some.tables[0].frame.write_csv(source / "daily.csv")
            some.attributes.write_csv(source / "people.csv")
            run("-c", OLD_RELEASE, source, home / "recipe.toml", release, str(seed))
            return Release(separate(wearaudit.read(release)), None, "synthetic")

        found = []
        for seed in range(draws):
            options = replace(check_options(seed=seed, jobs=1), scenarios=("membership",), quick=True)
            original = take_original(study, options, None).sampled
            case = Case(original, options, remake(seed, original.tracks[0]), partial(remake, seed))
            found.append(evaluate(case).scenarios["membership"])
    rates = ", ".join(f"{scenario.rate:.2f} by {scenario.attack}" for scenario in found)
    print(
        f"Version 0.1.0's release of lifesnaps: {np.mean([scenario.rate for scenario in found]):.2f} ({rates})"
    )


def with_exact_statistics(frame, rng):
    """Gaussian rows with the frame's means, deviations and correlations, as far as those are consistent."""
    numbers = frame.drop("person", "time").to_pandas()
    sizes, axes = np.linalg.eigh(numbers.corr().fillna(0).to_numpy())
    noise = rng.normal(size=numbers.shape)
    noise = (noise - noise.mean(axis=0)) @ np.linalg.inv(np.linalg.cholesky(np.cov(noise.T))).T
    drawn = noise @ (axes * np.sqrt(sizes.clip(0))).T
    drawn = numbers.mean().to_numpy() + numbers.std().to_numpy() * drawn / np.maximum(drawn.std(axis=0), 1e-9)
    row = pl.int_range(len(drawn))
    start = frame["time"].min()
    return pl.DataFrame(drawn, list(numbers), nan_to_null=True).with_columns(
        person=pl.format("R{}", row // 100), time=start + pl.duration(days=row % 100)
    )


def statistics(draws=10):
    """By `verify`. In the control the release is of another half, which owes nothing to who is called a participant."""
    frame, rng = lifesnaps().tables[0].frame, np.random.default_rng(0)
    varies = frame.group_by("person").agg(pl.col(pl.Float64).drop_nulls().n_unique() > 2).drop("person").sum()
    frame = frame.select("person", "time", *(name for name in varies.columns if varies[name][0] >= 10))
    people = frame["person"].unique().sort().to_numpy()
    rates = {"release": [], "control": []}
    for _ in range(draws):
        inside, other = (pl.col("person").is_in(rng.permutation(people)[::2].tolist()) for _ in range(2))
        for name, made_from in ("release", inside), ("control", other):
            release = with_exact_statistics(frame.filter(made_from), rng)
            result = wearaudit.verify(release, original=frame.filter(inside), outsiders=frame.filter(~inside))
            rates[name].append(result.scenarios["membership"].rate)
    print(
        f"Exact means and correlations of half of lifesnaps, {frame.width - 2} columns: "
        f"{np.mean(rates['release']):.2f}; control {np.mean(rates['control']):.2f}"
    )


def unrelated(studies):
    """By `protect`, with `redraw` replaced by a draw from another simulated cohort."""

    def other_people(self, panel, rng):
        others = wearaudit.simulate(
            panel.records, int(panel.counts.max()), seed=int(rng.integers(10**6, 2**31))
        )
        return study_panel(others)

    print("| People | Studies | Written | Mean rate | With a copy found |\n|---|---|---|---|---|")
    no_charts = patch("wearaudit.report.html.render", lambda results: "")  # which would take half of the time
    with tempfile.TemporaryDirectory() as folder, patch.object(Redraw, "apply", other_people), no_charts:
        (recipe := Path(folder, "recipe.toml")).write_text('step = [{ use = "redraw" }]')
        for people in 16, 35, 100:
            found = []
            for seed in range(studies):
                study = wearaudit.simulate(people, 28, seed=seed)
                result = wearaudit.protect(study, recipe=recipe, out=Path(folder, f"{people}-{seed}"), jobs=1)
                found.append((result.released, result.chosen.risk, result.scenarios["copies"].rate > 0))
            written, rate, copied = np.mean(found, axis=0)
            print(f"| {people} | {studies} | {written:.1%} | {rate:.3f} | {copied:.1%} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["old", "statistics", "unrelated"])
    parser.add_argument("--studies", type=int, default=200)
    given = parser.parse_args()
    parts = {"old": old, "statistics": statistics, "unrelated": lambda: unrelated(given.studies)}
    for part in given.parts:
        parts[part]()
