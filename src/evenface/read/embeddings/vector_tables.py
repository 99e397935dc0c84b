"""Reads embeddings from a table: from one column of lists or of text, or from one column a dimension."""

from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evenface.core.arrays import Floats, Ints
from evenface.core.paths import VECTOR_TYPES
from evenface.read import headers
from evenface.read.codes import Growing
from evenface.read.embeddings.vector_bytes import sample_bytes, type_of_bytes, vectors_of_bytes
from evenface.read.embeddings.vector_columns import vector_columns
from evenface.read.embeddings.vector_text import parse_vectors
from evenface.read.limits import MAX_DIMENSIONS
from evenface.read.sources import File
from evenface.read.table import InputTable, Stream
from evenface.read.tables import whole
from evenface.read.values import Numbers, as_text

_HAS_EMBEDDING = "has_embedding"  # false where DeepFace found no face, and stored zeros
_SINGLE_TYPES = [kind for kind, dtype in VECTOR_TYPES.items() if np.dtype(dtype).itemsize <= 4]


def table_vectors(stream: Stream, *, chosen: bool, own_faces: bool) -> tuple[NDArray[Any], Ints]:
    """Gives the matrix, and the number that each of its rows has in the file."""
    names = vector_columns(stream, chosen=chosen, own_faces=own_faces)
    if len(names) == 1:
        stream.origin.note("vector-column", column=names[0])
        vectors, rows = _from_column(stream, names[0])
    else:
        stream.origin.note("column-a-dimension", first=names[0], last=names[-1])
        vectors, rows = _from_dimensions(stream, names)
    return blank_where_faceless(vectors, stream), rows


def blank_where_faceless(vectors: NDArray[Any], stream: Stream) -> NDArray[Any]:
    """Makes NaN of the vectors that their table marks as standing for no face."""
    column = stream.head.find(_HAS_EMBEDDING)
    if column is None or vectors.ndim != 2:
        return vectors
    marks = as_text(whole(stream, [column]).frame[column]).str.strip_chars().str.to_lowercase()
    faceless = marks.is_in(["false", "0"]).fill_null(False).to_numpy()
    return np.where(faceless[:, None], np.nan, vectors) if faceless.any() else vectors


def _from_dimensions(stream: Stream, names: list[str]) -> tuple[NDArray[Any], Ints]:
    """Reads one column a dimension."""
    columns = stream.head.frame[names]
    for column in columns:
        if not (column.dtype.is_numeric() or column.dtype == pl.String):
            remedy = "Name only the dimensions e0, e1, ..."
            raise stream.head.error(
                0, column.name, "this column does not hold numbers", remedy, code="not-a-number"
            )
    readers = [Numbers(name, stream.separator) for name in names]
    single = all(kind == pl.Float32 for kind in columns.dtypes)
    values, rows = Growing(np.float32 if single else np.float64), Growing(np.int32)
    for batch in stream.batches(names):
        numbers = batch.frame.cast(pl.Float64, strict=False)
        if numbers.null_count().row(0) == batch.frame.null_count().row(0):  # every cell is a plain number
            values.add(numbers.to_numpy())
        else:
            values.add(np.stack([reader.read(batch) for reader in readers], axis=1))
        rows.add(batch.rows)
    return values.array().reshape(-1, len(names)), rows.array()


def _from_column(stream: Stream, name: str) -> tuple[NDArray[Any], Ints]:
    """Reads a column with a vector in each cell. A blank or empty cell is a face that was not found."""
    kind = stream.head.frame.schema[name]
    inner = getattr(kind, "inner", kind)
    if not (inner.is_numeric() if kind.is_nested() else kind in (pl.String, pl.Categorical, pl.Binary)):
        raise stream.head.error(
            0, name, f"the cells hold {kind}, not vectors", "Give one flat vector a row.", code="not-a-vector"
        )
    stored = _type_of_bytes(stream, name)
    single = (inner.is_float() and inner != pl.Float64) or stored in _SINGLE_TYPES
    values, rows, found = Growing(np.float32 if single else np.float64), Growing(np.int32), Growing(bool)
    width = 0
    for batch in stream.batches([name]):
        lengths, numbers = _lists(batch, name, single) if kind.is_nested() else _cells(batch, name, stored)
        width = width or headers.commonest(lengths[lengths > 0][:1000].tolist())
        _check_lengths(batch, name, lengths, width)
        values.add(numbers)
        found.add(lengths > 0)
        rows.add(batch.rows)
    if width < (1 if kind.is_nested() else 2):
        raise stream.head.error(
            0, name, "no cell holds a vector", "Give one embedding a row.", code="not-a-vector"
        )
    vectors, present = values.array().reshape(-1, width), found.array()
    if present.all():
        return vectors, rows.array()
    if isinstance(stream.origin, File):
        stream.origin.check_unpacked(int((~present).sum()) * vectors[0].nbytes)
    matrix = np.full((len(present), width), np.nan, vectors.dtype)
    matrix[present] = vectors
    return matrix, rows.array()


def _lists(batch: InputTable, name: str, single: bool) -> tuple[Ints, Floats]:
    """Gives the length of each cell's list, and all their numbers in a row."""
    column = batch.frame[name].cast(pl.List(pl.Float32 if single else pl.Float64))
    lengths = column.list.len().fill_null(0).to_numpy()
    return lengths, column.filter(pl.Series(lengths > 0)).explode().to_numpy()


def _type_of_bytes(stream: Stream, name: str) -> str | None:
    """Says how the column's bytes are read, by its first filled cells, or gives None if it holds no bytes."""
    columns = chain([stream.head.frame[name]], (batch.frame[name] for batch in stream.batches([name])))
    sample = sample_bytes(next((each for each in columns if each.count()), stream.head.frame[name]))
    if not sample:
        return None
    stored = type_of_bytes(stream.origin, name, sample)
    stream.origin.note("vector-bytes", kind=stored)
    return stored


def _cells(batch: InputTable, name: str, stored: str | None) -> tuple[Ints, Floats]:
    """Gives the length of the vector in each cell's text or `stored` bytes, and all the numbers in a row."""
    vectors = vectors_of_bytes(batch, name, stored) if stored else parse_vectors(batch, name)
    return np.array([len(vector) for vector in vectors]), np.concatenate(vectors)


def _check_lengths(batch: InputTable, name: str, lengths: Ints, width: int) -> None:
    """Refuses vectors that are too long, or that are neither blank nor of the usual `width`."""
    if width > MAX_DIMENSIONS:
        problem = f"the vectors have {width:,} dimensions, and the limit is {MAX_DIMENSIONS:,}"
        raise batch.error(
            0, name, problem, "Give one embedding a row.", code="too-large", limit=MAX_DIMENSIONS
        )
    wrong = (lengths > 0) & (lengths != width)
    if wrong.any():
        index = int(wrong.argmax())
        problem = f"the vector has {lengths[index]} values, but the others have {width}"
        raise batch.error(
            index,
            name,
            problem,
            "Compute it again; leave it blank if no face was found.",
            code="vector-length",
            length=int(lengths[index]),
            expected=width,
        )
