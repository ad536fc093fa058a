"""The manual's examples run, and its links lead somewhere."""

import doctest
import re
import shlex
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest
import typer
from typer.testing import CliRunner

import wearaudit
from wearaudit.cli import app
from wearaudit.protections.recipe import RecipeFile
from wearaudit.workflows.context import read_context
from wearaudit.workflows.settings import read_toml

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page):
    return re.findall(r"^```(python|console|toml)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = ModuleType("example")  # a real one, so that the classes in examples can be pickled
    monkeypatch.setitem(sys.modules, "example", module)
    names = vars(module)
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "console":
            for line in code.splitlines():
                result = CliRunner().invoke(app, shlex.split(line)[2:], catch_exceptions=False)
                # A synthetic release is drawn afresh each time, and now and then refused.
                may_be_refused = "protect" in line and "--records" not in line
                assert result.exit_code == 0 or (may_be_refused and "Report:" in result.output), result.output
        else:
            (path := tmp_path / "example.toml").write_text(code)
            assert read_toml(path, RecipeFile, "").step if "[[step]]" in code else read_context(path).access


def test_commands_that_are_only_shown_have_real_options():
    text = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    lines = re.findall(r"^ *wearaudit ((?:demo|inspect|audit|protect|verify|reproduce) .*)", text, re.M)
    assert len(lines) > 10
    for line in lines:
        command, words = typer.main.get_command(app), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context(command.name, words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_docstring_examples_run():
    package = Path(wearaudit.__file__).parent
    paths = [
        path.relative_to(package.parent)
        for path in package.rglob("*.py")
        if ">>> " in path.read_text(encoding="utf-8")
    ]
    results = [doctest.testmod(import_module(".".join(path.with_suffix("").parts))) for path in paths]
    assert sum(result.attempted for result in results) > 3
    assert not any(result.failed for result in results)
