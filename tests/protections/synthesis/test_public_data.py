"""On real data, with all their oddities."""

import os
from pathlib import Path

import numpy as np
import pytest

import wearaudit
from wearaudit.protections.redraw import Redraw
from wearaudit.samples.attributes import separate
from wearaudit.samples.panels import study_panel


@pytest.mark.skipif("WEARAUDIT_DATA" not in os.environ, reason="needs the public data")
def test_lifesnaps_keeps_what_a_recipient_would_look_for(kit):
    panel = study_panel(separate(wearaudit.read(Path(os.environ["WEARAUDIT_DATA"], "lifesnaps"))))
    hold = (("resting_heart_rate", "steps"),)
    frames = [kit.frame(side) for side in (panel, Redraw(hold=hold).apply(panel, np.random.default_rng(0)))]

    def findings(frame):
        people = frame.groupby("person")
        week = (frame["day"] - people["day"].transform("min")) // 7
        rows = frame.assign(yesterday=people["steps"].shift() / 1000)[
            ["person", "yesterday", "resting_heart_rate"]
        ].dropna()
        within = rows - rows.groupby("person").transform("mean")
        calories = people["calories"].mean().groupby(people["gender"].first()).mean()
        return [
            np.polyfit(within["yesterday"], within["resting_heart_rate"], 1)[0],
            calories["MALE"] - calories["FEMALE"],
            frame["steps"][week == 0].notna().mean(),
            frame["steps"][week == 14].notna().mean(),
            people["spo2"].count().gt(0).sum(),
        ]

    assert findings(frames[1]) == pytest.approx(findings(frames[0]), rel=0.35)
    minutes = frames[1].filter(regex="active_minutes|sedentary_minutes").sum(axis=1)
    assert minutes.max() <= 1440
