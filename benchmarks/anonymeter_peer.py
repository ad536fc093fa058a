"""Anonymeter's risks of a release: anonymeter_peer.py ORIGINAL.csv RELEASE.csv OUTSIDERS.csv. Prints them as JSON.

It runs in an environment of its own, without wearaudit. The tables have `person`, `date` and numbers. Anonymeter
takes one row for each person, so each table is summarised first. The outsiders are its control set.
"""

import json
import sys

import numpy as np
import pandas as pd
from anonymeter.evaluators import InferenceEvaluator, LinkabilityEvaluator, SinglingOutEvaluator

ATTACKS = 500  # its default
NEIGHBOURS = (1, 10)  # its default, and that of its example notebook


def summarise(path):
    """Each person's attributes, the mean and spread of each measure, and when and how long they took part."""
    days = pd.read_csv(path, parse_dates=["date"])
    people = days.drop(columns="date").groupby("person")
    varies = people.nunique().max() > 1
    attributes, measures = list(varies.index[~varies]), list(varies.index[varies])
    dates = (days["date"] - pd.Timestamp(0)).dt.days.groupby(days["person"])
    parts = [
        people[attributes].first(),
        people[measures].mean().add_suffix("_mean"),
        people[measures].std().add_suffix("_spread"),
        pd.DataFrame({"first_day": dates.min(), "span": dates.max() - dates.min()}),
    ]
    return pd.concat(parts, axis=1).reset_index(drop=True)


def singling_out(tables):
    for mode in "univariate", "multivariate":
        yield SinglingOutEvaluator(**tables, n_attacks=ATTACKS, seed=0).evaluate(mode).risk()


def linkability(tables):
    """Between every other column and the rest, so that each half holds something of each measure."""
    columns = sorted(tables["ori"].columns)
    halves = columns[::2], columns[1::2]
    evaluator = LinkabilityEvaluator(
        **tables, aux_cols=halves, n_attacks=ATTACKS, n_neighbors=max(NEIGHBOURS)
    )
    evaluator.evaluate(n_jobs=1)
    for neighbours in NEIGHBOURS:
        yield evaluator.risk(n_neighbors=neighbours)


def inference(tables):
    """Each column in turn is the secret, and the attacker knows all the others."""
    columns = list(tables["ori"].columns)
    for secret in columns:
        if secret == "first_day":  # a guess within 5% of a date's number is always right
            continue
        known = [column for column in columns if column != secret]
        evaluator = InferenceEvaluator(
            **tables, aux_cols=known, secret=secret, regression=True, n_attacks=ATTACKS
        )
        yield evaluator.evaluate(n_jobs=1).risk()


def main(paths):
    np.random.seed(0)  # noqa: NPY002 (two of the evaluators draw from NumPy's global generator)
    tables = dict(zip(("ori", "syn", "control"), map(summarise, paths), strict=True))
    risks = {
        evaluator.__name__: [{"rate": risk.value, "low": risk.ci[0]} for risk in evaluator(tables)]
        for evaluator in (singling_out, linkability, inference)
    }
    print(json.dumps(risks))


if __name__ == "__main__":
    main(sys.argv[1:])
