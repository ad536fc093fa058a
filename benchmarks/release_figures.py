"""How true a daily release is to its original, from the two tables alone. docs/synthesis.md defines the figures."""

from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict

from wearaudit.protections.synthesis.correlations import Pairwise, correlation

RESAMPLES, LEAST_ERROR = 200, 0.01
FEWEST_PEOPLE, LEVEL_DAYS = 10, 5  # in whom a column must vary; and days behind a person's mean
FEWEST_PAIRS = {"within": 100, "between": 15, "next day": 100, "weekend": 100, "runs": 100}
ASSOCIATIONS = ("within", "between", "next day", "weekend")
RULE_ROWS, RULE_ZEROS, RULE_EXCEPTIONS, SUMMED_SPREAD = 200, 50, 0.002, 5


def read_days(path, person="person", date="date", like=None):
    """Numbers indexed by person and date: the columns of `like`, or else those that vary in enough people."""
    table = pd.read_csv(path, dtype={person: str})
    index = pd.MultiIndex.from_arrays(
        [table.pop(person), pd.to_datetime(table.pop(date)).dt.normalize()], names=["person", "date"]
    )
    table = table.set_index(index)[~index.duplicated(keep="last")].sort_index()
    if like is not None:
        return table.reindex(columns=like.columns).astype(float)
    numbers = table.select_dtypes("number")
    return numbers.loc[:, (numbers.groupby("person").nunique() > 1).sum() >= FEWEST_PEOPLE].astype(float)


def figures(original, release):
    """Inside, kept, reversed, broken and told apart."""
    with np.errstate(all="ignore"):
        old, new = (_Estimator((table - original.mean()) / original.std()) for table in (original, release))
        truth, found = old.estimates(), new.estimates()
        picks = np.random.default_rng(0).integers(old.people, size=(RESAMPLES, old.people))
        resampled = [old.estimates(np.bincount(pick, minlength=old.people)) for pick in picks]
    inside, ratios = [], []
    for family, value in truth.items():
        error = (
            pd.DataFrame([estimates[family] for estimates in resampled])
            .std(ddof=0)
            .clip(lower=LEAST_ERROR)
            .to_numpy()
        )
        known = ~np.isnan(value + error)
        inside.append(np.mean(np.abs(found[family] - value)[known] <= 1.96 * error[known]))
        if family in ASSOCIATIONS:
            clear = known & (np.abs(value) > 3 * error)
            ratios.extend(found[family][clear] / value[clear])
    ratios = np.array(ratios)
    broken = [rows.mean() for rows in _broken(original, release)]
    return (
        np.mean(inside),
        np.mean(np.abs(ratios - 1) <= 0.5),
        np.mean(ratios < 0),
        broken[1] - broken[0],
        _told_apart(original, release),
    )


class _Estimator:
    """Keeps each person's sums, so that the people can be weighted."""

    def __init__(self, table):
        people = [self._sums(days.droplevel("person").asfreq("D")) for _, days in table.groupby("person")]
        self.people = len(people)
        self.sums = {name: np.array([sums[name] for sums in people]) for name in people[0]}

    def estimates(self, weights=None):
        weights = np.ones(self.people) if weights is None else weights
        sums = {name: np.tensordot(weights, values, 1) for name, values in self.sums.items()}
        found = {
            name: np.where(sums[name][0] >= fewest, correlation(sums[name]), np.nan)
            for name, fewest in FEWEST_PAIRS.items()
        }
        days, values, total, squares, squares_within = sums["columns"]
        pairs = np.triu_indices(len(days), 1)
        return {
            "means": total / values,
            "share between": 1 - squares_within / (squares - total**2 / values),
            "within": found["within"][pairs],
            "between": found["between"][pairs],
            "next day": found["next day"].ravel(),
            "weekend": found["weekend"].ravel(),
            "gaps": np.append(values / days, np.diag(found["runs"])),
        }

    @staticmethod
    def _sums(days):
        deviations = (days - days.mean()).to_numpy().T
        level = days.mean().where(days.count() >= LEVEL_DAYS).to_numpy()[:, None]
        worn = days.notna().to_numpy(float).T
        columns = [
            np.full(days.shape[1], len(days)),
            days.count(),
            days.sum(),
            (days**2).sum(),
            np.nansum(deviations**2, axis=1),
        ]
        return {
            "columns": np.array(columns),
            "within": _moments(deviations, deviations),
            "between": _moments(level, level),
            "next day": _moments(deviations[:, :-1], deviations[:, 1:]),
            "weekend": _moments(deviations, (days.index.weekday >= 5).astype(float)[None]),
            "runs": _moments(worn[:, :-1], worn[:, 1:]),
        }


def _moments(first, second):
    return Pairwise(~np.isnan(first), ~np.isnan(second)).moments(np.nan_to_num(first), np.nan_to_num(second))


def _broken(original, release):
    """The rows of each that break an order, a shared zero or a sum of two which the original keeps."""
    both = np.asfortranarray(np.vstack([original, release]))
    count = len(original)
    broken = np.zeros(len(both), bool)

    def note(wrong, *columns):
        """`wrong` is rows x every column that could be the rule's last."""
        tested = ~np.isnan(both[:, columns].sum(axis=1, keepdims=True) + both)
        tested[:, columns] = False
        wrong, rows = wrong & tested, tested[:count].sum(axis=0)
        kept = (rows >= RULE_ROWS) & (wrong[:count].sum(axis=0) <= RULE_EXCEPTIONS * rows)
        broken[wrong[:, kept].any(axis=1)] = True

    for j in range(both.shape[1]):
        note(both[:, [j]] > both, j)
        if np.sum(both[:count, j] == 0) >= RULE_ZEROS:
            note((both[:, [j]] == 0) & (both != 0), j)
    for i, j in combinations(np.flatnonzero(original.std(ddof=0) > SUMMED_SPREAD), 2):
        note(np.abs(both[:, [i]] + both[:, [j]] - both) > 1, i, j)
    return broken[:count], broken[count:]


def _told_apart(original, release):
    """The area under the curve of boosted trees that see a day and its change from the last, on unseen people."""
    days = pd.concat({1: original, 0: release}, names=["real"])
    people = days.groupby(["real", "person"], sort=False)
    features = pd.concat([days, people.diff()], axis=1).dropna(axis=1, how="all").to_numpy()
    real = days.index.get_level_values("real")
    folds = StratifiedGroupKFold(3, shuffle=True, random_state=0)
    trees = HistGradientBoostingClassifier(max_iter=60, random_state=0)
    chances = cross_val_predict(
        trees, features, real, groups=people.ngroup(), cv=folds, method="predict_proba"
    )
    return roc_auc_score(real, chances[:, 1])
