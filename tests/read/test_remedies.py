"""Each remedy that names a flag or prints a command is followed, and gives the counts of an oracle."""

import ast
import json
import shlex
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import pytest

import evenface
from evenface import InputError
from tests.read.samples import read

SOURCE = Path(evenface.__file__).parent
THRESHOLD = 0.3

# Simulated: 12 people with 4 faces each, all their genuine pairs, and as many impostor pairs.
_rng = np.random.default_rng(0)
WHO = np.repeat(np.arange(12), 4)
VECTORS = (_rng.normal(size=(12, 16))[WHO] + 0.8 * _rng.normal(size=(48, 16))).astype(np.float32)
WHOLE = np.round(20 * VECTORS).astype(np.int8)
VECTORS = (WHOLE / np.linalg.norm(WHOLE, axis=1, keepdims=True)).astype(np.float32)
MATRIX = VECTORS @ VECTORS.T
ALL = np.transpose(np.triu_indices(48, 1))
_same = WHO[ALL[:, 0]] == WHO[ALL[:, 1]]
LISTED = _rng.permutation(np.concatenate([ALL[_same], _rng.permutation(ALL[~_same])[:72]]))
SAME, SCORES = WHO[LISTED[:, 0]] == WHO[LISTED[:, 1]], MATRIX[tuple(LISTED.T)].astype(float)
FACES = pl.DataFrame(
    {
        "face": [f"p{who}_{row}.jpg" for row, who in enumerate(WHO)],
        "person": [f"p{who}" for who in WHO],
        "group": "all",
    }
)
TABLE = pl.DataFrame(
    {f"{name}{side + 1}": FACES[name][LISTED[:, side]] for name in ("face", "person") for side in (0, 1)}
).with_columns(label=SAME.astype(int), score=SCORES)
BARE, LIST = TABLE.select("label", "score"), TABLE.select("face1", "face2", "label")
LOG, DECISION = TABLE.select("face1", "face2", "score"), (SCORES >= THRESHOLD).astype(int)
COMBINED = FACES.hstack(pl.DataFrame(VECTORS, [f"e{each}" for each in range(16)], orient="row"))
RECORDS = FACES.with_columns(embedding=VECTORS).to_dicts()
BUT_FIRST, BUT_FACE_0 = LISTED[1:], LISTED[(LISTED != 0).all(axis=1)]
FILES = {"t.csv": TABLE, "v.npy": VECTORS, "f.csv": FACES, "p.csv": LIST, "log.csv": LOG}


def first_is(table, column, cell):
    return table.with_columns(table[column].cast(pl.String).clone().scatter(0, cell))


def renamed_person(name):
    return COMBINED.with_columns(pl.col("person").replace("p0", name))


def with_total(word):
    total = COMBINED.select(pl.col(pl.Float32).sum()).with_columns(person=pl.lit(word))
    return pl.concat([COMBINED, total], how="diagonal")


def database(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        for name, rows in (("new", BARE), ("old", BARE.head(9))):
            connection.execute(f"create table {name} (label, score)")
            connection.executemany(f"insert into {name} values (?, ?)", rows.rows())


def saved_splits(path):
    """Writes what Hugging Face's `save_to_disk` does, with a stale cache beside the data."""
    for split, table in (("test", pl.DataFrame(RECORDS)), ("train", pl.DataFrame(RECORDS[:8]))):
        (path / split).mkdir(parents=True)
        (path / split / "state.json").write_text("{}")
        table.write_ipc_stream(path / split / "cache-0a.arrow")
        for shard in (0, 1):
            table.slice(30 * shard, 30).write_ipc_stream(path / split / f"data-0000{shard}-of-00002.arrow")
    (path / "dataset_dict.json").write_text('{"splits": ["test", "train"]}')


def lines(values):
    return "".join(f"{value}\n" for value in values)


class Case(NamedTuple):
    """A command that is refused with `code`, and the `files` that differ from the usual ones.

    `remedy` has the flags to add, or after a `-` to leave out, or after `=` a whole command. Where it is a
    function's name, that function suggests the command, which is run as printed. `pairs` are those to count.
    """

    code: str
    command: str
    files: dict
    remedy: str
    pairs: np.ndarray = LISTED


T, E = "t.csv", "v.npy --faces f.csv"
LISTS = {"g.txt": lines(SCORES[SAME]), "i.txt": lines(SCORES[~SAME])}
FROM_R = {T: first_is(TABLE, "score", "NA").with_columns(sex=pl.Series(["NA"] + ["f"] * 143))}
INTERLEAVED = {"v.npy": VECTORS[LISTED.ravel()], "same.npy": SAME, "f.csv": FACES[LISTED.ravel()]}
DECIDED = {T: TABLE.drop("label").with_columns(is_match=DECISION)}
TWO_VECTORS = {"c.jsonl": lines(json.dumps(each | {"vector": each["embedding"][::-1]}) for each in RECORDS)}
AS_BYTES = FACES.with_columns(embedding=pl.Series([each.tobytes() for each in WHOLE]))
RETRIED = pl.concat(
    [
        LOG.with_columns(pl.lit("last").alias("try")),
        LOG.head(3).with_columns(pl.lit("first").alias("try"), score=0.0),
    ]
)
DAYS = pl.concat([TABLE, TABLE]).with_columns(time=pl.date(2026, 1, 1) + pl.duration(days=pl.int_range(288)))
AS_TEXT = LIST.write_csv(include_header=False, separator=" ")
INFINITE = MATRIX.copy()
INFINITE[[0, 1], [1, 0]] = np.inf
NAMED_MATRIX = pl.DataFrame(MATRIX, FACES["face"].to_list(), orient="row").insert_column(0, FACES["face"])
TWICE = np.tile(LISTED, (2, 1))

PRINTED = [
    Case("not-a-label", T, {T: TABLE.with_columns(label=np.where(SAME, "own", "other"))}, "checked_reading"),
    Case("not-a-label", T, {T: first_is(TABLE, "label", "unsure")}, "_refusal", BUT_FIRST),
    Case("wrong-direction", T, {T: BARE.with_columns(score=2 * THRESHOLD - SCORES)}, "_wrong_way"),
    Case(
        "unknown-face",
        f"{E} --pairs p.csv",
        {"v.npy": VECTORS[1:], "f.csv": FACES[1:]},
        "face_rows",
        BUT_FACE_0,
    ),
    Case("blank-cell", T, {T: first_is(TABLE.with_columns(fold=1), "fold", "NA")}, "finished", BUT_FIRST),
    Case("label-is-decision", T, DECIDED, "check_label"),
    Case("two-labels", T, {T: BARE.with_columns(label=DECISION, truth=SAME)}, "_two_labels"),
    Case(
        "doubtful-scores", T, {T: BARE.with_columns(score=_rng.random(144), v2=SCORES)}, "check_scores_taken"
    ),
    Case("no-column", T, {T: BARE.rename({"label": "is_the_truth"})}, "_no_truth"),
    Case("scores-or-embeddings", E, {"v.npy": MATRIX}, "refuse_if_scores", ALL),
    Case("blank-cell", T, {T: first_is(TABLE, "person2", "\\N")}, "refuse_nobody", BUT_FIRST),
    Case("null-person", "c.csv", {"c.csv": renamed_person("Na")}, "refuse_nobody", ALL),
    Case("null-person", "c.csv", {"c.csv": renamed_person("Sum")}, "refuse_nobody", ALL),
    Case("null-person", "c.csv", {"c.csv": with_total("Total")}, "refuse_nobody", ALL),
    Case("null-person", "c.csv", {"c.csv": with_total("Mean")}, "refuse_nobody", ALL),
    Case("null-or-group", f"{T} --group sex", FROM_R, "refuse_doubtful_na", BUT_FIRST),
    Case(
        "label-count",
        "v.npy --faces f.txt",
        {"f.txt": lines(["wer", *FACES["person"]])},
        "_below_header",
        ALL,
    ),
    Case("several-tables", "s.db", {"s.db": database}, "choose_part"),
    Case("ambiguous-bytes", "c.parquet", {"c.parquet": AS_BYTES.write_parquet}, "type_of_bytes", ALL),
]
IN_WORDS = [
    Case(
        "no-column",
        "c.csv --faces f.csv",
        {"c.csv": COMBINED.drop("group"), "f.csv": FACES.drop("person")},
        "=c.csv --people f.csv",
        ALL,
    ),
    Case("conflicting-rows", "log.csv --pairs p.csv", {"log.csv": RETRIED}, "--where try=last"),
    Case("no-faces", "v.npy", {}, "--faces f.csv", ALL),
    Case("no-faces", "v.npy --pairs same.npy --max-faces 99", INTERLEAVED, "--faces f.csv"),
    Case("no-faces", "v.npy --pairs same.npy --group group", INTERLEAVED, "--faces f.csv"),
    Case("no-faces", "m.npy --format matrix", {"m.npy": MATRIX}, "--faces f.csv", ALL),
    Case("no-column", E, {"f.csv": FACES.rename({"person": "wer"})}, "--map person=wer", ALL),
    Case("no-column", E, {"f.csv": FACES.drop("person")}, "--person-from (p.+)_", ALL),
    Case(
        "no-column",
        f"{E} --person-from (p.+)_",
        {"f.csv": FACES.select("group", bild="face")},
        "--map face=bild",
        ALL,
    ),
    Case("no-column", T, {T: LOG}, "--person-from (p.+)_"),
    Case("no-column", T, {T: LOG}, "--pairs p.csv"),
    Case(
        "no-column",
        T,
        {T: TABLE.select("score", x="person1", y="person2")},
        "--map person1=x --map person2=y",
    ),
    Case(
        "no-column",
        f"{T} --person-from (p.+)_",
        {T: TABLE.select("score", x="face1", y="face2")},
        "--map face1=x --map face2=y",
    ),
    Case("no-column", f"{T} --group sex", {"s.csv": FACES.select("person", sex="group")}, "--people s.csv"),
    Case(
        "no-score-column",
        T,
        {
            T: BARE.with_columns(pl.struct(s="score").struct.json_encode().alias("score")).rename(
                {"score": "r"}
            )
        },
        "--score r.s",
    ),
    Case(
        "no-header",
        T,
        {T: BARE.select("score", "label").write_csv(include_header=False)},
        "--columns score,label",
    ),
    Case("not-a-number", T, {T: first_is(TABLE, "score", "timeout")}, "--no-score timeout", BUT_FIRST),
    Case(
        "not-a-label",
        T,
        {T: BARE.with_columns(label=np.where(SAME, "x", "z"))},
        "--genuine-label x --impostor-label z",
    ),
    Case("label-contradicts-people", T, {T: TABLE.with_columns(label=DECISION)}, "--map label="),
    Case("null-person", "c.csv", {"c.csv": renamed_person("None")}, "--not-null None", ALL),
    Case("null-or-group", f"{T} --group sex", FROM_R, "--not-null NA", BUT_FIRST),
    Case("ambiguous-vectors", "c.jsonl", TWO_VECTORS, "--map embedding=vector", ALL),
    Case("too-many-groups", f"{T} --group time", {T: DAYS}, "--bands time=month", TWICE),
    Case("too-many-groups", f"{T} --bands time=day", {T: DAYS}, f"={T} --bands time=week", TWICE),
    Case("several-tables", "saved", {"saved": saved_splits}, "=saved/test", ALL),
    Case("no-such-table", f"{T}#pairs", {}, f"={T}"),
    Case("not-embeddings", f"{T} --faces f.csv", {}, "- --faces f.csv"),
    Case(
        "bad-input",
        f"{T} --metric euclidean",
        {T: BARE.with_columns(score=2 * THRESHOLD - SCORES)},
        f"={T} --distance",
    ),
    Case("conflicting-options", f"{T} --allow-missing", {}, "- --allow-missing"),
    Case("conflicting-options", f"{E} --genuine-label x", {}, "- --genuine-label x", ALL),
    Case("conflicting-options", f"{E} --map embedding=x", {}, "- --map embedding=x", ALL),
    Case("conflicting-options", f"{E} --transaction x", {}, "- --transaction x", ALL),
    Case("conflicting-options", f"{E} --no-score 9", {"v.npy": MATRIX}, "--format matrix", ALL),
    Case("conflicting-options", f"{E} --format matrix --score x", {"v.npy": MATRIX}, "- --score x", ALL),
    Case("conflicting-options", "t.json --columns a,b", {"t.json": BARE.write_json()}, "- --columns a,b"),
    Case("conflicting-options", "--genuine g.txt --impostor i.txt --where a=b", LISTS, "- --where a=b"),
    Case("conflicting-options", "--genuine g.txt --impostor i.txt --people f.csv", LISTS, "- --people f.csv"),
    Case(
        "no-face-names",
        f"{E} --pairs p.csv",
        {"f.csv": FACES.drop("face"), "named.csv": FACES},
        "=v.npy --faces named.csv --pairs p.csv",
    ),
    Case(
        "row-count",
        "log.csv --pairs p.csv",
        {"log.csv": LOG.select("score")[1:], "all.csv": LOG.select("score")},
        "=all.csv --pairs p.csv",
    ),
    Case("needs-embeddings", f"{T} --mitigation m.safetensors", {}, f"={E}", ALL),
    Case(
        "labels-all-differ",
        "v.npy --faces f.txt",
        {"f.txt": lines(FACES["face"].str.strip_suffix(".jpg"))},
        "--person-from (p.+)_",
        ALL,
    ),
    Case("no-person-in-name", f"{E} --person-from (zz)", {}, f"={E} --person-from ^([^_]+)_", ALL),
    Case("not-embeddings", "c.csv --faces f.csv", {"c.csv": TABLE}, "- --faces f.csv"),
    Case(
        "ambiguous-vectors",
        "v.npz --faces f.csv",
        {"v.npz": lambda path: np.savez(path, a=VECTORS, b=VECTORS[::-1])},
        "--map embedding=a",
        ALL,
    ),
    Case("id-as-group", f"{E} --group face", {}, f"={E} --group group", ALL),
    Case("no-column", f"{E} --map person=nobody", {}, f"={E} --map person=person", ALL),
    Case("bad-option", f"{E} --map who=person", {}, f"={E} --map person=person", ALL),
    Case("no-column", f"{E} --where grop=all", {}, f"={E} --where group=all", ALL),
    Case("not-a-score", f"{T} --score label", {}, f"={T} --score score"),
    Case("no-scores", f"{T} --score v2", {T: TABLE.with_columns(v2=None)}, f"={T} --score score"),
    Case("no-column", f"{T} --group sex", {T: TABLE.with_columns(age=1)}, f"={T} --group age"),
    Case(
        "bad-line", f"{E} --pairs p.txt --format lfw", {"p.txt": AS_TEXT}, f"={E} --pairs p.txt --format list"
    ),
    Case(
        "bad-line",
        f"{E} --pairs p.txt --format calfw",
        {"p.txt": AS_TEXT},
        f"={E} --pairs p.txt --format list",
    ),
    Case("conflicting-options", "--genuine g.txt --impostor i.txt --group a", LISTS, "- --group a"),
    Case(
        "conflicting-options",
        "m.npy --faces f.csv --format matrix --pairs p.csv",
        {"m.npy": MATRIX},
        "- --pairs p.csv",
        ALL,
    ),
    Case("not-finite", "m.npy --faces f.csv --format matrix", {"m.npy": INFINITE}, "--no-score inf", ALL[1:]),
    Case("no-faces", "m.csv --format matrix", {"m.csv": NAMED_MATRIX}, "--person-from (p.+)_", ALL),
    Case(
        "no-face-names",
        "m.csv --format matrix --faces f.csv",
        {"m.csv": NAMED_MATRIX, "f.csv": FACES.select("person")[1:]},
        "=m.csv --format matrix --person-from (p.+)_",
        ALL,
    ),
    Case(
        "no-header",
        "s.txt --pairs p.csv",
        {"s.txt": LOG.select("score", "face1", "face2", code=0).write_csv(include_header=False)},
        "--columns score,face1,face2,code",
    ),
    Case(
        "mixed-transaction",
        f"{T} --transaction x",
        {T: TABLE.with_columns(x=1, y=pl.int_range(144))},
        f"={T} --transaction y",
    ),
]


def store(folder, files):
    for name, content in files.items():
        if isinstance(content, pl.DataFrame):
            content.write_csv(folder / name)
        elif isinstance(content, np.ndarray):
            np.save(folder / name, content)
        elif isinstance(content, str):
            (folder / name).write_text(content)
        else:
            content(folder / name)


def counts_of(pairs):
    """Counts by hand: the false matches of the impostor pairs, and the false non-matches of the genuine."""
    same, accepted = WHO[pairs[:, 0]] == WHO[pairs[:, 1]], MATRIX[tuple(pairs.T)] >= THRESHOLD
    return [(accepted & ~same).sum(), (~same).sum(), (~accepted & same).sum(), same.sum()]


def audited(cli, folder, arguments, threshold=THRESHOLD):
    result = json.loads(cli(*arguments, "--threshold", threshold, "--json", cwd=folder).stdout)
    overall = result["systems"][0]["operating_points"][0]["overall"]
    return [overall[rate][count] for rate in ("fmr", "fnmr") for count in ("errors", "trials")]


@pytest.fixture
def refuse(cli, tmp_path, monkeypatch):
    """Runs a refused command. Gives its error, what it printed, and the functions that suggested anything."""
    from evenface.cli import app

    def run(command, files):
        errors, suggesters, mended = [], [], app._mended
        monkeypatch.setattr(app, "_mended", lambda given, error: errors.append(error) or mended(given, error))
        for name in ("_suggesting", "_naming"):

            def noting(*arguments, method=getattr(InputError, name)):  # noqa: B008
                suggesters.append(sys._getframe(1).f_code.co_name)
                return method(*arguments)

            monkeypatch.setattr(InputError, name, noting)
        store(tmp_path, FILES | files)
        printed = cli("audit", *command.split(), code=2, cwd=tmp_path).stderr
        return errors[0], shlex.split(printed.partition("run:")[2].replace("\\\n", ""))[1:], suggesters

    return run


@pytest.mark.slow
@pytest.mark.parametrize("case", PRINTED, ids=lambda case: f"{case.code}-{case.remedy}")
def test_a_printed_command_gives_the_right_counts(case, refuse, cli, tmp_path):
    error, command, suggesters = refuse(case.command, case.files)
    assert error.code == case.code and case.remedy in suggesters
    assert audited(cli, tmp_path, command) == counts_of(case.pairs)


@pytest.mark.slow
@pytest.mark.parametrize("case", IN_WORDS, ids=lambda case: f"{case.code}-{case.remedy}")
def test_a_remedy_in_words_gives_the_right_counts(case, refuse, cli, tmp_path):
    error, *_ = refuse(case.command, case.files)
    assert error.code == case.code
    if case.remedy.startswith("="):
        command = case.remedy[1:]
    elif case.remedy.startswith("- "):
        command = case.command.replace(case.remedy[2:], "")
    else:
        command = f"{case.command} {case.remedy}"
    added = {word for word in command.split() if word.startswith("--")} - set(case.command.split())
    assert all(flag in error.remedy for flag in added)
    assert audited(cli, tmp_path, ["audit", *command.split()]) == counts_of(case.pairs)


@pytest.mark.slow
def test_the_command_for_a_histogram(refuse, cli, tmp_path):
    files = {"g.txt": lines([2, 3, 4, 5, 5, 5]), "i.txt": lines([400, 300, 90, 9, 1, 0])}
    _, command, suggesters = refuse("--genuine g.txt --impostor i.txt", files)
    assert suggesters == ["read_score_lists"]
    assert audited(cli, tmp_path, command, 2.5) == [10, 800, 1, 6]


def test_every_function_that_suggests_a_command_has_a_case():
    def suggesters(node, function=None):
        if isinstance(node, ast.Attribute) and node.attr in ("_suggesting", "_naming"):
            yield function
        for child in ast.iter_child_nodes(node):
            yield from suggesters(child, node.name if isinstance(node, ast.FunctionDef) else function)

    files = [*SOURCE.glob("read/**/*.py"), *SOURCE.glob("checks/*.py")]
    found = [name for file in files for name in suggesters(ast.parse(file.read_text("utf-8")))]
    assert sorted(found) == sorted({case.remedy for case in PRINTED} | {"read_score_lists"})


@pytest.mark.parametrize(
    ("flags", "code", "row"),
    [
        ("--where site=x", "no-column", None),
        ("--where camera=x", "no-rows-left", None),
        ("--where camera!=", "no-rows-left", None),
        ("--group camera", "blank-column", None),
        ("--bands age=30", "not-a-number", 145),
    ],
)
def test_a_fault_of_the_log_is_not_blamed_on_the_list(flags, code, row, refuse):
    log = first_is(LOG.with_columns(camera=None, age=20), "age", "old").reverse()
    error, *_ = refuse(f"log.csv --pairs p.csv {flags}", {"log.csv": log})
    assert (error.code, error.file, error.row) == (code, "log.csv", row)


@pytest.mark.parametrize(
    "reply",
    [
        {"data": RECORDS},
        {"status": "ok", "result": {"points": RECORDS, "next": None}},
        {"person": FACES["person"].to_list(), "embeddings": VECTORS, "documents": None},
        [{"points": RECORDS[:20]}, {"points": RECORDS[20:]}],
        [[each] for each in RECORDS],
        {each["face"]: each for each in RECORDS},
    ],
)
def test_a_reply_in_memory_is_searched_as_a_file_is(reply):
    (part,) = read(reply).parts
    assert [part.faces.person.names[code] for code in part.faces.person.codes] == FACES["person"].to_list()
    np.testing.assert_allclose(part.systems[0].vectors, VECTORS)


def test_a_series_of_vectors_is_named_by_its_index():
    pd = pytest.importorskip("pandas")
    by_face = pd.Series(list(VECTORS), index=FACES["face"].to_list()).iloc[::-1]
    by_person = pd.Series(list(VECTORS), index=pd.Index(FACES["person"].to_list(), name="person"))
    for (part,) in (read(by_face, faces=FACES).parts, read(by_person).parts):
        assert [part.faces.person.names[code] for code in part.faces.person.codes] == FACES[
            "person"
        ].to_list()
        np.testing.assert_allclose(part.systems[0].vectors, VECTORS)


def test_a_saved_data_set_that_lacks_a_file_is_refused(tmp_path):
    saved_splits(tmp_path)
    (tmp_path / "test" / "data-00001-of-00002.arrow").unlink()
    with pytest.raises(InputError) as caught:
        read(tmp_path / "test")
    assert caught.value.code == "damaged"


def test_a_name_given_to_not_null_is_withheld(tmp_path):
    store(tmp_path, {"c.csv": renamed_person("Nil")})
    for verb, options in ((evenface.check, {}), (evenface.audit, {"threshold": THRESHOLD})):
        result = verb(tmp_path / "c.csv", not_null="Nil", **options)
        assert "Nil" not in result.to_json()
        assert len(result.provenance.options["not_null"]) == 1


@pytest.mark.parametrize("lost", ["rows", "columns"])
def test_pairs_that_a_square_matrix_lost_are_unscored(lost, tmp_path):
    names = FACES["face"].to_list()
    square = pl.DataFrame(MATRIX, names, orient="row").insert_column(0, FACES["face"])
    store(tmp_path, {"m.csv": square[8:] if lost == "rows" else square.drop(names[:8])})
    (part,) = read(tmp_path / "m.csv", faces=FACES, format="matrix").parts
    assert (len(part.pairs), np.isnan(part.systems[0].values).sum()) == (len(ALL), 8 * 7 // 2)


def test_a_photo_that_interleaved_pairs_repeat_is_one_face():
    (part,) = read(INTERLEAVED["v.npy"], pairs=SAME.tolist(), faces=INTERLEAVED["f.csv"], max_faces=4).parts
    assert len(part.pairs) == len(LISTED)


def test_enroll_takes_a_store_s_own_people_and_points_to_a_null(tmp_path, cli):
    nobody = [*RECORDS[:5], RECORDS[5] | {"person": "NULL"}]
    store(tmp_path, {"s.json": json.dumps({"points": RECORDS}), "n.json": json.dumps({"points": nobody})})
    with pytest.raises(InputError) as caught:
        evenface.enroll(tmp_path / "g.db", tmp_path / "n.json", threshold=THRESHOLD)
    assert (caught.value.code, caught.value.row) == ("no-person", 6)
    evenface.enroll(tmp_path / "g.db", tmp_path / "s.json", threshold=THRESHOLD)
    np.save(tmp_path / "one.npy", VECTORS[0])
    cli("verify", "g.db", "one.npy", "--person", "p0", cwd=tmp_path)


def test_apply_needs_the_faces_table_to_write_a_named_reply_in_its_order(tmp_path):
    unnamed = [{"id": each["face"], "vector": each["embedding"]} for each in reversed(RECORDS)]
    store(tmp_path, {"r.json": json.dumps({"points": unnamed})})
    fitted = evenface.fit(VECTORS, FACES.with_columns(group=WHO % 2), method="leace")
    with pytest.raises(InputError) as caught:
        evenface.apply(fitted, tmp_path / "r.json", out=tmp_path / "mapped.npy")
    assert caught.value.code == "no-faces"
    mapped = evenface.apply(fitted, tmp_path / "r.json", faces=FACES)
    np.testing.assert_allclose(mapped.vectors, evenface.apply(fitted, VECTORS).vectors, atol=1e-6)
