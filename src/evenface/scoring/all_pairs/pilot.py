"""A seeded sample of the impostor pairs. It says where to look, and stands for the scores below the tail."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.cached import cached_property
from evenface.core.parallel import thread_map_if
from evenface.scoring.all_pairs.layout import Layout
from evenface.scoring.all_pairs.tiles import screened
from evenface.scoring.impostors import ThresholdQuery
from evenface.scoring.similarity import Scorer
from evenface.stats.folds import fold_pair_of
from evenface.stats.intervals import ratio
from evenface.stats.person_counts import spans
from evenface.stats.thresholds import SortedScores, equal_error

_FACES_AT_ONCE = 4096  # on each side of a stack of tiles, which bounds its memory
_WORTH_THREADS = 500_000  # pairs in the sample
_LEAST_SHARE = 0.25  # of an equal share of the sample, which even the smallest group pair gets
_FEWEST = 12  # pairs that are drawn from each group pair of a crowded layout
_LEAST_SIDE = 8  # faces along each side of a small tile


class Drawn(NamedTuple):
    """The screened scores of some pairs, by group pair and within it in the order drawn."""

    scores: Floats
    group_pair: Ints
    fold_pair: Ints

    def take(self, chosen: Ints) -> "Drawn":
        return Drawn(self.scores.take(chosen), self.group_pair.take(chosen), self.fold_pair.take(chosen))

    def joined(self, *others: "Drawn") -> "Drawn":
        return Drawn(*map(np.concatenate, zip(self, *others, strict=True)))


class PilotSample:
    """A sample stratified by group pair. Each of its scores stands for the `weights` of its group pair."""

    def __init__(self, scorer: Scorer, layout: Layout, totals: Floats, size: int, seed: int) -> None:
        """Draws about `size` pairs, in proportion to the `totals` of the group pairs."""
        self._scorer, self._layout, self._large = scorer, layout, size > _WORTH_THREADS
        self._group_pairs, rng = np.flatnonzero(totals), np.random.default_rng(seed)
        least_share = _LEAST_SHARE / max(len(self._group_pairs), 1)
        wanted = size * np.maximum(totals / max(totals.sum(), 1), least_share)
        draw = self._draw_pairs if layout.crowded else self._draw_tiles
        self.drawn = draw(wanted.astype(np.int64) + 1, rng)
        self._ends = np.searchsorted(self.drawn.group_pair, np.arange(len(totals), dtype=np.int32), "right")
        self._sizes = np.diff(self._ends, prepend=0)
        self.weights = totals.round() / np.maximum(self._sizes, 1)
        self._sorted: dict[bytes, tuple[SortedScores, float]] = {}

    @cached_property
    def _ascending(self) -> Floats:
        """The scores, sorted within each group pair."""
        scores = self.drawn.scores
        if self._layout.crowded:
            order = np.argsort(scores)
            return scores.take(order.take(np.argsort(self.drawn.group_pair.take(order), kind="stable")))
        return np.concatenate(thread_map_if(self._large, np.sort, np.split(scores, self._ends)))

    def sort_for(self, queries: Iterable[ThresholdQuery]) -> None:
        """Sorts the scores that these queries will need, all at once on all cores."""
        masks = {query.group_pairs.tobytes(): query.group_pairs for query in queries}
        thread_map_if(len(self._ascending) > _WORTH_THREADS, self.sorted_scores, masks.values())

    def forget_sorted(self) -> None:
        """Frees the sorted scores, which are large, and which only a window that misses needs again."""
        self._sorted.clear()

    def sorted_scores(self, group_pairs: Bools) -> tuple[SortedScores, float]:
        """Gives these group pairs' scores, and the most pairs that one of them stands for."""
        if (key := group_pairs.tobytes()) not in self._sorted:
            chosen = np.flatnonzero(group_pairs & (self._sizes > 0))
            sizes, weights = self._sizes[chosen], self.weights[chosen]
            if len(chosen) == 1:
                scores = self._ascending[self._ends[chosen[0]] - sizes[0] : self._ends[chosen[0]]]
                merged = SortedScores(scores, np.broadcast_to(weights, scores.shape))
            else:
                scores = self._ascending.take(spans(self._ends[chosen] - sizes, sizes))
                order = np.argsort(scores, kind="stable")  # sorted runs, which this merges
                merged = SortedScores(scores.take(order), np.repeat(weights, sizes).take(order))
            self._sorted[key] = merged, float(weights.max(initial=1))
        return self._sorted[key]

    def bracket(self, query: ThresholdQuery, spread: float, unscored: int = 0) -> tuple[float, float]:
        """Gives a range that holds the answer, unless the sample is off by `spread` standard errors."""
        sorted_scores, weight = self.sorted_scores(query.group_pairs)
        if not sorted_scores.total:
            return -np.inf, np.inf
        sorted_scores = replace(sorted_scores, below=unscored) if unscored else sorted_scores
        if query.target is None:
            count = float(sorted_scores.at_least(equal_error(sorted_scores, query.genuine)[2]))
        else:
            count = query.target * sorted_scores.total
        # The binomial standard error of that count, as the sample estimates it, plus one sampled pair.
        doubt = spread * (np.sqrt(max(count * (1 - count / sorted_scores.total), 0) * weight) + weight)
        low = self.just_below(float(sorted_scores.last_exceeding(count + doubt)))
        if count < doubt:
            return low, np.inf
        # Scores may tie, so the range must reach the next one that is surely different.
        tied = self.just_above(float(sorted_scores.last_exceeding(count - doubt)))
        return low, self.just_above(sorted_scores.next_above(tied))

    def floor(self, group_pairs: Bools, count: float) -> float:
        """Finds a score that about `count` pairs reach, or fewer where ties would make it twice as many."""
        sorted_scores = self.sorted_scores(group_pairs)[0]
        score = float(sorted_scores.last_exceeding(count))
        low = self.just_below(score)
        return low if sorted_scores.at_least(low) <= 2 * count else self.just_above(score)

    def floors(self, count: float) -> Floats:
        """Finds the `floor` of each group pair alone, for all of them at once."""
        higher = np.floor(ratio(count, self.weights, np.inf))
        place = np.where(higher < self._sizes, self._ends - 1 - higher, -1).astype(np.intp)
        scores = np.append(self._ascending, -np.inf)[place]
        low, high = self._scorer.from_screen(np.array(self._scorer.screen_range(scores, scores)))
        return np.asarray(np.where(self.at_least(low) <= 2 * count, low, high))

    def at_least(self, floors: Floats) -> Floats:
        """Estimates how many of each group pair's pairs reach its floor."""
        scores, group_pair, _ = self.drawn
        return np.asarray(
            np.bincount(group_pair, scores >= floors.take(group_pair), len(floors)) * self.weights
        )

    def below(self, floors: Floats, most: int) -> Drawn:
        """Gives the scores under their floors, thinned evenly to an equal share of `most` for each."""
        under = np.flatnonzero(self.drawn.scores < np.repeat(floors, self._sizes))
        ends = np.searchsorted(under, self._ends)
        sizes = np.diff(ends, prepend=0)
        step = sizes * len(self._group_pairs) // most + 1
        kept = (sizes + step - 1) // step
        return self.drawn.take(under.take(spans(ends - sizes, kept, step)))

    def just_below(self, score: float) -> float:
        return self._around(score)[0]

    def just_above(self, score: float) -> float:
        return self._around(score)[1]

    def _around(self, score: float) -> tuple[float, float]:
        """Gives the lowest and the highest exact score that a screened one could stand for."""
        low, high = self._scorer.from_screen(np.array(self._scorer.screen_range(score, score)))
        return float(low), float(high)

    def _draw_pairs(self, wanted: Ints, rng: np.random.Generator) -> Drawn:
        """Draws single pairs, one from each of equal stretches of a group pair's matrix, for all at once."""
        layout, sizes = self._layout, np.array([len(rows) for rows in self._layout.rows])
        first, second = layout.blocks.pairs[self._group_pairs].T
        cells = sizes[first] * sizes[second]
        counts = np.maximum(wanted[self._group_pairs], _FEWEST)
        # Inside a group, half of the matrix mirrors the other and is dropped, so twice as many are drawn.
        counts = np.minimum(np.where(first == second, 2 * counts, counts), cells)
        stretch = spans(np.zeros_like(counts), counts)
        group_pair, first, second, cells, counts = (
            np.repeat(each, counts) for each in (self._group_pairs, first, second, cells, counts)
        )
        cell = rng.integers(stretch * cells // counts, (stretch + 1) * cells // counts)
        row, column = np.divmod(cell, sizes[second])
        starts = np.cumsum(sizes) - sizes
        rows = np.concatenate(layout.rows)[np.stack([starts[first] + row, starts[second] + column], axis=1)]
        ours, theirs = layout.person[rows].T
        kept = np.where(first == second, ours < theirs, ours != theirs)
        fold_pair = fold_pair_of(layout.fold[rows[kept]], layout.folds)
        return Drawn(self._scorer.pairs(rows[kept]), group_pair[kept].astype(np.int32), fold_pair)

    def _draw_tiles(self, wanted: Ints, rng: np.random.Generator) -> Drawn:
        """Draws whole small tiles, whose pairs are far cheaper to score than single ones."""
        chunks = [
            (group_pair, *chunk)
            for group_pair in self._group_pairs.tolist()
            for chunk in self._chunks(group_pair, int(wanted[group_pair]), rng)
        ]
        none = Drawn(np.zeros(0), np.zeros(0, np.int32), np.zeros(0, np.int16))
        return none.joined(*thread_map_if(self._large, lambda chunk: self._score(*chunk), chunks))

    def _score(self, group_pair: int, ours: Ints, theirs: Ints) -> Drawn:
        """Scores a stack of tiles. `ours` and `theirs` have a row of faces for each tile."""
        scorer, layout = self._scorer, self._layout
        rows = scorer.block(ours.ravel()).factor(left=True).reshape(*ours.shape, -1)
        columns = scorer.block(theirs.ravel()).factor(left=False).reshape(*theirs.shape, -1)
        product = rows @ columns.transpose(0, 2, 1)
        if scorer.adjustment is not None:
            product = np.stack([screened(scorer, *each) for each in zip(product, ours, theirs, strict=True)])
        our_people, their_people = layout.person[ours][:, :, None], layout.person[theirs][:, None]
        counted = our_people < their_people if theirs is ours else our_people != their_people
        first = layout.fold[ours].astype(np.int16)[:, :, None]
        second = layout.fold[theirs].astype(np.int16)[:, None]
        fold_pair = fold_pair_of(np.stack(np.broadcast_arrays(first, second)).reshape(2, -1).T, layout.folds)
        scores = scorer.from_screen(product[counted])
        return Drawn(scores, np.full(len(scores), group_pair, np.int32), fold_pair[counted.ravel()])

    def _chunks(self, group_pair: int, wanted: int, rng: np.random.Generator) -> Iterator[tuple[Ints, Ints]]:
        """Cuts stacks of small tiles from shuffled faces, which all come about equally often."""
        first, second = self._layout.blocks.pairs[group_pair]
        ours, theirs = (self._layout.rows[block] for block in (first, second))
        # A group pair that is not much larger than its sample is scored whole.
        if len(ours) * len(theirs) <= 4 * wanted and len(ours) + len(theirs) <= 2 * _FACES_AT_ONCE:
            whole = ours[None]
            yield whole, whole if first == second else theirs[None]
            return
        ours, theirs = rng.permutation(ours), rng.permutation(theirs)
        if first == second:
            ours, theirs = np.array_split(ours, 2)
        side = max(_LEAST_SIDE, round(wanted / max(len(ours), len(theirs))))
        width, height = min(side, len(ours)), min(side, len(theirs))
        tiles = math.ceil(wanted / (width * height))
        step = max(_FACES_AT_ONCE // max(width, height), 1)
        for start in range(0, tiles, step):
            tile = np.arange(start, min(start + step, tiles))[:, None]
            yield (
                ours[(tile * width + np.arange(width)) % len(ours)],
                theirs[(tile * height + np.arange(height)) % len(theirs)],
            )
