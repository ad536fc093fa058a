"""Google Fit in a Takeout: a table of days, a table of quarter hours for each day, and sessions."""

import re

from wearaudit.data.study import MINUTE
from wearaudit.formats.described import loading
from wearaudit.formats.described.description import Mark, Other, Time, Vendor, VendorColumn, VendorLayout
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.storage.entries import FileEntry

_DAY = r"\d{4}-\d\d-\d\d"


def _load(entry: FileEntry) -> list[Sheet]:
    """The date of the quarter hours is only in their file's name."""
    day = re.search(rf"({_DAY})\.csv$", entry.path.name, re.IGNORECASE)
    return [
        loading.with_column(sheet, "file date", day[1]) if day else sheet for sheet in loading.tables(entry)
    ]


_MEASURES: dict[str, str | VendorColumn] = {
    "steps": "Step count",
    "calories": "Calories",
    "distance": VendorColumn("Distance", "m"),
    "active_minutes": "Move Minutes count",
    "min_heart_rate": "Min heart rate",
    "max_heart_rate": "Max heart rate",
    "weight_kg": VendorColumn("Average weight", "kg"),
}
_BEGINS, _ENDS = Time("startTime", utc=True), Time("endTime", utc=True)

VENDOR = Vendor(
    "Google Fit",
    marks=(
        Mark(rf"{_DAY}\.csv$", r"^\W*\d\d:\d\d:00\.000(Z|[-+]\d\d:\d\d)\W+\d\d:\d\d:"),
        Mark(
            text=r"Move Minutes count|Low latitude \(deg\)|Anzahl der Aktivitätsminuten|Heart Points\W+Heart Min",
            weak=True,
        ),
        Mark(r"daily (activity metrics|summaries)\.csv$"),
    ),
    folders=r"takeout/(?:google.)?fit/[^/]+|(?:(?:google.)?fit/)?(?:daily (?:activity metrics|aggregations)"
    r"|all data|all sessions)|fit/activities",
    stems=rf"daily (activity metrics|summaries)|{_DAY}",
    load=_load,
    translations={
        "Date": "Datum|Fecha|Data",
        "Start time": "Beginn|Startzeit|Begintijd|Heure de début|Hora de in*cio|Ora di inizio",
        "End time": "Ende|Endzeit|Eindtijd|Heure de fin|Hora de f*|Hora de término|Ora di fine",
        "Step count": "Schrittzahl|Aantal stappen|Nombre de pas|*de pasos|*de passos|*passi",
        "Calories": "*kcal",
        "Distance": "Distanz|Afstand|Distancia|Distanza|Distância",
        "Move Minutes count": "Anzahl der Aktivitätsminuten",
        "Average heart rate": "Durchschnittliche Herzfrequenz",
        "Max heart rate": "Maximale Herzfrequenz",
        "Min heart rate": "Minimale Herzfrequenz",
        "Average weight": "Durchschnittsgewicht",
    },
    identifiers={"*latitud*|*longitud*|*breitengrad*|*längengrad*|*breedtegraad*|*lengtegraad*": "place"},
    ignore="End time|duration|segment",
    others=(
        Other(r"/(raw|derived)_com\.google\.location[^/]*\.json$", "place", "GPS track"),
        Other(r"/(raw|derived)_[^/]*\.json$", "repeated", "data by source"),
    ),
    layouts=(
        VendorLayout(
            time=Time("file date", "Start time"),
            step=15 * MINUTE,
            rows="reading",
            measures=_MEASURES | {"heart_rate": "Average heart rate"},
        ),
        VendorLayout(
            fallback=True,
            time=Time("Date"),
            measures=_MEASURES | {"average_heart_rate": "Average heart rate"},
        ),
        VendorLayout(
            "sleep",
            has=("fitnessActivity",),
            only={"fitnessActivity": "sleep"},
            time=_ENDS,
            start=_BEGINS,
            end=_ENDS,
            episode="sleep",
            rows="episode",
            length="bed_minutes",
            ignore="aggregate",
        ),
        VendorLayout(
            "workout",
            has=("fitnessActivity",),
            # Any activity but sleep, spelled out because the patterns of polars cannot look ahead.
            only={"fitnessActivity": "[^s].*|s[^l].*|sl[^e].*|sled.*"},
            time=_BEGINS,
            start=_BEGINS,
            end=_ENDS,
            episode="workout",
            rows="episode",
            length="workout_minutes",
            count="workout_count",
            ignore="aggregate",
        ),
    ),
)
