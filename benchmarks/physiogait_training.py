"""Accuracy against training time on `random`, with the whole release to train on.

WEARAUDIT_DATA=FOLDER python benchmarks/physiogait_training.py [MODEL:PEOPLE:STEPS ...]
"""

import sys
from dataclasses import replace

from common import public_data

from wearaudit.attacks.deep import MODELS
from wearaudit.papers.physiogait_cohorts import read_pools
from wearaudit.papers.physiogait_results import TrainingSize
from wearaudit.papers.physiogait_trials import measure, prepare

RUNS = "p4:35:2000 p2:35:2000 p3:63:2000 compact:35:100 compact:35:300 compact:35:3000 compact:63:3000"

if __name__ == "__main__":
    (pool,), _ = read_pools([public_data() / "stress-predict", public_data() / "hongn"], 1, None)
    for run in sys.argv[1:] or RUNS.split():
        name, people, steps = run.split(":")
        trial = prepare(pool.split(int(people), "random", 0), 0)
        everything = TrainingSize(len(trial.release))
        if "torch._dynamo" not in sys.modules:  # imports and compilation are no part of training
            measure(replace(MODELS[name], steps=1), everything, trial)
        found = measure(replace(MODELS[name], steps=int(steps)), everything, trial)
        print(
            f"{run}: {found.trained:,} episodes, {found.seconds:.1f} s, pairs {found.pairs:.3f}, "
            f"one episode {found.identified:.3f}, 30 episodes {found.pooled:.3f}",
            flush=True,
        )
