"""Pairs and labels as test kits keep them. Counts are checked against plain NumPy."""

import shlex

import numpy as np
import polars as pl
import pytest

import evenface
from tests.read.kinds import FACES, MATRIX, VECTORS
from tests.read.samples import read

THRESHOLD = 0.55
# Each person's first photo meets their second and third, and two strangers of their own group.
_FIRST = np.repeat(np.arange(0, 96, 4), 4)
ROWS = np.stack([_FIRST, (_FIRST + np.tile([1, 2, 9, 18], 24)) % 96], axis=1)
SAME = ROWS[:, 0] // 4 == ROWS[:, 1] // 4
SCORES = MATRIX[ROWS[:, 0], ROWS[:, 1]].astype(float)
PAIRS = pl.DataFrame({"face1": FACES["face"][ROWS[:, 0]], "face2": FACES["face"][ROWS[:, 1]], "label": SAME})
PAIRS = PAIRS.with_columns(pl.col("face1", "face2").str.replace(" ", "_"))
NAMED = FACES.with_columns(pl.col("face").str.replace(" ", "_"))
LOG = PAIRS.drop("label").with_columns(score=SCORES)


def expected(kept=slice(None)):
    same, accepted = SAME[kept], SCORES[kept] >= THRESHOLD
    return (accepted & ~same).sum(), (~same).sum(), (~accepted & same).sum(), same.sum()


def counts(result):
    rates = result.systems[0].operating_points[0].overall
    return rates.fmr.errors, rates.fmr.trials, rates.fnmr.errors, rates.fnmr.trials


def audit(*inputs, **options):
    return evenface.audit(*inputs, threshold=THRESHOLD, **options)


def refusal(*inputs, **options):
    with pytest.raises(evenface.InputError) as refused:
        read(*inputs, **options)
    return refused.value


def follow_remedy(cli, folder, *arguments):
    """Runs a command that is refused, and then the one that it prints."""
    refused = cli("audit", *arguments, "--threshold", str(THRESHOLD), "-o", "out", code=2, cwd=folder)
    cli(*shlex.split(refused.stderr.rpartition("run:")[2].replace("\\\n", ""))[1:], cwd=folder)
    return evenface.load(folder / "out" / "audit.json")


@pytest.mark.parametrize("form", ["npy", "text", "headed", "list"])
def test_interleaved_rows_need_no_faces(form, tmp_path):
    np.save(tmp_path / "vectors.npy", VECTORS[ROWS.ravel()])
    np.save(tmp_path / "npy.npy", SAME)
    (tmp_path / "text").write_text("".join(f"{int(each)}\r\n" for each in SAME))
    (tmp_path / "headed").write_text("issame\n" + "".join(f"{each}\n" for each in SAME))
    pairs = {"list": SAME.tolist(), "npy": tmp_path / "npy.npy"}.get(form, tmp_path / form)
    vectors = VECTORS[ROWS.ravel()] if form == "list" else tmp_path / "vectors.npy"
    (part,) = read(vectors, pairs=pairs).parts
    assert part.pairs.genuine.tolist() == SAME.tolist()
    assert part.pairs.face_rows.ravel().tolist() == list(range(192))
    assert part.pairs.person is None  # so a gate assumes that the pairs share people


def test_interleaved_rows_take_people_and_groups_from_a_table():
    vectors, faces = VECTORS[ROWS.ravel()], FACES[ROWS.ravel()]
    assert counts(audit(vectors, pairs=SAME)) == expected()
    north = (faces["site"] == "north").to_numpy().reshape(-1, 2).all(axis=1)
    for table in (faces, faces.drop("face"), faces.drop("person")):
        assert counts(audit(vectors, faces=table, pairs=SAME, where="site=north")) == expected(north)
    assert refusal(vectors, faces=faces, pairs=~SAME).code == "label-contradicts-people"
    assert refusal(vectors, pairs=SAME, group="site").code == "no-faces"


@pytest.mark.parametrize("labels", [SAME[1:], np.repeat(SAME, 2)])
def test_interleaved_rows_refuse_another_number_of_labels(labels):
    assert refusal(VECTORS[ROWS.ravel()], pairs=labels).code == "row-count"
    assert refusal(VECTORS[ROWS.ravel()], faces=FACES[ROWS.ravel()], pairs=labels).code == "row-count"


def write_key(folder, labels, *, label_first=False):
    key = PAIRS.with_columns(label=pl.Series(labels))
    key = key.select("label", "face1", "face2") if label_first else key
    key.write_csv(folder / "key.txt", separator=" ", include_header=False)
    return folder / "key.txt"


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [
        "tgt imp",
        "GEN IMP",
        "Client Impostor",
        "tgt non",
        "Y N",
        "t f",
        "+1 -1",
        "mate non-mate",
        "pos neg",
        "same diff",
        "genuine impostor",
    ],
)
@pytest.mark.parametrize("label_first", [False, True])
def test_the_usual_short_labels(words, label_first, tmp_path):
    labels = np.where(SAME, *words.split())
    key = write_key(tmp_path, labels, label_first=label_first)
    LOG.with_columns(label=labels).write_csv(tmp_path / "table.csv")
    for reading in (
        read(LOG, pairs=key),
        read(VECTORS, faces=NAMED, pairs=key),
        read(tmp_path / "table.csv"),
    ):
        assert reading.parts[0].pairs.genuine.tolist() == SAME.tolist()


def test_named_labels_replace_the_usual_ones_of_their_kind():
    table = LOG.with_columns(label=np.where(SAME, 2, 1))
    named = {"genuine_label": "2", "impostor_label": "1"}
    assert read(table, **named).parts[0].pairs.genuine.tolist() == SAME.tolist()
    third = table.with_columns(label=table["label"].clone().scatter(3, 0))
    assert (refusal(third, **named).code, refusal(third, **named).row) == ("not-a-label", 4)
    assert refusal(table, genuine_label="2", impostor_label="2").code == "conflicting-options"


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["table", "apart", "embeddings"])
@pytest.mark.parametrize("words", [("own", "other"), ("other", "own"), ("tgt", "imp")])
def test_the_command_for_unknown_labels_works(kind, words, cli, tmp_path):
    labels = np.where(SAME, *words).tolist()
    labels[5] = "unsure"
    write_key(tmp_path, labels)
    LOG.write_csv(tmp_path / "log.csv")
    LOG.with_columns(label=pl.Series(labels)).write_csv(tmp_path / "table.csv")
    NAMED.write_csv(tmp_path / "faces.csv")
    np.save(tmp_path / "vectors.npy", VECTORS)
    arguments = {
        "table": "table.csv",
        "apart": "log.csv --pairs key.txt",
        "embeddings": "vectors.npy --faces faces.csv --pairs key.txt",
    }
    result = follow_remedy(cli, tmp_path, *arguments[kind].split())
    assert counts(result) == expected(np.arange(96) != 5)
    assert [(each.reason, each.count) for each in result.left_out] == [("not-selected", 1)]
    assert counts(evenface.audit(config=tmp_path / "out" / "rerun.toml")) == counts(result)


@pytest.mark.parametrize("own_names_in_key", [False, True])
def test_where_sees_both_files_and_rows_are_joined_by_any_columns_of_names(own_names_in_key):
    names = {"face1": "enrolTempl", "face2": "verifTempl"}
    failed, late = np.arange(96) % 7 == 0, np.arange(96) % 5 == 0
    log = LOG.with_columns(score=np.where(failed, "FAIL", SCORES.astype(str)), code=7 * failed).rename(names)
    retried = log.filter(~failed).head(3).with_columns(score=pl.lit("0"), code=pl.lit(3, pl.Int64))
    key = PAIRS.with_columns(late=late).rename(names if own_names_in_key else {})
    log = pl.concat([retried, log]).sample(fraction=1, shuffle=True, seed=0)
    result = audit(log, pairs=key, where=["code=0", "late=false"])
    assert counts(result) == expected(~failed & ~late)
    assert [each.count for each in result.left_out] == [(failed | late).sum()]


def test_a_pair_that_the_log_lacks_stays_unscored_under_where():
    result = audit(LOG.with_columns(code=0)[2:], pairs=PAIRS, where="code=0")
    assert [(each.reason, each.genuine_pairs) for each in result.systems[0].account.set_aside] == [
        ("unscored", 2)
    ]


def test_a_column_of_both_files_must_agree_if_it_is_used():
    log, key = (
        LOG.with_columns(site=pl.lit("a")),
        PAIRS.with_columns(site=np.where(np.arange(96) == 9, "b", "A")),
    )
    for options in ({"where": "site=a"}, {"group": "site"}):
        error = refusal(log, pairs=key, **options)
        assert (error.code, error.row) == ("column-in-both-files", 10)
    assert len(read(log, pairs=key).parts[0].pairs) == 96


def test_a_swapped_pair_keeps_each_faces_group():
    sites = {f"group{side + 1}": FACES["site"][ROWS[:, side]] for side in (0, 1)}
    log = LOG.with_columns(**sites)
    swapped = log.rename({"face1": "face2", "face2": "face1", "group1": "group2", "group2": "group1"})
    one, other = (read(each, pairs=PAIRS).parts[0].pairs.group.codes for each in (log, swapped))
    assert np.array_equal(one, other)


EMBEDDED = (np.arange(96) >= 4) & (np.arange(96) % 16 != 1)  # one person is missing whole
COMPLETE = EMBEDDED[ROWS].all(axis=1)


@pytest.mark.parametrize(
    ("dropped", "options"),
    [((), {}), (("person",), {}), (("label",), {}), ((), {"where": "home!=nowhere"})],
)
def test_photos_that_were_not_embedded_leave_unscored_pairs(dropped, options):
    faces, pairs = NAMED.filter(EMBEDDED).drop(dropped, strict=False), PAIRS.drop(dropped, strict=False)
    given = {"faces": faces.drop("group"), "pairs": pairs, **options}
    assert refusal(VECTORS[EMBEDDED], **given).code == "unknown-face"
    result = audit(VECTORS[EMBEDDED], **given, allow_missing=True)
    assert counts(result) == expected(COMPLETE)
    (unscored,) = result.systems[0].account.set_aside
    assert unscored.genuine_pairs + unscored.impostor_pairs == (~COMPLETE).sum()
    assert unscored.genuine_pairs >= (SAME & ~COMPLETE).sum()


@pytest.mark.parametrize("figure", ["fnmr", "group_fnmr"])
def test_missing_photos_make_no_false_pass(figure):
    embedded = np.arange(96) % 4 != 1  # half of the genuine pairs
    given = {"faces": NAMED.filter(embedded), "threshold": 0.3, "gate": f"{figure}<=0.4"}
    assert evenface.audit(VECTORS[embedded], pairs=PAIRS.filter(embedded[ROWS].all(axis=1)), **given).gate
    gate = evenface.audit(VECTORS[embedded], pairs=PAIRS, allow_missing=True, **given).gate
    assert (gate.outcome, {check.cause for check in gate.checks}) == ("insufficient-evidence", {"unscored"})


def test_a_diagnosis_reads_the_quality_of_the_photos_that_were_embedded():
    given = {"faces": NAMED.filter(EMBEDDED), "pairs": PAIRS, "allow_missing": True, "quality": "age"}
    (policy,) = evenface.diagnose(VECTORS[EMBEDDED], threshold=THRESHOLD, **given).policies
    assert (policy.overall.fnmr.errors, policy.overall.fnmr.trials) == expected(COMPLETE)[2:]


def test_missing_photos_keep_their_pairs_under_roles():
    faces = NAMED.with_columns(role=np.where(np.arange(96) % 4 == 0, "reference", "probe")).filter(EMBEDDED)
    (part,) = read(VECTORS[EMBEDDED], faces=faces, pairs=PAIRS, roles="role", allow_missing=True).parts
    assert len(part.pairs) == 96


@pytest.mark.slow
def test_the_command_for_missing_photos_works(cli, tmp_path):
    np.save(tmp_path / "vectors.npy", VECTORS[EMBEDDED])
    NAMED.filter(EMBEDDED).write_csv(tmp_path / "faces.csv")
    PAIRS.write_csv(tmp_path / "pairs.csv")
    result = follow_remedy(cli, tmp_path, "vectors.npy", "--faces", "faces.csv", "--pairs", "pairs.csv")
    assert counts(result) == expected(COMPLETE)
    assert counts(evenface.audit(config=tmp_path / "out" / "rerun.toml")) == counts(result)
