"""Philips Respironics: Actiware's and Actical's CSV exports, and the Actiwatch's own `.AWD` files."""

import re
from dataclasses import replace

import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.study import IdentifierKind
from wearaudit.formats.described import loading
from wearaudit.formats.described.description import Mark, Time, Vendor, VendorLayout
from wearaudit.formats.sheets import delimited
from wearaudit.formats.sheets.header import ROWS
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.storage.entries import FileEntry

_SECTION = re.compile(r'^[ "]*-{5,} ?[^\W\d].*\n', re.MULTILINE)
_DATED_ROW = re.compile(r"^.*\d[-/.]\w+[-/.]\d.*\d:\d\d", re.MULTILINE)
# German exports write kZ. A pattern that begins with its letters is found twenty times as fast as with \b.
_NOT_A_NUMBER = re.compile(r"kZ(?<!\wkZ)\b")
_NOT_ENTERED = re.compile(r"(not|niet|nicht|non|no|não|ikke|inte|ej|sin) .*|unknown", re.IGNORECASE)
# A legend has two cells a line, and a table at least a number, a date, a time and a value.
_NARROWEST = 4
_TITLES_WITHIN = 2**20  # characters
_AWD_EPOCHS = {"1": 15, "2": 30, "4": 60, "8": 120, "20": 300, "81": 2, "C1": 5, "C2": 10}
_AWD_HEADER = ("Identity", "Start Date", "Start Time", "Epoch", "Age", "Serial Number", "Gender")
_AWD_ROW = r"^\s*(?P<Activity>\d+)\s*(?:,\s*(?P<light>\d+(?:[.,]\d+)?))?\s*(?P<Marker>M)?\s*$"


def _load_sections(entry: FileEntry) -> list[Sheet]:
    """Each section holds a table, below a legend, or else fields with their labels."""
    text = _NOT_A_NUMBER.sub("NaN", delimited.text_of(entry))
    separator = max(",;\t|", key=text[:4_096].count)
    starts = [0, *(title.end() for title in _SECTION.finditer(text, 0, _TITLES_WITHIN))]
    sheets: list[Sheet] = []
    fields: dict[str, str] = {}
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        section = _SECTION.sub("", text[start:end]) if end < len(text) else text[start:]
        lines = section[:_TITLES_WITHIN].split("\n", ROWS)[:ROWS]
        rows = [loading.cells(line, separator) for line in lines]
        top = next((i for i, row in enumerate(rows) if sum(map(bool, row)) >= _NARROWEST), None)
        if top is None:
            labelled = [(row[0].rstrip(" :"), row[1]) for row in rows if row[1:] and row[0].endswith(":")]
            fields |= {label: value for label, value in labelled if not _NOT_ENTERED.fullmatch(value)}
        elif body := _DATED_ROW.search(section, sum(len(line) + 1 for line in lines[: top + 1])):
            # A name may go on in the next line, as Activity does with Counts.
            below = next(
                (rows[i] for i in range(top + 1, len(rows))[:1] if not _DATED_ROW.match(lines[i])), []
            )
            header = [f'"{name} {"".join(below[i : i + 1])}"' for i, name in enumerate(rows[top])]
            above = text.count("\n", 0, start + body.start()) - 1
            table = f"{separator.join(header)}\n{section[body.start() :]}"
            sheets += loading.text_table(entry, table, above, f"section {len(sheets) + 1}")
    if not sheets:
        raise InputError(f"{entry} has no epochs and no intervals. Export it again.")
    return sheets + loading.header_table(entry, fields)


def _load_awd(entry: FileEntry) -> list[Sheet]:
    """Seven lines of header, and then a line for each epoch."""
    lines = pl.Series(delimited.text_of(entry).rstrip().split("\n")).str.strip_chars()
    fields = dict(zip(_AWD_HEADER, lines, strict=False))
    if len(lines) <= len(_AWD_HEADER) or fields["Epoch"] not in _AWD_EPOCHS:
        raise InputError(f"{entry} lacks the seven lines that begin an AWD file. Export it again.")
    rows = lines[len(_AWD_HEADER) :].str.extract_groups(_AWD_ROW).struct.unnest()
    if rows["Activity"].null_count():
        line = len(_AWD_HEADER) + 1 + rows["Activity"].is_null().arg_true()[0]
        raise InputError(f"{entry}, line {line} is no count of activity. Export it again.")
    start = f"{fields['Start Date']} {fields['Start Time']}"
    columns = {
        "Date": loading.evenly_spaced(entry, start, _AWD_EPOCHS[fields["Epoch"]], rows.height),
        "Activity": rows["Activity"],
        "White Light": rows["light"].str.replace(",", ".").cast(pl.Float64),
        "Marker": rows["Marker"].is_not_null(),
    }
    return [loading.from_columns(entry, columns), *loading.header_table(entry, fields)]


_TRANSLATIONS = {
    "Identity": "Identiteit|Identität|Identité|Identità|Identidad",
    "Initials": "Voorletters|Initialen|Initiales|Iniziali|Iniciales",
    "Full Name": "Volledige naam|*ständiger Name|Nom complet|Nome completo|Nombre completo",
    "Street Address": "Adres|Adresse*|Straße*|Anschrift|Indirizzo|Dirección",
    "City": "Plaats*|Stadt*|Ort*|Ville*|Città*|Ciudad*",
    "Phone": "Telefoon|Telefon*|Téléphone|Teléfono",
    "Gender": "Geslacht|Geschlecht|Sexe|Sesso|Sexo",
    "Date of Birth": "Geboortedatum|Geburtsdatum|Date de naissance|Data di nascita|Fecha de nacimiento",
    "Age": "Leeftijd*begin*|Leeftijd*|Alter*|Âge*|Età*|Edad*",
    "Serial Number": "*Serial Number|Serienummer*|*Seriennummer|Numéro de série*|Numero di serie*|Número de serie*",
    "Line": "Lijn|Zeile|Ligne|Linea|Línea",
    "Date": "Datum|Data|Fecha",
    "Time": "Tijd|Zeit|Uhrzeit|Heure|Ora|Hora",
    "Activity": "Activity Counts|Activiteit|Aktivität|Activité|Attività|Actividad",
    "Off-Wrist Status": "Status niet-om-pols|Status Nicht am Handgelenk|Stato fuori polso|Statut*poignet",
    "Marker": "Event Marker*|Markering|Markierung|Marqueur|Indicatore|Marcador",
    "White Light": "Wit licht|Weißes Licht|Lumière blanche|Luce bianca|Luz blanca",
    "Sleep/Wake": "Slapen/waken|Schlaf/Wach|Sommeil/Éveil|Sonno/veglia|Sueño/vigilia",
    "Interval Status": "Intervallstatus|Statut de l'intervalle|Stato intervallo|Estado*intervalo",
    "Interval Type": "Intervalltyp|Type d'intervalle|Tipo*intervallo|Tipo de intervalo",
    "Start Date": "Begindatum|Startdatum|Date de début|Data*inizio|Fecha de inicio",
    "Start Time": "Begintijd|Startzeit|Heure de début|Ora*inizio|Hora de inicio",
    "End Date": "Einddatum|Enddatum|Date de fin|Data*fine|Fecha de fin*",
    "End Time": "Eindtijd|Endzeit|Heure de fin|Ora*fine|Hora de fin*",
    "Duration": "Duur|Dauer|Durée|Durata|Duración",
    "Sleep Time": "Slaaptijd|Schlafzeit|Temps de sommeil|Tempo*sonno|Tiempo de sueño",
    "Wake Time": "Waaktijd|Wachzeit|Temps d'éveil|Tempo*veglia|Tiempo de vigilia",
    "Efficiency": "Efficiëntie|Effizienz|Efficacité|Efficienza|Eficiencia",
    "Onset Latency": "Latentietijd|*latenz|Latence*|Latenza*|Latencia*",
}
_BEGINS, _ENDS = Time("Start Date", "Start Time"), Time("End Date", "End Time")
_INTERVAL_NUMBERS = "Interval|Intervalnr*|Intervallnr*|*Day|*dag|*tag|Jour*|Data Start *"
_LAYOUTS = (
    VendorLayout(
        file="/header$",
        traits={"age": "Age*start*|Age", "sex": "Gender", "height_cm": "Height", "weight_kg": "Weight"},
    ),
    VendorLayout(
        has=("Activity",),
        time=Time("Date", "Time"),
        step=None,
        rows="reading",
        ignore="Line|Epoch|Day|Elapsed*|Seconds",
        measures={
            "activity_counts": "Activity",
            "steps": "Steps",
            "lux": "White Light",
            "marker_count": "Marker",
            "off_wrist": "Off-Wrist Status",
            "awake": "Sleep/Wake",
            "interval": "Interval Status",
        },
    ),
    VendorLayout(
        "sleep",
        only={"Interval Type": "sleep|slaap|schlaf|sommeil|sonno|sueño"},
        time=_ENDS,
        start=_BEGINS,
        end=_ENDS,
        episode="sleep",
        rows="episode",
        ignore=_INTERVAL_NUMBERS,
        measures={
            "sleep_minutes": "Sleep Time",
            "awake_minutes": "Wake Time",
            "sleep_period_minutes": "Duration",
            "falling_asleep_minutes": "Onset Latency",
            "sleep_efficiency": "Efficiency",
        },
    ),
    # The other statistics of rest, like those of activity and of days, are worked out from the epochs.
    VendorLayout(
        only={"Interval Type": "rest|rust|ruhe|repos|riposo|descanso|reposo"},
        time=_ENDS,
        start=_BEGINS,
        end=_ENDS,
        episode="bed",
        rows="episode",
        length="bed_minutes",
        described_only=True,
    ),
    # The list of markers repeats a column of the epochs.
    VendorLayout(has=("Date", "Marker"), fallback=True),
)
_IDENTIFIERS: dict[str, IdentifierKind] = {
    "Identity": "subject field",
    "Initials|Full Name": "name",
    "Street Address|City*": "place",
    "Phone": "phone number",
    "Date of Birth": "birth date",
    "Serial Number": "device serial",
}

ACTIWATCH = Vendor(
    "Actiwatch",
    marks=(
        Mark(text=r"\A(?:.*\n){0,3}[^,;\n]*Actiware.*\(Vers"),
        Mark(text=r"\A\W*Subject ID\W.*Interval Type"),
    ),
    # Actiware adds the start and the name of the analysis.
    stems=r"_\d+_\d+_\d{4}_\d+_\d\d_\d\d.*",
    alone=True,
    load=_load_sections,
    translations=_TRANSLATIONS,
    identifiers=_IDENTIFIERS,
    layouts=_LAYOUTS,
)
ACTICAL = replace(
    ACTIWATCH, name="Actical", marks=(Mark(text=r"\A(?:.*\n){0,3}\W*Actical.*(Export|\(Vers)"),)
)
AWD = replace(ACTIWATCH, name="Actiwatch AWD", marks=(Mark(r"\.awd$"),), load=_load_awd)
