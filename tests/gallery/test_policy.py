"""A gallery enforces the policy that its audit measured, and scores as that audit did."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import evenface
from benchmarks.gallery_rates import audited_and_deployed
from evenface.core.policy import Policy
from evenface.tour.population import simulate_population
from tests.gallery.test_mitigation_copy import FROZEN, as_first_version
from tests.gallery.test_store import sql
from tests.photos.toys import codes, refused


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@pytest.fixture(scope="module")
def people():
    """80 simulated people with five faces each, in `photos` of shape (person, face, dimension)."""
    made = simulate_population(0, 10, 5)
    ids = made.faces["person"].to_numpy()[::5]
    return SimpleNamespace(
        vectors=made.vectors, faces=made.faces, photos=made.vectors.reshape(80, 5, -1), ids=ids
    )


def audit_of(people, enrolled=3, tries=2, **options):
    options = options if "threshold" in options else {"fmr": 0.05} | options
    return evenface.audit(people.vectors, faces=people.faces, enrolled=enrolled, tries=tries, **options)


@pytest.fixture(scope="module")
def audit(people):
    return audit_of(people)


def photos_of(people, chosen):
    """Gives everyone's `chosen` photos and their table, as keywords."""
    rows = np.arange(400).reshape(80, 5)[:, chosen].ravel()
    return {"source": people.vectors[rows], "faces": people.faces[rows]}


@pytest.fixture
def gallery(tmp_path, people, audit):
    evenface.enroll(tmp_path / "g.db", **photos_of(people, [0, 1, 2]), audit=audit)
    return tmp_path / "g.db"


def test_a_transaction_has_its_best_cosine_with_the_normalised_template(gallery, people):
    result = evenface.verify(gallery, **photos_of(people, [3, 4]))
    template = unit(unit(people.photos[:, :3]).mean(axis=1))
    scores = np.einsum("ptd,pd->pt", unit(people.photos[:, 3:]), template)
    assert result.policy == Policy(3, 2)
    assert [each.score for each in result.decisions] == pytest.approx(scores.ravel(), abs=1e-6)
    assert [each.score for each in result.transactions] == pytest.approx(scores.max(axis=1), abs=1e-6)
    found = evenface.identify(gallery, people.photos[0, 3], fpir=0.1)
    assert found.searches[0].candidates[0].score == result.decisions[0].score
    assert codes(found) == {"threshold-from-gallery"}


@pytest.mark.slow
@pytest.mark.parametrize("method", [None, "leace", "cohort", "group-threshold"])
def test_scores_are_the_audits_under_any_mitigation(tmp_path, people, method):
    """Owners enrol their references and try their probes, which leaves the audit one transaction each."""
    others = simulate_population(1, 10, 3)
    renamed = others.faces.with_columns(person="other " + pl.col("person"))
    fix = method and evenface.fit(others.vectors, faces=renamed, group="gender", method=method, fmr=0.05)
    faces = people.faces.with_columns(role=pl.Series((["reference"] * 3 + ["probe"] * 2) * 80))
    options = {
        "faces": faces,
        "roles": "role",
        "enrolled": 3,
        "tries": 2,
        "mitigation": fix,
        "group": "gender",
    }
    evenface.enroll(
        tmp_path / "g.db",
        **photos_of(people, [0, 1, 2]),
        mitigation=fix,
        audit=evenface.audit(people.vectors, **options, fmr=0.05),
    )
    scores = np.sort(
        [each.score for each in evenface.verify(tmp_path / "g.db", **photos_of(people, [3, 4])).transactions]
    )
    around = [float(scores[rank] + side) for rank in (10, 60) for side in (-1e-5, 1e-5)]
    points = evenface.audit(people.vectors, **options, threshold=around).systems[0].operating_points
    assert sorted(point.overall.fnmr.errors for point in points) == [10, 11, 60, 61]


@pytest.mark.parametrize(
    ("tries", "code"),
    [
        ("o", 0),
        ("so", 0),
        ("os", 0),
        ("-o", 0),
        ("s", 3),
        ("ss", 3),
        ("--", 3),
        ("-s", 3),
        ("sso", 2),
        ("--o", 2),
    ],
)
def test_any_try_may_match_and_one_without_a_face_is_used_up(cli, gallery, people, tmp_path, tries, code):
    own = people.photos[0, 0]
    np.save(tmp_path / "new.npy", [{"o": own, "s": -own, "-": own * np.nan}[each] for each in tries])
    cli("verify", gallery, tmp_path / "new.npy", "--person", people.ids[0], "-o", tmp_path / "out", code=code)
    if code == 2:
        with refused("too-many-tries", tries=2, people=[people.ids[0]]):
            evenface.verify(gallery, tmp_path / "new.npy", person=people.ids[0])
    else:
        loaded = evenface.load(tmp_path / "out")
        assert (bool(loaded), loaded.transactions[0].tries) == (code == 0, len(tries))


@pytest.mark.parametrize(("enrolled", "rate", "other"), [(3, "FAR", "FMR"), (1, "FMR", "FAR")])
def test_a_gallery_calls_the_rate_what_its_audit_did(tmp_path, people, enrolled, rate, other):
    audit = audit_of(people, enrolled, tries=1, fmr=1e-6)
    made = evenface.enroll(tmp_path / "g.db", **photos_of(people, range(enrolled)), audit=audit)
    (caveat,) = (each for each in made.findings if each.code == "threshold-unsupported")
    for text in (caveat.message, made.summary()):
        assert rate in text and other not in text


def test_one_persons_match_does_not_accept_another(gallery, people):
    own = people.photos[0, 0]
    result = evenface.verify(
        gallery, [own, own, -own], faces={"person": [people.ids[0], "nobody", people.ids[0]]}
    )
    assert [(each.tries, each.status, each.match) for each in result.transactions] == [
        (2, "ok", True),
        (1, "not enrolled", False),
    ]
    assert not result


def test_only_the_audited_number_of_separate_photos_is_scored(gallery, people):
    evenface.forget(gallery, people.ids[0])
    first, second, third, fourth, _ = photos = people.photos[0]
    resaved = first + 0.01 * np.roll(first, 1)
    made = evenface.enroll(gallery, [first, first, resaved, second], person="ada")
    assert made.too_few_photos == evenface.enroll(gallery).too_few_photos == {"ada": 2}
    assert {"too-few-photos", "copies-not-counted"} <= codes(made)

    result = evenface.verify(gallery, first, person="ada")
    assert [(each.status, each.score, each.match) for each in result.transactions] == [
        ("too few photos", None, False)
    ]
    loaded = evenface.Gallery(gallery)
    found = evenface.identify(loaded, first, threshold=-1, top=100)
    assert (len(loaded), found.people, "too-few-photos" in codes(found) & codes(result)) == (80, 79, True)
    assert "ada" not in found.to_frame()["person"]

    with refused("too-many-photos", enrolled=3, people=["ada"]):
        evenface.enroll(gallery, [third, fourth], person="ada")
    assert evenface.enroll(gallery, third, person="ada").too_few_photos == {}
    score = evenface.verify(gallery, fourth, person="ada").transactions[0].score
    assert score == pytest.approx(unit(fourth) @ unit(unit(photos[:3]).mean(axis=0)), abs=5e-3)
    assert evenface.identify(loaded, first, threshold=0.5).searches[0].person == "ada"


def test_a_new_gallery_is_not_made_of_too_many_photos_or_of_placeholders(tmp_path, people, audit):
    path, offered = tmp_path / "g.db", photos_of(people, [0, 1, 2])
    with refused("too-many-photos", people=list(people.ids)):
        evenface.enroll(path, people.vectors, faces=people.faces, audit=audit)
    offered["source"][[0, 3, 6]] = 1
    with refused("placeholder-face", people=list(people.ids[:3])):
        evenface.enroll(path, **offered, audit=audit)
    assert evenface.enroll(path, people.photos[0, 0], person="ada", audit=audit).faces == 1
    with refused("empty-gallery"):
        evenface.identify(path, people.photos[0, 0], threshold=0.5)


def test_a_typed_threshold_keeps_the_policy_and_an_audit_brings_its_own(gallery, people):
    def verified():
        return evenface.verify(gallery, people.photos[0, 3:], person=people.ids[0])

    before = verified()
    evenface.enroll(gallery, threshold=0.6)
    evenface.enroll(gallery, people.photos[1, :3], person="ada", threshold=0.6)
    assert (verified().policy, verified().decisions[0].score) == (Policy(3, 2), before.decisions[0].score)
    with refused("other-threshold"):
        evenface.enroll(
            gallery, people.photos[2, :3], person="bob", audit=audit_of(people, 3, 1, threshold=0.6)
        )
    with refused("too-many-photos", enrolled=1):
        evenface.enroll(gallery, audit=audit_of(people, 1, 3))
    assert verified().threshold == 0.6

    assert len(evenface.enroll(gallery, audit=audit_of(people, 4, 1)).too_few_photos) == 81
    evenface.enroll(gallery, audit=audit_of(people, 1, 1))
    mean_cosine = (unit(people.photos[0, :3]) @ unit(people.photos[0, 3])).mean()
    assert (verified().policy, verified().decisions[0].score) == (None, pytest.approx(mean_cosine, abs=1e-6))


def test_a_one_photo_audit_lets_in_no_more_strangers_against_several_photos(tmp_path, people):
    path = tmp_path / "g.db"
    evenface.enroll(path, **photos_of(people, [0, 1, 2]), audit=audit_of(people, 1, 1, fmr=0.01))
    group = people.faces["group"].to_numpy()[::5]
    stranger, owner = np.nonzero((group[:, None] == group) & ~np.eye(80, dtype=bool))
    tried = people.photos[stranger].reshape(-1, people.photos.shape[2])
    result = evenface.verify(path, tried, faces={"person": people.ids[owner].repeat(5)})
    assert np.mean(list(map(bool, result.decisions))) <= 0.01


def log_audit(stranger_tries, **options):
    rng, genuine = np.random.default_rng(0), np.arange(400) < 200
    session = np.where(genuine, np.arange(400) // 2, np.arange(400) // stranger_tries)
    log = {"score": rng.normal(0.1 + 0.5 * genuine, 0.1), "label": genuine.astype(int), "session": session}
    return evenface.audit(pl.DataFrame(log), transaction="session", threshold=0.35, **options)


def test_a_log_is_deployed_only_if_a_gallery_can_do_as_it_did(tmp_path):
    path = tmp_path / "g.db"
    for enrolled in (None, 3):
        with refused("template-unknown", enrolled=enrolled):
            evenface.enroll(path, [1.0, 0], person="ada", audit=log_audit(2, enrolled=enrolled))
    with refused("strangers-had-one-try"):
        evenface.enroll(path, [1.0, 0], person="ada", audit=log_audit(1, enrolled=1))
    evenface.enroll(path, [1.0, 0], person="ada", audit=log_audit(2, enrolled=1))
    result = evenface.verify(path, [[0, 1.0], [1.0, 0]], person="ada")
    assert result and result.policy == Policy(1, 2) and "threshold-from-log" in codes(result)


def test_a_released_gallery_that_takes_a_policy_is_closed_to_its_release(tmp_path, people, audit):
    path = tmp_path / "g.db"
    evenface.enroll(path, people.photos[0, :3], person="ada")
    as_first_version(path)
    evenface.enroll(path, threshold=0.5)
    assert sql(path, "PRAGMA user_version") == [(1,)]
    evenface.enroll(path, audit=audit)
    assert sql(path, "PRAGMA user_version") == [(2,)]


def test_the_frozen_policy_is_enforced(cli, tmp_path):
    """Its ada enrolled the first two axes and bob the third, under two photos and two tries."""
    path = shutil.copy(FROZEN / "policy-v2.db", tmp_path)
    np.save(tmp_path / "new.npy", np.eye(8)[[0, 7]])
    result = json.loads(cli("verify", path, tmp_path / "new.npy", "--person", "ada", "--json").stdout)
    assert result["policy"] == {"enrolled": 2, "tries": 2}
    assert result["transactions"][0]["score"] == pytest.approx(0.5**0.5)
    assert evenface.enroll(path).too_few_photos == {"bob": 1}


@pytest.mark.slow
@pytest.mark.parametrize("encoder", ["sface", "facenet"])
def test_a_gallery_of_other_people_delivers_the_audited_rates(data, tmp_path, encoder):
    audit, outcomes = audited_and_deployed(data, encoder, tmp_path, galleries=3)
    fmr, fnmr = audit.overall.fmr, audit.overall.fnmr
    assert fmr.low <= outcomes.filter(genuine=False)["match"].mean() <= fmr.high
    assert fnmr.low <= 1 - outcomes.filter(genuine=True)["match"].mean() <= fnmr.high
