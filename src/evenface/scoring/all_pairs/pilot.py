"""A seeded sample of the impostor pairs. It says where to look, and draws the bulk of the histograms."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from evenface.core.arrays import Bools, Floats, Ints
from evenface.scoring.all_pairs.layout import Layout
from evenface.scoring.all_pairs.tiles import screened
from evenface.scoring.impostors import ThresholdQuery
from evenface.scoring.similarity import Scorer
from evenface.stats.folds import fold_pair_of
from evenface.stats.thresholds import SortedScores, equal_error

_FACES_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class DrawnScores:
    """Screened scores of one group pair, in the order drawn, out of its `total`."""

    scores: Floats
    fold_pair: Ints
    total: int


class PilotSample:
    def __init__(self, scorer: Scorer, layout: Layout, totals: Floats, size: int, seed: int) -> None:
        """About `size` pairs in all, from the group pairs with `totals`; small ones get extra."""
        self._scorer, self._layout = scorer, layout
        group_pairs, rng = np.flatnonzero(totals).tolist(), np.random.default_rng(seed)
        wanted = size * np.maximum(totals / max(totals.sum(), 1), 0.25 / max(len(group_pairs), 1))
        self.samples = {
            group_pair: self._draw(group_pair, round(totals[group_pair]), int(wanted[group_pair]) + 1, rng)
            for group_pair in group_pairs
        }
        self._sorted: dict[bytes, tuple[SortedScores, float]] = {}

    def sorted_scores(self, group_pairs: Bools) -> tuple[SortedScores, float]:
        """These group pairs' scores, and the most pairs that one score stands for."""
        if (key := group_pairs.tobytes()) not in self._sorted:
            parts = [
                each
                for group_pair, each in self.samples.items()
                if group_pairs[group_pair] and len(each.scores)
            ]
            sizes = [len(part.scores) for part in parts]
            weights = np.repeat([part.total / len(part.scores) for part in parts], sizes)
            scores = np.concatenate([np.zeros(0), *(np.sort(part.scores) for part in parts)])
            order = np.argsort(scores, kind="stable")
            self._sorted[key] = SortedScores(scores[order], weights[order]), float(weights.max(initial=1))
        return self._sorted[key]

    def bracket(self, query: ThresholdQuery, spread: float, unscored: int = 0) -> tuple[float, float]:
        """A range that holds the answer unless the sample is off by `spread` standard errors."""
        sorted_scores, weight = self.sorted_scores(query.group_pairs)
        if not sorted_scores.total:
            return -np.inf, np.inf
        sorted_scores = replace(sorted_scores, below=unscored) if unscored else sorted_scores
        if query.target is None:
            count = float(sorted_scores.at_least(equal_error(sorted_scores, query.genuine)[2]))
        else:
            count = query.target * sorted_scores.total
        doubt = spread * (np.sqrt(max(count * (1 - count / sorted_scores.total), 0) * weight) + weight)
        low = self.just_below(float(sorted_scores.last_exceeding(count + doubt)))
        if count < doubt:
            return low, np.inf
        # Scores may tie, so the range must reach the next one that is surely different.
        tied = self.just_above(float(sorted_scores.last_exceeding(count - doubt)))
        return low, self.just_above(sorted_scores.next_above(tied))

    def floor(self, group_pairs: Bools, count: float) -> float:
        """A score that about `count` pairs reach, or fewer where they tie."""
        sorted_scores = self.sorted_scores(group_pairs)[0]
        score = float(sorted_scores.last_exceeding(count))
        low = self.just_below(score)
        return low if sorted_scores.at_least(low) <= 2 * count else self.just_above(score)

    def just_below(self, score: float) -> float:
        return self._around(score)[0]

    def just_above(self, score: float) -> float:
        return self._around(score)[1]

    def _around(self, score: float) -> tuple[float, float]:
        low, high = self._scorer.from_screen(np.array(self._scorer.screen_range(score, score)))
        return float(low), float(high)

    def _draw(self, group_pair: int, total: int, wanted: int, rng: np.random.Generator) -> DrawnScores:
        layout, scores, fold_pairs = self._layout, [], []
        for ours, theirs, width in self._chunks(group_pair, total, wanted, rng):
            left, right = self._scorer.block(ours.ravel()), self._scorer.block(theirs.ravel())
            rows = left.factor(left=True).reshape(len(ours), width, -1)
            product = rows @ right.factor(left=False).reshape(*theirs.shape, -1).transpose(0, 2, 1)
            tiles = np.stack(
                [screened(self._scorer, *each) for each in zip(product, ours, theirs, strict=True)]
            )
            a, b = layout.person[ours][:, :, None], layout.person[theirs][:, None]
            counted = a < b if theirs is ours else a != b
            folds = (
                layout.fold[ours].astype(np.int16)[:, :, None],
                layout.fold[theirs].astype(np.int16)[:, None],
            )
            scores.append(self._scorer.from_screen(tiles[counted]))
            fold_pairs.append(
                fold_pair_of(np.stack(np.broadcast_arrays(*folds), axis=-1).reshape(-1, 2), layout.folds)[
                    counted.ravel()
                ]
            )
        return DrawnScores(np.concatenate(scores), np.concatenate(fold_pairs), total)

    def _chunks(
        self, group_pair: int, total: int, wanted: int, rng: np.random.Generator
    ) -> Iterator[tuple[Ints, Ints, int]]:
        """Stacks of small tiles of shuffled faces. Each comes about equally often, so none skews them."""
        first, second = self._layout.blocks.pairs[group_pair]
        ours, theirs = (self._layout.rows[block] for block in (first, second))
        if len(ours) * len(theirs) <= 4 * wanted and len(ours) + len(theirs) <= 2 * _FACES_AT_ONCE:
            whole = ours[None]
            yield whole, whole if first == second else theirs[None], len(ours)
            return
        ours, theirs = rng.permutation(ours), rng.permutation(theirs)
        if first == second:
            ours, theirs = np.array_split(ours, 2)
        side = max(8, round(wanted / max(len(ours), len(theirs))))
        width, height = min(side, len(ours)), min(side, len(theirs))
        tiles = -(-wanted // (width * height))
        step = max(_FACES_AT_ONCE // max(width, height), 1)
        for start in range(0, tiles, step):
            tile = np.arange(start, min(start + step, tiles))[:, None]
            yield (
                ours[(tile * width + np.arange(width)) % len(ours)],
                theirs[(tile * height + np.arange(height)) % len(theirs)],
                width,
            )
