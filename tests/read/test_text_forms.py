"""Every kind of text input reads the same with another separator, letter case, line end or a title row."""

import itertools
import random
from dataclasses import dataclass

import numpy as np
import pytest

from evenface.core.data import EmbeddedFaces
from tests.read.samples import read, refusal, spelled, write

PEOPLE = [f"p{row // 3}" for row in range(12)]
PHOTOS = [f"{row:06}.jpg" for row in range(12)]
SEX = ["f", "m"]
VECTORS = (np.repeat(np.eye(4), 3, axis=0) + np.random.default_rng(0).random((12, 4)) / 3).round(3)
PAIRS = [(0, 1), (0, 3), (3, 4), (4, 9), (6, 8), (2, 7), (9, 11), (5, 10)]
NAMES = [[PHOTOS[a], PHOTOS[b]] for a, b in PAIRS]
SCORES = [f"{VECTORS[a] @ VECTORS[b]:.3f}" for a, b in PAIRS]
SAME = [PEOPLE[a] == PEOPLE[b] for a, b in PAIRS]
FACES = {"face": PHOTOS, "person": PEOPLE}
KEY = {"face1": [a for a, _ in NAMES], "face2": [b for _, b in NAMES], "label": SAME}
SCORED = {"face1": KEY["face1"], "face2": KEY["face2"], "score": list(map(float, SCORES))}
MATRIX = [[f"{score:.3f}" for score in row] for row in VECTORS @ VECTORS.T]
FILE = object()  # stands for the text file among a kind's options

SEPARATORS, ENDS = [",", ";", "\t", "|", " "], ["\n", "\r\n", "\r"]
CASES = [str.lower, str.upper, str.title]
TITLES = [[], ["Results"], ["Export of March", ""], ["Face test, second run"], ["# made by hand"]]
WORDS = {"target", "nontarget", "true", "false", "tgt", "imp"}  # ids keep their case, which tells them apart


@dataclass
class Kind:
    """A text file's cells, and the options that read it."""

    header: list[str] | None
    rows: list
    options: dict


def by_pair(row):
    return [row(PAIRS[i], NAMES[i], SCORES[i], SAME[i]) for i in range(len(PAIRS))]


def keys(same, different):
    return by_pair(lambda _, names, score, is_same: [*names, same if is_same else different])


KINDS = {
    "score table": Kind(
        ["person1", "person2", "label", "score"],
        by_pair(lambda pair, _, score, same: [*(PEOPLE[i] for i in pair), str(same).lower(), score]),
        {"input": FILE},
    ),
    "named columns": Kind(
        None,
        by_pair(lambda _, names, score, same: [score, str(int(same))]),
        {"input": FILE, "columns": "score,label"},
    ),
    "bob": Kind(
        None,
        by_pair(lambda pair, names, score, _: [*(PEOPLE[i] for i in pair), names[1], score]),
        {"input": FILE, "format": "bob"},
    ),
    "genuine scores": Kind(
        None, [[score] for score in SCORES[::2]], {"genuine": FILE, "impostor": np.array([0.1, 0.2])}
    ),
    "scores by name": Kind(
        None, by_pair(lambda _, names, score, same: [*names, score]), {"input": FILE, "pairs": KEY}
    ),
    "log": Kind(
        ["enrollTempl", "verifTempl", "simScore", "returnCode"],
        by_pair(lambda _, names, score, same: [*names, score, "7" if score == SCORES[0] else "0"]),
        {"input": FILE, "pairs": KEY, "where": "returnCode=0"},
    ),
    "key": Kind(None, keys("target", "nontarget"), {"input": SCORED, "pairs": FILE}),
    "short key": Kind(None, keys("tgt", "imp"), {"input": SCORED, "pairs": FILE}),
    "pair list": Kind(None, keys("1", "0"), {"input": VECTORS, "faces": FACES, "pairs": FILE}),
    "pair table": Kind(
        ["face1", "face2", "label"], keys("true", "false"), {"input": VECTORS, "faces": FACES, "pairs": FILE}
    ),
    "faces table": Kind(
        ["face", "person", "gender"],
        [[PHOTOS[i], PEOPLE[i], SEX[i // 6]] for i in range(12)],
        {"input": VECTORS, "faces": FILE, "group": "gender"},
    ),
    "label list": Kind(None, [[name] for name in PEOPLE], {"input": VECTORS, "faces": FILE}),
    "headed labels": Kind(["label"], [[name] for name in PEOPLE], {"input": VECTORS, "faces": FILE}),
    "photo and label": Kind(None, list(zip(PHOTOS, PEOPLE, strict=True)), {"input": VECTORS, "faces": FILE}),
    "label and photo": Kind(
        ["label", "image"], list(zip(PEOPLE, PHOTOS, strict=True)), {"input": VECTORS, "faces": FILE}
    ),
    "people table": Kind(
        ["person", "gender"],
        [[f"p{i}", SEX[i // 2]] for i in range(4)],
        {"input": VECTORS, "faces": FACES, "people": FILE, "group": "gender"},
    ),
    "attributes by photo": Kind(
        ["Eyeglasses", "Young", "Male"],
        [[PHOTOS[i], "1", "-1", "1" if i < 6 else "-1"] for i in range(12)],
        {"input": VECTORS, "faces": FACES, "people": FILE, "group": "Male"},
    ),
    "templates": Kind(
        None,
        [[PHOTOS[i], f"t{i // 3}", str(i)] for i in range(12)],
        {"input": VECTORS, "faces": FACES, "templates": FILE, "format": "embeddings"},
    ),
    "matrix": Kind(None, MATRIX, {"input": FILE, "faces": FACES, "format": "matrix"}),
    "vector table": Kind(
        ["person", "e0", "e1", "e2", "e3"],
        [[PEOPLE[i], *map(str, VECTORS[i])] for i in range(12)],
        {"input": FILE},
    ),
    "vectors as text": Kind(
        ["faceId", "personId", "embedding"],
        [[PHOTOS[i], PEOPLE[i] if i else r"\N", f'"{VECTORS[i].tolist()}"'] for i in range(12)],
        {"input": FILE, "where": "person!="},
    ),
    "bare vectors": Kind(None, [list(map(str, row)) for row in VECTORS], {"input": FILE, "faces": FACES}),
}


def written(kind, separator=",", case=str, end="\n", title=()):
    rows = [[case(cell) if cell in WORDS else cell for cell in row] for row in kind.rows]
    header = [list(map(case, kind.header))] if kind.header else []
    return "".join(line + end for line in [*title, *map(separator.join, header + rows)])


def understood(kind, path):
    """Reads the file, and gives all that an audit would count from it."""
    options = {name: path if value is FILE else value for name, value in kind.options.items()}
    (part,) = read(*([options.pop("input")] if "input" in options else []), **options).parts
    rows = part.faces if isinstance(part, EmbeddedFaces) else part.pairs
    values = [each.vectors if isinstance(part, EmbeddedFaces) else each.values for each in part.systems]
    genuine = part.pairs and part.pairs.genuine.tolist()
    return spelled(rows.person), spelled(rows.group), genuine, [each.tolist() for each in values]


def forms(seed):
    """Draws forms in which each separator, case, line end and title occurs."""
    rng = random.Random(seed)
    choices = [itertools.cycle(rng.sample(each, len(each))) for each in (SEPARATORS, CASES, ENDS, TITLES)]
    return itertools.islice(zip(*choices, strict=True), len(SEPARATORS))


@pytest.mark.slow
@pytest.mark.parametrize("name", KINDS)
def test_another_form_reads_the_same(tmp_path, name):
    kind = KINDS[name]
    expected = understood(kind, write(tmp_path, written(kind)))
    for form in forms(name):
        if name == "label list" and form[-1] == ["Results"]:
            continue  # see the next test
        assert understood(kind, write(tmp_path, written(kind, *form))) == expected, form


def test_a_one_word_title_above_labels_may_be_a_label(tmp_path):
    path = write(tmp_path, "\n".join(["Results", *PEOPLE]))
    flag, value = refusal(VECTORS, faces=path)._flags
    assert spelled(read(VECTORS, faces=path, **{flag[2:]: value}).parts[0].faces.person) == PEOPLE


@pytest.mark.parametrize("first", ["000000.jpg 000001.jpg", "000000.jpg"])
def test_a_broken_first_line_is_no_title(tmp_path, first):
    pairs = write(tmp_path, first + "\n" + written(KINDS["pair list"], " "))
    assert refusal(VECTORS, faces=FACES, pairs=pairs).row == 1
