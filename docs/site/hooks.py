"""MkDocs hooks: take in the pages that lie beside docs/, and write the reference of the commands."""

import html
import re
from pathlib import Path

import typer
from mkdocs.structure.files import File

from wearaudit.cli import app

ROOT = Path(__file__).parents[2]
ROOT_PAGES = {"README.md": "index.md", "CHANGELOG.md": "CHANGELOG.md", "CONTRIBUTING.md": "CONTRIBUTING.md"}
COMMANDS_MARK = "<!-- commands -->"


def on_files(files, config):
    for name, page in ROOT_PAGES.items():
        text = (ROOT / name).read_text(encoding="utf-8")
        files.append(File.generated(config, page, content=re.sub(r'(\]\(|src=")docs/', r"\1", text)))
    return files


def on_page_markdown(markdown, **_):
    if COMMANDS_MARK not in markdown:
        return markdown
    sections = describe(typer.main.get_command(app), "wearaudit")
    return markdown.replace(COMMANDS_MARK, "\n\n".join(sections))


def describe(command, name):
    """Yield the Markdown of a command and of those below it, from what `--help` shows."""
    context = typer.Context(command, info_name=name)
    yield f"## {name}"
    yield html.escape(command.help)

    panels = {}
    for parameter in command.params:
        if record := parameter.get_help_record(context):
            usage, meaning = record
            if parameter.param_type_name == "argument":
                usage = parameter.metavar
            row = f"| `{usage}` | {html.escape(meaning).replace('|', '&#124;')} |"
            panels.setdefault(parameter.rich_help_panel or "Arguments and options", []).append(row)
    for panel, rows in panels.items():
        yield "\n".join([f"| {panel} | |", "|---|---|", *rows])

    for child_name, child in getattr(command, "commands", {}).items():
        yield from describe(child, f"{name} {child_name}")
