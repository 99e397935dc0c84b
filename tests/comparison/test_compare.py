import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.preprocessing import FunctionTransformer

import evenface
from evenface.comparison import runs
from evenface.comparison.candidates import candidates_of
from evenface.comparison.report import methods as compare_methods
from evenface.comparison.report.verdict import doubt_about
from evenface.core.words import number, percent
from evenface.findings.comparison import (
    own_method_already_fitted,
    own_method_depends_on_batch,
    own_method_without_ungrouped_faces,
)
from evenface.mitigate.method import Fitted, Method
from evenface.mitigate.methods import METHODS
from evenface.options.mitigation import CompareOptions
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
        patch.setattr(runs, "ATTACKERS", ("linear",))
        yield


@pytest.fixture(scope="module")
def result(one_attacker):
    return evenface.compare(VECTORS, FACES, method=["leace", "group-threshold", "cohort"], fmr=[0.1, 0.01])


def codes(result):
    return {finding.code: finding.severity for finding in result.findings}


def finding(result, code):
    (found,) = (each for each in result.findings if each.code == code)
    return found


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
    check_examples(result)


def check_examples(result):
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
    assert "for asian_female. With it" in found.summary()


def test_groups_that_are_equal_get_no_recommendation():
    shuffled = FACES.with_columns(group=(pl.col("person").rank("dense") % 2).cast(pl.String))
    found = evenface.compare(VECTORS, shuffled, method="cohort", fmr=0.1).recommendation
    assert (found.verdict, found.method) == ("none", None)


def test_the_report_is_sound(result, tmp_path, browser):
    result.save(tmp_path)
    text = check_page(browser, tmp_path / "report.html")
    assert text.index("Verdict") < text.index("What cannot be concluded") < text.index("Fig. 9")
    assert result.recommendation.reason.splitlines()[0] in text
    assert HOSTILE[0] in text


def test_times_are_a_product_and_the_rest_is_made_from_the_json(result, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    result.save(first)
    assert "'=1+1" in (first / "compare-groups.csv").read_text()
    assert pl.read_csv(first / "compare-times.csv")["method"].to_list() == [
        "leace",
        "group-threshold",
        "cohort",
    ]
    assert "seconds" not in (first / "compare.json").read_text()
    assert not any("sim00" in path.read_text() for path in first.iterdir())
    evenface.load(first).save(second)
    assert not (second / "compare-times.csv").exists()
    page = (first / "report.html").read_text()
    assert (second / "report.html").read_text() == page
    assert result.next_command.command in page


def test_max_faces_caps_each_person_and_examples_keep_the_rows_of_the_input():
    found = evenface.compare(VECTORS, FACES, method="leace", fmr=0.1, max_faces=2)
    assert found.methods[0].operating_points[0].overall.fnmr.trials == found.people == 100
    assert found.methods[0].leaks["group"].faces == 200
    assert (codes(found)["faces-capped"], found.provenance.options["max_faces"]) == ("info", 2)
    check_examples(found)


def test_the_other_face_options_take_effect():
    vectors, faces = np.r_[VECTORS, VECTORS[:1]], pl.concat([FACES, FACES[:1]])
    role = pl.when(pl.col("person").is_first_distinct()).then(pl.lit("reference")).otherwise(pl.lit("probe"))
    options = {"people": FACES.select("person", "group").unique(), "drop_repeats": True, "roles": "role"}
    faces = faces.select("face", "person", role=role)
    found = evenface.compare(vectors, faces, method="cohort", fmr=0.1, **options)
    point = found.methods[0].operating_points[0]
    assert (set(point.groups), point.overall.fnmr.trials) == (set(HOSTILE[:2]), 200)
    assert "roles-not-used" not in codes(found)


def test_a_warning_is_kept_for_each_method_that_raised_it(monkeypatch):
    warnings = (own_method_already_fitted(), own_method_depends_on_batch(fitted_faces=1))
    notes = (*warnings, own_method_without_ungrouped_faces())
    method = Method(lambda _: Fitted({}, findings=notes), {}, "nothing", lambda _, x: x, takes_budget=True)
    for name in ("one", "two"):
        monkeypatch.setitem(METHODS, name, replace(method, takes_budget=name == "two"))
    found = evenface.compare(VECTORS, FACES, method=["one", "two"], budget=[0.1, 0.2], fmr=0.1)
    said = [(each.code, each.fields["in_fit_of"]) for each in found.findings if "in_fit_of" in each.fields]
    labels = [each.label for each in found.methods[1:]]
    expected = [(each.code, label) for each in warnings for label in labels]
    assert sorted(said) == sorted([*expected, ("own-method-no-group", "one")])


def test_the_first_lines_give_the_worst_groups_refusals_and_the_gap_both_ways(result):
    before = [each.fnmr.value for each in result.methods[0].operating_points[0].groups.values()]
    lines = " ".join(result.summary().splitlines()[:3])
    told = []
    for method in result.methods[1:]:
        point = method.operating_points[0]
        after = [each.fnmr.value for each in point.groups.values()]
        assert point.change.worst_fnmr.value == pytest.approx(max(after) - max(before))
        assert point.change.fnmr_span.value == pytest.approx(np.ptp(after) - np.ptp(before))
        wider = (
            np.ptp(after) > np.ptp(before) + 1e-9
            or max(after) * min(before) > max(before) * min(after) + 1e-9
        )
        assert method.evidence.widens_fnmr_gap == wider
        figures = [(percent(max(each)), number(100 * np.ptp(each))) for each in (before, after)]
        told.append(all(figure in lines for pair in figures for figure in pair))
    assert any(told)
    assert [each.holds_faces for each in result.methods[1:]] == [False, False, True]
    assert {"worst_fnmr_change_low", "fnmr_span_change_high"} <= set(result.to_frame("methods").columns)


def test_hubness_is_tried_by_default():
    assert "hubness" in [each.name for each in candidates_of(CompareOptions.of(embeddings=VECTORS))]


def test_rename_reaches_a_group_called_0_and_is_saved(tmp_path):
    small = pl.col("person").rank("dense") <= 3
    faces = FACES.with_columns(group=pl.when(small).then(pl.lit("0")).otherwise("group"))
    faces = faces.with_columns(pl.when(pl.col("person") != FACES["person"][-1]).then(pl.col("group")))
    found = evenface.compare(VECTORS, faces, method="cohort", fmr=0.1, rename={"0": "Zero"})
    assert "--" not in finding(found, "no-group").message  # an audit's flags are no use here
    assert finding(found, "group-not-probed").fields["groups"] == ["0"]
    (tmp_path / "compare.json").write_text(found.to_json())
    worded = evenface.load(tmp_path)._in_words()
    assert finding(worded, "group-not-probed").fields["groups"] == ["Zero"]
    assert "Zero" in worded.methods[0].operating_points[0].groups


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
    assert finding(found, "groups-for-fit-only").fields["column"] == "group"
    assert "--" not in finding(found, "unscored").message  # an audit's flags are no use here
    found.save(tmp_path)


def test_listed_pairs_across_folds_are_left_out_and_counted(pairs):
    across = pl.DataFrame({"face1": FACES["face"][:-40], "face2": FACES["face"][40:]})
    listed = pl.concat([pairs.drop("fold"), across])
    found = evenface.compare(VECTORS, FACES, method="cohort", fmr=0.1, pairs=listed)
    left = int((FACES["fold"][:-40] != FACES["fold"][40:]).sum())
    rates = found.methods[1].operating_points[0].all_impostors
    assert rates.fmr.trials + rates.fnmr.trials == len(listed) - left
    assert codes(found)["pairs-across-folds"] == "warning"
    assert finding(found, "pairs-across-folds").fields == {"left_out": left, "pairs": len(listed)}


def test_fitting_on_the_people_under_test_withholds_the_recommendation():
    found = evenface.compare(
        VECTORS, FACES, method="group-threshold", fmr=0.1, fit_on=VECTORS, fit_faces=FACES
    )
    assert (found.recommendation.method, codes(found)["fitted-people"]) == (None, "warning")
    assert found.recommendation.reason == doubt_about(found.findings) == found.summary().splitlines()[0]


def test_findings_say_whether_they_come_from_a_fit_or_from_the_data_to_fit_on():
    others = pl.concat([FACES[:3], OTHERS[3:], OTHERS[-1:]])
    others = others.with_columns(pl.when(pl.col("person") != OTHERS["person"][9]).then(pl.col("group")))
    fit_on = {"fit_on": np.r_[VECTORS, VECTORS[-1:]], "fit_faces": others}
    found = evenface.compare(VECTORS, FACES, method={"same": FunctionTransformer()}, fmr=0.1, **fit_on)
    assert finding(found, "self-pairs").fields["in_data_to_fit_on"]
    assert finding(found, "own-method-no-group").fields == {"in_fit_of": "same"}
    assert finding(found, "fitted-people").fields == {"shared": 1, "people": 100}
    assert doubt_about(found.findings) is None


def test_one_photo_a_person_leaves_the_cost_unknown(monkeypatch, tmp_path):
    some = {name: METHODS[name] for name in ("faircal", "group-threshold")}
    monkeypatch.setattr("evenface.comparison.candidates.METHODS", some)
    found = evenface.compare(VECTORS[::3], FACES[::3], fmr=0.3)
    assert [method.name for method in found.methods] == ["none", "group-threshold"]
    assert found.methods[1].evidence.most_cost is None
    assert found.recommendation.verdict != "recommended"
    assert codes(found)["method-not-tried"] == "warning"
    assert finding(found, "method-not-tried").fields["method"] == "faircal"
    found.save(tmp_path)


@pytest.mark.parametrize(
    ("options", "code", "fields"),
    [
        ({"method": "magic"}, "no-method", {"method": "magic"}),
        ({"fmr": 5}, "bad-option", {"option": "fmr"}),
        ({"fmr": float("nan")}, "bad-option", {"option": "fmr"}),
        ({"group": "age"}, "no-column", {"name": "age"}),
        ({"fit_on": VECTORS}, "fit-options-apart", {}),
        ({"fit_faces": OTHERS}, "fit-options-apart", {}),
        ({"fit_on": VECTORS[:, :9], "fit_faces": OTHERS}, "wrong-dimension", {"dimension": 9}),
    ],
)
def test_bad_options_are_refused(options, code, fields):
    with pytest.raises(evenface.InputError) as refused:
        evenface.compare(VECTORS, FACES, **options)
    assert refused.value.code == code
    assert fields.items() <= refused.value.fields.items()


def test_an_id_is_no_group():
    with pytest.raises(evenface.InputError) as refused:
        evenface.compare(VECTORS, FACES, group="person")
    assert refused.value.column == "person"


def test_the_command_leads_with_the_recommendation_and_repeats(cli, tmp_path):
    np.save(tmp_path / "x.npy", VECTORS)
    FACES.with_columns(pl.col("fold") % 3).write_csv(tmp_path / "faces.csv")
    command = "compare x.npy --faces faces.csv --method cohort --fmr 0.1"
    done = cli(*command.split(), "-o", "out", cwd=tmp_path)
    saved = json.loads((tmp_path / "out/compare.json").read_text())
    again = evenface.compare(tmp_path / "x.npy", tmp_path / "faces.csv", method="cohort", fmr=0.1).to_dict()
    assert done.stdout.startswith(saved["recommendation"]["reason"].splitlines()[0])
    assert saved["methods"][1]["operating_points"] == again["methods"][1]["operating_points"]
    assert "cohort (scores)" in done.stdout
    assert "Who pays" in cli(*command.split(), "--verbose", cwd=tmp_path).stdout
