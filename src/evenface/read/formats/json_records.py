"""Finds the records in a JSON reply, at any depth and however they are laid out."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from evenface.read import headers
from evenface.read.formats.stores import PEOPLE_NAMES
from evenface.read.headers import key, names_vectors
from evenface.read.sources import File

TOP = "."  # the path of the reply itself
_DEPTH = 16
_MANY = 16  # more keys or items than a reply's own settings and counts have


def record_sets(value: Any, file: File, path: tuple[str, ...] = ()) -> dict[str, list[Any]]:
    """Gives each set of records by its dotted path. The search does not go on inside a record."""
    here = ".".join(path) or TOP
    if isinstance(value, list):
        if _holds(value, list):  # a list of hits for each query
            value = list(chain.from_iterable(each if isinstance(each, list) else [each] for each in value))
        return {here: value} if _holds(value, dict) else {}
    if not isinstance(value, dict) or len(path) > _DEPTH:
        return {}
    keyed = _keyed(value)
    if records := (keyed if len(value) > _MANY else None) or _rows(value) or _parallel(value, file):
        return {here: records}
    found: dict[str, list[Any]] = {}
    for name, inner in value.items():
        found |= record_sets(inner, file, (*path, name))
    return found or ({here: keyed} if keyed else {})


def field_names(record: Any, depth: int = _DEPTH) -> Iterator[str]:
    """Yields the keys of a record, and those of the objects inside it."""
    if isinstance(record, dict) and depth:
        for name, value in record.items():
            yield name
            yield from field_names(value, depth - 1)


def is_known(name: str) -> bool:
    """Tells whether a key is one that a column would have."""
    return bool(headers.known_names([name])) or names_vectors(name) or key(name) in PEOPLE_NAMES


def _holds(items: list[Any], kind: type) -> bool:
    return isinstance(next((item for item in items if item is not None), None), kind)


def _zipped(columns: dict[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _keyed(value: dict[str, Any]) -> list[dict[str, Any]] | None:
    """Reads an object of records by their ids, of vectors by their names, or of columns as pandas writes."""
    items = list(value.values())
    if len(items) < 2:
        return None
    if all(isinstance(item, dict) for item in items):
        rows = items[0].keys()
        if rows and all(map(str.isdigit, rows)) and all(item.keys() == rows for item in items):
            return _zipped({name: [cells[row] for row in rows] for name, cells in value.items()})
        if any(all(name in item for item in items) for name in rows):
            return [{"id": name} | record for name, record in value.items()]
        return None
    if len(items) <= _MANY or any(headers.known_names([name]) or names_vectors(name) for name in value):
        return None
    if not all(item is None or (isinstance(item, list) and not _holds(item, dict)) for item in items):
        return None
    return [
        {"identity": name, "embedding": vector}
        for name, item in value.items()
        for vector in (item if item and _holds(item, list) else [item])
    ]


def _rows(value: dict[str, Any]) -> list[dict[str, Any]] | None:
    """Reads a list of `columns` beside a list of rows, as databases and pandas write them."""
    names, rows = value.get("columns"), value.get("data", value.get("rows"))
    if not (isinstance(names, list) and isinstance(rows, list)):
        return None
    names = [str(name.get("name") if isinstance(name, dict) else name) for name in names]
    if len(set(names)) < len(names) or not all(
        isinstance(row, list) and len(row) == len(names) for row in rows
    ):
        return None
    return [dict(zip(names, row, strict=True)) for row in rows]


def _parallel(value: dict[str, Any], file: File) -> list[dict[str, Any]] | None:
    """Reads lists of one length as columns. Short lists beside them, such as of settings, are none."""
    lists = {name: items for name, items in value.items() if isinstance(items, list) and items}
    known = {name: items for name, items in lists.items() if is_known(name)}
    height = headers.commonest(map(len, (known if len(known) > 1 else lists).values()))
    columns = {name: items for name, items in lists.items() if len(items) == height}
    if all(_holds(items, dict) for items in columns.values()):  # each is a set of records of its own
        return None
    if len(columns) < 2 and len(known) < 2:
        is_alone = len(lists) == 1 and all(
            key(name) in headers.SCORE or names_vectors(name) for name in lists
        )
        is_one_record = any(is_known(name) for name in value if name not in lists and value[name] is not None)
        if not is_alone or is_one_record:
            return None
    if len(columns) < 2 and any(_holds(items, dict) for items in known.values()):
        return None
    long = {name: items for name, items in lists.items() if len(items) > max(_MANY, height // 2)}
    _check_even(columns | known | long, file)
    if all(isinstance(item, list) for items in columns.values() for item in items) and any(
        key(name) == "ids" or _holds(items[0], dict) for name, items in columns.items()
    ):
        return _by_query(columns, file)
    return _zipped(columns)


def _by_query(columns: dict[str, list[Any]], file: File) -> list[dict[str, Any]]:
    """Reads parallel lists that hold a list for each query. `query` numbers the queries from 0."""
    records = []
    for query, hits in enumerate(_zipped(columns)):
        _check_even(hits, file)
        records += [{"query": str(query)} | record for record in _zipped(hits)]
    return records


def _check_even(lists: dict[str, list[Any]], file: File) -> None:
    if len(set(map(len, lists.values()))) > 1:
        sizes = ", ".join(f"{len(items):,} {name[:40]!r}" for name, items in list(lists.items())[:5])
        raise file.error(
            f"its lists differ in length ({sizes})", "Keep one item in each for a row.", code="uneven-lists"
        )
