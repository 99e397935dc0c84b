"""Each published method against its own definition."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from evenface.core.vectors import unit
from evenface.mitigate.methods import faircal, leace
from evenface.mitigate.training import fit_mitigation
from tests.mitigate.people import faces_of, fitted, population, refusal, scores_of


@pytest.mark.parametrize("dimension", [24, 700])  # the second has more dimensions than faces
def test_leace_is_the_papers_formula_with_its_authors_shrinkage_and_leaves_equal_means(dimension):
    vectors, faces = population(0)
    more = 0.3 * vectors.std() * np.random.default_rng(0).normal(size=(len(vectors), dimension - 24))
    x = unit(np.hstack([vectors, more]))
    centred, onehot = x - x.mean(0), np.eye(4)[faces.group.codes]
    sample = centred.T @ centred / len(x)
    target = np.eye(dimension) * np.trace(sample) / dimension
    # Bodnar et al.'s α and β, for any target.
    both, size = np.sum(sample * target), np.sum(target**2)
    alpha = 1 - np.trace(sample) ** 2 * size / len(x) / (np.sum(sample**2) * size - both**2)
    assert 0 < alpha < 0.99
    value, axes = np.linalg.eigh(alpha * sample + (1 - alpha) * both / size * target)
    whiten = axes / np.sqrt(value) @ axes.T
    cross = whiten @ centred.T @ onehot
    expected = x - centred @ (np.linalg.inv(whiten) @ cross @ np.linalg.pinv(cross, 1e-8) @ whiten).T
    erased = leace.erase(fit_mitigation("leace", x, faces, fmr=0.01, seed=0).tensors, x)
    np.testing.assert_allclose(erased, expected, atol=1e-5)
    assert np.ptp(onehot.T @ erased / onehot.sum(0)[:, None], axis=0).max() < 1e-6


@pytest.mark.parametrize("largest", [1, 3, 30])
@pytest.mark.parametrize("faces", [150, 1500])
def test_shrinkage_comes_as_near_the_true_covariance_as_the_best_weights_do(largest, faces):
    truth = np.geomspace(1, largest, 120)
    x = np.random.default_rng(0).normal(size=(faces, 120)) * np.sqrt(truth)
    variance, axes = np.linalg.eigh(x.T @ x / faces)
    basis = np.stack([(x.T @ x).ravel(), np.eye(120).ravel()], axis=1)
    best = np.linalg.norm(basis @ np.linalg.lstsq(basis, np.diag(truth).ravel())[0] - np.diag(truth).ravel())
    error = np.linalg.norm(axes * leace.shrunk(variance, 120, faces) @ axes.T - np.diag(truth))
    assert error <= 1.02 * best + 0.02 * np.linalg.norm(truth)
    assert error < np.linalg.norm(x.T @ x / faces - np.diag(truth))


def test_group_thresholds_hold_each_group_at_the_target_and_use_the_stricter_across():
    vectors, faces = population(0)
    mitigation = fitted("group-threshold")
    scores, shift = (scores_of(m, vectors, faces) for m in (mitigation, None))
    shift -= scores
    for group in range(4):
        rows = np.flatnonzero(faces.group.codes == group)
        impostors = scores[np.ix_(rows, rows)][faces.person.codes[rows, None] < faces.person.codes[rows]]
        assert (impostors >= mitigation.settings["threshold"]).mean() == pytest.approx(0.01, abs=5e-5)
    assert shift[0, 1] > shift[-1, -2]
    assert shift[0, -1] == pytest.approx(shift[0, 1], abs=1e-6)


def test_group_thresholds_find_groups_by_name():
    mitigation, vectors = fitted("group-threshold"), population(1)[0][:3]
    faces = faces_of("abc", Tone=["light", "dark", "olive"], sex="mff")
    rows = np.arange(3)
    offset = mitigation.tensors["offset"]
    assert mitigation.adjustment(vectors, faces)(np.zeros(3), rows, rows).tolist() == [
        -offset[3],
        -offset[0],
        0,
    ]
    (finding,) = mitigation.findings(faces)
    assert (finding.code, finding.fields) == ("unfitted-groups", {"faces": 1})
    for other in (faces_of("abc", sex="mff"), replace(faces, group=None, attributes={})):
        error = refusal(mitigation.adjustment, vectors, other)
        assert (error.code, error.fields) == ("groups-needed", {"attributes": ["sex", "tone"]})


def test_group_thresholds_from_too_few_pairs_are_said_to_be_rough():
    mitigation = fit_mitigation("group-threshold", *population(0, 30, 1), fmr=0.01, seed=0)
    (finding,) = mitigation.notes  # 435 pairs a group
    assert (finding.code, finding.fields["short"], finding.fields["total"]) == ("few-pairs-to-fit", 4, 4)
    assert fitted("group-threshold").notes == ()


def test_cohort_subtracts_the_mean_of_the_ten_nearest():
    vectors, faces = population(1, 3)
    cohort = fitted("cohort").tensors["cohort"]
    crowding = np.sort(unit(vectors) @ cohort.T)[:, -10:].mean(1)
    expected = scores_of(None, vectors, faces) - (crowding[:, None] + crowding) / 2
    np.testing.assert_allclose(scores_of(fitted("cohort"), vectors, faces), expected, atol=1e-6)


def test_fsn_sets_each_cluster_at_the_target():
    vectors, faces = population(0)
    tensors, threshold = fitted("fsn").tensors, fitted("fsn").settings["threshold"]
    cluster = np.linalg.norm(unit(vectors)[:, None] - tensors["centres"], axis=2).argmin(1)
    person, group, raw = faces.person.codes, faces.group.codes, scores_of(None, vectors, faces)
    impostor = (person[:, None] < person) & (group[:, None] == group)
    touching = raw[impostor & ((cluster[:, None] == 7) | (cluster == 7))]
    assert (touching >= threshold + tensors["offset"][7]).mean() == pytest.approx(0.01, abs=2 / len(touching))
    offset = tensors["offset"][cluster]
    expected = raw - (offset[:, None] + offset) / 2
    np.testing.assert_allclose(scores_of(fitted("fsn"), vectors, faces), expected, atol=1e-6)


def test_beta_calibration_agrees_with_logistic_regression():
    rng = np.random.default_rng(0)
    genuine, impostor = rng.beta(6, 3, 2000) * 2 - 1, rng.beta(5, 6, 20000) * 2 - 1
    p = (np.r_[genuine, impostor] + 1) / 2
    peer = LogisticRegression(class_weight={True: 1e7, False: 1e6}, tol=1e-8)  # balanced, with no penalty
    peer.fit(np.c_[np.log(p), -np.log1p(-p)], np.arange(len(p)) < 2000)
    curve = faircal._beta_calibration(faircal._histogram(genuine), faircal._histogram(impostor))
    assert curve == pytest.approx([*peer.coef_[0], *peer.intercept_], abs=0.05)


def test_faircal_averages_two_clusters_by_their_pairs():
    one = np.ones(2)
    calibrated = faircal._Calibrated(one, one, np.log([1, 3]), pairs=np.array([10.0, 30.0]))
    assert calibrated(np.zeros(1), np.array([0]), np.array([1])) == pytest.approx((10 * 0.5 + 30 * 0.75) / 40)
