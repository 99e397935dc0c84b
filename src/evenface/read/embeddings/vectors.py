"""Reads embeddings from a file, a folder or pattern of shards, an array or a frame."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evenface.core.arrays import Floats
from evenface.core.cached import cached_property
from evenface.core.data import Embeddings
from evenface.core.errors import InputError
from evenface.core.paths import spelled
from evenface.core.provenance import InputFile
from evenface.options.inputs import InputOptions
from evenface.options.types import Source, is_path
from evenface.read import headers
from evenface.read.embeddings.marks import marks_in_file, marks_in_memory
from evenface.read.embeddings.shards import names_of_files, shards, table_from_embed
from evenface.read.embeddings.vector_columns import vector_columns
from evenface.read.embeddings.vector_tables import blank_where_faceless, table_vectors
from evenface.read.formats.arrays import are_faces, lists_beside, open_array, vectors_by_name
from evenface.read.formats.frames import series_of
from evenface.read.formats.replies import is_reply
from evenface.read.limits import MAX_DIMENSIONS
from evenface.read.names import face_column, naming_part, order_by_name, with_index
from evenface.read.selection import mapped, mapped_columns
from evenface.read.sources import File, InputSource, as_file
from evenface.read.table import InputTable, Stream, row_numbers, stream_of
from evenface.read.tables import container, open_table, tidied, whole

_CHUNK_VALUES = 2**21
_JOIN_IN_MEMORY_BYTES = 2**28
_NAME = "embeddings"
_LABELS = ("labels", "label", "y")  # lists that, beside a matrix, may have its people
_LEAST_SQUARED_LENGTH = 1e-30  # well above where single precision underflows


@dataclass(frozen=True, eq=False)
class StoredVectors:
    """Checked vectors in their stored order, with the columns that may say whose they are.

    `is_unordered` says that the user chose no order, as with a file for each photo.
    """

    vectors: Floats
    origin: InputSource
    read_names: Callable[[], InputTable | None] | None = None
    is_unordered: bool = False

    @cached_property
    def names(self) -> InputTable | None:
        """Reads those columns, which costs a pass over a table."""
        return self.read_names() if self.read_names else None

    def own_people(self) -> InputTable | None:
        """Gives those columns if the vectors' own table has one of people, and not just of photos."""
        is_table = any(note.code in ("vector-column", "column-a-dimension") for note in self.origin.notes)
        names = self.names if is_table else None
        person = names.find(*headers.PERSON) if names else None
        return names if names and person and person != face_column(names) else None

    def embeddings(self, faces: Stream | None = None, *, exactly: bool = False) -> Embeddings:
        """Gives the vectors in the order of a faces table: by name if both have names, else as stored.

        `exactly` says that the vectors' own table claims to be the faces table too.
        """
        vectors = self.vectors
        order = order_by_name(self.names, faces, exactly=exactly, needed=self.is_unordered) if faces else None
        if faces and order is not None:
            self.origin.note("joined-by-name", file=faces.origin.name)
            vectors = vectors[order]
        return Embeddings(self.origin.stem, vectors, self.origin.marks)

    def record(self) -> InputFile:
        """Makes the record of their file for a result's provenance."""
        return self.origin.record("embeddings", len(self.vectors))


def open_embeddings(source: Source, encoding: str | None) -> Embeddings:
    """Opens and checks vectors, which are memory-mapped where the format allows."""
    return open_vectors(source, InputOptions(encoding=encoding)).embeddings()


def read_embeddings(
    source: Source, encoding: str | None, faces: Stream | None
) -> tuple[Embeddings, InputFile]:
    """Reads vectors in the order of their faces table, if they have one, and the record of their file."""
    stored = open_vectors(source, InputOptions(encoding=encoding))
    return stored.embeddings(faces), stored.record()


def open_vectors(source: Source, options: InputOptions, *, own_faces: bool = False) -> StoredVectors:
    """Reads vectors with any names that they carry. `own_faces` says that their table is the faces table."""
    if is_path(source) and source != "-" and (paths := shards(Path(source))):
        stored = _join_shards(source, paths, options)
    else:
        stored = _read_one(source, options, own_faces=own_faces)
    vectors, origin = stored.vectors, stored.origin
    origin.note("vectors", count=len(vectors), dimension=vectors.shape[1], dtype=str(vectors.dtype))
    for mark in origin.marks:
        origin.note("mitigated", method=mark.method)
    return stored


def _as_stored(source: Source, options: InputOptions) -> Source:
    """Opens a table as a Stream, and a file of arrays as a File. Arrays are left as they are."""
    column = _mapped_column(options)
    source = as_file(source, options.encoding)
    if isinstance(source, File):
        kind = container(source)
        if kind in ("npy", "safetensors", "fvecs") or (kind == "npz" and not column):
            return source
        stream = open_table(source, _NAME, options.encoding, keeps_blanks=True)
        if kind == "text" and stream.head.find(*headers.PERSON, *headers.FACE, "id"):
            stream = open_table(source, _NAME, options.encoding)  # a row with no name is no face
    elif isinstance(source, Stream) or _is_table(source):
        stream = open_table(columns_by_name(source) or with_index(source), _NAME, options.encoding)
    else:
        return source
    return mapped(stream, InputOptions(map=(f"embedding={column}",))) if column else stream


def columns_by_name(source: Source) -> dict[str, list[Any]] | None:
    """Makes two columns of a dict that has a vector for each name, and gives None for anything else."""
    if not isinstance(source, Mapping) or not are_faces(list(map(str, source))):
        return None
    cells = list(source.values())
    if not series_of(cells).dtype.is_nested():
        return None
    return {"face": list(source), "embedding": cells}


def _is_table(source: Source) -> bool:
    """Tells a frame or records in memory from a matrix."""
    if isinstance(source, list | tuple):
        return bool(source) and (isinstance(source[0], Mapping) or is_reply(source))
    frame = hasattr(source, "columns") or hasattr(source, "collect") or isinstance(source, Mapping)
    return frame or getattr(source, "dtype", 0) == "O"


def _mapped_column(options: InputOptions) -> str | None:
    return dict(mapped_columns(options)).get("embedding")


def _read_one(
    source: Source, options: InputOptions, *, own_faces: bool = False, is_shard: bool = False
) -> StoredVectors:
    """Reads and checks the vectors of one table, file or array. A shard may be a single vector."""
    rows, names = None, None
    origin: InputSource
    source, chosen = _as_stored(source, options), bool(_mapped_column(options))
    if isinstance(source, Stream):
        origin, (values, rows) = source.origin, table_vectors(source, chosen=chosen, own_faces=own_faces)
        names = partial(
            _names_in, source, options, vector_columns(source, chosen=chosen, own_faces=own_faces)
        )
    elif chosen:
        raise InputError(
            "--map embedding= names a column, but the embeddings are no table",
            "Leave it out.",
            code="conflicting-options",
        )
    elif isinstance(source, File):
        origin, kind = source, container(source)
        lists, values = vectors_by_name(source, kind) or ({}, open_array(source, kind))
        origin.marks = marks_in_file(source, values.nbytes)
        values = np.atleast_2d(values) if is_shard else values
        if source.path and (table := table_from_embed(source.path)):
            names = partial(_names_from_embed, table, len(values))
        elif lists := lists or lists_beside(source, kind, values.shape[:1]):
            frame = pl.DataFrame({name: series_of(cells) for name, cells in lists.items()})
            if "person" not in lists and (labels := [name for name in _LABELS if name in lists]):
                frame = frame.with_columns(person=frame[labels[0]])
            beside = stream_of(frame, row_numbers(len(frame)), origin)
            names, values = partial(_names_in, beside, options, ()), blank_where_faceless(values, beside)
    else:
        try:
            values = np.asarray(source.to_list() if hasattr(source, "to_list") else source)
        except (ValueError, TypeError, RuntimeError) as error:
            raise InputError(
                "the vectors are not a matrix", "Give rows of one length.", file=_NAME, code="not-a-matrix"
            ) from error
        origin = InputSource(_NAME, lambda: _digest(values))
        origin.note("in-memory")
        origin.marks = marks_in_memory(values)
    vectors = _as_matrix(values, origin)
    _check_rows(vectors, origin, rows)
    return StoredVectors(vectors, origin, names)


def _names_from_embed(path: Path, count: int) -> InputTable | None:
    """Reads the photos' names that `embed` wrote beside its vectors. The people are the user's to change."""
    table = open_table(path, "faces", None)
    face = table.head.find(*headers.FACE)
    names = tidied(whole(table, [face])) if face else None
    return names if names and len(names) == count else None


def _names_in(stream: Stream, options: InputOptions, dimensions: Sequence[str]) -> InputTable | None:
    """Reads the columns beside the vectors that may name them. `--map face=` holds for these too."""
    column = dict(mapped_columns(options)).get("face")
    if column and stream.head.find(column):
        stream = mapped(stream, InputOptions(map=(f"face={column}",)))
    return naming_part(stream, dimensions)


def _as_matrix(values: NDArray[Any], origin: InputSource) -> Floats:
    """Refuses anything but a matrix of numbers, and copies it only if it is not of native floats."""
    if values.dtype.kind not in "fiu":
        raise origin.error(
            f"the embeddings are of type {values.dtype}, not numbers",
            "Give a matrix of floats.",
            code="not-a-matrix",
        )
    if values.ndim == 3 and values.shape[1] == 1:  # batches of one, stacked
        values = values[:, 0]
    if values.ndim != 2 or not values.size:
        raise origin.error(
            f"the array has shape {values.shape}",
            "Give a matrix with one row for each face.",
            code="not-a-matrix",
        )
    if values.shape[1] > MAX_DIMENSIONS:
        raise origin.error(
            f"the vectors have {values.shape[1]:,} dimensions, and the limit is {MAX_DIMENSIONS:,}",
            "Give one row for each face: the matrix may be transposed.",
            code="too-large",
            limit=MAX_DIMENSIONS,
        )
    if values.dtype.kind != "f" or values.dtype.itemsize > 8:
        return values.astype(np.float32 if values.dtype.itemsize <= 2 else np.float64)
    return values if values.dtype.isnative else values.astype(values.dtype.newbyteorder("="))


def _chunks(vectors: NDArray[Any]) -> Iterator[tuple[int, NDArray[Any]]]:
    step = max(1, _CHUNK_VALUES // vectors[0].size)
    return ((start, vectors[start : start + step]) for start in range(0, len(vectors), step))


def _check_rows(vectors: Floats, origin: InputSource, rows: NDArray[Any] | None) -> None:
    """Refuses a vector that cannot be scored, unless it is all NaN. `rows` are those of a table, if any."""
    for start, chunk in _chunks(vectors):
        with np.errstate(over="ignore", under="ignore", invalid="ignore"):
            single = chunk.astype(np.float32, copy=False)
            squares = np.einsum("ij,ij->i", single, single)
        faulty = np.flatnonzero(~(np.isfinite(squares) & (squares > _LEAST_SQUARED_LENGTH)))
        faulty = faulty[~np.isnan(chunk[faulty]).all(axis=1)]
        if not len(faulty):
            continue
        index = start + int(faulty[0])
        code, fault = _fault(vectors[index])
        remedy = "Compute it again; for a face that was not found, make the whole row NaN."
        if len(vectors) == vectors.shape[1]:
            remedy += " If this is a matrix of scores, give --format matrix."
        if rows is None:
            raise origin.error(f"the vector {fault} (index {index} from 0)", remedy, index + 1, code=code)
        raise origin.error(f"the vector {fault}", remedy, int(rows[index]), code=code)


def _fault(vector: Floats) -> tuple[str, str]:
    """Says what is wrong with a vector, as an error's code and in words."""
    if np.isnan(vector).any():
        return "vector-partly-blank", "is partly NaN or blank"
    if np.isinf(vector).any():
        return "not-finite", "holds an infinity"
    if vector.any():
        return "vector-out-of-range", "is too long or too short to score"
    return "vector-of-zeros", "is all zeros, so it has no direction"


def _digest(values: NDArray[Any]) -> str:
    digest = hashlib.sha256(f"{values.dtype.str}{values.shape}".encode())
    for _, chunk in _chunks(values):
        digest.update(chunk.tobytes())
    return digest.hexdigest()


def _join_shards(source: Source, paths: Sequence[Path], options: InputOptions) -> StoredVectors:
    """Joins shards into one matrix. A large one lives in a nameless temporary file, and is paged in."""
    first = _read_one(paths[0], options, is_shard=True)
    if len(paths) == 1:
        return first
    digest, counts, tables = hashlib.sha256(), [], []
    width, dtype = first.vectors.shape[1], first.vectors.dtype
    folder = Path(source) if Path(source).is_dir() else paths[0].parent
    joined = InputSource(str(source), digest.hexdigest, folder.resolve().name or _NAME)
    joined.note("shards", count=len(paths), first=spelled(paths[0].name), last=spelled(paths[-1].name))
    try:
        with tempfile.SpooledTemporaryFile(_JOIN_IN_MEMORY_BYTES) as spool:
            for stored in chain([first], (_read_one(path, options, is_shard=True) for path in paths[1:])):
                shard, each = stored.vectors, stored.origin
                if (shard.shape[1], shard.dtype) != (width, dtype):
                    raise each.error(
                        f"its vectors are {shard.shape[1]} {shard.dtype}, "
                        f"but the first shard's are {width} {dtype}",
                        "Keep only one model's embeddings in the folder, all of one type.",
                        code="shards-differ",
                    )
                for _, chunk in _chunks(shard):
                    spool.write(chunk.tobytes())
                digest.update(each.digest().encode())
                joined.marks = tuple(dict.fromkeys((*joined.marks, *each.marks)))
                counts.append(len(shard))
                tables.append(stored.names)
            size = spool.tell()
            spool.seek(0)
            vectors: Floats
            if size <= _JOIN_IN_MEMORY_BYTES:
                vectors = np.frombuffer(spool.read(), dtype).reshape(-1, width)
            else:
                vectors = np.memmap(spool, dtype, "r", shape=(sum(counts), width))
    except OSError as error:
        problem = f"the shards could not be joined in the temporary folder ({error.strerror})"
        raise joined.error(
            problem, "Point TMPDIR at a disk with room for them.", code="unwritable"
        ) from error
    if all(tables):
        frame = pl.concat([table.frame for table in tables if table], how="diagonal")
        return StoredVectors(vectors, joined, lambda: InputTable(frame, row_numbers(len(frame)), joined))
    names = names_of_files(paths, counts, joined)
    if not (face := face_column(names)):
        return StoredVectors(vectors, joined, lambda: names)
    digest.update(names.frame.write_csv().encode())  # a renamed file is another face
    is_numbered = len(set(names.frame[face].str.replace(r"\d+$", ""))) == 1
    return StoredVectors(vectors, joined, lambda: names, is_unordered=not is_numbered)
