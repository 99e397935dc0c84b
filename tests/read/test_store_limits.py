"""Stores of embeddings past a limit are refused, in a process whose memory and processor time are capped."""

import gzip
import json
import os
import pickle
import sqlite3
import struct
import subprocess
import sys
import zlib
from contextlib import closing

import numpy as np
import pyarrow as pa
import pytest

from tests.read.samples import write
from tests.read.test_limits import capped

MAT = b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM"
UNPACKS = "unpacks-too-large"


def element(kind, data):
    return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)


def variable(kind, shape, content):
    parts = element(6, struct.pack("<II", kind, 0)), element(5, struct.pack("<II", *shape)), element(1, b"x")
    return element(14, b"".join(parts) + content)


def deflated_zeros():
    """4 GiB in 4 MB: after a full flush, every further piece is packed alike."""
    packer = zlib.compressobj()
    first, piece = (packer.compress(bytes(2**22)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return element(15, first + piece * 1023)


def nested_cells(depth):
    content = b""
    for _ in range(depth):
        content = variable(1, (1, 1), content)
    return content


def doubled(kind):
    value = kind([0.5])
    for _ in range(80):
        value = kind([value, value])
    return value


def database(script):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(script)
        return connection.serialize()


def view(cells, rows=-1):
    counting = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {rows})"
    return database(f"CREATE VIEW faces AS {counting} SELECT {cells} FROM n")


def arrow(column, batches=1, new=pa.ipc.new_stream):
    batch, sink = pa.record_batch({"embedding": column}), pa.BufferOutputStream()
    with new(sink, batch.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        for _ in range(batches):
            writer.write_batch(batch)
    return sink.getvalue().to_pybytes()


def cases():
    zeros = pa.FixedSizeListArray.from_arrays(np.zeros(2**22, np.float32), 512)
    row, name = [0.5] * 50_000, "a" * 100_000
    key = pickle.dumps(doubled(tuple), 2)[2:-1]
    matrix = np.ones((2, 50_000))
    return {
        "inflates.mat": (MAT + deflated_zeros(), UNPACKS),
        "shape.mat": (MAT + variable(6, (2**31 - 1, 512), element(9, bytes(16))), "damaged"),
        "cells.mat": (MAT + variable(1, (2**31 - 1, 1), b""), "damaged"),
        "nested.mat": (MAT + nested_cells(2000), "no-arrays"),
        "wide.mat": (MAT + variable(9, (2, 70_000), element(2, b"\1" * 140_000)), "too-large"),
        "length.fvecs": (struct.pack("<i", 2**30) + bytes(64), "too-large"),
        "short.fvecs": (struct.pack("<i", 60_000) + bytes(64), "cut-short"),
        "packed.fvecs.gz": (gzip.compress(struct.pack("<if", 1, 1) * 2**19) * 1000, UNPACKS),
        "one-vector.pkl": (pickle.dumps({"encodings": [row] * 20_000, "names": ["a"] * 20_000}), UNPACKS),
        "one-name.pkl": (pickle.dumps([[name, [0.5, 1.0]]] * 50_000), UNPACKS),
        "one-matrix.pkl": (pickle.dumps(dict.fromkeys(map(str, range(9000)), matrix), 2), UNPACKS),
        "keys.pkl": (pickle.dumps([{str(number): 1} for number in range(30_000)]), UNPACKS),
        "doubled.pkl": (pickle.dumps({"encodings": [doubled(list)], "names": ["a"]}), "damaged"),
        "key.pkl": (b"\x80\x02}" + key + b"Ns.", "damaged"),
        "deep.pkl": (b"\x80\x02" + b"]" * 100_000 + b"a" * 99_999 + b".", "damaged"),
        "blanks.tsv": ("person\tembedding\na\t[" + "1," * 59_999 + "1]\n" + "a\t\n" * 50_000, UNPACKS),
        "wide.tsv": ("person\tembedding\na\t[" + "1," * 70_000 + "1]\n", "too-large"),
        "deep.tsv": ("person\tembedding\na\t" + "[" * 50_000 + "1,2" + "]" * 50_000, "not-a-vector"),
        "zeros.arrows": (arrow(zeros, 80), UNPACKS),
        "zeros.feather": (arrow(zeros, 80, pa.ipc.new_file), UNPACKS),
        "nulls.arrows": (arrow(pa.Array.from_buffers(pa.null(), 2**31 - 1, [None])), UNPACKS),
        "one-name.arrows": (arrow(pa.DictionaryArray.from_arrays(np.zeros(50_000, "i1"), [name])), UNPACKS),
        "endless.db": (view("i"), UNPACKS),
        "never-a-row.db": (view("max(i)"), UNPACKS),
        "one-cell.db": (view("zeroblob(900000000)", 2), UNPACKS),
        "many-cells.db": (view("zeroblob(100000)", 50_000), UNPACKS),
        "cells.db": (view(", ".join(["i"] * 1000), 60_000), "too-large"),
        "line.json.gz": (gzip.compress(b'{"a": [') + gzip.compress(b"1," * 2**21) * 1000, UNPACKS),
        "deep.json": ('{"a":' * 100_000, "bad-json"),
        "labels.txt.gz": (gzip.compress(b"a\n" * 2**21) * 1000, "too-many-labels"),
        "labels.json": ('["a",' + "[" * 100_000, "bad-json"),
    }


READ_EACH = """
import json, sys
from evenface import InputError
from evenface.read.inputs import read_inputs
from evenface.options.inputs import InputOptions

for name in sys.argv[1:]:
    vectors, faces = ([[1.0, 2.0], [2.0, 1.0]], name) if name.startswith("labels") else (name, ["a", "b"])
    try:
        read_inputs([vectors], InputOptions(faces=faces))
    except InputError as error:
        print(json.dumps([name, error.code]), flush=True)
"""


@pytest.mark.slow
def test_quick_refusals(tmp_path):
    causes = {write(tmp_path, content, name).name: cause for name, (content, cause) in cases().items()}
    environment = os.environ | dict.fromkeys(("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"), "2")
    command = [sys.executable, "-c", READ_EACH, *causes]
    done = subprocess.run(
        command, cwd=tmp_path, env=environment, preexec_fn=capped, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert dict(map(json.loads, done.stdout.splitlines())) == causes
