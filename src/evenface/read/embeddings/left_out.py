"""Leaves out the listed pairs that have a face that --where left out."""

from dataclasses import replace

import numpy as np

from evenface.core.arrays import Bools
from evenface.core.data import MISSING, Faces, Labels
from evenface.core.estimates import Finding
from evenface.findings.reading import listed_pairs_left_out_by_where
from evenface.options.inputs import InputOptions
from evenface.read.codes import compact, concatenate, labels_of
from evenface.read.embeddings.faces import naming_columns
from evenface.read.pairs.lists import PairFile
from evenface.read.pairs.matching import face_rows
from evenface.read.selection import only
from evenface.read.table import Stream
from evenface.read.tables import tidied, whole


def pairs_left(
    lists: list[PairFile],
    faces: Faces,
    table: Stream,
    kept: Bools | None,
    options: InputOptions,
    findings: list[Finding],
) -> list[PairFile]:
    """Keeps the pairs of two of `faces`, which are the `kept` rows of `table`.

    A name that fits no row at all is still refused.
    """
    if kept is None or kept.all() or not lists:
        return lists
    left = []
    if lists[0].placed is None:  # an interleaved list is the only one
        everyone = _with_the_rest(faces, table, kept, options)
    for listed in lists:
        if listed.placed is None:
            stays: Bools = face_rows(listed, everyone, findings).max(axis=1) < len(faces)
        else:
            stays = kept[listed.placed[:, 0]] & kept[listed.placed[:, 1]]
        if not stays.any():
            raise listed.origin.error(
                "--where leaves none of its pairs", "Loosen it, or leave out this list.", code="no-rows-left"
            )
        if not stays.all():
            file, pairs = listed.origin.name, int((~stays).sum())
            findings.append(listed_pairs_left_out_by_where(file=file, pairs=pairs, total=len(stays)))
        left.append(
            replace(
                listed,
                rows=listed.rows[stays],
                face=compact(listed.face.take(stays)),
                genuine=None if listed.genuine is None else listed.genuine[stays],
                placed=None if listed.placed is None else (np.cumsum(kept) - 1)[listed.placed[stays]],
                fold=listed.fold and compact(listed.fold.take(stays)),
            )
        )
    return left


def _with_the_rest(faces: Faces, table: Stream, kept: Bools, options: InputOptions) -> Faces:
    """Lists the kept faces, and then the others.

    A face that has a kept row too, as when a table has a row for each model, is only that row.
    """
    person, face = naming_columns(only(table, kept).head, options)
    if face is None or faces.face is None:
        raise table.head.lacks(
            "column 'face'", "With --where, --pairs needs one: add it, or --map face=COLUMN."
        )
    names = tidied(whole(table, [face, person or face])).frame
    rest = names.filter(~kept).join(names.filter(kept), on=names.columns, how="anti")
    nobody = Labels(np.full(rest.height, MISSING, np.int32), ())
    if not rest.height:
        return faces
    return Faces(
        person=concatenate([faces.person, labels_of(rest[person or face])]),
        face=concatenate([faces.face, labels_of(rest[face])]),
        group=faces.group and concatenate([faces.group, nobody]),
    )
