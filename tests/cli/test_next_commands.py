"""Each command's answer fits a screen, and the command that it ends with runs."""

import numpy as np
import polars as pl
import pytest

import evenface
from evenface.leakage.attackers import ATTACKERS
from evenface.render.commands import Step
from tests.cli.screen import pasted, rows, shown
from tests.mitigate.people import population, table

READING = ["my vectors.npy", "--faces", "it's.csv", "--group", "tone", "--map", "person=who", "--seed", "3"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("mlp", "paper-mlp"):  # the networks are slow, and tested elsewhere
        monkeypatch.setitem(ATTACKERS, name, ATTACKERS["linear"])
    vectors, faces = population(0, 40)
    np.save("my vectors.npy", vectors)
    table(faces).rename({"person": "who"}).write_csv("it's.csv")


def following(*arguments):
    text = shown(*arguments, terminal=True)
    assert rows(text) <= 35, text
    return pasted(text)


def test_from_check_to_a_threshold_for_the_fix():
    audit = following("check", *READING)
    compare = following(*audit, "--fmr", "0.1")
    fit = following(*compare, "--method", "cohort")
    assert fit[0] == "fit"
    after = following(*fit)
    following(*after)
    assert [each[0] for each in (audit, compare, fit, after)] == ["audit", "compare", "fit", "audit"]
    assert all(set(READING) <= set(each) for each in (audit, compare, fit, after))
    assert evenface.Debiaser.load(after[after.index("--mitigation") + 1]).method == "cohort"


def test_from_a_fix_to_its_export_its_leak_and_its_price():
    following("fit", *READING, "--method", "leace", "-o", "a fix.safetensors")
    export = following("apply", "a fix.safetensors", "my vectors.npy", "-o", "new.npy")
    blanks = {"EMBEDDINGS.npy": "my vectors.npy", "FACES.csv": "it's.csv"}
    following(*(blanks.get(word, word) for word in following(*export)), "--map", "person=who")
    compare = following("probe", *READING, "--mitigation", "a fix.safetensors")
    assert compare[compare.index("--method") + 1] == "leace"
    following(*compare)


def test_a_gallery_answers_with_a_line_a_face():
    pl.read_csv("it's.csv").rename({"who": "person"}).write_csv("faces.csv")
    faces = ["my vectors.npy", "--faces", "faces.csv"]
    assert following("enroll", "a.db", *faces) == ["enroll", "a.db", "--audit", "AUDIT.json"]
    verify = following("enroll", "a.db", *faces, "--threshold", "0.5")
    for arguments in (verify, ["identify", "a.db", *faces, "--threshold", "0.5"]):
        lines = shown(*arguments).splitlines()
        assert all(line.startswith("row ") for line in lines[:480])
        assert rows("\n".join(lines[480:])) <= 12
    assert rows(shown("forget", "a.db", "0-fdark0")) == 1


def test_a_set_with_embeddings_is_audited_next():
    pl.read_csv("it's.csv").rename({"who": "person"}).with_row_index("face").write_csv("faces.csv")
    sizes = ["--people-per-group", 20, "--faces-per-person", 3, "--group", "tone", "-o", "the set"]
    following(*following("dataset", "build", "faces.csv", *sizes, "--embeddings", "my vectors.npy"))


def test_many_groups_are_cut_and_counted():
    faces = pl.read_csv("it's.csv")
    faces.with_columns(tone=pl.format("a very long name " * 5 + "{}", pl.int_range(480) // 12)).write_csv(
        "it's.csv"
    )
    for command in ("check", "audit"):
        text = shown(command, *READING, terminal=True)
        assert rows(text) <= 35
        assert " of 40" in text


def test_a_page_has_no_folders_of_this_machine_and_data_in_memory_is_a_blank(tmp_path):
    step = Step(
        "go", "fit", (tmp_path / "-x.npy",), {"where": ["a=b c"], "flip": True, "budget": 0, "also": None}
    )
    assert step.written(shareable=True).command == "evenface fit ./-x.npy --where 'a=b c' --flip --budget 0"
    assert str(tmp_path) in step.written().command
    vectors, faces = population(0, 40)
    summary = evenface.compare(vectors, table(faces), group="tone", method="cohort", fmr=0.1).summary()
    assert "your own):\nevenface fit EMBEDDINGS --faces FACES --group tone --method cohort" in summary


@pytest.mark.slow
def test_from_a_leak_to_a_fit_within_a_budget():
    compare = following("probe", *READING)
    fit = following(*compare, "--fmr", "0.1", "--rename", "dark=Dim")
    assert fit[0] == "fit"
    assert fit[fit.index("--budget") + 1] == "0.05"
    following(*fit)


def test_the_method_is_fitted_on_the_data_that_compare_fitted_it_on():
    vectors, faces = population(1, 40)
    np.save("other.npy", vectors)
    table(faces).rename({"person": "who"}).write_csv("other.csv")
    other = ["--fit-on", "other.npy", "--fit-faces", "other.csv"]
    fit = following("compare", *READING, *other, "--method", "cohort", "--fmr", "0.1")
    assert (fit[:2], fit[fit.index("--faces") + 1]) == (["fit", "other.npy"], "other.csv")
    following(*fit)
