"""Hit rates of the default attacks on the public daily data, and `maybe-absent` at the paper's cohort size."""

import numpy as np
from common import daily_sets

import wearaudit
from wearaudit.attacks.likelihood import likelihood
from wearaudit.samples.days import day_samples
from wearaudit.samples.splits import halves
from wearaudit.scenarios.maybe_absent import guess

FILTERS = {"drop_zeros": True, "min_days": 20}


def balanced_accuracy(study, size, draws=200):
    split, rng = halves(day_samples(study, **FILTERS)), np.random.default_rng(0)
    accuracies = []
    for _ in range(draws):
        cohort = np.sort(rng.permutation(split.release.people)[:size])
        right = guess(likelihood, split, cohort, seed=0)
        accuracies.append((right[cohort].mean() + np.delete(right, cohort).mean()) / 2)
    return np.mean(accuracies)


def main():
    print("| Data | People | `knn`: all / 7 days / 1 day | `likelihood` | `everyone` | `maybe-absent` |")
    print("|---|---|---|---|---|---|")
    for name, paths in daily_sets().items():
        study = wearaudit.read(paths, columns="steps,calories")
        result = wearaudit.audit(study, split="halves", scenario="other-days,everyone", **FILTERS)
        rates = {(row.attack, row.known): row.rate for row in result.linkage}
        cells = [
            " / ".join(f"{rates[a, k]:.2f}" for k in ("all", "7 days", "1 day"))
            for a in ("knn", "likelihood")
        ]
        size = min(15, result.data.people // 2)
        cells += [
            f"{result.scenarios['everyone'].rate:.2f}",
            f"{balanced_accuracy(study, size):.2f} (N = {size})",
        ]
        print(f"| {name} | {result.data.people} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
