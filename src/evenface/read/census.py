"""Counts of people, faces and pairs, overall and in each group, without scoring anything."""

import numpy as np

from evenface.model.arrays import Bools, Ints
from evenface.model.check import Census, Contents
from evenface.model.data import EmbeddedFaces, Faces, Labels, Pairs, ScoredPairs
from evenface.read.codes import tally


def contents(part: ScoredPairs | EmbeddedFaces) -> Contents:
    systems = tuple(system.name for system in part.systems)
    if isinstance(part, ScoredPairs):
        return Contents(
            systems, "scored", _distinct(part.pairs.fold), *_of_pairs(part.pairs, part.pairs.face)
        )
    if part.pairs is None:
        return Contents(systems, "all", _distinct(part.faces.fold), *_of_faces(part.faces))
    return Contents(systems, "listed", _distinct(part.pairs.fold), *_of_pairs(part.pairs, by_row(part)))


def by_row(part: EmbeddedFaces) -> Labels | None:
    """The listed pairs' faces, told apart by their rows, since they may have no names."""
    rows = None if part.pairs is None else part.pairs.face_rows
    return None if rows is None else Labels(rows, ("",) * len(part.faces))


def _distinct(labels: Labels | None, among: Bools | None = None) -> int | None:
    if labels is None:
        return None
    return int(np.count_nonzero(tally(labels if among is None else labels.take(among))))


def _of_pairs(pairs: Pairs, face: Labels | None) -> tuple[Census, dict[str, Census]]:
    def census(sides: Bools | None) -> Census:
        genuine = pairs.genuine if sides is None else pairs.genuine[sides[:, 0] & sides[:, 1]]
        count = int(genuine.sum())
        return Census(_distinct(pairs.person, sides), _distinct(face, sides), count, len(genuine) - count)

    group = pairs.group
    return census(None), {
        name: census(group.codes == code) for code, name in enumerate(group.names)
    } if group else {}


def _of_faces(faces: Faces) -> tuple[Census, dict[str, Census]]:
    def census(person: Ints) -> Census:
        sizes = np.bincount(person)
        genuine, count = int((sizes * (sizes - 1) // 2).sum()), len(person)
        return Census(int(np.count_nonzero(sizes)), count, genuine, count * (count - 1) // 2 - genuine)

    person, group = faces.person.codes, faces.group
    groups = (
        {name: census(person[group.codes == code]) for code, name in enumerate(group.names)} if group else {}
    )
    return census(person), groups
