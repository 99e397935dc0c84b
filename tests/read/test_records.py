"""Simulated records in replies, databases and Arrow files give the counts of the plain arrays."""

import base64
import gzip
import io
import json
import os
import pickle
import shlex
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import feather

import evenface
from evenface import InputError
from evenface.options.inputs import InputOptions
from evenface.read.embeddings.vectors import open_embeddings
from evenface.read.inputs import read_inputs

RNG = np.random.default_rng(26)
WHO = np.repeat(np.arange(8), 3)
VECTORS = (RNG.normal(size=(8, 24))[WHO] + RNG.normal(size=(24, 24))).astype(np.float32)
PEOPLE = [f"p{who}" for who in WHO]
NAMES = [f"{person}/{row}.jpg" for row, person in enumerate(PEOPLE)]
ROWS = list(zip(NAMES, PEOPLE, VECTORS.tolist(), strict=True))
SCORES, SAME = RNG.random(40) + np.arange(40) % 2, np.arange(40) % 2
LOG = pd.DataFrame({"score": SCORES, "label": SAME})
CALLS = LOG.to_dict("records")


def read(path, **options):
    return read_inputs([path], InputOptions(**options)).parts[0]


def assert_faces(path, vectors=VECTORS, **options):
    part = read(path, **options)
    assert [part.faces.person.names[code] for code in part.faces.person.codes] == PEOPLE
    np.testing.assert_array_equal(part.systems[0].vectors, vectors)


def assert_log(path, **options):
    part = read(path, **options)
    np.testing.assert_array_equal(part.pairs.genuine, SAME)
    np.testing.assert_array_equal(part.systems[0].values, SCORES)


def refusal(path, **options):
    with pytest.raises(InputError) as caught:
        read(path, **options)
    assert len(str(caught.value)) < 600
    return caught.value


def saved(folder, value, **options):
    path = folder / "reply.json"
    path.write_text(value if isinstance(value, str) else json.dumps(value, **options))
    return path


def database(folder, script="", **tables):
    """Writes each frame or dict of columns as a table whose columns have no type."""
    with closing(sqlite3.connect(folder / "faces.db")) as connection:
        for name, columns in tables.items():
            quoted = '"' + name.replace('"', '""') + '"'
            connection.execute(f"CREATE TABLE {quoted} ({', '.join(columns)})")
            rows = zip(*(columns[column] for column in columns), strict=True)
            connection.executemany(
                f"INSERT INTO {quoted} VALUES ({', '.join('?' * len(list(columns)))})", rows
            )
        connection.commit()
        connection.executescript(script)
    return folder / "faces.db"


def blobs(vectors=VECTORS):
    return {"person": PEOPLE, "embedding": [row.tobytes() for row in vectors]}


def run_suggested(cli, *arguments):
    _, *suggested = shlex.split(cli("check", *arguments, "--json", code=2).stderr.splitlines()[-1])
    return json.loads(cli(*suggested).stdout)["provenance"]["inputs"][0]


def qdrant(rows, wrap=lambda vector: vector):
    points = [{"id": name, "payload": {"person": who}, "vector": wrap(vector)} for name, who, vector in rows]
    return {"result": {"points": points, "next_page_offset": None}, "status": "ok", "time": 0.1}


CHROMA = {"ids": NAMES, "embeddings": VECTORS.tolist(), "metadatas": [{"person": who} for who in PEOPLE]}
BESIDE = {"documents": None, "included": ["embeddings", "metadatas", "distances"]}
REPLIES = {
    "Chroma's get": CHROMA | BESIDE,
    "Chroma's query": {name: [items] for name, items in CHROMA.items()} | BESIDE,
    "Chroma's queries": {name: [items[:10], items[10:]] for name, items in CHROMA.items()} | BESIDE,
    "Qdrant": qdrant(ROWS),
    "Qdrant's named vectors": qdrant(ROWS, lambda vector: {"face": vector}),
    "Qdrant's pages": [qdrant(ROWS[:20]), qdrant(ROWS[20:23]), qdrant(ROWS[23:]), qdrant([])],
    "Pinecone": {
        "vectors": {n: {"id": n, "values": v, "metadata": {"person": p}} for n, p, v in ROWS},
        "usage": {"readUnits": 1},
    },
    "Weaviate": {
        "data": {"Get": {"Face": [{"person": p, "_additional": {"vector": v}} for _, p, v in ROWS]}}
    },
    "Milvus": [[{"id": n, "distance": 0.5, "entity": {"person": p, "vector": v}} for n, p, v in ROWS]],
    "Elasticsearch": {
        "_shards": {"total": 1, "failures": [{"shard": 0}]},
        "hits": {
            "total": {"value": 24},
            "hits": [{"_id": n, "_score": 1, "_source": {"person": p, "face_vector": v}} for n, p, v in ROWS],
        },
    },
    "columns and rows": {"columns": ["face", "person", "embedding"], "rows": ROWS},
    "vectors by photo": dict(zip(NAMES, VECTORS.tolist(), strict=True)),
    "base64": [
        {"person": p, "embedding": base64.b64encode(v).decode()}
        for p, v in zip(*blobs().values(), strict=True)
    ],
}


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("store", REPLIES)
def test_a_stores_reply(store, indent, tmp_path):
    assert_faces(saved(tmp_path, REPLIES[store], indent=indent))


def test_paths_start_at_the_record(tmp_path):
    assert_faces(saved(tmp_path, CHROMA | BESIDE), map=("person=metadatas.person", "embedding=embeddings"))
    roles = ("person=_source.person", "embedding=_source.face_vector")
    assert_faces(saved(tmp_path, REPLIES["Elasticsearch"]), map=roles)


def test_pages_a_line_are_joined_and_a_failed_one_is_refused(tmp_path):
    lines = [json.dumps(page) for page in REPLIES["Qdrant's pages"]]
    assert_faces(saved(tmp_path, "\n".join(lines)))
    assert_faces(saved(tmp_path, "".join(json.dumps(json.loads(line), indent=1) for line in lines)))
    error = refusal(saved(tmp_path, "\n".join([lines[0], '{"status": {"error": "timeout"}}', lines[1]])))
    assert (error.code, error.row) == ("not-a-table", 2)


def test_a_reply_on_one_long_line(tmp_path):
    assert_faces(saved(tmp_path, CHROMA | {"note": "x" * 5 * 2**20}))


@pytest.mark.parametrize(
    "log",
    [
        {"data": {"run": {"calls": CALLS}}, "errors": [{"code": 1}]},
        {"model": "m", "result": LOG.to_dict("list")},
        LOG.to_dict(),
        LOG.to_dict("index"),
        LOG.to_dict("split"),
        {"schema": {"fields": [{"name": "score"}, {"name": "label"}]}, "data": CALLS},
        *(
            start + "\n".join(map(json.dumps, CALLS)) + "\n# done"
            for start in ("# it's \"v2\n", "// a, b\r\n\r\n", "Scores of 3 May\n")
        ),
    ],
    ids=range(9),
)
def test_a_log_of_scores(log, tmp_path):
    assert_log(saved(tmp_path, log))


def test_a_stores_own_score_is_not_paired_with_an_inner_label(tmp_path):
    path = saved(tmp_path, {"hits": {"hits": [{"_score": 1, "_source": call} for call in CALLS]}})
    assert refusal(path).code == "no-column"
    assert_log(path, map=("score=_source.score", "label=_source.label"))


@pytest.mark.parametrize("short", CHROMA)
def test_uneven_lists_are_refused(short, tmp_path):
    assert refusal(saved(tmp_path, CHROMA | BESIDE | {short: CHROMA[short][1:]})).code == "uneven-lists"


def test_several_sets_of_records_are_refused_until_one_is_named(tmp_path, cli):
    path = saved(tmp_path, {"runs": {"old": CALLS[:30], "new": CALLS}})
    assert refusal(path).fields == {"tables": ["runs.old", "runs.new"]}
    assert run_suggested(cli, path)["rows"] == 30
    assert_log(f"{path}#runs.new")
    assert refusal(f"{path}#runs").code == "no-such-table"


def npy_bytes(vector, **options):
    stream = io.BytesIO()
    np.save(stream, vector, **options)
    return stream.getvalue()


SPELLINGS = {
    "raw": lambda vector: vector.tobytes(),
    ".npy": npy_bytes,
    "pickle": pickle.dumps,
    "base64": lambda vector: base64.b64encode(vector.tobytes()).decode(),
    "hex": lambda vector: vector.tobytes().hex().upper(),
    "bytea": lambda vector: "\\x" + vector.tobytes().hex(),
    "printed": lambda vector: repr(vector.tobytes()),
    "JSON as bytes": lambda vector: json.dumps(vector.tolist()).encode(),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["<f2", "<f4", "<f8", ">f4"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_vectors_as_bytes(spelling, kind, tmp_path):
    vectors = VECTORS.astype(kind)
    cells = [None, *map(SPELLINGS[spelling], vectors[1:])]
    vectors[0] = np.nan
    pl.DataFrame({"person": PEOPLE, "embedding": cells}).write_parquet(tmp_path / "faces.parquet")
    assert_faces(tmp_path / "faces.parquet", vectors)
    assert_faces(database(tmp_path, faces={"person": PEOPLE, "embedding": cells}), vectors)
    if isinstance(cells[1], str):
        pl.DataFrame({"person": PEOPLE, "embedding": cells}).write_csv(tmp_path / "faces.csv")
        assert_faces(tmp_path / "faces.csv", vectors)


def test_bytes_are_read_rightly_or_refused_whatever_their_type_and_scale():
    rng, taken = np.random.default_rng(0), 0
    shapes = [lambda x: x, lambda x: np.maximum(x, 0), np.sign, lambda x: x**3, lambda x: np.round(30 * x)]
    for _ in range(200):
        values = shapes[rng.integers(5)](rng.normal(size=(6, 32))) * 10.0 ** rng.integers(-4, 3)
        values = values.astype(rng.choice(["f2", "f4", "f8"])).astype(
            rng.choice(["<f2", "<f4", "<f8", ">f4"])
        )
        try:
            read = open_embeddings(pl.DataFrame({"embedding": [row.tobytes() for row in values]}), None)
        except InputError as error:
            assert error.code == "ambiguous-bytes"
        else:
            np.testing.assert_array_equal(read.vectors, values)
            taken += 1
    assert taken > 100


@pytest.mark.parametrize("kind", ["bfloat16", "int8", "uint8"])
def test_unclear_bytes_are_refused_and_the_printed_command_works(kind, tmp_path, cli):
    if kind == "bfloat16":
        stored = (VECTORS.view("<u4") >> 16).astype("<u2")
        vectors = (stored.astype("<u4") << 16).view("<f4")
    else:
        vectors = stored = (20 * VECTORS + 128 * (kind == "uint8")).astype(kind)
    path = database(tmp_path, faces=blobs(stored))
    assert refusal(path).fields == {"likeliest": kind}
    assert run_suggested(cli, path)["name"] == f"faces.db#{kind}"
    assert_faces(f"{path}#faces#{kind}", vectors)


class Runs:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize(
    ("spell", "bad"),
    [
        (np.ndarray.tobytes, VECTORS[0].tobytes()[:-1]),
        (npy_bytes, npy_bytes(np.array([Runs()]), allow_pickle=True)),
        (pickle.dumps, pickle.dumps(Runs())),
    ],
    ids=range(3),
)
def test_a_bad_cell_is_refused_by_its_row_and_never_run(spell, bad, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    error = refusal(
        database(tmp_path, faces={"person": PEOPLE, "embedding": [*map(spell, VECTORS[1:]), bad]})
    )
    assert (error.code, error.row) == ("not-a-vector", 24)
    assert not (tmp_path / "ran").exists()


def test_bytes_in_a_frame_or_its_pickle(tmp_path):
    assert_faces(pd.DataFrame(blobs()))
    pd.DataFrame(blobs()).to_pickle(tmp_path / "faces.pkl")
    assert_faces(tmp_path / "faces.pkl")


def test_no_error_quotes_bytes(tmp_path):
    photo = b"\xff\xd8\xff" + bytes(range(256)) * 40
    for cell in (photo, {"bytes": photo}):
        pl.DataFrame({"score": [cell] * 2, "label": [0, 1]}).write_parquet(tmp_path / "a.parquet")
        message = str(refusal(tmp_path / "a.parquet"))
        assert message.isprintable()
        assert "\\x" not in message


def test_ids_that_are_bytes_stay_apart(tmp_path):
    path = database(tmp_path, faces=blobs() | {"person": [bytes([200 + who] * 16) for who in WHO]})
    assert len(read(path).faces.person.names) == 8


def test_the_one_table_of_vectors_is_taken_in_one_order_despite_an_index(tmp_path):
    people = {"person": PEOPLE[::3], "gender": ["f", "m"] * 4}
    path = database(tmp_path, "CREATE INDEX i ON faces (person DESC)", people=people, faces=blobs())
    assert_faces(path)
    assert read(path, people=f"{path}#people", group=("gender",)).faces.group.names == ("f", "m")


def test_a_table_or_view_is_named_after_the_file(tmp_path, cli):
    odd = 'a "b"; DROP TABLE log; --#:x?'
    script = "CREATE VIEW few AS SELECT * FROM log LIMIT 30"
    path = database(tmp_path, script, **{odd: LOG, "log": LOG})
    before = path.read_bytes()
    assert refusal(path).code == "several-tables"
    assert run_suggested(cli, path)["name"] == f"faces.db#{odd}"
    assert len(read(f"{path}#few").pairs) == 30
    assert refusal(f"{path}#other").code == "no-such-table"
    assert path.read_bytes() == before
    assert InputOptions(people=f"{path}#log").input_paths() == (path,)  # so no output replaces it


def test_a_column_of_mixed_types_keeps_every_digit(tmp_path):
    scores = [repr(score) if row % 3 else score for row, score in enumerate(SCORES.tolist())]
    labels = [(int, float, str)[row % 3](same) for row, same in enumerate(SAME)]
    assert_log(database(tmp_path, log={"score": scores, "label": labels, "blank": [None] * 40}))


def test_a_write_ahead_log_is_read_and_none_is_made(tmp_path):
    path = database(tmp_path, "PRAGMA journal_mode = WAL", log=LOG)
    assert_log(path)
    assert list(tmp_path.iterdir()) == [path]
    (tmp_path / "packed").write_bytes(gzip.compress(path.read_bytes()))
    assert_log(tmp_path / "packed")
    with closing(sqlite3.connect(path)) as writer:
        writer.execute("INSERT INTO log VALUES (0.5, 1)")
        writer.commit()
        assert len(read(path).pairs) == 41


def test_a_gallery_is_no_table(tmp_path):
    evenface.enroll(tmp_path / "gallery.db", VECTORS[:3], person="ada")
    assert refusal(tmp_path / "gallery.db").code == "not-a-table"


def arrow_stream(table, path):
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=10)


ARROW_WRITERS = {
    "Feather": feather.write_feather,
    "a stream": arrow_stream,
    "Polars": lambda table, path: pl.DataFrame(table).write_ipc(path),
    "Polars' stream": lambda table, path: pl.DataFrame(table).write_ipc_stream(path, compression="zstd"),
}


@pytest.mark.parametrize("writer", ARROW_WRITERS)
def test_arrow(writer, tmp_path):
    path, write = tmp_path / "data.arrow", ARROW_WRITERS[writer]
    write(pa.Table.from_pandas(LOG), path)
    assert_log(path)
    vectors = pa.FixedSizeListArray.from_arrays(VECTORS.ravel(), 24)
    write(pa.table({"person": pa.array(PEOPLE).dictionary_encode(), "vector": vectors}), path)
    assert_faces(path)
    write(pa.table({"metadata": CHROMA["metadatas"], "vector": vectors}), path)
    assert_faces(path)
    path.write_bytes(path.read_bytes()[:-100])
    assert refusal(path).code == "damaged"


def test_deepfaces_mark_for_no_face(tmp_path):
    found = np.arange(24) != 7
    np.savez(tmp_path / "ds.npz", embedding=VECTORS * found[:, None], has_embedding=found, identity=NAMES)
    expected = np.where(found[:, None], VECTORS, np.nan)
    assert_faces(tmp_path / "ds.npz", expected)
    assert_faces(tmp_path / "ds.npz", expected, faces=pl.DataFrame({"face": NAMES, "person": PEOPLE}))
