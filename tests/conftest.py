import itertools
import os
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import settings

import wearaudit
from wearaudit.data.samples import Feature, Samples
from wearaudit.data.study import DAY

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public():
    """The folder of public data sets."""
    folder = os.environ.get("WEARAUDIT_DATA")
    if not folder:
        pytest.skip("WEARAUDIT_DATA does not name the folder of public data sets")
    return Path(folder)


@pytest.fixture(scope="session")
def seeded_draws():
    """A context in which releases' draws repeat, with one job, so that none is refused in one run and not the next."""

    def context():
        generators = map(np.random.default_rng, itertools.count())
        return mock.patch("wearaudit.protections.applying.system_random", side_effect=generators)

    return context


@pytest.fixture(scope="session")
def samples_of():
    """Build `Samples` from a list that holds each person's rows, on consecutive days."""

    def build(people, categories=(), first_days=None):
        people = [np.array(rows, float).reshape(len(rows), -1) for rows in people]
        first_days = first_days or [0] * len(people)
        return Samples(
            people=len(people),
            person=np.repeat(np.arange(len(people)), [len(rows) for rows in people]),
            time=np.concatenate(
                [first + np.arange(len(rows)) for first, rows in zip(first_days, people, strict=True)]
            )
            * DAY,
            values=np.vstack(people),
            features=tuple(
                Feature(f"c{j}", (f"c{j}",), category=j in categories) for j in range(people[0].shape[1])
            ),
        )

    return build


@pytest.fixture(scope="session")
def simulated_audit():
    columns = ["steps", "calories", "distance", "resting_heart_rate", "sleep_minutes"]
    return wearaudit.audit(wearaudit.simulate(24, 30, columns=columns, hourly=True))
