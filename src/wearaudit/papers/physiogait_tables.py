"""Which model, trained on how many episodes, stands in each cell of PhysioGait's tables."""

from collections.abc import Iterator
from dataclasses import dataclass

from wearaudit.attacks.deep import MODELS, ClipAttack, siamese
from wearaudit.papers.physiogait_results import TrainingSize

IN_TOTAL, PER_PERSON = TrainingSize(300), TrainingSize(300, per_person=True)
CURVE = (TrainingSize(100), IN_TOTAL, TrainingSize(1_000), TrainingSize(3_000), PER_PERSON)

SINGLE = ("ppg", "hr", "br", "bvp", "ibi", "eda", "acc", "temp")
WITH_ACC = [("acc", other) for other in SINGLE[:6]]
WITH_EDA = [(other, "eda") for other in ("ppg", "hr", "bvp")]
TWOFOLD = {
    ("cnn", "cnn"): WITH_ACC + WITH_EDA,
    ("lstm", "lstm"): WITH_ACC + WITH_EDA,
    ("cnn", "lstm"): WITH_ACC + [(other, "acc") for other in ("br", "hr", "bvp")],
}
COMPARED = ("b1", "b2", "p1", "b3", "b4", "p2", "p3", "p4", "compact")


@dataclass(frozen=True)
class CellPlan:
    """Where a cell stands, and what is trained for it."""

    table: str
    group: str
    column: str
    model: ClipAttack
    episodes: TrainingSize = PER_PERSON


def cell_plans() -> Iterator[CellPlan]:
    """Every cell of one row, in the paper's order."""
    for encoder in ("cnn", "lstm"):
        for signal in SINGLE:
            yield CellPlan("table1", encoder.upper(), signal.upper(), siamese((signal, encoder)))
    for encoders, pairs in TWOFOLD.items():
        for signals in pairs:
            model = siamese(*zip(signals, encoders, strict=True))
            yield CellPlan("table2", " + ".join(encoders).upper(), " + ".join(signals).upper(), model)
    for episodes in (IN_TOTAL, PER_PERSON):
        for name in COMPARED:
            yield CellPlan("table3", str(episodes), name.capitalize(), MODELS[name], episodes)
    for episodes in CURVE:
        for name in ("p1", "p2", "p3", "p4", "compact"):
            yield CellPlan("figure4", str(episodes), name.capitalize(), MODELS[name], episodes)
