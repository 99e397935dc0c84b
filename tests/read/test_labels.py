"""Labels as a bare list, and people that only a list of pairs tells."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tests.read.samples import findings, read, refusal, spelled, write
from tests.read.stored import GAPPED, PEOPLE, PHOTOS, VECTORS, assert_holds

NUMBERS = [str(row // 3) for row in range(12)]


@pytest.mark.parametrize("header", ["", "label\n", "Name\n", "person\n", "# made today\n"])
@pytest.mark.parametrize(
    "labels",
    [
        PEOPLE,
        NUMBERS,
        ["alone", *PEOPLE[1:]],
        [f"Person {letter}" for letter in "ABBBCCCDDDEE"],
        [f"subject {number}" for number in ["9", *NUMBERS[1:]]],
        [f"Lee, {name}" for name in PEOPLE],
    ],
)
def test_one_label_a_line(tmp_path, header, labels):
    path = write(tmp_path, header + "\r\n".join(labels) + "\n\n", "labels.txt")
    assert_holds(read(GAPPED, faces=path), people=labels)


def test_a_person_named_like_a_header_is_a_label(tmp_path):
    labels = ["subject"] * 3 + PEOPLE[3:]
    assert_holds(read(GAPPED, faces=write(tmp_path, "\n".join(labels))), people=labels)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["label", *PEOPLE[1:]], "row-count"),
        (["Ann Lee", *PEOPLE], "label-count"),
        (["gender", *"ffffffmmmmmm"], "label-count"),
        ([*PEOPLE[:4], "", *PEOPLE[5:]], "blank-cell"),
        (["name,sex", *(f"{name},f" for name in PEOPLE[1:])], "no-column"),
        (["name sex", *(f"{name} f" for name in NUMBERS[1:])], "no-column"),
    ],
)
def test_a_header_is_never_a_label_nor_a_label_a_header(tmp_path, lines, cause):
    assert refusal(GAPPED, faces=write(tmp_path, "\n".join(lines))).code == cause


WRITERS = {
    "text.npy": lambda path: np.save(path, np.array(PEOPLE)),
    "bytes.npy": lambda path: np.save(path, np.array([[name.encode()] for name in PEOPLE])),
    "objects.npy": lambda path: np.save(path, np.array(PEOPLE, object)),
    "list.json": lambda path: path.write_text(json.dumps(PEOPLE, indent=1)),
    "series.csv": pd.Series(PEOPLE).to_csv,
    "column.csv": lambda path: pd.Series(PEOPLE).to_csv(path, index=False),
    "bare.xlsx": lambda path: pl.DataFrame({"a": PEOPLE}).write_excel(path, include_header=False),
    "headed.xlsx": pl.DataFrame({"label": PEOPLE}).write_excel,
}


@pytest.mark.parametrize("name", WRITERS)
def test_labels_in_other_files(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert_holds(read(GAPPED, faces=tmp_path / name))


@pytest.mark.parametrize(
    "kind", [list, tuple, np.array, pd.Series, pl.Series, pd.Categorical, lambda x: pd.Series(x, name="who")]
)
def test_labels_in_memory(kind):
    assert_holds(read(GAPPED, faces=kind(PEOPLE)))
    assert_holds(read(GAPPED, faces=kind([row // 3 for row in range(12)])), people=NUMBERS)


def test_a_list_of_photos(tmp_path):
    path = write(tmp_path, "\n".join(PHOTOS))
    assert_holds(read(GAPPED, faces=path))
    assert_holds(read(GAPPED, faces=path, person_from="db/(.)"), people=[name[0] for name in PEOPLE])


def test_tensorboards_projector_files(tmp_path):
    np.savetxt(tmp_path / "vectors.tsv", VECTORS, delimiter="\t")
    one = write(tmp_path, "".join(f"{name}\n" for name in PEOPLE), "metadata.tsv")
    assert_holds(read(tmp_path / "vectors.tsv", faces=one), VECTORS)
    two = write(tmp_path, "Name\tSex\n" + "".join(f"{name}\tf\n" for name in PEOPLE), "two.tsv")
    assert_holds(read(tmp_path / "vectors.tsv", faces=two, map="person=Name"), VECTORS)


FACES = [f"f{row}" for row in range(12)]
PAIRS = "f0 f1 1\nf1 f2 1\nf3 f4 1\nf2 f3 0\nf0 f9 0\n"


@pytest.mark.parametrize("faces", [{"face": FACES}, FACES])
def test_a_labelled_pair_list_needs_no_people(tmp_path, faces):
    reading = read(VECTORS, faces=faces, pairs=write(tmp_path, PAIRS))
    person = spelled(reading.parts[0].faces.person)
    assert (len(set(person[:3])), len(set(person[3:5])), len(set(person))) == (1, 1, 9)
    assert reading.parts[0].pairs.genuine.tolist() == [True, True, True, False, False]
    assert findings(reading)["people-from-pairs"]["people"] == 3
    assert refusal(VECTORS, faces=faces, pairs=write(tmp_path, "f0 f1\nf2 f3\n")).code == "no-labels"


def test_lfws_list_names_its_people(tmp_path):
    faces = [f"{name}_{number:04}.jpg" for name in "abcd" for number in (1, 2, 3)]
    reading = read(VECTORS, faces={"face": faces}, pairs=write(tmp_path, "a 1 2\na 3 b 1\nb 2 c 1\n"))
    assert findings(reading)["people-from-pairs"]["people"] == 3


@pytest.mark.parametrize("people", [{}, {"person": [*PEOPLE[:9], None, None, None]}])
def test_where_leaves_out_the_pairs_of_its_faces(tmp_path, people):
    faces = {"face": FACES, "site": list("abaaaaaaabbb"), **people}
    pairs = write(tmp_path, "f0 f1 1\nf0 f2 1\nf3 f4 1\nf2 f3 0\nf0 f9 0\n")
    reading = read(VECTORS, faces=faces, pairs=pairs, where="site=a")
    (part,) = reading.parts
    np.testing.assert_array_equal(
        part.systems[0].vectors[part.pairs.face_rows], VECTORS[[[0, 2], [3, 4], [2, 3]]]
    )
    assert findings(reading)["pairs-left-out"] == {"file": "input.csv", "pairs": 2, "total": 5}
    unknown = write(tmp_path, "f0 f2 1\nf0 f99 0\n")
    assert refusal(VECTORS, faces=faces, pairs=unknown, where="site=a").code == "unknown-face"


@pytest.mark.slow
@pytest.mark.parametrize("above", ["", "12\n", "image_id{0}identity\n", "My export\n\n12\n"])
@pytest.mark.parametrize("separator", [" ", "   ", "\t", ",", ";", "|"])
def test_a_photo_and_a_label_on_each_line(tmp_path, separator, above):
    photos, ids = [f"db/{row} a.jpg" for row in range(12)], [f"n/{row:04}" for row in range(12)]
    for faces, step in ((photos, 1), (photos, -1), (ids, 1), (ids, -1)):
        header = separator.join(above.strip().split("{0}")[::step]) + "\n" if "{0}" in above else above
        lines = (separator.join(cells[::step]) for cells in zip(faces, NUMBERS, strict=True))
        found = read(VECTORS, faces=write(tmp_path, header + "\n".join(lines))).parts[0].faces
        assert (spelled(found.face), spelled(found.person)) == (faces, NUMBERS)


def test_labelled_photos_are_joined_by_name(tmp_path):
    lines = [f"{photo}\t{name}\n" for photo, name in zip(PHOTOS, PEOPLE, strict=True)]
    vectors = pl.DataFrame({"face": PHOTOS, "embedding": VECTORS})
    (part,) = read(vectors, faces=write(tmp_path, "".join(reversed(lines)))).parts
    for photo, name, vector in zip(
        spelled(part.faces.face), spelled(part.faces.person), part.systems[0].vectors, strict=True
    ):
        assert name == PEOPLE[PHOTOS.index(photo)]
        np.testing.assert_allclose(vector, VECTORS[PHOTOS.index(photo)])


def test_a_space_in_a_folders_name_splits_nothing(tmp_path):
    people = [f"Ann {name}" for name in PEOPLE]
    path = write(tmp_path, "\n".join(f"{name}/{row}.jpg" for row, name in enumerate(people)))
    assert spelled(read(VECTORS, faces=path).parts[0].faces.person) == people


@pytest.mark.parametrize("line", ["{row}", "{name} {row} left", "{name}_{row}", "{row}.jpg {name} 2"])
def test_a_list_in_which_no_label_recurs_is_refused(tmp_path, line):
    lines = "".join(line.format(row=row, name=name) + "\n" for row, name in enumerate(PEOPLE))
    assert refusal(VECTORS, faces=write(tmp_path, lines)).code == "labels-all-differ"
    if " " in line:
        assert refusal(VECTORS, faces=lines.splitlines()).code == "labels-all-differ"


def test_labelled_photos_as_a_spreadsheet_saves_them(tmp_path):
    lines = "".join(f"{row}.jpg;{name};\n;;\n" for row, name in enumerate(PEOPLE))
    assert spelled(read(VECTORS, faces=write(tmp_path, lines)).parts[0].faces.person) == PEOPLE


def test_a_column_of_numbers_that_all_differ_is_no_list_of_photos(tmp_path):
    lines = "".join(f"{20 + row},{name}\n" for row, name in enumerate(PEOPLE))
    faces = read(VECTORS, faces=write(tmp_path, "age,person\n" + lines), bands="age=26").parts[0].faces
    assert (faces.face, faces.group.names) == (None, ("under 26", "26 and over"))


def test_a_header_that_says_the_labels_are_not_people(tmp_path):
    lines = "".join(f"{row}.jpg,{row % 4}\n" for row in range(12))
    assert refusal(VECTORS, faces=write(tmp_path, "file,race\n" + lines)).code == "no-column"
