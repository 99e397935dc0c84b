"""Each input option either changes what is read or is refused, for each kind of input."""

from contextlib import suppress
from dataclasses import is_dataclass

import numpy as np
import polars as pl
import pytest

import evenface
from evenface.checks.inputs import checked_reading
from evenface.options.inputs import InputOptions
from tests.read.kinds import FACES, KINDS, MATRIX, NAMES, given

PEOPLE = pl.DataFrame({"person": NAMES, "hair": ["dark", "fair", "red"] * 8})
FILLED_KINDS = [kind for kind in KINDS if kind != "lists"]
# Values that must have an effect wherever they are taken.
TRIED = {
    "faces": [FACES.with_columns(group="site")],
    "people": [PEOPLE],
    "templates": [FACES.select(image="face", template=np.arange(96) // 2, media=np.arange(96))],
    "group": ["site"],
    "bands": ["age=40"],
    "attempt": ["camera"],
    "roles": ["role"],
    "map": [
        "group=site", "group=", "person=contact", "face=contact", "person1=site", "label=site", "score=age",
        "embedding=age", "fold=site", "group1=site",
    ],
    "person_from": [r"(\d)\.jpg"],
    "where": ["site=north", "person!=p1"],
    "drop_repeats": [True],
    "max_faces": [2],
    "pairs": [pl.DataFrame({"face1": FACES["face"][:-1], "face2": FACES["face"][1:]})],
    "format": ["lfw", "histogram"],
    "group_by_file": [True],
    "score": ["age1"],
    "columns": ["score,label"],
    "distance": [True],
    "genuine_label": ["false"],
    "impostor_label": ["true"],
    "allow_missing": [True],
    "no_score": [str(MATRIX[0, 1])],
    "genuine": [np.linspace(0.5, 1, 9)],
    "impostor": [np.linspace(0, 0.4, 9)],
    "metric": ["euclidean"],
    "transaction": ["site"],
}  # fmt: skip
# These say how to decode a file or a name, and what to draw, wherever there is either.
OF_EVERY_INPUT = {"encoding", "not_null", "seed"}


def read(kind, faces=FACES, **options):
    inputs, usual = given(kind, faces)
    return evenface.check(*inputs, **usual | options)


def groups(kind, faces=FACES, **options):
    return set(read(kind, faces, **options).contents[0].groups)


def contents(value):
    """Makes what was read comparable, down to the bytes of its arrays."""
    if is_dataclass(value):
        return {name: contents(each) for name, each in vars(value).items()}
    if isinstance(value, dict | tuple):
        return [contents(each) for each in (value.items() if isinstance(value, dict) else value)]
    return value.tobytes() if isinstance(value, np.ndarray) else value


def test_every_input_option_is_tried():
    assert {*TRIED, *OF_EVERY_INPUT} == set(InputOptions.declared())


def outcome(inputs, options):
    reading = checked_reading(inputs, InputOptions.of(**options))
    return contents(reading.parts), [found.kind for found in reading.findings]


def with_a_repeat(kind):
    """Gives the input with one pair, or else one face, listed twice."""
    inputs, usual = given(kind)
    if "pairs" in usual:
        return inputs, usual | {"pairs": pl.concat([usual["pairs"], usual["pairs"].head(1)])}
    return given(kind, FACES.with_columns(pl.col("face").replace("p1/5.jpg", "p1/4.jpg")))


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_an_option_has_an_effect_or_is_refused(kind):
    (inputs, usual), ignored = with_a_repeat(kind), []
    before = outcome(inputs, usual)
    for name, values in TRIED.items():
        for value in values:
            with suppress(evenface.InputError):
                if outcome(inputs, usual | {name: value}) == before:
                    ignored.append((name, value))
    # Embeddings are scored after they are read, and this list lacks no photo.
    scoring = {"distance", "metric"}
    assert set(dict(ignored)) == {"embeddings": scoring, "listed": {*scoring, "allow_missing"}}.get(
        kind, set()
    )


@pytest.mark.parametrize("kind", FILLED_KINDS)
def test_attempts_and_bands_split_the_groups_unless_they_are_the_group(kind):
    assert groups(kind, attempt="camera") == {"f/desk", "f/phone", "m/desk", "m/phone"}
    assert groups(kind, attempt="camera", group="camera") == {"desk", "phone"}
    assert groups(kind, attempt="camera", map="group=") == {"desk", "phone"}
    assert groups(kind, bands="age=40") == {
        f"{each}/{band}" for each in "fm" for band in ("under 40", "40 and over")
    }
    assert groups(kind, roles="role") == {"f", "m"}
    assert groups(kind, map="group=site") == {"north", "south"}
    assert "north/desk" in groups(kind, map="group=site", attempt="camera")
    with pytest.raises(evenface.InputError) as refused:
        read(kind, map="group=site", group="camera")
    assert refused.value.code == "conflicting-options"


@pytest.mark.parametrize("kind", FILLED_KINDS)
def test_the_groups_of_a_table_of_people_are_split_too(kind):
    people = PEOPLE.rename({"hair": "group"})
    assert "red/desk" in groups(kind, FACES.drop("group"), people=people, attempt="camera")
    assert "people_table_not_used" in [found.kind for found in read(kind, people=people).findings]


@pytest.mark.parametrize("kind", ["table", "apart", "bfw", "matrix", "listed"])
def test_files_are_crossed_with_their_own_groups(kind):
    assert {name.rpartition("/")[2] for name in groups(kind, group_by_file=True)} == {"f", "m"}
    assert len(groups(kind, group_by_file=True, map="group=")) == 1
