"""Sorted scores, and the thresholds that are read from them. Higher is more alike; a tie is a match."""

from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.cached import cached_property
from evenface.core.sorting import ascending
from evenface.stats.person_counts import spans

_FEW_GROUP_PAIRS = 100  # up to this many, a look at every score is the faster way to cut some out


@dataclass(frozen=True, eq=False)
class SortedScores:
    """Scores in ascending order, with which pairs can be counted at any threshold.

    Each score stands for `weights` pairs, or for one, and comes from one `fold_pair`. It may list only a
    window of the scores: `above` and `below` count the pairs on either side.
    """

    scores: Floats
    weights: Floats | None = None
    fold_pair: Ints | None = None
    above: int = 0
    below: int = 0

    @classmethod
    def of(cls, scores: ArrayLike) -> "SortedScores":
        """Sorts some scores, of one pair each."""
        return cls(np.sort(scores).astype(np.float64, copy=False))

    @cached_property
    def _from_each(self) -> Floats:
        """The number of pairs at or above each score, and last those above them all."""
        assert self.weights is not None
        return np.asarray(np.append(np.cumsum(self.weights[::-1])[::-1], 0.0) + self.above)

    @cached_property
    def total(self) -> int:
        """The number of pairs, listed or not."""
        return round(float(self.at_least(-np.inf))) + self.below

    def at_least(self, thresholds: ArrayLike) -> Floats:
        """Counts the pairs that match at each threshold."""
        first = self.scores.searchsorted(thresholds)
        counts = len(self.scores) - first + self.above if self.weights is None else self._from_each[first]
        return np.asarray(counts, np.float64)

    def under(self, thresholds: ArrayLike) -> Floats:
        """Counts the pairs that do not match at each threshold."""
        return self.total - self.at_least(thresholds)

    def last_exceeding(self, allowed: ArrayLike) -> Floats:
        """Finds the highest score at which more than `allowed` pairs match, or -inf if there is none."""
        allowed = np.asarray(allowed, np.float64)
        if self.weights is None:
            exceeding = len(self.scores) + self.above - np.floor(allowed)
        else:
            exceeding = len(self._from_each) - np.searchsorted(self._from_each[::-1], allowed, "right")
        index = np.clip(exceeding, 0, len(self.scores)).astype(np.int64) - 1
        if not len(self.scores):
            return np.full(allowed.shape, -np.inf)
        return np.where(index >= 0, self.scores[index], -np.inf)

    def next_above(self, score: float) -> float:
        """Finds the lowest listed score above this one, or infinity."""
        index = np.searchsorted(self.scores, score, "right")
        return float(self.scores[index]) if index < len(self.scores) else np.inf

    def take(self, chosen: Ints) -> "SortedScores":
        """Selects scores by their places, which must ascend."""
        return SortedScores(
            self.scores.take(chosen),
            None if self.weights is None else self.weights.take(chosen),
            None if self.fold_pair is None else self.fold_pair.take(chosen),
        )

    def in_fold_pairs(self, fold_pairs: Bools) -> "SortedScores":
        """Selects the scores of the fold pairs that are marked."""
        assert self.fold_pair is not None
        present = self._present
        wanted = fold_pairs[present]
        # Comparing small integers is several times faster than looking each one up.
        if np.count_nonzero(~wanted) == 1:
            chosen = self.fold_pair != present[~wanted].astype(self.fold_pair.dtype)
        else:
            chosen = fold_pairs.take(self.fold_pair)
        weights = None if self.weights is None else self.weights.compress(chosen)
        kept = SortedScores(self.scores.compress(chosen), weights)
        # Pairs that are only counted are taken to lie in the folds as the others do.
        return (
            replace(kept, below=self.below * kept.total // max(self.total - self.below, 1))
            if self.below
            else kept
        )

    @cached_property
    def _present(self) -> Ints:
        """The fold pairs that have any score."""
        assert self.fold_pair is not None
        return np.flatnonzero(np.bincount(self.fold_pair))


def allowed_errors(target: float, trials: int) -> int:
    """Gives the most errors whose rate does not exceed the target."""
    # The product is rounded: 0.29 × 100 is 28.999..., so the neighbours are tried too.
    near = int(target * trials)
    return max(count for count in (near - 1, near, near + 1) if count / trials <= target)


def threshold_for(target: float, impostors: SortedScores, genuine: SortedScores | None = None) -> float:
    """Finds the lowest observed score whose FMR is within the target, or the next float above them all."""
    too_loose = float(impostors.last_exceeding(allowed_errors(target, impostors.total)))
    threshold = min(kind.next_above(too_loose) for kind in (impostors, genuine or impostors))
    return threshold if threshold < np.inf else float(np.nextafter(too_loose, np.inf))


def equal_error(impostors: SortedScores, genuine: SortedScores) -> tuple[float, float, float]:
    """Interpolates the equal error rate, and gives the thresholds just before it and at or past it."""

    def rates(threshold: float) -> tuple[float, float]:
        fmr = impostors.at_least(threshold) / impostors.total
        return float(fmr), float(genuine.under(threshold) / genuine.total)

    def crossed(threshold: float) -> bool:
        fmr, fnmr = rates(threshold)
        return fmr <= fnmr

    # FMR only falls and FNMR only rises, so each kind of score can be bisected for the crossing.
    before, after = -np.inf, np.inf
    for scores in (impostors.scores, genuine.scores):
        index = bisect_left(scores, True, key=crossed)
        before = max(before, scores[index - 1] if index else -np.inf)
        after = min(after, scores[index] if index < len(scores) else np.inf)
    if before == -np.inf:  # so many genuine pairs have no score that no threshold makes the rates equal
        return rates(after)[1], float(after), float(after)
    (fmr0, fnmr0), (fmr1, fnmr1) = rates(before), rates(after)
    part = (fmr0 - fnmr0) / ((fmr0 - fnmr0) + (fnmr1 - fmr1))
    return fmr0 + part * (fmr1 - fmr0), float(before), float(after)


def most_accurate(impostors: SortedScores, genuine: SortedScores) -> float:
    """Finds the lowest of the observed scores that make the fewest errors, or NaN if there are none."""
    # Any other impostor's score is beaten by the next score above it.
    candidates = np.append(genuine.scores, impostors.scores[-1:])
    candidates = candidates[candidates > -np.inf]  # which stands for an unscored pair
    if not len(candidates):
        return np.nan
    # Only candidates with few enough errors of each kind can beat the best of a few tried first.
    tried = candidates[:: len(candidates) // 64 + 1]
    beat = (impostors.at_least(tried) + genuine.under(tried)).min()
    too_loose, strictest = impostors.last_exceeding(beat), genuine.last_exceeding(genuine.total - beat - 1)
    candidates = candidates[
        (candidates > too_loose) & (candidates <= (strictest if beat < genuine.total else np.inf))
    ]
    errors = impostors.at_least(candidates) + genuine.under(candidates)
    return float(candidates[errors == errors.min()].min())


class SortedByGroupPair:
    """Scores sorted once, from which those of any set of group pairs are cut."""

    def __init__(
        self, scores: Floats, group_pair: Ints, fold_pair: Ints, weights: Floats | None = None
    ) -> None:
        # NaN, which is no trial, sorts last and is dropped.
        order = ascending(scores)[: np.count_nonzero(~np.isnan(scores))]
        self._group_pair = group_pair.take(order)
        self._all = SortedScores(scores, weights, fold_pair).take(order)
        self._cut: dict[bytes, SortedScores] = {}

    def of(self, group_pairs: Bools) -> SortedScores:
        """Cuts out the scores of the group pairs that are marked, and keeps them for the next time."""
        if (key := group_pairs.tobytes()) not in self._cut:
            self._cut[key] = self._all if group_pairs.all() else self._all.take(self._places(group_pairs))
        return self._cut[key]

    def _places(self, group_pairs: Bools) -> Ints:
        """Finds these group pairs' scores. Among many, each has too few to be worth a look at every score."""
        if len(group_pairs) <= _FEW_GROUP_PAIRS:
            return np.flatnonzero(group_pairs.take(self._group_pair))
        (order, rising), chosen = self._by_group_pair, np.flatnonzero(group_pairs)
        starts, ends = rising.searchsorted(np.array([chosen, chosen + 1], rising.dtype))
        return np.sort(order.take(spans(starts, ends - starts)))

    @cached_property
    def _by_group_pair(self) -> tuple[Ints, Ints]:
        """The scores' places in order of group pair, and the group pair of each."""
        order = ascending(self._group_pair)
        return order, self._group_pair.take(order).astype(np.int32)
