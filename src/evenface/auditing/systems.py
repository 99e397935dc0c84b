"""Each system of an audit: measured, then put to the gate."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from evenface.auditing.account import account_of
from evenface.auditing.across_groups import judged_across, why_uncertified
from evenface.auditing.attacks import AuditedAttacks, attack_checks
from evenface.auditing.certificates import certified_under_every_counting
from evenface.auditing.countings import Step
from evenface.auditing.gate import Judge, unjudged
from evenface.auditing.result import GateCheck
from evenface.auditing.rises import Evidence
from evenface.auditing.rules import ATTACKS, RISES, SEARCHES, WHOLE_SYSTEM, Preset, Rule
from evenface.auditing.suspects import Suspects
from evenface.auditing.thresholds import thresholds_by_system
from evenface.auditing.vetoes import GROUP_THRESHOLDS, Veto, accepts_at, no_threshold
from evenface.core.data import Attacks, Faces, ScoredPairs
from evenface.core.estimates import Estimate
from evenface.core.parallel import thread_map
from evenface.findings.auditing import threshold_beyond_scores, threshold_under_floor
from evenface.metrics.acquisition import Attempts
from evenface.metrics.certification import Certified
from evenface.metrics.conventions import Units
from evenface.metrics.error_kind import ErrorKind
from evenface.metrics.error_rates import ErrorRates, Point
from evenface.metrics.system import Measurement, measure
from evenface.metrics.thresholds import find_thresholds
from evenface.options.auditing import AuditOptions
from evenface.scoring.pair_list import PairList, Trials

_PAIRS_AT_ONCE = 4_000_000  # in all the systems that are measured side by side, which bounds memory


@dataclass(frozen=True, eq=False)
class AuditedSystem(Measurement):
    """A system's measurement and its checks, with what it takes to set it against a baseline.

    `people` are their ids, and `evidence` is kept only where there are rules on a rise. `veto` is why
    no rule can pass, if anything.
    """

    checks: tuple[GateCheck, ...]
    people: tuple[str, ...] | None = None
    evidence: Evidence | None = None
    veto: Veto | None = None
    genuine: ErrorKind | None = None  # the genuine pairs, if the auditor `keeps_genuine`
    # And then too, each group's FNMR at the first point under the gate's worst counting.
    at_worst: Mapping[str | None, tuple[Step, Estimate]] = field(default_factory=dict)


@dataclass(frozen=True)
class Auditor:
    """Measures and judges the systems of one audit.

    `veto` is given where something outside the scores keeps every rule from passing. `thresholds` has every
    system's deployed thresholds, and may be left out if there is only one system. `suspects` is by system
    too. `group_thresholds` says that a mitigation gives each group a threshold of its own.
    """

    options: AuditOptions
    rules: Sequence[Rule] = ()
    veto: Veto | None = None
    thresholds: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    suspects: Mapping[str, Suspects] = field(default_factory=dict)
    group_thresholds: bool = False
    keeps_genuine: bool = False
    fmr_veto: Veto | None = None  # stops only what rests on the false matches

    @property
    def systems(self) -> int:
        """How many systems share the verdict's chance of a false alarm."""
        return max(len(self.thresholds), 1)

    def thresholds_of(self, system: str) -> tuple[float, ...]:
        """Gives a system's deployed thresholds, in the input's units."""
        return (self.thresholds or thresholds_by_system(self.options.threshold, [system]))[system]

    def audit(
        self,
        name: str,
        trials: Trials,
        units: Units,
        attempts: Attempts | None = None,
        faces: Faces | None = None,
        attacks: Attacks | None = None,
    ) -> AuditedSystem:
        """Measures and judges one system. `faces` is given where all pairs of them were scored."""
        options, suspects = self.options, self.suspects.get(name, Suspects())
        trials = trials.rejecting_unscored() if options.unscored == "non-match" else trials
        error_rates = ErrorRates(trials, options.impostors)
        fitted, eer = find_thresholds(error_rates, options.targets)
        judge = Judge(name, error_rates, eer, options, units, suspects)
        deployed, of_presets = self.thresholds_of(name), self._preset_thresholds(judge, units)
        certified = self._certified(judge)
        measure_with = partial(
            measure,
            name,
            error_rates,
            options,
            units,
            fitted=fitted,
            eer=eer,
            given=deployed or tuple(of_presets.values()),
            systems=self.systems,
            attempts=attempts,
            faces=faces,
        )
        measured = measure_with(certified=certified)
        reasons = [why_uncertified(each) for each in measured.system.operating_points if each.certificate]
        if options.impostors == "within" and any(reasons):
            certified = [
                each.withheld("across-groups", reason) if reason else each
                for each, reason in zip(certified, reasons, strict=True)
            ]
            measured = measure_with(certified=certified)
        attacked = None
        if attacks is not None:
            attacked = AuditedAttacks.of(
                name, attacks, trials.genuine.scores, suspects.failures, units, options
            )
            measured = attacked.added_to(measured)
        at_given = measured.points[len(fitted) + len(options.fnmr) :]
        inside = self._checks(judge, measured, dict(zip(of_presets, at_given, strict=False)))
        checks = tuple(judged_across(inside, measured.system, options))
        for rule in (rule for rule in self.rules if rule.figure in ATTACKS):
            checks += tuple(attack_checks(rule, attacked, measured, judge, self.veto))
        findings = list(measured.findings)
        for threshold, point in zip(deployed, at_given, strict=False):
            if accepts := accepts_at(point):
                findings.append(threshold_beyond_scores(system=name, threshold=threshold, accepts=accepts))
            elif judge.under_floor(point):
                findings.append(threshold_under_floor(system=name, threshold=threshold))
        for each in certified:
            findings += each.findings(name)
        evidence = None
        if any(rule.figure in RISES for rule in self.rules):
            evidence = Evidence.of(measured.system, judge, measured.points, self.veto)
        people = trials.people.names if trials.people else None
        system = replace(measured.system, account=account_of(trials, suspects, options, faces))
        veto = (self.veto or judge.near_chance) if self.rules else None
        kept = error_rates.genuine if self.keeps_genuine else None
        at_worst = judge.refusals_at_worst(measured.points[0]) if self.keeps_genuine else {}
        return AuditedSystem(
            system, measured.points, tuple(findings), checks, people, evidence, veto, kept, at_worst
        )

    def audit_listed(
        self, scored: ScoredPairs, units: Sequence[Units], attempts: Sequence[Attempts | None] = ()
    ) -> list[AuditedSystem]:
        """Audits the systems on one list of pairs. Each has its own units, and attempts if it has faces."""
        pair_list = PairList(scored.pairs, self.options.seed, scored.systems[0].values)

        def audit_one(index: int) -> AuditedSystem:
            scores, own = scored.systems[index], units[index]
            trials = pair_list.trials(-scores.values if own.distance else scores.values)
            own_attempts = attempts[index] if attempts else None
            return self.audit(scores.name, trials, own, own_attempts, attacks=scores.attacks)

        return thread_map(audit_one, range(len(units)), _PAIRS_AT_ONCE // max(len(scored.pairs), 1))

    def _preset_thresholds(self, judge: Judge, units: Units) -> dict[Preset, float]:
        """Finds each preset's own threshold, where the user gave no operating point. It leads the report."""
        if self.options.has_points:
            return {}
        thresholds = {}
        for preset in dict.fromkeys(rule.preset for rule in self.rules if rule.preset):
            found = certified_under_every_counting(
                judge.countings, preset.fmr, in_every_group=preset.in_every_group
            )
            thresholds[preset] = units.to_input_units(found.threshold)
        return thresholds

    def _certified(self, judge: Judge) -> list[Certified]:
        """Certifies a threshold for each limit. What stops a rule from passing stops a certificate too."""
        certified = [certified_under_every_counting(judge.countings, fmr) for fmr in self.options.certify]
        if certified and (veto := self.veto or self.fmr_veto or judge.near_chance):
            return [each.withheld(*veto) for each in certified]
        return certified

    def _checks(
        self, judge: Judge, measured: Measurement, of_presets: Mapping[Preset, Point]
    ) -> Iterator[GateCheck]:
        """Judges each rule at every point that has a threshold, or at its preset's own point alone."""
        usable = [point for shown, point in measured.read() if shown.threshold is not None]
        lacking = dict.fromkeys(
            no_threshold(shown) for shown, _ in measured.read() if shown.threshold is None
        )
        for rule in self.rules:
            if rule.figure in (*RISES, *SEARCHES, *ATTACKS):  # these are not made from the pairs alone
                continue
            points = [of_presets[rule.preset]] if rule.preset and of_presets else usable
            of_preset = GROUP_THRESHOLDS if rule.preset and self.group_thresholds else None
            rests_on_fmr = rule.kinds != ("fnmr",) or any(point.target is not None for point in points)
            of_fmr = self.fmr_veto if rests_on_fmr else None
            yield from judge.checks(rule, points, self.veto or of_preset or of_fmr)
            if rule.figure not in WHOLE_SYSTEM:
                yield from (unjudged(rule, measured.system.name, why) for why in lacking)
