"""How often the utility checks condemn a faithful release: the study itself, with its people resampled.

python benchmarks/utility.py [--resamples 100]
"""

import argparse
import time

import numpy as np
import polars as pl
from common import public_data

import wearaudit
from wearaudit.data.study import Study, Table
from wearaudit.samples.attributes import separate
from wearaudit.utility import Baseline

SETS = {
    "lifesnaps": "lifesnaps",
    "furberg, later daily file": "furberg/Fitabase Data 4.12.16-5.12.16/dailyActivity_merged.csv",
    "melidos": "melidos",
}


def resampled(study, rng):
    drawn = rng.choice(study.people, len(study.people))
    names = pl.DataFrame({"person": drawn, "drawn as": [f"r{number:04}" for number in range(len(drawn))]})

    def renamed(frame):
        frame = frame.join(names, on="person", maintain_order="left").with_columns(person="drawn as")
        return frame.drop("drawn as").sort("person", maintain_order=True)

    tables = tuple(Table(renamed(table.frame), table.step) for table in study.tables)
    return Study(tables, attributes=None if study.attributes is None else renamed(study.attributes))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--resamples", type=int, default=100)
    resamples = parser.parse_args().resamples
    print(
        "| Study | Estimates | Called unsound | Estimates that hold | Findings kept | Loss | Seconds each |"
    )
    print("|---|---|---|---|---|---|---|")
    for name, path in SETS.items():
        study = separate(wearaudit.read(public_data() / path))
        baseline, rng, rows = Baseline(study), np.random.default_rng(0), []
        for _ in range(resamples):
            release, start = resampled(study, rng), time.process_time()
            utility = baseline.compare(release)
            analyses = [
                analysis for analysis in utility.analyses if analysis.name != "the full set of columns"
            ]
            checked, failed = np.sum([(analysis.checked, analysis.failed) for analysis in analyses], axis=0)
            unsound = not all(analysis.sound for analysis in analyses)
            seconds = time.process_time() - start
            rows.append(
                (checked, unsound, 1 - failed / checked, utility.findings_kept, utility.loss, seconds)
            )
        checked, unsound, hold, kept, loss, seconds = np.mean(rows, axis=0)
        print(
            f"| {name} | {checked:,.0f} | {unsound * resamples:.0f} of {resamples} | {hold:.0%} | {kept:.0%} "
            f"| {loss:.0%} | {seconds:.2f} |"
        )


if __name__ == "__main__":
    main()
