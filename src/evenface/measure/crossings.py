"""The thresholds for the targets, and the equal error rates."""

from collections.abc import Sequence

import numpy as np

from evenface.measure.gauge import Gauge
from evenface.model.arrays import Floats
from evenface.model.errors import InputError
from evenface.numerics.impostors import Question
from evenface.numerics.limits import BOTH_95, Bounds
from evenface.numerics.ranking import equal_error, threshold_for


def find_crossings(gauge: Gauge, targets: Sequence[float]) -> tuple[list[float], Bounds]:
    """A threshold for each target, and the EER of each scope."""
    impostors, genuine = gauge.impostors, gauge.genuine.rankings
    if targets and not impostors.trials[0]:
        anywhere = gauge.trials.impostors.trials.counts.any()
        raise InputError(
            f"there is no scored impostor pair{' inside a group' * bool(anywhere)}, so no threshold can be set",
            f"{'Use --impostors all' if anywhere else 'Add pairs of different people'}, or give --threshold.",
        )
    scopes = np.flatnonzero(impostors.trials * gauge.genuine.trials).tolist()
    questions = [Question(impostors.member[0], target, genuine[0]) for target in targets]
    questions += [Question(impostors.member[scope], None, genuine[scope]) for scope in scopes]
    exact = impostors.pairs.pinpoint(questions)
    thresholds = [threshold_for(target, exact[index], genuine[0]) for index, target in enumerate(targets)]
    eer, at, matches = np.full(len(genuine), np.nan), np.full(len(genuine), np.inf), np.zeros(len(genuine))
    for scope, ranking in zip(scopes, exact[len(targets) :], strict=True):
        eer[scope], at[scope] = equal_error(ranking, genuine[scope])
        matches[scope] = ranking.at_least(at[scope])
    return thresholds, _eer_bounds(gauge, eer, at, matches)


def _eer_bounds(gauge: Gauge, eer: Floats, at: Floats, matches: Floats) -> Bounds:
    """At any one threshold the true EER lies between the true FMR and FNMR, so their limits bound it."""
    misses = np.array([ranking.under(t) for ranking, t in zip(gauge.genuine.rankings, at, strict=True)])
    low, high = np.ones((len(eer), len(BOTH_95))), np.zeros((len(eer), len(BOTH_95)))
    for rows, by_scope in ((slice(1), np.full(len(at), at[0])), (slice(1, None), at)):
        for side, errors in ((gauge.impostors, matches), (gauge.genuine, misses)):
            bounds = side.measure(side.pairs.known(side.by_cell(by_scope)), BOTH_95, errors).bounds
            low[rows], high[rows] = np.minimum(low, bounds.low)[rows], np.maximum(high, bounds.high)[rows]
    return Bounds(eer, low, high, BOTH_95)
