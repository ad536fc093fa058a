"""What a release must not hold."""

import numpy as np
import pandas as pd
import pytest

from wearaudit.protections.redraw import SETTINGS


@pytest.fixture
def study(kit, rng):
    frame = kit.days(30, 28)
    frame["weight"] = (rng.normal(75, 8, 30)[frame["person"]] + rng.normal(0, 0.5, len(frame))).round(3)
    frame["steps"] = rng.normal(8000, 2000, len(frame)).round()
    return frame


def test_nothing_comes_near_one_heavy_person_or_one_wild_value(kit, study):
    study.loc[study["person"] == 0, "weight"] += 110
    study.loc[40, "steps"] = 1.5e9
    release = kit.redraw(study)[0]
    for name in ("weight", "steps"):
        assert release[name].max() < study.groupby("person")[name].max().nlargest(5).min()
    assert release["steps"].mean() == pytest.approx(8000, abs=200)


def test_rare_categories_and_columns_are_withheld(kit, study, rng):
    study["sport"] = np.where(study["person"] < 4, "polo", rng.choice(["run", "walk"], len(study)))
    study["glucose"] = study["weight"].where(study["person"] < 4)
    release = kit.redraw(study)[0]
    assert set(release["sport"].dropna()) == {"run", "walk"}
    assert release["glucose"].isna().all()


def test_a_larger_k_narrows_the_range(kit, study):
    assert (
        kit.redraw(study, k=10)[0]["weight"].max()
        < study.groupby("person")["weight"].max().nlargest(10).min()
    )


def test_a_value_that_one_person_repeats_is_not_published(kit, study):
    study.loc[study["person"] == 3, "weight"] = 76.543
    assert (kit.redraw(study)[0]["weight"] == 76.543).sum() <= 1


def test_no_one_keeps_their_calendar_or_attributes(kit, study, rng):
    study["day"] += rng.integers(0, 200, 30)[study["person"]]
    study["height"] = rng.normal(170, 9, 30).round(3)[study["person"]]
    study = study[rng.random(len(study)) < 0.8]
    release = kit.redraw(study, ["height"])[0]
    assert not set(release.groupby("person")["day"].agg(tuple)) & set(
        study.groupby("person")["day"].agg(tuple)
    )
    assert not set(release["height"]) & set(study["height"])


def test_school_days_stay_school_days(kit, study):
    release = kit.redraw(study[(study["day"] + 3) % 7 < 5])[0]
    assert ((release["day"] + 3) % 7 < 5).all()
    assert release.groupby("person").size().eq(20).all()


def test_the_dial_weakens_the_pull_of_the_people_who_took_part(kit, rng):
    """Members' own correlations agree with the release's more than outsiders' do, and less so as it shrinks."""
    people = rng.normal(size=(60, 20, 12)) @ (np.eye(12) + rng.normal(0, 0.25, (60, 12, 12)))
    correlations = np.array([np.corrcoef(days.T)[np.triu_indices(12, 1)] for days in people])
    frame = pd.concat([kit.days(30, 20), pd.DataFrame(people[:30].reshape(-1, 12)).add_prefix("c")], axis=1)

    def lead(rows):
        scores = correlations @ rows.filter(like="c").corr().to_numpy()[np.triu_indices(12, 1)]
        return scores[:30].mean() - scores[30:].mean()

    faithful, shrunken = (lead(kit.redraw(frame, shrink=shrink)[0]) for shrink in (SETTINGS[0], SETTINGS[-1]))
    assert faithful < 0.5 * lead(frame)
    assert shrunken < 0.1 * lead(frame)
