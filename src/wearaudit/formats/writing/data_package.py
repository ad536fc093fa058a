"""The release as a Frictionless data package: https://specs.frictionlessdata.io/data-package/."""

import re
from pathlib import Path

import msgspec

from wearaudit.data.spreadsheets import safe_headers
from wearaudit.formats.descriptor import Origin
from wearaudit.formats.writing.about import About
from wearaudit.formats.writing.files import Field, File
from wearaudit.formats.writing.meanings import describe
from wearaudit.formats.writing.release import Written
from wearaudit.formats.writing.table_formats import distinct_headers

_TEXT = (".csv", ".tsv", ".txt")
_LICENCE_ID = re.compile(r"[-A-Za-z0-9._]+")

Json = dict[str, object]


def data_package(written: Written, about: About, description: str) -> bytes:
    package: Json = {
        "name": _slug(about.heading) or "wearable-data",
        "title": about.heading,
        "description": description,
        "wearaudit": Origin(about.synthetic, written.dated),
    }
    if about.licence:
        package["licenses"] = [_licence(about.licence)]
    if about.citation:
        package["bibliographicCitation"] = about.citation
    package["resources"] = [_resource(n, file, written) for n, file in enumerate(written.files, 1)]
    return msgspec.json.format(msgspec.json.encode(package), indent=2) + b"\n"


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


def _licence(text: str) -> Json:
    if _LICENCE_ID.fullmatch(text):
        return {"name": text}
    if re.fullmatch(r"https?://\S+", text):
        return {"path": text}
    return {"name": "other", "title": text}


def _resource(number: int, file: File, written: Written) -> Json:
    suffix = Path(file.path).suffix.lower()
    resource: Json = {
        "name": f"{number}-{_slug(file.path.removesuffix(suffix))}",
        "path": file.path,
        "format": "csv" if suffix in _TEXT else suffix.lstrip("."),
        "bytes": (written.folder / file.path).stat().st_size,
    }
    if file.kind == "e4":
        unit, description = describe(file.fields[0], written.source)
        layout = "in the Empatica E4's layout" + (f", in {unit}" if unit else "")
        return resource | {"type": "file", "description": f"{description}, {layout}"}
    if suffix not in _TEXT:
        # The file states its own columns and types, and the codebook has the rest.
        return resource | {"type": "file"}
    headers = [header.strip() for header in distinct_headers(file.fields)]
    dialect: Json = {"delimiter": file.dialect.separator, "skipInitialSpace": False}
    if headers != safe_headers([field.header for field in file.fields]):
        # A schema has no place for a blank or repeated header, so the file's own is passed over.
        dialect = {"csv": dialect, "header": False, "commentRows": [1]}
    schema = {
        "fields": [_field(*pair, file, written) for pair in zip(headers, file.fields, strict=True)],
        "missingValues": sorted({"", file.dialect.missing}),
    }
    return resource | {"type": "table", "encoding": "utf-8", "dialect": dialect, "schema": schema}


def _field(header: str, field: Field, file: File, written: Written) -> Json:
    unit, description = describe(field, written.source)
    described: Json = {"name": header, "type": field.type, "description": description, "unit": unit}
    if field.type in ("date", "datetime", "time"):
        # Python's strptime, which the standard names, reads a number with or without its leading zero.
        described["format"] = field.pattern.replace("%-", "%")
    elif field.type == "boolean":
        described |= {"trueValues": [field.flags[0]], "falseValues": [field.flags[1]]}
    elif field.type == "number" and file.dialect.decimal != ".":
        described["decimalChar"] = file.dialect.decimal
    return {name: value for name, value in described.items() if value != ""}
