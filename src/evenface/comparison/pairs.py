"""Chooses the pairs that every method is tested on."""

from dataclasses import dataclass, replace

import numpy as np

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.data import MISSING, Faces, Labels, Pairs
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.findings.comparison import compared_pairs_sampled, listed_pairs_across_folds
from evenface.leakage.held_out import group_codes
from evenface.scoring.pairs import PairSampler
from evenface.scoring.similarity import Scorer
from evenface.scoring.transactions import Adjuster, Transactions
from evenface.stats.folds import usable_folds

MOST_IMPOSTORS = 1_000_000  # of each kind: inside groups, and of anyone
_GENUINE, _WITHIN, _ANYONE = range(3)  # what a pair was drawn as


@dataclass(frozen=True, eq=False)
class FoldTransactions:
    """Holds transactions that were drawn among one fold's faces, which are these `rows` of all."""

    rows: Ints
    drawn: Transactions

    def scores(self, vectors: Floats, adjuster: Adjuster | None) -> Floats:
        """Scores them, given the vectors of all the faces."""
        vectors = vectors[self.rows]
        adjustment = None if adjuster is None else adjuster(vectors, self.drawn.faces)
        return self.drawn.scores(Scorer.of(vectors, adjustment=adjustment), adjuster)


@dataclass(frozen=True, eq=False)
class ComparedPairs:
    """Holds the pairs of a comparison, and the rows of their faces.

    `within` and `anyone` mark the pairs that would count in an audit under `--impostors within` and `all`.
    `pairs.fold` is always set, with a column for each side if a pair can join two folds. If there are
    `transactions`, the pairs stand for them, in their order.
    """

    pairs: Pairs
    face_rows: Ints
    within: Bools
    anyone: Bools
    listed: bool  # by the user, and not drawn
    findings: tuple[Finding, ...]
    transactions: tuple[FoldTransactions, ...] = ()

    def of_faces(self, tested: Bools) -> Bools:
        """Marks the pairs of the `tested` faces, which are whole folds."""
        pairs: Bools = tested[self.face_rows[:, 0]]
        return pairs

    def scores(self, vectors: Floats, tested: Bools) -> Floats:
        """Scores the pairs of the `tested` faces, given a vector for every face."""
        if self.transactions:
            return self._transaction_scores(vectors, tested, None)
        return Scorer.of(vectors[tested]).pairs(self._rows_among(tested))

    def adjusted(
        self, cosines: Floats, vectors: Floats, faces: Faces, tested: Bools, adjuster: Adjuster
    ) -> Floats:
        """Gives the adjusted scores of the `tested` faces' pairs, from the `cosines` of all pairs."""
        if self.transactions:
            return self._transaction_scores(vectors, tested, adjuster)
        scores = cosines[self.of_faces(tested)]
        scored = ~np.isnan(scores)
        adjustment = adjuster(vectors[tested], faces.take(tested))
        scores[scored] = adjustment(scores[scored], *self._rows_among(tested)[scored].T)
        return scores

    def _transaction_scores(self, vectors: Floats, tested: Bools, adjuster: Adjuster | None) -> Floats:
        parts = (part for part in self.transactions if tested[part.rows[0]])
        return np.concatenate([part.scores(vectors, adjuster) for part in parts])

    def _rows_among(self, tested: Bools) -> Ints:
        """Gives the faces of each of their pairs, counted among the `tested` faces alone."""
        return (np.cumsum(tested) - 1).take(self.face_rows.compress(self.of_faces(tested), axis=0))


def drawn_protocol(faces: Faces, fold: Ints, seed: int, *, across_folds: bool = False) -> ComparedPairs:
    """Lists every genuine pair, and the impostor pairs: all if they are few, else a sample.

    They lie inside a fold, unless no fit has seen any fold and so they may run `across_folds`.
    """
    rng, person, group = np.random.default_rng(seed), faces.person.codes, group_codes(faces)
    groups = 1 if faces.group is None else len(faces.group.names)
    everyone, same = np.arange(len(faces)), np.zeros_like(fold) if across_folds else fold
    by_group = [PairSampler(everyone[group == code], same=same, apart=person) for code in range(groups)]
    any_two = PairSampler(everyone, same=same, apart=person)
    available = np.array([sampler.count for sampler in by_group])
    cap = _equal_cap(available, MOST_IMPOSTORS)
    genuine = PairSampler(everyone, same=person).every()
    within = np.concatenate([sampler.draw(cap, rng) for sampler in by_group])
    anyone = any_two.draw(MOST_IMPOSTORS, rng)
    face_rows = np.concatenate([genuine, within, anyone])
    kind = np.repeat([_GENUINE, _WITHIN, _ANYONE], [len(genuine), len(within), len(anyone)])

    findings = []
    capped = (available > cap).any()
    if capped or any_two.count > MOST_IMPOSTORS:
        group_cap = cap if capped and groups > 1 else None
        findings.append(compared_pairs_sampled(within=len(within), anyone=len(anyone), cap=group_cap))
    pairs = Pairs(
        genuine=kind == _GENUINE,
        person=faces.person.take(face_rows),
        group=None if faces.group is None else faces.group.take(face_rows),
        fold=fold_labels(fold).take(face_rows if across_folds else face_rows[:, 0]),
    )
    return ComparedPairs(
        pairs,
        face_rows,
        within=(kind != _ANYONE) & same_group(pairs),
        anyone=kind != _WITHIN,
        listed=False,
        findings=tuple(findings),
    )


def listed_protocol(pairs: Pairs, face_rows: Ints, fold: Ints, *, across_folds: bool) -> ComparedPairs:
    """Takes the user's own pairs. Unless `across_folds`, it leaves out those that join two folds."""
    first, second = fold[face_rows].T
    kept, findings = across_folds | (first == second), []
    if left_out := int((~kept).sum()):
        findings.append(listed_pairs_across_folds(left_out=left_out, pairs=len(pairs)))
    if usable_folds(pairs.fold) is None or left_out:
        pairs = replace(pairs, fold=fold_labels(fold).take(face_rows))
    pairs = pairs.take(kept)
    return ComparedPairs(
        pairs,
        face_rows[kept],
        within=same_group(pairs),
        anyone=np.ones(len(pairs), bool),
        listed=True,
        findings=tuple(findings),
    )


def fold_labels(fold: Ints) -> Labels:
    """Names the folds from 1."""
    return Labels(fold, tuple(str(number + 1) for number in range(int(fold.max()) + 1)))


def same_group(pairs: Pairs) -> Bools:
    """Marks the pairs that count within a group. A genuine pair counts in its first face's."""
    if pairs.group is None:
        return np.ones(len(pairs), bool)
    first, second = pairs.group.codes.T
    return np.asarray((first != MISSING) & ((first == second) | pairs.genuine))


def _equal_cap(available: Ints, total: int) -> int:
    """Finds the highest cap on each group that keeps their sum within `total`."""
    ordered = np.sort(available)
    # If the groups smaller than this one keep all their pairs, it and the larger ones share the rest.
    taken_by_smaller = np.cumsum(ordered) - ordered
    sharing = np.arange(len(ordered), 0, -1)
    return int(((total - taken_by_smaller) // sharing).max())


def too_few_impostors() -> InputError:
    """Makes the error for data in which no threshold can be held out."""
    return InputError(
        "too few impostor pairs of one group to set a threshold on some folds and judge it on others",
        "Add people, or name a coarser attribute with --group.",
        code="too-few-impostors",
    )
