"""Finds the pairs that the reported rates count, but that a gate may not take at face value.

They are copies of one photo, and the genuine pairs that a baseline had and this system's input lacks.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from evenface.core.arrays import Bools, Ints
from evenface.core.data import MISSING, Pairs
from evenface.core.sorting import ascending, seen_before
from evenface.core.vectors import unit_rows
from evenface.scoring.explicit import ExplicitScores
from evenface.scoring.similarity import Scorer

# Two faces are one photo if 1 − cosine is under this share of what it is between strangers. With SFace and
# FaceNet, on BFW and on LFW, that is so for at most 1 in 4,000 genuine pairs.
ONE_PHOTO = 0.05
# Where no faces are named, rows are repeats if this many times as many agree as chance gives, and this many
# more. A person's scores are somewhat alike, so they do agree more often than others'.
_REPEATS_TIMES, _REPEATS_MORE = 3, 10
_SAMPLED_ROWS = 20_000
_SAMPLED_FACES = 2000  # plenty for the mean cosine of strangers


@dataclass(frozen=True, eq=False)
class GenuineCounts:
    """How many genuine pairs a test had, scored or not: by group, with None for no group, and by person."""

    by_group: Mapping[str | None, int]
    by_person: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, pairs: Pairs, rows: Ints) -> "GenuineCounts":
        """Counts these rows of some pairs."""
        by_group = {name: len(own) for name, own in _by_group(pairs, rows).items()}
        if pairs.person is None:
            return cls(by_group)
        counts = np.bincount(pairs.person.codes[rows, 0], minlength=len(pairs.person.names))
        return cls(by_group, dict(zip(pairs.person.names, counts.tolist(), strict=True)))


@dataclass(frozen=True, eq=False)
class Suspects:
    """What is known against one system's pairs, beyond their scores and groups.

    `failures` are scores that may stand for a failed comparison, with higher more alike. `repeats` says that
    some listed pairs are repeated. `one_photo` marks the genuine pairs whose faces are copies, and `baseline`
    counts the genuine pairs of the test that this one is set against. `short` counts, by group, the people
    who have too few photos for a transaction. `at_chance` says that the input has the warning `near-chance`.
    """

    failures: tuple[float, ...] = ()
    repeats: bool = False
    one_photo: Callable[[ExplicitScores], Bools] | None = None
    baseline: GenuineCounts | None = None
    short: Mapping[str | None, int] = field(default_factory=dict)
    at_chance: bool = False

    def copies(self, listed: ExplicitScores) -> Bools:
        """Marks the pairs that are no trial of their own: a photo against itself, or a pair listed again."""
        marked = _repeated(listed) if self.repeats else np.zeros(len(listed.scores), bool)
        if self.one_photo is not None and listed.genuine:
            marked |= _with_their_copies(
                listed, self.one_photo(listed) & ~np.isin(listed.scores, self.failures)
            )
        elif _faces(listed) is None and (again := _rows_again(listed, self.failures)) is not None:
            marked |= again
        return marked

    def stand_ins(self, genuine: ExplicitScores) -> Ints:
        """Picks one of our genuine pairs to stand for each that the baseline has and we lack.

        It is of the same person where that is known. Otherwise it is of the same group, and the pairs fall on
        few people, which gives the widest bounds.
        """
        if self.baseline is None or not len(genuine.scores):
            return np.empty(0, np.intp)
        pairs, rows = genuine.indexed.pairs, genuine.indexed.chosen
        by_group = _lacking_by_group(pairs, rows, self.baseline)
        by_person = _lacking_by_person(pairs, rows, self.baseline)
        return by_person if len(by_person) >= len(by_group) else by_group

    def stand_ins_for_short(self, genuine: ExplicitScores) -> Ints:
        """Picks transactions to stand for those of the people with too few photos.

        Each gets as many as the average person of their group has, and so weighs as much in its rate.
        """
        pairs, rows = genuine.indexed.pairs, genuine.indexed.chosen
        if not self.short or pairs.person is None or not len(rows):
            return np.empty(0, np.intp)
        wanted = {}
        for group, own in _by_group(pairs, rows).items():
            like = rows[own] if len(own) else rows
            each = len(like) / len(np.unique(pairs.person.codes[like, 0]))
            wanted[group] = len(own) + math.ceil(each * self.short.get(group, 0))
        return _lacking_by_group(pairs, rows, GenuineCounts(wanted))


def placeholder_faces(scorer: Scorer, person: Ints) -> Ints:
    """Lists the faces whose vector several people have, so that it stands for no face."""
    found = np.flatnonzero(~np.isnan(scorer.squares))
    # Two fixed projections tell vectors apart, even where their numbers are whole.
    directions = (
        np.random.default_rng(0).normal(size=(2, scorer.vectors.shape[1])).astype(scorer.vectors.dtype)
    )
    vector = [np.einsum("ij,j->i", scorer.vectors, each)[found] for each in directions]
    # The faces that bring a known vector to another person, and then those that do so again.
    others = np.flatnonzero(seen_before(*vector) & ~seen_before(*vector, person[found]))
    shared = others[seen_before(*(part[others] for part in vector))]
    return np.asarray(found[np.logical_and(*(np.isin(part, part[shared]) for part in vector))])


def placeholder_scores(scorer: Scorer, person: Ints) -> tuple[float, ...]:
    """Gives the score of each placeholder against itself."""
    shared = placeholder_faces(scorer, person)
    if not len(shared):
        return ()
    return tuple(np.unique(scorer.pairs(np.stack([shared, shared], axis=1))).tolist())


def copy_cosine(scorer: Scorer) -> float:
    """Gives the cosine above which two of these embeddings are one photo."""
    found = np.flatnonzero(~np.isnan(scorer.squares))
    sample = unit_rows(scorer.vectors[found[:: len(found) // _SAMPLED_FACES + 1]])
    between_strangers = 1 - float(np.square(sample.sum(axis=0) / max(len(sample), 1)).sum())
    return 1 - ONE_PHOTO * between_strangers


def one_photo_test(scorer: Scorer, place: Ints | None) -> Callable[[ExplicitScores], Bools]:
    """Makes the test of whether a pair's two embeddings are so alike that they are one photo.

    `place` turns the rows that pairs name into the scorer's, where they differ.
    """
    limit = copy_cosine(scorer)

    def test(genuine: ExplicitScores) -> Bools:
        cosines = genuine.scores - scorer.offset
        if scorer.metric != "cosine" or scorer.adjustment is not None:
            assert genuine.indexed.pairs.face_rows is not None
            rows = genuine.indexed.pairs.face_rows[genuine.indexed.chosen]
            cosines = Scorer.of(scorer.vectors).pairs(rows if place is None else place[rows])
        return cosines > limit

    return test


def _faces(listed: ExplicitScores) -> Ints | None:
    """Gives the two faces of each of the input's pairs, where it names them."""
    pairs = listed.indexed.pairs
    return pairs.face.codes if pairs.face_rows is None and pairs.face is not None else pairs.face_rows


def _with_their_copies(genuine: ExplicitScores, one_photo: Bools) -> Bools:
    """Takes each set of copies as one face, and also marks the pairs that then repeat another."""
    if not one_photo.any() or (faces := _faces(genuine)) is None:
        return one_photo
    faces = np.sort(faces[genuine.indexed.chosen], axis=1)
    photo = np.arange(faces.max() + 1)
    np.minimum.at(photo, faces[one_photo, 1], faces[one_photo, 0])
    return one_photo | (seen_before(*np.sort(photo[faces], axis=1).T) & ~seen_before(*faces.T))


def _rows_again(listed: ExplicitScores, failures: tuple[float, ...]) -> Bools | None:
    """Marks rows with the people and score of an earlier one, if they are far too many to be chance.

    Chance is how often that happens once each score is moved to another row. Some people suffice to tell.
    """
    if listed.indexed.pairs.person is None:
        return None
    people, scores = listed.indexed.pairs.person.codes[listed.indexed.chosen], listed.scores

    def again(rows: Ints, order: Ints) -> Bools:
        return seen_before(*np.sort(people[rows], axis=1).T, scores[order])

    rows = np.flatnonzero((scores > -np.inf) & ~np.isin(scores, failures))
    some = rows[people[rows, 0] % (len(rows) // _SAMPLED_ROWS + 1) == 0]
    by_chance = again(some, np.random.default_rng(0).permutation(some)).sum()
    if again(some, some).sum() <= _REPEATS_TIMES * by_chance + _REPEATS_MORE:
        return None
    marked = np.zeros(len(scores), bool)
    marked[rows] = again(rows, rows)
    return marked


def _repeated(listed: ExplicitScores) -> Bools:
    """Marks scored pairs of a face with itself, and all listings of a pair but the one that scored worst."""
    if (faces := _faces(listed)) is None:
        return np.zeros(len(listed.scores), bool)
    low, high = np.sort(faces[listed.indexed.chosen], axis=1).T
    scored = np.flatnonzero(listed.scores > -np.inf)
    worst_first = scored[ascending(listed.scores[scored] if listed.genuine else -listed.scores[scored])]
    repeated = np.zeros(len(listed.scores), bool)
    repeated[worst_first] = seen_before(low[worst_first], high[worst_first]) | (low == high)[worst_first]
    return np.asarray(repeated & (low != MISSING))


def _by_group(pairs: Pairs, rows: Ints) -> dict[str | None, Ints]:
    """Lists the places in `rows` of each group's pairs. A pair is of its first face's group."""
    if pairs.group is None:
        return {None: np.arange(len(rows))}
    codes = pairs.group.codes[rows]
    code = np.where((codes == MISSING).any(axis=1), MISSING, codes[:, 0])
    order = np.argsort(code, kind="stable")
    parts = np.split(order, np.searchsorted(code[order], np.arange(len(pairs.group.names))))
    return dict(zip([None, *pairs.group.names], parts, strict=True))


def _lacking_by_group(pairs: Pairs, rows: Ints, baseline: GenuineCounts) -> Ints:
    chosen = []
    for group, own in _by_group(pairs, rows).items():
        lacking = baseline.by_group.get(group, 0) - len(own)
        if lacking > 0:
            places = own if len(own) else np.arange(len(rows))
            if pairs.person is not None:
                places = places[np.argsort(pairs.person.codes[rows[places], 0], kind="stable")]
            chosen.append(np.resize(places, lacking))
    return np.concatenate([np.empty(0, np.intp), *chosen])


def _lacking_by_person(pairs: Pairs, rows: Ints, baseline: GenuineCounts) -> Ints:
    if pairs.person is None:
        return np.empty(0, np.intp)
    people, first, ours = np.unique(pairs.person.codes[rows, 0], return_index=True, return_counts=True)
    theirs = np.array([baseline.by_person.get(pairs.person.names[person], 0) for person in people])
    return np.repeat(first, np.maximum(theirs - ours, 0))
