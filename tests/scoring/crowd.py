"""A few simulated faces, with every pair of them listed by brute force."""

from collections import Counter
from functools import cache
from itertools import combinations

import numpy as np

from evenface.core.data import Faces, Labels
from evenface.scoring.all_pairs.blocks import blocks_of
from evenface.scoring.all_pairs.impostors import AllPairs, Budget
from evenface.scoring.all_pairs.layout import Layout
from evenface.scoring.all_pairs.runner import PassRunner
from evenface.scoring.similarity import Scorer

SCORERS = {
    "distances": {"metric": "euclidean"},
    "adjusted": {"adjustment": lambda s, i, j: s + (i + j) / 100},
}
TIGHT = Budget(tail=40, longest_tail=60, histogram=70, pilot=300, bulk=100)


def in_turn(work, scorer, jobs):
    return ((job, work(scorer, job)) for job in jobs)


class Crowd:
    """Groups 0 and 2 are named, 1 is empty, and 3 stands for none. One person is in two groups, and two faces
    were not found. `kind` makes the scores smooth, tied, too close for float32, distances, or adjusted."""

    def __init__(self, kind, faces, across, ungrouped):
        rng = np.random.default_rng(0)
        self.person = rng.permutation(np.arange(faces) ** 2 // (3 * faces))
        self.group = np.where(self.person == 1, 3, self.person % 2 * 2)
        self.group[np.flatnonzero(self.person == 0)[:2]] = 2
        self.fold, vectors = self.person // 2 % 3, rng.standard_normal((faces, 4))
        self.vectors = {"tied": np.sign(vectors), "close": 1 + 3e-4 * vectors}.get(kind, vectors)
        self.vectors[[3, 8]] = np.nan
        self.found, self.scorer = (
            ~np.isnan(self.vectors[:, 0]),
            Scorer.of(self.vectors, **SCORERS.get(kind, {})),
        )
        self.options = {"across": across, "ungrouped": ungrouped}
        self.faces = Faces(
            Labels(self.person, tuple(map(str, range(self.person.max() + 1)))),
            group=Labels(np.where(self.group == 3, -1, self.group), ("a", "b", "c")),
        )
        groups = [0, 2, 3][: 2 + ungrouped]
        self.group_pairs = [(a, b) for a in groups for b in groups if a == b or (across and a < b)]
        listed = [
            (self.group_pairs.index(both), i, j)
            for i, j in combinations(np.lexsort((self.person, self.group)).tolist(), 2)
            if self.person[i] != self.person[j]
            and (both := (self.group[i], self.group[j])) in self.group_pairs
        ]
        self.group_pair, self.rows = np.array(listed)[:, 0], np.array(listed)[:, 1:]
        self.scores = self.scorer.pairs(self.rows)
        self.scored = ~np.isnan(self.scores)
        self.inside_fold = np.equal(*self.fold[self.rows.T])
        self.entries = [
            (index, group, person)
            for index, both in enumerate(self.group_pairs)
            for group in sorted({*both})
            for person in np.unique(self.person[self.group == group]).tolist()
        ]
        self.entry = np.array(
            [[self.entries.index((at, self.group[i], self.person[i])) for i in rows] for at, *rows in listed]
        )

    def layout(self):
        return Layout(self.faces, self.found, self.fold, 3, blocks_of(self.faces, **self.options))

    def all_pairs(self, budget, counting, seed=0):
        return AllPairs(self.scorer, self.layout(), counting, PassRunner(in_turn), seed, budget)

    def counts(self, chosen):
        """The chosen pairs by entry."""
        return np.bincount(self.entry[chosen].ravel(), minlength=len(self.entries)).tolist()

    def products(self, chosen, others):
        """By group pair, the sum over dyads of their chosen pairs times their others."""
        first, second = (Counter(map(tuple, self.entry[each].tolist())) for each in (chosen, others))
        sums = [0] * len(self.group_pairs)
        for dyad, count in first.items():
            sums[self.entries[dyad[0]][0]] += count * second[dyad]
        return sums


@cache
def crowd(kind="smooth", faces=24, across=True, ungrouped=True):
    return Crowd(kind, faces, across, ungrouped)
