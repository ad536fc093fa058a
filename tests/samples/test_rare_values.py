from dataclasses import replace

import polars as pl

import wearaudit
from wearaudit.samples.rare_values import rare_values, real_values


def test_a_day_that_only_the_hours_hold_counts_among_the_real_ones():
    study = wearaudit.simulate(12, 6, columns=["steps"], hourly=True)
    days, hours = study.tables
    fifth = days.frame.group_by("person").agg(pl.col("steps").max())["steps"].sort()[-5]
    usual = days.frame["steps"].median()
    original = replace(
        study, tables=(replace(days, frame=days.frame.filter(pl.col("steps") <= usual)), hours)
    )

    def extremes(steps):
        release = replace(study, tables=(replace(days, frame=days.frame.with_columns(steps=pl.lit(steps))),))
        return [found.column for found in rare_values(release, real_values(original), synthetic=True)]

    assert (extremes(fifth), extremes(fifth + 1)) == ([], ["steps"])
