"""Runs the manual: each page's `sh` blocks in order, then its `python` blocks, beside the demo's files."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import evenface
from docs.hooks import COMMANDS_PAGE, command_reference, commands_page
from tests.contract.surface import commands

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE))


PAGES = [
    page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if blocks(page, "(?:sh|python)")
]


@pytest.fixture
def demo(demo_run):
    return demo_run[0]


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_pages_commands_run(page, demo, tmp_path, request):
    shell, python = blocks(page, "sh"), blocks(page, "python")
    shutil.copytree(demo, tmp_path / "out")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    if re.search(r'embed[ (]"?photos', shell + python):
        env["EVENFACE_MODELS"] = str(request.getfixturevalue("models").absolute())
        for person in sorted((request.getfixturevalue("data") / "lfw/photos").iterdir())[:25]:
            shutil.copytree(person, tmp_path / "photos" / person.name)
    for command in (["bash", "-e", "-c", shell], [sys.executable, "-c", python]):
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["Estimate", "Rate", "Finding", "InputError", "System", "OperatingPoint", "Rates", "GroupRates", "Gate",
     "GateCheck", "AuditResult", "CheckResult", "FitResult", "ApplyResult", "ExportResult", "Debiaser",
     "EnrollResult", "VerifyResult", "IdentifyResult", "ForgetResult", "RekeyResult", "Gallery",
     "BuildResult", "PlanResult", "DiagnoseResult"],
)  # fmt: skip
def test_the_docstrings_example_prints_what_it_shows(name, demo, tmp_path, monkeypatch):
    shutil.copytree(demo, tmp_path / "out")
    monkeypatch.chdir(tmp_path)
    text = getattr(evenface, name).__doc__
    failed, attempted = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(text, {"evenface": evenface}, name, None, None)
    )
    assert attempted and not failed


def test_the_command_reference_has_every_flag_under_its_command():
    sections = dict(part.split("\n", 1) for part in re.split(r"(?m)^## ", "\n".join(command_reference()))[1:])

    def flags_in(section, lines):
        listed = " ".join(re.findall(lines, sections[section], re.MULTILINE))
        return set(re.findall(r"(?<![\w-])-[\w-]+", listed))

    described_once = flags_in("Shared options", r"^\| `(.*?)`")
    for path, command in commands():
        flags = {flag for each in command.params if each.param_type_name == "option" for flag in each.opts}
        own, shared = flags_in(path, r"^\| `(.*?)`"), flags_in(path, r"^- \[.*?\): (.*)")
        assert flags | {"-h", "--help"} == own | shared, path
        assert shared <= described_once, path


def test_the_committed_command_reference_is_up_to_date():
    assert COMMANDS_PAGE.read_text(encoding="utf-8") == commands_page(), "Run: python docs/hooks.py"
