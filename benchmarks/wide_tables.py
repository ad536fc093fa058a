"""Wide tables of made-up measures, for timing. Usage: python wide_tables.py FILE PEOPLE DAYS COLUMNS GAPS"""

import sys

import numpy as np
import polars as pl


def wide_table(people, days, columns, gaps, seed=0):
    """Columns that share a few daily factors: counts, minutes that are often zero, and smooth measures.

    A share `gaps` of the cells is missing, each by itself.
    """
    rng = np.random.default_rng(seed)
    factors = max(columns // 4, 2)
    shared = 0.5 * rng.normal(size=(people, 1, factors)) + rng.normal(size=(people, days, factors))
    day = rng.integers(0, 200, (people, 1)) + np.arange(days)
    table = {
        "person": np.repeat([f"p{n:05}" for n in range(people)], days),
        "date": np.datetime64("2021-01-04") + day.ravel(),
    }
    for j in range(columns):
        level = 0.8 * shared[:, :, j % factors] + 0.3 * shared[:, :, rng.integers(factors)]
        level += 0.3 * rng.normal(size=(people, 1)) + 0.6 * rng.normal(size=(people, days))
        level += 0.2 * rng.normal(size=(people, 1)) * (day % 7 >= 5)
        kinds = (
            np.exp(8 + 0.5 * level).round(),
            np.maximum(20 + 25 * level, 0).round(),
            (60 + 8 * level).round(2),
        )
        values = np.where(rng.random(level.shape) < gaps, np.nan, kinds[j % 3])
        table[f"measure_{j + 1}"] = values.ravel()
    return pl.DataFrame(table, nan_to_null=True)


if __name__ == "__main__":
    wide_table(*map(int, sys.argv[2:5]), float(sys.argv[5])).write_csv(sys.argv[1])
