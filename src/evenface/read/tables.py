"""Opens any table, and recognises its format from its content."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import polars as pl

from evenface.core.paths import VECTOR_TYPES
from evenface.options.types import Source
from evenface.read.formats.arrays import named_arrays, open_array
from evenface.read.formats.delimited import open_delimited
from evenface.read.formats.frames import open_frame, open_parquet
from evenface.read.formats.json_lines import is_json, open_json
from evenface.read.formats.replies import is_reply, open_reply
from evenface.read.formats.stores import open_arrays
from evenface.read.nested import with_inner_fields
from evenface.read.sources import File, as_file
from evenface.read.table import InputTable, Stream, stream_of
from evenface.read.values import as_text, tidy_text

__all__ = ["InputTable", "container", "open_array_table", "open_table", "read_table", "tidied", "whole"]

_MAGIC = {
    b"\x93NUMPY": "npy",
    b"PAR1": "parquet",
    b"\xd0\xcf\x11\xe0": "excel",
    b"SQLite format 3\0": "sqlite",
    b"ARROW1\0\0": "arrow",
    b"\xff\xff\xff\xff": "arrow",  # a stream
}


def read_table(source: Source, label: str, encoding: str | None) -> InputTable:
    """Reads a whole table as stripped text, with blanks as null. `label` names a frame in errors."""
    return tidied(whole(open_table(source, label, encoding)))


def whole(stream: Stream, columns: Sequence[str] | None = None) -> InputTable:
    """Reads all the rows of these columns, or of every column."""
    names = stream.head.frame.columns if columns is None else list(dict.fromkeys(columns))
    batches = list(stream.batches(names))
    frame = pl.concat(batch.frame for batch in batches)
    return InputTable(frame, np.concatenate([batch.rows for batch in batches]), stream.origin)


def tidied(table: InputTable) -> InputTable:
    """Turns every cell into stripped text, and every blank into null."""
    return replace(table, frame=pl.DataFrame([tidy_text(as_text(column)) for column in table.frame]))


def container(file: File) -> str:
    """Tells the kind of file from its first bytes, and refuses a #PART of one that has no parts."""
    kind = _kind(file)
    if file.part and kind not in ("sqlite", "json"):
        raise file.error(
            "only SQLite and JSON files have tables to name",
            f"Leave out #{file.part}, or make it a type of bytes: {', '.join(VECTOR_TYPES)}.",
            code="no-such-table",
            tables=[],
        )
    return kind


def _kind(file: File) -> str:
    start = file.start
    if start.startswith((b"PK\3\4", b"PK\5\6")):
        with file.archive() as archive:
            names = archive.namelist()
        return "npz" if names and all(name.endswith(".npy") for name in names) else "excel"
    if start.startswith(b"MATLAB") and start[126:128] in (b"IM", b"MI"):
        return "mat"
    if ".fvecs" in PurePath(file.name.lower()).suffixes[-2:] and b"\0" in start[:4]:  # it has no magic
        return "fvecs"
    if start[8:9] == b"{" and start[4:8] == bytes(4):  # the length of a JSON header, and its start
        return "safetensors"
    if start[0] == 0x80 and start[1:2] in (b"\2", b"\3", b"\4", b"\5"):  # the protocol
        return "pickle"
    for magic, kind in _MAGIC.items():
        if start.startswith(magic):
            return kind
    return "json" if is_json(file) else "text"


def open_table(
    source: Source,
    label: str,
    encoding: str | None,
    columns: Sequence[str] = (),
    *,
    ragged: bool = False,
    keeps_blanks: bool = False,
) -> Stream:
    """Opens a table from a path or from memory. One that is already open is returned as it is.

    `label` names a frame in errors, and `columns` names the columns of a table without a header. `ragged`
    allows a list's uneven lines, and `keeps_blanks` keeps text rows whose cells are all blank.
    """
    if isinstance(source, Stream):
        return source
    source = as_file(source, encoding)
    if isinstance(source, File):
        stream = _open_file(source, columns, ragged, keeps_blanks)
    elif is_reply(source) and not columns:
        stream = open_reply(source, label)
    else:
        stream = open_frame(source, label, columns)
    if not len(stream.head):
        raise stream.origin.error("the table has no rows", "Check the step that made it.", code="no-rows")
    return with_inner_fields(stream)


def open_array_table(file: File, columns: Sequence[str] = (), *, widest: int | None = None) -> Stream:
    """Opens a file of one array, such as a list of scores, as a table.

    An array of more than `widest` columns is taken for embeddings, and refused.
    """
    array = open_array(file, container(file))
    if widest is not None and array.ndim > 1 and array.shape[1] > widest:
        problem = "this looks like embeddings, which need their faces table"
        raise file.error(problem, "Add --faces TABLE.", code="no-faces")
    stream = open_frame(array, file.label, columns)
    table = whole(stream)
    return stream_of(table.frame, table.rows, file, headed=stream.headed)


def _open_file(file: File, columns: Sequence[str], ragged: bool, keeps_blanks: bool) -> Stream:
    """Hands a file to the reader of its format. The rarer readers are imported only when needed."""
    kind = container(file)
    if kind == "text":
        return open_delimited(file, columns, ragged=ragged, keeps_blanks=keeps_blanks)
    if kind == "excel":
        from evenface.read.formats.sheets import open_workbook

        return open_workbook(file, columns, ragged=ragged)
    if kind in ("mat", "npz") and not columns:
        stream = open_arrays(file, named_arrays(file, kind))
        if kind == "mat" or stream.head.frame.width > 1:
            return stream
    if kind in ("npy", "npz", "safetensors", "fvecs"):
        raise file.error(
            "this holds arrays, where a table is wanted",
            "Embeddings go first on the command line, with their table as --faces TABLE.",
            code="no-faces",
        )
    if columns:
        raise file.error(
            "this file names its own columns", "Leave out --columns.", code="conflicting-options"
        )
    if kind == "json":
        return open_json(file)
    if kind == "sqlite":
        from evenface.read.formats.sqlite import open_sqlite

        return open_sqlite(file)
    if kind == "arrow":
        from evenface.read.formats.arrow import open_arrow

        return open_arrow(file)
    if kind == "pickle":
        from evenface.read.formats.pickled_tables import open_pickled_table

        return open_pickled_table(file)
    return open_parquet(file)
