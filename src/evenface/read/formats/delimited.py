"""Reads CSV and its kin, block by block. Polars parses a regular block, and we parse any other row by row."""

import csv
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

from evenface.core.arrays import Bools, Ints
from evenface.core.parallel import helper_thread
from evenface.findings.notes import SEPARATORS
from evenface.read.formats.dialect import COMMENT, SPACES, Dialect, csv_rows, sniff
from evenface.read.formats.text import Lines, blocks, count_byte
from evenface.read.sources import File
from evenface.read.table import HEAD_ROWS, InputTable, Stream

_HEAD_BYTES = 2**18


def open_delimited(file: File, columns: Sequence[str] = (), *, ragged: bool, keeps_blanks: bool) -> Stream:
    """Opens a text table. Each pass over its batches reads the file again."""
    dialect = sniff(file, columns, ragged=ragged, keeps_blanks=keeps_blanks)

    def batches(names: Sequence[str], size: int | None = None) -> Iterator[InputTable]:
        below_header = (block.from_row(dialect.first_row) for block in blocks(file, size))
        filled = (block for block in below_header if block.data and not block.data.isspace())
        parse = partial(_regular, dialect=dialect, names=names, file=file)
        for block, parsed in _one_ahead(parse, filled):
            if table := parsed() or _irregular(block, dialect, names, file):
                yield table

    first = next(batches(dialect.names, _HEAD_BYTES), None)
    if first is None:
        raise file.error(
            "there are no rows below the header", "Check the step that wrote it.", code="no-rows"
        )
    head = InputTable(first.frame.head(HEAD_ROWS), first.rows[:HEAD_ROWS], file)
    return Stream(head, batches, dialect.headed, dialect.separator)


def _one_ahead(
    parse: Callable[[Lines], InputTable | None], lines: Iterator[Lines]
) -> Iterator[tuple[Lines, Callable[[], InputTable | None]]]:
    """Yields each block with a function that gives it parsed.

    The next block is parsed while the caller works on this one. A file of one block starts no thread.
    """
    if (first := next(lines, None)) is None:
        return
    waiting: tuple[Lines, Callable[[], InputTable | None]] = first, partial(parse, first)
    with helper_thread() as pool:
        for block in lines:
            parsing = pool.submit(parse, block)
            yield waiting
            waiting = block, parsing.result
        yield waiting


def _regular(block: Lines, dialect: Dialect, names: Sequence[str], file: File) -> InputTable | None:
    """Parses a block with Polars, if every line is one full row. Polars would pad short rows silently."""
    width = _even_width(block, dialect)
    if width is None or _has_odd_lines(block.data, dialect.separator):
        return None
    present = dialect.names[:width]
    wanted = {*names, present[-1]}  # the last column shows whether a row is short
    positions = [position for position, name in enumerate(present) if name in wanted]
    try:
        frame = pl.read_csv(
            block.data,
            has_header=False,
            separator=dialect.separator,
            quote_char='"' if b'"' in block.data else None,
            schema={f"column_{position + 1}": pl.String for position in range(width)},
            columns=positions,
        )
    except pl.exceptions.PolarsError:
        return None
    frame.columns = [present[position] for position in positions]
    if frame.height != block.count:
        return None
    if frame[present[-1]].has_nulls():  # a blank cell, or a short row
        separators = np.flatnonzero(np.frombuffer(block.data, np.uint8) == ord(dialect.separator))
        if (np.diff(np.searchsorted(separators, block.ends), prepend=0) != width - 1).any():
            return None
    if absent := {name: pl.lit(None, pl.String) for name in dialect.names[width:]}:
        frame = frame.with_columns(**absent)
    frame = frame[list(names)]
    if not dialect.keeps_blanks and _has_blank_row(frame):
        return None
    return InputTable(frame, block.rows(), file)


def _even_width(block: Lines, dialect: Dialect) -> int | None:
    """Gives the number of cells in a line, if the block's separators divide evenly into rows of the table."""
    separators, left_over = divmod(count_byte(block.data, dialect.separator.encode()), block.count)
    width, most = separators + 1, len(dialect.names)
    least = 2 if dialect.ragged else max(2, most)
    return width if not left_over and least <= width <= most else None


def _has_odd_lines(data: bytes, separator: str) -> bool:
    """Looks for what Polars would read otherwise: a space before a quote, a comment, or runs of spaces."""
    # A search for one byte is far quicker than one for two, so it comes first.
    if b'"' in data and b' "' in data:
        return True
    if b"#" in data and (data.startswith(b"#") or b"\n#" in data):
        return True
    return separator == SPACES and any(odd in data for odd in (b"  ", b"\t", b"\n ", b" \n", b" \r"))


def _has_blank_row(frame: pl.DataFrame) -> bool:
    blank = None
    for column in frame:
        here = column.str.strip_chars().fill_null("") == ""
        blank = here if blank is None else blank & here
        if not blank.any():
            return False
    return True


def _irregular(block: Lines, dialect: Dialect, names: Sequence[str], file: File) -> InputTable:
    """Parses any block. It skips blank rows and comments, and refuses a row of the wrong length."""
    cells, rows = _quoted_cells(block, dialect, file) if b'"' in block.data else _cells(block, dialect)
    width = len(dialect.names)
    lengths = cells.list.len().to_numpy()
    kept = _has_text(cells) | (dialect.keeps_blanks & (lengths == width))
    overflows = _has_text(cells.list.slice(width))
    wrong = overflows | (lengths < (1 if dialect.ragged else _named_width(dialect)))
    # A full row may well start with an id such as #12, or with a spreadsheet's #N/A.
    first = cells.list.first().fill_null("")
    comment = first.str.starts_with("#").to_numpy() & wrong
    if not dialect.headed:
        comment |= first.str.contains(COMMENT).to_numpy()
    if comment.any():
        file.note("comments-skipped")
    kept &= ~comment
    wrong &= kept
    if wrong.any():
        index = int(wrong.argmax())
        split = f"{SEPARATORS[dialect.separator]} split this row into {lengths[index]}"
        remedy = "Quote any cell that holds the separator, such as a number with a decimal comma."
        if not overflows[index]:
            remedy = "Complete or remove the row; if it is the last, the file may be cut short."
        raise file.error(
            f"{split}, but the table has {width} columns",
            remedy,
            int(rows[index]),
            code="row-length",
            cells=int(lengths[index]),
            columns=width,
        )
    cells = cells.filter(pl.Series(kept))
    positions = {name: position for position, name in enumerate(dialect.names)}
    frame = pl.DataFrame({name: cells.list.get(positions[name], null_on_oob=True) for name in names})
    return InputTable(frame, rows[kept], file)


def _has_text(cells: pl.Series) -> Bools:
    return (cells.list.join("").str.strip_chars() != "").to_numpy()


def _named_width(dialect: Dialect) -> int:
    """Counts the columns up to the last named one: rows need not end in a separator as the header does."""
    width = len(dialect.names)
    while dialect.headed and width > 1 and dialect.names[width - 1] == f"#{width}":
        width -= 1
    return width


def _cells(block: Lines, dialect: Dialect) -> tuple[pl.Series, Ints]:
    """Splits each line of a block without quotes, and gives the lines' numbers."""
    lines = pl.Series(block.data.decode().split("\n")[:-1], dtype=pl.String).str.strip_chars_end("\r")
    if dialect.separator == SPACES:
        return lines.str.extract_all(r"[^ \t]+"), block.rows()
    return lines.str.split(dialect.separator), block.rows()


def _quoted_cells(block: Lines, dialect: Dialect, file: File) -> tuple[pl.Series, Ints]:
    """Splits each row of a block with quotes, and gives the line that each starts on."""
    reader = csv_rows(block.data.decode(), dialect.separator, strict=True)
    cells: list[str] = []
    starts = [block.first]
    try:
        for row in reader:
            cells.append("\0".join(row))  # text holds no NUL, and Polars builds lists faster by splitting
            starts.append(block.first + reader.line_num)
    except csv.Error as error:
        raise file.error(
            f"the row's quotes or line ends are broken ({str(error).split(' - ')[0]})",
            'Close the quote, and write a quote inside a cell as "".',
            starts[-1],
            code="broken-quotes",
        ) from error
    return pl.Series(cells, dtype=pl.String).str.split("\0"), np.array(starts[:-1], np.int32)
