"""Reads values inside a column of JSON, such as a service's replies, that a dotted path names."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from evenface.read import headers
from evenface.read.headers import key, listed, names_vectors
from evenface.read.sides import sides
from evenface.read.table import InputTable, Stream

# Numbers keep their text, so an id `1.10` is not `1.1`.
DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
# To suggest paths, so many rows are searched to this depth.
_SUGGESTION_ROWS, _SUGGESTION_DEPTH = 200, 6
_MOST_FIELDS = 256  # more than any store's records have, in their own columns or inside them


class _Path(NamedTuple):
    """A column of JSON, and the keys or indices to follow inside each of its cells."""

    column: str
    steps: list[str]


def with_paths(stream: Stream, names: Sequence[str]) -> Stream:
    """Adds a column for each name, such as `reply.matches.0.score`, that leads into one of the table's."""
    paths = {name: path for name in names if (path := _path(stream.head, name))}
    if not paths:
        return stream
    widened = _with_columns(stream, paths)
    for name, (column, _) in paths.items():
        if not any(batch.frame[name].count() for batch in widened.batches([name])):
            raise stream.origin.error(
                f"no row has a value at {name!r}", _suggest_paths(stream.head, column), code="no-such-path"
            )
    return widened


def with_inner_fields(stream: Stream) -> Stream:
    """In a table of vectors, makes columns of the fields of inner objects, such as `payload.person`.

    A single value takes its own key, if no other field has that. A list keeps its whole path. Scores and
    labels stay where they are, since a store has its own `score` and nothing tells which is meant.
    """
    head = stream.head
    if head.frame.width > _MOST_FIELDS or not stream.headed:
        return stream
    fields: dict[tuple[str, ...], bool] = {}
    for column in head.frame:
        if column.dtype == pl.Struct or (column.dtype == pl.String and column.str.starts_with('{"').any()):
            for cell in column.drop_nulls().head(_SUGGESTION_ROWS).to_list():
                with suppress(json.JSONDecodeError, RecursionError):
                    fields |= _fields(_decoded(cell), (column.name,), _SUGGESTION_DEPTH)
    names = [*head.frame.columns, *(step for path in fields for step in path)]
    if not 0 < len(fields) <= _MOST_FIELDS or not any(map(names_vectors, names)):
        return stream
    if sides(head, *headers.PAIR_PERSON, *headers.PAIR_FACE):
        return stream
    wanted = {path: ".".join(path) if is_list else path[-1] for path, is_list in fields.items() if path[1:]}
    uses = Counter(map(key, [*head.frame.columns, *wanted.values(), *headers.SCORE, *headers.LABEL]))
    paths = {name: _Path(path[0], list(path[1:])) for path, name in wanted.items() if uses[key(name)] == 1}
    return _with_columns(stream, paths)


def _fields(value: Any, path: tuple[str, ...], depth: int) -> Iterator[tuple[tuple[str, ...], bool]]:
    """Yields the path of each value that objects alone lead to, and whether that value is a list."""
    if isinstance(value, dict):
        for name, inner in value.items() if depth else ():
            if name.isprintable() and name.strip("^$ ") == name != "":  # a name that a column can have
                yield from _fields(inner, (*path, name), depth - 1)
    elif value is not None:
        yield path, isinstance(value, list)


def _with_columns(stream: Stream, paths: Mapping[str, _Path]) -> Stream:
    """Adds a column for each of these paths."""

    def widened(table: InputTable, names: Sequence[str]) -> InputTable:
        inner = _columns(table, {name: paths[name] for name in names if name in paths})
        columns = [inner[name] if name in paths else table.frame[name] for name in names]
        return replace(table, frame=pl.DataFrame(columns))

    def batches(names: Sequence[str]) -> Iterator[InputTable]:
        stored = list(dict.fromkeys(paths[name].column if name in paths else name for name in names))
        return (widened(batch, names) for batch in stream.batches(stored))

    return replace(stream, head=widened(stream.head, [*stream.head.frame.columns, *paths]), batches=batches)


def _path(head: InputTable, name: str) -> _Path | None:
    """Splits a name after the longest start of it that is a column, unless all of it is one."""
    steps = re.findall(r"[^.\[\]]+", name)
    if len(steps) < 2 or head.find(name):
        return None
    for end in range(len(steps) - 1, 0, -1):
        if column := head.find(".".join(steps[:end])):
            return _Path(column, steps[end:])
    return None


def _decoded(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    return DECODER.decode(cell) if cell.strip() else None


def _columns(table: InputTable, paths: Mapping[str, _Path]) -> dict[str, pl.Series]:
    """Follows the paths in every row. A struct's field keeps its type, and JSON is decoded once a cell."""
    columns: dict[str, pl.Series] = {}
    texts: dict[str, dict[str, list[str | None]]] = {}
    for name, path in paths.items():
        if (field := _struct_field(table.frame[path.column], path.steps)) is not None:
            columns[name] = field.alias(name)
        else:
            texts.setdefault(path.column, {})[name] = []
    for column, found in texts.items():
        name = next(iter(found))
        for index, cell in enumerate(table.frame[column].to_list()):
            try:
                value = _decoded(cell)
                for name, cells in found.items():
                    cells.append(_follow(value, paths[name].steps))
            except (json.JSONDecodeError, RecursionError) as error:
                problem = f"the cell is not JSON, or is nested too deeply, so {name!r} leads nowhere"
                remedy = "Mend it, or leave it blank."
                raise table.error(index, column, problem, remedy, code="bad-json") from error
            except _SeveralItems as error:
                problem = f"the path meets a list of {error.items:,}"
                remedy = f"Say which item, as in 0.{error.step} for the first."
                raise table.error(index, name, problem, remedy, code="ambiguous-path") from error
        columns |= {name: pl.Series(name, cells, pl.String) for name, cells in found.items()}
    return columns


def _struct_field(column: pl.Series, steps: Sequence[str]) -> pl.Series | None:
    """Gives the field that the steps lead to through structs alone, if they do."""
    for step in steps:
        if column.dtype != pl.Struct or step not in column.struct.fields:
            return None
        column = column.struct.unnest()[step]
    return column


class _SeveralItems(Exception):
    """Raised where a path gives a key, and the value there is a list of several items."""

    def __init__(self, items: int, step: str) -> None:
        self.items, self.step = items, step


def _follow(value: Any, steps: Sequence[str]) -> str | None:
    """Gives the text at the end of a path. A missing key gives a blank, and a list of one needs no index."""
    for step in steps:
        if isinstance(value, list) and re.fullmatch(r"[0-9]{1,9}", step):
            value = value[int(step)] if int(step) < len(value) else None
            continue
        if isinstance(value, list):
            if len(value) > 1:
                raise _SeveralItems(len(value), step)
            value = value[0] if value else None
        value = value.get(step) if isinstance(value, dict) else None
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()  # a lone surrogate
    return None if value is None else json.dumps(value, default=str)


def _suggest_paths(head: InputTable, column: str) -> str:
    found: dict[str, None] = {}
    for cell in head.frame[column].head(_SUGGESTION_ROWS).to_list():
        found |= dict.fromkeys(_leaves(_decoded(cell), column, _SUGGESTION_DEPTH))
    return f"Check the path, and its case. The first rows have: {listed(found, longest=80)}."


def _leaves(value: Any, path: str, depth: int) -> Iterator[str]:
    """Yields the path of each value, and of only the first item in a list."""
    if isinstance(value, dict | list) and depth:
        for step, item in value.items() if isinstance(value, dict) else enumerate(value[:1]):
            yield from _leaves(item, f"{path}.{step}", depth - 1)
    elif value is not None:
        yield path
