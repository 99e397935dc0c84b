"""Sharing a number of calls among the groups and the two kinds of pair, so that the gate most likely passes.

Each step adds a tenth to the pairs where a call does most good. Steps are compared by a normal
approximation to each check's chance; the power that is reported is simulated afterwards.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from evenface.auditing.planning.cohorts import KINDS, Cohort, Kind, pairing_of
from evenface.auditing.planning.demands import Demand
from evenface.auditing.planning.dependence import Likeness
from evenface.auditing.planning.power import Test, Trial
from evenface.core.arrays import Floats
from evenface.stats.intervals import ONE_SIDED

_STEP, _LOSS = 1.1, 0.99
# A kind that no rule is about still gets this share, up to a pair a person, so that the audit shows it.
_SPARE = 0.02


def allocate(cohorts: Test, calls: int, trial: Trial) -> Test:
    """Every group gets a pair of each kind. Calls that could not help the gate are left unspent."""
    ladders = [_Ladders(kind, cohorts, calls, trial) for kind in KINDS]
    while (left := calls - sum(each.pairs.sum() for each in ladders)) > 0:
        wanted = [each for each in ladders if each.demands and each.room.any()]
        if not wanted:
            break
        best = max(wanted, key=lambda each: each.gains.max())
        best.climb(int(best.gains.argmax()), left)
    impostor, genuine = (each.pairs.tolist() for each in ladders)
    return tuple(
        replace(cohort, genuine=same, impostor=different)
        for cohort, same, different in zip(cohorts, genuine, impostor, strict=True)
    )


class _Ladders:
    """One kind's pairs in each group. `gains` is what a call would bring in each one's next step."""

    def __init__(self, kind: Kind, cohorts: Sequence[Cohort], calls: int, trial: Trial) -> None:
        self._kind, self._cohorts, self._trial = kind, cohorts, trial
        self.demands = [demand for demand in trial.demands if demand.kind == kind]
        self._most = np.array([round(cohort.most(kind, trial.scheme)) for cohort in cohorts], float)
        spare = np.minimum([cohort.size for cohort in cohorts], _SPARE * calls // len(cohorts))
        self.pairs = np.minimum(self._most, np.maximum(spare * (not self.demands), 1))
        groups = range(len(cohorts))
        self._worth, self._next = (
            np.array([self._effective(group, pairs[group]) for group in groups]).T
            for pairs in (self.pairs, self._steps)
        )
        self.gains = self._gains()

    @property
    def room(self) -> Floats:
        return np.asarray(self._most - self.pairs)

    @property
    def _steps(self) -> Floats:
        return np.asarray(np.minimum(np.ceil(self.pairs * _STEP), self._most))

    def climb(self, group: int, most: float) -> None:
        self.pairs[group] = min(self._steps[group], self.pairs[group] + most)
        self._worth[:, group] = self._next[:, group]
        self._next[:, group] = self._effective(group, self._steps[group])
        if (self._next[:, group] < _LOSS * self._worth[:, group]).all():  # a few people would have most pairs
            self._most[group] = self.pairs[group]
        self.gains = self._gains()

    def _effective(self, group: int, pairs: float) -> list[float]:
        """For each demand, how many independent trials these pairs are worth."""
        if not self.demands:
            return []
        cohort = replace(self._cohorts[group], genuine=pairs, impostor=pairs)
        pairing = pairing_of([cohort], self._kind, self._trial.scheme)
        strict = self._trial.clustering[self._kind].strict
        own = Likeness(*(np.resize(part, len(self._cohorts))[group] for part in strict))
        rates = np.array([demand.rates[group] for demand in self.demands])
        shared = pairing.sharing_both * own.both(rates, pairing.face_both)
        shared += pairing.sharing_one * own.one(rates, pairing.face_one)
        return list(pairs**2 / (pairs + shared))

    def _gains(self) -> Floats:
        step = np.eye(len(self.pairs) + 1, len(self.pairs), -1, bool)  # as it is, then with each group's step
        pairs = np.where(step, self._steps, self.pairs)
        risk = -1e-12 * np.log(np.maximum(pairs, 1)).sum(axis=1)  # evenly, once no check is at risk
        for demand, worth, then in zip(self.demands, self._worth, self._next, strict=True):
            margins = _margins(demand, pairs / pairs.sum(axis=1, keepdims=True), np.where(step, then, worth))
            risk = risk - special.log_ndtr(margins - ONE_SIDED).sum(axis=1)
        gains = (risk[0] - risk[1:]) / np.maximum(self._steps - self.pairs, 1)
        return np.where(self.room > 0, gains, -math.inf)


def _margins(demand: Demand, shares: Floats, worth: Floats) -> Floats:
    """How many standard errors each check is within its limit. Rows are ways to share out the pairs."""
    rates, limit = demand.rates, demand.limit
    if demand.scope == "groups":
        return np.asarray(2 * np.sqrt(worth) * (_angle(limit) - _angle(rates)))
    variance = rates * (1 - rates) / worth
    if demand.scope == "max-min":
        high, low = rates.argmax(), rates.argmin()
        noise = variance / rates**2
        above = np.log(limit * rates[low] / rates) / np.sqrt(noise + noise[:, [low]])
        below = np.log(limit * rates / rates[high]) / np.sqrt(noise + noise[:, [high]])
        return np.hstack([above, below] if rates[high] > rates[low] else [np.log(limit) / np.sqrt(2 * noise)])
    overall, pooled = (shares @ rates)[:, None], (shares**2 * variance).sum(axis=1, keepdims=True)
    # Overall pools the pairs, so a list could flatter it by favouring the best groups. That earns nothing.
    fair = rates.mean()
    if demand.scope == "overall":
        pooled = pooled + (overall - fair) ** 2
        return np.asarray(2 * np.sqrt(fair * (1 - fair) / pooled) * (_angle(limit) - _angle(fair)))
    noise = (
        variance * (1 / rates - shares / fair) ** 2
        + (pooled - shares**2 * variance + (overall - fair) ** 2) / fair**2
    )
    return np.asarray(np.log(limit * fair / rates) / np.sqrt(noise))


def _angle(rate: Floats | float) -> Floats:
    """On this scale a share's standard error is the same at any rate."""
    return np.asarray(np.arcsin(np.sqrt(rate)))
