"""What the measuring core asks of a system's impostor pairs, whether they are listed or only counted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.data import Pairs
from evenface.stats.person_counts import PersonCounts, PersonIndex
from evenface.stats.thresholds import SortedScores


@dataclass(frozen=True, eq=False)
class ThresholdQuery:
    """A request for the threshold at which the FMR of some group pairs falls to `target`.

    With no target it asks for the equal error rate: where the FMR falls to the FNMR of `genuine`.
    """

    group_pairs: Bools
    target: float | None
    genuine: SortedScores

    def holds(self, impostors: SortedScores, thresholds: Floats) -> Bools:
        """Says whether the FMR has fallen that far at each threshold."""
        limit = self.genuine.under(thresholds) / self.genuine.total if self.target is None else self.target
        return np.asarray(impostors.at_least(thresholds) / impostors.total <= limit)


@dataclass(frozen=True, eq=False)
class Stratified:
    """The trials, and the errors at each threshold, split by the values of a covariate.

    In its index a "group pair" is the number of a real group pair and a stratum. A pair's stratum is its two
    faces' values of the covariate, numbered as fold pairs are.
    """

    person_index: PersonIndex
    trials: PersonCounts
    errors: Sequence[PersonCounts]


@dataclass(frozen=True, eq=False)
class SampleAcross:
    """A sample of the pairs between every two of the marked `groups`, for thresholds `up_to` this one.

    `group_pairs` marks those between such groups. `trials` has only the sample's there, and all elsewhere.
    """

    groups: Bools
    group_pairs: Bools
    trials: PersonCounts
    up_to: float


class Impostors(Protocol):
    """One system's impostor pairs: `ExplicitScores` if they are listed, and `AllPairs` if only counted.

    An argument called `group_pairs` is a mask over those of the person index. `stats.person_counts` defines
    them, and `stats.folds` defines fold pairs.
    """

    @property
    def person_index(self) -> PersonIndex:
        """The entries by which all counts are given."""

    @property
    def trials(self) -> PersonCounts:
        """The pairs that are trials, counted by person."""

    @property
    def unscored(self) -> Floats:
        """The number of pairs without a score in each group pair, whether or not they are trials."""

    def rejecting_unscored(self) -> "Impostors":
        """Gives the same pairs, where one without a score is a trial that matches at no threshold."""

    @property
    def floors(self) -> Floats:
        """The score, in each group pair, from which `sorted_scores`, `known_errors` and `worst` are exact."""

    @property
    def fold_pairs(self) -> Ints:
        """The fold pairs that `held_out` judges."""

    def scores_around(self, queries: Sequence[ThresholdQuery]) -> list[SortedScores]:
        """Gives the exact scores around each query's answer. Call it once, before the methods below."""

    def sorted_scores(self, group_pairs: Bools) -> SortedScores:
        """Gives these group pairs' scores. Below the floors they are estimated from a sample."""

    def known_errors(self, thresholds: Floats) -> PersonCounts:
        """Counts, cheaply, the errors at or above the floors, at a threshold for each group pair."""

    def sample_across(self) -> SampleAcross | None:
        """Gives a sample of the pairs across groups that set no threshold, if counting them all is slow."""

    def count_errors(
        self, thresholds: Sequence[float], sample: SampleAcross | None = None
    ) -> Iterable[PersonCounts]:
        """Counts all errors at each threshold, which may take a pass over all pairs.

        Where the `sample` applies, only its errors are counted.
        """

    def by_stratum(self, group_pairs: Bools, thresholds: Sequence[float]) -> Stratified:
        """Counts these group pairs' errors by stratum. A pair with a blank in the covariate is in none."""

    def held_out(self, policies: Floats, group_pairs: Bools) -> tuple[PersonCounts, Iterable[PersonCounts]]:
        """Counts the trials, and the errors in these group pairs under each policy.

        A *policy* has a threshold for each fold pair and group. A pair across groups is judged by the
        stricter.
        """

    def worst(self, group_pairs: Bools, count: int) -> tuple[Pairs, Floats]:
        """Finds the `count` pairs that are most wrong, and their scores."""
