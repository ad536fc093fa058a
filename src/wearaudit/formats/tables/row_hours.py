"""The time of day in a daily row's timestamp. It would be lost with the rest of the day, so it becomes a measure."""

import re
from dataclasses import dataclass, field
from itertools import count

import polars as pl

from wearaudit.data.study import DAY, HOUR
from wearaudit.formats import names
from wearaudit.formats.tables import dates, resolution
from wearaudit.formats.tables.part import Part

_EVENT = re.compile("start|begin|onset|bed|wake|asleep|^end|end$|endtime|^from$")


@dataclass
class RowHours:
    """Names these measures across a study. `beside` holds the other measures of the tables that have each name."""

    beside: dict[str, set[str]] = field(default_factory=dict)

    def measure(self, part: Part, header: str) -> pl.Series | None:
        """The hours of a daily table's rows. None if they are all the same, which says nothing of anyone."""
        if dates.on_grid(part.time, DAY):
            return None
        if set(resolution.source_steps(part).values()) != {DAY}:
            return None
        hours = pl.Series(part.time % (DAY * dates.SECOND) / (HOUR * dates.SECOND))
        event = names.safe(header)
        if _EVENT.search(names.key(header)) and part.measure(names.fold(event)) is None:
            return hours.alias(event)
        if hours.n_unique() == 1 or part.values.is_empty():
            return None
        return hours.alias(self._name(part, "_".join([*names.words(header), "hour"])))

    def _name(self, part: Part, wanted: str) -> str:
        """Tables of different measures, such as weighings and questionnaires, each get a name for themselves."""
        measures = set(map(names.fold, part.values.columns))
        for number in count(1):
            name = wanted if number == 1 else f"{wanted}_{number}"
            if name not in measures and self.beside.setdefault(name, measures) & measures:
                break
        return name
