"""A null is nobody, in every table that names people; nor is it a group, a fold or a transaction."""

import json
import shlex

import numpy as np
import polars as pl
import pytest

import evenface
from evenface.dataset.proposing.names import read_name_table
from tests.read.samples import findings, read, refusal, spelled, write

MARKS = [
    r"\N",
    "NULL",
    "null",
    "NA",
    "NaN",
    "nan",
    "None",
    "<NA>",
    "#N/A",
    "(null)",
    "N/A",
    "#REF!",
    "unknown",
]
PEOPLE = ["ann", "ann", "{0}", "bo", "bo", "{0}", "cy", "cy"]
NAMED = ["ann", "ann", "bo", "bo", "cy", "cy"]
VECTORS = (
    np.repeat(np.eye(4)[[0, 0, 3, 1, 1, 3, 2, 2]], 2, axis=1) + np.random.default_rng(0).random((8, 8)) / 2
)
SCORES = [("ann", "ann", 0.9), ("ann", "bo", 0.1), ("{0}", "{0}", 0.2), ("bo", "{0}", 0.3), ("bo", "bo", 0.8)]
FACES = {
    "table": "face,person\n" + "".join(f"{row}.jpg,{name}\n" for row, name in enumerate(PEOPLE)),
    "labels": "".join(f"{name}\n" for name in PEOPLE),
    "photos": "".join(f"{row}.jpg {name}\n" for row, name in enumerate(PEOPLE)),
}
PAIRS = {
    "table": "person1,person2,score\n" + "".join(f"{a},{b},{score}\n" for a, b, score in SCORES),
    "bob": "".join(f"{a} {b} p{row} {score}\n" for row, (a, b, score) in enumerate(SCORES)),
}


def mended(*inputs, **options):
    """Reads the input with the flags that its refusal suggests."""
    flags = refusal(*inputs, **options)._flags
    assert flags
    for flag, value in zip(flags[::2], flags[1::2], strict=True):
        name = flag[2:].replace("-", "_")
        options[name] = [*options.get(name, []), value]
    return read(*inputs, **options)


@pytest.mark.slow
@pytest.mark.parametrize("kind", FACES)
def test_faces_of_nobody_are_refused_and_then_left_out(tmp_path, kind):
    for mark in MARKS:
        reading = mended(VECTORS, faces=write(tmp_path, FACES[kind].format(mark)))
        assert spelled(reading.parts[0].faces.person) == NAMED, mark
        assert findings(reading)["rows-left-out"]["rows"] == 2


@pytest.mark.slow
@pytest.mark.parametrize("kind", PAIRS)
def test_pairs_with_nobody_on_either_side(tmp_path, kind):
    for mark in MARKS:
        reading = mended(write(tmp_path, PAIRS[kind].format(mark)))
        assert reading.parts[0].systems[0].values.tolist() == [0.9, 0.1, 0.8], mark


def test_the_printed_command_keeps_na_and_accounts_for_the_nulls(tmp_path, cli, capsys):
    np.save(tmp_path / "e.npy", VECTORS)
    write(tmp_path, FACES["table"].format("NA").replace("ann", "Na"), "faces.csv")
    refused = cli("audit", "e.npy", "--faces", "faces.csv", "--threshold", "0.5", code=2, cwd=tmp_path)
    command = shlex.split(refused.stderr.splitlines()[-1])[1:]
    result = json.loads(cli(*command, "--json", cwd=tmp_path).stdout)
    account = result["systems"][0]["account"]
    assert (account["genuine_pairs"], account["impostor_pairs"]) == (3, 12)
    assert [(each["reason"], each["count"]) for each in result["left_out"]] == [("not-selected", 2)]


@pytest.mark.parametrize("name", ["Null", "Na", "Nan"])
def test_a_name_in_doubt_is_asked_about(tmp_path, name):
    faces = write(tmp_path, FACES["table"].format(name))
    assert spelled(mended(VECTORS, faces=faces).parts[0].faces.person).count(name) == 2
    assert spelled(read(VECTORS, faces=faces, where="person!=").parts[0].faces.person) == NAMED


@pytest.mark.parametrize("mark", [r"\N", "NULL", "null", "nan", "<NA>", "#N/A"])
def test_a_null_is_no_group(tmp_path, mark):
    faces = {"person": [name.format("di") for name in PEOPLE]}
    people = write(tmp_path, f"person,group\nann,NA\nbo,None\ncy,{mark}\ndi,{mark}\n\\N,x\n")
    groups = ["NA", "NA", None, "None", "None", None, None, None]
    own = faces | {"group": [group or mark for group in groups]}
    for options in ({"faces": faces, "people": people}, {"faces": own}):
        assert spelled(read(VECTORS, **options).parts[0].faces.group) == groups
        assert len(read(VECTORS, where="group!=", **options).parts[0].faces) == 4


@pytest.mark.parametrize("mark", [r"\N", "NA", "None"])
@pytest.mark.parametrize("column", ["fold", "session"])
def test_a_null_is_no_fold_or_transaction(tmp_path, column, mark):
    rows = f"a,a,0.9,1\na,b,0.1,2\nc,c,0.2,{mark}\nc,c,0.7,{mark}\n"
    log = write(tmp_path, f"person1,person2,score,{column}\n{rows}")
    reading = mended(log, **({"transaction": column} if column == "session" else {}))
    assert sorted(reading.parts[0].systems[0].values) == [0.1, 0.9]


@pytest.mark.parametrize("line", [r"2.jpg \N 3", "2.jpg NA 3", "2.jpg 2 NULL"])
def test_a_null_is_no_template_or_medium(tmp_path, line):
    templates = write(tmp_path, f"0.jpg 1 1\n1.jpg 1 2\n{line}\n", "templates.txt")
    error = refusal(VECTORS[:3], templates=templates, pairs=write(tmp_path, "1 2 0\n"), format="ijb")
    assert (error.code, error.row) == ("blank-cell", 3)


@pytest.mark.parametrize("mark", [r"\N", "NA"])
def test_commands_without_where_refuse_nobody(tmp_path, mark):
    faces = write(tmp_path, FACES["table"].format(mark).replace("\n", ",group\n"))
    (tmp_path / "0.jpg").touch()
    for run, code in (
        (lambda: evenface.enroll(tmp_path / "g.db", VECTORS, faces=faces, threshold=0.5), "no-person"),
        (
            lambda: evenface.dataset_build(
                faces, people_per_group=2, faces_per_person=2, out=tmp_path / "set"
            ),
            "blank-cell",
        ),
        (lambda: evenface.embed(faces, out=tmp_path / "embedded"), "blank-cell"),
    ):
        with pytest.raises(evenface.InputError) as caught:
            run()
        assert caught.value.code == code


def test_null_is_still_a_surname():
    table = pl.DataFrame({"name": ["NULL", "LEE"], "pctwhite": [90, 40], "pctapi": [10, 60]})
    assert list(read_name_table(table, "surname").names) == ["NULL", "LEE"]


@pytest.mark.parametrize(
    "error", ["#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#WERT!", "#NV", "Err:502", r"\N"]
)
def test_a_spreadsheets_error_is_an_unscored_pair(tmp_path, error):
    table = read(write(tmp_path, f"score,label\n{error},1\n0.9,1\n0.1,0\n"))
    lists = read(
        genuine=write(tmp_path, f"{error}\n0.9\n", "g.txt"), impostor=write(tmp_path, "0.1\n", "i.txt")
    )
    for reading in (table, lists):
        np.testing.assert_array_equal(reading.parts[0].systems[0].values, [np.nan, 0.9, 0.1])
