"""Reads a service's reply that is given as Python dicts and lists, exactly as it would be from a file."""

import json
from collections.abc import Mapping
from typing import Any

from evenface.core.errors import InputError
from evenface.options.types import Source
from evenface.read.formats.frames import json_value
from evenface.read.formats.json_lines import may_be_a_page, open_json
from evenface.read.sources import File
from evenface.read.table import Stream


def is_reply(source: Source) -> bool:
    """Tells whether records lie somewhere inside the source, which is no plain columns or records itself."""
    if isinstance(source, list | tuple):
        first = source[0] if source else None
        return may_be_a_page(first) and is_reply(first) if isinstance(first, dict) else _holds_records(first)
    if not isinstance(source, dict):
        return False
    values = list(source.values())
    columns = [each for each in values if not isinstance(each, str | int | float | None)]
    if any(isinstance(each, dict) for each in values):
        return True
    return bool(columns) and (len(columns) < len(values) or all(map(_holds_records, columns)))


def open_reply(source: Source, label: str) -> Stream:
    """Opens the records in a reply. `label` names it in errors."""
    try:
        text = json.dumps(source, default=json_value, separators=(",\n", ":"))  # lines have a limit
    except (TypeError, ValueError, RecursionError) as error:
        problem, remedy = "this is neither a table nor JSON", "Give a list of records, or a frame."
        raise InputError(problem, remedy, file=label, code="not-a-table") from error
    file = File(label, "utf-8", text.encode())
    file.given = "-"  # like a pipe, it has no name that a #PART could follow
    file.note("in-memory")
    return open_json(file)


def _holds_records(value: Any) -> bool:
    """Tells whether this is a list of records, or of lists of them."""
    if not isinstance(value, list | tuple) or not value:
        return False
    first = value[0][0] if isinstance(value[0], list) and value[0] else value[0]
    return isinstance(first, Mapping)
