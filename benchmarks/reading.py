"""Time `wearaudit.formats.read` beside pandas on simulated daily CSV and E4 folders, and beside bare decoding on
a large file of every other format.

python benchmarks/reading.py [--people 10000] [--days 365] [--columns 2 8] [--files 2000] [--hours 35]
    [--megabytes 52] [--formats EDF ...] [--old]

Times are CPU time over all threads. The quickest of several runs counts, and imports are not timed. Tables and
E4 folders are read in a fresh process each time, so that peak memory is the reader's.
`--old` times version 0.1.0 too.
"""

import argparse
import multiprocessing
import re
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

import large_files
import numpy as np
import pandas as pd
import polars as pl
from common import old_version

from wearaudit.formats import read

MEASURES = ["steps", "calories", "distance", "heart_rate", "sleep_minutes", "floors", "hrv", "weight_kg"]
E4 = {
    "ACC": (32, 3, 0, 35, 0),
    "BVP": (64, 1, 0, 60, 2),
    "EDA": (4, 1, 2, 0.3, 6),
    "TEMP": (4, 1, 33, 1, 2),
    "HR": (1, 1, 75, 9, 2),
}
Reader = Callable[[Path], int]


def simulate(people: int, days: int, columns: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    rows = people * days
    measures = {
        name: rng.gamma(4, 20, rows).round(2) if i % 3 == 2 else rng.integers(0, 20_000, rows)
        for i, name in enumerate(MEASURES[:columns])
    }
    person = pl.Series([f"p{i}" for i in range(people)]).gather(np.repeat(np.arange(people), days))
    date = np.tile(np.datetime64("2023-01-01") + np.arange(days), people)
    return pl.DataFrame({"person": person, "date": date, **measures})


def simulate_e4(folder: Path, seed: int) -> None:
    """An hour of the five evenly sampled channels, with the device's decimals."""
    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True)
    for name, (rate, axes, mean, spread, decimals) in E4.items():
        header = [", ".join([f"{cell:.6f}"] * axes) for cell in (1_700_000_000 + seed * 86_400, rate)]
        frame = pl.DataFrame(rng.normal(mean, spread, (3_600 * rate, axes)))
        body = frame.write_csv(include_header=False, float_precision=decimals)
        (folder / f"{name}.csv").write_text("\n".join([*header, body]))


def e4_with_wearaudit(path: Path) -> int:
    return sum(len(s.values) for recording in read([path]).recordings for s in recording.load().values())


def e4_with_pandas(path: Path) -> int:
    return sum(len(pd.read_csv(file, header=None).to_numpy("float32")[2:]) for file in path.rglob("*.csv"))


def with_wearaudit(path: Path) -> int:
    return read([path]).tables[0].frame.height


def with_pandas(path: Path) -> int:
    if path.is_dir():
        frames = {file.stem: pd.read_csv(file) for file in path.iterdir()}
        frame = pd.concat(frames, names=["person"]).reset_index("person")
    else:
        frame = pd.read_csv(path)
    frame["date"] = pd.to_datetime(frame["date"])
    return len(frame.sort_values(["person", "date"]))


def measure(reader: Reader, path: Path) -> tuple[float, float, int]:
    """Seconds, peak megabytes (on Linux) and rows."""
    if reader in (e4_with_wearaudit, e4_with_pandas):
        reader(min(path.iterdir()))
    else:
        reader(path.with_name("first.csv"))
    start = time.process_time()
    rows = reader(path)
    seconds = time.process_time() - start
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return seconds, int(peak[1]) / 1024 if peak else float("nan"), rows


def best_of(reader: Reader, path: Path, repeats: int, source: str | None = None) -> tuple[float, float, int]:
    """The quickest of several runs. A fresh process imports wearaudit from `source`, if that is given."""
    runs = []
    with mock.patch.object(sys, "path", [source, *sys.path] if source else sys.path):
        for _ in range(repeats):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                runs.append(pool.submit(measure, reader, path).result())
    return min(runs)


def compare(
    label: str,
    path: Path,
    repeats: int,
    old: str | None,
    readers: tuple[Reader, Reader] = (with_wearaudit, with_pandas),
) -> None:
    ours, theirs = (best_of(reader, path, repeats) for reader in readers)
    assert ours[2] == theirs[2], "the two readers disagree on the number of rows"
    before = f"   0.1.0 {best_of(readers[0], path, repeats, old)[0]:5.2f} s" if old else ""
    print(
        f"{label:<34} wearaudit {ours[0]:5.2f} s {ours[1]:5.0f} MB   "
        f"pandas {theirs[0]:5.2f} s {theirs[1]:5.0f} MB   ratio {theirs[0] / ours[0]:.1f}{before}",
        flush=True,
    )


def read_and_load(folder: Path) -> None:
    study = read([folder])
    assert not any(note.lost for note in study.notes), "a part of the file was not read"
    for recording in study.recordings:
        assert recording.load(), "the signals were not loaded"


def cpu_and_wall(work: Callable[[Path], object], paths: list[Path]) -> tuple[float, float]:
    cpu, wall = time.process_time(), time.perf_counter()
    for path in paths:
        work(path)
    return time.process_time() - cpu, time.perf_counter() - wall


def compare_with_decoding(name: str, megabytes: float, repeats: int) -> None:
    """The sides take turns, and each one's quickest counts. Signals are listed and then loaded."""
    write, library, decode = large_files.FORMATS[name]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "S01")
        folder.mkdir()
        write(folder, int(megabytes * 1e6))
        files = list(folder.iterdir())
        written = sum(file.stat().st_size for file in files) / 1e6
        turns = [(cpu_and_wall(read_and_load, [folder]), cpu_and_wall(decode, files)) for _ in range(repeats)]
    (ours, our_wall), (theirs, their_wall) = np.min(turns, axis=0)
    print(
        f"{f'{name}, {written:.0f} MB':<34} wearaudit {ours:5.2f} s   {library} {theirs:5.2f} s   "
        f"ratio {theirs / ours:.2f}, in wall time {their_wall / our_wall:.2f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=10_000)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--columns", type=int, nargs="*", default=[2, 8], choices=range(1, 9))
    parser.add_argument("--files", type=int, default=2_000, help="people in the study with a file each")
    parser.add_argument("--hours", type=int, default=35, help="E4 recordings of an hour each")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--megabytes", type=float, default=52, help="the size of each format's file")
    parser.add_argument(
        "--formats", nargs="*", default=list(large_files.FORMATS), choices=list(large_files.FORMATS)
    )
    parser.add_argument("--old", action="store_true", help="also time version 0.1.0")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        table, folder = Path(scratch, "daily.csv"), Path(scratch, "people")
        old = old_version(scratch)["PYTHONPATH"] if options.old else None
        simulate(2, 5, 2).write_csv(Path(scratch, "first.csv"))
        for columns in options.columns:
            simulate(options.people, options.days, columns).write_csv(table)
            compare(
                f"{options.people:,} x {options.days} days, {columns} columns", table, options.repeats, old
            )
        if options.files:
            folder.mkdir()
            for (person,), rows in simulate(options.files, options.days, 2).group_by("person"):
                rows.drop("person").write_csv(folder / f"{person}.csv")
            compare(f"{options.files:,} files x {options.days} days", folder, options.repeats, old)
        if options.hours:
            for hour in range(options.hours):
                simulate_e4(Path(scratch, "e4", f"S{hour:02}"), hour)
            readers = (e4_with_wearaudit, e4_with_pandas)
            compare(
                f"{options.hours:,} E4 folders of an hour", Path(scratch, "e4"), options.repeats, old, readers
            )
    for name in options.formats:
        compare_with_decoding(name, options.megabytes, options.repeats)


if __name__ == "__main__":
    main()
