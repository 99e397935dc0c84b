"""The gate: a rule passes only if its one-sided 95% bound holds under every counting of the pairs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from evenface.auditing import vetoes
from evenface.auditing.countings import (
    BLAMED,
    JOINED,
    REPORTED,
    SAY_HOW_UNSCORED_COUNT,
    UNDER_FLOOR,
    UNGROUPED,
    UNSCORED,
    Counting,
    Step,
    countings,
)
from evenface.auditing.result import Gate, GateCheck, GateOutcome
from evenface.auditing.rules import GROUP_RATIOS, RATES, WHOLE_SYSTEM, Rule, refuse_if_certain, rule_of
from evenface.auditing.suspects import Suspects
from evenface.auditing.vetoes import Veto
from evenface.core.cached import cached_property
from evenface.core.estimates import Estimate
from evenface.metrics.accuracy import Accuracy, accuracy_over_folds
from evenface.metrics.conventions import Units
from evenface.metrics.disparity import MEASURES, disparities
from evenface.metrics.error_rates import ErrorRates, Point
from evenface.metrics.operating_point import subset_rates, times_overall
from evenface.metrics.thresholds import NO_EER, find_thresholds
from evenface.options.auditing import AuditOptions
from evenface.stats.intervals import ONE_SIDED, Intervals
from evenface.stats.rates import estimate, estimates
from evenface.stats.thresholds import equal_error

ByGroup = dict[str | None, Estimate]
_WORST_FIRST: tuple[GateOutcome, ...] = ("fail", "insufficient-evidence", "pass")

CAUTIOUS = (
    "the input names no people, so the bounds are widened in case pairs share them: add the columns person1 "
    "and person2, or give --independent-pairs if no two pairs share a person"
)
NO_GROUPS = "the input names no groups"
_LIMIT_INSIDE = "the limit lies between the bounds, so the true figure could be on either side of it"
# A preset counts unscored genuine pairs as rejected first, so for it the other way is the alternative.
_APART = UNSCORED._replace(caveat=f"if pairs with no score are left out: {SAY_HOW_UNSCORED_COUNT}")


class Subject(NamedTuple):
    """What a check is about. The fields are those of `GateCheck`."""

    system: str
    target_fmr: float | None = None
    threshold: float | None = None
    group: str | None = None
    target_fnmr: float | None = None


def gate_check(
    rule: Rule,
    subject: Subject,
    figures: Mapping[Step, Estimate],
    veto: Veto | None,
    notes: Sequence[str] = (),
) -> GateCheck:
    """Judges a rule on its figure and that figure's bounds, under each way of counting the pairs.

    The first way decides. If it passes, so must the others, and there must be no `veto`. The `notes` say why
    the bounds are wide, and are added to the reason where the bounds are what leaves the rule open.
    """

    def check(figure: Estimate, outcome: GateOutcome, cause: str | None = None, *reasons: str) -> GateCheck:
        return _check(rule, subject, figure, outcome, "; ".join(reasons) or None, cause)

    (_, first), *others = figures.items()
    outcome = _outcome(rule, first)
    if outcome == "fail":
        return check(first, outcome)
    if veto is not None:  # more data would not mend this, so it is told before any lack of data
        return check(first, "insufficient-evidence", *veto)
    if outcome == "insufficient-evidence":
        cause = "not-measured" if first.low is None and first.high is None else "too-little-data"
        return check(first, outcome, cause, first.reason or _LIMIT_INSIDE, *notes)
    for step, figure in others:
        outcome = _outcome(rule, figure)
        if outcome != "pass":
            verdict = "the rule fails" if outcome == "fail" else "the rule is not shown to hold"
            return check(figure, "insufficient-evidence", step.cause, f"{verdict} {step.caveat}", *notes)
    return check(first, "pass")


def _check(
    rule: Rule,
    subject: Subject,
    figure: Estimate,
    outcome: GateOutcome,
    reason: str | None,
    cause: str | None,
) -> GateCheck:
    """Puts a judgement together with what it is about."""
    bounds = figure.value, figure.low, figure.high
    where = subject.system, subject.target_fmr, subject.threshold, subject.group
    return GateCheck(rule.text, *where, *bounds, outcome, reason, cause, target_fnmr=subject.target_fnmr)


def _outcome(rule: Rule, figure: Estimate) -> GateOutcome:
    """Fails a rule that even the better bound breaks, and passes one that even the worse bound keeps."""
    worst, best = (figure.high, figure.low) if rule.is_ceiling else (figure.low, figure.high)
    if best is not None and not rule.holds(best):
        return "fail"
    return "pass" if worst is not None and rule.holds(worst) else "insufficient-evidence"


def unjudged(rule: Rule, system: str, why: Veto) -> GateCheck:
    """Makes the check of a rule that has no figure to be judged on."""
    nothing = Estimate(None, None, None)
    return _check(rule, Subject(system), nothing, "insufficient-evidence", why.reason, why.cause)


def gate_of(checks: Sequence[GateCheck]) -> Gate:
    """Gathers the checks into a gate, whose outcome is the worst of theirs."""
    return Gate(min((check.outcome for check in checks), key=_WORST_FIRST.index), tuple(checks))


class Judge:
    """Judges the gate's rules for one system, except those on a rise over a baseline.

    `reported` and `eer` are the error rates and equal error rates that the system's report is made from.
    """

    def __init__(
        self,
        name: str,
        reported: ErrorRates,
        eer: Intervals,
        options: AuditOptions,
        units: Units,
        suspects: Suspects | None = None,
    ) -> None:
        self._name, self._reported, self._eer = name, reported, eer
        self._options, self._units, self._suspects = options, units, suspects or Suspects()
        # Many rules need the same figures, so each is worked out once.
        self.counted, self._figures = cache(self._count), cache(self._read)
        self._accuracy = cache(self._measure_accuracy)

    @cached_property
    def countings(self) -> list[Counting]:
        """The ways in which this system's pairs are counted. The first is the report's."""
        return countings(self._reported, self._suspects, self._options)

    @cached_property
    def _worst(self) -> Counting:
        """The last counting that has all the steps before it."""
        return [each for each in self.countings if each.step.kept][-1]

    @cached_property
    def near_chance(self) -> Veto | None:
        """The veto on a system that hardly tells people apart, or None."""
        veto = vetoes.near_chance(self._reported, self._options)
        if veto is None and self._suspects.failures:  # a failure code could be all that tells them apart
            veto = vetoes.near_chance(self._worst.rates, self._options)
        return veto or (vetoes.AT_CHANCE if self._suspects.at_chance else None)

    def under_floor(self, point: Point) -> Veto | None:
        """Vetoes comparing rates at a threshold under the lowest score, where none of them is known."""
        if not (self._reported.trials.impostors.unscored.any() or self._suspects.failures):
            return None
        is_under = any(each.step is UNDER_FLOOR and point.threshold < each.below for each in self.countings)
        return vetoes.UNKNOWN_RATES if is_under else None

    def checks(self, rule: Rule, points: Sequence[Point], veto: Veto | None = None) -> Iterator[GateCheck]:
        """Gives a check for each of the points and groups that the rule is about."""
        self._refuse_if_certain(rule)
        veto = veto or self.near_chance or self._unfit_for(rule)
        if rule.figure in WHOLE_SYSTEM:
            # The figure needs no threshold, but a given one that decides nothing is still a mistake.
            for point in points:
                if point.threshold_range is None:
                    veto = veto or vetoes.idle_threshold(point)
            yield from self._checks_at(rule, Subject(self._name), None, veto)
            return
        for point in points:
            threshold = self._units.to_input_units(point.threshold)
            subject = Subject(self._name, point.target, threshold, target_fnmr=point.target_fnmr)
            of_floor = self.under_floor(point) if rule.compares_groups else None
            yield from self._checks_at(rule, subject, point, veto or vetoes.idle_threshold(point) or of_floor)

    def _checks_at(
        self, rule: Rule, subject: Subject, point: Point | None, veto: Veto | None
    ) -> Iterator[GateCheck]:
        """Gives the checks at one point: one for each group, or one in all."""
        by_step = self._under_each_counting(rule, point)
        notes = [CAUTIOUS] if self.countings[0].rates.trials.cautious else []
        for group in by_step[REPORTED]:
            figures = {step: by_group[group] for step, by_group in by_step.items()}
            yield gate_check(rule, subject._replace(group=group), figures, veto, notes)

    def _under_each_counting(self, rule: Rule, point: Point | None) -> dict[Step, ByGroup]:
        """Gives the rule's figures under each counting that bears on it."""
        threshold = np.finfo(float).max if point is None else point.threshold
        bearing = [each for each in self.countings if each.step.bears_on(rule) and threshold < each.below]
        rejecting = rule.preset is not None  # a preset always counts unscored genuine pairs as rejected
        by_step = {each.step: self._figure(rule, each, point, rejecting) for each in bearing}
        if rejecting and UNSCORED in by_step:
            by_step[_APART] = self._figure(rule, bearing[0], point, False)
        return by_step

    def refusals_at_worst(self, point: Point) -> dict[str | None, tuple[Step, Estimate]]:
        """Gives the counting and the figure that decide a limit on each group's FNMR, or the overall one.

        A figure with no upper bound, as where every pair is a copy, is the worst.
        """
        by_step = self._under_each_counting(
            rule_of("group_fnmr<=0" if self._reported.groups else "fnmr<=0"), point
        )
        return {
            group: max(
                ((step, own[group]) for step, own in by_step.items()),
                key=lambda each: (each[1].high or np.inf, each[1].value or 0),
            )
            for group in by_step[REPORTED]
        }

    def _unfit_for(self, rule: Rule) -> Veto | None:
        """Gives the veto on a rule whose figure, on this data, would not mean what it seems to."""
        rates = self._reported
        if rule.figure == "accuracy":
            return vetoes.trivial_accuracy(rule, self._accuracy(self.countings[0]).table)
        if rule.figure not in (*MEASURES, *GROUP_RATIOS, "rfw_ser", "rfw_std"):
            return None
        if len(rates.groups) < 2:
            return Veto("not-measured", "there are fewer than two groups to compare")
        if rule.figure in WHOLE_SYSTEM and any(each.step is BLAMED for each in self.countings):
            return Veto(
                BLAMED.cause, "some pairs have no group: give them one, or leave them out with --where"
            )
        kinds = {"fmr": rates.impostors, "fnmr": rates.genuine}
        if rule.figure not in GROUP_RATIOS and not all(kinds[kind].trials.all() for kind in rule.kinds):
            return Veto("not-measured", "some groups have no scored pairs, so the figure leaves them out")
        return None

    def _refuse_if_certain(self, rule: Rule) -> None:
        """Refuses a limit on a ratio that groups of these sizes could never go over."""
        trials = (self._reported.impostors if rule.kinds == ("fmr",) else self._reported.genuine).trials
        # Each ratio is highest when one group makes every error.
        if rule.preset is None and len(trials) > 2 and trials.all():
            if rule.figure in GROUP_RATIOS:
                refuse_if_certain(rule, trials[0] / trials[1:].min())
            elif rule.figure.endswith("max_mean"):
                refuse_if_certain(rule, len(trials) - 1)

    def _figure(self, rule: Rule, counting: Counting, point: Point | None, rejecting: bool) -> ByGroup:
        """Gives the rule's figure for each group, or under None if it is not by group."""
        if point is not None:
            figures = self._figures(counting, point, rejecting)
            return figures[rule.figure] or {None: Estimate(None, None, None, NO_GROUPS)}
        if rule.figure == "eer":
            return {None: self._equal_error(counting)}
        return {None: self._accuracy(counting).figures(ONE_SIDED, self._options.seed)[rule.figure]}

    def _measure_accuracy(self, counting: Counting) -> Accuracy:
        """Measures accuracy. Past the report's counting, the steps have said how unscored pairs count."""
        rejecting = counting.step is REPORTED and self._options.unscored != "apart"
        return accuracy_over_folds(counting.rates.trials, self._units, rejecting=rejecting)

    def _equal_error(self, counting: Counting) -> Estimate:
        rates = counting.rates
        if counting.step is not UNGROUPED or not rates.trials.all_pairs:
            eer = self._eer if rates is self._reported else find_thresholds(rates, ())[1]
            return estimates(eer, NO_EER, ONE_SIDED)[0]
        # These impostors' scores are not listed, but at any threshold the EER lies between the two rates.
        impostors, genuine = self._worst.rates.impostors, self._worst.rates.genuine
        if not impostors.trials[0] * genuine.trials[0]:
            return Estimate(None, None, None, NO_EER)
        threshold = equal_error(impostors.subset_scores[0], genuine.subset_scores[0])[2]
        (matches,) = rates.trials.impostors.count_errors([threshold])
        point = rates.read(threshold, matches, None)
        both = [point.fmr.intervals, point.fnmr.intervals]
        low, high = np.array([each.at(ONE_SIDED) for each in both])[:, :, 0].T
        return estimate(max(each.value[0] for each in both), low.min(), high.max())

    def _count(self, counting: Counting, point: Point) -> Point:
        return counting.at(point, self._reported)

    def _read(self, counting: Counting, reported: Point, rejecting: bool) -> dict[str, ByGroup]:
        """Gives every figure that a rule can name at a point, under one counting."""

        def count(counting: Counting) -> Point:
            point = self.counted(counting, reported)
            return replace(point, fnmr=point.rejection) if rejecting else point

        rates, point = counting.rates, count(counting)
        overall, *groups = subset_rates(rates, point, ONE_SIDED)
        figures: dict[str, ByGroup] = {}
        for rate in RATES:
            figures[rate] = {None: getattr(overall, rate)}
            figures[f"group_{rate}"] = {
                name: getattr(own, rate) for name, own in zip(rates.groups, groups, strict=True)
            }
        for figure, kind in zip(GROUP_RATIOS, (point.fmr, point.fnmr), strict=True):
            figures[figure] = dict(zip(rates.groups, times_overall(kind, ONE_SIDED), strict=True))
        fmr, fnmr = point.by_group()
        if counting.step is BLAMED:
            fmr, fnmr = map(_one_blamed, count(self._worst).by_group(), (fmr, fnmr))
        elif counting.step is JOINED:
            fmr, fnmr = map(_one_joined, count(self._worst).by_group(), (fmr, fnmr))
        disparity = disparities(fmr, fnmr, rates.groups, ONE_SIDED, self._options.seed)
        return figures | {name: {None: each} for name, each in disparity.items()}


def _one_blamed(plain: Intervals, blamed: Intervals) -> Intervals:
    """Gives the errors of no group to the one group in which they widen the gap most."""
    return _with_one(plain, blamed, int(np.nan_to_num(blamed.at(ONE_SIDED)[1]).argmax()))


def _one_joined(plain: Intervals, joined: Intervals) -> Intervals:
    """Gives all the pairs of no group to the group whose rate is then the lowest."""
    return _with_one(plain, joined, int(np.nan_to_num(joined.value, nan=1).argmin()))


def _with_one(plain: Intervals, other: Intervals, group: int) -> Intervals:
    """Takes one group's rate from the `other` rates."""
    chosen = np.arange(len(plain.value)) == group
    return replace(
        plain,
        value=np.where(chosen, other.value, plain.value),
        low=np.where(chosen[:, None], other.low, plain.low),
        high=np.where(chosen[:, None], other.high, plain.high),
    )
