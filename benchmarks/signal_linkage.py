"""Hit rates of the default attacks on the public signal data, and with the release's labels shuffled."""

from dataclasses import replace

import numpy as np
import polars as pl
from common import public_data

import wearaudit
from wearaudit.attacks.episodes import sensors
from wearaudit.data.recording import Recording, Signal
from wearaudit.data.samples import Sampled
from wearaudit.risk.linking import ALL, link
from wearaudit.samples.dividing import divide
from wearaudit.samples.episodes import cut, episode_track
from wearaudit.scenarios import linkage
from wearaudit.scenarios.case import Case
from wearaudit.scenarios.evaluator import evaluate
from wearaudit.workflows.options import check_options
from wearaudit.workflows.tracks import sample_study

HAND_ACTIVITIES = "FGHIJKLOPQRS"


def track_of(source, **reading):
    return sample_study(wearaudit.read(source, **reading), check_options(), None)[0].tracks[-1]


def wisdm():
    """One recording for each person and hand activity, in episodes of 5 seconds at the stated 20 Hz."""
    recordings = []
    for path in sorted((public_data() / "wisdm").glob("data_*.txt")):
        rows = pl.read_csv(
            path, has_header=False, infer_schema=False, new_columns=["person", "activity", "t", *"xyz"]
        )
        for n, activity in enumerate(HAND_ACTIVITIES):
            values = rows.filter(activity=activity).select(
                pl.col(*"xyz").str.strip_chars(";").cast(pl.Float32)
            )
            signals = {"acc": Signal(values.to_numpy() / 9.81, 20.0, n * 3_600.0, "g")}
            if len(values):
                recordings.append(Recording(rows["person"][0], activity, n * 3_600.0, ("acc",), signals.copy))
    return episode_track(recordings, [cut(recording, 5) for recording in recordings], 5)[0]


def with_sessions(track, *names):
    """The people who have all of these sessions."""
    recorded = [
        np.array([name in s.split("/") for s in track.sessions])[track.samples.recording] for name in names
    ]
    people = np.array(sorted(set.intersection(*(set(track.samples.person[rows]) for rows in recorded))))
    return replace(track, ids=[track.ids[p] for p in people], samples=track.samples.of_people(people))


def show(name, track, split, sessions=None):
    options = check_options(split=split, sessions=sessions, scenario="other-days")
    runs = evaluate(Case(Sampled([track], None), options)).runs
    little, *_, everything = amounts = runs[0].fit.amounts
    cells = [little, amounts[1] if track.signals else little, everything]
    rates = [max(np.nanmean(run.linked.hits(amount)) for run in runs) for amount in cells]
    print(f"| {name} | {runs[0].linked.people} | {' | '.join(f'{rate:.2f}' for rate in rates)} |", flush=True)


def main():
    data = public_data()
    print("| Data and split | People | One episode | One minute | All |\n|---|---|---|---|---|")
    stress = track_of(data / "stress-predict")
    show("stress-predict, `random`", stress, "random")
    show("stress-predict, `halves`", stress, "halves")
    split = divide(stress, "halves", 0)[0]
    shuffled = replace(split.release, values=np.random.default_rng(0).permutation(split.release.values))
    amounts = linkage.amounts(stress)
    linked = link(sensors, replace(split, release=shuffled), amounts, seed=0)
    rates = " | ".join(f"{linked.hits(amount).mean():.2f}" for amount in (*amounts[:2], ALL))
    print(f"| The same, labels shuffled | {linked.people} | {rates} |")
    show("hongn `STRESS`, `halves`", track_of(data / "hongn/STRESS"), "halves")
    hongn = track_of(data / "hongn")
    show("hongn, `days`", hongn, "days")
    for pair in ("STRESS", "AEROBIC"), ("ANAEROBIC", "AEROBIC"):
        show("hongn, `{}` against `{}`".format(*pair), with_sessions(hongn, *pair), "days", ":".join(pair))
    cogwear = with_sessions(track_of(data / "cogwear", columns="ppg"), "pre", "post")
    show("cogwear, `pre` against `post`, pulse only", cogwear, "days", "pre:post")
    everion = wearaudit.read(sorted((data / "everion").glob("subjectID_*.csv")))
    columns = [name for name in everion.columns if name != "Barometer"]
    show("everion, earlier against later days, no barometer", track_of(everion, columns=columns), "days")
    hands = wisdm()
    show("wisdm hand activities, `halves`", hands, "halves")
    for name, sides in (
        ("first six against last six", (HAND_ACTIVITIES[:6], HAND_ACTIVITIES[6:])),
        ("alternate six against the others", (HAND_ACTIVITIES[::2], HAND_ACTIVITIES[1::2])),
    ):
        show(f"wisdm, {name}", hands, "days", ":".join(",".join(side) for side in sides))


if __name__ == "__main__":
    main()
