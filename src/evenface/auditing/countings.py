"""The ways of counting a system's pairs under which every rule must hold.

The first is as the report counts them. Each of the others takes the pairs that were set aside for one reason,
and counts them in the way that is worst for a rule. So a few such pairs cost a good system nothing, and many
keep it from passing, whatever made them many. docs/gate.md has the table.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from evenface.auditing.rules import GROUP_RATIOS, Rule
from evenface.auditing.suspects import Suspects
from evenface.core.arrays import Floats
from evenface.metrics.disparity import MEASURES
from evenface.metrics.error_rates import ErrorRates, Errors, Point
from evenface.options.auditing import AuditOptions
from evenface.scoring.explicit import ExplicitScores
from evenface.scoring.pair_list import Trials
from evenface.stats.intervals import Intervals, ratio

Change = Callable[[ExplicitScores], ExplicitScores]

# A service's floor lies a little under its lowest score. A threshold is taken to be at the floor if it is no
# farther under than the lowest few scores are spread, and than this share of all the scores' range.
_LOWEST_SCORES, _FLOOR_SHARE = 10, 0.1
_ALWAYS_MATCHES = float(np.finfo(np.float32).max)


class Step(NamedTuple):
    """One reason for which pairs are set aside, and the rules that it bears on.

    `caveat` ends the reason of a rule that does not hold this way. A step that is `kept` is part of all later
    ones, and the others are alternatives.
    """

    cause: str
    caveat: str
    scope: Literal["all", "comparisons", "overall", "groups", "gaps", "rates"] = "all"
    kept: bool = False

    def bears_on(self, rule: Rule) -> bool:
        compares = rule.compares_groups
        by_group = compares or rule.figure.startswith("group_")
        return {
            "all": True,
            "comparisons": compares or rule.figure.endswith("rise") or not rule.is_ceiling,
            "overall": not by_group or rule.figure in GROUP_RATIOS,
            "groups": by_group,
            "gaps": rule.figure in MEASURES,
            "rates": rule.kinds == ("fmr",) and not compares,
        }[self.scope]


SAY_HOW_UNSCORED_COUNT = "say how they count, with --unscored non-match or --unscored apart"
_GIVE_GROUPS = "give them a group, or leave them out with --where"
_MAY_BE_FAILURES = (
    "if the unusual score that the findings name means a failed comparison: if it does, name it with "
    "--no-score"
)
REPORTED = Step("reported", "", kept=True)
BLANK_IMPOSTORS = Step(
    "unscored", f"if impostor pairs with no score count as refused: {SAY_HOW_UNSCORED_COUNT}", "comparisons"
)
FAILURES_APART = Step("failure-code", _MAY_BE_FAILURES, "comparisons")
UNSCORED = Step(
    "unscored", f"if genuine pairs with no score count as refused: {SAY_HOW_UNSCORED_COUNT}", kept=True
)
COPIES = Step(
    "copies",
    "if repeated pairs, and pairs of a photo with itself or a near copy, are left out: use separate photos",
    kept=True,
)
FAILURES = Step("failure-code", _MAY_BE_FAILURES, kept=True)
MISSING_PAIRS = Step(
    "missing",
    "if the genuine pairs that only the baseline has count as refused: add them, or give --different-rows if "
    "this is another test",
    kept=True,
)
TOO_FEW_PHOTOS = Step(
    "too-few-photos",
    "if the people who have too few photos for the policy count as refused: add photos, or give "
    "--enough-photos-only to leave them out",
    kept=True,
)
UNDER_FLOOR = Step(
    "under-floor",
    "if impostor pairs with no score count as accepted, as they may be at a threshold looser than every "
    "score: test at a threshold inside the range of the scores",
)
UNGROUPED = Step("no-group", f"if the pairs with no group are counted too: {_GIVE_GROUPS}", "overall")
BLAMED = Step(
    "no-group", f"if the errors among pairs with no group count against one group: {_GIVE_GROUPS}", "groups"
)
JOINED = Step(
    "no-group", f"if the pairs with no group join the group with the lowest rate: {_GIVE_GROUPS}", "gaps"
)
ACROSS = Step(
    "across-groups",
    "if impostor pairs from two different groups are counted too: --impostors all shows that rate",
    "rates",
)
STEPS = (
    REPORTED,
    BLANK_IMPOSTORS,
    FAILURES_APART,
    UNSCORED,
    COPIES,
    FAILURES,
    MISSING_PAIRS,
    TOO_FEW_PHOTOS,
    UNDER_FLOOR,
    UNGROUPED,
    BLAMED,
    JOINED,
    ACROSS,
)


@dataclass(frozen=True, eq=False)
class Counting:
    """A system's error rates after one step. It holds only at thresholds under `below`."""

    step: Step
    rates: ErrorRates
    below: float = np.inf

    def at(self, point: Point, reported: ErrorRates) -> Point:
        """Counts a point of the `reported` rates again, at the same threshold."""
        if self.rates is reported:
            return point
        impostors, matches = self.rates.trials.impostors, point.false_matches
        if impostors is not reported.trials.impostors:
            (matches,) = impostors.count_errors([point.threshold])
        if self.step is REPORTED:  # only the bounds differ
            return self.rates.read(point.threshold, matches, point.target, point.target_fnmr)
        # The threshold was not fitted to these pairs, so its uncertainty is taken over from the report.
        own = self.rates.read(point.threshold, matches, None)
        return replace(
            point,
            fmr=_as_uncertain(own.fmr, point.fmr),
            fnmr=_as_uncertain(own.fnmr, point.fnmr),
            rejection=_as_uncertain(own.rejection, point.rejection),
        )


def countings(reported: ErrorRates, suspects: Suspects, options: AuditOptions) -> list[Counting]:
    """Lists the countings that differ for this system, in the order of `STEPS`."""
    trials, first = reported.trials, reported
    if trials.people is None and not options.independent_pairs:
        trials = replace(trials, cautious=True)
        first = ErrorRates(trials, options.impostors)
    found = [Counting(REPORTED, first)]
    if options.unscored is None and trials.impostors.unscored.any():
        as_trials = replace(trials, impostors=trials.impostors.rejecting_unscored())
        found.append(Counting(BLANK_IMPOSTORS, ErrorRates(as_trials, options.impostors)))
    if options.unscored is None and suspects.failures:
        apart = _changed(trials, _without_scores(suspects.failures, "apart"))
        found.append(Counting(FAILURES_APART, ErrorRates(apart, options.impostors)))
    for step, trials in _changed_trials(first.trials, suspects, options):  # the last is kept for what follows
        found.append(Counting(step, ErrorRates(trials, options.impostors)))
    if isinstance(trials.impostors, ExplicitScores) and trials.impostors.unscored.any():
        matching = replace(trials, impostors=_unscored_as(_ALWAYS_MATCHES)(trials.impostors))
        found.append(Counting(UNDER_FLOOR, ErrorRates(matching, options.impostors), _floor(trials)))
    return found + list(_regrouped(trials, first, options))


def _changed_trials(
    trials: Trials, suspects: Suspects, options: AuditOptions
) -> Iterator[tuple[Step, Trials]]:
    """Changes the trials step by step, and yields them after each step that has any pairs."""
    if trials.rejecting:
        trials = _changed(trials, ExplicitScores.rejecting_unscored)  # those for accuracy too
    elif options.unscored is None and (trials.genuine.unscored.any() or trials.impostors.unscored.any()):
        trials = _changed(trials, lambda listed: listed.rejecting_unscored() if listed.genuine else listed)
        trials = replace(trials, rejecting=bool(trials.genuine.unscored.any()))
        yield UNSCORED, trials
    if any(suspects.copies(listed).any() for listed in listed_kinds(trials)):
        trials = _changed(trials, lambda listed: listed.take(np.flatnonzero(~suspects.copies(listed))))
        yield COPIES, trials
    if suspects.failures:
        trials = _changed(trials, _without_scores(suspects.failures, options.unscored))
        yield FAILURES, trials
    if len(stand_ins := suspects.stand_ins(trials.genuine)):
        trials = _with_refused(trials, stand_ins)
        yield MISSING_PAIRS, trials
    if not options.enough_photos_only and len(stand_ins := suspects.stand_ins_for_short(trials.genuine)):
        trials = _with_refused(trials, stand_ins)
        yield TOO_FEW_PHOTOS, trials


def listed_kinds(trials: Trials) -> list[ExplicitScores]:
    """Gives the genuine pairs, and the impostor pairs if they are listed."""
    return [each for each in (trials.genuine, trials.impostors) if isinstance(each, ExplicitScores)]


def _changed(trials: Trials, change: Change) -> Trials:
    """Applies a change to all the pairs that are listed, those for accuracy included."""
    protocol, impostors = trials.protocol, trials.impostors
    return replace(
        trials,
        impostors=change(impostors) if isinstance(impostors, ExplicitScores) else impostors,
        genuine=change(trials.genuine),
        protocol=replace(protocol, impostors=change(protocol.impostors), genuine=change(protocol.genuine)),
    )


def _without_scores(failures: tuple[float, ...], unscored: str | None) -> Change:
    """Counts the pairs with these scores as the gate counts those that have none."""

    def change(listed: ExplicitScores) -> ExplicitScores:
        is_trial = unscored == "non-match" or (unscored is None and listed.genuine)
        failed = np.isin(listed.scores, failures)
        return ExplicitScores(
            listed.indexed, np.where(failed, -np.inf if is_trial else np.nan, listed.scores)
        )

    return change


def _unscored_as(score: float) -> Change:
    return lambda listed: ExplicitScores(
        listed.indexed, np.where(listed.scores > -np.inf, listed.scores, score)
    )


def _with_refused(trials: Trials, stand_ins: np.ndarray) -> Trials:
    """Adds a refused genuine pair like each of the `stand_ins`."""
    own = trials.genuine.scores
    indexed = trials.genuine.take(np.concatenate([np.arange(len(own)), stand_ins])).indexed
    genuine = ExplicitScores(indexed, np.concatenate([own, np.full(len(stand_ins), -np.inf)]))
    protocol = trials.protocol if trials.all_pairs else replace(trials.protocol, genuine=genuine)
    return replace(trials, genuine=genuine, protocol=protocol)


def _floor(trials: Trials) -> float:
    """Estimates the lowest score that the system would have given."""
    scores = np.concatenate([listed.scores for listed in listed_kinds(trials)])
    scores = np.unique(scores[scores > -np.inf])
    if not len(scores):
        return np.inf
    return float(scores[0] - min(np.ptp(scores[:_LOWEST_SCORES]), _FLOOR_SHARE * np.ptp(scores)))


def _regrouped(trials: Trials, reported: ErrorRates, options: AuditOptions) -> Iterator[Counting]:
    """Counts the pairs that their groups, or their lack of one, keep out of a rate."""
    groups = len(trials.groups)
    group_pairs = np.concatenate(
        [kind.person_index.group_pairs for kind in (trials.impostors, trials.genuine)]
    )
    if groups and (group_pairs == groups).any():
        for step, ungrouped in ((UNGROUPED, "overall"), (BLAMED, "blamed"), (JOINED, "joined")):
            rates = ErrorRates(trials, options.impostors, ungrouped=ungrouped)
            if trials.all_pairs:  # only the pairs that are reported have scores listed to learn this from
                rates.impostors.dependence = reported.impostors.dependence
            yield Counting(step, rates)
    first, second = trials.impostors.person_index.group_pairs.T
    across = (first != second) & (first < groups) & (second < groups)
    if options.impostors == "within" and across.any() and not trials.all_pairs:
        yield Counting(ACROSS, ErrorRates(trials, "all"))


def _as_uncertain(own: Errors, reported: Errors) -> Errors:
    """Widens limits by as many errors as the fitting of the threshold added to the reported ones."""
    fixed, scale = reported.fixed.intervals, ratio(reported.fixed.trials, own.fixed.trials, 0.0)[:, None]

    def widened(limits: Intervals, fitted: Intervals) -> Intervals:
        down: Floats = np.fmax(fixed.low - fitted.low, 0) * scale
        up: Floats = np.fmax(fitted.high - fixed.high, 0) * np.maximum(scale, 1)
        return replace(limits, low=np.maximum(limits.low - down, 0), high=np.minimum(limits.high + up, 1))

    return replace(
        own,
        intervals=widened(own.intervals, reported.intervals),
        relative=widened(own.relative, reported.relative),
    )
