"""Reads embeddings with their faces table, and the pairs to score if they are listed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from evenface.core.arrays import Bools
from evenface.core.data import MISSING, EmbeddedFaces, Embeddings, Faces, Labels, Pairs, Reading
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.provenance import InputFile
from evenface.options.inputs import InputOptions
from evenface.options.types import Source, is_path, several
from evenface.read.codes import concatenate, cross, in_several, relabel
from evenface.read.embeddings import interleaved
from evenface.read.embeddings.faces import faces_of, faces_table, kept_faces, pair_folds, with_roles
from evenface.read.embeddings.left_out import pairs_left
from evenface.read.embeddings.missing import with_missing_faces
from evenface.read.embeddings.vectors import StoredVectors, open_vectors
from evenface.read.groups import crossed
from evenface.read.pairs.joining import unique_names
from evenface.read.pairs.lists import PairFile, read_pair_list
from evenface.read.pairs.matching import face_rows
from evenface.read.pairs.rows import refuse_contradictions
from evenface.read.people import PeopleTable
from evenface.read.selection import mapped, only
from evenface.read.sources import File
from evenface.read.table import Stream
from evenface.read.tables import open_table


def read_faces_and_vectors(
    inputs: Sequence[Source], options: InputOptions, people: PeopleTable | None, findings: list[Finding]
) -> Reading:
    """Reads each input as one system's embeddings of the same faces."""
    lists = [read_pair_list(source, options, findings) for source in several(options.pairs)]
    of_lists = {condition for listed in lists for condition in listed.conditions}
    options = replace(options, where=tuple(each for each in options.where if each not in of_lists))
    nameless = interleaved.is_nameless(inputs, lists, options)
    opened = [
        _Input(source, open_vectors(source, options))
        if nameless
        else _Input.read(source, options, people, findings)
        for source in inputs
    ]
    faces, systems, files, lists = _read_rows(opened, lists, options, people, findings)
    if nameless:
        faces = interleaved.nameless_faces(systems[0].vectors, lists[0])
    if options.templates is not None:
        from evenface.read.embeddings.templates import pool_templates  # SciPy is slow to import

        # Vectors that were put in the order of the faces table have left that of their own names.
        moved = [file.note("joined-by-name") for file in files]
        carried = [None if was else each.stored.names for each, was in zip(opened, moved, strict=False)]
        faces, systems, record = pool_templates(options, faces, systems, carried, lists, findings)
        files.append(record)
    assert faces is not None  # the options were checked
    if options.allow_missing:
        lists, faces, systems = with_missing_faces(lists, faces, systems, findings)

    parts = [_resolved(listed, faces, findings, nameless=nameless) for listed in lists]
    files += [listed.origin.record("pairs", len(listed.rows)) for listed in lists]
    if options.group_by_file:
        names = unique_names([listed.origin.stem for listed in lists], several(options.pairs))
        faces = _grouped_by_list(faces, parts, lists, names)
    pairs = _joined(parts, faces, lists[0].origin.label, findings) if parts else None
    if pairs and nameless:  # so that a gate allows for the people whom the pairs may share
        pairs = replace(pairs, person=None)
    attribute = "/".join(faces.attributes) or None
    return Reading((EmbeddedFaces(faces, systems, pairs),), tuple(files), (), attribute)


def _read_rows(
    opened: Sequence["_Input"],
    lists: list[PairFile],
    options: InputOptions,
    people: PeopleTable | None,
    findings: list[Finding],
) -> tuple[Faces | None, tuple[Embeddings, ...], list[InputFile], list[PairFile]]:
    """Reads the faces, their vectors and the listed pairs, as far as --where keeps them.

    Beside --templates or interleaved pairs there may be no faces table.
    """
    names = unique_names([each.stored.origin.stem for each in opened], [each.source for each in opened])
    own = next((each for each in opened if each.table), None)
    table, kept = (own.table, own.kept) if own else (None, None)
    if table is None and options.faces is not None:
        table = faces_table(options.faces, options, len(opened[0].stored.vectors))
        kept = kept_faces(table, options, people, findings)
    for each in opened:
        interleaved.check_count(
            lists, len(each.stored.vectors if each.kept is None else each.kept), each.stored.origin.name
        )
    faces, records = None, []
    systems = [each.stored.embeddings() for each in opened]
    if table is not None:
        linkable = lists and options.templates is None
        linked = partial(_linked_people, lists, table, kept, options, findings) if linkable else None
        faces, record = faces_of(table, kept, options, people, findings, linked)
        lists = pairs_left(lists, faces, table, kept, options, findings)
        systems = [
            system if each is own else each.joined(table, kept, record)
            for each, system in zip(opened, systems, strict=True)
        ]
        records = [record]
    named = tuple(replace(system, name=name) for name, system in zip(names, systems, strict=True))
    return faces, named, [*(each.record() for each in opened), *records], lists


def _linked_people(
    lists: list[PairFile],
    table: Stream,
    kept: Bools | None,
    options: InputOptions,
    findings: list[Finding],
    face: Labels,
) -> Labels:
    """Finds the people of a table that names only faces, from the genuine pairs that --where leaves."""
    from evenface.read.embeddings.linked import people_from_pairs  # SciPy is slow to import

    left = pairs_left(lists, Faces(person=face, face=face), table, kept, options, findings)
    if left[0].interleaved is not None:
        return interleaved.linked_people(face, left[0], findings)
    return people_from_pairs(face, left, findings)


@dataclass(frozen=True, eq=False)
class _Input:
    """One system's vectors. If their `table` is the faces table too, they are only its `kept` rows."""

    source: Source
    stored: StoredVectors
    table: Stream | None = None
    kept: Bools | None = None

    @classmethod
    def read(
        cls, source: Source, options: InputOptions, people: PeopleTable | None, findings: list[Finding]
    ) -> Self:
        """Reads one input, which is its own faces table unless another is given."""
        has_other_table = options.faces is not None or options.templates is not None
        if has_other_table and not _same(source, options.faces):
            return cls(source, open_vectors(source, options))
        table = mapped(open_table(source, "embeddings", options.encoding), options)
        kept = kept_faces(table, options, people, findings)
        path = table.origin.label if isinstance(table.origin, File) else source
        return cls(path, open_vectors(only(table, kept), options, own_faces=True), table, kept)

    def joined(self, faces: Stream, kept: Bools | None, record: InputFile) -> Embeddings:
        """Gives the vectors of the rows of the faces table that are kept, in their order."""
        if self.table:
            embeddings = self.stored.embeddings(only(faces, kept), exactly=True)
            _check_length(self.stored, record, record.rows if kept is None else int(kept.sum()))
            return embeddings
        embeddings = self.stored.embeddings(faces)
        _check_length(self.stored, record, record.rows)
        return embeddings if kept is None else replace(embeddings, vectors=embeddings.vectors[kept])

    def record(self) -> InputFile:
        record = self.stored.record()
        return record if self.kept is None else replace(record, rows=len(self.kept))


def _same(one: Source, other: Source) -> bool:
    if is_path(one) and is_path(other):
        return Path(one).absolute() == Path(other).absolute()
    return one is other


def _check_length(system: StoredVectors, faces: InputFile, rows: int) -> None:
    """Refuses embeddings that are not as many as the faces, and says what they may be instead."""
    count, dimensions = system.vectors.shape
    if count == rows:
        return
    remedy = "Give one row for each embedding, in the same order; a face that was not found is all NaN."
    if dimensions == rows:
        remedy = "The matrix seems transposed: save one row a face."
    elif count + dimensions == rows:
        remedy += " If these are scores of probes against references, give --format matrix."
    problem = f"it has {rows:,} rows, but {system.origin.name} has {count:,} embeddings"
    raise InputError(
        problem, remedy, file=faces.name, code="row-count", rows=rows, embeddings=count, dimensions=dimensions
    )


def _resolved(listed: PairFile, faces: Faces, findings: list[Finding], *, nameless: bool) -> Pairs:
    """Finds a list's faces in the faces table. Without labels, a pair is genuine if it is of one person."""
    rows = face_rows(listed, faces, findings)
    person = faces.person.take(rows)
    genuine = person.codes[:, 0] == person.codes[:, 1] if listed.genuine is None else listed.genuine
    pairs = Pairs(genuine, person, fold=listed.fold, face_rows=rows, rows=listed.rows)
    if not nameless:
        refuse_contradictions(pairs, listed.origin.label, None)
    return pairs


def _joined(parts: Sequence[Pairs], faces: Faces, file: str, findings: list[Finding]) -> Pairs:
    """Joins the lists. People and groups are the faces table's, and so are folds if no pair spans two."""
    rows = np.concatenate([part.face_rows for part in parts if part.face_rows is not None])
    folds = [part.fold for part in parts if part.fold is not None]
    fold = concatenate(folds) if len(folds) == len(parts) else pair_folds(faces, rows)
    pairs = replace(
        faces.paired(rows),
        genuine=np.concatenate([part.genuine for part in parts]),
        fold=fold,
        face_rows=rows,
        rows=np.concatenate([part.rows for part in parts if part.rows is not None]),
    )
    return with_roles(pairs, faces, rows, file, findings)[0]


def _grouped_by_list(
    faces: Faces, parts: Sequence[Pairs], lists: Sequence[PairFile], names: list[str]
) -> Faces:
    """Puts each face in a group that is named after the list that it is in."""
    codes = np.full(len(faces), MISSING, np.int32)
    for number, (part, listed) in enumerate(zip(parts, lists, strict=True)):
        taken = codes[part.face_rows].max(axis=1) >= 0
        if taken.any():
            raise listed.origin.error(
                "a face of this pair is in an earlier list too, so the lists are not groups",
                "Put the groups in the faces table, and use --group.",
                int(listed.rows[taken.argmax()]),
                code="lists-overlap",
            )
        codes[part.face_rows] = number
    attributes: dict[str, Labels] = {"file": relabel(codes, names)}
    attributes |= faces.attributes
    person = faces.person
    if len(in_several(person, codes)):  # RFW's ids recur across races
        person = cross(relabel(codes + 1, ["unlisted", *names]), person)
    personal = faces.personal and cross(attributes["file"], faces.personal)
    return replace(
        faces, person=person, attributes=attributes, group=crossed(attributes, names[0]), personal=personal
    )
