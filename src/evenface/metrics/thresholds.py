"""The thresholds for the targets, and the equal error rates."""

from collections.abc import Sequence

import numpy as np

from evenface.core.arrays import Floats
from evenface.core.errors import InputError
from evenface.metrics.error_rates import ErrorRates
from evenface.scoring.impostors import ThresholdQuery
from evenface.stats.intervals import BOTH_95, Intervals
from evenface.stats.thresholds import equal_error, threshold_for

NO_EER = "needs both genuine and impostor pairs"


def find_thresholds(error_rates: ErrorRates, targets: Sequence[float]) -> tuple[list[float], Intervals]:
    """A threshold for each target, and the EER of each subset."""
    impostors, genuine = error_rates.impostors, error_rates.genuine.subset_scores
    if targets and not impostors.trials[0]:
        anywhere = error_rates.trials.impostors.trials.counts.any()
        raise InputError(
            f"there is no scored impostor pair{' inside a group' * bool(anywhere)} to set a threshold on",
            f"{'Use --impostors all' if anywhere else 'Add pairs of different people'}, or give --threshold.",
        )
    subsets = np.flatnonzero(impostors.trials * error_rates.genuine.trials).tolist()
    queries = [ThresholdQuery(impostors.member[0], target, genuine[0]) for target in targets]
    queries += [ThresholdQuery(impostors.member[subset], None, genuine[subset]) for subset in subsets]
    exact = impostors.pairs.scores_around(queries)
    thresholds = [threshold_for(target, exact[index], genuine[0]) for index, target in enumerate(targets)]
    at_eer = np.full((5, len(genuine)), np.inf)
    at_eer[0], at_eer[3:] = np.nan, 0
    for subset, sorted_scores in zip(subsets, exact[len(targets) :], strict=True):
        at_eer[:3, subset] = equal_error(sorted_scores, genuine[subset])
        at_eer[3:, subset] = sorted_scores.at_least(at_eer[1:3, subset])
    return thresholds, _eer_intervals(error_rates, at_eer[0], at_eer[1:3], at_eer[3:])


def _eer_intervals(error_rates: ErrorRates, eer: Floats, around: Floats, matches: Floats) -> Intervals:
    """At any one threshold the true EER lies between the true FMR and FNMR, so their limits bound it.

    The lower limit is read just before the crossing and the upper just past it, since scores may tie.
    """
    misses = np.array(
        [
            sorted_scores.under(at)
            for sorted_scores, at in zip(error_rates.genuine.subset_scores, around.T, strict=True)
        ]
    ).T
    low, high = np.ones((len(eer), len(BOTH_95))), np.zeros((len(eer), len(BOTH_95)))
    for rows, by_subset in ((slice(1), np.full(len(eer), around[1, 0])), (slice(1, None), around[1])):
        for kind, errors in ((error_rates.impostors, matches), (error_rates.genuine, misses)):
            by_person = kind.pairs.known_errors(kind.by_group_pair(by_subset))
            before, past = (kind.measure(by_person, BOTH_95, each).intervals for each in errors)
            low[rows], high[rows] = np.minimum(low, before.low)[rows], np.maximum(high, past.high)[rows]
    return Intervals(eer, low, high, BOTH_95)
