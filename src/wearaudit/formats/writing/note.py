"""The note to whoever receives a release, in Markdown."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from importlib.metadata import version

from wearaudit.formats.writing.about import About
from wearaudit.formats.writing.release import Written

_ADD_UP = "Do not combine them with another release of the same study: two releases of the same data add up."


def note(written: Written, about: About) -> str:
    """Its first line says what the records are."""
    confirm = "Confirm every finding on the original data before you report it. " if about.synthetic else ""
    has_raw_signals = any(file.kind in ("e4", "signal") for file in written.files)
    parts = [
        f"# {_first_line(written, about)}",
        _literal(what_it_is(about)),
        _list("Terms", _terms(about)),
        _list("Files", _files(written)),
        _list("Changes", [*about.changes, *written.remarks]),
        _list("Analyses that do not hold", about.fails, empty="None of those that were checked."),
        _list("Analyses that were checked and hold", about.holds),
        f"{confirm}An analysis that is in neither list was not checked.",
        _list("Columns that were withheld", _withheld(written, about), empty="None."),
        _list("Columns that came out empty", _empty(written)),
        _list("Samples that are blank", _blanks(written), empty="None." if has_raw_signals else ""),
        f"## Methods\n\n{_literal(methods(written, about))}",
        # These come last, since a study of many columns has hundreds.
        _list("Findings that do not hold", about.findings, lead="Search here for the columns that you use."),
        _list(
            "Effects that are missing",
            about.absent,
            lead="The original shows these, and this release does not. Their absence is not a finding.",
        ),
        _list(
            "Associations that were shrunk to zero",
            about.shrunk,
            lead="These were set to zero to protect the participants. Their absence is not a finding.",
        ),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def what_it_is(about: About) -> str:
    if about.synthetic:
        return (
            "No record here is a real person's: each was drawn by wearaudit from a model of the study. The model "
            f"was fitted to real people, so these data are not anonymous in any formal sense. {_ADD_UP}"
        )
    if about.open_access:
        return (
            "These records come from real people, and were changed by wearaudit to make them harder to pick out. "
            f"They are not anonymous. Do not try to identify anyone. {_ADD_UP}"
        )
    return (
        f"These are personal data, for {about.recipient or 'their named recipient'} alone. Each record is a real "
        "person's under a pseudonym, and is not anonymous. Do not publish them or pass them on, and do not try to "
        "identify anyone or link them to other data, except as your agreement allows."
    )


def methods(written: Written, about: About) -> str:
    """A paragraph for a paper or a deposit form."""
    release = written.release
    resolutions = ", ".join(f"by {table.resolution}" for table in release.tables)
    contents = [f"measures {resolutions}"] if resolutions else []
    if release.recordings:
        contents.append(f"{len(release.recordings):,} recordings of {', '.join(release.channels)}")
    records = "synthetic records" if about.synthetic else "pseudonymised records of real people"
    sentences = [
        f"The data were prepared for sharing with wearaudit {version('wearaudit')}.",
        f"They are {len(release.people):,} {records}, with {' and '.join(contents)}.",
        *about.changes,
        "The written files were then tested with simulated attacks that try to pick out participants. Such tests "
        "give a lower bound on the risk, and do not show that data are anonymous.",
    ]
    if about.synthetic:
        sentences.append("Findings from these data should be confirmed on the original.")
    return " ".join(sentences)


def _first_line(written: Written, about: About) -> str:
    title = _literal(about.heading) + (", from a simulated study" if written.release.simulated else "")
    if about.synthetic:
        return f"Synthetic release: {title}"
    return f"Records of real people: {title}" if about.open_access else f"Personal data: {title}"


def _terms(about: About) -> list[str]:
    terms = {"Recipient": about.recipient, "Licence": about.licence, "Cite as": about.citation}
    return [f"{name}: {text}" for name, text in terms.items() if text]


def _files(written: Written) -> list[str]:
    counts = Counter(file.pattern for file in written.files)
    lines = [
        pattern if count == 1 else f"{pattern} ({count:,} files)" for pattern, count in sorted(counts.items())
    ]
    return [*lines, "codebook.csv and datapackage.json describe every column."]


def _withheld(written: Written, about: About) -> list[str]:
    held = {field.name for file in written.files for field in (*file.fields, *file.variables)}
    lines = {
        fate.column: fate.fate
        for fate in about.fates
        if fate.column not in held and not fate.fate.startswith("released")
    }
    for header, name in _left_out(written):
        # The recipient knows a column by its header, and the fates go by its name in the study.
        lines[header] = lines.pop(name, "") or lines.get(header) or "left out"
    return [f"{column}: {fate}" for column, fate in lines.items()]


def _left_out(written: Written) -> Iterator[tuple[str, str]]:
    """The header, and the name in the study, of each column that the source's files have and these lack."""
    for file in {file.pattern: file for file in written.files}.values():
        fields = (*file.fields, *file.variables)
        held = {field.header for field in fields} | {field.name for field in fields if field.name}
        for column in file.source.columns if file.source else ():
            if column.header not in held and not held & set(column.names) and column.name != "time":
                yield column.header or "unnamed", column.name or ""


def _empty(written: Written) -> list[str]:
    filled = {f.header for file in written.files for f in file.fields if f.header not in file.empty}
    return list(dict.fromkeys(name for file in written.files for name in file.empty if name not in filled))


def _blanks(written: Written) -> list[str]:
    return [f"{file.path}: {file.blank:,}, as NaN or empty cells" for file in written.files if file.blank]


def _list(title: str, lines: Iterable[str], *, lead: str = "", empty: str = "") -> str:
    """A section, which is left out if it has no lines and nothing to say of that."""
    body = "\n".join(f"- {_literal(line)}" for line in lines) or empty
    return "\n\n".join(filter(None, (f"## {title}", lead, body))) if body else ""


def _literal(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>&!#|])", r"\\\1", " ".join(text.split()))
