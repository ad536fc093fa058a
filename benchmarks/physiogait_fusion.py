"""Does the compact network add to the default attack? Both are scored on the same ten-second episodes.

WEARAUDIT_DATA=FOLDER python benchmarks/physiogait_fusion.py [--variants]
"""

import sys
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from common import public_data
from scipy import stats

from wearaudit.attacks.deep import MODELS, compact
from wearaudit.attacks.episodes import QUALITY, sensors
from wearaudit.formats import read
from wearaudit.risk.ranks import credit, rank_runs
from wearaudit.samples.clips import clip, clip_track
from wearaudit.samples.dividing import divide
from wearaudit.samples.episodes import cut, episode_track

CASES = (("stress-predict", "halves"), ("hongn", "days"), ("cogwear", "days"))
AMOUNTS = {"1 episode": 1, "1 minute": 6, "all": 0}
WEIGHTS = (1.5, 0.25)  # that of the default attack's own network, and a cautious one


def tracks(name):
    recordings = read([public_data() / name]).recordings
    episodes, _ = episode_track(recordings, [cut(recording) for recording in recordings])
    clips = clip_track(recordings, [clip(recording) for recording in recordings])
    assert episodes.ids == clips.ids
    return episodes, clips


def within(clips, episodes):
    """The clips whose middle lies in one of the episodes, and that episode's row."""
    middles, starts = (clips.person << 40) + clips.time + 1, (episodes.person << 40) + episodes.time
    order = np.argsort(starts)
    row = order[np.maximum(np.searchsorted(starts[order], middles, "right") - 1, 0)]
    inside = (middles >= starts[row]) & (middles < starts[row] + 10)
    return clips.take(inside), row[inside]


def network_scores(model, clips, split, seed=0):
    """The mean score of each known episode's clips."""
    known, row = within(clips, split.known)
    scores = np.zeros((len(split.known), clips.people))
    np.add.at(scores, row, model(within(clips, split.release)[0], seed=seed)(known.values))
    return scores / np.maximum(np.bincount(row, minlength=len(scores)), 1)[:, None]


def hits(scores, known, length):
    own = [(p, scores[known.person == p]) for p in np.flatnonzero(known.counts)]
    return np.array(
        [credit(rank_runs(rows, p, min(length or len(rows), len(rows)))).mean() for p, rows in own]
    )


def variants(clips, split):
    """Other ways to use the network, each trained for 800 steps."""
    short = replace(MODELS["compact"], steps=800)
    scores = {"as shipped": network_scores(short, clips, split)}
    for name, moved, drift in (("no augmentation", 0, 0), ("every clip augmented", 1, 0.5)):
        with patch.multiple(compact, AUGMENTED_SHARE=moved, DRIFT=drift):
            scores[name] = network_scores(short, clips, split)
    for signal in ("bvp", "acc"):
        if any(feature.family.startswith(signal) for feature in clips.features):
            scores[f"{signal} alone"] = network_scores(replace(short, signals=(signal,)), clips, split)
    scores["sensors fused late"] = sum(scores.get(n, 0) for n in ("as shipped", "bvp alone", "acc alone")) / 2
    quality = split.known.values[:, [[feature.name for feature in split.known.features].index(QUALITY)]]
    scores["bvp weighted by quality"] = scores["bvp alone"] * (np.nan_to_num(quality) ** 3 + 1e-3)
    return scores


def show(label, scores, known, against=None):
    """The rate for each amount known, and its gain with a 95% interval over people."""
    parts = []
    for amount, length in AMOUNTS.items():
        found = hits(scores, known, length)
        parts.append(f"{amount} {found.mean():.3f}")
        if against is not None:
            gain = found - hits(against, known, length)
            parts[-1] += f" ({gain.mean():+.3f} ± {stats.t.ppf(0.975, len(gain) - 1) * stats.sem(gain):.3f})"
    print(f"  {label}: {', '.join(parts)}", flush=True)


if __name__ == "__main__":
    for name, how in CASES:
        episodes, clips = tracks(name)
        split, _ = divide(episodes, how, 0)
        print(f"{name}, {how}: {np.count_nonzero(split.known.counts)} targets among {split.release.people}")
        default = sensors(split.release, seed=0)(split.known.values)
        show("sensors", default, split.known)
        if "--variants" in sys.argv:
            networks = variants(clips.samples, split)
        else:
            networks = {"compact": network_scores(MODELS["compact"], clips.samples, split)}
        for label, scores in networks.items():
            show(label, scores, split.known)
            for weight in WEIGHTS:
                show(f"  fused at {weight}", default + weight * scores, split.known, default)
