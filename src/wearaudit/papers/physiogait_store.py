"""Finished runs, one small file each, so that an interrupted reproduction resumes."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np

from wearaudit.data.samples import Split
from wearaudit.papers.output import writing_to
from wearaudit.papers.physiogait_trials import RunResult


def fingerprint(split: Split) -> str:
    """Changes with the data, so that runs on other data are never taken for these."""
    digest = hashlib.sha256(repr([feature.name for feature in split.release.features]).encode())
    for side in (split.release, split.known):
        for array in (side.person.astype(np.int64), side.values):
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def run_folder(out: Path) -> Path:
    with writing_to(out):
        (out / "runs").mkdir(exist_ok=True)
    return out / "runs"


def run_file(folder: Path, *key: object) -> Path:
    return folder / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.json"


def load(path: Path) -> RunResult | None:
    """None if the run has not been made, or its file was cut short."""
    try:
        return RunResult(**json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def save(path: Path, measured: RunResult) -> RunResult:
    path.write_text(json.dumps(asdict(measured)) + "\n", encoding="utf-8")
    return measured
