"""What `fit` says is still readable, what a budget costs on other photos, and the split of a public set."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import evenface
from evenface.mitigate.best_photos import BestPhotosCost, best_photos_findings, cost_on_best_photos
from evenface.mitigate.files import load_mitigation, mitigation_bytes
from evenface.mitigate.method import FoldMap
from evenface.mitigate.methods.validation import held_out_folds
from evenface.mitigate.preparation import prepare
from evenface.mitigate.readable import Readable, job_line, still_readable
from evenface.mitigate.usual_photos import usual_tensors
from evenface.render.names import group_names
from tests.mitigate.people import fields_by_code, population, refusal, table

GROUP = ["sex", "tone"]
X, FACES = population(0, 80, 4, dimension=64)
NEW, NEW_FACES = population(1, 60, 4, dimension=64)
FROZEN = Path(__file__).parents[1] / "frozen" / "mitigation"


@cache
def fit(**keywords):
    return evenface.fit(X, table(FACES), group=GROUP, fmr=0.01, **keywords)


def training_of(vectors, faces):
    return prepare("subspace", vectors, faces, fmr=0.01, seed=0, budget=0.05).training


def in_every_fold(training, function):
    return [FoldMap(held, function, 1) for held in held_out_folds(training)]


@pytest.mark.parametrize(
    ("keywords", "hides"),
    [({}, False), ({"method": "hubness"}, False), ({"method": "cohort"}, False), ({"method": "leace"}, True),
     ({"budget": 0.1}, True)],
)  # fmt: skip
def test_a_fit_says_its_job_and_what_is_readable(keywords, hides, tmp_path):
    result = fit(**keywords)
    assert result.hides is hides
    assert ("no-public-people" in fields_by_code(result.findings)) is hides
    sex = result.readable["sex"]
    assert (sex.people, sex.chance) == (320, 0.5)
    assert sex.before > 0.95
    assert f"sex {sex.after:.0%}" in result.summary().splitlines()[1]
    result.save(tmp_path)
    assert evenface.load(tmp_path / "fit.json").summary() == result.summary()


def test_a_fit_calls_bfws_groups_what_an_audit_does():
    codes = np.array([ethnicity + gender for ethnicity in "ABIW" for gender in "FM"])
    faces = table(FACES).with_columns(group=codes[FACES.person.codes % 8])
    result = evenface.fit(X, faces, group="group", method="leace", fmr=0.01)
    worst = result.cost.after.worst_group
    assert worst in codes
    assert group_names(codes)[worst] in result.summary()


def test_a_budget_hides_what_erasing_means_and_adjusting_scores_leave():
    assert fit(method="cohort").readable["sex"].after > 0.95
    assert fit(method="leace").readable["sex"].after > 0.9
    assert fit(budget=0.1).readable["sex"].after < 0.75


def test_only_people_held_out_of_a_map_are_attacked():
    """Each map hides its own people perfectly, and nobody else."""
    training = training_of(X, FACES)
    noise = np.random.default_rng(0).standard_normal(X.shape).astype(np.float32)
    maps = [
        FoldMap(held, lambda x, held=held: np.where(held[:, None], x, noise / 8), 64)
        for held in held_out_folds(training)
    ]
    assert still_readable(training, maps, GROUP)["tone"].after > 0.9
    assert still_readable(training, in_every_fold(training, lambda _: noise), GROUP)["tone"].after < 0.6
    assert still_readable(training, [], GROUP) == {}


def test_a_fit_that_hid_nothing_names_the_attribute_a_second_time():
    readable = {"sex": Readable(0.8, 0.79, 0.03, 0.5, 99), "tone": Readable(0.8, 0.6, 0.03, 0.5, 99)}
    line = job_line(True, list(readable), readable)
    assert (line.count("sex"), line.count("tone")) == (2, 1)


def test_too_few_people_give_no_figure():
    vectors, faces = population(0, 8)
    assert evenface.fit(vectors, table(faces), group=GROUP, method="leace").readable == {}


def test_poor_photos_hide_a_cost_that_the_best_ones_show():
    """Half of each person's photos are good. The others match nothing, with the map or without."""
    vectors, faces = population(0, 60, 8, dimension=64)
    poor = np.arange(len(vectors)) % 8 >= 4
    noise = np.random.default_rng(0).standard_normal(vectors.shape).astype(np.float32)
    training = training_of(vectors + 12 * noise * poor[:, None], faces)
    ruinous = cost_on_best_photos(training, in_every_fold(training, lambda x: x[:, 2:5]))
    harmless = cost_on_best_photos(training, in_every_fold(training, lambda x: x))
    assert ruinous.rise > 0.3
    assert (harmless.rise, harmless.before) == (0, ruinous.before)
    assert [each.code for each in best_photos_findings(ruinous, 0.05)] == ["best-photos-pay-more"]
    assert best_photos_findings(harmless, 0.0) == []


@pytest.mark.parametrize(
    ("rise", "error", "warns"), [(0.09, 0.0, False), (0.12, 0.03, False), (0.12, 0.01, True)]
)
def test_the_best_photos_warn_only_when_surely_far_over(rise, error, warns):
    assert bool(best_photos_findings(BestPhotosCost(0.01, 0.0, rise, rise, error), 0.05)) is warns


def test_the_cost_on_the_best_photos_is_in_the_json_under_a_budget():
    cost = fit(budget=0.1).to_dict()["cost"]
    assert cost["best_photos"]["before"] <= cost["before"]["mean"]
    assert fit().cost.best_photos is None


def shifted(vectors, length):
    return vectors + length * np.random.default_rng(0).standard_normal(vectors.shape[1]).astype(np.float32)


def warns(mitigation, vectors):
    return "unlike-budget-photos" in fields_by_code(evenface.apply(mitigation, vectors).findings)


def test_apply_warns_of_other_photos_and_not_of_other_people():
    budgeted = fit(budget=0.1)
    alike = [NEW, NEW[NEW_FACES.group.codes == 0], NEW[:40], NEW[:4], NEW[:1], NEW[:3] * np.nan]
    assert not any(warns(budgeted, vectors) for vectors in alike)
    assert all(warns(budgeted, shifted(NEW, length)) for length in (0.7, 1.5))
    assert not warns(fit(), shifted(NEW, 0.7))  # it has no budget


def test_a_method_without_a_classifier_keeps_the_usual_photos_in_its_file(tmp_path):
    plain = fit(method="leace").mitigation
    tensors = {**plain.tensors, **usual_tensors(training_of(X, FACES))}
    path = tmp_path / "fix.safetensors"
    path.write_bytes(mitigation_bytes(replace(plain, tensors=tensors, settings={"budget": 0.1})))
    assert (warns(path, NEW), warns(path, shifted(NEW, 0.7))) == (False, True)
    path.write_bytes(mitigation_bytes(replace(plain, tensors=tensors | {"usual_mean": X[0, :5]})))
    assert refusal(load_mitigation, path).code == "damaged-mitigation"


def test_a_frozen_file_with_the_usual_photos_opens_whole():
    path = FROZEN / "adversarial-budget-v2.safetensors"
    mitigation, usual = load_mitigation(path), population(1, dimension=8)[0]
    assert mitigation_bytes(mitigation) == path.read_bytes()
    sample = np.array(json.loads((FROZEN / "simulated.json").read_text())["vectors"])
    expected = load_mitigation(FROZEN / "adversarial.safetensors").transform(sample)
    np.testing.assert_array_equal(mitigation.transform(sample), expected)
    assert [len(mitigation.check_photos(x)) for x in (usual, shifted(usual, 1.5))] == [0, 1]


@pytest.mark.slow
def test_facenets_budget_from_bfw_is_flagged_on_lfw_alone(data):
    vectors, faces = np.load(data / "bfw/facenet.npy"), pl.read_csv(data / "bfw/faces.csv")
    fold = faces["fold"].to_numpy()
    result = evenface.fit(
        vectors[fold <= 3], faces.filter(fold <= 3), group=["gender", "ethnicity"], budget=0.05
    )
    assert "best-photos-pay-more" in fields_by_code(result.findings)
    assert warns(result, data / "lfw/facenet.npy")
    asian = (faces["ethnicity"] == "asian").to_numpy()
    assert not any(warns(result, vectors[rows]) for rows in (fold == 4, fold == 5, (fold > 3) & asian))


PUBLIC = {"also": NEW, "also_faces": table(NEW_FACES)}


def test_a_public_set_is_split_by_person_and_evenly_by_group():
    result = evenface.fit(X, table(FACES), group=GROUP, fmr=0.01, budget=0.1, also_hold_out=0.6, **PUBLIC)
    fitted = result.mitigation.fitted_on(NEW_FACES)
    assert np.bincount(NEW_FACES.group.codes[fitted]).tolist() == [24 * 4] * 4
    assert result.also_faces == fitted.sum()
    found = fields_by_code(result.findings)
    assert found["also-held-out"]["left_out"] == (~fitted).sum()
    assert "no-public-people" not in found


@pytest.mark.parametrize(
    ("share", "also", "code"),
    [(0.5, {}, "also-hold-out-alone"), (0.5, {"also": NEW}, "also-unnamed"), (0.99, PUBLIC, "bad-hold-out"),
     (0.001, PUBLIC, "bad-hold-out")],
)  # fmt: skip
def test_a_split_that_cannot_work_is_refused(share, also, code):
    assert refusal(evenface.fit, X, table(FACES), group=GROUP, also_hold_out=share, **also).code == code
