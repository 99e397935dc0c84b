import gc
import os
import shutil
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, Phase, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.explicit, Phase.generate],  # shrinking a failed audit takes minutes
)
settings.load_profile("seeded")

# Workers inherit this. With a pool of BLAS threads each, they would wait on each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Or each command that a test starts would compile all our source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
gc.set_threshold(50_000)  # as the command line does

pytest_plugins = ["tests.real_models"]

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("EVENFACE_DATA", ROOT.parent / "shared" / "data"))
NO_DATA = "the BFW, LFW and FairFace samples are absent: point EVENFACE_DATA at them"


def pytest_configure(config):
    """Workers and commands share the networks that JAX has compiled, for the length of this run."""
    if not hasattr(config, "workerinput"):
        folder = TemporaryDirectory()
        config.add_cleanup(folder.cleanup)
        os.environ["JAX_COMPILATION_CACHE_DIR"] = folder.name
        os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that drives a browser or loads real models is slow, without having to say so."""
    for item in items:
        if {"browser", "models"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time, and workers must agree on each test's name."""
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """With EVENFACE_NO_SKIPS, as in CI, only a missing GPU or the data that we cannot ship excuses a test."""
    report = yield
    excused = item.get_closest_marker("gpu") or NO_DATA in str(report.longrepr)
    if report.skipped and os.environ.get("EVENFACE_NO_SKIPS") and not excused:
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def data():
    """The real data, which is not ours to ship."""
    if not DATA.is_dir():
        pytest.skip(NO_DATA)
    return DATA


def _checked(done, code):
    assert code in (None, done.returncode), done.stderr
    assert "Traceback" not in done.stderr
    return done


@pytest.fixture(scope="session")
def cli():
    """Runs a command line in this process, and checks its exit code."""
    from evenface.cli.app import run_arguments

    def run(*args, code=0, cwd="."):
        arguments, out, err = list(map(str, args)), StringIO(), StringIO()
        with chdir(cwd), redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as exited:
            run_arguments(arguments)
        return _checked(
            subprocess.CompletedProcess(arguments, exited.value.code, out.getvalue(), err.getvalue()), code
        )

    return run


@pytest.fixture(scope="session")
def cli_process():
    """Like `cli`, in a process of its own: for tests of pipes, signals, imports and the environment."""

    def run(*args, code=0, **options):
        command = [sys.executable, "-m", "evenface", *map(str, args)]
        return _checked(subprocess.run(command, capture_output=True, text=True, **options), code)

    return run


@pytest.fixture(scope="session")
def demo_run(tmp_path_factory, cli):
    """The demo's folder, which tests only read, and what it printed. All workers share one run."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "demo"
    printed = folder.with_suffix(".txt")
    with FileLock(folder.with_suffix(".lock")):
        if not printed.exists():
            printed.write_text(cli("demo", "-o", folder).stdout, "utf-8")
    return folder, printed.read_text("utf-8")


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("there is no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path)
        yield launched
        launched.close()
