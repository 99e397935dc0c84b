import json
import re
import textwrap
import tomllib

import numpy as np
import polars as pl
import pytest

import evenface

pytestmark = pytest.mark.slow


@pytest.fixture
def demo(demo_run):
    return demo_run


def test_finds_the_gap_that_was_built_in(demo):
    out, printed = demo
    audit = json.loads((out / "audit.json").read_text())
    system = audit["systems"][0]
    gap = system["operating_points"][audit["headline"]]["gaps"]["fmr"]
    assert (audit["format"], system["counts"]["people"]) == ("evenface.audit", 800)
    assert (gap["worst"], gap["beyond_chance"]) == ("asian_female", True)
    assert "simulated" in printed.splitlines()[0]


def test_the_first_screen_has_the_whole_path(demo):
    out, printed = demo
    rows = [row for line in printed.splitlines() for row in textwrap.wrap(line, 80) or [""]]
    screen = " ".join(rows[:24])
    compared, probed = evenface.load(out / "compare/compare.json"), evenface.load(out / "probe/probe.json")
    assert "Asian women" in screen
    assert compared.recommendation.method in screen
    shown = [float(each) / 100 for each in re.findall(r"([\d.]+)%", screen)]
    assert pytest.approx(probed.attributes["group"].leak.accuracy.value, abs=1e-4) in shown
    assert "_female" not in screen


def test_everything_says_that_it_is_simulated(demo):
    out, _ = demo
    for name in ("audit", "probe/probe", "compare/compare", "fit/fit", "gate/audit"):
        assert json.loads((out / f"{name}.json").read_text())["provenance"]["simulated"]
    assert ["Simulated data" in page.read_text() for page in out.rglob("report.html")] == [True] * 4
    assert "threshold-simulated" in (out / "gallery/identify.json").read_text()


def test_the_mitigation_is_gated_on_other_people(demo):
    gated = json.loads((demo[0] / "gate/audit.json").read_text())
    assert gated["gate"]["checks"]
    assert "fitted-people" not in [finding["code"] for finding in gated["findings"]]


def test_its_input_files_can_be_used(demo):
    inputs = demo[0] / "inputs"
    assert np.load(inputs / "embeddings.npy").shape == (20_000, 128)
    assert pl.read_csv(inputs / "faces.csv").columns == [
        "face",
        "person",
        "fold",
        "gender",
        "ethnicity",
        "group",
    ]
    assert len(evenface.audit(inputs / "scores.csv", fmr=0.01).systems[0].operating_points[0].groups) == 8
    assert tomllib.loads((demo[0] / "rerun.toml").read_text())["inputs"] == ["inputs/embeddings.npy"]
