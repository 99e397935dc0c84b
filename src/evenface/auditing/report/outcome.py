"""How an audit came out, and the checks that decided it. The exit code and every page read this."""

import math
from collections import Counter
from collections.abc import Sequence

from evenface.auditing.result import Audit, Gate, GateCheck, GateOutcome, is_at
from evenface.auditing.rules import RISES, rule_of
from evenface.core import words
from evenface.core.estimates import Finding
from evenface.metrics.results import OperatingPoint, System

WORST_FIRST: tuple[GateOutcome, ...] = ("fail", "insufficient-evidence", "pass")


def passed(audit: Audit) -> bool:
    """Whether the gate, if there is one, passed, and every certificate that was asked for is shown."""
    return (audit.gate is None or audit.gate.outcome == "pass") and not any(map(uncertified, audit.systems))


def rises_not_limited(audit: Audit, system: str | None = None) -> list[Finding]:
    """Lists the warnings that an error rose which no rule limits: for one system, or for all."""
    warnings = (each for each in audit.findings if each.code == "rise-not-limited")
    return [each for each in warnings if system in (None, each.fields["system"])]


def uncertified(system: System) -> list[OperatingPoint]:
    """Lists the operating points at which a system was to be certified, and could not be."""
    points = system.operating_points
    return [point for point in points if point.certificate is not None and not point.certificate.shown]


def checks_of(audit: Audit, system: str | None = None) -> list[GateCheck]:
    """Lists the gate's checks of one system, or of all, with the worst outcome first."""
    checks = () if audit.gate is None else audit.gate.checks
    own = (check for check in checks if system in (None, check.system))
    return sorted(own, key=lambda check: WORST_FIRST.index(check.outcome))


def checks_at(audit: Audit, system: System, point: OperatingPoint) -> list[GateCheck]:
    """Lists the checks that were judged at one of a system's operating points, worst outcome first."""
    return [check for check in checks_of(audit, system.name) if is_at(check, point)]


def is_on_a_rise(check: GateCheck) -> bool:
    return rule_of(check.rule).figure in RISES


def deciding_checks(checks: Sequence[GateCheck]) -> list[GateCheck]:
    """Keeps those of one rule's checks that have its worst outcome, with the worst figure first."""
    direction = 1 if rule_of(checks[0].rule).is_ceiling else -1

    def badness(check: GateCheck) -> float:
        known = [each for each in (check.value, check.low, check.high) if each is not None]
        return direction * known[0] if known else -math.inf

    deciding = (check for check in checks if check.outcome == checks[0].outcome)
    return sorted(deciding, key=badness, reverse=True)


def deciding_check(audit: Audit, system: System) -> GateCheck | None:
    """Picks the check that most surely keeps a system from passing, if any does.

    Among rules with the same outcome, one on a rise comes first: it is what a release is tested for.
    """
    unmet = [check for check in checks_of(audit, system.name) if check.outcome != "pass"]
    if not unmet:
        return None
    worst = [check for check in unmet if check.outcome == unmet[0].outcome]
    rule = next(filter(is_on_a_rise, worst), worst[0]).rule
    return deciding_checks([check for check in worst if check.rule == rule])[0]


def deciding_point(audit: Audit) -> int:
    """Gives the index of the operating point with the worst outcome. Among equals it is the leading one."""

    def rank(index: int) -> int:
        checks = [
            check for each in audit.systems for check in checks_at(audit, each, each.operating_points[index])
        ]
        return min((WORST_FIRST.index(check.outcome) for check in checks), default=WORST_FIRST.index("pass"))

    return min([audit.headline, *range(len(audit.systems[0].operating_points))], key=rank)


def gate_sentence(gate: Gate) -> str:
    """Says whether the gate passed, and how many checks had each outcome."""
    outcomes = Counter(check.outcome for check in gate.checks)
    checks = words.plural(len(gate.checks), "check")
    if gate.outcome == "pass":
        return f"Gate passed: {outcomes['pass']:,} of {checks} passed."
    lead = "Gate failed" if gate.outcome == "fail" else "Gate not passed, for lack of evidence"
    return (
        f"{lead}: of {checks}, {outcomes['fail']:,} failed, "
        f"{outcomes['insufficient-evidence']:,} lacked evidence and {outcomes['pass']:,} passed."
    )


def outcome_sentence(audit: Audit) -> str:
    """Says how the gate came out, and whether a missing certificate keeps the audit from passing."""
    if audit.gate is not None and (audit.gate.outcome != "pass" or passed(audit)):
        return gate_sentence(audit.gate)
    if passed(audit):
        return ""
    met = "every rule is met, but " if audit.gate is not None else ""
    return f"Not passed: {met}no threshold could be certified for a limit that was asked for."
