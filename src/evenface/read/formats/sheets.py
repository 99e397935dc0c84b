"""Reads Excel and OpenDocument workbooks: the sheet that holds the table, from its header down."""

import re
from collections.abc import Sequence

import fastexcel
import numpy as np
import polars as pl

from evenface.read import headers
from evenface.read.formats.binary import other_archive
from evenface.read.formats.dialect import SAMPLE_ROWS, find_header
from evenface.read.limits import MAX_SHEET_CELLS
from evenface.read.sources import File
from evenface.read.table import Stream, stream_of

_DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')


def open_workbook(file: File, columns: Sequence[str], *, ragged: bool) -> Stream:
    """Opens the workbook's table, without its blank rows and columns. Rows keep their numbers."""
    if refusal := other_archive(file):
        raise refusal
    _check_area(file)
    try:
        book = fastexcel.read_excel(file.content())
        sheet = _choose_sheet(book, file)
        cells = _exact(_load(book, sheet, "string"), _load(book, sheet, "float"))
    except (fastexcel.FastExcelError, pl.exceptions.PanicException) as error:
        raise file.error(
            "this is no workbook that can be read: it may be another kind of archive, locked or damaged",
            "Unpack it, or save the table as CSV.",
            code="damaged",
        ) from error
    file.note("workbook", sheet=sheet, sheets=len(book.sheet_names))
    filled = cells.select(pl.any_horizontal(pl.all().str.strip_chars() != "").fill_null(False)).to_series()
    rows = np.flatnonzero(filled.to_numpy()).astype(np.int32) + 1
    cells = pl.DataFrame([column for column in cells.filter(filled) if column.count()])
    at, header, headed = find_header(file, _sample(cells), columns, ragged=ragged)
    file.note("sheet-header", row=rows[at] if headed else None)
    cells.columns = headers.column_names(header[: cells.width])
    first = at + 1 if headed else at
    return stream_of(cells.slice(first), rows[first:], file, headed=headed)


def _check_area(file: File) -> None:
    """Refuses a huge sheet: the library allocates the whole rectangle, even around one stray cell."""
    if not file.start.startswith(b"PK"):
        return
    with file.archive() as archive:
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as sheet:
                start = sheet.read(4096)
                stated = _DIMENSION.findall(start)
                if stated and _area(stated) <= MAX_SHEET_CELLS:
                    continue
                area = _area(_FILLED_CELL.findall(start + sheet.read()))
            if area > MAX_SHEET_CELLS:
                raise file.error(
                    f"a sheet spans {area:,} cells, and the limit is {MAX_SHEET_CELLS:,}",
                    "Delete stray cells far from the table, or save it as CSV.",
                    code="too-large",
                    limit=MAX_SHEET_CELLS,
                )


def _area(cells: Sequence[tuple[bytes, bytes]]) -> int:
    """Counts the cells of the rectangle from A1 that holds these, each its column's letters and its row."""
    last = max((letters for letters, _ in cells), key=lambda letters: (len(letters), letters), default=b"")
    width = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(last)))
    return int(width * max((int(row) for _, row in cells), default=0))


def _load(
    book: fastexcel.ExcelReader, sheet: str, kind: fastexcel.DType, rows: int | None = None
) -> pl.DataFrame:
    return book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=rows, dtypes=kind).to_polars()


def _sample(cells: pl.DataFrame) -> list[list[str]]:
    rows = ([cell or "" for cell in row] for row in cells.head(SAMPLE_ROWS).rows())
    return [row for row in rows if headers.filled(row)]


def _choose_sheet(book: fastexcel.ExcelReader, file: File) -> str:
    """Picks the only sheet with cells, or the only one with the most column names that we know."""
    samples = {name: _sample(_load(book, name, "string", SAMPLE_ROWS)) for name in book.sheet_names}
    known = {name: max(map(headers.sure_names, rows)) for name, rows in samples.items() if rows}
    best = [name for name, count in known.items() if count == max(known.values())]
    if not best:
        raise file.error("the workbook is empty", "Check that it was saved.", code="no-rows")
    if len(best) > 1:
        problem = f"several sheets could be the table: {headers.listed(best)}"
        raise file.error(problem, "Save each one that you want as a file of its own.", code="ambiguous-sheet")
    return best[0]


def _exact(text: pl.DataFrame, numbers: pl.DataFrame) -> pl.DataFrame:
    """Gives the cells as text. The library rounds a number's text to nine decimals, so `numbers` mend it."""
    columns = []
    for written, number in zip(text, numbers, strict=True):
        rounded = (written.cast(pl.Float64, strict=False) != number) & number.is_not_nan()
        columns.append(number.cast(pl.String).zip_with(rounded.fill_null(False), written))
    return pl.DataFrame(columns)
