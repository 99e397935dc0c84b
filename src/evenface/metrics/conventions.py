"""The conventions that every figure follows: the direction of scores, ties, and intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from evenface.core.errors import InputError

# Saved in each result's provenance, so that an assessor can read how its figures were made.
RULES = {
    "ties": (
        "A pair matches when its score is at or above the threshold. If the scores are distances, it matches "
        "when its distance is at or below the threshold."
    ),
    "thresholds": (
        "The threshold for a target false match rate (FMR) is the loosest score in the data at which the FMR "
        "does not exceed the target. It is never interpolated between scores. Only the equal error rate is."
    ),
    "intervals": (
        "Intervals are two-sided, with 95% confidence, and allow for the same people being in many pairs. "
        "Each limit is worked out in two ways, and the wider is kept: from how much errors vary between "
        "people, and from how much they cluster in people at a looser threshold. Where the threshold was "
        "set on the data, they also allow for other data giving another threshold. Where the input names no "
        "people, they are exact binomial limits."
    ),
    "disparity": (
        "A gap between groups is claimed only if it is statistically significant at the 5% level, after "
        "allowing for every pair of groups, both kinds of error, and every operating point and system in the "
        "audit."
    ),
    "gate": (
        "A rule is judged by one-sided 95% bounds. It passes only if the worse bound meets its limit, and "
        "fails only if the better bound does not; otherwise it lacks evidence. To pass, it must also hold "
        "when the pairs in doubt, such as those with no score, are counted in the way that is worst for it. "
        "Where the input names no people, the bounds assume that 2 to 100 pairs carry the evidence of one "
        "independent pair (the design effect), unless the pairs are declared independent."
    ),
}

COSINE_DISTANCE = "cosine distance"  # 1 - cosine
# What each metric can reach between vectors of unit length.
_RANGES = {"cosine": (-1, 1), COSINE_DISTANCE: (0, 2), "euclidean": (0, 2), "sqeuclidean": (0, 4)}
_LARGEST_DISTANCE = 4


@dataclass(frozen=True)
class Units:
    """The units of a system's scores.

    We measure with higher always more alike, so distances are negated on the way in and restored on the way
    out. `normalised` says whether the vectors had unit length, and is None for a table of scores.
    """

    metric: str = "score"
    normalised: bool | None = None

    @property
    def distance(self) -> bool:
        return self.metric not in ("score", "cosine")

    @property
    def sign(self) -> float:
        return -1.0 if self.distance else 1.0

    def to_input_units(self, score: float) -> float:
        return float(score) * self.sign + 0.0  # adding zero turns -0.0 into 0.0

    def check_thresholds(self, thresholds: Sequence[float]) -> None:
        """Refuses a threshold that the metric cannot reach. A table's scores have no known range."""
        least, most = _RANGES.get(self.metric, (-math.inf, math.inf))
        if not self.normalised:
            most = math.inf
        for threshold in thresholds:
            if not least <= threshold <= most:
                # A cosine's threshold of 1.2 is more likely a distance than a percentage.
                meant = abs(threshold) / 100 if abs(threshold) > _LARGEST_DISTANCE else abs(threshold)
                guess = f"Did you mean {meant:g}? " if meant <= most else ""
                raise InputError(
                    f"--threshold {threshold:g} is outside the {self.metric} range, {least} to {most}",
                    f"{guess}If it is in other units, name them with --distance or --metric.",
                    code="threshold-out-of-range",
                )

    def equivalent_cosine(self, threshold: float) -> float | None:
        """Converts a distance into a cosine, which is possible only for vectors of unit length."""
        if not self.normalised or not self.distance:
            return None
        if self.metric in (COSINE_DISTANCE, "distance"):  # the second is of cosines that were adjusted
            return 1 - threshold
        squared = threshold if self.metric == "sqeuclidean" else threshold * abs(threshold)
        return 1 - squared / 2
