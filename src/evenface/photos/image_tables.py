"""Reads tables that hold the images themselves, as Hugging Face's data sets do, a batch at a time."""

import json
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import Any

import polars as pl

from evenface.photos.images import PhotoSource, is_image, on_disk
from evenface.read import headers
from evenface.read.embeddings.vector_bytes import stored_bytes
from evenface.read.formats.frames import holds_bytes
from evenface.read.sources import File
from evenface.read.table import InputTable, Stream
from evenface.read.tables import tidied

_USUAL_NAMES = ("image", "img", "photo", "face", "jpg", "png")
_SAMPLE_CELLS = 20
_PATH = "\0path"  # a working column


def image_column(stream: Stream) -> str | None:
    """Finds the column that holds images: the only one, or the one with a name like `image`."""
    found = [column.name for column in stream.head.frame if _holds_images(column)]
    named = [name for name in found if headers.key(name) in _USUAL_NAMES]
    if len(found) > 1 and len(named) != 1:
        raise stream.origin.error(
            f"several columns hold images: {headers.listed(found)}",
            "Give one photo a row, in a column named `image`.",
            code="ambiguous-column",
        )
    return next(iter(named or found), None)


def _holds_images(column: pl.Series) -> bool:
    if column.dtype == pl.Struct:
        return "bytes" in column.struct.fields
    if column.dtype == pl.Binary and headers.key(column.name) in _USUAL_NAMES:
        return True
    cells = column.drop_nulls().head(_SAMPLE_CELLS) if column.dtype in (pl.Binary, pl.String) else ()
    return any(content and is_image(content) for content, _ in map(_content_and_path, cells))


def _content_and_path(cell: Any) -> tuple[bytes | None, str | None]:
    """Takes a cell apart: bytes, perhaps spelled out as text, or an object of `bytes` and `path`."""
    if isinstance(cell, str) and cell.startswith('{"'):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    content, path = (cell.get("bytes"), cell.get("path")) if isinstance(cell, dict) else (cell, None)
    if isinstance(content, str):
        content = stored_bytes(content.rpartition(";base64,")[2])  # perhaps a data URL
    return content if isinstance(content, bytes) else None, path if isinstance(path, str) else None


def described_rows(stream: Stream, column: str) -> tuple[InputTable, pl.Series]:
    """Reads a table's other columns as text, and the path that is stored with each image, if any."""
    others = [each.name for each in stream.head.frame if each.name != column and not holds_bytes(each.dtype)]
    frames, rows = [], []
    for batch in stream.batches([column, *others]):
        paths = pl.Series(_PATH, [_content_and_path(cell)[1] for cell in batch.frame[column]], pl.String)
        frames.append(batch.frame[others].hstack([paths]) if others else paths.to_frame())
        rows.append(pl.Series(batch.rows))
    table = tidied(InputTable(pl.concat(frames), pl.concat(rows).to_numpy(), stream.origin))
    frame = table.frame.with_columns(
        table.frame[name].replace(dict(zip(map(str, range(len(names))), names, strict=True)))
        for name, names in _class_names(stream).items()
        if name in others
    )
    return InputTable(frame.drop(_PATH), table.rows, table.origin), frame[_PATH]


def _class_names(stream: Stream) -> dict[str, list[str]]:
    """Gives the names that Hugging Face keeps, in a Parquet file's metadata, for its columns of numbers."""
    file = stream.origin
    if not isinstance(file, File) or not file.start.startswith(b"PAR1"):
        return {}
    try:
        stored = pl.read_parquet_metadata(file.path_or_content())["huggingface"]
        features = json.loads(stored)["info"]["features"].items()
        return {
            name: list(map(str, feature["names"]))
            for name, feature in features
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        }
    except (LookupError, ValueError, TypeError, AttributeError, RecursionError):  # the numbers serve as well
        return {}


class TableImages(Sequence[PhotoSource]):
    """The images of some tables, of which one batch is in memory. Taking them in order reads each once.

    `tables` gives each one's stream, column and length. A cell with a path and no bytes is under `root`.
    """

    def __init__(self, tables: Sequence[tuple[Stream, str, int]], root: Path) -> None:
        self._tables, self._root = tables, root
        self._starts = [0, *accumulate(length for _, _, length in tables)]
        self._batches: Iterator[InputTable] = iter(())
        self._table, self._first, self._cells = -1, 0, pl.Series()

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, index: int) -> PhotoSource:  # type: ignore[override]
        if not 0 <= index < len(self):
            raise IndexError(index)
        table = bisect_right(self._starts, index) - 1
        stream, column, _ = self._tables[table]
        if table != self._table or index < self._first:
            self._batches = stream.batches([column])
            self._table, self._first, self._cells = table, self._starts[table], pl.Series()
        while index >= self._first + len(self._cells):
            self._first += len(self._cells)
            self._cells = next(self._batches).frame[column]
        content, path = _content_and_path(self._cells[index - self._first])
        return on_disk(self._root, path) if path and not content else content or b""
