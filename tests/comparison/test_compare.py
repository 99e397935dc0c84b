import json

import numpy as np
import polars as pl
import pytest

import evenface
from evenface.comparison import runs as compare_trials
from evenface.comparison.report import methods as compare_methods
from evenface.mitigate.methods import METHODS
from evenface.tour.population import pair_table, simulate_population
from tests.pages import HOSTILE, check_page

POPULATION = simulate_population(0, people=50, photos=3)
TWO = POPULATION.faces["group"].is_in(["asian_female", "white_male"]).to_numpy()
VECTORS = POPULATION.vectors[TWO]
NAMES = {"asian_female": HOSTILE[0], "white_male": HOSTILE[1]}
FACES = POPULATION.faces.filter(TWO).with_columns(pl.col("group").replace(NAMES))
OTHERS = FACES.with_columns(person="x" + pl.col("person"))


@pytest.fixture(autouse=True, scope="module")
def one_attacker():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compare_trials, "ATTACKERS", ("linear",))
        yield


@pytest.fixture(scope="module")
def result(one_attacker):
    return evenface.compare(VECTORS, FACES, method=["leace", "group-threshold", "cohort"], fmr=[0.1, 0.01])


def codes(result):
    return {finding.code: finding.severity for finding in result.findings}


def by_hand(vectors, target, same_group):
    """False matches and non-matches, with `vectors(fold)` as the embeddings of each fold."""
    person, group, fold = (FACES[name].to_numpy() for name in ("person", "group", "fold"))
    first, second = np.triu_indices(len(FACES), 1)
    kept = (fold[first] == fold[second]) & ((group[first] == group[second]) | (not same_group))
    first, second = first[kept], second[kept]
    genuine, fold, scores = person[first] == person[second], fold[first], np.zeros(len(first))
    for k in range(1, 6):
        x = vectors(k).astype(np.float64)
        x /= np.linalg.norm(x, axis=1, keepdims=True)
        scores[fold == k] = (x[first] * x[second]).sum(1)[fold == k]
    match = np.zeros(len(scores), bool)
    for k in range(1, 6):
        impostors = scores[(fold != k) & ~genuine]
        threshold = min(score for score in scores[fold != k] if (impostors >= score).mean() <= target)
        match[fold == k] = scores[fold == k] >= threshold
    return match, genuine


def test_counts_equal_a_brute_force_run_with_everything_held_out(result):
    fits = {
        k: evenface.fit(
            VECTORS[(FACES["fold"] != k).to_numpy()], FACES.filter(pl.col("fold") != k), method="leace"
        )
        for k in range(1, 6)
    }
    matches = []
    for method, vectors in zip(
        result.methods, (lambda k: VECTORS, lambda k: fits[k].mitigation.transform(VECTORS)), strict=False
    ):
        point = method.operating_points[0]
        for rates, same_group in ((point.all_impostors, False), (point.overall, True)):
            match, genuine = by_hand(vectors, 0.1, same_group)
            assert (rates.fmr.errors, rates.fmr.trials) == ((match & ~genuine).sum(), (~genuine).sum())
            assert (rates.fnmr.errors, rates.fnmr.trials) == ((~match & genuine).sum(), genuine.sum())
        matches.append(match)
    before, after = matches
    assert point.flips.impostor_fixed == (before & ~after & ~genuine).sum()
    assert point.flips.impostor_broken == (~before & after & ~genuine).sum()
    assert point.flips.impostor_fixed == sum(each.impostor_fixed for each in point.group_flips.values())


def test_examples_point_at_the_right_faces(result):
    examples = result.methods[1].examples
    assert examples
    for pair in examples:
        first, second = (FACES.row(row, named=True) for row in pair.face_rows)
        assert (first["person"] == second["person"], first["group"]) == (pair.genuine, pair.group)
        assert ((pair.margin_after >= 0) == pair.genuine) == pair.fixed


def test_only_a_method_on_vectors_changes_the_leak(result):
    baseline, leace, _, cohort = result.methods
    assert (cohort.leaks, cohort.leak_changes, cohort.evidence.hides) == (baseline.leaks, {}, ())
    assert leace.leak_changes["group"].high < 0
    assert leace.evidence.hides == ("group",)


def test_with_enough_people_a_method_that_closes_the_gap_is_named():
    many = simulate_population(0, people=200, photos=2)
    two = many.faces["group"].is_in(list(NAMES)).to_numpy()
    found = evenface.compare(
        many.vectors[two], many.faces.filter(two), method=["group-threshold", "cohort"], fmr=0.1
    )
    by_group = found.methods[1]
    assert by_group.evidence.evens_fmr
    assert by_group.evidence.most_cost > by_group.operating_points[0].change.fnmr.high
    assert found.recommendation.method == "cohort"
    assert "impostor attempts succeeded for asian_female" in found.summary()


def test_groups_that_are_equal_get_no_recommendation():
    shuffled = FACES.with_columns(group=(pl.col("person").rank("dense") % 2).cast(pl.String))
    found = evenface.compare(VECTORS, shuffled, method="cohort", fmr=0.1).recommendation
    assert (found.verdict, found.method) == ("none", None)


def test_the_report_is_sound_and_times_stay_out_of_the_json(result, tmp_path, browser):
    result.save(tmp_path)
    text = check_page(browser, tmp_path / "report.html")
    assert text.index("Verdict") < text.index("What cannot be concluded") < text.index("Fig. 9")
    assert result.recommendation.reason.splitlines()[0] in text
    assert HOSTILE[0] in text
    assert "'=1+1" in (tmp_path / "compare-groups.csv").read_text()
    assert pl.read_csv(tmp_path / "compare-times.csv")["method"].to_list()[0] == "leace"
    assert "seconds" not in (tmp_path / "compare.json").read_text()
    assert not any("sim00" in path.read_text() for path in tmp_path.iterdir())


def test_each_method_is_plotted_with_its_own_figures(result, monkeypatch):
    drawn = []
    monkeypatch.setattr(compare_methods, "scatter_chart", lambda _title, dots, *_scales: drawn.append(dots))
    compare_methods.trade_offs(result)
    points = {method.name: method.operating_points[result.headline] for method in result.methods}
    assert {name: (x, y) for name, x, y, _ in drawn[0]} == {
        name: (point.disparity["fmr_gini"], point.all_impostors.tpr) for name, point in points.items()
    }


@pytest.fixture(scope="module")
def pairs():
    table = pair_table(POPULATION)
    known = FACES["face"].to_list()
    return table.filter(pl.col("face1").is_in(known), pl.col("face2").is_in(known)).select(
        "face1", "face2", "fold"
    )


def test_fit_on_other_people_agrees_with_an_audit_of_the_listed_pairs(pairs, tmp_path):
    vectors, bare = VECTORS.copy(), FACES.select("face", "person")
    vectors[0] = np.nan
    found = evenface.compare(
        vectors, bare, group="group", method="leace", fmr=0.1, pairs=pairs, fit_on=VECTORS, fit_faces=OTHERS
    )
    fix = evenface.fit(VECTORS, OTHERS, method="leace")
    for method, mitigation in zip(found.methods, (None, fix), strict=True):
        audited = evenface.audit(vectors, faces=bare, pairs=pairs, fmr=0.1, mitigation=mitigation).systems[-1]
        assert method.accuracy == audited.accuracy
        held_out = audited.operating_points[0].policies["global"].overall
        assert method.operating_points[0].overall.fmr.errors == held_out.fmr.errors
        assert method.operating_points[0].overall.unscored > 0
    assert (found.recommendation.verdict, codes(found)["groups-for-fit-only"]) == ("none", "warning")
    found.save(tmp_path)


def test_listed_pairs_across_folds_are_left_out_and_counted(pairs):
    across = pl.DataFrame({"face1": FACES["face"][:-40], "face2": FACES["face"][40:]})
    listed = pl.concat([pairs.drop("fold"), across])
    found = evenface.compare(VECTORS, FACES, method="cohort", fmr=0.1, pairs=listed)
    left = int((FACES["fold"][:-40] != FACES["fold"][40:]).sum())
    rates = found.methods[1].operating_points[0].all_impostors
    assert rates.fmr.trials + rates.fnmr.trials == len(listed) - left
    assert codes(found)["pairs-across-folds"] == "warning"


def test_fitting_on_the_people_under_test_withholds_the_recommendation():
    found = evenface.compare(
        VECTORS, FACES, method="group-threshold", fmr=0.1, fit_on=VECTORS, fit_faces=FACES
    )
    assert (found.recommendation.method, codes(found)["fitted-people"]) == (None, "warning")


def test_one_photo_a_person_leaves_the_cost_unknown(monkeypatch, tmp_path):
    some = {name: METHODS[name] for name in ("faircal", "group-threshold")}
    monkeypatch.setattr("evenface.comparison.inputs.METHODS", some)
    found = evenface.compare(VECTORS[::3], FACES[::3], fmr=0.3)
    assert [method.name for method in found.methods] == ["none", "group-threshold"]
    assert found.methods[1].evidence.most_cost is None
    assert found.recommendation.verdict != "recommended"
    assert codes(found)["method-not-tried"] == "warning"
    found.save(tmp_path)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"method": "magic"}, "no method 'magic'"),
        ({"fmr": 5}, "target FMR is 5"),
        ({"fmr": float("nan")}, "target FMR is nan"),
        ({"group": "age"}, "no column 'age'"),
        ({"group": "person"}, "this is an id"),
        ({"fit_on": VECTORS}, "go together"),
        ({"fit_on": VECTORS[:, :9], "fit_faces": OTHERS}, "9 dimensions"),
    ],
)
def test_bad_options_are_refused(options, problem):
    with pytest.raises(evenface.InputError, match=problem):
        evenface.compare(VECTORS, FACES, **options)


def test_the_command_leads_with_the_recommendation_and_repeats(cli, tmp_path):
    np.save(tmp_path / "x.npy", VECTORS)
    FACES.with_columns(pl.col("fold") % 3).write_csv(tmp_path / "faces.csv")
    done = cli(
        "compare",
        "x.npy",
        "--faces",
        "faces.csv",
        "--method",
        "cohort",
        "--fmr",
        0.1,
        "-o",
        "out",
        cwd=tmp_path,
    )
    saved = json.loads((tmp_path / "out/compare.json").read_text())
    again = evenface.compare(tmp_path / "x.npy", tmp_path / "faces.csv", method="cohort", fmr=0.1).to_dict()
    assert done.stdout.startswith(saved["recommendation"]["reason"].splitlines()[0])
    assert saved["methods"][1]["operating_points"] == again["methods"][1]["operating_points"]
