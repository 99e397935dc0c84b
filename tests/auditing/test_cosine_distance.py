"""--distance on embeddings is the audit of their cosines, with every threshold stated as 1 - cosine."""

import numpy as np
import polars as pl
import pytest

import evenface
from tests.read.kinds import FACES, VECTORS, pair_table

_RNG = np.random.default_rng(1)
NOISY = VECTORS + 0.5 * _RNG.normal(size=VECTORS.shape)
PAIRS = pair_table().select("face1", "face2")[::3]


def assert_mirrored(distances, cosines):
    for ours, theirs in zip(distances.systems, cosines.systems, strict=True):
        assert ours.distance
        assert ours.account == theirs.account
        for point, other in zip(ours.operating_points, theirs.operating_points, strict=True):
            assert point.threshold == pytest.approx(1 - other.threshold, abs=1e-12)
            assert point.equivalent_cosine == pytest.approx(other.threshold, abs=1e-12)
            for name, rates in {None: point.overall, **point.groups}.items():
                same = other.groups.get(name, other.overall)
                assert (rates.fmr.errors, rates.fnmr.errors) == (same.fmr.errors, same.fnmr.errors)
    assert [each.outcome for each in distances.gate.checks] == [each.outcome for each in cosines.gate.checks]


def both(*inputs, **options):
    options = {"faces": FACES, "fmr": 0.05, "fnmr": 0.1, "gate": "fnmr<=0.3"} | options
    return (
        evenface.audit(*inputs, threshold=0.625, distance=True, **options),
        evenface.audit(*inputs, threshold=0.375, **options),
    )


@pytest.mark.parametrize("options", [{"certify": 0.1}, {"pairs": PAIRS}, {"enrolled": 2, "tries": 2}])
def test_counts_are_those_of_the_cosines(options):
    copied = np.vstack([NOISY[1:2], NOISY[1:]])  # so that the account has a copy
    assert_mirrored(*both(copied, **options))


@pytest.mark.slow
def test_several_systems_and_a_baseline():
    assert_mirrored(*both({"old": VECTORS, "new": NOISY}, baseline="old", gate="fnmr_rise<=0.05"))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["leace", "group-threshold"])
def test_a_mitigation(method):
    people = FACES.with_columns(person="other " + pl.col("person"))
    fitted = evenface.fit(VECTORS, people, method=method)
    assert_mirrored(*both(NOISY, mitigation=fitted, baseline="none"))


def test_a_reported_threshold_gives_its_counts_again_and_a_tie_matches():
    fitted = evenface.audit(NOISY, faces=FACES, distance=True, fmr=[0.0001, 0.02]).systems[0].operating_points
    given = [point.threshold for point in fitted]
    again = evenface.audit(NOISY, faces=FACES, distance=True, threshold=given).systems[0].operating_points
    assert [point.threshold for point in again] == given
    for points in (fitted, again):
        assert [each.overall.fmr.errors for each in points] == [0, 42]  # of 2,112


def test_a_threshold_beyond_any_distance_is_refused():
    with pytest.raises(evenface.InputError) as refused:
        evenface.audit(NOISY, faces=FACES, distance=True, threshold=-0.2)
    assert refused.value.code == "threshold-out-of-range"


@pytest.mark.slow
def test_plans_and_diagnoses_are_those_of_the_cosines():
    given = {"faces": FACES, "threshold": 0.375}
    in_distances = given | {"threshold": 0.625, "distance": True}
    ours, theirs = (evenface.diagnose(NOISY, **each).policies for each in (in_distances, given))
    assert [each.threshold for each in ours] == pytest.approx([1 - each.threshold for each in theirs])
    assert [each.overall.fnmr.errors for each in ours] == [each.overall.fnmr.errors for each in theirs]
    ours, theirs = (evenface.plan(NOISY, gate="fnmr<=0.4", **each) for each in (in_distances, given))
    assert (ours.threshold, ours.people_per_group) == (0.625, theirs.people_per_group)


@pytest.mark.slow
def test_searches_are_stated_in_distances_and_a_gallery_takes_cosines():
    from evenface.gallery.settings import Pipeline
    from evenface.gallery.thresholds import SavedAudit, audited_thresholds

    person = np.repeat(np.arange(700), 2)
    vectors = _RNG.normal(size=(700, 32))[person] + 0.4 * _RNG.normal(size=(1400, 32))
    options = {"faces": {"person": person}, "identification": True, "fmr": 1e-4, "fnmr": None}
    audits = both(vectors, **options, gate="fpir<=0.5")
    assert_mirrored(*audits)
    distances, cosines = (
        [
            point.threshold
            for size in each.systems[0].identification.galleries
            for point in size.operating_points
            if point.threshold
        ]
        for each in audits
    )
    assert cosines
    assert distances == pytest.approx([1 - each for each in cosines])
    audits = both(vectors, **options)
    ours, theirs = (
        audited_thresholds(SavedAudit(each, "", None), Pipeline(32, None, None), None, 1e-4)
        for each in audits
    )
    assert ours.verification == pytest.approx(theirs.verification)
    assert [each.threshold for each in ours.search] == pytest.approx(cosines)
