"""Reads the columns of quality and pose, from the faces table or from a table of scores."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from evenface.core.arrays import Floats, Ints
from evenface.core.data import EmbeddedFaces, Reading
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.diagnosis.result import Better
from evenface.diagnosis.suspects import input_rows
from evenface.findings.diagnosis import column_is_not_numbers
from evenface.options.diagnosis import DiagnoseOptions
from evenface.read.embeddings.faces import faces_table
from evenface.read.embeddings.keyed import keyed_as_table
from evenface.read.headers import key
from evenface.read.pairs.columns import attribute_sides
from evenface.read.selection import mapped, only
from evenface.read.table import Stream
from evenface.read.tables import open_table, whole
from evenface.read.values import Numbers, filled_cells, mostly_numbers

Direction = Literal["given", "known", "found"]

# The columns that need no naming. `embed` writes all but the first, whose direction depends on its maker.
USUAL: dict[str, Better | None] = {
    "quality": None,
    "norm": "higher",
    "sharpness": "higher",
    "size": "higher",
    "turn": "nearer-zero",
}
_DIRECTIONS: dict[str, Better] = {"higher": "higher", "lower": "lower"}
_REMEDY = "Write a plain number such as 0.5, or leave the cell blank. For classes, use --attempt instead."


@dataclass(frozen=True, eq=False)
class Column:
    """A measure's values: a row for each face, or for each pair with its two sides. NaN is a blank.

    `better` is None where the data must say.
    """

    name: str
    values: Floats
    better: Better | None
    direction: Direction


def named_columns(options: DiagnoseOptions) -> dict[str, Better | None]:
    """Reads --quality and --pose, as the direction of each column that they name."""
    named: dict[str, Better | None] = {}
    for text in options.quality:
        name, equals, way = text.rpartition("=")
        if equals and way.strip().lower() not in _DIRECTIONS:
            raise InputError(
                f"--quality {text!r} does not say which way is better",
                "Write COLUMN=higher or COLUMN=lower, or the column alone.",
                code="bad-option",
                option="quality",
            )
        named[(name if equals else text).strip()] = _DIRECTIONS[way.strip().lower()] if equals else None
    return named | dict.fromkeys(options.pose, "nearer-zero")


def read_columns(reading: Reading, options: DiagnoseOptions, findings: list[Finding]) -> list[Column]:
    """Reads the columns that the user named, and then the usual ones that the table has."""
    named, (part,) = named_columns(options), reading.parts
    if (source := _table_and_rows(reading, options)) is None:
        if named:
            raise InputError(
                "--quality and --pose need a table with a row for each embedding, or one table of pairs",
                "Leave them out, or give such a table without --templates or --transaction.",
                code="no-quality-table",
            )
        return []
    table, rows = source
    known = {key(name): better for name, better in USUAL.items()}
    unnamed = [name for name in USUAL if key(name) not in map(key, named)]
    columns = []
    for name in (*named, *unnamed):
        if isinstance(part, EmbeddedFaces):
            sides: tuple[str, ...] = tuple(filter(None, [table.head.find(name)]))
        else:
            sides = attribute_sides(table.head, name) or ()
        if not sides:
            if name in named:
                raise table.head.lacks_column(name, "Give --quality and --pose columns of this table.")
            continue
        cells = whole(table, sides)
        first = cells.frame[sides[0]]
        if name not in named and not mostly_numbers(first):  # such as a quality of "good" or "poor"
            findings += [column_is_not_numbers(column=name)] if len(filled_cells(first)) else []
            continue
        values = np.stack([Numbers(side, table.separator, remedy=_REMEDY).read(cells) for side in sides], 1)
        better = named.get(name) or known.get(key(name))
        direction: Direction = "given" if named.get(name) else "known" if better else "found"
        columns.append(Column(name, values[rows], better, direction))
    return columns


def _table_and_rows(reading: Reading, options: DiagnoseOptions) -> tuple[Stream, Ints] | None:
    """Opens the rows of the table that were used, and gives the place among them of each face or pair."""
    (part,) = reading.parts
    if options.templates is not None or options.transaction is not None:
        return None
    if isinstance(part, EmbeddedFaces):
        count = reading.files[0].rows
        if options.faces is None:
            table = mapped(
                open_table(keyed_as_table(options.inputs[0], options), "embeddings", options.encoding),
                options,
            )
        else:
            table = faces_table(options.faces, options, count)
        # A photo that was not embedded has no row of its own, and no score that its cells could explain.
        rows, place = np.unique(input_rows(part.faces), return_inverse=True)
        return only(table, np.isin(np.arange(count), rows)), place
    if len(options.inputs) != 1 or part.pairs.rows is None or not reading.files[0].note("pair-columns"):
        return None
    if options.pairs is not None:
        return None
    table = mapped(open_table(options.inputs[0], "table", options.encoding, options.columns), options)
    numbers = np.concatenate([batch.rows for batch in table.batches(table.head.frame.columns[:1])])
    used = np.isin(numbers, part.pairs.rows)
    return only(table, used), np.searchsorted(numbers[used], part.pairs.rows)
