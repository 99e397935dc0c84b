"""Sets each method's run against the run with no mitigation."""

from dataclasses import replace

from evenface.comparison.evaluation import Evaluators, MethodAtTarget
from evenface.comparison.flips import nearest_flips
from evenface.comparison.recommendation import narrow_misses
from evenface.comparison.result import Change, Evidence, FlippedPair, Outcome, Performance, Target
from evenface.comparison.runs import MethodRun
from evenface.comparison.setup import Setup
from evenface.leakage.accuracy import critical_z, leak_change, leak_of, surely_falls, surely_rises
from evenface.leakage.attacks import Guesses
from evenface.metrics import support
from evenface.mitigate.methods import METHODS
from evenface.options.auditing import DEFAULT_TARGETS
from evenface.options.mitigation import CompareOptions


class Judge:
    """Measures the `original` run once, and then any other run against it.

    `tried` is the number of methods, for which the intervals behind the verdict are corrected.
    """

    def __init__(self, setup: Setup, original: MethodRun, options: CompareOptions, tried: int) -> None:
        self._setup, self._original, self._tried = setup, original, tried
        self._has_policy = options.has_policy
        self.target_fmrs = tuple(dict.fromkeys(options.fmr)) or DEFAULT_TARGETS
        self._evaluators = Evaluators(setup.protocol, self.target_fmrs, setup.seed)
        self._baseline = self._evaluators.measure(original.scores)
        self.headline = support.headline([each.within.shown for each in self._baseline], bool(options.fmr))
        self.folds = len(self._evaluators.within.pair_list.folds)

    def targets(self) -> tuple[Target, ...]:
        """Says of each target whether the data supports it, and what a threshold for each group gives."""
        return self._evaluators.within.targets(self._setup.cosines, self._baseline)

    def outcome(self, name: str, budget: float | None, run: MethodRun) -> Outcome:
        """Measures a run's error rates and leaks, and how they differ from the original's."""
        evaluators, original = self._evaluators, self._original
        method = METHODS.get(name)  # None for the baseline, and for the user's own
        adjusts_scores = method is not None and method.map is None
        measured = self._baseline if run is original else evaluators.measure(run.scores)
        # A method that adjusts scores is not attacked, since it leaks what the original does.
        guesses = original.guesses if adjusts_scores else run.guesses
        changed = {} if guesses is original.guesses else guesses
        before, after = self._baseline[self.headline], measured[self.headline]
        points = tuple(map(evaluators.performance, measured, self._baseline))
        det, group_det = evaluators.within.det_curves(after.within.margins)
        return Outcome(
            name=name,
            adjusts_scores=adjusts_scores,
            needs_groups=method is not None and method.needs_groups,
            operating_points=points,
            accuracy=evaluators.anyone.accuracy(run.scores) if self._setup.protocol.listed else None,
            leaks={attribute: leak_of(made) for attribute, made in guesses.items()},
            leak_changes={key: leak_change(made, original.guesses[key]) for key, made in changed.items()},
            examples=self._examples(before, after),
            evidence=None if run is original else self._evidence(after, points[self.headline], changed),
            budget=budget,
            holds_faces=None if method is None else method.holds_faces,
            det=det,
            group_det=group_det,
        )

    def _examples(self, before: MethodAtTarget, after: MethodAtTarget) -> tuple[FlippedPair, ...]:
        """Picks pairs whose decision changed. Two rows cannot name a transaction, so a policy has none."""
        if self._has_policy:
            return ()
        within = self._evaluators.within
        face_rows = self._setup.rows[self._setup.protocol.face_rows[within.chosen]]
        return nearest_flips(
            before.within.margins.array(), after.within.margins.array(), within.pairs, face_rows
        )

    def _evidence(self, after: MethodAtTarget, point: Performance, guesses: dict[str, Guesses]) -> Evidence:
        """Finds what the paired intervals show at the headline target, where `point` has the figures."""
        before, plain = self._baseline[self.headline], point.change
        assert plain is not None
        change = self._evaluators.change(after, before, critical_z(self._tried))
        hides = [
            attribute
            for attribute, made in guesses.items()
            if surely_falls(leak_change(made, self._original.guesses[attribute], self._tried))
        ]
        # This one is a warning, so it rests on plain 95% intervals, which raise it sooner.
        plain_rises = plain.group_fnmr
        worst_served = {each.within.shown.gaps["fnmr"].worst for each in (before, after)}
        was, now = self._evaluators.performance(before, before).refusals, point.refusals
        evidence = Evidence(
            evens_fmr=surely_falls(change.fmr_gini),
            most_cost=_most_cost(change, after),
            harmed_groups=tuple(group for group, rise in change.group_fnmr.items() if surely_rises(rise)),
            hides=tuple(hides),
            harms_worst_served=any(
                surely_rises(rise) for group, rise in plain_rises.items() if group in worst_served
            ),
            widens_fnmr_gap=was is not None and now is not None and now.wider_than(was),
        )
        return replace(evidence, just_missed=narrow_misses(evidence, plain))


def _most_cost(change: Change, after: MethodAtTarget) -> float | None:
    """Gives the upper limit of the rise in FNMR, within groups or over all impostors, if it is known."""
    # Thresholds that overshoot on new people would buy a low FNMR with false matches.
    if any((each.shown.overall.fmr.low or 0) > after.target for each in (after.within, after.anyone)):
        return None
    if change.fnmr.high is None or change.fnmr_all.high is None:
        return None
    return max(change.fnmr.high, change.fnmr_all.high)
