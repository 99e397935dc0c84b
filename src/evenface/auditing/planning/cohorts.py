"""The people of a test that is yet to be run, and how its pairs would share them. No pair is listed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from evenface.core.arrays import Floats, Ints

Kind = Literal["fmr", "fnmr"]
KINDS: tuple[Kind, ...] = ("fmr", "fnmr")


class Pairing(NamedTuple):
    """One kind of pair, with a value for each group. The first five are those of `stats.intervals.Design`.

    `carriers` is how many people with equal loads the trials are worth. `face_both` and `face_one` are the
    parts of `sharing_both` and `sharing_one` that share a face too.
    """

    trials: Floats
    people: Floats
    sharing_both: Floats
    sharing_one: Floats
    largest: Floats
    carriers: Floats
    face_both: Floats
    face_one: Floats


@dataclass(frozen=True)
class Scheme:
    """Which pairs may be scored. With `references`, a person's first face is one, and the rest are probes.

    A group's impostor pairs are `reach` times those inside it, the others being with people of `others`
    groups. Overall has the share `overlap` of the groups' summed errors, and of their trials.
    """

    references: bool = False
    reach: float = 1.0
    others: int = 1
    overlap: tuple[float, float] = (1.0, 1.0)

    @property
    def overall(self) -> float:
        """The overall FMR, over the mean of the groups'."""
        return self.overlap[0] / self.overlap[1]


@dataclass(frozen=True)
class Cohort:
    """One group: `people[i]` have `faces[i]` each. So many pairs are scored, spread as evenly as can be."""

    faces: tuple[int, ...]
    people: tuple[float, ...]
    genuine: float = math.inf
    impostor: float = math.inf

    @classmethod
    def of(cls, faces_by_person: Ints, genuine: float = math.inf, impostor: float = math.inf) -> Self:
        faces, people = np.unique(faces_by_person, return_counts=True)
        return cls(tuple(faces.tolist()), tuple(people.tolist()), genuine, impostor)

    @property
    def size(self) -> float:
        return sum(self.people)

    @property
    def mean_faces(self) -> float:
        return float(np.average(self.faces, weights=self.people))

    def most(self, kind: Kind, scheme: Scheme) -> float:
        """All the pairs that there are."""
        room, count = self._room(kind, scheme)
        return float((room * count).sum())

    def pairs(self, kind: Kind, scheme: Scheme) -> float:
        return min(self.impostor if kind == "fmr" else self.genuine, self.most(kind, scheme))

    def pairing(self, kind: Kind, scheme: Scheme) -> tuple[float, ...]:
        """This group's values of a `Pairing`."""
        room, count = self._room(kind, scheme)
        each = np.minimum(room, level(room.ravel(), count.ravel(), self.pairs(kind, scheme)))
        return self._impostors(each, count, scheme) if kind == "fmr" else self._genuine(each, scheme)

    def _room(self, kind: Kind, scheme: Scheme) -> tuple[Floats, Floats]:
        """How many pairs a person, or two who meet, can give; and how many such there are."""
        faces, people = np.array(self.faces, float), np.array(self.people, float)
        if kind == "fnmr":
            return (faces - 1) * (1 if scheme.references else faces / 2), people
        room = np.add.outer(faces - 1, faces - 1) if scheme.references else np.outer(faces, faces)
        return room, (np.outer(people, people) - np.diag(people)) / 2 * scheme.reach

    def _genuine(self, each: Floats, scheme: Scheme) -> tuple[float, ...]:
        above = each % 1
        load = np.concatenate([each - above, each - above + 1])
        count, faces = np.concatenate([1 - above, above]) * np.tile(self.people, 2), np.tile(self.faces, 2)
        trials, people, sharing = count @ load, count @ (load > 0), load * (load - 1)
        on_a_face = sharing if scheme.references else 2 * load * np.maximum(2 * load / faces - 1, 0)
        learnt_from = min(people, _kish(sharing / (load + trials / people) ** 2, count))
        largest, shared = load[count > 0].max() / trials, count @ sharing
        face_share = count @ on_a_face / shared if shared else 0.0
        return trials, learnt_from, 0.0, shared, largest, _kish(load, count), 0.0, face_share

    def _impostors(self, each: Floats, count: Floats, scheme: Scheme) -> tuple[float, ...]:
        people, reach = np.array(self.people, float), scheme.reach
        trials = (each * count).sum()
        both = (count * (each * (each - 1) + each % 1 * (1 - each % 1))).sum()
        load = (each * count).sum(axis=1) / people * (1 + 1 / reach)
        # Fewer pairs than people, or a few more: loads are whole numbers, on either side of their mean.
        squares = people @ (load**2 + load % 1 * (1 - load % 1) * (reach == 1))
        squares += (trials * (1 - 1 / reach)) ** 2 / (self.size * scheme.others)
        one = max(squares - 2 * (trials + both), 0.0)
        faces = float(np.average(self.faces, weights=people * load))
        if scheme.references:
            shares = face_shares(faces, references=True)
        else:
            shares = (
                2 * _on_one_face(1 + both / trials, faces),
                _on_one_face(people @ load / self.size, faces),
            )
        carriers = min(_kish(load, people), 2 * trials)
        weight = load * np.maximum(load - 1, 0) / (load + trials / self.size) ** 2
        learnt_from = min(2 * trials, _kish(weight, people), _kish(load**2, people))
        return trials, learnt_from, both, one, max(load.max(), 1) / trials, carriers, *shares


def pairing_of(cohorts: Sequence[Cohort], kind: Kind, scheme: Scheme) -> Pairing:
    distinct = {cohort: cohort.pairing(kind, scheme) for cohort in set(cohorts)}
    return Pairing(*np.array([distinct[cohort] for cohort in cohorts], float).T)


def face_shares(faces: float, *, references: bool) -> tuple[float, float]:
    """Of impostor pairs that share both people, or one: the part that shares a face, when all are scored."""
    if references:
        probes = max(faces - 1, 1)
        return (probes - 1) / (2 * probes - 1), (1 + 1 / probes) / 4
    return 2 / (faces + 1), 1 / faces


def level(room: Floats, count: Floats, total: float) -> float:
    """The load that gives `total` in all, when each of `count` takes that much or all it has `room` for."""
    order = np.argsort(room)
    room, count = room[order], count[order]
    filled = np.cumsum(room * count) + room * (count.sum() - np.cumsum(count))
    return round(float(np.interp(total, np.append(0, filled), np.append(0, room))), 9)


def _on_one_face(load: float, faces: float) -> float:
    """The chance that two of a person's pairs use the same face, if the faces take turns."""
    return max(load / faces - 1, 0) / (load - 1) if load > 1 else 0.0


def _kish(weight: Floats, count: Floats) -> float:
    squares = count @ weight**2
    return float((count @ weight) ** 2 / squares) if squares else math.inf
