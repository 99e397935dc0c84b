import bz2
import gzip
import hashlib
import json
import lzma
import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from evenface.read.formats import text as text_module
from tests.read.samples import (
    CLEAN,
    HEADER,
    ROWS,
    findings,
    plain,
    read,
    refusal,
    spelled,
    table_of,
    text,
    write,
)


def labelled(yes, no):
    return text(rows=[[*row[:3], yes if row[3] == "1" else no, row[4]] for row in ROWS])


def each_cell(change):
    return [list(map(change, HEADER)), [list(map(change, row)) for row in ROWS]]


SAVED = {
    "clean": text(),
    "tabs": text(separator="\t"),
    "bars": text(separator="|"),
    "semicolons and decimal commas": text(separator=";").replace(".", ","),
    "tabs and decimal commas": text(separator="\t").replace(".", ","),
    "quoted decimal commas": text(*each_cell(lambda cell: f'"{cell.replace(".", ",")}"')),
    "Excel's separator line": "sep=;\n" + text(separator=";"),
    "spaces after commas": text(separator=", "),
    "spaces and quotes": text(*each_cell(lambda cell: f'"{cell}"'), separator=" "),
    "BOM": text().encode("utf-8-sig"),
    "UTF-16": text(separator="\t", end="\r\n").encode("utf-16"),
    "UTF-16 without a BOM": text().encode("utf-16-be"),
    "Windows-1252": text(end="\r\n").encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", text()),
    "CR": text(end="\r"),
    "no last newline": text().rstrip(),
    "title": "Score report, March\nThreshold,0.5\n\n" + text(),
    "padded title": "Score,,,,\n,,,,\n" + text(),
    "blank rows": text().replace("\n", "\n\n,,,,\n  \n"),
    "comments": "# made today\n" + text() + "# the end\n",
    "NumPy's header": "# " + text(),
    "index": text(["", *HEADER], [[str(n), *row] for n, row in enumerate(ROWS)]),
    "R's row names": text(HEADER, [[str(n), *row] for n, row in enumerate(ROWS, 1)]),
    "trailing separators": text(end=",\n"),
    "header in any case": text([" Person 1", "PERSON_2", "Group ", "LABEL", "Score"]),
    "a real minus": text().replace("-", "−"),
    "gzip": gzip.compress(text().encode()),
    "bzip2": bz2.compress(text().encode()),
    "xz": lzma.compress(text().encode()),
    "JSON Lines": "".join(json.dumps(dict(zip(HEADER, row, strict=True))) + "\n\n" for row in ROWS),
    "JSON list": json.dumps(
        [dict(zip(HEADER, [*row[:3], row[3] == "1", float(row[4])], strict=True)) for row in ROWS], indent=1
    ),
    **{
        f"labels {yes}/{no}": labelled(yes, no)
        for yes, no in [
            ("1", "-1"), ("1.0", "0.0"), ("TRUE", "False"), ("same", "different"), ("Genuine", "Impostor"),
            ("target", "nontarget"), ("1.000000e+00", "0.000000e+00"),
        ]
    },
}  # fmt: skip


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize("block", [2**22, 23])
def test_a_table_as_people_save_it_reads_like_the_clean_one(tmp_path, monkeypatch, how, block):
    monkeypatch.setattr(text_module, "BLOCK_BYTES", block)
    assert plain(read(write(tmp_path, SAVED[how], "[odd] name.dat"))) == CLEAN


def typed():
    frame = pl.DataFrame(ROWS, HEADER, orient="row")
    return frame.cast({"label": pl.Int8, "score": pl.Float64, "group": pl.Categorical})


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        pl.DataFrame.lazy,
        pl.DataFrame.to_pandas,
        pl.DataFrame.to_dicts,
        lambda frame: frame.to_dict(as_series=False),
        lambda frame: frame.to_pandas().convert_dtypes().set_index("person1"),
    ],
)
def test_frames(convert):
    assert plain(read(convert(typed()))) == CLEAN


def test_parquet_is_known_by_its_content(tmp_path):
    typed().write_parquet(tmp_path / "scores[1].csv")
    assert plain(read(tmp_path / "scores[1].csv")) == CLEAN


def test_ids_that_pandas_made_floats_and_blanks_of_every_kind():
    frame = pd.DataFrame(
        {"id": [7.0, np.nan, 1.5], "text": ["NA", None, pd.NA], "count": pd.array([1, None, 3])}
    )
    assert table_of(frame).frame.rows() == [("7", "NA", "1"), (None, None, None), ("1.5", None, "3")]


def workbook(path, sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in rows.items():
                sheet.write_row(number - 1, 1, row)
    return path


def test_a_workbook_keeps_ids_and_every_digit_and_counts_rows_as_excel_does(tmp_path):
    cells = {n: [*row[:3], int(row[3]), float(row[4])] for n, row in zip((6, 7, 9, 10), ROWS, strict=True)}
    sheets = {"Notes": {1: ["See the next sheet"]}, "Data": {3: ["March"], 5: HEADER, **cells}}
    assert plain(read(workbook(tmp_path / "a.xlsx", sheets))) == CLEAN
    cells[9][4] = "high"
    error = refusal(workbook(tmp_path / "b.xlsx", sheets))
    assert (error.row, error.column) == (9, "score")


def test_two_sheets_of_scores_are_not_guessed_between(tmp_path):
    sheet = dict(enumerate([HEADER, *ROWS], 1))
    assert refusal(workbook(tmp_path / "a.xlsx", {"A": sheet, "B": sheet})).code == "ambiguous-sheet"


def test_standard_input(cli_process):
    done = cli_process("check", "-", "--json", input=text(), encoding="utf-8")
    (file,) = json.loads(done.stdout)["provenance"]["inputs"]
    assert (file["name"], file["rows"]) == ("stdin", 4)
    assert file["sha256"] == hashlib.sha256(text().encode()).hexdigest()


@pytest.mark.parametrize(
    ("content", "row", "column", "cause"),
    [
        ("score,label\n0.9,1\nhigh,0\n", 3, "score", "not-a-number"),
        ("Title\n\nscore,label\n0.9,1\n\n0.1,maybe\n", 6, "label", "not-a-label"),
        ('score,label,note\n0.9,1,"a\nb"\n0.1,2,c\n', 4, "label", "not-a-label"),
        ("score,label\n0.9,1\n0.1,\n", 3, "label", "blank-cell"),
        ("score,label\n0.9,1\n0.1,0\n0.2,-1\n", 4, "label", "mixed-labels"),
        ("score,label\n0.9,1\n-inf,0\n", 3, "score", "not-finite"),
        ("label,score\n1,0.9\n1,0.8\n0\n", 4, None, "row-length"),
        ("label,score\n1,0,9\n0,0,1\n", 2, None, "row-length"),
        ("label,score,x\n1,0.9,a\n1,0.8\n0,0.1,b,c\n0,0.1,b\n", 3, None, "row-length"),
        ('score,label\n0.9,1\n"0.1,0\n0.2,0\n', 3, None, "broken-quotes"),
        ("score;label\n0,9;1\n1.234;0\n0,1;0\n", 3, "score", "mixed-decimal-marks"),
        ('score,label\n"1,234",1\n987,0\n', 2, "score", "ambiguous-comma"),
        ("score,person1,person2\n0.9,a,a\n0.1,a,\n", 3, "person2", "blank-cell"),
        ("score,label,fold\n0.9,1,1\n0.1,0,\n", 3, "fold", "blank-cell"),
        ("score,label,Label\n0.9,1,0\n", None, "label", "ambiguous-column"),
        ("score,label,score\n0.9,1,0.2\n", None, "score", "ambiguous-column"),
        ("score,label\nNaN,1\n,0\n", None, "score", "no-scores"),
        (b"score,label,group\n0.9,1,C\xc3\xb4te\n0.1,0,C\xf4te\n", 3, None, "bad-encoding"),
        ('{"score": 0.9, "label": 1}\n{"score": 0.1,\n', 2, None, "bad-json"),
        ("0.9,1\n0.1,0\n", 1, None, "no-header"),
        ("score,group\n0.9,a\n", None, None, "no-column"),
        ("score,label,person1\n0.9,1,a\n", None, None, "no-column"),
        ("label,name\n1,a\n", None, None, "no-score-column"),
        ("score,label\n", None, None, "no-rows"),
        ("", None, None, "empty-file"),
        (b"\xff\xd8\xff\xe0\x00\x10JFIF\x00", None, None, "not-text"),
        (gzip.compress(text().encode())[:-12], None, None, "unreadable"),
        (b"PAR1" + bytes(40), None, None, "damaged"),
    ],
)
def test_bad_input_is_refused_with_its_place(tmp_path, content, row, column, cause):
    path = write(tmp_path, content)
    error = refusal(path)
    assert (error.row, error.column, error.code) == (row, column, cause)
    assert error.file.endswith(path.name)


def test_a_row_of_the_wrong_length_is_counted(tmp_path):
    assert refusal(write(tmp_path, "label,score\n1,0.9\n1,0.8\n0\n")).fields == {"cells": 1, "columns": 2}
    assert refusal(write(tmp_path, "label,score\n1,0,9\n0,0,1\n")).fields == {"cells": 3, "columns": 2}


def test_a_fault_past_the_first_block_has_its_row(tmp_path, monkeypatch):
    monkeypatch.setattr(text_module, "BLOCK_BYTES", 2**15)
    assert refusal(write(tmp_path, "score,label\n" + "0.9,1\n0.1,0\n" * 40_000 + "x,0\n")).row == 80_002


def test_a_missing_file_and_a_folder(tmp_path):
    assert refusal(tmp_path / "absent.csv").code == "no-such-file"
    assert refusal(tmp_path).code == "not-a-file"


def test_blanks_and_nan_are_unscored(tmp_path):
    reading = read(write(tmp_path, "label,score\n1,0.9\n1,\n1,NaN\n0,N/A\n0,0.1\n"))
    assert np.isnan(reading.parts[0].systems[0].values).tolist() == [False, True, True, True, False]
    assert findings(reading)["unscored"] == {"system": "score", "pairs": 3, "genuine": 2, "total": 5}


@pytest.mark.parametrize("other", ["asian ", "ASIAN", " As ian"])
def test_groups_that_differ_in_case_or_spaces_are_merged_with_a_finding(tmp_path, other):
    reading = read(write(tmp_path, f"score,label,group\n0.9,1,{other}\n0.1,0,asian\n0.2,0,asian\n0.3,0,NA\n"))
    assert [pair[0] for pair in spelled(reading.parts[0].pairs.group)] == ["asian", "asian", "asian", "NA"]
    assert findings(reading)["merged-groups"]["groups"] == {"asian": [other]}


@pytest.mark.parametrize("first", ["p1,p2,0.1", "person1,person2,", "#1,photo,NA"])
def test_a_first_row_that_looks_like_names_is_still_data(tmp_path, first):
    path = write(tmp_path, f"{first}\na,a,0.9\na,b,0.2\n".replace("person2,\n", "person2,0\n"))
    assert plain(read(path, columns="person1,person2,score"))["genuine"] == [False, True, False]


def test_columns_must_name_every_column(tmp_path):
    path = write(tmp_path, "x\t0.9\t1\ny\t0.1\t0\n")
    assert plain(read(path, columns="_,score,label"))["scores"] == [[0.9, 0.1]]
    assert refusal(path, columns="score,label").fields == {"named": 2, "columns": 3}


def test_the_guard_against_formulas_is_undone(tmp_path):
    assert table_of(write(tmp_path, "person,x\n'-a,'b\n")).frame.rows() == [("-a", "'b")]


def test_odd_columns_do_no_harm():
    odd = {"tags": [["a"]] * 4, "image": [np.eye(2)] * 4, "raw": [b"\xff"] * 4, "^a$": [pd.Timestamp(0)] * 4}
    assert plain(read(typed().to_pandas().assign(**odd))) == CLEAN
