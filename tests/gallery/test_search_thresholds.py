"""`identify` names someone only at a threshold that holds for strangers whom it has never seen."""

import numpy as np
import pytest
from scipy.stats import beta

import evenface
from evenface.core.vectors import unit_rows
from evenface.gallery.strangers import search_as_strangers
from evenface.gallery.templates import Templates
from tests.photos.toys import codes, refused


def random_faces(seed, count, dimension=32):
    return unit_rows(np.random.default_rng(seed).normal(size=(count, dimension)))


def enrolled(path, vectors, **options):
    evenface.enroll(path, vectors, faces={"person": [f"p{row:04}" for row in range(len(vectors))]}, **options)
    return path


def test_a_verification_threshold_is_never_searched_at(tmp_path, crowd, gallery):
    audit = evenface.audit(crowd.vectors, faces=crowd.faces, fmr=0.05)
    evenface.enroll(tmp_path / "g.db", crowd.vectors, faces=crowd.faces, audit=audit)
    for path in (gallery, tmp_path / "g.db"):
        with refused("no-search-threshold", people=80, target_fpir=0.01) as caught:
            evenface.identify(path, crowd.vectors[0])
        (advised,) = caught.value.fields["targets"]
        assert evenface.identify(path, crowd.vectors[0], fpir=advised).searches[0].person == "sim0001"


def test_the_threshold_is_the_lowest_whose_bound_is_within_the_target(tmp_path):
    vectors = random_faces(0, 400)
    found = evenface.identify(enrolled(tmp_path / "g.db", vectors), vectors[0], fpir=0.1)
    scores = vectors.astype(float) @ vectors.T - 2 * np.eye(400)
    best = scores.max(axis=1)

    def bound(named):
        return beta.ppf(0.95, named / 2 + 1, (400 - named) / 2) * 400 / 399

    named = (best >= found.threshold).sum()
    assert bound(named) <= found.fpir_high + 1e-9 <= 0.1 < bound((best >= found.threshold - 2e-6).sum())
    assert codes(found) == {"threshold-from-gallery"}


@pytest.mark.parametrize(("people", "target"), [(60, 0.1), (100, 0.3)])
def test_the_bound_holds_for_new_strangers(people, target):
    strangers, rates = random_faces(999, 3000), []
    for seed in range(200):
        vectors = random_faces(seed, people)
        threshold, _ = search_as_strangers(Templates([""] * people, vectors, vectors), target).threshold(
            target
        )
        rates.append(((strangers @ vectors.T).max(axis=1) >= threshold).mean())
    assert np.mean(np.array(rates) > target) <= 0.08  # 5% is allowed, and these are only 200 galleries
    assert np.mean(rates) > target / 5


def test_people_with_several_faces_search_with_one(tmp_path):
    path, vectors, strangers = tmp_path / "g.db", random_faces(0, 1200), random_faces(1, 500)
    evenface.enroll(path, vectors, faces={"person": np.arange(1200) // 4})
    assert np.mean(list(map(bool, evenface.identify(path, strangers, fpir=0.1, top=1).searches))) <= 0.1


def test_a_loaded_gallery_measures_again_when_it_grows(tmp_path):
    vectors = random_faces(0, 500)
    loaded = evenface.Gallery(enrolled(tmp_path / "g.db", vectors[:100]))
    small = evenface.identify(loaded, vectors[0], fpir=0.2)
    enrolled(loaded, vectors)
    grown = evenface.identify(loaded, vectors[0], fpir=0.2)
    assert grown == evenface.identify(tmp_path / "g.db", vectors[0], fpir=0.2)
    assert grown.threshold > small.threshold


def test_someone_enrolled_twice_raises_the_threshold_and_a_warning(tmp_path):
    vectors = random_faces(0, 64)
    vectors[1] = vectors[0]
    found = evenface.identify(enrolled(tmp_path / "g.db", vectors), vectors[5], fpir=0.1)
    assert not found and "enrolled-twice" in codes(found)


def test_people_more_alike_than_those_audited_overrule_the_audit(tmp_path, audited):
    alike = unit_rows(random_faces(0, 600, 128) + 0.65 * random_faces(1, 1, 128))
    found = evenface.identify(enrolled(tmp_path / "g.db", alike[:300], audit=audited), alike[300:], fpir=0.1)
    assert "audit-too-lenient" in codes(found)
    assert np.mean(list(map(bool, found.searches))) <= 0.1
