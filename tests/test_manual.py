"""Runs the manual: each page's `sh` blocks in order, then its `python` blocks, beside the demo's files."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE))


PAGES = [
    page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if blocks(page, "(?:sh|python)")
]


@pytest.fixture(scope="session")
def demo(tmp_path_factory, cli):
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "demo"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            cli("demo", "-o", folder)
    return folder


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


def test_no_figure_is_left_pending():
    assert not [page.name for page in ROOT.glob("docs/*.md") if "PENDING" in page.read_text()]
