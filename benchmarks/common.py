"""What the benchmarks share: where the public data are, version 0.1.0, and how things are timed."""

import io
import os
import subprocess
import sys
import tarfile
import time
from pathlib import Path

VERSION_0_1_0 = "04a8896"


def public_data():
    folder = os.environ.get("WEARAUDIT_DATA")
    if not folder:
        sys.exit("Set WEARAUDIT_DATA to the folder of public data sets (see docs/benchmarks.md).")
    return Path(folder)


def daily_sets():
    """The paths of the three public sets of daily data."""
    data = public_data()
    return {
        "furberg": sorted((data / "furberg").glob("*/dailyActivity_merged.csv")),
        "pmdata": data / "pmdata" / "daily",
        "lifesnaps": data / "lifesnaps",
    }


def old_version(folder):
    """Unpack version 0.1.0 from git into `folder`, and return the environment in which Python imports it."""
    archive = subprocess.run(
        ["git", "archive", VERSION_0_1_0, "src"],
        cwd=Path(__file__).parents[1],
        capture_output=True,
        check=True,
    )
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return os.environ | {"PYTHONPATH": str(Path(folder, "src"))}


def seconds(function, repeats=3):
    """The shortest of several runs, and the last run's result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result
