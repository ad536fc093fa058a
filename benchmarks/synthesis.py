"""How true and safe synthetic releases are, beside two peers. Name some of: defaults, dial, peers, null, speed.

`peers` needs WEARAUDIT_PEERS, a folder with a virtual environment that has synthesis-requirements.txt. Their
releases are kept in it, and made only once.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import public_data
from release_figures import figures, read_days
from scipy import stats

import wearaudit
from wearaudit.protections.redraw import SETTINGS, Redraw
from wearaudit.samples.attributes import separate
from wearaudit.samples.panels import study_panel

DRAWS, NULL_STUDIES = 3, 100
FIGURES = "Inside | Kept | Reversed | Broken | Told apart"
PEERS = {"argn": "TabularARGN", "par": "SDV's PAR"}


def public_sets():
    """Each file, with the names of its person and date."""
    data = public_data()
    return {
        "lifesnaps": (next((data / "lifesnaps").glob("*.csv")), "id", "date"),
        "furberg": (max((data / "furberg").glob("*/dailyActivity_merged.csv")), "Id", "ActivityDate"),
        "melidos": (next((data / "melidos").glob("*.csv")), "Id", "Date"),
    }


def heading(columns):
    print(f"\n| {columns} |\n{'|---' * (columns.count('|') + 1)}|")


def row(*cells):
    print(
        "|",
        " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def protected(path, person, date, **options):
    """What `protect` chose, and the figures of its files, `membership` first; None if it wrote nothing."""
    with tempfile.TemporaryDirectory() as folder:
        result = wearaudit.protect(path, out=Path(folder, "out"), **options)
        if not result.released:
            return None
        original = read_days(path, person, date)
        release = read_days(Path(folder, "out", "release", path.name), person, date, like=original)
        return result.chosen.recipe, (result.chosen.risk, *figures(original, release))


def defaults(runs):
    heading(f"Data | Written | Recipes | `membership` | {FIGURES}")
    for name, source in public_sets().items():
        written = [outcome for _ in range(runs) if (outcome := protected(*source))]
        recipes = "; ".join(sorted({recipe for recipe, _ in written}))
        means = np.mean([found for _, found in written], axis=0) if written else []
        row(name, f"{len(written)} of {runs}", recipes, *means)


def dial():
    """Few people with many columns, each with correlations of their own, are easy to trace."""
    rng = np.random.default_rng(0)
    people, days, columns, factors = 35, 30, 30, 4
    within, between = rng.normal(0, 0.6, (2, factors, columns))
    levels = rng.normal(size=(people, 1, factors)) @ between + rng.normal(size=(people, 1, columns))
    loadings = within + rng.normal(0, 0.3, (people, factors, columns))
    deviations = rng.normal(size=(people, days, factors)) @ loadings + rng.normal(
        size=(people, days, columns)
    )
    values = 50 + 5 * (levels + deviations * rng.lognormal(0, 0.3, (people, 1, columns)))
    index = pd.MultiIndex.from_product(
        [range(people), pd.date_range("2024-01-15", periods=days)], names=["person", "date"]
    )
    heading(f"`shrink` | `membership` | {FIGURES}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "study.csv")
        pd.DataFrame(values.reshape(-1, columns).round(2), index).add_prefix("measure_").to_csv(path)
        for shrink in SETTINGS:
            recipe = {"version": 1, "step": [{"use": "redraw", "shrink": shrink}]}
            outcome = protected(path, "person", "date", recipe=recipe, accept_risk="a benchmark")
            row(f"{shrink:g}", *(outcome[1] if outcome else ["not written"]))


def peers():
    if "WEARAUDIT_PEERS" not in os.environ:
        print("\nThe peers are left out, since WEARAUDIT_PEERS is not set.")
        return
    folder = Path(os.environ["WEARAUDIT_PEERS"])
    heading(f"Data | Made by | {FIGURES} | CPU seconds")
    for name, source in public_sets().items():
        original = read_days(*source)
        original.to_csv(folder / f"{name}.csv")
        for peer, title in PEERS.items():
            release, seconds = (folder / f"{name}-{peer}.{ending}" for ending in ("csv", "seconds"))
            if not release.exists():
                script = Path(__file__).with_name("synthesis_peers.py")
                command = [folder / "bin" / "python", script, peer, folder / f"{name}.csv", release]
                seconds.write_bytes(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
            row(
                name,
                title,
                *figures(original, read_days(release, like=original)),
                f"{float(seconds.read_text().split()[-1]):.0f}",
            )


def null():
    """Skewed columns with levels and memory, and no tie between them; tested as analysts do, naively and not."""
    found = []
    for seed in range(NULL_STUDIES):
        rng = np.random.default_rng(seed)
        people, days = rng.choice([20, 40, 80]), rng.choice([14, 28, 56])
        shocks = rng.normal(size=(2, people, days + 1))
        first, second = rng.normal(size=(2, people, 1)) + shocks[..., 1:] + 0.3 * shocks[..., :-1]
        study = pd.DataFrame(
            {
                "person": np.arange(people).repeat(days),
                "date": np.tile(pd.date_range("2024-01-15", periods=days), people),
                "steps": np.exp(8.8 + first.ravel() / 4).round(),
                "sleep_minutes": (420 + 40 * second.ravel()).round(),
            }
        )
        panel = study_panel(wearaudit.read(study))
        found.append([[p < 0.05 for p in p_values(table)] for table in (panel, Redraw().apply(panel, rng))])
    heading(
        "An effect is found | Within people, by days | Within people, by each one's slope | Between people"
    )
    for title, shares in zip(("In the study", "In its release"), np.mean(found, axis=0), strict=True):
        row(title, *(f"{share:.0%}" for share in shares))


def p_values(panel):
    means = panel.means()
    first, second = (panel.values - means[panel.record]).T
    slopes = np.bincount(panel.record, first * second) / np.bincount(panel.record, first**2)
    return (
        stats.pearsonr(first, second).pvalue,
        stats.ttest_1samp(slopes, 0).pvalue,
        stats.pearsonr(*means.T).pvalue,
    )


def speed():
    heading("Data | Rows | Columns | CPU seconds to fit and draw")
    studies = {name: wearaudit.read(source[0]) for name, source in public_sets().items()}
    studies["furberg, by hour and minute"] = wearaudit.read(public_sets()["furberg"][0].parent)
    studies |= {
        f"{people:,} simulated people": wearaudit.simulate(people, days)
        for people, days in ((30, 20), (5_000, 365))
    }
    for name, study in studies.items():
        panel, times = study_panel(separate(study)), []
        for _ in range(DRAWS if len(panel.day) < 100_000 else 1):
            start = time.process_time()
            Redraw().apply(panel, np.random.default_rng())
            times.append(time.process_time() - start)
        rows = len(panel.day) + sum(len(table.row) for table in panel.finer)
        row(name, f"{rows:,}", len(panel.columns) + len(panel.attributes), f"{min(times):.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--runs", type=int, default=DRAWS, help="of `protect` on each set, for `defaults`")
    given = parser.parse_args()
    parts = {
        "defaults": lambda: defaults(given.runs),
        "dial": dial,
        "peers": peers,
        "null": null,
        "speed": speed,
    }
    for name in given.parts or parts:
        parts[name]()
