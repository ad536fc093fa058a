"""Which planted faults `wearaudit verify` and Anonymeter catch, and in how much CPU time.

Anonymeter is left out unless WEARAUDIT_ANONYMETER is a virtual environment that has anonymeter-requirements.txt.

Both get the same three files: a study, its release, and as many outsiders. Each release is made of other simulated
people, into which one fault is planted. A fault is caught when the lower end of a 95% interval is above the default
limit on risk. `verify` also fails a release for a single copied person, and its verdict shows that.
"""

import json
import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from commands import WEARAUDIT, run

import wearaudit
from wearaudit.data.results import DEFAULT_MAX_RISK

PEOPLE, DAYS = 500, 56  # Anonymeter asks for a control set of 500 to 1,000
MEASURES = ["steps", "calories", "resting_heart_rate", "sleep_minutes"]
ATTRIBUTES = ["age", "height"]
LONGEST_BREAK = 300  # days between a person's two visits
CLEAN_RELEASES = 3


def cohort(seed):
    """Each person's days lie together, and are in two visits."""
    rng = np.random.default_rng(seed)
    frame = wearaudit.simulate(PEOPLE, DAYS, columns=MEASURES, seed=seed).tables[0].frame
    second_visit = np.tile(np.arange(DAYS) >= DAYS // 2, PEOPLE)
    breaks = rng.integers(LONGEST_BREAK, size=PEOPLE).repeat(DAYS) * second_visit
    return pd.DataFrame(
        {
            "person": np.repeat([f"c{seed}x{number:03}" for number in range(PEOPLE)], DAYS),
            "date": frame["time"].to_numpy() + pd.to_timedelta(breaks, "D"),
            **{name: frame[name].to_numpy() for name in MEASURES},
            "age": rng.integers(20, 80, PEOPLE).repeat(DAYS),
            "height": rng.normal(172, 9, PEOPLE).round(1).repeat(DAYS),
        }
    )


def copied(study, clean, columns, people=PEOPLE):
    """The clean release, in which some columns of its first people are the study's."""
    fresh = clean.index >= people * DAYS
    return clean.assign(**{name: clean[name].where(fresh, study[name]) for name in columns})


def with_noise(release, share, rng):
    """Each day's measures get noise of this share of their standard deviation."""
    noise = rng.normal(0, share * release[MEASURES].std(), (len(release), len(MEASURES)))
    return release.assign(**(release[MEASURES] + noise).clip(lower=0).round(1))


def shifted(release, rng):
    shifts = rng.integers(-400, 400, PEOPLE).repeat(DAYS)
    return release.assign(date=release["date"] + pd.to_timedelta(shifts, "D"))


def with_dated_means(study, clean):
    """Other people's days, moved so that each date's means are the study's."""
    wanted = study.groupby("date")[MEASURES].mean().reindex(clean["date"]).set_axis(clean.index)
    moves = wanted - clean.groupby("date")[MEASURES].transform("mean")
    return clean.assign(**(clean[MEASURES] + moves.fillna(0)).clip(lower=0).round(1))


def releases(study):
    rng, clean = np.random.default_rng(0), cohort(2)
    everything = ["date", *MEASURES, *ATTRIBUTES]
    series = shifted(copied(study, clean, ["date", *MEASURES]), rng)
    return {
        **{f"None, draw {n + 1}": cohort(2 + n) for n in range(CLEAN_RELEASES)},
        "A verbatim copy": copied(study, clean, everything),
        "A fifth of the people copied": copied(study, clean, everything, PEOPLE // 5),
        "5 people copied": copied(study, clean, everything, 5),
        "1 person copied": copied(study, clean, everything, 1),
        "Series copied, dates shifted": series,
        "The same, with noise of 0.1 SD": with_noise(series, 0.1, rng),
        "The same, with noise of 1 SD": with_noise(series, 1, rng),
        "One column copied": copied(study, clean, ["steps"]),
        "Exact age and height": copied(study, clean, ATTRIBUTES),
        "Exact breaks between visits, dates shifted": shifted(copied(study, clean, ["date"]), rng),
        "The study's mean for each date": with_dated_means(study, clean),
    }


def figure(estimates):
    """The highest rate, and the highest lower end, which is bold where it is above the limit."""
    rate, low = (max(estimate[end] for estimate in estimates) for end in ("rate", "low"))
    return f"**{rate:.2f} ({low:.2f})**" if low > DEFAULT_MAX_RISK else f"{rate:.2f} ({low:.2f})"


def verify(study, release, outsiders):
    timing = run([*WEARAUDIT, "verify", release, "--original", study, "--outsiders", outsiders, "--json"])
    results = json.loads(timing.printed)
    membership, copies = (results["scenarios"][name] for name in ("membership", "copies"))
    found = round(copies["rate"] * copies["targets"])
    return [results["verdict"]["outcome"], figure([membership]), f"{found}", f"{timing.cpu:.1f} s"]


def anonymeter(environment, study, release, outsiders):
    peer = Path(__file__).resolve().with_name("anonymeter_peer.py")
    timing = run([Path(environment, "bin", "python").absolute(), peer, study, release, outsiders])
    return [*map(figure, json.loads(timing.printed).values()), f"{timing.cpu:.1f} s"]


def main():
    environment = os.environ.get("WEARAUDIT_ANONYMETER")
    headings = ["Fault", "`verify`", "`membership`", "Copies", "CPU"]
    if environment:
        headings += ["Singling out", "Linkability", "Inference", "CPU"]
    else:
        print("Anonymeter is left out, since WEARAUDIT_ANONYMETER is not set.\n")
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{name}.csv") for name in ("study", "release", "outsiders")]
        study = cohort(0)
        study.to_csv(files[0], index=False)
        cohort(1).to_csv(files[2], index=False)
        for fault, release in releases(study).items():
            release.to_csv(files[1], index=False)
            cells = verify(*files)
            if environment:
                cells += anonymeter(environment, *files)
            print(f"| {fault} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
