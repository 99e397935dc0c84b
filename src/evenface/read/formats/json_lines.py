"""Reads JSON Lines, or one JSON document with records somewhere in it."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from evenface.read.formats.json_records import TOP, field_names, is_known, record_sets
from evenface.read.formats.parts import choose_part
from evenface.read.formats.text import BLOCK_BYTES, as_utf8, text_start
from evenface.read.headers import column_names, names_vectors
from evenface.read.limits import MAX_DIMENSIONS, MAX_JSON_LINE_BYTES
from evenface.read.nested import DECODER
from evenface.read.sources import File
from evenface.read.table import Stream, stream_of

_REMEDY = 'Write one object a line, such as {"score": 0.5, "label": 1}.'
_MAX_BLANKS_A_CELL = 50  # records that share fewer keys would make a huge, almost empty table
_BATCH_RECORDS = 2000
_FEWEST_ON_A_PAGE = 3  # fewer vectors on a line are the faces of one photo
_NOT_SPACE = re.compile(r"\S")
_COMMENT = ("#", "//", "```")
# Comments, and titles: words with spaces between them, which are no header of a table.
_PREAMBLE = re.compile(r"(?:[ \t]*(?:#|//|```).*\n|[ \t\r]*\n|(?=.*\w \w)[^\n\t;|{}\[\"]+\n)*+")

Numbered = Iterator[tuple[int, Any]]  # values, each with its line or its place in a list


def is_json(file: File) -> bool:
    """Tells whether the text opens a JSON object, perhaps inside lists and below comments or a title."""
    start = text_start(file)
    preamble = _preamble(start)
    opening = r'[\[\s]*\{\s*"' if preamble.strip() else r"[\[\s]*\{"
    return re.match(opening, start.removeprefix(preamble)) is not None


def _preamble(start: str) -> str:
    return next(_PREAMBLE.finditer(start))[0]


def open_json(file: File) -> Stream:
    """Opens the records as a table of text. Nested values stay JSON, for a dotted path to follow."""
    frames, rows = [], []
    names: dict[str, None] = {}
    cells = height = 0
    numbered = ((row, _record(value, file, row)) for row, value in _records(file))
    while records := list(islice(numbered, _BATCH_RECORDS)):
        names |= dict.fromkeys(name for _, record in records for name in record)
        cells += sum(len(record) + 1 for _, record in records)
        height += len(records)
        if len(names) > MAX_DIMENSIONS or len(names) * height > _MAX_BLANKS_A_CELL * cells:
            raise file.error("its records share too few keys to be a table", _REMEDY, code="not-a-table")
        frames.append(
            pl.DataFrame({name: _column([each.get(name) for _, each in records]) for name in names})
        )
        rows += [row for row, _ in records]
    if not names:
        raise file.error("there are no records in it", _REMEDY, code="no-rows")
    frame = pl.concat(frames, how="diagonal_relaxed")
    frame.columns = column_names(frame.columns)
    return stream_of(frame, np.array(rows, np.int32), file)


def _records(file: File) -> Numbered:
    """Yields the records: the file's lines or items, or those inside its one reply or its pages."""
    values, is_lines = _values(file)
    first = list(islice(values, 2))
    values = chain(first, values)
    found = {}
    if first and (len(first) == 1 or file.part or may_be_a_page(first[0][1])):
        found = record_sets(first[0][1], file)
    if len(first) > 1 and not file.part:
        found = {path: records for path, records in found.items() if _is_page(records)}
    if (file.part is None and not found) or (file.part == TOP and TOP not in found):
        if is_lines:
            file.note("json-lines")
        else:
            file.note("json-records", key=None)
        return values
    path = choose_part(
        file, {path: list(field_names(each[0])) for path, each in found.items()}, "sets of records"
    )
    file.note("json-records", key=None if path == TOP else path)
    later = (_page(value, path, file, row) for row, value in islice(values, 1, None))
    return enumerate(chain(found[path], chain.from_iterable(later)), 1)


def may_be_a_page(value: Any) -> bool:
    """Tells a reply, whose known keys if any hold lists or objects, from a record."""
    if not isinstance(value, dict):
        return True
    if any(is_known(name) and not isinstance(inner, list | dict | None) for name, inner in value.items()):
        return False
    return not any(names_vectors(name) and _is_flat(inner) for name, inner in value.items())


def _is_flat(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(item, list | dict) for item in value)


def _is_page(records: list[Any]) -> bool:
    return len(records) >= _FEWEST_ON_A_PAGE and any(map(names_vectors, field_names(records[0])))


def _page(value: Any, path: str, file: File, row: int) -> list[Any]:
    """Gives the records of a further page, which lie where those of the first did."""
    if records := record_sets(value, file).get(path):
        return records
    for step in path.split(".") if path != TOP else ():
        value = value.get(step) if isinstance(value, dict) else None
    if isinstance(value, dict) and len(value) == 1:  # one record under its id
        return [{"id": name} | _record(record, file, row) for name, record in value.items()]
    inner = list(value.values()) if isinstance(value, dict) else value
    if not isinstance(inner, list) or any(map(_is_filled, inner)):  # the last page is often empty
        raise file.error(
            f"this page has no records at {path[:80]!r}, as the first has",
            "Fetch it again.",
            row,
            code="not-a-table",
        )
    return []


def _is_filled(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, list | dict) for item in value)


def _values(file: File) -> tuple[Numbered, bool]:
    """Gives the file's top values, and whether they follow one another rather than being a list's items."""
    lines = _lines(file)
    row, line = next((row, line) for row, line in lines if line.strip())
    try:
        first = row, DECODER.decode(line)
        rest = chain.from_iterable(_decoded(line, file, row) for row, line in lines)
    except (json.JSONDecodeError, RecursionError):  # it goes on, or the error is met again with its row
        whole = _decoded("\n".join([line, *(line for _, line in lines)]), file, row)
        first, rest = next(whole), chain(whole)
    second = list(islice(rest, 1))
    if second or not isinstance(first[1], list):
        return chain([first], second, rest), True
    return enumerate(record_sets(first[1], file).get(TOP, first[1]), 1), False


def _lines(file: File) -> Iterator[tuple[int, str]]:
    """Yields each line with its number. Comments and titles come as blanks."""
    preamble = _preamble(text_start(file))
    row, skipped = 0, preamble.count("\n")
    pieces: list[bytes] = []
    is_from_old_mac = b"\r" in file.start[:-2] and b"\n" not in file.start
    if preamble.strip():
        file.note("comments-skipped")
    for chunk in chain(as_utf8(file, BLOCK_BYTES), [b"\n"]):
        *ended, rest = (chunk.replace(b"\r", b"\n") if is_from_old_mac else chunk).split(b"\n")
        for piece in ended:
            line, pieces = b"".join([*pieces, piece]).decode(), []
            row += 1
            yield row, "" if row <= skipped or line[:80].lstrip().startswith(_COMMENT) else line
        pieces.append(rest)
        if sum(map(len, pieces)) > MAX_JSON_LINE_BYTES:
            raise file.error(
                f"the line is longer than the limit of {MAX_JSON_LINE_BYTES // 2**20} MiB",
                _REMEDY,
                row + 1,
                code="too-large",
                limit=MAX_JSON_LINE_BYTES,
            )


def _decoded(text: str, file: File, first_row: int) -> Numbered:
    """Decodes each of the values in a text that starts on `first_row` of the file."""
    row, start, end = first_row, 0, 0
    try:
        while found := _NOT_SPACE.search(text, end):
            row, start = row + text.count("\n", start, found.start()), found.start()
            value, end = DECODER.raw_decode(text, start)
            yield row, value
    except json.JSONDecodeError as error:
        raise file.error(
            f"this is not valid JSON ({error.msg})", _REMEDY, first_row + error.lineno - 1, code="bad-json"
        ) from error
    except RecursionError as error:
        raise file.error("the JSON is nested too deeply", _REMEDY, first_row, code="bad-json") from error


def _record(value: Any, file: File, row: int) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise file.error("this is not a JSON object", _REMEDY, row, code="not-a-table")
    return value


def _column(cells: Sequence[Any]) -> pl.Series:
    try:
        return pl.Series(cells, dtype=pl.String)
    except (TypeError, ValueError, pl.exceptions.PolarsError):  # true and false, or nested values
        return pl.Series([_cell_text(cell) for cell in cells], dtype=pl.String)


def _cell_text(cell: Any) -> str | None:
    if isinstance(cell, str):
        return cell.encode(errors="backslashreplace").decode()  # a lone surrogate
    return None if cell is None else json.dumps(cell)
