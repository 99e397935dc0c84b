"""The figures for rules on a rise over a baseline, which the gate then judges like any other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenface.auditing import vetoes
from evenface.auditing.countings import (
    BLAMED,
    BLANK_IMPOSTORS,
    FAILURES_APART,
    REPORTED,
    STEPS,
    UNSCORED,
    Step,
)
from evenface.auditing.gate import CAUTIOUS, NO_GROUPS, Judge, Subject, gate_check, unjudged
from evenface.auditing.result import GateCheck
from evenface.auditing.rules import Rule
from evenface.auditing.vetoes import Veto
from evenface.checks.piled_scores import doubted_scores
from evenface.core.estimates import Estimate, Finding, Rate
from evenface.metrics.differences import minus, rate_differences, same_people
from evenface.metrics.error_rates import Point
from evenface.metrics.operating_point import NO_GENUINE, NO_IMPOSTORS
from evenface.metrics.results import OperatingPoint, Rates, System
from evenface.stats.clustered import assumed_effect
from evenface.stats.intervals import ONE_SIDED, ONLY_95, binomial_intervals
from evenface.stats.rates import estimate, estimates

_INDEPENDENT = (
    "the baseline is treated as a separate test, which widens the bounds: to narrow them, audit both systems "
    "together on the same pairs"
)
_EXTRA_PAIRS = Step(
    "other-rows",
    "if the pairs that the baseline lacks are easy ones that dilute the errors: use the same pairs, or give "
    "--different-rows",
)
# No counting makes a false match of a missing pair. So FMRs compare only if we have this share of the pairs.
_SAME_TEST = 0.9


@dataclass(frozen=True, eq=False)
class Bounds:
    """The rates of one operating point, counted one way: overall, and then by group.

    `point` has each person's part in them, which a paired difference needs. A saved audit has none.
    """

    fmr: Sequence[Estimate]
    fnmr: Sequence[Estimate]
    point: Point | None = None


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a rule on a rise needs to know of one system. The lists have an item for each operating point."""

    system: System
    bounds: list[dict[Step, Bounds]]
    vetoes: list[Veto | None]
    cautious: bool

    @classmethod
    def of(cls, system: System, judge: Judge, points: Sequence[Point], veto: Veto | None) -> "Evidence":
        """Gathers it for a system of this audit, while its pairs can still be counted."""

        def bounds(point: Point) -> Bounds:
            fmr = estimates(point.fmr.intervals, NO_IMPOSTORS, ONE_SIDED)
            return Bounds(fmr, estimates(point.fnmr.intervals, NO_GENUINE, ONE_SIDED), point)

        def by_step(point: Point) -> dict[Step, Bounds]:
            holding = (each for each in judge.countings if point.threshold < each.below)
            return {each.step: bounds(judge.counted(each, point)) for each in holding}

        return cls(
            system,
            [by_step(point) for point in points],
            [
                veto or judge.near_chance or vetoes.idle_threshold(point) or judge.under_floor(point)
                for point in points
            ],
            judge.countings[0].rates.trials.cautious,
        )

    @classmethod
    def saved(
        cls, system: System, groups: Sequence[str], veto: Veto | None, *, cautious: bool, both_ways: bool
    ) -> "Evidence":
        """Takes it from a saved audit. That has only two-sided limits, which are the wider.

        With `both_ways`, the user has not said how unscored pairs count. The other steps cannot be taken
        without the pairs, and would only raise the baseline's rates.
        """

        def limits(rate: Rate) -> Estimate:
            return _cautious(rate) if cautious else rate

        def by_step(point: OperatingPoint) -> dict[Step, Bounds]:
            subsets = [point.overall, *(point.groups[name] for name in groups)]
            fmr, fnmr = [limits(each.fmr) for each in subsets], [limits(each.fnmr) for each in subsets]
            found = {REPORTED: Bounds(fmr, fnmr)}
            if both_ways and point.overall.unscored:
                found[BLANK_IMPOSTORS] = Bounds(list(map(_among_all_impostors, fmr, subsets)), fnmr)
                found[UNSCORED] = Bounds(fmr, [limits(each.rejection) for each in subsets])
            return found

        points = system.operating_points
        doubts = [veto or vetoes.of_report(system, point) for point in points]
        return cls(system, [by_step(point) for point in points], doubts, cautious)

    def doubting(
        self, findings: Sequence[Finding], groups: Sequence[str], unscored: str | None
    ) -> "Evidence":
        """Adds what a saved audit's findings hold against its pairs, and against its thresholds."""
        system, bounds, doubts = self.system, [], []
        own = [each for each in findings if each.fields.get("system") == system.name]
        under = [each.fields["threshold"] for each in own if each.code == "threshold-under-floor"]
        for point, by_step, veto in zip(system.operating_points, self.bounds, self.vetoes, strict=True):
            subsets = [point.overall, *(point.groups[name] for name in groups)]
            matched, refused = _coded_errors(own, system, point.threshold)
            if unscored == "non-match":  # a failure is a refusal, whether or not it is named as one
                refused = 0
            if matched or refused:
                reported = by_step[REPORTED]
                fmr = [
                    _less(each, matched, rates.fmr) for each, rates in zip(reported.fmr, subsets, strict=True)
                ]
                fnmr = [
                    _less(each, refused, rates.fnmr)
                    for each, rates in zip(reported.fnmr, subsets, strict=True)
                ]
                by_step = by_step | {FAILURES_APART: Bounds(fmr, fnmr)}
            bounds.append(by_step)
            # An audit with no account did not look for a floor.
            may_be_under = system.account is None and _accepts_all_scored(point.overall)
            doubts.append(
                veto or (vetoes.UNKNOWN_RATES if point.threshold in under or may_be_under else None)
            )
        return replace(self, bounds=bounds, vetoes=doubts)

    def after(self, step: Step, point: int) -> Bounds:
        """Gives the bounds after a step. If it changes nothing here, they are those that it starts from."""
        own = self.bounds[point]
        earlier = [each for each in STEPS[: STEPS.index(step)] if each.kept and each in own]
        return own[step] if step in own else own[earlier[-1]]

    def as_baseline(self, step: Step, point: int) -> Bounds:
        """Gives the bounds to subtract. Errors of no group are blamed on the new version alone."""
        own = self.bounds[point]
        return own[[each for each in own if each.kept][-1]] if step is BLAMED else self.after(step, point)


def _coded_errors(findings: Sequence[Finding], system: System, threshold: float | None) -> tuple[int, int]:
    """Counts, at most, the false matches and false non-matches whose score may stand for a failure."""
    matched = refused = 0
    sign = -1 if system.distance else 1
    for finding in findings if threshold is not None else ():
        matches = {sign * (score - (threshold or 0)) >= 0 for score in doubted_scores([finding], system.name)}
        if True in matches:
            matched += finding.fields["pairs"] - finding.fields["genuine"]
        if False in matches:
            refused += finding.fields["genuine"]
    return matched, refused


def _less(figure: Estimate, errors: int, rate: Rate) -> Estimate:
    """Lowers the figure of a saved rate, as if this many of its errors were none."""
    if figure.value is None or figure.low is None:
        return figure
    share = errors / rate.trials
    return Estimate(max(figure.value - share, 0), max(figure.low - share, 0), figure.high)


def _accepts_all_scored(rates: Rates) -> bool:
    """Whether, with unscored pairs counted as rejected, they are the only ones that were."""
    return 0 < rates.unscored == rates.fmr.trials - rates.fmr.errors + rates.fnmr.errors


def _cautious(rate: Rate) -> Estimate:
    """Widens a reported rate that took pairs as independent, by the design effect that a gate assumes."""
    if rate.value is None or rate.low is None or rate.high is None:
        return rate
    errors, trials = np.array([[rate.errors], [rate.trials]], np.float64)
    effect = assumed_effect(trials)
    limits = binomial_intervals(errors / effect, trials / effect, ONLY_95)
    return estimate(rate.value, min(rate.low, limits.low.item()), max(rate.high, limits.high.item()))


def _among_all_impostors(fmr: Estimate, rates: Rates) -> Estimate:
    """Lowers a saved FMR to what it would be if its unscored impostor pairs were trials."""
    if fmr.value is None or fmr.low is None or fmr.high is None:
        return fmr
    share = rates.fmr.trials / (rates.fmr.trials + _unscored_impostors(rates))
    return Estimate(share * fmr.value, share * fmr.low, share * fmr.high)


def rise_checks(
    rule: Rule,
    ours: Evidence,
    baseline: Evidence,
    matches: Sequence[int],
    *,
    paired: bool,
    growths: Sequence[float] = (),
) -> Iterator[GateCheck]:
    """Judges a rule on a rise. `matches` has the index of the baseline's point for each of ours.

    `growths` are from `growths_of`, and are given where the two are meant to have the same pairs.
    """
    (kind,), system = rule.kinds, ours.system
    subsets = list(enumerate(system.group_counts, 1)) if rule.figure.startswith("group_") else [(0, None)]
    notes = [] if paired else [_INDEPENDENT]
    if ours.cautious or baseline.cautious:
        notes.append(CAUTIOUS)
    for index, (point, match) in enumerate(zip(system.operating_points, matches, strict=True)):
        if not subsets:
            yield unjudged(rule, system.name, Veto("not-measured", NO_GROUPS))
            continue
        if point.threshold is None or baseline.system.operating_points[match].threshold is None:
            yield unjudged(rule, system.name, vetoes.no_threshold(point))
            continue
        veto = ours.vetoes[index]
        if veto is None and (of_baseline := baseline.vetoes[match]):
            veto = Veto(of_baseline.cause, f"in the baseline, {of_baseline.reason}")
        # Both systems take every step that changes either of them.
        steps = [step for step in STEPS if step in ours.bounds[index] or step in baseline.bounds[match]]
        rises = {
            step: _rises(kind, ours.after(step, index), baseline.as_baseline(step, match), paired)
            for step in steps
            if step.bears_on(rule)
        }
        for subset, group in subsets:
            subject = Subject(system.name, point.target_fmr, point.threshold, group, point.target_fnmr)
            figures = {step: by_subset[subset] for step, by_subset in rises.items()}
            growth = growths[subset] if growths else 1
            if growth > 1:
                rate = getattr(ours.bounds[index][REPORTED], kind)[subset]
                figures[_EXTRA_PAIRS] = _raised(figures[REPORTED], (growth - 1) * (rate.value or 0))
            of_rows = vetoes.FEWER_ROWS if kind == "fmr" and growth < _SAME_TEST else None
            yield gate_check(rule, subject, figures, veto or of_rows, notes)


def growths_of(rule: Rule, ours: System, baseline: System, unscored: str | None) -> list[float]:
    """Gives how many pairs of the rule's kind we have for each of the baseline's: overall, and by group."""

    def pairs(rates: Rates) -> int:
        if rule.kinds != ("fmr",):
            return rates.rejection.trials
        return rates.fmr.trials + (0 if unscored == "non-match" else _unscored_impostors(rates))

    def by_subset(system: System) -> list[int]:
        point = min(system.operating_points, key=lambda each: each.threshold is None)
        return [pairs(point.overall), *(pairs(point.groups[name]) for name in ours.group_counts)]

    return [mine / max(theirs, 1) for mine, theirs in zip(by_subset(ours), by_subset(baseline), strict=True)]


def _unscored_impostors(rates: Rates) -> int:
    return rates.unscored - (rates.rejection.trials - rates.fnmr.trials)


def _raised(figure: Estimate, by: float) -> Estimate:
    value, low, high = (
        None if each is None else each + by for each in (figure.value, figure.low, figure.high)
    )
    return Estimate(value, low, high)


def _rises(kind: str, ours: Bounds, baseline: Bounds, paired: bool) -> Sequence[Estimate]:
    """Gives our rate minus the baseline's: overall, and then by group."""
    if paired and ours.point and baseline.point and same_people(ours.point, baseline.point):
        fmr, fnmr = rate_differences(ours.point, baseline.point, ONE_SIDED)
        return fmr if kind == "fmr" else fnmr
    return list(map(minus, getattr(ours, kind), getattr(baseline, kind)))
