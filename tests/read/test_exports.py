"""The simulated exports that lie beside the real data give the counts that their README states."""

import json
import re
import shlex

import pytest

CASES = (
    "file-per-face", "named-matrix", "null-people", "photo-and-label", "cosine-distance", "return-codes",
    "short-labels", "celeba-attributes", "interleaved-pairs", "vectors-as-bytes", "chroma-columns",
    "store-with-a-faceless-photo",
)  # fmt: skip


def counts(point, kind):
    """Spells a rate's counts as the README does: overall, and then by group."""
    rates = [("", point["overall"]), *((f"{name} ", each) for name, each in point["groups"].items())]
    return "; ".join("{}{errors}/{trials}".format(name, **each[kind]) for name, each in rates)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_an_export_gives_its_counts_or_a_command_that_does(case, data, cli):
    exports = data.resolve().parent / "exports"
    row = rf"(?m)^\| `{case}`( †)? \|.*\| `(.+?)` \| ([^|]+) \| ([^|]+) \|$"
    may_stop, arguments, *expected = re.search(row, (exports / "README.md").read_text()).groups()
    done = cli("audit", *shlex.split(arguments), "--json", "-q", code=None, cwd=exports / case)
    if may_stop and done.returncode == 2:
        command = re.search(r"evenface (audit .*)", done.stderr)[1]
        done = cli(*shlex.split(command), cwd=exports / case)
    assert done.returncode == 0, done.stderr
    point = json.loads(done.stdout)["systems"][0]["operating_points"][0]
    assert [counts(point, kind) for kind in ("fmr", "fnmr")] == expected
