"""The commands that follow `check`, `audit` and `plan`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import evenface
from evenface.api.carrying import blanks, carried, for_other_people, loses_nothing, under
from evenface.core.terms import terms_for
from evenface.options.auditing import (
    COUNTING,
    POINTS,
    AuditOptions,
    CheckOptions,
    CountingOptions,
    PlanOptions,
)
from evenface.options.diagnosis import DiagnoseOptions
from evenface.options.mitigation import USUAL_FMR, CompareOptions
from evenface.render.commands import Blank, Step

_USUAL_RISES = {"fmr": 0.001, "fnmr": 0.01}  # a tenth of a percentage point, and one: for the user to change
_POINTS = under(AuditOptions, POINTS)
# A suggestion may ask another question with these. It keeps every other option that decides a figure.
_QUESTION = (*_POINTS, "gate")


def after_check(result: "evenface.CheckResult", options: CheckOptions, out: Path | None) -> Step:
    """Audits the input. A threshold can be set only on impostor pairs, which may all cross the groups."""
    flags = carried(options, AuditOptions)
    for part in result.contents:
        if not part.overall.impostor_pairs:
            flags["threshold"] = Blank("THRESHOLD")
        elif part.groups and not any(counts.impostor_pairs for counts in part.groups.values()):
            flags["impostors"] = "all"
    return Step("audit it", "audit", options.inputs, flags | {"out": "audit"})


def after_audit(audit: "evenface.AuditResult", options: AuditOptions, out: Path | None) -> Step | None:
    """Gives the first suggestion that applies. The last is the same audit, in full."""
    if step := _meant_rules(audit, options) or _meant_threshold(audit, options):
        return step
    if audit.gate is not None and audit._passed():
        if step := _rules_on_what_rose(audit, options):
            return step
        purpose = "keep this in your CI, where it exits 3 unless it passes"
        return _again(purpose, options, {"out": out or "gate"})
    for suggest in (_plan, _rule_on_a_rise, _diagnose, _compare, _certify, _rule_on_fmr):
        if step := suggest(audit, options):
            return step
    return None if options.verbose else _again("see every figure and reason", options, {"verbose": True})


def _again(purpose: str, options: AuditOptions, changes: Mapping[str, Any]) -> Step:
    """Repeats the audit with some changes. An operating point among them replaces all the user's."""
    without = ["verbose", "config", "checkpoint"]  # what the config file held is among the options
    if not changes.keys().isdisjoint(_POINTS):
        without += _POINTS
    return Step(purpose, "audit", options.inputs, {**carried(options, AuditOptions, without), **changes})


def _meant_rules(audit: "evenface.AuditResult", options: AuditOptions) -> Step | None:
    """Suggests the rules that were probably meant, in place of those that are reversed or cannot pass."""
    meant: dict[str, str] = {}
    for doubt in (each.fields for each in audit.findings if each.code == "doubtful-rule"):
        comparison, limit = doubt["comparison"], doubt["limit"]
        meant[doubt["rule"]] = Blank(f"{comparison}LIMIT") if limit is None else f"{comparison}{limit}"
    gate = [meant.get(rule, rule) for rule in options.gate]
    return _again("audit with the rule that you probably meant", options, {"gate": gate}) if meant else None


def _meant_threshold(audit: "evenface.AuditResult", options: AuditOptions) -> Step | None:
    """Asks for another threshold in place of each one that is beyond the scores."""
    from evenface.auditing.report.lead import mistakes

    beyond = [each.fields["threshold"] for each in mistakes(audit) if "threshold" in each.fields]
    thresholds: list[object] = []
    for given in options.threshold:
        name, equals, number = str(given).rpartition("=")
        thresholds.append(Blank(f"{name}{equals}THRESHOLD") if float(number) in beyond else given)
    if not any(isinstance(each, Blank) for each in thresholds):
        return None
    points = {name: getattr(options, name) for name in _POINTS} | {"threshold": thresholds}
    return _again("give a threshold in the units of the scores", options, points)


def _rules_on_what_rose(audit: "evenface.AuditResult", options: AuditOptions) -> Step | None:
    """Suggests a rule on each error that rose over the baseline and that no rule limits."""
    from evenface.auditing.report.outcome import rises_not_limited

    rates = dict.fromkeys(each.fields["rate"] for each in rises_not_limited(audit))
    if not rates or not options.has_points or not _is_compared_everywhere(audit, options):
        return None
    gate = [*options.gate, *(_usual_rule(audit, rate) for rate in rates)]
    return _again("limit the errors that rose too, with a rule such as this", options, {"gate": gate})


def _plan(audit: "evenface.AuditResult", options: AuditOptions) -> Step | None:
    """Suggests a plan where more people would settle the whole gate."""
    if audit.gate is None or audit.gate.outcome != "insufficient-evidence":
        return None
    if options.has_policy or options.transaction is not None:  # which a plan refuses
        return None
    from evenface.auditing.planning.demands import leaves_room, more_data_would_settle
    from evenface.auditing.report.outcome import checks_at
    from evenface.auditing.result import is_at
    from evenface.auditing.rules import parse_rules

    unmet = [check for check in audit.gate.checks if check.outcome != "pass"]
    system = next(each for each in audit.systems if each.name == unmet[0].system)
    point = next((each for each in system.operating_points if is_at(unmet[0], each)), None)
    several_systems = len(audit.systems) > 1
    if point is None or not loses_nothing(options, PlanOptions, _QUESTION):
        return None
    if several_systems and (len(options.inputs) != 1 or _is_of_embeddings(audit)):  # --score picks no file
        return None
    checks = checks_at(audit, system, point)
    gate = [text for text in options.gate if more_data_would_settle(text, checks)]
    rules = parse_rules(gate, has_point=True)
    if not {check.rule for check in unmet} <= {rule.text for rule in rules}:
        return None
    if not leaves_room(rules, system, point, options.unscored):
        return None
    flags = carried(options, CountingOptions) | ({"score": system.name} if several_systems else {})
    flags |= {"threshold": point.threshold, "gate": gate}
    return Step("see how many people would settle it", "plan", options.inputs, flags)


def _rule_on_a_rise(audit: "evenface.AuditResult", options: AuditOptions) -> Step | None:
    """Suggests a first rule for a release."""
    if options.baseline is None or audit.gate is not None or not _is_compared_everywhere(audit, options):
        return None
    point = audit.systems[0].operating_points[audit.headline]
    changed: dict[str, Any] = {} if options.has_points else {"fmr": point.target_fmr}
    changed["gate"] = _usual_rule(audit, "fnmr")
    return _again("hold the release to a rule such as this", options, changed)


def _is_compared_everywhere(audit: "evenface.AuditResult", options: AuditOptions) -> bool:
    """Whether the baseline has every point at which a rule on a rise would be judged."""
    return all(
        changes.overall.fnmr.value is not None
        for difference in audit.differences
        for index, changes in enumerate(difference.operating_points)
        if options.has_points or index == audit.headline
    )


def _usual_rule(audit: "evenface.AuditResult", rate: str) -> str:
    """Writes a rule on the rise in "fmr" or "fnmr", for each group if there are any."""
    return f"{'group_' if audit.systems[0].group_counts else ''}{rate}_rise<={_USUAL_RISES[rate]:g}"


def _diagnose(audit: "evenface.AuditResult", options: AuditOptions) -> Step | None:
    """Suggests a diagnosis where one system's refusals differ, unless something else stopped a gate."""
    from evenface.auditing.report.outcome import checks_of
    from evenface.auditing.rules import rule_of

    system, embedded = audit.systems[0], _is_of_embeddings(audit)
    point = system.operating_points[audit.headline]
    if not ("fnmr" in point.gaps and point.gaps["fnmr"].beyond_chance) or len(audit.systems) > 1:
        return None
    unmet = [rule_of(check.rule) for check in checks_of(audit) if check.outcome != "pass"]
    if unmet and not any("fnmr" in rule.kinds for rule in unmet):
        return None
    if not (embedded or system.counts.people) or not loses_nothing(options, DiagnoseOptions, _QUESTION):
        return None
    if point.target_fmr is not None:
        at: dict[str, float | None] = {"fmr": point.target_fmr}
    elif not (embedded and options.has_policy):
        at = {"threshold": point.threshold}
    elif point.overall.fmr.value:  # a diagnosis takes a threshold for that of one photo and one try
        at = {"fmr": float(f"{point.overall.fmr.value:.3g}")}
    else:
        return None
    flags = carried(options, DiagnoseOptions, (*_QUESTION, "names", "photos")) | at | {"out": "why"}
    return Step("see what the refusals are linked to, and what would help", "diagnose", options.inputs, flags)


def _compare(audit: "evenface.AuditResult", options: AuditOptions) -> Step | None:
    """Suggests mitigating one system's own embeddings, where they have a gap in FMR."""
    point = audit.systems[0].operating_points[audit.headline]
    if not ("fmr" in point.gaps and point.gaps["fmr"].beyond_chance):
        return None
    alone = _is_of_embeddings(audit) and len(audit.systems) == 1
    if not alone or not loses_nothing(options, CompareOptions, _QUESTION):
        return None
    flags = carried(options, CompareOptions, _QUESTION)
    flags |= {"fmr": point.target_fmr or point.certified_fmr, "out": "fixes"}
    return Step("find a mitigation that narrows the gap", "compare", options.inputs, flags)


def _certify(audit: "evenface.AuditResult", options: AuditOptions) -> Step | None:
    """Suggests a certified threshold in place of a target. A saved baseline would lack that point."""
    point = audit.systems[0].operating_points[audit.headline]
    saved_baseline = any(file.role == "baseline" for file in audit.provenance.inputs)
    if point.target_fmr is None or options.certify or saved_baseline or not _threshold_could_help(audit):
        return None
    rate = terms_for(point.transactions).fmr
    whose = f"every group's {rate}" if point.groups else f"the {rate}"
    purpose = f"find a threshold at which {whose} is shown to meet the target"
    return _again(purpose, options, {"certify": point.target_fmr})


def _threshold_could_help(audit: "evenface.AuditResult") -> bool:
    """Whether there is no gate, or one that a rule on false matches stopped, and not a fault in the data."""
    from evenface.auditing.report.outcome import checks_of
    from evenface.auditing.rules import RISES, rule_of

    unmet = [check for check in checks_of(audit) if check.outcome != "pass"]
    if any(check.cause not in (None, "too-little-data") for check in unmet):
        return False
    rules = [rule_of(check.rule) for check in unmet]
    return not rules or any(rule.kinds == ("fmr",) and rule.figure not in RISES for rule in rules)


def _rule_on_fmr(audit: "evenface.AuditResult", options: AuditOptions) -> Step | None:
    """Suggests a first rule, at the thresholds that the audit leads with."""
    points = {system.name: system.operating_points[audit.headline] for system in audit.systems}
    thresholds = {name: point.threshold for name, point in points.items()}
    if audit.gate is not None or options.baseline is not None or None in thresholds.values():
        return None
    point = points[audit.systems[0].name]
    own = [f"{name}={threshold}" for name, threshold in thresholds.items()]
    rate = terms_for(point.transactions).fmr
    figure, whose = ("group_fmr", f"every group's {rate}") if point.groups else ("fmr", f"the {rate}")
    changes = {
        "threshold": own if len(set(thresholds.values())) > 1 else point.threshold,
        "gate": f"{figure}<={point.certified_fmr or point.target_fmr or USUAL_FMR:g}",
    }
    return _again(f"hold {whose} to a rule such as this, in each release", options, changes)


def _is_of_embeddings(result: "evenface.AuditResult | evenface.PlanResult") -> bool:
    return any(file.role == "embeddings" for file in result.provenance.inputs)


def after_plan(plan: "evenface.PlanResult", options: PlanOptions, out: Path | None) -> Step:
    """Gives the audit that the plan is for. It reads its input as the pilot was read, or is of the list."""
    from evenface.auditing.planning.report import LIST_FILE

    threshold = Blank("THRESHOLD") if plan.threshold is None else plan.threshold
    question = {"threshold": threshold, "gate": options.gate, "out": "audit"}
    flags = carried(options, CountingOptions)
    if plan.pairs_to_send:
        # The list has columns of its own, so what remains is how its scores are read and counted.
        kept = ("distance", "no_score", "not_null", *under(CountingOptions, COUNTING))
        flags = {name: value for name, value in flags.items() if name in kept}
        purpose = "fill the list's score column and audit it"
        purpose = purpose if out else f"run this again with -o plan, {purpose}"
        return Step(purpose, "audit", (Path(out or "plan", LIST_FILE),), flags | question)
    has_pilot = bool(options.inputs or options.genuine)
    if has_pilot:
        flags = for_other_people(flags, options)
    embedded = _is_of_embeddings(plan) or (options.faces is not None and not has_pilot)
    inputs = blanks("TEST", options.inputs if has_pilot else "one", ".npy" if embedded else ".csv")
    return Step("audit the test", "audit", inputs, flags | question)
