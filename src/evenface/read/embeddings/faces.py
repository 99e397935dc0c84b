"""Reads the faces table, which has one row for each embedding."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from evenface.core.arrays import Bools, Ints
from evenface.core.data import Faces, Labels, Pairs
from evenface.core.estimates import Finding
from evenface.core.provenance import InputFile
from evenface.findings.reading import group_column_is_blank
from evenface.options.inputs import InputOptions
from evenface.options.types import Source
from evenface.read import headers
from evenface.read.attributes import Attributes, Cells
from evenface.read.codes import first_blank, labels_of
from evenface.read.embeddings.labels import open_faces
from evenface.read.groups import SKIN_TONE, id_as_group, names_no_group, skin_tones
from evenface.read.identities import are_photos, people_from, people_from_folders
from evenface.read.nobody import refuse_doubtful_na, refuse_nobody, without_nulls
from evenface.read.nulls import LIKELY_NAMES
from evenface.read.pairs.columns import LAST_FOLDER
from evenface.read.people import PeopleTable
from evenface.read.roles import attempts
from evenface.read.selection import mapped, only
from evenface.read.table import Stream
from evenface.read.tables import InputTable, tidied, whole
from evenface.read.values import Numbers
from evenface.read.where import Naming, Selection

_IF_OF_PHOTOS = "in the vectors' own table, and then give this one as --people in place of --faces."


def read_faces(
    source: Source, group: Sequence[str], encoding: str | None, findings: list[Finding]
) -> tuple[Faces, InputFile]:
    """Reads a faces table alone, grouped by these columns."""
    options = InputOptions(group=tuple(group), encoding=encoding, not_null=LIKELY_NAMES)
    return faces_of(faces_table(source, InputOptions(encoding=encoding), None), None, options, None, findings)


def pair_folds(faces: Faces, rows: Ints) -> Labels | None:
    """Gives the fold of each pair of these rows, if no pair spans two."""
    if faces.fold is None or np.diff(faces.fold.codes[rows]).any():
        return None
    return faces.fold.take(rows[:, 0])


def with_roles(
    pairs: Pairs, faces: Faces, rows: Ints, file: str, findings: list[Finding]
) -> tuple[Pairs, Bools | slice]:
    """Keeps those of the listed pairs of these rows that the faces' roles admit, and says which they were."""
    if faces.roles is None:
        return pairs, slice(None)
    return attempts(pairs, replace(faces.roles, probe=faces.roles.probe[rows]), file, findings)


def faces_table(source: Source, options: InputOptions, count: int | None) -> Stream:
    """Opens a faces table. `count` rows are due, which tells a bare list's header from a label."""
    others = tuple(each for each in options.map if headers.key(each.partition("=")[0]) != "embedding")
    return mapped(open_faces(source, options, count), replace(options, map=others))


def naming_columns(head: InputTable, options: InputOptions) -> tuple[str | None, str | None]:
    """Finds the columns of the person and of the face. DeepFace's `identity` of photos is both."""
    person, face = head.find(*headers.PERSON), head.find(*headers.FACE)
    if face is None and person and headers.key(person) == "identity" and are_photos(head.frame[person]):
        return person, person
    if options.person_from and not (face or person):
        raise head.lacks("column 'face' for --person-from to read", "Name it with --map face=COLUMN.")
    return person, face or (person if options.person_from else None)


def kept_faces(
    table: Stream, options: InputOptions, people: PeopleTable | None, findings: list[Finding]
) -> Bools | None:
    """Marks the rows of a faces table that --where keeps, or gives None if there is no --where."""
    if not options.where:
        return None
    person, face = naming_columns(table.head, options)
    pattern = options.person_from or (LAST_FOLDER if face == person else None)
    naming = Naming(
        [face] if face else [], [person] if person else [], pattern, table.head.find("group"), of_pairs=False
    )
    return Selection(table, naming, options, people).kept_rows(findings)


def faces_of(
    stream: Stream,
    kept: Bools | None,
    options: InputOptions,
    people: PeopleTable | None,
    findings: list[Finding],
    linked: Callable[[Labels], Labels] | None = None,
) -> tuple[Faces, InputFile]:
    """Reads the people and attributes of an open faces table. `linked` finds the people of named faces.

    Where rows are left out, `Faces.row` lists those that are `kept`, and the record counts them all.
    """
    stream = only(stream, kept)
    head, origin = stream.head, stream.origin
    person_column, face = naming_columns(head, options)
    if not (person_column or options.person_from or (face and linked)):
        raise head.lacks(
            "column 'person'",
            "Say whose face each row is: with --map person=COLUMN, with --person-from REGEX if the face's "
            "name tells, or " + ("with --faces TABLE." if options.faces is None else _IF_OF_PHOTOS),
            code="no-faces" if options.faces is None else "no-column",
        )
    has_default = head.find("group") or (people and people.table.find("group"))
    attributes = Attributes(options, "group" if has_default else None)
    fold, status, ita = head.find("fold"), head.find("status"), head.find("ita")
    wanted = (person_column, face, fold, status, ita, *map(head.find, attributes.columns))
    as_written = whole(stream, [name for name in wanted if name])
    table = tidied(as_written)
    person = _people_of(table, person_column, face, options.person_from, linked)
    naming = face if options.person_from else person_column
    refuse_nobody(person, table.rows, origin, [naming] if naming else [], options.not_null)
    names = labels_of(table.frame[face]) if face else None
    angles = Numbers(ita, stream.separator).read(as_written) if ita else None

    # An attribute is a column of this table or of the table of people, or it is the class of skin tone.
    columns = {}
    for name in attributes.columns:
        if (column := table.find(name)) and not (people and people.overrules(head, name)):
            if column in (person_column, face):
                raise id_as_group(origin.label, column)
            if attributes.is_default(name) and names_no_group(table.frame[column]).all():
                findings.append(group_column_is_blank(column=column))
                continue
            values = labels_of(as_written.frame[column], as_written=True)
            cells = Cells(values, table.rows, origin, column, stream.separator)
        elif people and (column := people.table.find(name)):
            values, cells = people.attribute(column, person, names, findings), people.cells(column)
        elif headers.key(name) == headers.key(SKIN_TONE) and angles is not None:
            values = skin_tones(angles, person)
            cells = Cells(values, table.rows, origin, "ita")
        else:
            raise head.lacks_column(name, f"Give {attributes.flag(name)} one of these.")
        columns[name] = attributes.tidy(name, values, cells, person, findings)
    refuse_doubtful_na(columns, stream, people.table if people else None, options.not_null)

    faces = Faces(
        person=person,
        face=names,
        fold=_folds(table, fold) if fold else None,
        status=labels_of(table.frame[status]) if status else None,
        ita=angles,
        row=None if kept is None else np.flatnonzero(kept),
        **vars(attributes.grouping(columns, person, origin.label, findings)),
    )
    origin.note("columns-used", columns=headers.shortened(table.frame.columns))
    return faces, origin.record("faces", len(table) if kept is None else len(kept))


def _people_of(
    table: InputTable,
    person: str | None,
    face: str | None,
    person_from: str | None,
    linked: Callable[[Labels], Labels] | None,
) -> Labels:
    """Finds each face's person: by --person-from, by its folder, in a column, or from the listed pairs."""
    if person_from and face:
        return people_from(_filled(table, face), person_from, table.origin)
    if face and face == person:
        return people_from_folders(_filled(table, face), table.origin)
    if person:
        return labels_of(table.frame[person])
    assert linked and face
    return linked(labels_of(table.frame[face]))


def _folds(table: InputTable, column: str) -> Labels | None:
    """Reads each face's fold. A column that is blank throughout counts as absent."""
    return _filled(table, column) if without_nulls(labels_of(table.frame[column])).names else None


def _filled(table: InputTable, column: str) -> Labels:
    """Reads a column that every face must have a value in."""
    labels = without_nulls(labels_of(table.frame[column]))
    if blank := first_blank(labels):
        raise table.error(
            blank[0],
            column,
            "the cell is blank or a null",
            "Fill it in: every face needs one.",
            code="blank-cell",
        )
    return labels


def face_names(table: InputTable) -> pl.Series:
    """Gives each face's own name, or one made from its row if the table has no column of faces."""
    column = table.find(*headers.FACE)
    if column is None:
        return pl.Series([f"row{row}" for row in table.rows])
    names = table.frame[column]
    for wrong, problem in ((names.is_null(), "has no name"), (~names.is_first_distinct(), "is listed twice")):
        if wrong.any():
            remedy = "Pairs name their faces: give each row a name of its own, such as its photo's path."
            raise table.error(
                wrong.arg_true()[0], column, f"this face {problem}", remedy, code="bad-face-name"
            )
    return names
