"""The command that follows an audit, with the same input read the same way."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evenface.auditing.options import AuditOptions
from evenface.auditing.planning.demands import refuse_unplannable
from evenface.auditing.report.view import FMR, established, headline_points
from evenface.auditing.result import Audit, GateCheck
from evenface.auditing.rules import Rule, parse_rules
from evenface.core.errors import InputError
from evenface.read.options import ReadOptions
from evenface.render.commands import TABLE_OPTIONS, Step, changed

_JUDGING = ("fmr", "threshold", "certify", "gate", "baseline")
_READING = tuple(ReadOptions.__dataclass_fields__)
_USUAL_FMR = 0.001


def next_step(audit: Audit, options: AuditOptions, out: Path | None) -> Step:
    """`out` is where this audit was saved."""
    given = _without(changed(options), "inputs", "verbose")
    points = headline_points(audit)
    point, unjudged = points[0], _without(given, *_JUDGING)

    def again(purpose: str, flags: Mapping[str, Any]) -> Step:
        return Step(purpose, "audit", options.inputs, flags)

    if audit.gate and audit.gate.outcome == "pass":
        return again(
            "keep this in your CI, where it exits 3 unless it passes", given | {"out": out or "gate"}
        )
    if step := _planning(audit, options):
        return step
    if established(point, FMR) and _could_mitigate(audit, given):
        flags = changed(options, (*TABLE_OPTIONS, "rename")) | {"fmr": point.target_fmr, "out": "fixes"}
        return Step("find a mitigation that narrows the gap", "compare", options.inputs, flags)
    whose = "every group's FMR" if point.groups else "the FMR"
    unmet = [check.rule for check in audit.gate.checks if check.outcome != "pass"] if audit.gate else []
    helps = not unmet or any("fmr" in rule and "_rise" not in rule for rule in unmet)
    if point.target_fmr is not None and helps and not options.certify:
        purpose = f"find a threshold at which {whose} is shown to meet the target"
        return again(purpose, unjudged | {"certify": point.target_fmr})
    if audit.gate or any(
        each.threshold is None or (each.certificate and not each.certificate.shown) for each in points
    ):
        return again("see every figure and reason", given | {"verbose": True})
    thresholds = [
        f"{system.name}={each.threshold}" for system, each in zip(audit.systems, points, strict=True)
    ]
    same = len({each.threshold for each in points}) == 1
    rule = f"{'group_' * bool(point.groups)}fmr<={point.certified_fmr or point.target_fmr or _USUAL_FMR:g}"
    flags = unjudged | {"threshold": point.threshold if same else thresholds, "gate": rule}
    return again(f"hold {whose} to a rule such as this, in each release", flags)


def _planning(audit: Audit, options: AuditOptions) -> Step | None:
    """Where more people would settle it: the figures meet the rules, and only their bounds do not."""
    if audit.gate is None or audit.gate.outcome != "insufficient-evidence":
        return None
    first = next(check for check in audit.gate.checks if check.outcome != "pass")
    own = [
        check
        for check in audit.gate.checks
        if (check.system, check.threshold) == (first.system, first.threshold)
    ]

    def hopeful(gate: str) -> bool:
        rules = {rule.text: rule for rule in parse_rules([gate], has_point=True)}
        try:
            refuse_unplannable(list(rules.values()))
        except InputError:
            return False
        checks = [(rules[check.rule], check) for check in own if check.rule in rules]
        return any(_wants_data(rule, check) for rule, check in checks) and all(
            check.value is not None and rule.holds(check.value) for rule, check in checks
        )

    gates, several = list(filter(hopeful, options.gate)), len(audit.systems) > 1
    if not gates or (several and len(options.inputs) != 1):
        return None
    flags = _without(
        changed(options, (*_READING, "impostors", "unscored", "mitigation", "normalise")), "adjust"
    )
    flags |= {"score": first.system} if several else {}
    flags |= {"threshold": first.threshold, "gate": gates}
    return Step("see how many people would settle it", "plan", options.inputs, flags)


def _wants_data(rule: Rule, check: GateCheck) -> bool:
    """A check whose bound does meet its rule was held back for another reason, which it gives."""
    bound = check.high if rule.is_ceiling else check.low
    return bound is None or not rule.holds(bound)


def _without(options: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in names}


def _could_mitigate(audit: Audit, given: Mapping[str, Any]) -> bool:
    """One system's own embeddings, read with options that `compare` has too."""
    embedded = any(file.role == "embeddings" for file in audit.provenance.inputs)
    reading = {*given} & {*_READING, "mitigation"}
    return embedded and len(audit.systems) == 1 and reading <= {*TABLE_OPTIONS}
