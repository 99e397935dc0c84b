"""What `check` finds: counts of people, faces and pairs. Field names are the keys of its JSON."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from evenface.checks.subsample import by_row
from evenface.core.arrays import Bools
from evenface.core.data import EmbeddedFaces, Faces, Labels, Pairs, ScoredPairs
from evenface.core.estimates import Finding
from evenface.core.provenance import Provenance
from evenface.read.codes import tally


@dataclass(frozen=True)
class InputCounts:
    """Counts, scored or not. A group's pairs have both faces in it. None: the input does not say."""

    people: int | None
    faces: int | None
    genuine_pairs: int
    impostor_pairs: int


@dataclass(frozen=True)
class Contents:
    """Systems that share their pairs. `pairs` is "scored" for a table, else "listed" or "all"."""

    systems: tuple[str, ...]
    pairs: Literal["scored", "listed", "all"]
    folds: int | None
    overall: InputCounts
    groups: dict[str, InputCounts]


@dataclass(frozen=True, kw_only=True)
class Check:
    """`provenance.inputs` says how each file was read."""

    format: Literal["evenface.check"] = "evenface.check"
    version: Literal[1] = 1
    attribute: str | None
    contents: tuple[Contents, ...]
    findings: tuple[Finding, ...]
    provenance: Provenance


def contents(part: ScoredPairs | EmbeddedFaces) -> Contents:
    systems = tuple(system.name for system in part.systems)
    if isinstance(part, ScoredPairs):
        return Contents(
            systems, "scored", _distinct(part.pairs.fold), *_of_pairs(part.pairs, part.pairs.face)
        )
    if part.pairs is None:
        return Contents(systems, "all", _distinct(part.faces.fold), *_of_faces(part.faces))
    return Contents(systems, "listed", _distinct(part.pairs.fold), *_of_pairs(part.pairs, by_row(part)))


def _distinct(labels: Labels | None, among: Bools | None = None) -> int | None:
    if labels is None:
        return None
    return int(np.count_nonzero(tally(labels if among is None else labels.take(among))))


def _of_pairs(pairs: Pairs, face: Labels | None) -> tuple[InputCounts, dict[str, InputCounts]]:
    def counts(sides: Bools | None) -> InputCounts:
        genuine = pairs.genuine if sides is None else pairs.genuine[sides[:, 0] & sides[:, 1]]
        count = int(genuine.sum())
        return InputCounts(
            _distinct(pairs.person, sides), _distinct(face, sides), count, len(genuine) - count
        )

    group = pairs.group
    return counts(None), {
        name: counts(group.codes == code) for code, name in enumerate(group.names)
    } if group else {}


def _of_faces(faces: Faces) -> tuple[InputCounts, dict[str, InputCounts]]:
    def counts(some: Faces) -> InputCounts:
        by_person, total = some.count_pairs()
        genuine = int(by_person.sum())
        return InputCounts(len(np.unique(some.person.codes)), len(some), genuine, total - genuine)

    def within(group: Labels, code: int) -> Bools:
        if faces.roles is None:
            return np.asarray(group.codes == code)
        as_met = faces.roles.meeting[code, (faces.personal or group).codes]
        return np.asarray(np.where(faces.roles.probe, group.codes, as_met) == code)

    group = faces.group
    groups = (
        {name: counts(faces.take(within(group, code))) for code, name in enumerate(group.names)}
        if group
        else {}
    )
    return counts(faces), groups
