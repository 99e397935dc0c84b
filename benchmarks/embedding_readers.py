"""Processor time to read each store of embeddings, at some rows and at ten times as many. Simulated data.

python benchmarks/embedding_readers.py [ROWS]
"""

import json
import pickle
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import scipy.io

from evenface.options.inputs import InputOptions
from evenface.read.inputs import read_inputs

DIMENSIONS = 128


def stores(folder, rows):
    """Each store's name, its vectors' file and its faces' file."""
    vectors = np.random.default_rng(0).normal(size=(rows, DIMENSIONS)).astype(np.float32)
    people = [f"p{row // 4}" for row in range(rows)]
    labels = folder / "labels.txt"
    labels.write_text("\n".join(people))

    path = folder / "faces.csv"
    text = ["[" + ",".join(f"{value:.7g}" for value in row) + "]" for row in vectors.tolist()]
    pl.DataFrame({"person": people, "embedding": text}).write_csv(path)
    yield "CSV, vectors as text", path, path

    path = folder / "deepface.pkl"
    photos = [f"db/{person}/{row}.jpg" for row, person in enumerate(people)]
    records = [
        {"identity": photo, "embedding": row} for photo, row in zip(photos, vectors.tolist(), strict=True)
    ]
    path.write_bytes(pickle.dumps(records))
    yield "DeepFace's pickle", path, path

    path = folder / "encodings.pkl"
    path.write_bytes(pickle.dumps({"encodings": list(vectors), "names": people}))
    yield "Pickled names and encodings", path, path

    path = folder / "faces.mat"
    scipy.io.savemat(path, {"features": vectors, "names": np.array(people, object)}, do_compression=True)
    yield "Compressed .mat", path, path

    path = folder / "faces.fvecs"
    np.hstack([np.full((rows, 1), DIMENSIONS, "<i4"), vectors.view("<i4")]).tofile(path)
    yield ".fvecs and a list of labels", path, labels

    path = folder / "vectors.tsv"
    pl.DataFrame(vectors).write_csv(path, separator="\t", include_header=False)
    yield "TensorBoard's files", path, labels

    path = folder / "chroma.json"
    metadatas = [{"person": person} for person in people]
    path.write_text(json.dumps({"ids": photos, "embeddings": vectors.tolist(), "metadatas": metadatas}))
    yield "JSON reply of parallel lists", path, path

    path = folder / "faces.db"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE faces (person TEXT, embedding BLOB)")
        database.executemany("INSERT INTO faces VALUES (?, ?)", zip(people, map(bytes, vectors), strict=True))
    yield "SQLite, vectors as bytes", path, path

    path = folder / "faces.arrow"
    pl.DataFrame({"person": people, "embedding": vectors}).write_ipc(path, compression="zstd")
    yield "Compressed Arrow", path, path


def seconds(rows):
    taken = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, vectors, faces in stores(Path(folder), rows):
            start = time.process_time()
            read_inputs([vectors], InputOptions(faces=faces))
            taken[name] = time.process_time() - start
    return taken


if __name__ == "__main__":
    rows = int(sys.argv[1]) if sys.argv[1:] else 4000
    seconds(40)  # imports
    few, many = seconds(rows), seconds(10 * rows)
    print(f"| Store | {rows:,} faces | {10 * rows:,} faces | Ratio |\n|---|---|---|---|")
    for name in few:
        print(f"| {name} | {few[name]:.2f} s | {many[name]:.2f} s | {many[name] / few[name]:.1f} |")
