"""Refuses rows whose person, fold, transaction or group may be a null, and says how to leave them out."""

from collections.abc import Mapping, Sequence

import polars as pl

from evenface.core.arrays import Ints
from evenface.core.data import Labels
from evenface.core.errors import InputError
from evenface.read.codes import first_blank, relabel
from evenface.read.nulls import LIKELY_NAMES, NO_ID, NO_PERSON, TOTALS, is_null
from evenface.read.selection import rows_where
from evenface.read.sides import sides
from evenface.read.sources import InputSource
from evenface.read.table import InputTable, Stream, stream_of
from evenface.read.values import mostly_numbers, shown


def without_nulls(ids: Labels) -> Labels:
    """Makes the ids that are words for a null missing."""
    names = pl.Series(ids.names, dtype=pl.String)
    nulls = is_null(names, NO_ID)
    return relabel(ids.codes, names.set(nulls, None)) if nulls.any() else ids


def people_or_null(cells: pl.Series) -> pl.Series:
    """Blanks the cells that name nobody. For commands without --not-null, so a likely name is a name."""
    return cells.set(is_null(cells, NO_PERSON, LIKELY_NAMES), None)


def named_people(table: InputTable, column: str) -> pl.Series:
    """Gives a tidy table's people, and refuses a row of nobody. For commands without --where."""
    people = people_or_null(table.frame[column])
    if people.has_nulls():
        remedy = "Fill it in, or delete the row."
        index = people.is_null().arg_true()[0]
        raise table.error(index, column, "the cell is blank or a null", remedy, code="blank-cell")
    return people


def refuse_nobody(
    person: Labels, rows: Ints, origin: InputSource, columns: Sequence[str], not_null: Sequence[str]
) -> None:
    """Refuses faces or pairs of nobody, which would otherwise be one person's. `columns` has one a side."""
    names = pl.Series(person.names, dtype=pl.String)
    nulls = is_null(names, NO_PERSON, not_null)
    blank = first_blank(relabel(person.codes, names.set(nulls, None)) if nulls.any() else person)
    if blank is None:
        return
    index, side = blank
    words = names.filter(nulls).to_list()
    last = person.names[person.codes.flat[-1]] if index == len(rows) - 1 else ""
    total = last if last.lower() in TOTALS else None  # a spreadsheet's, which comes below the other rows
    likely = [word for word in words if word in LIKELY_NAMES and word != total]
    has_nobody = len(likely) < len(words) or first_blank(person) is not None
    code = person.codes.reshape(len(rows), -1)[index, side]
    cell = None if code < 0 else person.names[code]
    leave_out = "Faces of nobody are not one person: fill them in, or leave them out with --where 'person!='."
    if cell is None:
        problem, remedy = "the cell is blank or a null", leave_out
    elif cell in likely:
        problem = f"{shown(cell)} may be a person's name, or a null"
        remedy = f"If it is a null, give --where 'person!='. If it is a name, give --not-null {cell}."
    else:
        problem = f"{shown(cell)} stands for nobody"
        remedy = f"{leave_out} If someone is called so, give --not-null={cell} instead."
    flags = [part for name in likely for part in ("--not-null", name)]
    flags += ["--where", "person!="] if has_nobody else []
    raise InputError(
        problem,
        remedy,
        file=origin.label,
        row=int(rows[index]),
        column=columns[side] if columns else None,
        code="blank-cell" if cell is None else "null-person",
        cell=cell,
    )._suggesting(*flags)


def refuse_doubtful_na(
    attributes: Mapping[str, Labels], table: Stream, people: InputTable | None, not_null: Sequence[str]
) -> None:
    """Refuses a group `NA` in a table that writes NA for a missing number too, as R does for any blank."""
    for name, values in attributes.items():
        if "NA" not in values.names or "NA" in not_null:
            continue
        is_own = table.head.find(name) or sides(table.head, name)
        holder = table if is_own or people is None else stream_of(people.frame, people.rows, people.origin)
        numeric = [
            each.name for each in holder.head.frame if each.dtype == pl.String and mostly_numbers(each)
        ]
        if numeric and rows_where(holder, numeric, lambda cells: cells == "na").any():
            raise holder.origin.error(
                "'NA' may be a group, or a blank, as it is among this table's numbers",
                f"If it is a blank, empty those cells, or leave their rows out with --where '{name}!=NA'. "
                "If it is a name, of a group and of any person, give --not-null NA.",
                column=name,
                code="null-or-group",
            )._suggesting("--where", f"{name}!=NA")
