"""Listed pairs, located once for all the systems that scored them."""

from dataclasses import dataclass, replace

import numpy as np

from evenface.core.arrays import Floats, Ints
from evenface.core.data import MISSING, Labels, Pairs
from evenface.core.parallel import thread_map_if
from evenface.scoring.explicit import ExplicitScores, IndexedPairs
from evenface.scoring.impostors import Impostors
from evenface.stats.folds import FOLDS, fold_pair_of, folds_by_person, usable_folds
from evenface.stats.person_counts import PairIndex

# Pairs that name no people are independent for all we know; bins of them let systems be paired.
_MANY = 300_000  # pairs, from which threads pay
_BINS = 2048


@dataclass(frozen=True, eq=False)
class AccuracyPairs:
    """The pairs on which accuracy is measured."""

    impostors: ExplicitScores
    genuine: ExplicitScores
    description: str


@dataclass(frozen=True, eq=False)
class Trials:
    """All that one system did. With `all_pairs` and no `roles`, a pair across groups belongs to both.

    Otherwise it belongs to its first face's.
    `rejecting` says that unscored pairs count as non-matches, and `cautious` that pairs which name no people
    are not taken as independent.
    """

    impostors: Impostors
    genuine: ExplicitScores
    protocol: AccuracyPairs
    groups: tuple[str, ...]
    folds: tuple[str, ...]
    people: Labels | None
    all_pairs: bool = False
    rejecting: bool = False
    cautious: bool = False
    roles: bool = False

    def rejecting_unscored(self) -> "Trials":
        impostors, genuine = self.impostors.rejecting_unscored(), self.genuine.rejecting_unscored()
        return replace(self, impostors=impostors, genuine=genuine, rejecting=True)


class PairList:
    def __init__(self, pairs: Pairs, seed: int, tiebreak: Floats | None = None) -> None:
        """`pairs.fold` may have a column for each side. `tiebreak` orders pairs that name no people."""
        self.pairs = pairs
        self.groups = () if pairs.group is None else pairs.group.names
        group = (
            np.zeros((len(pairs), 2), np.int16) if pairs.group is None else pairs.group.codes.astype(np.int16)
        )
        group[group == MISSING] = len(self.groups)
        person: Ints
        if pairs.person is None:
            person, person_group = (
                (np.arange(len(pairs), dtype=np.int32) % _BINS)[:, None],
                np.zeros(_BINS, np.int16),
            )
        else:
            person, person_group = pairs.person.codes, np.zeros(len(pairs.person.names), np.int16)
            np.maximum.at(person_group, person.ravel(), group.ravel())
        given = usable_folds(pairs.fold)
        if given is not None:
            self.folds, fold, self._split = given.names, given.codes, f"{len(given.names)} given folds"
        else:
            self.folds = tuple(str(number + 1) for number in range(FOLDS))
            by = "pair" if pairs.person is None else "person"
            fold, self._split = (
                self._dealt(group, person_group, seed, tiebreak),
                f"{FOLDS} seeded folds by {by}",
            )
        fold_pair = fold_pair_of(fold[:, None] if fold.ndim == 1 else fold, len(self.folds))

        def index_pairs(genuine: bool) -> IndexedPairs:
            chosen = np.flatnonzero(pairs.genuine == genuine).astype(np.int32)
            sides = person[chosen, :1] if genuine else person[chosen]
            index = PairIndex.of(sides, group[chosen], person_group, named=pairs.person is not None)
            return IndexedPairs(pairs, chosen, genuine, index, fold_pair[chosen])

        self._impostors, self._genuine = thread_map_if(len(pairs) > _MANY, index_pairs, (False, True))

    def _dealt(self, group: Ints, person_group: Ints, seed: int, tiebreak: Floats | None) -> Ints:
        if self.pairs.person is not None:
            fold_of = folds_by_person(np.arange(len(person_group)), person_group, FOLDS, seed).astype(
                np.int16
            )
            return fold_of[self.pairs.person.codes]
        kind = group[:, 0] * 2 + self.pairs.genuine
        rank = np.arange(len(kind))
        if tiebreak is not None:
            rank[np.lexsort((group[:, 1], tiebreak, kind))] = np.arange(len(kind))
        return folds_by_person(rank, kind, FOLDS, seed)

    def protocol(self, scores: Floats, which: str = "every listed pair") -> AccuracyPairs:
        impostors, genuine = (
            ExplicitScores(kind, scores[kind.chosen]) for kind in (self._impostors, self._genuine)
        )
        return AccuracyPairs(impostors, genuine, f"{which}, in {self._split}")

    def trials(self, scores: Floats) -> Trials:
        """Higher `scores` are more alike."""
        listed = self.protocol(scores)
        return Trials(listed.impostors, listed.genuine, listed, self.groups, self.folds, self.pairs.person)
