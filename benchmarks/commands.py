"""Time and memory of whole commands and API calls, each in a fresh process, beside version 0.1.0 or a peer.

Ratios are of CPU time (user and system), which other work on the machine disturbs far less than wall time.
"""

import argparse
import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from common import old_version, public_data

import wearaudit
from wearaudit.data.simulate import MEASURES

PYTHON = [sys.executable]
WEARAUDIT = [*PYTHON, "-m", "wearaudit"]
PEER = [*PYTHON, Path(__file__).with_name("audit_peer.py")]
WIDE_TABLE = [*PYTHON, Path(__file__).with_name("wide_tables.py")]
IMPORTS = [*PYTHON, "-c", "import pandas, sklearn.neighbors"]
API = "import sys, wearaudit; wearaudit.audit(sys.argv[1]{})"
PROTECT = "import sys, wearaudit; wearaudit.protect(sys.argv[1], out='out')"
NEUROKIT = """
import sys, pathlib, warnings, neurokit2, numpy
warnings.simplefilter("ignore")
for path in sorted(pathlib.Path(sys.argv[1]).glob("*/BVP.csv"))[::7]:
    neurokit2.ppg_process(numpy.loadtxt(path, skiprows=2), sampling_rate=64)
"""
# Compiles the hot loops, for the precision that a table of this many days gets.
WARM_UP = """
import sys, wearaudit
from wearaudit.samples import days
if int(sys.argv[1]) > days.SINGLE_FROM:
    days.SINGLE_FROM = 0
wearaudit.audit(wearaudit.simulate(12, 30), jobs=1)
"""
OLD = "Version 0.1.0"


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float
    megabytes: int = 0
    printed: str = ""
    stopped: bool = False


def run(command, repeats=1, environment=None, patience=None):
    """The run that took least CPU time. One that takes more than `patience` CPU seconds is stopped."""
    timings = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder, Path(folder, "printed").open("w+") as printed:
            start = time.perf_counter()
            process = subprocess.Popen(
                command, stdout=printed, stderr=subprocess.DEVNULL, cwd=folder, env=environment
            )
            if patience:
                resource.prlimit(process.pid, resource.RLIMIT_CORE, (0, 0))
                resource.prlimit(process.pid, resource.RLIMIT_CPU, (patience, 2 * patience))
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
            stopped = os.waitstatus_to_exitcode(status) == -signal.SIGXCPU
            if status and not stopped:
                printed.seek(0)
                sys.exit(f"Failed: {' '.join(map(str, command))}\n{printed.read()}")
            printed.seek(0)
            cpu = usage.ru_utime + usage.ru_stime
            timings.append(Timing(wall, cpu, usage.ru_maxrss >> 10, printed.read(), stopped))
    return min(timings, key=lambda timing: timing.cpu)


def show(job, ours, peer="", theirs=None):
    beside = f"{peer} | | |"
    if theirs:
        over = "over " if theirs.stopped else ""
        beside = f"{peer} | {over}{theirs.wall:.1f} s | {over}{theirs.cpu:.1f} s | {over}{theirs.cpu / ours.cpu:.2f}"
    print(f"| {job} | {ours.wall:.1f} s | {ours.cpu:.1f} s | {ours.megabytes:,} | {beside} |", flush=True)


def times(factor, timing):
    return Timing(factor * timing.wall, factor * timing.cpu)


def write_study(path, people, columns, seed):
    frame = wearaudit.simulate(people, 365, columns=MEASURES[:columns], seed=seed).tables[0].frame
    frame.select("person", pl.col("time").dt.date().alias("date"), *MEASURES[:columns]).write_csv(path)


def simulated(folder, people, columns, seed=0):
    """Written by another process, since a child's peak memory counts what its parent held."""
    path = folder / f"{people}x{columns}-{seed}.csv"
    script = f"import commands; commands.write_study({str(path)!r}, {people}, {columns}, {seed})"
    subprocess.run([*PYTHON, "-c", script], cwd=Path(__file__).parent, check=True)
    return path


def small(folder):
    data, old = public_data(), old_version(folder / "old")
    jobs = {
        "`--help`": [*WEARAUDIT, "--help"],
        "`demo`": [*WEARAUDIT, "demo"],
        "`inspect` lifesnaps": [*WEARAUDIT, "inspect", data / "lifesnaps"],
        "`audit` lifesnaps": [*WEARAUDIT, "audit", data / "lifesnaps"],
        "`audit` furberg": [*WEARAUDIT, "audit", data / "furberg"],
    }
    for job, command in jobs.items():  # the first of each two runs compiles the hot loops
        show(job, run(command, 2), OLD, run(command, 2, old))


def first_run(folder):
    command = [*WEARAUDIT, "audit", public_data() / "lifesnaps"]
    fresh = os.environ | {"NUMBA_CACHE_DIR": str(folder / "compiled")}
    first, later = run(command, 1, fresh), run(command, 1, fresh)
    show("The first `audit` of lifesnaps, which compiles", first, "A later one", later)
    print(
        f"A later one takes {later.cpu / run(IMPORTS, 3).cpu:.1f} times importing pandas and scikit-learn.",
        file=sys.stderr,
    )


def wide(folder, people=4_000, days=365, columns=17, gaps=0.08, patience=300):
    """Version 0.1.0 is stopped after `patience` CPU seconds, and the ratio is then a lower limit."""
    path, old = folder / "wide.csv", old_version(folder / "old")
    run([*WIDE_TABLE, path, *map(str, (people, days, columns, gaps))])
    command, warm_up = [*WEARAUDIT, "audit", path, "--json"], [*PYTHON, "-c", WARM_UP, str(people * days)]
    run(warm_up, 1, old)
    theirs = run(command, 1, old, patience)
    run(warm_up)
    ours = run(command)
    show(f"`audit`, {people:,} x {days:,} x {columns}, {gaps:.0%} missing", ours, OLD, theirs)
    if not theirs.stopped:
        before, now = (
            {
                (row["attack"], row["split"], row["known"]): (row["rate"], row["targets"])
                for row in json.loads(side.printed)["linkage"]
            }
            for side in (theirs, ours)
        )
        for key, (rate, targets) in before.items():
            print(
                f"{', '.join(key)}: {rate:.3f} on {targets}, now {now[key][0]:.3f} on {now[key][1]}",
                file=sys.stderr,
            )


def wider(folder):
    wide(folder, 190, 1_100, 96, gaps=0, patience=220)


def signals(_):
    folder = public_data() / "stress-predict"
    peer = times(7, run([*PYTHON, "-c", NEUROKIT, folder]))
    show(
        "`audit` stress-predict",
        run([*WEARAUDIT, "audit", folder], 2),
        "NeuroKit2's `ppg_process`, 7 x a seventh",
        peer,
    )


def nearest(folder):
    path = simulated(folder, 10_000, 2)
    ours = run(
        [
            *WEARAUDIT,
            "audit",
            path,
            "--attack",
            "knn",
            "--scenario",
            "other-days",
            "--split",
            "halves",
            "--json",
        ],
        3,
    )
    theirs = run([*PEER, path], 3)
    show("`audit --attack knn`, 10,000 x 365 x 2", ours, "pandas and scikit-learn", theirs)
    options = ", attack='knn', scenario='other-days', split='halves'"
    show(
        "The same by the API",
        run([*PYTHON, "-c", API.format(options), path], 2),
        "pandas and scikit-learn",
        theirs,
    )
    rates = json.loads(theirs.printed)
    apart = max(abs(row["rate"] - rates[row["known"]]) for row in json.loads(ours.printed)["linkage"])
    print(f"The rates differ from the script's by {apart:.3f} at most.", file=sys.stderr)


def large(folder, sizes=(1_000, 10_000)):
    run([*WEARAUDIT, "audit", simulated(folder, 3_000, 8)])  # compiles the hot loops for single precision
    smaller = None
    for people in sizes:
        path, job = simulated(folder, people, 8), f"`audit`, {people:,} x 365 x 8"
        ours = run([*WEARAUDIT, "audit", path], 2 if people == 1_000 else 1)
        if smaller:
            show(job, ours, "15 times the size before", times(15, smaller))
        else:
            show(job, ours)
        if people == 10_000:
            show(job, ours, "The script's 1-NN alone", run([*PEER, path]))
        smaller = ours


def biobank(folder):
    large(folder, (1_000, 10_000, 100_000))


def write_cohort(path, people=1_900, days=140):
    """Steps alone, of people who miss days and drop out."""
    frame = wearaudit.simulate(people, 2 * days, columns=["steps"]).tables[0].frame
    rng = np.random.default_rng(0)
    stays = np.arange(2 * days) < rng.integers(days // 3, 2 * days, (people, 1))
    worn = rng.random((people, 2 * days)) < rng.beta(6, 1, (people, 1))
    frame = frame.filter((stays & worn).ravel())
    frame.select("person", pl.col("time").dt.date().alias("date"), pl.col("steps").cast(int)).write_csv(path)


def protect(folder):
    """In audits: the ratio is an audit's time over that of `protect`."""
    old = old_version(folder / "old")
    write_cohort(cohort := folder / "cohort.csv")
    run([*PYTHON, "-c", PROTECT, simulated(folder, 40, 2)])  # compiles the hot loops
    for name, path in ("1,900 x 140 x 1", cohort), ("lifesnaps", public_data() / "lifesnaps"):
        audit = [*WEARAUDIT, "audit", path]
        ours = run([*WEARAUDIT, "protect", path, "--out", "out"])
        show(f"`protect`, {name}", ours, f"{OLD}'s `audit`", run(audit, 2, old))
        show(f"`protect`, {name}", ours, "`audit`", run(audit, 2))
    show("`protect`, 1,900 x 140 x 1, by the API", run([*PYTHON, "-c", PROTECT, cohort]))


def protect_large(folder, sizes=(1_000, 10_000)):
    run([*PYTHON, "-c", WARM_UP, "10000000"])
    run([*PYTHON, "-c", PROTECT, simulated(folder, 40, 8)])
    smaller = None
    for people in sizes:
        ours = run([*WEARAUDIT, "protect", simulated(folder, people, 8), "--out", "out"])
        beside = ("15 times the size before", times(15, smaller)) if smaller else ()
        show(f"`protect`, {people:,} x 365 x 8", ours, *beside)
        smaller = ours


def verify_large(folder, sizes=(1_000, 10_000)):
    """The release and the outsiders are other simulated people."""
    for people in sizes:
        study, release = (simulated(folder, people, 8, seed) for seed in (0, 1))
        outsiders = simulated(folder, 500, 8, seed=2)
        command = [*WEARAUDIT, "verify", release, "--original", study, "--outsiders", outsiders]
        show(f"`verify`, {people:,} x 365 x 8", run(command, 2 if people == sizes[0] else 1))


def protect_biobank(folder):
    protect_large(folder, (1_000, 10_000, 100_000))


def main():
    usual = small, first_run, signals, nearest, wide, wider, large, protect, protect_large, verify_large
    parts = {part.__name__: part for part in (*usual, biobank, protect_biobank)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=[part.__name__ for part in usual])
    chosen = parser.parse_args().parts
    print("| Job | Wall | CPU | Peak, MiB | Beside | Its wall | Its CPU | Ratio |\n" + "|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for name in chosen:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
