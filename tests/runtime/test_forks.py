import subprocess
import sys

from evenface.runtime.cores import cores
from tests import oracle

# In a process of its own, since the test runner's threads would rule out forking.
CODE = """
import os, signal
from evenface.runtime.forks import in_forks
me = os.getpid()
def dies():
    if os.getpid() != me:
        os.kill(os.getpid(), signal.SIGKILL)
    return "again"
first, second, third = in_forks([os.getpid, os.getpid, dies])
print(first == me, second == me, third)
try:
    in_forks([int, lambda: 1 / 0])
except ZeroDivisionError:
    print("raised")
"""


def test_jobs_run_apart_and_one_that_dies_or_fails_is_run_again_here():
    done = subprocess.run([sys.executable, "-c", CODE], capture_output=True, text=True)
    apart = sys.platform == "linux" and cores() > 1
    assert (done.stdout.split(), done.stderr) == (["True", str(not apart), "again", "raised"], "")


def test_systems_measured_apart_give_the_same_json(cli, tmp_path):
    table = oracle.all_pairs(*oracle.population(0))
    table.with_columns(other=table["score"] ** 3).write_csv(tmp_path / "s.csv")
    flags = [
        "audit",
        str(tmp_path / "s.csv"),
        "--fmr",
        "0.1",
        "--score",
        "score",
        "--score",
        "other",
        "--json",
    ]
    code = "import evenface.measure.system as m; m._WORTH_FORKING = range(10**9); import evenface.__main__"
    assert (
        subprocess.run([sys.executable, "-c", code, *flags], capture_output=True, text=True).stdout
        == cli(*flags).stdout
    )
