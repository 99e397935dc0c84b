"""Flags photos that are probably of someone else, near-duplicates, and one person under two ids.

Encoders differ in scale, so each threshold is set from this collection's own median impostor and genuine
cosines. docs/dataset.md has how well the flags do on LFW, on which they were not tuned.
"""

from dataclasses import dataclass

import numpy as np

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.vectors import shuffled_rank
from evenface.scoring.pairs import PairSampler
from evenface.scoring.similarity import Scorer

# These two thresholds lie this part of the way from the median impostor cosine to the median genuine one.
_SOMEONE_ELSE = 0.5  # below it, a photo is nearer to a typical impostor than to a typical genuine pair
_SAME_PERSON = 0.75  # above it, two ids are nearly as alike as one person's photos
# This one lies this part of the way from the median genuine cosine to 1, which an exact copy has.
_DUPLICATE = 0.8
_SAMPLED_PAIRS = 20_000  # of each kind, to find the medians from
_TILE = 1024  # rows that are scored at once, which bounds the memory
NO_FACE = -1


@dataclass(frozen=True, eq=False)
class Flags:
    """What was flagged in a collection. Each array has a row for each face."""

    likeness: Floats  # the mean cosine to the person's other typical faces; NaN for their only photo
    someone_else: Bools
    duplicate_of: Ints  # an earlier face of the same person, or NO_FACE
    same_people: list[tuple[int, int, float]]  # two people's codes and their mean cosine, highest first

    @property
    def duplicate(self) -> Bools:
        is_duplicate: Bools = self.duplicate_of != NO_FACE
        return is_duplicate


def flag_photos(unit: Floats, person: Ints, seed: int) -> Flags:
    """Flags doubtful photos and ids. `person` uses every code from 0, and `unit` has no NaN."""
    likeness, duplicate_of = np.full(len(unit), np.nan), np.full(len(unit), NO_FACE)
    faces_of = np.bincount(person)
    if len(faces_of) < 2 or faces_of.max() < 2:  # there is no impostor pair, or no genuine one
        return Flags(likeness, np.zeros(len(unit), np.bool_), duplicate_of, [])

    impostor, genuine = _median_cosines(unit, person, np.random.default_rng(seed))
    someone_else_below = impostor + _SOMEONE_ELSE * (genuine - impostor)
    same_person_from = impostor + _SAME_PERSON * (genuine - impostor)
    duplicate_from = genuine + _DUPLICATE * (1 - genuine)

    rows_by_person = np.split(np.argsort(person, kind="stable"), np.cumsum(faces_of)[:-1])
    centres = np.empty((len(faces_of), unit.shape[1]), unit.dtype)
    for code, rows in enumerate(rows_by_person):
        faces = unit[rows]
        earlier = _earlier_copies(faces, duplicate_from)
        original = earlier == NO_FACE
        duplicate_of[rows] = np.where(original, NO_FACE, rows[earlier])
        typical = _typical_faces(faces, original, someone_else_below)
        centres[code] = faces[typical].mean(axis=0)
        if len(rows) > 1:
            likeness[rows] = _likeness(faces, typical)
    same_people = _alike_people(centres, same_person_from)
    return Flags(likeness, likeness < someone_else_below, duplicate_of, same_people)


def _median_cosines(unit: Floats, person: Ints, rng: np.random.Generator) -> tuple[float, float]:
    """Estimates the median impostor and genuine cosines, which a few wrong photos do not move.

    Every person weighs the same, however many photos they have.
    """
    rows = np.arange(len(person))
    faces_of_person = np.bincount(person)[person]
    weight = np.where(faces_of_person > 1, 1 / faces_of_person, 0)
    first_faces = rng.choice(rows, _SAMPLED_PAIRS, p=weight / weight.sum())
    genuine = PairSampler(rows, same=person).draw_for(first_faces, rng)
    one_face_each = rows[shuffled_rank(person, rng) == 0]
    impostors = PairSampler(one_face_each).draw(_SAMPLED_PAIRS, rng)
    scorer = Scorer.of(unit)
    return float(np.median(scorer.pairs(impostors))), float(np.median(scorer.pairs(genuine)))


def _earlier_copies(faces: Floats, threshold: float) -> Ints:
    """Finds for each face the first one before it whose cosine reaches the threshold, or NO_FACE."""
    earlier = []
    for start in range(0, len(faces), _TILE):
        alike = faces[start : start + _TILE] @ faces.T >= threshold
        copies = np.tril(alike, start - 1)  # only the faces before each row's own
        earlier.append(np.where(copies.any(axis=1), copies.argmax(axis=1), NO_FACE))
    return np.concatenate(earlier)


def _typical_faces(faces: Floats, original: Bools, threshold: float) -> Bools:
    """Marks the most central of a person's faces, and those that are like it.

    Copies are left out, or a stranger's photo that is repeated could outweigh the person's own.
    """
    centre = faces[original].mean(axis=0)
    central = np.argmax(np.where(original, faces @ centre, -np.inf))
    typical: Bools = original & (faces @ faces[central] >= threshold)
    typical[central] = True
    return typical


def _likeness(faces: Floats, typical: Bools) -> Floats:
    """Gives each face's mean cosine to the typical faces, other than itself."""
    if typical.sum() == 1:
        # One face that is like no other proves nothing, so each is compared with all the others.
        typical = np.ones_like(typical)
    totals, count = faces @ faces[typical].sum(axis=0), typical.sum()
    # A typical face is among those that it is compared with, and its cosine to itself is 1.
    likeness: Floats = np.where(typical, totals - 1, totals) / np.where(typical, count - 1, count)
    return likeness


def _alike_people(centres: Floats, threshold: float) -> list[tuple[int, int, float]]:
    """Finds the pairs of people whose mean cosine, the product of their centres, reaches the threshold."""
    pairs = []
    for start in range(0, len(centres), _TILE):
        scores = centres[start : start + _TILE] @ centres[start:].T
        for row, column in np.argwhere(np.triu(scores >= threshold, 1)).tolist():
            pairs.append((start + row, start + column, float(scores[row, column])))
    return sorted(pairs, key=lambda pair: -pair[2])
