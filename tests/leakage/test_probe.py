import json

import numpy as np
import polars as pl
import pytest

import evenface
from evenface.leakage.attackers import ATTACKERS
from evenface.mitigate.kernels import KERNELS
from evenface.tour.population import simulate_population
from tests.pages import HOSTILE, check_page

POPULATION = simulate_population(0, people=15, photos=2)
VECTORS = POPULATION.vectors[:, :48].copy()
FACES = POPULATION.faces.with_columns(fold=pl.col("person").rank("dense") % 3)
COMMAND = ("probe", "x.npy", "--faces", "faces.csv", "--group", "gender")
NETWORKS = {name: ATTACKERS[name] for name in ("mlp", "paper-mlp")}


def codes(result):
    return {finding.code: finding.severity for finding in result.findings}


def finding(result, code):
    (found,) = (each for each in result.findings if each.code == code)
    return found


@pytest.fixture(autouse=True, scope="module")
def no_networks():
    """The networks are tested elsewhere. Where only the plan matters, the linear attacker stands in."""
    with pytest.MonkeyPatch.context() as patch:
        for name in NETWORKS:
            patch.setitem(ATTACKERS, name, ATTACKERS["linear"])
        yield


@pytest.fixture(scope="module")
def mitigated(no_networks):
    """Gender is written plainly into the vectors, and LEACE is fitted on the people of two given folds."""
    vectors = VECTORS.copy()
    vectors[:, 0] += (FACES["gender"] == "male").to_numpy() - 0.5
    vectors[3] = np.nan
    faces = FACES.with_columns(gender=pl.col("gender").replace({"male": HOSTILE[0], "female": HOSTILE[1]}))
    fitted = (POPULATION.faces["fold"] <= 2).to_numpy()
    fix = evenface.fit(vectors[fitted], faces.filter(fitted), group="gender", method="leace")
    return evenface.probe(vectors, faces, group="gender", mitigation=fix)


def test_a_mitigation_is_tested_only_on_people_it_did_not_see(mitigated):
    gender = mitigated.attributes["gender"]
    assert gender.leak.people == gender.before.people == {HOSTILE[0]: 36, HOSTILE[1]: 36}
    assert {attack.trained_on for attack in gender.leak.attacks} == {"new", "fitted", "both"}
    of_fitted = len(ATTACKERS) - 1  # the paper's network learns only from new people
    assert len(gender.leak.attacks) == 2 * (len(ATTACKERS) + of_fitted + len(KERNELS))
    assert gender.before.accuracy.value > 0.98
    assert gender.change.value == pytest.approx(gender.leak.accuracy.value - gender.before.accuracy.value)
    assert gender.change.value < -0.1
    assert (codes(mitigated)["fitted-people"], codes(mitigated)["faces-not-used"]) == ("info", "info")
    assert finding(mitigated, "fitted-people").fields == {"fitted": 48, "tested": 72}


@pytest.mark.parametrize(("blanks", "classes"), [(0, {8}), (3, {2, 4, 8})])
def test_networks_learn_the_crossing_alone_unless_it_lacks_some_faces(monkeypatch, blanks, classes):
    learnt = set()

    def network(training):
        learnt.add(training.classes)
        return ATTACKERS["linear"](training)

    monkeypatch.setitem(ATTACKERS, "paper-mlp", network)
    vectors = VECTORS.copy()
    vectors[:, 0] += 4 * (FACES["gender"] == "male").to_numpy() - 2
    known = pl.int_range(pl.len()) >= blanks
    faces = FACES.with_columns(
        ethnicity=pl.when(known).then("ethnicity"), gender=pl.when(known.reverse()).then("gender")
    )
    found = evenface.probe(vectors, faces, group=["gender", "ethnicity"]).attributes
    assert learnt == classes
    assert found["gender"].confusion.shares["male"]["male"] > 0.99
    assert found["gender"].confusion.shares["female"]["female"] > 0.99


def test_after_a_mitigation_networks_learn_each_attribute(monkeypatch):
    learnt = set()

    def network(training):
        learnt.add(training.classes)
        return ATTACKERS["linear"](training)

    monkeypatch.setitem(ATTACKERS, "paper-mlp", network)
    fitted, group = (POPULATION.faces["fold"] <= 2).to_numpy(), ["gender", "ethnicity"]
    fix = evenface.fit(VECTORS[fitted], FACES.filter(fitted), group=group, method="leace")
    evenface.probe(VECTORS, FACES, group=group, mitigation=fix)
    assert learnt == {2, 4, 8}


def test_the_report_is_sound_and_names_stay_text(mitigated, tmp_path, browser):
    mitigated.save(tmp_path)
    text = check_page(browser, tmp_path / "report.html")
    assert text.index("Verdict") < text.index("What cannot be concluded") < text.index("Table IV")
    assert f"{mitigated.attributes['gender'].leak.accuracy.value:.2%}" in text
    assert HOSTILE[0] in text


def test_the_saved_files_name_nobody_and_the_page_is_made_from_the_json(mitigated, tmp_path):
    mitigated.save(tmp_path)
    assert "'=1+1" in (tmp_path / "probe-confusion.csv").read_text()
    assert pl.read_csv(tmp_path / "probe-leaks.csv")["embeddings"].to_list() == ["original", "mitigated"]
    assert not any("sim00" in path.read_text() for path in tmp_path.iterdir())
    page = (tmp_path / "report.html").read_text()
    assert evenface.load(tmp_path)._documents()["report.html"] == page
    assert mitigated.next_command.command in page


def test_max_faces_caps_each_person():
    three = simulate_population(0, people=6, photos=3)
    result = evenface.probe(three.vectors[:, :48], three.faces, group="gender", max_faces=2)
    assert result.attributes["gender"].leak.faces == 2 * 48
    assert (codes(result)["faces-capped"], result.provenance.options["max_faces"]) == ("info", 2)


def test_the_other_face_options_take_effect_or_say_that_they_do_not():
    vectors, faces = np.r_[VECTORS, VECTORS[:1]], pl.concat([FACES, FACES[:1]])
    role = pl.when(pl.col("person").is_first_distinct()).then(pl.lit("reference")).otherwise(pl.lit("probe"))
    options = {"people": FACES.select("person", "gender").unique(), "drop_repeats": True, "roles": "role"}
    result = evenface.probe(vectors, faces.select("face", "person", role=role), group="gender", **options)
    assert result.attributes["gender"].leak.faces == len(FACES)
    assert codes(result)["roles-not-used"] == "info"


def test_probes_each_attribute_and_their_crossing():
    result = evenface.probe(VECTORS, FACES.to_pandas(), group=["gender", "ethnicity"])
    chances = {name: each.leak.chance for name, each in result.attributes.items()}
    assert chances == {"gender": 1 / 2, "ethnicity": 1 / 4, "gender/ethnicity": 1 / 8}
    assert result.folds == 3
    assert result.attributes["ethnicity"].leak.above_chance
    assert result.summary().startswith("The embeddings reveal")


def test_a_mitigation_is_not_judged_where_it_was_fitted_on_everyone():
    fix = evenface.fit(VECTORS, FACES, method="leace")
    result = evenface.probe(VECTORS, FACES, mitigation=fix)
    assert codes(result)["fitted-people"] == "warning"
    assert result.attributes == evenface.probe(VECTORS, FACES).attributes
    assert "reduces leakage" not in result.summary()
    strangers = FACES.with_columns(person="x" + pl.col("person"))
    assert "no-fitted-attacker" in codes(evenface.probe(VECTORS, strangers, mitigation=fix))


def test_a_method_on_scores_hides_nothing():
    result = evenface.probe(VECTORS, FACES, mitigation=evenface.fit(VECTORS, FACES, method="cohort"))
    assert result.attributes["group"].leak == evenface.probe(VECTORS, FACES).attributes["group"].leak
    assert codes(result)["embeddings-unchanged"] == "warning"


@pytest.mark.parametrize(
    ("fold", "fault"),
    [
        (pl.int_range(pl.len()) % 5, "shared-people"),
        (pl.col("group").rank("dense") % 4, "confined-group"),
        (pl.lit(1), "count"),
    ],
)
def test_folds_that_cannot_hold_people_out_are_redrawn(fold, fault):
    result = evenface.probe(VECTORS, FACES.with_columns(fold=fold))
    assert (result.folds, codes(result)["folds-redrawn"]) == (5, "warning")
    assert finding(result, "folds-redrawn").fields["fault"] == fault


def test_large_input_is_thinned_and_says_so(monkeypatch):
    monkeypatch.setattr("evenface.leakage.held_out.FACES_A_PERSON", 1)
    monkeypatch.setattr("evenface.leakage.held_out.MOST_FACES", 80)
    result = evenface.probe(VECTORS, FACES.drop("fold"))
    leak = result.attributes["group"].leak
    assert (leak.faces, set(leak.people.values())) == (80, {10})
    assert {"faces-capped", "people-sampled"} <= set(codes(result))


@pytest.mark.parametrize(
    ("vectors", "faces", "code"),
    [
        (VECTORS, FACES.drop("group"), "no-groups"),
        (VECTORS[:34], FACES[:34], "nothing-to-probe"),
        (VECTORS * np.nan, FACES, "nothing-to-probe"),
    ],
)
def test_refuses_what_cannot_be_probed(vectors, faces, code):
    with pytest.raises(evenface.InputError) as refused:
        evenface.probe(vectors, faces)
    assert refused.value.code == code


@pytest.fixture
def files(tmp_path):
    np.save(tmp_path / "x.npy", VECTORS)
    FACES.write_csv(tmp_path / "faces.csv")
    return tmp_path


def test_the_command_prints_a_short_answer_or_the_detail(cli, files):
    short, detail = (cli(*COMMAND, *more, cwd=files).stdout for more in ([], ["--verbose"]))
    assert "95% interval" in short and "evenface compare x.npy" in short
    assert "120 people" in detail and "120 people" not in short


@pytest.mark.slow
def test_the_command_gives_the_same_json_as_the_function(cli_process, files, monkeypatch):
    for name, network in NETWORKS.items():
        monkeypatch.setitem(ATTACKERS, name, network)
    done = cli_process(*COMMAND, "--json", "--seed", 3, cwd=files)
    monkeypatch.chdir(files)
    again = evenface.probe("x.npy", "faces.csv", group="gender", seed=3)
    assert json.loads(done.stdout) == again.to_dict()
    assert sorted(path.name for path in files.iterdir()) == ["faces.csv", "x.npy"]
