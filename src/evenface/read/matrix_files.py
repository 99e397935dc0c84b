"""Opens a matrix of scores, with the names that it carries along its sides."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evenface.core.arrays import Floats
from evenface.options.inputs import InputOptions
from evenface.options.types import Source
from evenface.read import headers
from evenface.read.formats.arrays import SCORE_ARRAYS, lists_beside, open_array
from evenface.read.formats.frames import series_of
from evenface.read.limits import MAX_MATRIX_CELLS
from evenface.read.names import counts_from, is_id, with_index
from evenface.read.sources import File, InputSource, as_file
from evenface.read.table import InputTable, Stream
from evenface.read.tables import container, open_table, whole
from evenface.read.values import Numbers, as_text, has_fractions, mostly_numbers, tidy_text

Side = list[str] | None  # the names along one side, if it has any
_ROWS, _COLUMNS = "row|probe|quer", "col|galler|ref|enrol|target"  # in the names of a side's array
_MADE_UP = re.compile(r"^(column_?|col_?|field_|V|X)(?=\d+$)", re.IGNORECASE)  # as libraries name columns


@dataclass(frozen=True, eq=False)
class StoredMatrix:
    """Scores as they are stored, with NaN for a blank.

    `is_counted` says that the names only count from 0 under no heading, as pandas numbers any frame.
    """

    values: Floats
    origin: InputSource
    down: Side = None
    across: Side = None
    is_counted: bool = False


def open_matrix(source: Source, options: InputOptions) -> StoredMatrix:
    """Opens a file of arrays, or any table."""
    source = as_file(source, options.encoding)
    if isinstance(source, File) and (kind := container(source)) in (*SCORE_ARRAYS, "mat"):
        values = _checked(open_array(source, kind), source, options.no_score)
        lists = [
            series_of(cells).alias(name) for name, cells in lists_beside(source, kind, values.shape).items()
        ]
        return StoredMatrix(values, source, *_sides_among(lists, values.shape, source))
    stream = open_table(with_index(source), "matrix", options.encoding, keeps_blanks=True)
    return _from_table(stream, options.no_score)


def _checked(values: NDArray[Any], origin: InputSource, no_score: Sequence[str]) -> Floats:
    """Reads an array as floats, with NaN for the values that --no-score names."""
    if values.ndim != 2 or values.dtype.kind not in "fiu":
        problem = f"an array of {values.dtype} with shape {values.shape} is no matrix of scores"
        raise origin.error(
            problem, "Save numbers, with a row and a column for each face.", code="not-a-matrix"
        )
    check_size(values.size, origin)
    values = values.astype(np.result_type(values.dtype, np.float32))
    failures = pl.Series(no_score, dtype=pl.String).cast(pl.Float64, strict=False).drop_nulls().to_numpy()
    values[np.isin(values, failures.astype(values.dtype))] = np.nan
    return values


def _sides_among(stored: Iterable[pl.Series], shape: tuple[int, ...], file: InputSource) -> tuple[Side, Side]:
    """Finds each side's names among the lists that are stored beside a matrix."""
    lists = {each.name: _names(each) for each in stored}
    sides = []
    for length, own, other in zip(shape, (_ROWS, _COLUMNS), (_COLUMNS, _ROWS), strict=True):
        fitting = [
            name
            for name, cells in lists.items()
            if len(cells) == length < 2 * len(set(cells)) and not re.search(other, name.lower())
        ]
        likely = [name for name in fitting if re.search(own, name.lower())]
        likely = likely or [name for name in fitting if is_id(name)]
        likely = likely or [name for name in fitting if not mostly_numbers(pl.Series(lists[name]))]
        if len({tuple(lists[name]) for name in likely}) > 1:
            problem = f"it is not clear which of {headers.listed(likely)} names the matrix's faces"
            raise file.error(problem, "Keep one list a side: 'rows' and 'columns'.", code="ambiguous-column")
        sides.append(lists[likely[0]] if likely else None)
    return sides[0], sides[1]


def _from_table(stream: Stream, no_score: Sequence[str]) -> StoredMatrix:
    """Reads a table of scores, whose header and one of whose columns may name the faces."""
    head = stream.head.frame
    if nested := [column.name for column in head if column.dtype.is_nested()]:
        return _from_lists(whole(stream), nested, no_score)
    has_ids = not stream.headed and _starts_with_ids(head)
    first_row = _names(pl.Series(head.cast(pl.String).row(0), dtype=pl.String))
    titles = dict(
        zip(
            head.columns,
            first_row if has_ids else [name.partition("\0")[0] for name in head.columns],
            strict=True,
        )
    )
    head, last = head.slice(int(has_ids)), head.columns[-1]
    if (
        len(titles) > 1
        and headers.is_unnamed(last)
        and (stream.headed or has_ids)
        and not any(_names(head[last]))
    ):
        del titles[last]  # each line ends in a separator
    ids = _id_titles(list(titles.values())) if stream.headed or has_ids else ()
    naming = [name for name, title in titles.items() if _names_rows(head[name], is_id=title in ids)]
    scored = [name for name in titles if name not in naming]
    if not scored:
        raise stream.origin.error(
            "it has no column of scores", "Give a row and a column for each face.", code="not-a-matrix"
        )
    values, down, across = _values(stream, scored, no_score)[int(has_ids) :], None, None
    if naming:  # of several, the names are in one that is no mere count
        cells = max(whole(stream, naming).frame.slice(int(has_ids)), key=_rank)
        down, title = _names(cells), titles[cells.name]
    if stream.headed or has_ids:
        across = _names(pl.Series([titles[name] for name in scored]))
        numbers = [_MADE_UP.sub("", each) for each in across]
        if numbers != across and (counts_from(0, numbers) or counts_from(1, numbers)):
            across = None
    if down:
        filled = (np.array(down) != "") | ~np.isnan(values).all(axis=1)
        values, down = values[filled], np.array(down)[filled].tolist()
    is_titled = bool(naming and title and not headers.is_unnamed(title))
    is_counted = not is_titled and all(counts_from(0, side or ()) for side in (down, across))
    if is_counted and not naming:
        across = None
    return StoredMatrix(values, stream.origin, down, across, is_counted)


def _names(cells: pl.Series) -> list[str]:
    return tidy_text(as_text(cells)).fill_null("").to_list()


def _rank(cells: pl.Series) -> tuple[bool, bool, int]:
    is_count = counts_from(0, names := _names(cells)) or counts_from(1, names)
    return not is_count, headers.key(cells.name) in headers.FACE, cells.n_unique()


def _id_titles(titles: list[str]) -> list[str]:
    """Lists the headings of whole numbers that are ids: those like `id`, or the only word among numbers."""
    words = [title for title in titles if not title.isdecimal()]
    return words if len(words) == 1 < len(titles) else [title for title in words if is_id(title)]


def _names_rows(cells: pl.Series, *, is_id: bool) -> bool:
    """Tells a column of names or ids from one of scores, which may be mostly blanks or failure codes."""
    names = [name for name in _names(cells) if name.lower() not in headers.NO_NUMBER]
    if not names or (mostly_numbers(cells) and (has_fractions(cells) or not is_id)):
        return False
    return not has_fractions(cells) and 2 * len(set(names)) > len(cells)


def _starts_with_ids(head: pl.DataFrame) -> bool:
    """Tells whether the first row has ids, though being numbers they were taken for no header."""
    if min(head.shape) < 2 or not all(kind == pl.String for kind in head.dtypes):
        return False
    first, second = (_names(pl.Series(head.row(row), dtype=pl.String)) for row in (0, 1))
    if not first[-1] and not second[-1]:  # each line ends in a separator
        first.pop()
    ids = [cell for cell in first if cell.isdecimal()]
    corners = [at for at, cell in enumerate(first) if not cell.isdecimal()]
    if corners not in ([], [0], [len(first) - 1]) or any(headers.is_number(first[at]) for at in corners):
        return False
    if has_fractions(pl.Series(second, dtype=pl.String)):
        return 2 * len(set(ids)) > len(first)
    # Among whole scores, a blank corner may be a blank diagonal, and a word may be the first face's name.
    return bool(corners) and all(cell.isdecimal() for cell in second)


def _from_lists(table: InputTable, nested: list[str], no_score: Sequence[str]) -> StoredMatrix:
    """Reads a table that has each row of the matrix as a list, as a pickled array is opened."""
    rows = list(table.frame[nested[0]].to_numpy())
    is_even = len(nested) == 1 and len(set(map(np.shape, rows))) == 1
    values = _checked(np.stack(rows) if is_even else np.empty(len(rows), object), table.origin, no_score)
    return StoredMatrix(
        values, table.origin, *_sides_among(table.frame.drop(nested), values.shape, table.origin)
    )


def _values(stream: Stream, columns: list[str], no_score: Sequence[str]) -> Floats:
    readers = [Numbers(name, stream.separator, no_score, finite=False) for name in columns]
    blocks, cells = [], 0
    for batch in stream.batches(columns):
        cells += len(batch) * len(columns)
        check_size(cells, stream.origin)
        blocks.append(np.stack([reader.read(batch) for reader in readers], axis=1))
    return np.concatenate(blocks)


def check_size(cells: int, origin: InputSource) -> None:
    if cells > MAX_MATRIX_CELLS:
        problem = f"the matrix has more than {MAX_MATRIX_CELLS:,} cells, which is the limit"
        raise origin.error(
            problem,
            "Give the embeddings instead, or a table of some of the pairs.",
            code="too-large",
            limit=MAX_MATRIX_CELLS,
        )
