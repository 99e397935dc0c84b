"""The score of two embeddings: exactly in float64, and nearly in float32 for screening whole tiles.

Higher is always more alike, so distances are negated.
"""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from evenface.core.arrays import Floats, Ints
from evenface.core.cached import cached_property
from evenface.core.parallel import thread_map_if
from evenface.core.vectors import dot_rows


class Adjustment(Protocol):
    """A mitigation's change to the scores of one set of faces. It can be pickled, to travel to workers."""

    def __call__(self, scores: Floats, first: Ints, second: Ints) -> Floats:
        """Gives new float64 scores from the float64 cosines of the faces in rows `first` and `second`.

        The three arrays broadcast: all of shape (n,), or a tile with rows (r, 1) and (1, c). The result is
        finite, symmetric in the two faces, and does not depend on the other pairs.
        """
        ...


_EXACT_VALUES = 2**15  # gathered at a time, so that rescoring stays in the processor's cache
_PAIRS_A_BLOCK = 2**14  # listed pairs that one thread scores at a time
_UNIT_TOLERANCE = 2e-3  # a unit vector stored as float16 is off by less


@dataclass(frozen=True, eq=False)
class Scorer:
    """One system's embeddings, and how two of them are scored.

    `squares` are their squared lengths, or NaN where a face was not found. For distances, vectors are
    screened about `centre` and in units of `radius`, so that none is longer than 1 and float32 loses little.
    `offset` is added to every exact score: -1 turns a cosine into its distance, negated.
    """

    vectors: Floats
    metric: str
    normalise: bool
    squares: Floats
    centre: Floats
    radius: float
    adjustment: Adjustment | None
    offset: float = 0.0

    @classmethod
    def of(
        cls,
        vectors: Floats,
        metric: str = "cosine",
        normalise: bool = False,
        adjustment: Adjustment | None = None,
    ) -> "Scorer":
        """Measures the vectors, a part at a time, since they may be mapped from a file."""
        step = max(_EXACT_VALUES // vectors.shape[1], 1)
        squares = np.empty(len(vectors))
        for start in range(0, len(vectors), step):
            chunk = np.ascontiguousarray(vectors[start : start + step], np.float64)
            squares[start : start + step] = dot_rows(chunk, chunk)
        found = np.flatnonzero(~np.isnan(squares))
        centre, radius = np.zeros(vectors.shape[1]), 1.0
        if metric != "cosine" and not normalise and len(found):
            # Any centre gives the same distances, so the mean of about a thousand faces will do.
            centre = np.asarray(vectors[found[:: len(found) // 1000 + 1]], np.float64).mean(axis=0)
            chunks = (vectors[found[start : start + step]] - centre for start in range(0, len(found), step))
            radius = max(float(np.vecdot(chunk, chunk).max()) for chunk in chunks) ** 0.5 or 1.0
        return cls(vectors, metric, normalise, squares, centre, radius, adjustment)

    @property
    def normalised(self) -> bool:
        """Whether the vectors that are compared have unit length."""
        off_unit = np.abs(self.squares - 1) > _UNIT_TOLERANCE
        return self.metric == "cosine" or self.normalise or not off_unit.any()

    def block(self, rows: Ints) -> "FaceBlock":
        return FaceBlock(self, rows)

    def pairs(self, rows: Ints) -> Floats:
        """Gives the exact score of each pair of rows, or NaN where a face was not found."""
        scores = np.full(len(rows), np.nan)

        def fill(start: int) -> None:
            part = rows[start : start + _PAIRS_A_BLOCK]
            scored = np.flatnonzero(~np.isnan(self.squares[part]).any(axis=1))
            distinct, place = np.unique(part[scored], return_inverse=True)
            block, place = self.block(distinct), place.reshape(-1, 2)
            scores[start + scored] = block.exact(block, place[:, 0], place[:, 1])

        thread_map_if(len(rows) > 4 * _PAIRS_A_BLOCK, fill, range(0, len(rows), _PAIRS_A_BLOCK))
        return scores

    def screen_range(self, low: float | Floats, high: float | Floats) -> tuple[Any, Any]:
        """Gives a range of screened scores that holds every pair whose exact score is from `low` to `high`.

        Its ends are float32, and are arrays if these are.
        """
        # A float32 dot product of d terms is off by at most d rounding errors, of 2⁻²⁴ each, times the size
        # of its terms. Those add up to at most 1 in a cosine, and 4 in a squared distance. Sixteen more
        # roundings cover the making of the factors. Adjusted scores are screened in float64.
        margin = (self.vectors.shape[1] + 16) * 2.0**-24 * (1 if self.metric == "cosine" else 4)
        margin = margin if self.adjustment is None else 1e-10
        with np.errstate(over="ignore"):
            # A distance is screened as minus its square, in units of the radius.
            given = np.array([low, high]) - self.offset
            ends = given / (1 if self.metric == "cosine" else self.radius**2)
            ends = ends * np.abs(given) if self.metric == "euclidean" else ends
            # The ends are themselves rounded to float32, which must not move them inwards.
            outward = margin + 2.0**-22 * np.minimum(np.abs(ends), 1e30)
            lower, upper = np.array([ends[0] - outward[0], ends[1] + outward[1]], np.float32)
        return lower, upper

    def from_screen(self, screened: Floats) -> Floats:
        """Converts screened scores to the units of exact ones."""
        scores = screened.astype(np.float64) * self.radius**2 + self.offset
        return np.sign(scores) * np.sqrt(np.abs(scores)) if self.metric == "euclidean" else scores


@dataclass(frozen=True, eq=False)
class FaceBlock:
    """Some faces that were found. Their vectors are read only when needed."""

    scorer: Scorer
    rows: Ints

    @cached_property
    def vectors(self) -> Floats:
        return self._read()

    def _read(self) -> Floats:
        """Copies out the vectors, in float32 at least."""
        stored = np.ascontiguousarray(self.scorer.vectors[self.rows])
        return stored if stored.itemsize >= 4 else stored.astype(np.float32)

    def _source(self, wanted: int) -> tuple[Floats, Ints]:
        """Chooses an array to take so many vectors from, and gives the faces' rows in it.

        The stored array needs no copy. But half floats convert slowly, so if many are wanted they are
        converted once.
        """
        stored = self.scorer.vectors
        if stored.flags.c_contiguous and (stored.itemsize >= 4 or 4 * wanted < len(self.rows)):
            return np.asarray(stored), self.rows
        return self.vectors, np.arange(len(self.rows))

    @cached_property
    def _squares(self) -> Floats:
        return self.scorer.squares[self.rows]

    def factor(self, *, left: bool) -> Floats:
        """Gives these faces' factor: a left one times a right one, transposed, is a tile of screened scores.

        Any adjustment is still to be applied to that product.
        """
        scorer, vectors = self.scorer, self._read()
        inverse = 1 / np.sqrt(self._squares[:, None])
        if scorer.adjustment is not None:
            return np.asarray(vectors * inverse)
        if scorer.metric == "cosine":
            return np.asarray(np.multiply(vectors, inverse.astype(vectors.dtype), out=vectors), np.float32)
        # -|x - y|² = 2x·y - |x|² - |y|², which is one dot product with two more terms.
        x = vectors * inverse if scorer.normalise else (vectors - scorer.centre) / scorer.radius
        squares, ones = np.vecdot(x, x)[:, None], np.ones((len(x), 1))
        return np.hstack([x, squares, ones] if left else [2 * x, -ones, -squares], dtype=np.float32)

    def exact(self, other: "FaceBlock", first: Ints, second: Ints) -> Floats:
        """Gives the float64 score of each face in `first` with the `other` block's face in `second`.

        Each pair is summed alone, so that its score never depends on which others came with it.
        """
        # Where many vectors are copies, scores tie and nearly all pairs need scoring again. It then pays to
        # score each pair of distinct vectors once.
        if len(first) > 16 * (len(self.rows) + len(other.rows)) and self._has_copies(other):
            size = len(other.rows)
            keys, place = np.unique(
                self._original[first] * size + other._original[second], return_inverse=True
            )
            scores = self._unadjusted(other, *np.divmod(keys, size))[place]
        else:
            scores = self._unadjusted(other, first, second)
        if (adjustment := self.scorer.adjustment) is not None:
            scores = adjustment(scores, self.rows[first], other.rows[second])
        return scores + self.scorer.offset

    @cached_property
    def _original(self) -> Ints:
        """The first row that has the same vector as each."""
        whole_rows = self.vectors.view(np.dtype((np.void, self.vectors[0].nbytes)))[:, 0]
        _, first, place = np.unique(whole_rows, return_index=True, return_inverse=True)
        return np.asarray(first[place])

    def _has_copies(self, other: "FaceBlock") -> bool:
        """Says whether under half of either block's vectors are distinct. Their lengths are a quick test."""
        return any(
            2 * len(np.unique(block._squares)) < len(block.rows) > 2 * len(np.unique(block._original))
            for block in (self, other)
        )

    def _unadjusted(self, other: "FaceBlock", first: Ints, second: Ints) -> Floats:
        """Scores the pairs by the metric alone."""
        scorer, sums = self.scorer, np.empty(len(first))
        step = max(_EXACT_VALUES // scorer.vectors.shape[1], 1)
        (ours, our_rows), (theirs, their_rows) = self._source(len(first)), other._source(len(first))
        our_rows, their_rows = our_rows.take(first), their_rows.take(second)
        for start in range(0, len(first), step):
            i, j = first[start : start + step], second[start : start + step]
            a = ours.take(our_rows[start : start + step], axis=0).astype(np.float64, copy=False)
            b = theirs.take(their_rows[start : start + step], axis=0).astype(np.float64, copy=False)
            if scorer.metric != "cosine":
                if scorer.normalise:
                    a, b = a / np.sqrt(self._squares[i, None]), b / np.sqrt(other._squares[j, None])
                a = b = a - b
            sums[start : start + step] = dot_rows(a, b)
        if scorer.metric == "cosine":
            return np.asarray(sums / np.sqrt(self._squares[first] * other._squares[second]))
        return -np.sqrt(sums) if scorer.metric == "euclidean" else -sums
