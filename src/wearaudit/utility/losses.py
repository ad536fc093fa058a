"""What a release simply lacks: columns, resolution and people."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from wearaudit.data.study import Study
from wearaudit.data.utility import Analysis, LostColumn
from wearaudit.utility.matching import columns_of

# With under four fifths of the data, intervals are over a tenth too wide; with its inverse, as much too narrow.
LEAST_SIZE = 0.8
PARTLY_LOST = 0.5  # the loss of a column that is there, but in bands


def lost_columns(original: Study, release: Study, banded: Collection[str]) -> Iterator[LostColumn]:
    """`release` has the original's names for its columns."""
    present = {column.name for column in columns_of(release)}
    filled = {column.name for column in columns_of(release) if column.count()}
    varied_before, varied_after = _varied(original), _varied(release)
    steps_before, steps_after = _finest_steps(original), _finest_steps(release)
    for name in filled_columns(original):
        if name not in filled:
            yield LostColumn(name, "empty" if name in present else "withheld")
        elif name in varied_before and name not in varied_after:
            yield LostColumn(name, "constant")
        elif name in banded:
            yield LostColumn(name, "banded")
        elif name in steps_before and steps_after.get(name, 0) > steps_before[name]:
            yield LostColumn(name, "coarser")


def filled_columns(study: Study) -> list[str]:
    return list(dict.fromkeys(column.name for column in columns_of(study) if column.count()))


def columns_analysis(
    names: Sequence[str], lost: Sequence[LostColumn], weights: Mapping[str, float]
) -> Analysis:
    losses = {one.column: PARTLY_LOST if one.how == "banded" else 1.0 for one in lost if one.how != "coarser"}
    return _share_lost(
        "the full set of columns", names, losses, weights, "withheld, empty, constant or in bands"
    )


def resolution_analysis(
    names: Sequence[str], lost: Sequence[LostColumn], weights: Mapping[str, float]
) -> Analysis:
    """`names` are the columns that the original holds more finely than by day."""
    losses = {one.column: 1.0 for one in lost if one.column in names and one.how != "banded"}
    return _share_lost("resolution", names, losses, weights, "withheld or coarser in time")


def size_analysis(name: str, people: float, amount: float, unit: str) -> Analysis:
    """From the release's `people` and its `amount` of data, each as a share of the original's."""
    sound = all(LEAST_SIZE <= share <= 1 / LEAST_SIZE for share in (people, amount))
    detail = f"{people:.0%} as many people and {amount:.0%} as many {unit}"
    if max(people, amount) > 1 / LEAST_SIZE:
        detail += ", which makes intervals too narrow"
    return Analysis(name, 1 - min(people, amount, 1), sound, detail)


def _share_lost(
    name: str, columns: Sequence[str], losses: Mapping[str, float], weights: Mapping[str, float], how: str
) -> Analysis:
    lost = sum(weights.get(column, 1) * loss for column, loss in losses.items())
    whole = sum(weights.get(column, 1) for column in columns)
    detail = f"{len(losses):,} of {len(columns):,} are {how}"
    return Analysis(name, lost / whole, not losses, detail)


def _varied(study: Study) -> set[str]:
    return {column.name for column in columns_of(study) if column.min() != column.max()}


def _finest_steps(study: Study) -> dict[str, int]:
    return {
        name: table.step for table in study.tables for name in table.measures if table.frame[name].count()
    }
