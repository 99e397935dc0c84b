"""What an audit is asked to measure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from evenface.core.errors import InputError

DEFAULT_TARGETS = (0.3, 0.1, 1e-2, 1e-3, 1e-4)

RULES = {
    "ties": "A pair matches when its score is at or above the threshold, or its distance at or below it.",
    "thresholds": (
        "The threshold for a target is the loosest observed score whose FMR does not exceed the target. "
        "It is never interpolated; the EER alone is."
    ),
    "intervals": (
        "Two-sided 95%, with the person as the unit: each limit is the wider of one from the variance "
        "between people and one from their dependence at a looser threshold. At a fitted threshold they "
        "also allow for refitting it. Where no people are named they are exact binomial limits."
    ),
    "disparity": (
        "A disparity is claimed only if it passes a 5% test that allows for every pair of groups, both "
        "kinds of error, and every operating point and system in the audit."
    ),
    "gate": (
        "A rule passes or fails only if its one-sided 95% bound does; otherwise it lacks evidence. Unless "
        "--unscored says how to count pairs with no score, it must hold both ways. Where no people are "
        "named, its bounds assume a design effect of 2 to 100, unless the pairs are declared independent."
    ),
}


@dataclass(frozen=True)
class Units:
    """Inside the core higher is always more alike, so distances go in negated and come out restored."""

    metric: str = "score"
    normalised: bool | None = None

    @property
    def distance(self) -> bool:
        return self.metric not in ("score", "cosine")

    @property
    def sign(self) -> float:
        return -1.0 if self.distance else 1.0

    def to_input_units(self, score: float) -> float:
        return float(score) * self.sign + 0.0

    def check_thresholds(self, thresholds: Sequence[float]) -> None:
        """Refuses one that the metric cannot reach. A table's scores have no known range."""
        ranges = {"cosine": (-1, 1), "euclidean": (0, 2), "sqeuclidean": (0, 4)}
        least, most = ranges.get(self.metric, (-math.inf, math.inf))
        most = most if self.normalised else math.inf
        for threshold in thresholds:
            if not least <= threshold <= most:
                # A cosine's threshold of 1.2 is more likely a distance than a percentage.
                meant = abs(threshold) / (100 if abs(threshold) > 4 else 1)
                remedy = f"Did you mean {meant:g}? " if meant <= most else ""
                raise InputError(
                    f"--threshold {threshold:g} is outside the {self.metric} range, {least} to {most}",
                    f"{remedy}If it is in other units, name them with --metric.",
                )

    def equivalent_cosine(self, threshold: float) -> float | None:
        """Only vectors of unit length have one."""
        if not self.normalised or not self.distance:
            return None
        return 1 - (threshold if self.metric == "sqeuclidean" else threshold * abs(threshold)) / 2


@dataclass(frozen=True)
class Criteria:
    """`thresholds` are in the input's units. `chosen` says that the user picked the operating points.

    `systems` is how many share the verdict's 5% chance of error, and `acquisition` says that it is also
    shared with a test of failures to acquire.
    """

    targets: tuple[float, ...] = DEFAULT_TARGETS
    thresholds: tuple[float, ...] = ()
    impostors: Literal["within", "all"] = "within"
    systems: int = 1
    seed: int = 0
    name_people: bool = False
    name_faces: bool = False
    chosen: bool = False
    unscored: Literal["apart", "non-match"] | None = None
    independent_pairs: bool = False
    acquisition: bool = False
    certify: tuple[float, ...] = ()
    covariate: str | None = None

    @property
    def significance(self) -> float:
        """Bonferroni's share for each rate at each operating point of each system."""
        points = len(self.targets) + len(self.thresholds) + len(self.certify)
        return 0.05 / ((2 * points + self.acquisition) * self.systems)
