"""Opens tables that arrive typed: Parquet files, and frames or arrays in memory."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evenface.core.errors import InputError
from evenface.options.types import Source
from evenface.read.headers import column_names
from evenface.read.sources import File, InputSource
from evenface.read.table import BATCH_ROWS, HEAD_ROWS, InputTable, Stream, row_numbers, stream_of
from evenface.read.values import bytes_text

_BATCH_BYTES = 2**26  # of a file that holds photos, whose rows are far too large to take by the thousand


def open_parquet(file: File) -> Stream:
    """Opens a Parquet file, of which only the columns and rows that are asked for are read."""
    file.note("parquet")
    with damage_refused(file, "Parquet"):
        scan = pl.scan_parquet(file.path_or_content(), glob=False, hive_partitioning=False)
        height = scan.select(pl.len()).collect().item()
        file.check_unpacked(8 * height)

        def batch_rows(chosen: pl.LazyFrame) -> int:
            if not any(map(holds_bytes, chosen.collect_schema().dtypes())):
                return BATCH_ROWS
            return int(np.clip(height * _BATCH_BYTES // file.size, 1, BATCH_ROWS))

        head = scan.head(min(HEAD_ROWS, batch_rows(scan))).collect()
    head.columns = column_names(head.columns)

    def batches(names: Sequence[str]) -> Iterator[InputTable]:
        chosen = scan.select(pl.nth(head.get_column_index(name)).alias(name) for name in names)
        step = batch_rows(chosen)
        for start in range(0, height, step):
            with damage_refused(file, "Parquet"):
                frame = chosen.slice(start, step).collect()
            yield InputTable(frame, start + row_numbers(frame.height), file)

    return Stream(InputTable(head, np.arange(1, head.height + 1), file), batches)


def holds_bytes(kind: object) -> bool:
    """Tells whether a column's type is bytes, or a struct with a field of bytes."""
    if isinstance(kind, pl.Struct):
        return any(field.dtype == pl.Binary for field in kind.fields)
    return kind == pl.Binary


@contextmanager
def damage_refused(file: File, kind: str) -> Iterator[None]:
    """Turns what Polars raises for a damaged file of this kind into an InputError."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise file.error(
            f"the {kind} file is damaged ({cause})", "Write or copy it again.", code="damaged"
        ) from error


def open_frame(source: Source, label: str, columns: Sequence[str] = ()) -> Stream:
    """Opens a pandas or Polars frame, a mapping of columns, records, or a 2-d array. Rows count from 1."""
    try:
        named = _columns_of(source)
        headed = not all(isinstance(name, int) for name, _ in named)
        if columns and len(columns) != len(named):
            problem = f"columns names {len(columns)} columns, but the table has {len(named)}"
            raise InputError(problem, "Name every column, in order.", file=label, code="column-count")
        names = column_names(columns or [str(name) if headed else "" for name, _ in named])
        frame = pl.DataFrame({name: series_of(cells) for name, (_, cells) in zip(names, named, strict=True)})
    except InputError:
        raise
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(
            f"this {type(source).__name__} is not a table ({cause})",
            "Give a path, or a pandas or Polars frame.",
            file=label,
            code="not-a-table",
        ) from error
    origin = InputSource(label, lambda: _digest(frame))
    origin.note("in-memory")
    return stream_of(frame, row_numbers(frame.height), origin, headed=headed)


def _columns_of(source: Source) -> list[tuple[Any, Any]]:
    """Lists each column's name and cells. The columns of an array are named by their positions."""
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, pl.DataFrame):
        return [(column.name, column) for column in source]
    if hasattr(source, "iloc") and source.ndim == 2:  # pandas, which is not ours to import
        levels = [name for name in source.index.names if name is not None and name not in source.columns]
        return [*((name, source.index.get_level_values(name)) for name in levels), *source.items()]
    name = getattr(source, "name", None)
    if hasattr(source, "iloc") and source.dtype == object and _holds_vectors(source):
        return _columns_of(source.to_frame(name if isinstance(name, str) and name else "embedding"))
    if hasattr(source, "to_frame") and isinstance(name, str) and name:  # a named series
        return [(source.name, source)]
    if isinstance(source, Mapping):
        return list(source.items())
    if isinstance(source, np.ndarray) and source.dtype.names:
        return [(name, source[name]) for name in source.dtype.names]
    if hasattr(source, "__arrow_c_stream__") and hasattr(source, "column_names"):
        return _columns_of(pl.DataFrame(source))
    if isinstance(source, list | tuple) and source and isinstance(source[0], Mapping):
        names = dict.fromkeys(name for record in source for name in record)
        return [(name, [record.get(name) for record in source]) for name in names]
    cells = np.asarray(source, dtype=object if isinstance(source, list | tuple) else None)
    if cells.ndim not in (1, 2):
        raise ValueError(f"it has {cells.ndim} dimensions")
    return list(enumerate(cells.T if cells.ndim == 2 else [cells]))


def series_of(cells: Any) -> pl.Series:
    """Converts a column for Polars, with every kind of missing value as null. It needs no PyArrow."""
    if isinstance(cells, pl.Series):
        return cells
    if hasattr(cells, "isna") and not (isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf"):
        cells = np.where(np.asarray(cells.isna()), np.array(None), np.asarray(cells.astype(object)))
    if not isinstance(cells, list | tuple):
        cells = np.asarray(cells)
        if cells.ndim == 0:
            raise ValueError("a column is a single value")
        if cells.dtype.kind in "biuf":
            cells = cells[:, 0] if cells.ndim > 1 and cells.shape[1] == 1 else cells
            kind = {"f2": "f4", "f16": "f8"}.get(
                cells.dtype.str[1:], cells.dtype.str[1:]
            )  # widths that Polars has
            return pl.Series(np.ascontiguousarray(cells, dtype=kind))
        cells = cells.tolist()
    if _holds_vectors(cells):
        return _vector_series([np.asarray(cell, float) for cell in cells])
    return pl.Series([cell if type(cell) is str else cell_text(cell) for cell in cells], dtype=pl.String)


def _vector_series(cells: Sequence[NDArray[Any]]) -> pl.Series:
    """Makes a column of lists. A single value, which is how None and NaN arrive, is a blank."""
    present = np.array([cell.ndim > 0 and cell.size > 0 for cell in cells])
    vectors = [cell.ravel() for cell, kept in zip(cells, present, strict=True) if kept]
    if len({len(vector) for vector in vectors}) != 1:
        return pl.Series([pl.Series(cell.ravel()) if cell.ndim else None for cell in cells])
    places = pl.Series(np.cumsum(present) - 1).set(pl.Series(~present), None)
    return pl.Series(np.stack(vectors)).arr.to_list().gather(places)


def _holds_vectors(cells: Sequence[Any]) -> bool:
    first = next((cell for cell in cells if cell is not None and not isinstance(cell, float)), None)
    if not isinstance(first, list | tuple) and not getattr(first, "ndim", 0):
        return False
    try:
        return all(cell is None or np.asarray(cell, float).squeeze().ndim < 2 for cell in cells)
    except (TypeError, ValueError):
        return False


def cell_text(cell: object) -> str | None:
    """Spells any cell. Bytes that are not text are written in hex, as PostgreSQL writes them."""
    if isinstance(cell, float | np.floating):
        return None if np.isnan(cell) else repr(float(cell)).removesuffix(".0")
    if isinstance(cell, bytes):
        return bytes_text(cell)
    if isinstance(cell, dict):
        return json.dumps(cell, default=json_value, skipkeys=True)
    return None if cell is None else str(cell)


def json_value(value: Any) -> Any:
    """Gives what JSON can hold of an array, or of any other object."""
    return value.tolist() if hasattr(value, "tolist") else cell_text(value)


def _digest(frame: pl.DataFrame) -> str:
    """Hashes a frame's names and values for a result's provenance."""
    digest = hashlib.sha256()
    for column in frame:
        digest.update(f"{column.name}\0".encode())
        if column.dtype.is_float() or column.dtype.is_integer():
            digest.update(column.cast(pl.Float64).to_numpy().tobytes())
        elif holds_bytes(column.dtype):  # which JSON cannot hold
            for cell in column:
                digest.update(repr(cell).encode())
        elif column.dtype != pl.Object:
            digest.update(column.to_frame("_").write_ndjson().encode())
    return digest.hexdigest()
