"""A gate's outcome: each rule in words, and each check."""

from collections.abc import Sequence

from evenface.auditing.report.outcome import (
    WORST_FIRST,
    checks_of,
    deciding_checks,
    is_on_a_rise,
    outcome_sentence,
    passed,
    rises_not_limited,
)
from evenface.auditing.report.view import point_name, terms_at, terms_in
from evenface.auditing.result import Audit, GateCheck, GateOutcome
from evenface.auditing.rules import rule_of
from evenface.core import words
from evenface.core.estimates import Estimate
from evenface.core.terms import Terms
from evenface.render.document import Callout, Cell, Table, Tone

_OUTCOMES: dict[GateOutcome, tuple[str, Tone]] = {
    "fail": ("fail", "bad"),
    "insufficient-evidence": ("lacks evidence", "unsure"),
    "pass": ("pass", "good"),
}
_HOW = (
    "Each figure has a lower and an upper bound (one-sided, 95% confidence). A rule passes if even the "
    "worse bound meets its limit, and fails if even the better bound does not. Otherwise it lacks evidence."
)
_SIGNS = {"<=": "at most", "<": "below", ">=": "at least", ">": "above"}
_RATES = {
    "fmr": "{terms.false_match} rate",
    "fnmr": "{terms.false_non_match} rate",
    "tpr": "share of genuine attempts accepted",
    "rejection": "share of genuine attempts refused or not scored",
    "fpir": "share of strangers named by a search",
    "iapar": "share of attacks accepted",
}
# What a rule's figure is and how it is written. A figure that has no line here is left as the rule has it.
_FIGURES: dict[str, tuple[str, words.Format]] = {
    "eer": ("{} equal error rate", words.percent),
    "accuracy": ("{} accuracy", words.percent),
    **{key: (f"{{}} {rate}", words.percent) for key, rate in _RATES.items()},
    **{
        f"{key}_{measure}": (text.replace("RATE", _RATES[key]), show)
        for key in ("fmr", "fnmr")
        for measure, text, show in (
            ("ratio", "{} RATE divided by the overall rate", words.times),
            ("max_min", "Highest group's RATE divided by the lowest group's", words.times),
            ("max_mean", "Highest group's RATE divided by the groups' mean", words.times),
            ("rise", "{} rise in the RATE", words.points),
        )
    },
}


def gate_callout(audit: Audit) -> Callout | None:
    """States the audit's outcome, in its colour, if it has a gate or lacks a certificate."""
    sentence = outcome_sentence(audit)
    return Callout([sentence], outcome_tone(audit)) if sentence else None


def outcome_tone(audit: Audit) -> Tone:
    """Gives the colour of the audit's outcome. It is that of a pass only where the command exits 0."""
    if passed(audit):
        if audit.gate is None:
            return ""
        return "unsure" if rises_not_limited(audit) else "good"
    return "bad" if audit.gate is not None and audit.gate.outcome == "fail" else "unsure"


def gate_in_words(audit: Audit) -> Callout | None:
    """States the audit's outcome, and what the rules that decided it ask for."""
    if audit.gate is None:
        return gate_callout(audit)
    outcome = audit.gate.outcome
    rules = dict.fromkeys(check.rule for check in audit.gate.checks if check.outcome == outcome)
    asked = [f"“{rule_in_words(rule, terms_in(audit)) or rule}”" for rule in rules]
    verb = {"fail": "Not met", "insufficient-evidence": "Not shown to be met", "pass": "Met"}[outcome]
    told = (
        f"The gate is the set of rules that the system had to meet in this test. {verb}: "
        f"{words.listing(asked, 4)}."
    )
    return Callout([outcome_sentence(audit), told], outcome_tone(audit))


def rank(audit: Audit, system: str) -> int:
    """Ranks a system by its worst outcome at the gate. The lower the rank, the worse it fares."""
    checks = checks_of(audit, system)
    return WORST_FIRST.index(checks[0].outcome) if checks else len(WORST_FIRST)


def checks_by_rule(audit: Audit) -> list[list[GateCheck]]:
    """Lists each rule's checks. Both the rules and their checks are in the order of their outcomes."""
    by_rule: dict[str, list[GateCheck]] = {}
    for check in checks_of(audit):
        by_rule.setdefault(check.rule, []).append(check)
    return list(by_rule.values())


def figure_of(check: GateCheck) -> tuple[str, str]:
    """Writes a check's figure and its bounds, in the format that the tables have for that figure.

    The bounds take the place of a figure that is undefined.
    """
    figure = Estimate(check.value, check.low, check.high)
    _, show = _FIGURES.get(rule_of(check.rule).figure.removeprefix("group_"), ("", words.number))
    unit = " points" if is_on_a_rise(check) else ""
    bounds = words.interval(figure, show)
    if check.value is None:
        return f"{bounds}{unit}" if bounds else words.NOT_MEASURED, ""
    return f"{show(check.value)}{unit}", bounds


def rules_in_brief(audit: Audit, most_rows: int) -> tuple[Table | None, str]:
    """Gives a row for each rule, worst outcome first, and a paragraph that lists any further ones."""
    rules = checks_by_rule(audit)
    rest = [
        f"{words.capitalised(name)}: {'; '.join(named)}."
        for outcome, (name, _) in _OUTCOMES.items()
        if (named := [checks[0].rule for checks in rules[most_rows:] if checks[0].outcome == outcome])
    ]
    rows = [_rule_row(checks, len(audit.systems) > 1) for checks in rules[:most_rows]]
    table = Table("Each rule's outcome", ["Rule", "Outcome", "Worst result"], rows, _HOW, text_columns=3)
    return table if rows else None, " ".join(rest)


def _rule_row(checks: Sequence[GateCheck], name_systems: bool) -> list[Cell]:
    """Makes one rule's row from its checks, which have the worst outcome first."""
    meaning = rule_in_words(checks[0].rule, terms_at(checks[0]))
    deciding = deciding_checks(checks)
    worst = deciding[0]
    outcome, tone = _OUTCOMES[worst.outcome]
    groups = {check.group for check in deciding if check.group}
    whom = f"in {words.plural(len(groups), 'group')}" if groups else ""
    if name_systems:
        whom = _by_system(checks)
    value, bounds = figure_of(worst)
    detail = "; ".join(
        filter(None, [bounds and f"bounds {bounds}", _where(worst, name_systems), worst.reason])
    )
    return [
        Cell(meaning or worst.rule, (worst.rule,) if meaning else ()),
        Cell(outcome, (whom,) if whom else (), tone),
        Cell(value, (detail,) if detail else ()),
    ]


def _by_system(checks: Sequence[GateCheck]) -> str:
    """Says which systems had each outcome, to follow the worst one: "for a and b; pass for c"."""
    worst = {check.system: check.outcome for check in reversed(checks)}
    order = list(dict.fromkeys(check.system for check in checks))
    parts = []
    for outcome, (name, _) in _OUTCOMES.items():
        if systems := [system for system in order if worst[system] == outcome]:
            whom = f"for {words.listing(systems, 3)}"
            parts.append(whom if outcome == checks[0].outcome else f"{name} {whom}")
    return "; ".join(parts)


def rule_in_words(text: str, terms: Terms) -> str:
    """Says what a rule asks for. It is empty if the rule's figure has no words."""
    rule = rule_of(text)
    name = rule.figure.removeprefix("group_")
    if name not in _FIGURES:
        return ""
    figure, show = _FIGURES[name]
    if show is words.points:
        limit = f"{100 * rule.limit:,.10g} {'point' if rule.limit == 0.01 else 'points'}"
    else:
        limit = words.exact_percent(rule.limit) if show is words.percent else f"{rule.limit:,g}×"
    whose = "Overall" if name == rule.figure else "Each group's"
    return f"{figure.format(whose, terms=terms)}: {_SIGNS[rule.sign]} {limit}"


def gate_table(audit: Audit, most_rows: int) -> Table | None:
    """Tabulates the gate's checks, worst outcome first."""
    if audit.gate is None:
        return None
    checks, note = checks_of(audit), _HOW
    if len(checks) > most_rows:
        note += (
            f" These are {most_rows} of {len(checks):,} checks, worst outcome first; the JSON holds them all."
        )
    rows = [_row(check, len(audit.systems) > 1) for check in checks[:most_rows]]
    return Table("Gate checks", ["Rule", "Outcome", "Value and bounds"], rows, note, text_columns=2)


def _where(check: GateCheck, name_system: bool) -> str:
    """Names the system, the group and the operating point of a check."""
    point = "" if check.threshold is None else point_name(check)
    return ", ".join(
        filter(None, [check.system if name_system else "", check.group, point, gallery_of(check)])
    )


def gallery_of(check: GateCheck) -> str:
    """Names the gallery that a check on search is for. It is empty for any other check."""
    return "" if check.gallery_size is None else f"a gallery of {check.gallery_size:,}"


def _row(check: GateCheck, name_system: bool) -> list[Cell]:
    outcome, tone = _OUTCOMES[check.outcome]
    value, bounds = figure_of(check)
    return [
        Cell(check.rule, tuple(filter(None, (_where(check, name_system), check.reason)))),
        Cell(outcome, (), tone),
        Cell(value, (bounds,) if bounds else ()),
    ]
