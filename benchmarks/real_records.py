"""What a recipient of real records gets on the public data, worked out from the files by other code than the product's.

python benchmarks/real_records.py [model] [resolutions] [signals] [known-days]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from common import public_data
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score

import wearaudit

FORMULA = "resting_hr ~ steps + gender + age"
LATER = "Fitabase Data 4.12.16-5.12.16"
DRAWS = 3


def partners_copy(source, folder, **options):
    (folder / "context.toml").write_text('access = "controlled"\nrecipient = "a partner"\n')
    return wearaudit.protect(
        source, out=folder / "out", records="real", context=folder / "context.toml", **options
    )


def model(folder):
    """The same script on the original and on the partner's copy."""

    def fitted(home):
        rows = pd.read_csv(home / "daily_fitbit_sema_df_unprocessed.csv")
        rows = rows.dropna(subset=["resting_hr", "steps", "gender", "age"])
        return smf.mixedlm(FORMULA, rows, groups=rows["id"]).fit()

    source = public_data() / "lifesnaps"
    result = partners_copy(source, folder, analysis=FORMULA)
    old, new = fitted(source), fitted(folder / "out/release")
    apart = ((new.params - old.params) / old.bse).abs().max()
    print(
        f"lifesnaps: {old.nobs} and {new.nobs} rows; estimates differ by at most {apart:.1e} standard errors"
    )
    for name, after in result.scenarios.items():
        before = result.before.get(name)
        print(f"  {name}: {f'{before.rate:.0%} before, ' if before else ''}{after.rate:.0%} after")


def resolutions(folder):
    """How often a day's steps are the sum of its hours, and an hour's that of its minutes."""

    def agreement(home):
        def steps(name, time):
            rows = pd.read_csv(home / LATER / f"{name}_merged.csv")
            rows["time"] = pd.to_datetime(rows[time], format="mixed")
            return rows.set_index(["Id", "time"]).filter(regex="^(TotalSteps|StepTotal|Steps..)$").sum(axis=1)

        days, hours = steps("dailyActivity", "ActivityDate"), steps("hourlySteps", "ActivityHour")
        by_day = hours.groupby(lambda key: (key[0], key[1].normalize())).sum()
        by_day.index = pd.MultiIndex.from_tuples(by_day.index)
        pairs = (days.rename_axis([None, None]), by_day), (hours, steps("minuteStepsWide", "ActivityHour"))
        return [int(((coarse - fine) == 0).sum()) for coarse, fine in pairs]

    source = public_data() / "furberg"
    result = partners_copy(source, folder)
    print(f"furberg: days and hours that agree: {agreement(source)}, and {agreement(folder / 'out/release')}")
    print(f"  before equals audit: {result.before == wearaudit.audit(source).scenarios}")


def signals(folder):
    """A forest that tells the session from each recording's minutes, on people whom it has not seen."""

    def accuracy(study, person_of):
        rows = []
        for one in sorted(study.recordings, key=lambda one: (person_of(one.person), one.start)):
            loaded = one.load()
            minutes = min(int(loaded[name].seconds // 60) for name in ("acc", "eda", "hr", "temp"))
            features = []
            for name in "acc", "eda", "hr", "temp":
                values = loaded[name].values[: int(minutes * 60 * loaded[name].rate)].reshape(minutes, -1)
                features += [values.mean(axis=1), values.std(axis=1)]
            rows += [(person_of(one.person), one.session, *minute) for minute in zip(*features, strict=True)]
        table = pd.DataFrame(rows)
        thirds = pd.factorize(table[0])[0] % 3
        forest = RandomForestClassifier(50, random_state=0)
        return cross_val_score(
            forest, table.iloc[:, 2:], table[1], groups=thirds, cv=LeaveOneGroupOut()
        ).mean()

    source = wearaudit.read(public_data() / "hongn")
    partners_copy(source, folder, label="session")
    copy = wearaudit.read(folder / "out/release")
    key = dict(pd.read_csv(folder / "out/private/key.csv")[["pseudonym", "person"]].to_numpy())
    print(f"hongn: session predicted in {accuracy(source, str):.1%}, and {accuracy(copy, key.get):.1%}")
    for name, study in ("original", source), ("copy", copy):
        channels, tags = (sum(len(getattr(one, f)) for one in study.recordings) for f in ("channels", "tags"))
        print(f"  {name}: {len(study.recordings)} recordings, {channels} channels, {tags} tags")


def known_days(folder):
    """Ways to lower `known-days` while the means and within-person correlations of steps and calories hold."""
    source = wearaudit.read(
        public_data() / "furberg" / LATER / "dailyActivity_merged.csv", columns="steps,calories"
    )
    shift = {"use": "shift-dates"}
    recipes = {
        "pseudonyms alone": [],
        "round to 2,500 and 400": [shift, {"use": "round", "to": {"steps": 2500, "calories": 400}}],
        "round to 5,000 and 700": [shift, {"use": "round", "to": {"steps": 5000, "calories": 700}}],
        "weekly means": [shift, {"use": "coarsen-time"}],
        **{f"noise {scale}": [shift, {"use": "noise", "scale": scale}] for scale in (0.1, 0.5)},
        **{
            f"correlated-noise {s}": [shift, {"use": "correlated-noise", "share": s}]
            for s in (0.25, 0.5, 0.75)
        },
    }
    for share in 0.5, 0.75:
        noisy = recipes[f"correlated-noise {share}"]
        recipes[f"remove-baseline, correlated-noise {share}"] = [{"use": "remove-baseline"}, *noisy]
    print("| Recipe | known-days | Means hold | Correlations hold |\n|---|---|---|---|")
    for name, steps in recipes.items():
        rates, holds = [], []
        for _ in range(DRAWS):
            out = tempfile.mkdtemp(dir=folder)
            result = wearaudit.protect(source, out=out, records="real", recipe={"step": steps})
            sound = {analysis.name: analysis.sound for analysis in result.utility.analyses}
            rates.append(result.scenarios["known-days"].rate)
            holds.append([sound["cohort means"], sound["associations within people"]])
        means, correlations = np.sum(holds, axis=0)
        print(
            f"| {name} | {np.mean(rates):.0%} | {means} of {DRAWS} | {correlations} of {DRAWS} |", flush=True
        )


PARTS = {"model": model, "resolutions": resolutions, "signals": signals, "known-days": known_days}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch))
