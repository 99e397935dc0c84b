"""Rates with intervals clustered by person, for many subsets of the pairs at once.

This module measures the variance between people from their counts, and `intervals` turns it into limits.
`person_counts` defines group pairs, entries and dyads.
"""

from dataclasses import dataclass

import numpy as np

from evenface.core.arrays import Bools, Floats
from evenface.core.cached import cached_property
from evenface.stats.intervals import (
    Dependence,
    Design,
    Intervals,
    clustered_intervals,
    latent_correlation,
    modelled_effect,
    ratio,
)
from evenface.stats.person_counts import PersonCounts, PersonIndex, compact

# Trials that name no people are taken as coming from few, whose errors are as alike as BFW's. The design
# effect stays between the highest that benchmarks/design_effects.py finds on LFW and on BFW, rounded up.
_LEAST_EFFECT, _MOST_EFFECT = 2.0, 100.0
_ASSUMED_PEOPLE, _ASSUMED_CORRELATION = 20, 0.25
# The jackknife divides by the share of the trials that is left without a person. This keeps that finite.
_LEAST_SHARE_LEFT = 0.1


def assumed_effect(trials: Floats) -> Floats:
    """Gives the design effect for trials that name no people: 1 + correlation × (trials a person - 1)."""
    return np.clip(1 + _ASSUMED_CORRELATION * (trials / _ASSUMED_PEOPLE - 1), _LEAST_EFFECT, _MOST_EFFECT)


class Subsets:
    """Subsets of the pairs, such as overall and each group. `member` marks the group pairs of each one.

    A *row* is one person's part in one subset. Each has its `subset`, its `person`, and its `stratum`, which
    numbers the rows of one subset whose people are of one group.
    """

    def __init__(self, person_index: PersonIndex, member: Bools) -> None:
        self.person_index, self.member = person_index, member
        self._subset_of, self._group_pair_of = np.nonzero(member)
        # List the entries of each subset's group pairs, end to end. An entry may be in several subsets.
        sizes = np.bincount(person_index.group_pair, minlength=len(person_index.group_pairs))
        taken = sizes[self._group_pair_of]
        offsets = np.repeat(
            (np.cumsum(sizes) - sizes)[self._group_pair_of] - (np.cumsum(taken) - taken), taken
        )
        self._entry = np.argsort(person_index.group_pair, kind="stable")[offsets + np.arange(len(offsets))]
        # The entries of one person in one subset make a row.
        people = max(len(person_index.person_group), 1)
        rows, self._row = compact(
            np.repeat(self._subset_of, taken) * people + person_index.person[self._entry]
        )
        self.subset, self.person = np.divmod(rows, people)
        groups = int(person_index.person_group.max(initial=0)) + 1
        self.stratum = compact(self.subset * groups + person_index.person_group[self.person])[1]

    def __len__(self) -> int:
        return len(self.member)

    def by_row(self, by_person: PersonCounts) -> Floats:
        """Adds up the counts of the entries in each row."""
        return np.bincount(self._row, by_person.counts[self._entry], len(self.subset)).astype(np.float64)

    def sum_rows(self, values: Floats | Bools) -> Floats:
        """Adds up values by row, for each subset."""
        return np.bincount(self.subset, values, len(self)).astype(np.float64)

    def products(self, values: Floats) -> Floats:
        """Sums, for every two subsets, the products of each person's values in both."""
        from scipy import sparse

        shape = len(self), max(len(self.person_index.person_group), 1)
        by_person = sparse.csr_array((values, (self.subset, self.person)), shape)
        return np.asarray((by_person @ by_person.T).toarray())

    def sum_group_pairs(self, values: Floats) -> Floats:
        """Adds up values by group pair, for each subset."""
        return np.bincount(self._subset_of, values[self._group_pair_of], len(self)).astype(np.float64)


@dataclass(frozen=True, eq=False)
class ClusteredRates:
    """One rate for each subset, with its design `effect`.

    `influence` is the residual of each row, scaled to unit length in its subset, so that the dot product of
    two influences is the correlation of their rates.
    """

    errors: Floats
    trials: Floats
    intervals: Intervals
    effect: Floats
    influence: Floats


class ClusteredEstimator:
    """Measures rates of errors among fixed trials, with the person as the unit of sampling."""

    def __init__(
        self, subsets: Subsets, trials: PersonCounts, *, cautious: bool = False, margin: float = 1
    ) -> None:
        """Works out how the trials share people. If `cautious`, it assumes a design effect besides.

        The trials are taken as worth less by the factor `margin`.
        """
        self.subsets = subsets
        person_index = subsets.person_index
        self._trials, self._squares = person_index.by_group_pair(trials.counts), trials.squares
        self.row_trials = subsets.by_row(trials)
        total = subsets.sum_group_pairs(self._trials)

        # n trials make n² - n ordered pairs. Over dyads, those share both people. Over people, they also
        # include each pair inside a dyad, once for each side.
        both = np.zeros(len(subsets))
        if person_index.sides == 2:
            both = subsets.sum_group_pairs(trials.squares) - total
        one = subsets.sum_rows(self.row_trials**2) - person_index.sides * (total + both)
        self.people = subsets.sum_rows(self.row_trials > 0)
        # A person's weight in the estimate of dependence. With it, people who have very many trials count no
        # more than a few ordinary ones, or one of them would decide.
        self._weight = ratio(1, self.row_trials + ratio(total, self.people, 0.0)[subsets.subset], 0.0) ** 2
        assumed = assumed_effect(total) if cautious else np.full(len(subsets), margin, float)
        most = np.zeros(len(subsets))
        np.maximum.at(most, subsets.subset, self.row_trials)
        # Unless people are named, they are only bins, whose trials share nobody.
        sharing = both * person_index.named, np.maximum(one, 0) * person_index.named
        largest = ratio(most, total, 0.0) * person_index.named
        self.design = Design(total, self._effective_people(), *sharing, largest, assumed)

    def _effective_people(self) -> Floats:
        """Counts the people that the variance is learnt from, by Kish's effective sample size."""
        subsets, trials = self.subsets, self.row_trials

        def kish(weight: Floats) -> Floats:
            return ratio(subsets.sum_rows(weight) ** 2, subsets.sum_rows(weight**2), np.inf)

        people = np.minimum(self.people, kish(self._weight * trials * (trials - 1)))
        if subsets.person_index.sides == 2:
            # A few references who meet many probes carry the variance, and need not be like the probes. The
            # second term is their number; it spares a crowd in which a few merely have more photos.
            people = np.minimum(people, np.maximum(kish(trials**2), kish(trials) / 4))
        return people

    def dependence(self, reference: PersonCounts) -> Dependence:
        """Estimates how alike the trials that share people are, from errors at a threshold that makes many.

        This is the method of moments. The squared residual of n trials, over the binomial variance of one, is
        expected to be n plus the correlation of each of their ordered pairs. Dyads give the correlation of
        trials that share both people, and what is left over in people's residuals gives that of one.
        """
        subsets, design, trials = self.subsets, self.design, self.row_trials
        errors, residual, dyads = self._residuals(reference)
        rate = ratio(errors, design.trials)
        binomial = rate * (1 - rate)
        both = np.clip(ratio(ratio(dyads, binomial) - design.trials, design.sharing_both, 0.0), 0, 1)
        # Each row's pairs of trials in one dyad, in proportion to all its pairs of trials.
        in_dyads = subsets.person_index.sides * design.sharing_both
        in_dyad = trials * (trials - 1) * ratio(in_dyads, in_dyads + design.sharing_one, 0.0)[subsets.subset]
        excess = ratio(residual**2, binomial[subsets.subset]) - trials - both[subsets.subset] * in_dyad
        one, unweighted = (
            ratio(
                subsets.sum_rows(weight * excess),
                subsets.sum_rows(weight * (trials * (trials - 1) - in_dyad)),
            )
            for weight in (self._weight, 1)
        )
        if subsets.person_index.sides == 2:  # those with most trials may be references, unlike the rest
            one = np.maximum(one, unweighted)
        return Dependence(latent_correlation(rate, both), latent_correlation(rate, one))

    def measure(
        self, by_person: PersonCounts, dependence: Dependence, levels: Floats, errors: Floats | None = None
    ) -> ClusteredRates:
        """Measures each subset's rate, and its limits at these levels, from the errors `by_person`.

        If the `errors` of each subset are known, they overrule the totals of `by_person`, which then only
        shows how errors cluster.
        """
        subsets, design = self.subsets, self.design
        counted, residual, dyads = self._residuals(by_person)
        squares = subsets.sum_rows(residual**2)
        # An impostor trial is in the residuals of two people, so each dyad's own square comes off once.
        variance = np.maximum(dyads, squares - dyads) if subsets.person_index.sides == 2 else squares
        seen = ratio(variance, counted * (1 - ratio(counted, design.trials, 0.0)), 1.0)
        errors = counted if errors is None else errors
        intervals = clustered_intervals(errors, design, seen, dependence, levels)
        # Half an error is added, so that a rate of 0 has a design effect too.
        modelled = modelled_effect(ratio(errors + 0.5, design.trials + 1), design, dependence)
        worst = 1 + ratio(design.sharing_both + design.sharing_one, design.trials, 0.0)
        effect = np.minimum(np.maximum(seen, modelled), worst) * design.assumed_effect
        influence = ratio(residual, np.sqrt(squares)[subsets.subset], 0.0)
        return ClusteredRates(errors, design.trials, intervals, effect, influence)

    @cached_property
    def _jackknife(self) -> tuple[Floats, Floats, Floats]:
        """The parts of `_residuals` that depend on the trials alone.

        They are the people in each stratum, and two factors for each row: one makes up for the degree of
        freedom that centring takes, and the other turns a residual into that of a leave-one-out jackknife.
        """
        subsets, trials, people = self.subsets, self.row_trials, self.people
        peers = np.bincount(subsets.stratum, trials > 0).astype(np.float64)
        for_centring = np.sqrt(ratio(peers, peers - 1, 1.0))[subsets.stratum] * (trials > 0)
        left = np.maximum(1 - ratio(trials, self.design.trials[subsets.subset], 0.0), _LEAST_SHARE_LEFT)
        return peers, for_centring, ratio(people - 1, people, 0.0)[subsets.subset] / left

    def _residuals(self, by_person: PersonCounts) -> tuple[Floats, Floats, Floats]:
        """Gives each subset's errors, each row's residual, and each subset's squared residuals of dyads.

        Residuals are centred within each group of people, since the sizes of the groups are not random.
        """
        subsets, trials = self.subsets, self.row_trials
        by_group_pair = subsets.person_index.by_group_pair(by_person.counts)
        errors = subsets.sum_group_pairs(by_group_pair)
        peers, for_centring, leave_one_out = self._jackknife
        residual = subsets.by_row(by_person) - ratio(errors, self.design.trials, 0.0)[subsets.subset] * trials
        mean = ratio(np.bincount(subsets.stratum, residual), peers, 0.0) * (peers > 1)
        centred = (residual - mean.take(subsets.stratum)) * for_centring
        rate = ratio(by_group_pair, self._trials, 0.0)
        # Σ(e - rate × n)² over the dyads of each group pair, multiplied out.
        dyads = by_person.squares - 2 * rate * by_person.cross + rate**2 * self._squares
        return errors, centred * leave_one_out, np.maximum(subsets.sum_group_pairs(dyads), 0)
