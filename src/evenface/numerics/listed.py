"""Pairs of one kind whose scores are all at hand."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenface.model.arrays import Bools, Floats, Ints
from evenface.model.data import Pairs
from evenface.numerics.impostors import Question
from evenface.numerics.ranking import CellRankings, Ranking
from evenface.numerics.tally import PairIndex, Tally


@dataclass(frozen=True, eq=False)
class Located:
    """The `chosen` of some `pairs`, all genuine or all impostors, with their entries and blocks."""

    pairs: Pairs
    chosen: Ints
    genuine: bool
    index: PairIndex
    block: Ints


def block_of(fold: Ints, folds: int) -> Ints:
    """The block of each pair, from the folds of its two sides."""
    first, second = fold[:, 0], fold[:, -1]
    return np.asarray((np.minimum(first, second) * folds + np.maximum(first, second)).astype(np.int16))


class Listed:
    """Serves as `Impostors`, and likewise for genuine pairs. A NaN score is no trial."""

    def __init__(self, located: Located, scores: Floats, dyad_trials: Ints | None = None) -> None:
        """`dyad_trials` is given where these are only some of the pairs."""
        self.located, self.scores = located, scores
        self.roster = located.index.roster
        cells, missing = len(self.roster.cells), np.isnan(scores)
        self._dyad_trials = located.index.by_dyad(~missing) if dyad_trials is None else dyad_trials
        self.unscored = np.bincount(located.index.cell[missing], minlength=cells).astype(np.float64)
        self.floors = np.full(cells, -np.inf)

    def rejecting_unscored(self) -> "Listed":
        return Listed(self.located, np.nan_to_num(self.scores, nan=-np.inf)) if self.unscored.any() else self

    @cached_property
    def trials(self) -> Tally:
        return self.tally(~np.isnan(self.scores))

    @cached_property
    def blocks(self) -> Ints:
        return np.flatnonzero(np.bincount(self.located.block))

    @cached_property
    def _rankings(self) -> CellRankings:
        return CellRankings(self.scores, self.located.index.cell, self.located.block)

    def ranking(self, cells: Bools) -> Ranking:
        return self._rankings.of(cells)

    def pinpoint(self, questions: Sequence[Question]) -> list[Ranking]:
        return [self.ranking(question.cells) for question in questions]

    def tally(self, chosen: Bools | Ints) -> Tally:
        return self.located.index.tally(chosen, self._dyad_trials)

    def known(self, thresholds: Floats) -> Tally:
        if not len(thresholds) or (thresholds == thresholds[0]).all():
            return self.tally(self._wrong(self.scores, thresholds[:1]))
        return self.tally(self._wrong(self.scores, thresholds.take(self.located.index.cell)))

    def tallies(self, thresholds: Sequence[float]) -> Iterable[Tally]:
        return (self.tally(self._wrong(self.scores, np.array([threshold]))) for threshold in thresholds)

    def held_out(self, policies: Floats, cells: Bools) -> tuple[Tally, Iterable[Tally]]:
        counted = cells.take(self.located.index.cell)
        return self.trials, (self.tally(self.errors_under(policy, counted)) for policy in policies)

    def errors_under(self, policy: Floats, among: Bools, *, stricter: bool = True) -> Ints:
        """The pairs that err under a threshold by block and group: the stricter group's, or the first's."""
        used = policy[self.blocks]
        harshest = used.max(initial=-np.inf) if self.genuine else used.min(initial=np.inf)
        maybe = np.flatnonzero(self._wrong(self.scores, np.array([harshest])) & among)
        cell, flat = self.located.index.cell.take(maybe).astype(np.intp), policy.ravel()
        start = self.located.block.take(maybe).astype(np.intp) * policy.shape[1]
        threshold = flat.take(start + self.roster.cells[:, 0].take(cell))
        if stricter:
            threshold = np.maximum(threshold, flat.take(start + self.roster.cells[:, 1].take(cell)))
        return maybe.compress(self._wrong(self.scores.take(maybe), threshold))

    def worst(self, cells: Bools, count: int) -> tuple[Pairs, Floats]:
        rows = np.flatnonzero(cells.take(self.located.index.cell) & ~np.isnan(self.scores))
        rightness = self.scores[rows] if self.genuine else -self.scores[rows]
        if len(rows) > count:
            close = rightness <= np.partition(rightness, count)[count]
            rows, rightness = rows[close], rightness[close]
        rows = rows[np.argsort(rightness, kind="stable")[:count]]
        return self.located.pairs.take(self.located.chosen[rows]), self.scores[rows]

    @property
    def genuine(self) -> bool:
        return self.located.genuine

    def _wrong(self, scores: Floats, thresholds: Floats) -> Bools:
        return scores < thresholds if self.genuine else scores >= thresholds
