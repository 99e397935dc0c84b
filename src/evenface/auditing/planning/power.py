"""How often a gate passes in simulated tests, by the gate's own bounds; and the least size that is enough."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from evenface.auditing.planning.cohorts import KINDS, Cohort, Kind, Scheme, pairing_of
from evenface.auditing.planning.demands import Demand
from evenface.auditing.planning.dependence import Clustering
from evenface.auditing.planning.simulation import Tests, simulate
from evenface.core.arrays import Bools, Floats
from evenface.metrics.error_rates import Errors
from evenface.metrics.operating_point import times_overall
from evenface.stats.clustered import ClusteredRates, Subsets
from evenface.stats.intervals import (
    LEVELS,
    ONE_SIDED,
    Dependence,
    Design,
    Intervals,
    allowing_for_missed_people,
    clustered_intervals,
    modelled_effect,
    ratio,
)
from evenface.stats.mover import max_min_interval

Test = tuple[Cohort, ...]
# Of tests that are simulated for one figure: as many as take this many bounds, within these limits.
_BOUNDS, _FEWEST_TESTS, _MOST_TESTS, _FIRST_BATCH = 12_000, 800, 4000, 40


@dataclass(frozen=True, eq=False)
class Trial:
    """Tries tests against the `demands`. A `rough` one takes a quarter of the tests, for side figures."""

    demands: Sequence[Demand]
    clustering: Mapping[Kind, Clustering]
    scheme: Scheme
    target: float
    seed: int
    rough: bool = False
    _passed: dict[Test, list[Bools]] = field(default_factory=dict, init=False)

    def power(self, test: Test) -> float:
        return float(self.passes(test).all(axis=0).mean())

    def passes(self, test: Test, settled: Callable[[Bools], bool] = lambda _: False) -> Bools:
        """By demand and simulated test. Batches double until there are enough, or the matter is `settled`."""
        if not all(
            each.pairs(demand.kind, self.scheme) >= 1 for each in set(test) for demand in self.demands
        ):
            return np.zeros((len(self.demands), 1), bool)
        batches = self._passed.setdefault(test, [])
        while (done := sum(batch.shape[1] for batch in batches)) < (wanted := self._tests(len(test))):
            if batches and settled(np.hstack(batches).min(axis=0)):
                break
            batches.append(self._batch(test, min(max(done, _FIRST_BATCH), wanted - done), len(batches)))
        return np.hstack(batches)

    def enough(self, test: Test) -> bool:
        def settled(passed: Bools) -> bool:
            noise = math.sqrt(self.target * (1 - self.target) / len(passed))
            return bool(abs(passed.mean() - self.target) > 3 * noise + 1 / len(passed))

        return bool(self.passes(test, settled).all(axis=0).mean() >= self.target)

    def least(self, test_of: Callable[[int], Test], low: int, high: int) -> int | None:
        """The size from `low` to `high` at which the power reaches the target, to 2% or, if rough, 5%."""
        if not self.enough(test_of(high)):
            return None
        if self.enough(test_of(low)):
            return low
        while high > max(low + 1, low * (1.05 if self.rough else 1.02)):
            middle = max(math.isqrt(low * high), low + 1)
            low, high = (low, middle) if self.enough(test_of(middle)) else (middle, high)
            if high == middle and self._is_close(test_of(middle)):
                break
        return high

    def _is_close(self, test: Test) -> bool:
        """Whether its power was simulated in full, and is the target's but for noise."""
        passed = self.passes(test, lambda _: True).min(axis=0)
        noise = math.sqrt(self.target * (1 - self.target) / len(passed))
        return len(passed) >= self._tests(len(test)) and bool(passed.mean() - self.target < noise / 2)

    def _tests(self, groups: int) -> int:
        costs = {"overall": 1 + groups / 2, "groups": groups + 1, "over-overall": groups + 12}
        cost = sum(costs.get(demand.scope, 3 * groups + 20) for demand in self.demands)
        tests = min(max(_BOUNDS / cost, _FEWEST_TESTS), _MOST_TESTS) / (4 if self.rough else 1)
        return math.ceil(max(tests, 10 / (1 - self.target)))

    def _batch(self, test: Test, count: int, number: int) -> Bools:
        passed = np.zeros((len(self.demands), count), bool)
        shared: dict[tuple[Kind, bytes], list[int]] = {}
        for index, demand in enumerate(self.demands):
            shared.setdefault((demand.kind, demand.rates.tobytes()), []).append(index)
        faces = sum(cohort.size * cohort.mean_faces for cohort in test)
        for (kind, _), indices in shared.items():
            demands = [self.demands[index] for index in indices]
            rng = np.random.default_rng([self.seed, number, KINDS.index(kind)])
            pairing = pairing_of(test, kind, self.scheme)
            overlap = self.scheme.overlap if kind == "fmr" else (1.0, 1.0)
            tests = simulate(kind, demands[0].rates, pairing, self.clustering[kind], overlap, count, rng)
            bounds, chance = _Bounds(tests, {demand.scope for demand in demands}), rng.random(count)
            for index, demand in zip(indices, demands, strict=True):
                all_found = (1 - demand.unscored) ** min(faces / 2, pairing.trials.sum())
                wary = demand.always | (chance >= all_found)
                passed[index] = bounds.worst(demand, wary) <= demand.limit
        return passed


class _Bounds:
    """The gate's one-sided bounds in each simulated test, for overall and, if need be, the groups."""

    def __init__(self, tests: Tests, scopes: set[str]) -> None:
        self._width = 1 if scopes == {"overall"} else tests.errors.shape[1]

        def flat(part: Floats) -> Floats:
            return part[:, : self._width].ravel()

        self._errors, self._seen = flat(tests.errors), flat(tests.seen_effect)
        self._design, self._dependence = (
            Design(*map(flat, tests.design)),
            Dependence(*map(flat, tests.dependence)),
        )
        levels = LEVELS[LEVELS <= ONE_SIDED] if "max-min" in scopes else np.array([ONE_SIDED])
        self._intervals = clustered_intervals(
            self._errors, self._design, self._seen, self._dependence, levels
        )

    def worst(self, demand: Demand, wary: Bools) -> Floats:
        """The upper bound that decides, by test. Those that are `wary` allow for people never found."""
        intervals, design, width = self._intervals, self._design, self._width
        if wary.any():
            wider = allowing_for_missed_people(intervals, design, design.people).high
            intervals = replace(
                intervals, high=np.where(np.repeat(wary, width)[:, None], wider, intervals.high)
            )
        if demand.scope in ("overall", "groups"):
            high = intervals.at(ONE_SIDED)[1].reshape(-1, width)
            return np.asarray(high[:, 0] if demand.scope == "overall" else high[:, 1:].max(axis=1))
        starts = range(0, len(self._errors), width)
        if demand.scope == "max-min":
            groups = (intervals.take(slice(start + 1, start + width)) for start in starts)
            return np.array([max_min_interval(g, ONE_SIDED)[1] if g.value.all() else np.inf for g in groups])
        modelled = modelled_effect((self._errors + 0.5) / (design.trials + 1), design, self._dependence)
        most = 1 + ratio(design.sharing_both + design.sharing_one, design.trials)
        effect = np.minimum(np.maximum(self._seen, modelled), most)
        return np.array(
            [self._over_overall(intervals, effect, slice(start, start + width)) for start in starts]
        )

    def _over_overall(self, intervals: Intervals, effect: Floats, rows: slice) -> float:
        own = intervals.take(rows)
        fixed = ClusteredRates(self._errors[rows], self._design.trials[rows], own, effect[rows], np.zeros(0))
        # No person is drawn by name, and groups share none, so there are no rows of people.
        ratios = times_overall(Errors(cast(Subsets, None), fixed, own, own), ONE_SIDED)
        return max(math.inf if each.high is None else each.high for each in ratios)
