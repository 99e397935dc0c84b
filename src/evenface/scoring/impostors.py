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
    """Where does the FMR of these group pairs fall to `target` or, with none, to the FNMR of `genuine`?"""

    group_pairs: Bools
    target: float | None
    genuine: SortedScores

    def holds(self, impostors: SortedScores, thresholds: Floats) -> Bools:
        limit = self.genuine.under(thresholds) / self.genuine.total if self.target is None else self.target
        return np.asarray(impostors.at_least(thresholds) / impostors.total <= limit)


@dataclass(frozen=True, eq=False)
class Stratified:
    """Trials, and errors at each threshold, where a "group pair" is a group pair's number and a stratum.

    A pair's stratum is its two faces' values of the covariate, numbered as fold pairs are.
    """

    person_index: PersonIndex
    trials: PersonCounts
    errors: Sequence[PersonCounts]


class Impostors(Protocol):
    """A pair's *fold pair* is the folds of its two people, numbered lower × folds + higher."""

    @property
    def person_index(self) -> PersonIndex: ...

    @property
    def trials(self) -> PersonCounts: ...

    @property
    def unscored(self) -> Floats:
        """By group pair, whether or not they are trials."""

    def rejecting_unscored(self) -> "Impostors":
        """The same pairs, where one without a score is a trial that matches at no threshold."""

    @property
    def floors(self) -> Floats:
        """By group pair: the score from which `sorted_scores`, `known_errors` and `worst` are exact."""

    @property
    def fold_pairs(self) -> Ints:
        """The fold pairs that `held_out` judges."""

    def scores_around(self, queries: Sequence[ThresholdQuery]) -> list[SortedScores]:
        """For each question, the exact scores around its answer. Called once, before all that follows."""

    def sorted_scores(self, group_pairs: Bools) -> SortedScores: ...

    def known_errors(self, thresholds: Floats) -> PersonCounts:
        """The errors at or above the floors, at a threshold for each group pair. Cheap."""

    def count_errors(self, thresholds: Sequence[float]) -> Iterable[PersonCounts]:
        """All errors at each threshold."""

    def by_stratum(self, group_pairs: Bools, thresholds: Sequence[float]) -> Stratified:
        """Of these group pairs. A pair with a blank in the covariate is in no stratum."""

    def held_out(self, policies: Floats, group_pairs: Bools) -> tuple[PersonCounts, Iterable[PersonCounts]]:
        """Trials, and errors in these group pairs under each policy: a threshold by fold pair and group.

        A pair across groups is judged by the stricter.
        """

    def worst(self, group_pairs: Bools, count: int) -> tuple[Pairs, Floats]:
        """The pairs that are most wrong, and their scores."""
