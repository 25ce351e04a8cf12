"""Every example in the manual and in the docstrings runs.

A page's `python` blocks and the commands in its `console` blocks run in order, in one folder.
Commands in `sh` blocks, which are long or need the reader's own files, are only parsed.
"""

import doctest
import importlib
import pkgutil
import re
import shlex
import sys
from dataclasses import fields
from pathlib import Path
from types import ModuleType

import pytest

import fairbound as fb
from fairbound.cli import COMMANDS, build_app, main
from fairbound.data import Options
from tests.loans import loans

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [module.name for module in pkgutil.walk_packages(fb.__path__, "fairbound.")]


def commands(block):
    for line in re.findall(r"^(?:\$ )?fairbound (.*)$", block.replace("\\\n", " "), re.MULTILINE):
        yield shlex.split(re.split(r" [>|] ", line)[0], comments=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fb.datasets.adult().to_csv("adult.csv", index=False)
    loans().to_csv("loans.csv", index=False)
    monkeypatch.setitem(sys.modules, "example", example := ModuleType("example"))
    text = page.read_text(encoding="utf-8")
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "python":
            exec(compile(block, page.name, "exec"), vars(example))
        elif language == "console":
            for command in commands(re.sub(r"(?m)^fairbound .*$", "", block)):
                assert main(command) in ((0, 1) if command[0] == "check" else (0,)), command
        elif language in ("sh", "bash"):
            for command in commands(block):
                build_app().parse_args(command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    text = page.read_text(encoding="utf-8")
    for link in re.findall(r"\]\((?!\w+:)([^)#]+)", re.sub(r"(?s)```.*?```|`.*?`", "", text)):
        assert (page.parent / link).exists(), link


@pytest.mark.parametrize("name", [name for name in MODULES if not name.endswith("__main__")])
def test_docstrings(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert doctest.testmod(importlib.import_module(name)).failed == 0


def test_the_reference_names_every_public_name_command_and_option():
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    names = [f"fb.{name}" for name in fb.__all__]
    names += [f"fairbound {name}" for group in COMMANDS.values() for name in group]
    names += [f"`{option.name}`" for option in fields(Options)]
    assert [name for name in names if name not in reference] == []
