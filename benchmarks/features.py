"""Each attack beside the simplest, and the report beside its audit."""

from functools import partial

from common import public_data, seconds

import wearaudit


def show(job, ours, peer, theirs):
    print(
        f"| {job} | {ours * 1e3:,.0f} ms | {peer} | {theirs * 1e3:,.1f} ms | {theirs / ours:.2f} |",
        flush=True,
    )


def attacks(label, study, simplest, others):
    def timed(attack):
        return seconds(
            partial(wearaudit.audit, study, attack=attack, split="halves", scenario="other-days"), 2
        )[0]

    baseline = timed(simplest)
    for attack in others:
        show(f"`{attack}`, {label}", timed(attack), f"`{simplest}`", baseline)


def main():
    print("| Job | Time | Beside | Its time | Ratio |\n|---|---|---|---|---|")
    attacks("50 x 60 days", wearaudit.simulate(50, 60), "knn", ["likelihood", "forest", "svm", "kde"])
    attacks("2,000 x 365 days", wearaudit.simulate(2_000, 365), "knn", ["likelihood"])
    attacks("50 x 60 days by hour", wearaudit.simulate(50, 60, hourly=True), "knn", ["intraday"])
    attacks(
        "stress-predict", wearaudit.read(public_data() / "stress-predict"), "linear", ["sensors", "pulse"]
    )
    audit, result = seconds(partial(wearaudit.audit, public_data() / "lifesnaps"), 1)
    show("The report on lifesnaps", seconds(result.to_html)[0], "Its audit", audit)


if __name__ == "__main__":
    main()
