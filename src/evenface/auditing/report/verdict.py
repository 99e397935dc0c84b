"""An audit's answer in plain sentences. A gap is claimed only where the audit found it beyond chance."""

from collections.abc import Iterable
from dataclasses import dataclass

from evenface.auditing.report.adjusted import adjusted_answer
from evenface.auditing.report.decisions import decision_sentences
from evenface.auditing.report.frequencies import both_in_full, both_in_short, how_often
from evenface.auditing.report.gaps import Contrast, contrasts, elsewhere
from evenface.auditing.report.lead import decides_nothing, lead_paragraphs, outcome_leads
from evenface.auditing.report.outcome import checks_at, checks_of, outcome_sentence
from evenface.auditing.report.policy import policy_caveats
from evenface.auditing.report.view import (
    FMR,
    FNMR,
    ErrorWording,
    established,
    headline_points,
    kinds_at,
    kinds_in,
    measured,
    setting,
    terms_at,
    threshold_words,
)
from evenface.auditing.result import Audit, GateCheck
from evenface.auditing.rules import GROUP_RATIOS, rule_of
from evenface.core import words
from evenface.core.estimates import Estimate, Rate
from evenface.metrics.disparity import MEASURES
from evenface.metrics.results import OperatingPoint, System
from evenface.render.terminal import one_line

_MOST_BRIEFED = 4  # systems that get a line each in the short verdict
_UNDECIDED = "test is too small to tell whether the groups differ"


@dataclass(frozen=True)
class Brief:
    """The verdict's paragraphs, short enough for a terminal, by what each is about."""

    opening: list[str]  # whether to release, where there is a baseline; and whether the groups differ
    figures: list[str]  # these put a table of the rates into words
    decisions: list[str]
    caveats: list[str]

    def paragraphs(self) -> list[str]:
        return [*self.opening, *self.figures, *self.decisions, *self.caveats]


def verdict(audit: Audit) -> str:
    """Says which group fares worst, by how much and how surely, and any gate's outcome, a line each."""
    paragraphs, outcome = verdict_paragraphs(audit), outcome_sentence(audit)
    lines = [outcome, *paragraphs] if outcome_leads(audit) else [*paragraphs, outcome]
    return "\n".join(map(one_line, filter(None, lines)))


def verdict_paragraphs(audit: Audit) -> list[str]:
    """Gives the answer, and then the figures behind it."""
    if len(audit.systems) == 1:
        figures = _in_full(audit, audit.systems[0])
    else:
        figures = [
            _join([_in_a_line(audit, system, overall=True), same_group_sentence(audit, point)])
            for system, point in zip(audit.systems, headline_points(audit), strict=True)
        ]
    return [*opening(audit), *filter(None, figures), *decision_sentences(audit), *_caveats(audit)]


def brief(audit: Audit) -> Brief:
    """Gives the verdict in short. The gate's outcome is not in it."""
    caveats = _caveats(audit)
    if len(audit.systems) == 1:
        (system,), (point,) = audit.systems, headline_points(audit)
        figures = [*_short_gaps(audit, system), _overall_at_setting(point)]
        if point.threshold is None:  # the sentence says why, which no table does
            caveats.insert(0, figures.pop())
        caveats.insert(0, _unsupported(point))
    elif len(audit.systems) <= _MOST_BRIEFED:
        figures = [_in_a_line(audit, system) for system in audit.systems]
    else:
        figures = []
    return Brief(
        opening(audit), [*filter(None, figures)], decision_sentences(audit), [*filter(None, caveats)]
    )


def opening(audit: Audit) -> list[str]:
    """Gives the verdict's first paragraphs, for a reader who reads nothing else."""
    first, *rest = [*lead_paragraphs(audit), *adjusted_answer(audit), _answer(audit)]
    if audit.provenance.simulated:
        first = f"On simulated people: {first[0].lower()}{first[1:]}"
    return [first, *rest]


def same_group_sentence(audit: Audit, point: OperatingPoint) -> str:
    """Says what a threshold that was set on all impostors does to those from one group."""
    pooled = point.same_group_fmr
    if audit.impostors != "all" or pooled is None or pooled.value is None:
        return ""
    inside = {name: row[name].value or 0 for name, row in point.fmr_matrix.items() if name in row}
    text = (
        "The overall rate counts impostors from any group. "
        f"Of those who pose as someone of their own group, {words.percent(pooled.value)} get through"
    )
    if len(inside) > 1 and any(inside.values()):
        highest = max(inside, key=inside.__getitem__)
        text += f" ({words.percent(inside[highest])} within {highest})"
    return f"{text}."


def _join(sentences: Iterable[str]) -> str:
    return " ".join(filter(None, sentences))


def _called(systems: Iterable[str]) -> str:
    """Calls systems “the system …”. A name is often a column's, like "score", and would not read as one."""
    names = [f"“{name}”" for name in systems]
    return f"the {'systems' if len(names) > 1 else 'system'} {words.listing(names, 4)}"


def _caveats(audit: Audit) -> list[str]:
    """Lists what makes the whole verdict less sure than it reads."""
    caveats = policy_caveats(audit)
    unnamed = any(system.counts.people is None and system.group_counts for system in audit.systems)
    if unnamed and not audit.provenance.options.get("independent_pairs"):
        caveats.append(
            "The input names no people, so every interval and test here looks more certain than it is."
        )
    return caveats


def _answer(audit: Audit) -> str:
    """Says whether the groups differ, and which fares worst."""
    systems, points = audit.systems, headline_points(audit)
    names = _called(system.name for system in systems)
    uneven = [system for system in systems if contrasts(audit, system)]
    hidden = {system.name: (system, *found[0]) for system in systems if (found := elsewhere(audit, system))}
    if uneven:
        text = _of_one(audit, uneven[0]) if len(systems) == 1 else _of_several(audit, uneven)
        if led := [each.name for each in uneven if contrasts(audit, each)[0].kind not in kinds_in(audit)]:
            which = f", for {words.listing(led, 4)}" if len(systems) > 1 else ""
            text = f"Failures to acquire make the largest gap{which}. {text}"
    elif broken := {check.system: check.rule for check in _failed_on_gaps(audit)}:
        rules = words.listing(list(dict.fromkeys(broken.values())), 3)
        text = f"For {_called(broken)}, the gap between groups fails the gate: {rules}."
    elif hidden:
        name, (system, first, there) = next(iter(hidden.items()))
        subject = "it" if len(hidden) == 1 else _called([name])
        text = (
            f"For {_called(hidden)}, errors are shown to differ between groups by more than chance, though "
            f"not at the main threshold of this audit. At {threshold_words(system, there)} {subject} "
            f"{first.kind.action} {first.whom}."
        )
    elif all(decides_nothing(audit, system) for system in systems):
        text = f"For {names}, this threshold treats nearly all pairs alike, so it says nothing about bias."
    elif any(map(_compared, points)):
        text = f"For {names}, this {_UNDECIDED}."
    elif all(point.threshold is None for point in points):
        text = f"No threshold could be {'certified' if points[0].certificate else 'set'} for {names}."
    elif any(point.groups for point in points):
        text = f"Fewer than two groups could be measured, so this audit cannot compare groups for {names}."
    else:
        text = f"The input names no groups, so this audit says nothing about bias in {names}."
    if len(systems) > 1:
        text = _join([text, _unsupported(points[0])])
    return text


def _failed_on_gaps(audit: Audit, system: str | None = None) -> list[GateCheck]:
    """Lists the failed checks of rules on a gap between groups, which the words must not leave in doubt."""
    failed = (check for check in checks_of(audit, system) if check.outcome == "fail")
    return [check for check in failed if rule_of(check.rule).figure in (*MEASURES, *GROUP_RATIOS)]


def _of_one(audit: Audit, system: System) -> str:
    """Says whom a lone system fails most, in each kind of error."""
    actions: dict[str, list[str]] = {}
    for contrast in contrasts(audit, system):
        actions.setdefault(contrast.whom, []).append(contrast.kind.action)
    told = [f"{words.listing(done)} {whom}" for whom, done in actions.items()]
    return (
        f"The system “{system.name}” makes more errors for some groups than for others, by more than chance. "
        f"In this test it {', and '.join(told)}."
    )


def _of_several(audit: Audit, uneven: list[System]) -> str:
    """Says which systems have a gap, and whom they fail most. `uneven` are those that have one."""
    total = len(audit.systems)
    which = "both systems" if total == 2 else f"all {total} systems"
    if len(uneven) < total:
        which = f"{len(uneven)} of the {total} systems: {words.listing([each.name for each in uneven], 4)}"
    points = headline_points(audit)
    where = {setting(point) for point in points}
    at = words.capitalised(where.pop()) if len(where) == 1 else "Each at its own threshold"
    kind = contrasts(audit, uneven[0])[0].kind
    systems: dict[str, list[str]] = {}
    for system in uneven:
        for contrast in contrasts(audit, system):
            if contrast.kind is kind and contrast.higher == contrast.worst:
                systems.setdefault(contrast.higher, []).append(system.name)
    whom = [f"{group} ({words.listing(names, 3)})" for group, names in systems.items()]
    return _join(
        [
            f"{at}, errors differ between groups by more than chance in {which}.",
            f"They {kind.action} most often for {words.listing(whom, 3)}." if whom else "",
        ]
    )


def _compared(point: OperatingPoint) -> list[ErrorWording]:
    """Lists the kinds of error in which two groups or more were measured."""
    return [kind for kind in kinds_at(point) if len(measured(point, kind)) > 1]


def _undecided(audit: Audit, system: System) -> list[ErrorWording]:
    """Lists the kinds of error that were compared, and show a gap neither at any point nor at the gate."""
    point = system.operating_points[audit.headline]
    if decides_nothing(audit, system):  # the test's size is then not what hides a gap
        return []
    claimed = [contrast.kind for contrast, _ in elsewhere(audit, system)]
    failed = {key for check in _failed_on_gaps(audit, system.name) for key in rule_of(check.rule).kinds}
    claimed += [kind for kind in kinds_at(point) if kind.key in failed]
    return [kind for kind in _compared(point) if not established(point, kind) and kind not in claimed]


def _in_full(audit: Audit, system: System) -> list[str]:
    """Gives a lone system's figures: established gaps first, even one that only another point shows."""
    point = system.operating_points[audit.headline]
    paragraphs = [words.capitalised(_claim(contrast)) for contrast in contrasts(audit, system)]
    paragraphs += [
        f"{words.capitalised(setting(there))}, {_claim(contrast)}"
        + (
            ""
            if _failed_on_gaps(audit)
            else f" {words.capitalised(setting(point))}, the test does not show this gap."
        )
        for contrast, there in elsewhere(audit, system)
    ]
    paragraphs += [
        _no_claim(point, kind, _could_be(audit, system, kind)) for kind in _undecided(audit, system)
    ]
    same_group = same_group_sentence(audit, point)
    overall = [_overall_at_setting(point, in_percent=bool(same_group)), _unsupported(point), same_group]
    return [*paragraphs, _join(overall)]


def _claim(contrast: Contrast) -> str:
    """States an established gap, with two groups' rates and its size."""
    kind, rates = contrast.kind, contrast.rates
    higher, lower = rates[contrast.higher], rates[contrast.lower]
    claim = (
        f"{kind.errors} ({kind.meaning}) differ between groups by more than chance: {both_in_full(contrast)}."
    )
    beyond = [
        f"The rate seen for {_with_figure(name, rates[name])} is even {further}, but it is too uncertain to "
        "support this finding."
        for name, further in ((contrast.worst, "higher"), (contrast.best, "lower"))
        if name not in (contrast.higher, contrast.lower)
        and rates[name].value not in (higher.value, lower.value)
    ]
    return _join([claim, *(beyond or [_by_how_much(contrast.ratio)])])


def _no_claim(point: OperatingPoint, kind: ErrorWording, could_be: str) -> str:
    """Says that a gap is undecided, and gives the range of the rates that were seen."""
    rates, gap = measured(point, kind), point.gaps.get(kind.key)
    undecided = f"This {_UNDECIDED} in {kind.errors} ({kind.meaning})"
    if not any(rate.errors for rate in rates.values()):
        return f"{undecided}: none was seen in any group."
    if gap is None or gap.worst not in rates or gap.best not in rates:
        return f"{undecided}."
    best, worst = (_with_figure(name, rates[name]) for name in (gap.best, gap.worst))
    return f"{undecided}. The rates seen run from {best} to {worst}{could_be and '; '}{could_be}."


def _could_be(audit: Audit, system: System, kind: ErrorWording) -> str:
    """Says how large an undecided gap could be, as a clause. A gate's own bound comes first."""
    point, name = system.operating_points[audit.headline], f"{kind.key}_max_min"
    judged = (check for check in checks_at(audit, system, point) if rule_of(check.rule).figure == name)
    ratio = next(judged, point.disparity.get(name))
    if ratio is None or not ratio.high:
        return ""
    return f"one group's rate could be up to {words.number(ratio.high)} times another's"


def _short_gaps(audit: Audit, system: System) -> list[str]:
    """Gives a short sentence on each kind of error in which groups were compared."""
    point, alone = system.operating_points[audit.headline], len(audit.systems) == 1
    lines = [(contrast.kind, both_in_short(contrast)) for contrast in contrasts(audit, system)]
    for contrast, there in elsewhere(audit, system):
        if alone:
            lines.append((contrast.kind, f"{both_in_short(contrast)}, {setting(there)}"))
        else:
            lines.append((contrast.kind, f"{contrast.whom}, at threshold {words.score(there.threshold)}"))
    undecided = _undecided(audit, system)
    is_told = alone and undecided == _compared(point) and not lines  # the answer then says just this
    for kind in undecided:
        parts = [] if is_told else [f"this {_UNDECIDED}"]
        if not any(rate.errors for rate in measured(point, kind).values()):
            parts.append("none was seen in any group")
        elif alone:
            parts.append(_could_be(audit, system, kind))
        lines.append((kind, "; ".join(filter(None, parts))))
    return [f"{kind.label}: {text}." for kind, text in lines if text]


def _in_a_line(audit: Audit, system: System, *, overall: bool = False) -> str:
    """Sums up one system among several."""
    sentences = _short_gaps(audit, system)
    if overall or not sentences:
        point = system.operating_points[audit.headline]
        sentences.append(_overall(point, "Overall", in_percent=bool(same_group_sentence(audit, point))))
    return f"{system.name}: {text}" if (text := _join(sentences)) else ""


def _with_figure(name: str, rate: Rate) -> str:
    share = f"{words.percent(rate.value)}, " if rate.value else ""
    return f"{name} ({share}{words.out_of(rate)})"


def _by_how_much(ratio: Estimate | None) -> str:
    """States the highest rate over the lowest, or its lower limit where the lowest is zero."""
    if ratio and ratio.value is not None:
        limits = words.interval(ratio, words.number)
        limits = limits and f" (95% interval: {limits})"
        return f"The highest rate is {words.number(ratio.value)} times the lowest{limits}."
    if ratio and ratio.low is not None and ratio.low > 1:
        return (
            f"With 95% confidence, the highest rate is at least {words.number(ratio.low)} times the lowest."
        )
    return ""


def _overall(point: OperatingPoint, opening: str, *, in_percent: bool) -> str:
    """States both overall rates after the `opening` words, or why there is no threshold."""
    if point.threshold is None:
        if point.certificate:  # which says why
            return ""
        reason = point.overall.fmr.reason
        return f"No threshold could be set: {reason.rstrip('.')}." if reason else "No threshold could be set."
    fmr, fnmr = point.overall.fmr, point.overall.fnmr
    accepted = how_often(fmr, FMR, fnmr, in_percent=in_percent)
    return f"{opening} {accepted} and {how_often(fnmr, FNMR, fmr, in_percent=in_percent)}."


def _overall_at_setting(point: OperatingPoint, *, in_percent: bool = False) -> str:
    return _overall(point, f"{words.capitalised(setting(point))}, overall", in_percent=in_percent)


def _unsupported(point: OperatingPoint) -> str:
    """Warns if the target FMR is too low for the data to measure."""
    unsupported = point.threshold is not None and point.support and not point.support.supported
    errors = terms_at(point).false_matches
    return f"There is too little data to measure so low a rate of {errors}." if unsupported else ""
