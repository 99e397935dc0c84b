"""Reads the embedded faces and the people's labels that `dataset propose` goes by."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from evenface.core.arrays import Floats
from evenface.core.errors import InputError
from evenface.core.provenance import Component, InputFile
from evenface.core.vectors import unit_rows
from evenface.options.types import Source
from evenface.photos.embedded import encoder_of, read_with_table, vectors_and_faces
from evenface.read import headers
from evenface.read.nobody import named_people
from evenface.read.tables import InputTable


@dataclass(frozen=True, eq=False)
class EmbeddedFaces:
    """The faces of some photos. `unit` and `table` have a row for each photo in which one was found."""

    unit: Floats
    table: InputTable
    without_face: InputTable
    encoder: Component | None
    files: tuple[InputFile, ...]


def read_embedded(source: Source, faces: Source | None, flag: str, encoding: str | None) -> EmbeddedFaces:
    """Reads embeddings and their faces table. `flag` is the option that gives that table."""
    vectors, faces = vectors_and_faces(source, faces)
    if faces is None:
        raise InputError("embeddings need their faces table", f"Add {flag} TABLE.")
    embeddings, file, table = read_with_table(vectors, faces, encoding)
    found = embeddings.found()
    if not found.any():
        raise InputError("no face was found in any photo", "Check the photos.", file=file.name)
    return EmbeddedFaces(
        unit=unit_rows(embeddings.vectors)[found],
        table=InputTable(table.frame.filter(found), table.rows[found], table.origin),
        without_face=InputTable(table.frame.filter(~found), table.rows[~found], table.origin),
        encoder=encoder_of(source),
        files=(file, table.origin.record("faces", len(table))),
    )


def people_in(table: InputTable) -> pl.Series:
    """Gives the person of each row, and refuses a table that does not say."""
    column = table.find(*headers.PERSON)
    if column is None:
        raise table.lacks("column 'person'", "Add one that says whom each row is about.")
    return named_people(table, column)


def values_by_person(
    tables: Sequence[InputTable], columns: Sequence[str], people: Sequence[str]
) -> list[str | None]:
    """Looks up each person's value in the first of these columns that a table has. Later tables prevail."""
    values: dict[str, str] = {}
    for table in tables:
        if column := table.find(*columns):
            values |= _one_value_a_person(table, column)
    return [values.get(person) for person in people]


def _one_value_a_person(table: InputTable, column: str) -> dict[str, str]:
    """Reads a column by person, and refuses a person whose rows differ by more than case."""
    values: dict[str, str] = {}
    for index, (person, value) in enumerate(zip(people_in(table), table.frame[column], strict=True)):
        if value is None:
            continue
        first = values.setdefault(person, value)
        if first.casefold() != value.casefold():
            problem = f"{person!r} is {value!r} here, but {first!r} in an earlier row"
            raise table.error(index, column, problem, "Give each person one value.", code="labels-differ")
    return values
