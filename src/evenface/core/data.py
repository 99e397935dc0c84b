"""Checked input. Past the reading layer these types are trusted."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.estimates import Finding
from evenface.core.fitted_people import Mark
from evenface.core.provenance import InputFile

MISSING = -1


@dataclass(frozen=True, eq=False)
class Labels:
    """Text values as int32 codes into `names`, which are sorted (bands by size). MISSING is a blank."""

    codes: Ints
    names: tuple[str, ...]

    def take(self, rows: Ints | Bools) -> Self:
        """Keeps these rows, and all the names. A 2-d array of rows gives 2-d codes."""
        return replace(self, codes=self.codes[rows])


def _take(labels: Labels | None, rows: Ints | Bools) -> Labels | None:
    return None if labels is None else labels.take(rows)


@dataclass(frozen=True, eq=False)
class FaceRoles:
    """Which faces are probes. Only a probe and a reference meet; an attempt's attributes are its probe's.

    A reference of personal group k, meeting a probe of group g, is therefore of group `meeting[g, k]`. The
    last row and column are for blanks.
    """

    probe: Bools
    meeting: Ints


@dataclass(frozen=True, eq=False)
class Faces:
    """The faces table, with one row for each embedding.

    `person` is never blank; `group` crosses the chosen `attributes`.

    Where some of them describe an attempt, `personal` crosses only the others. `stratum` is the covariate
    that rates are adjusted for.
    """

    person: Labels
    face: Labels | None = None
    fold: Labels | None = None
    group: Labels | None = None
    attributes: Mapping[str, Labels] = field(default_factory=dict)
    status: Labels | None = None
    ita: Floats | None = None
    row: Ints | None = None  # in the table as it was read, once some faces have been left out
    personal: Labels | None = None
    stratum: Labels | None = None
    roles: FaceRoles | None = None

    def __len__(self) -> int:
        return len(self.person.codes)

    def take(self, rows: Ints | Bools) -> "Faces":
        return Faces(
            person=self.person.take(rows),
            face=_take(self.face, rows),
            fold=_take(self.fold, rows),
            group=_take(self.group, rows),
            attributes={name: labels.take(rows) for name, labels in self.attributes.items()},
            status=_take(self.status, rows),
            ita=None if self.ita is None else self.ita[rows],
            row=(np.arange(len(self)) if self.row is None else self.row)[rows],
            personal=_take(self.personal, rows),
            stratum=_take(self.stratum, rows),
            roles=self.roles and replace(self.roles, probe=self.roles.probe[rows]),
        )

    def count_pairs(self) -> tuple[Ints, int]:
        """Counts the pairs that are compared: each person's genuine ones, and all of them."""
        sizes = np.bincount(self.person.codes, minlength=len(self.person.names))
        if self.roles is None:
            return sizes * (sizes - 1) // 2, len(self) * (len(self) - 1) // 2
        probes = np.bincount(self.person.codes[self.roles.probe], minlength=len(sizes))
        return probes * (sizes - probes), int(probes.sum()) * int((sizes - probes).sum())

    def paired(self, rows: Ints) -> "Pairs":
        """Makes pairs, with their people and groups, from rows of shape (pairs, 2)."""
        person = self.person.take(rows)
        return Pairs(
            person.codes[:, 0] == person.codes[:, 1],
            person,
            _take(self.group, rows),
            _take(self.face, rows),
            personal=_take(self.personal, rows),
            stratum=_take(self.stratum, rows),
        )


@dataclass(frozen=True, eq=False)
class Embeddings:
    """Vectors as stored (any float type, perhaps memory-mapped). A row is finite, or all NaN: no face.

    `marks` are those of the mitigations that have mapped them already.
    """

    name: str
    vectors: Floats
    marks: tuple[Mark, ...] = ()

    @property
    def mapped_by(self) -> str:
        """Names the mitigations whose marks the vectors carry, in order. It is empty if they carry none."""
        return ", then ".join(f"{mark.method} ({mark.people.salt.hex()[:12]})" for mark in self.marks)

    def found(self) -> Bools:
        """Marks the rows in which a face was found."""
        return ~np.isnan(self.vectors[:, 0])


@dataclass(frozen=True, eq=False)
class Pairs:
    """Listed pairs. `person`, `group` and `face` have codes of shape (pairs, 2); `fold` is never blank.

    `face_rows` (pairs, 2) indexes the faces table when the pairs are to be scored from embeddings.
    `rows` is each pair's row in its file, as in error messages. `personal` and `stratum` are as in `Faces`.
    `transaction` says which pairs of a log are the tries of one transaction.
    """

    genuine: Bools
    person: Labels | None = None
    group: Labels | None = None
    face: Labels | None = None
    fold: Labels | None = None
    face_rows: Ints | None = None
    rows: Ints | None = None
    personal: Labels | None = None
    stratum: Labels | None = None
    transaction: Labels | None = None

    def __len__(self) -> int:
        return len(self.genuine)

    def take(self, rows: Ints | Bools) -> "Pairs":
        return Pairs(
            genuine=self.genuine[rows],
            person=_take(self.person, rows),
            group=_take(self.group, rows),
            face=_take(self.face, rows),
            fold=_take(self.fold, rows),
            face_rows=None if self.face_rows is None else self.face_rows[rows],
            rows=None if self.rows is None else self.rows[rows],
            personal=_take(self.personal, rows),
            stratum=_take(self.stratum, rows),
            transaction=_take(self.transaction, rows),
        )

    def as_attempts(self, roles: FaceRoles) -> "Pairs":
        """Gives each reference the attributes of the attempt, which are those of the pair's first face."""
        group, stratum = self.group, self.stratum
        if group is not None:
            probes, references = group.codes[:, 0], (self.personal or group).codes[:, 1]
            group = replace(group, codes=np.stack([probes, roles.meeting[probes, references]], axis=1))
        if stratum is not None:
            stratum = replace(stratum, codes=stratum.codes[:, [0, 0]])
        return replace(self, group=group, stratum=stratum)


@dataclass(frozen=True, eq=False)
class Attacks:
    """One system's presentation attacks, with `scores` as in `Scores`. Any label may be blank.

    `person` has codes of shape (attacks, 2): who was attacked, and who was presented. `group` is the first's.
    `transaction` is as in `Pairs`, and `one_try` says that no attack had a second try, though owners did.
    """

    scores: Floats
    type: Labels
    person: Labels | None = None
    group: Labels | None = None
    transaction: Labels | None = None
    one_try: bool = False


@dataclass(frozen=True, eq=False)
class Scores:
    """One system's float64 score for each pair, in the input's own units: finite, or NaN if unscored."""

    name: str
    values: Floats
    attacks: Attacks | None = None


@dataclass(frozen=True, eq=False)
class ScoredPairs:
    """A pair table: one or more systems on the same pairs."""

    pairs: Pairs
    systems: tuple[Scores, ...]


@dataclass(frozen=True, eq=False)
class EmbeddedFaces:
    """One or more systems' embeddings of the same faces. Without `pairs`, all pairs are meant."""

    faces: Faces
    systems: tuple[Embeddings, ...]
    pairs: Pairs | None = None


@dataclass(frozen=True, eq=False)
class Reading:
    """All that was read. There are several parts only where systems were scored on different pairs."""

    parts: tuple[ScoredPairs, ...] | tuple[EmbeddedFaces]
    files: tuple[InputFile, ...]
    findings: tuple[Finding, ...]
    attribute: str | None
