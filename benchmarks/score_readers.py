"""CPU time to read simulated scores from where users keep them, for some pairs and ten times as many.

python -m benchmarks.score_readers [PAIRS]
"""

import json
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.tables import markdown
from evenface.options.inputs import InputOptions
from evenface.read.inputs import read_inputs


def inputs(folder, pairs):
    faces = round((2 * pairs) ** 0.5)
    person, (a, b) = np.arange(faces) // 4, np.triu_indices(faces, 1)
    names = pl.Series([f"p{person[row]}_{row}.jpg" for row in range(faces)])
    same = person[a] == person[b]
    scores = np.random.default_rng(0).normal(0.3 + 0.4 * same, 0.1).round(4)
    table = pl.DataFrame({"face1": names[a], "face2": names[b], "score": scores, "label": same})

    table.write_csv(folder / "table.csv")
    options = {
        "map": ("label=label",),
        "where": ("face1!=p0_0.jpg",),
        "person_from": "^(.*)_",
        "no_score": ("-1",),
    }
    yield "A table, with all four flags", folder / "table.csv", options

    for name, column in (("scores", "score"), ("trials", "label")):
        lines = table.select("face1", "face2", column).sample(fraction=1, shuffle=True, seed=len(column))
        lines.write_csv(folder / name, separator=" ", include_header=False)
    yield "Scores joined by name", folder / "scores", {"pairs": folder / "trials"}

    replies = (
        {"label": label, "reply": [{"score": score}]} for score, label in table["score", "label"].rows()
    )
    (folder / "replies").write_text("".join(json.dumps(reply) + "\n" for reply in replies))
    yield "Nested replies", folder / "replies", {"map": ("score=reply.0.score",)}

    (folder / "reply").write_text(json.dumps({"data": {"calls": table.to_dicts()}}))
    yield "Records deep in one reply", folder / "reply", {}

    with closing(sqlite3.connect(folder / "log.db")) as database, database:
        database.execute("CREATE TABLE log (face1 TEXT, face2 TEXT, score REAL, label INTEGER)")
        database.executemany("INSERT INTO log VALUES (?, ?, ?, ?)", table.rows())
    yield "SQLite", folder / "log.db", {}

    table.write_ipc_stream(folder / "log.arrow", compression="zstd")
    yield "Compressed Arrow", folder / "log.arrow", {}

    matrix = np.zeros((faces, faces))
    matrix[a, b] = scores
    yield "A matrix", matrix, {"faces": pl.DataFrame({"person": person}), "format": "matrix"}


def seconds(pairs):
    with tempfile.TemporaryDirectory() as folder:
        for name, source, options in inputs(Path(folder), pairs):
            start = time.process_time()
            read_inputs([source], InputOptions(**options))
            yield name, time.process_time() - start


if __name__ == "__main__":
    pairs = int(sys.argv[1]) if sys.argv[1:] else 50_000
    _, few, many = (dict(seconds(count)) for count in (500, pairs, 10 * pairs))
    rows = [(name, f"{few[name]:.2f}", f"{many[name]:.2f}", f"{many[name] / few[name]:.1f}") for name in few]
    print(
        markdown(
            pl.DataFrame(rows, ["Input", f"{pairs:,} pairs", f"{10 * pairs:,} pairs", "Ratio"], orient="row")
        )
    )
