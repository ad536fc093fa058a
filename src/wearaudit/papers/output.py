"""What the files of both reproductions have in common."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from wearaudit.data.errors import InputError
from wearaudit.papers.fitness_results import FitnessReproduction
from wearaudit.papers.physiogait_results import PhysioGaitReproduction

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, with a marker each so that a figure also reads in grey.
STYLES = [("#0072B2", "o"), ("#D55E00", "s"), ("#009E73", "^"), ("#CC79A7", "D"), ("#000000", "v")]


@contextmanager
def writing_to(out: Path) -> Iterator[None]:
    """Make the folder, and turn a failure to write there into a message."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {out}: {error.strerror}. Choose another --out.") from error


def write_json(result: FitnessReproduction | PhysioGaitReproduction, path: Path) -> None:
    path.write_text(json.dumps({"schema": 1, **asdict(result)}, indent=1) + "\n", encoding="utf-8")


def lighten_frame(axes: "Axes") -> None:
    axes.grid(color="#e5e5e5")
    axes.spines[["top", "right"]].set_visible(False)
