"""Turns a table of pairs, such as BFW's, into the list of its photos."""

import polars as pl

from evenface.read.pairs.columns import attribute_sides, identify
from evenface.read.sides import Sides
from evenface.read.table import InputTable
from evenface.read.values import shown

# The columns of faces.csv, and the stems that each may have in the pair table. BFW's are the short ones.
_ATTRIBUTES = {
    "group": ("group", "subgroup", "att", "a"),
    "gender": ("gender", "g"),
    "ethnicity": ("ethnicity", "e"),
}
_PAIR = "_pair"  # a working column: the index of the table's row


def photos_of_pairs(table: InputTable) -> InputTable | None:
    """Lists each photo once, with its person, attributes and fold, or gives None if this is no pair table.

    A photo's row number is that of the first pair that names it.
    """
    columns = identify(table, None)
    if columns.face is None:
        return None
    face = columns.face[0]  # the list keeps this name, so that an error about a path points at the table
    sources: dict[str, Sides] = {face: columns.face}
    if person := columns.person or (columns.face if columns.person_in_path else None):
        sources["person"] = person
    for name, stems in _ATTRIBUTES.items():
        if found := next(filter(None, (attribute_sides(table, stem) for stem in stems)), None):
            sources[name] = found
    if columns.fold:
        sources["fold"] = (columns.fold, columns.fold)

    both_sides = [
        table.frame.select(**{name: pl.col(sides[side]) for name, sides in sources.items()})
        .with_columns(side=side)
        .with_row_index(_PAIR)
        for side in (0, 1)
    ]
    named = pl.concat(both_sides).sort(_PAIR, "side")
    if len(blank := named.filter(pl.col(face).is_null())):
        column = columns.face[blank["side"][0]]
        raise table.error(blank[_PAIR][0], column, "this cell is blank", "Fill it in, or delete the row.")
    named = named.with_columns(pl.col(face).str.replace_all("\\", "/", literal=True))
    if columns.person_in_path:
        named = named.with_columns(pl.col("person").str.extract(columns.person_in_path))

    for name, sides in list(sources.items())[1:]:
        differing = named.filter(pl.col(name) != pl.col(name).drop_nulls().first().over(face))
        if differing.is_empty():
            continue
        if sides[0] == sides[1]:  # one column that varies for a photo, as a fold may, describes the pair
            del sources[name]
            continue
        first = differing.row(0, named=True)
        problem = f"{shown(first[face])} has another {name} in an earlier row"
        raise table.error(
            first[_PAIR], sides[first["side"]], problem, "Make them agree.", code="photo-described-twice"
        )

    photos = named.group_by(face).agg(pl.col(_PAIR, *list(sources)[1:]).drop_nulls().first()).sort(face)
    return InputTable(photos.drop(_PAIR), table.rows[photos[_PAIR].to_numpy()], table.origin)
