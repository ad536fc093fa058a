"""Finished runs, one small file each, so that an interrupted reproduction resumes."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np

from wearaudit.data.errors import InputError
from wearaudit.data.samples import Split
from wearaudit.papers.physiogait_trials import Measured


def fingerprint(split: Split) -> str:
    """Changes with the data, so that runs on other data are never taken for these."""
    digest = hashlib.sha256(repr([feature.name for feature in split.release.features]).encode())
    for side in (split.release, split.known):
        for array in (side.person.astype(np.int64), side.values):
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def run_folder(out: Path) -> Path:
    try:
        (out / "runs").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write to {out}: {error.strerror}. Choose another --out.") from error
    return out / "runs"


def run_file(folder: Path, *key: object) -> Path:
    return folder / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.json"


def load(path: Path) -> Measured | None:
    """None if the run has not been made, or its file was cut short."""
    try:
        return Measured(**json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def save(path: Path, measured: Measured) -> Measured:
    path.write_text(json.dumps(asdict(measured)) + "\n", encoding="utf-8")
    return measured
