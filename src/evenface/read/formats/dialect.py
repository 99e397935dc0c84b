"""Judges from its first lines how a text table is laid out: its separator, header and width."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from evenface.findings.notes import SEPARATORS
from evenface.read import headers
from evenface.read.formats.text import blocks
from evenface.read.formats.titles import without_titles
from evenface.read.limits import MAX_COLUMNS
from evenface.read.sources import File
from evenface.read.table import HEAD_ROWS

SPACES = " "
COMMENT = r"^#+(\s|$)"
SAMPLE_ROWS = 200
# The sample is so many blocks at most, and ends once it has enough lines.
_SAMPLE_BYTES, _MOST_SAMPLE_BLOCKS, _ENOUGH_LINES = 2**16, 64, 20
_LIST_WIDTH = 4  # LFW's longer lines may come late


@dataclass(frozen=True)
class Dialect:
    """The layout of a text table. `first_row` is the line where its data starts.

    `ragged` rows may be shorter than `names`. With `keeps_blanks`, a line of nothing but separators is a row,
    as pandas writes a vector of NaN.
    """

    separator: str
    names: tuple[str, ...]
    first_row: int
    headed: bool
    ragged: bool = False
    keeps_blanks: bool = False


def csv_rows(text: str, separator: str, *, strict: bool) -> "csv._reader":  # type: ignore[name-defined]
    """Splits text with Python's csv module. Where spaces separate, so do tabs and runs of either."""
    if separator == SPACES:
        text = "\n".join(line.strip() for line in text.replace("\t", " ").split("\n"))
    lines = io.StringIO(text, newline="\n")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def sniff(
    file: File, columns: Sequence[str] = (), *, ragged: bool = False, keeps_blanks: bool = False
) -> Dialect:
    """Finds a file's layout. `columns` names the columns of one without a header."""
    text = _first_lines(file)
    # Tabs are always tried, so that text without any separator is one column.
    samples = {each: _sample(text, each) for each in SEPARATORS if each == "\t" or each in text}
    separator = max(samples, key=lambda each: _fit(each, list(samples[each].values()), len(columns)))
    lines, rows = list(samples[separator]), list(samples[separator].values())
    if not rows:
        raise file.error("the file has no rows", "Check the step that wrote it.", code="no-rows")
    at, header, headed = find_header(file, rows, columns, ragged=ragged)
    if len(header) > 1:
        file.note("delimited", separator=separator)
    else:
        file.note("one-column")
    file.note("header", line=lines[at] if headed else None)
    names = tuple(headers.column_names(header))
    first_row = lines[at] + 1 if headed else lines[at]
    if keeps_blanks and not headed:  # blank rows above the first filled one are data too, up to any title
        above = text.split("\n", first_row - 1)[:-1]
        first_row = 1 + max((line for line, each in enumerate(above, 1) if re.search(r"\w", each)), default=0)
    return Dialect(separator, names, first_row, headed, ragged and not headed, keeps_blanks)


def find_header(
    file: File, rows: list[list[str]], columns: Sequence[str], *, ragged: bool
) -> tuple[int, list[str], bool]:
    """Gives the index of the header (or of the first data), the columns' names, and whether it has one."""
    if (width := max(map(len, rows))) > MAX_COLUMNS:
        raise file.error(
            f"it has {width:,} columns, and the limit is {MAX_COLUMNS:,}",
            "Give one row a pair or face.",
            code="too-large",
            limit=MAX_COLUMNS,
        )
    at = headers.header_index(rows)
    if at and not _is_header(rows[at], columns, ragged) and _heads_named_rows(rows, at - 1):
        at -= 1
    header = [rows[at][0].lstrip("#% "), *rows[at][1:]]
    if not header[0] and rows[at][0] and len(header) > len(rows[-1]):  # NumPy writes "# score label"
        header = header[1:]
    is_comment = rows[at][0] == "#" and len(header) == len(rows[at]) and not headers.known_names(header)
    headed = not is_comment and _is_header(header, columns, ragged)
    if not headed:
        at = next((index for index, row in enumerate(rows) if not re.match(COMMENT, row[0])), 0)
        width = max(_LIST_WIDTH, *map(len, rows[at:])) if ragged else headers.commonest(map(len, rows[at:]))
        header = [""] * width
    elif _starts_with_row_names(header, rows[at + 1 :]):
        header = ["", *header]
    if columns:
        header = _renamed(file, header, rows[at:], columns)
    return at, header, headed


def _first_lines(file: File) -> str:
    """Reads a sample with at least a few filled lines, however long they are."""
    parts: list[bytes] = []
    for block in islice(blocks(file, _SAMPLE_BYTES), _MOST_SAMPLE_BLOCKS):
        parts.append(block.data)
        if block.first + len(block.ends) > _ENOUGH_LINES and block.data.strip():
            break
    return b"".join(parts).decode()


def _sample(text: str, separator: str) -> dict[int, list[str]]:
    """Splits the first rows that are not blank, and gives each under the number of its last line."""
    reader = csv_rows(text, separator, strict=False)
    rows: dict[int, list[str]] = {}
    try:
        for row in islice(reader, 50 * HEAD_ROWS):
            if headers.filled(row):
                rows[reader.line_num] = row
            if len(rows) == SAMPLE_ROWS:
                break
    except csv.Error:
        pass  # the rows so far are the sample; the full reading names the fault
    return without_titles(rows, spaced=separator == SPACES)


def _fit(separator: str, rows: list[list[str]], wanted: int) -> tuple[bool, int, bool]:
    """Ranks a separator: by giving the `wanted` width, then by known names, then by splitting at all."""
    if not rows:
        return False, 0, False
    width = headers.commonest(map(len, [row for row in rows if not row[0].startswith("#")] or rows))
    header = rows[headers.header_index(rows)]
    named = headers.known_names(header) if len(header) > 1 or width == 1 else 0
    if any(map(headers.is_value, header[:_LIST_WIDTH])) or (separator == SPACES and named < 2):
        named = 0
    return width == wanted, named, width > 1


def _is_header(row: list[str], columns: Sequence[str], ragged: bool) -> bool:
    """Tells whether a row names the columns, rather than holding data."""
    if headers.sure_names(row) > 1:
        return True
    if ragged:
        return headers.known_names(row) > 0 and not any(map(headers.is_value, row))
    if columns:
        return all(cell.strip() and not headers.is_value(cell) for cell in row)
    numbers = [cell.strip() for cell in row if headers.is_number(cell)]
    counting = numbers == [str(index) for index in range(len(numbers))]  # as pandas names an array's columns
    return not numbers or (counting and (len(numbers) > 2 or (not row[0] and len(row) > 1)))


def _heads_named_rows(rows: list[list[str]], at: int) -> bool:
    """Tells a header that is one cell short from a title: it is long, or has a count above it."""
    is_counted = at > 0 and len(rows[at - 1]) == 1 and rows[at - 1][0].strip().isdecimal()
    is_plain = all(
        re.fullmatch(r"[\w./\\-]+", cell.strip()) and not headers.is_number(cell) for cell in rows[at]
    )
    return is_plain and (is_counted or len(rows[at]) > 2) and _starts_with_row_names(rows[at], rows[at + 1 :])


def _starts_with_row_names(header: list[str], below: list[list[str]]) -> bool:
    """Tells whether the rows are named in a column that the header lacks, as R's and CelebA's are.

    Beside a column that we know they must be numbered: a decimal comma also makes rows one cell too long.
    """
    if len(below) < 2 or any(len(row) != len(header) + 1 for row in below):
        return False
    names = [row[0] for row in below]
    if names == [str(number) for number in range(1, len(names) + 1)]:
        return True
    is_filled = any(row[-1].strip() for row in below)
    is_text = not any(map(headers.is_value, names))
    return is_filled and is_text and len(set(names)) == len(names) and not headers.sure_names(header)


def _renamed(file: File, header: list[str], rows: list[list[str]], columns: Sequence[str]) -> list[str]:
    """Gives the names from --columns, which must cover every column that is filled."""
    used = headers.commonest(max(i for i, cell in enumerate(row, 1) if cell.strip()) for row in rows)
    if not used <= len(columns) <= len(header):
        raise file.error(
            f"--columns names {len(columns)} columns, but the rows have {used}",
            "Name every column, in order; write _ for one to ignore.",
            code="column-count",
            named=len(columns),
            columns=used,
        )
    return [*("" if name == "_" else name for name in columns), *[""] * (len(header) - len(columns))]
