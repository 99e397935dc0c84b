"""Implements --allow-missing: a listed photo that was not embedded becomes a face that was not found.

Its pairs are then unscored, and the gate counts them as it does any others with no score.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evenface.core.arrays import Bools, Ints
from evenface.core.data import MISSING, Embeddings, Faces, Labels
from evenface.core.estimates import Finding
from evenface.findings.reading import listed_photos_not_embedded
from evenface.read.codes import concatenate, relabel
from evenface.read.pairs.lists import PairFile
from evenface.read.pairs.matching import face_rows, names_of


class _Absent(NamedTuple):
    """A face to add. It has the attributes of the row `like`, which is of the same person, or MISSING."""

    name: str
    person: str
    like: int
    probe: bool


def with_missing_faces(
    lists: Sequence[PairFile], faces: Faces, systems: tuple[Embeddings, ...], findings: list[Finding]
) -> tuple[list[PairFile], Faces, tuple[Embeddings, ...]]:
    """Adds a face with a vector of NaN for each listed photo that the faces lack, and places every pair."""
    added: list[_Absent] = []
    row_of: dict[_Absent, int] = {}
    placed, people, folders = [], names_of(faces.person), _folders_of_one_person(faces)
    for listed in lists:
        rows = face_rows(listed, faces, findings).copy()
        lacking = np.flatnonzero(rows.min(axis=1) < 0)
        if len(lacking):
            photos, file = len(np.unique(listed.face.codes[rows < 0])), listed.origin.name
            findings.append(
                listed_photos_not_embedded(file=file, photos=photos, pairs=len(lacking), total=len(rows))
            )
        for pair in lacking:
            names = [listed.face.names[code] for code in listed.face.codes[pair]]
            genuine = None if listed.genuine is None else bool(listed.genuine[pair])
            for side, absent in _absent(names, rows[pair].tolist(), genuine, faces, people, folders).items():
                photo = absent._replace(like=MISSING)  # whichever face it is paired with
                if photo not in row_of:
                    row_of[photo] = len(faces) + len(added)
                    added.append(absent)
                rows[pair, side] = row_of[photo]
        placed.append(replace(listed, placed=rows))
    if not added:
        return placed, faces, systems
    padded = (
        replace(each, vectors=np.pad(each.vectors, ((0, len(added)), (0, 0)), constant_values=np.nan))
        for each in systems
    )
    return placed, _extended(faces, added), tuple(padded)


def _folder(name: str) -> str:
    return name.replace("\\", "/").rpartition("/")[0].rpartition("/")[2]


def _folders_of_one_person(faces: Faces) -> dict[str, int]:
    """Gives a row for each folder that holds one person's faces, and for each person's own name."""
    rows = {name: row for row, name in enumerate(names_of(faces.person))}
    shared, person = {""}, faces.person.codes
    for row, folder in enumerate(map(_folder, names_of(faces.face) if faces.face else ())):
        if person[rows.setdefault(folder, row)] != person[row]:
            shared.add(folder)
    return {folder: row for folder, row in rows.items() if folder not in shared}


def _absent(
    names: list[str],
    rows: list[int],
    genuine: bool | None,
    faces: Faces,
    people: list[str],
    folders: dict[str, int],
) -> dict[int, _Absent]:
    """Says whose the missing faces of a pair are, by side: the other face's, their folder's, or a stranger's.

    A pair with no label is genuine, which is the worst for a gate, unless folders show two people.
    """
    like = [
        row if row >= 0 else folders.get(_folder(name), MISSING)
        for name, row in zip(names, rows, strict=True)
    ]
    known = {people[row] for row in like if row >= 0}
    if genuine is None:
        genuine = len(known) < 2
    if genuine:
        like = [max(rows) if max(rows) >= 0 else max(like)] * 2
    elif len(known) == 1 and min(like) >= 0:  # the label outranks the folder
        like = rows
    first_is_probe = False
    if faces.roles is not None and max(rows) >= 0:  # or --roles would drop the pair from the account
        first_is_probe = bool(faces.roles.probe[max(rows)]) == (rows[0] >= 0)
    return {
        side: _Absent(
            names[side],
            people[like[side]] if like[side] >= 0 else f"person of {names[0 if genuine else side]}",
            like[side],
            faces.roles is not None and first_is_probe == (side == 0),
        )
        for side in (0, 1)
        if rows[side] < 0
    }


def _extended(faces: Faces, added: list[_Absent]) -> Faces:
    """Appends the absent faces. A stranger is in no group."""
    like: Ints = np.concatenate([np.arange(len(faces)), [each.like for each in added]])
    stranger: Bools = like < 0
    longer = faces.take(np.maximum(like, 0))

    def blanked(labels: Labels) -> Labels:
        return replace(labels, codes=np.where(stranger, MISSING, labels.codes))

    def appended(labels: Labels, names: Sequence[str | None]) -> Labels:
        return concatenate([labels, relabel(np.arange(len(added)), names)])

    probes = [each.probe for each in added]
    return replace(
        longer,
        person=appended(faces.person, [each.person for each in added]),
        face=faces.face and appended(faces.face, [each.name for each in added]),
        status=faces.status and appended(faces.status, ["not embedded"] * len(added)),
        ita=None if faces.ita is None else np.append(faces.ita, np.full(len(added), np.nan)),
        group=longer.group and blanked(longer.group),
        personal=longer.personal and blanked(longer.personal),
        stratum=longer.stratum and blanked(longer.stratum),
        attributes={name: blanked(labels) for name, labels in longer.attributes.items()},
        roles=faces.roles and replace(faces.roles, probe=np.append(faces.roles.probe, probes)),
    )
