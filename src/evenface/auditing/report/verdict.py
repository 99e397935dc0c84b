"""An audit's answer in plain sentences. A gap is claimed only where the audit found it beyond chance."""

from collections import Counter
from collections.abc import Mapping

from evenface.auditing.report.view import (
    FMR,
    KINDS,
    ErrorWording,
    established,
    measured,
    name_of,
    rejects_unscored,
)
from evenface.auditing.result import Audit, Gate
from evenface.core.estimates import Estimate, Rate
from evenface.metrics.results import OperatingPoint, System
from evenface.render import words
from evenface.render.terminal import one_line

_FEW = 10  # errors, below which counts are told as they are: “1 in 1,800” would sound surer


def verdict(audit: Audit) -> str:
    """Which group fares worst, by how much and how surely, a paragraph a line; then any gate's outcome."""
    gate = [gate_sentence(audit.gate)] if audit.gate else []
    return "\n".join(map(one_line, [*verdict_paragraphs(audit), *gate]))


def brief(audit: Audit) -> list[str]:
    """The verdict's paragraphs, short enough for a terminal. The gate's outcome is not among them."""
    return verdict_paragraphs(audit)


def verdict_paragraphs(audit: Audit) -> list[str]:
    if len(audit.systems) == 1:
        first, *rest = _system_paragraphs(audit, audit.systems[0])
    else:
        first, rest = _overview(audit), [_brief(audit, system) for system in audit.systems]
        if led := [system.name for system in audit.systems if _acquisition_leads(audit, system)]:
            first = (
                f"The largest gap between groups is in failures to acquire, for {words.listing(led)}. {first}"
            )
    if audit.provenance.simulated:
        first = _after("On simulated people", first)
    declared = audit.provenance.options.get("independent_pairs")
    if not declared and any(system.counts.people is None and system.group_counts for system in audit.systems):
        rest.append("The input names no people, so every interval and test here is surer than it should be.")
    return [first, *rest]


def gate_sentence(gate: Gate) -> str:
    outcomes = Counter(check.outcome for check in gate.checks)
    checks = words.plural(len(gate.checks), "check")
    if gate.outcome == "pass":
        return f"Gate passed: {outcomes['pass']:,} of {checks} passed."
    lead = "Gate failed" if gate.outcome == "fail" else "Gate not passed, for lack of evidence"
    return (
        f"{lead}: of {checks}, {outcomes['fail']:,} failed, "
        f"{outcomes['insufficient-evidence']:,} lacked evidence and {outcomes['pass']:,} passed."
    )


def _after(clause: str, sentence: str) -> str:
    return f"{clause}, {sentence[0].lower()}{sentence[1:]}"


def _system_paragraphs(audit: Audit, system: System) -> list[str]:
    point = system.operating_points[audit.headline]
    overall = " ".join(filter(None, [_overall(point), same_group_sentence(audit, point)]))
    gaps = [" ".join(gap) for gap in _gaps(system, point, explain=True)]
    paragraphs = [*gaps, overall] if gaps else [overall, _why_no_comparison(point)]
    if acquisition := _acquisition(system):
        paragraphs.insert(0 if _acquisition_leads(audit, system) else len(gaps), acquisition)
    return paragraphs


def _acquisition(system: System) -> str:
    """A sentence on failures to acquire, if groups differ in them by more than chance."""
    found = system.failure_to_acquire
    if not (found and found.gap and found.gap.beyond_chance and found.gap.surest):
        return ""
    higher, lower = (f"{name} ({_figure(found.groups[name])})" for name in found.gap.surest)
    what = "photos that gave no face" if found.unit == "faces" else "genuine pairs that got no score"
    return (
        f"Failures to acquire ({what}) differ between groups by more than chance: {higher} against {lower}."
    )


def _acquisition_leads(audit: Audit, system: System) -> bool:
    """Whether no established gap is wider, in percentage points."""

    def width(rates: Mapping[str, Rate]) -> float:
        known = [rate.value for rate in rates.values() if rate.value is not None]
        return max(known) - min(known)

    if system.failure_to_acquire is None or not _acquisition(system):
        return False
    point = system.operating_points[audit.headline]
    rivals = [FMR] if rejects_unscored(audit) else KINDS  # an FNMR that includes these failures is none
    others = [width(measured(point, kind)) for kind in rivals if established(point, kind)]
    return width(system.failure_to_acquire.groups) >= max(others, default=0)


def _gaps(system: System, headline: OperatingPoint, *, explain: bool) -> list[list[str]]:
    """Sentences on each error, established gaps first, even one that only another operating point shows."""
    claimed, undecided = [], []
    for kind in _compared(headline):
        showing = [point for point in system.operating_points if established(point, kind)]
        if established(headline, kind):
            claimed.append(_gap(headline, kind, explain=explain))
        elif showing:
            nearest = min(showing, key=lambda point: abs((point.threshold or 0) - (headline.threshold or 0)))
            claim, size = _gap(nearest, kind, explain=explain)
            there, here = name_of(nearest), name_of(headline)
            claimed.append([_after(f"At {there}", claim), size, f"At {here} no such gap is established."])
        else:
            undecided.append(_gap(headline, kind, explain=explain))
    return claimed + undecided


def _compared(point: OperatingPoint) -> list[ErrorWording]:
    """The errors on which two groups or more were measured."""
    return [kind for kind in KINDS if len(measured(point, kind)) > 1]


def _overview(audit: Audit) -> str:
    points = {system.name: system.operating_points[audit.headline] for system in audit.systems}
    uneven = [name for name, point in points.items() if any(established(point, kind) for kind in KINDS)]
    first = next(iter(points.values()))
    where = _setting(first)
    total = len(audit.systems)
    if not any(map(_compared, points.values())):
        return f"This audit covers {total} systems, and cannot compare groups."
    if not uneven:
        others = [point for system in audit.systems for point in system.operating_points]
        if any(established(point, kind) for point in others for kind in KINDS):
            return (
                "Errors differ between groups by more than chance at some operating points, "
                f"though no gap is established at {name_of(first)}."
            )
        return (
            f"{where}, the data neither establishes nor rules out a gap between groups.{_unsupported(first)}"
        )
    which = "both systems" if total == 2 else f"all {total} systems"
    if len(uneven) < total:
        which = f"{len(uneven)} of the {total} systems: {words.listing(uneven)}"
    claim = f"{where}, errors differ between groups by more than chance in {which}."
    return claim + _worst(points) + _unsupported(first)


def _worst(points: dict[str, OperatingPoint]) -> str:
    """Each system's worst group where its gap is established and the surest, for the first such error."""
    for kind in KINDS:
        systems: dict[str, list[str]] = {}
        for name, point in points.items():
            gap = point.gaps.get(kind.key)
            if gap and gap.beyond_chance and gap.surest and gap.surest[0] == gap.worst:
                systems.setdefault(gap.surest[0], []).append(name)
        if systems:
            groups = "; ".join(f"{group} in {words.listing(names, 4)}" for group, names in systems.items())
            return f" For {kind.errors}, the group that fares worst is {groups}."
    return ""


def _brief(audit: Audit, system: System) -> str:
    """One system among several. The second gap keeps only its first sentence, and among many both do."""
    point = system.operating_points[audit.headline]
    first, *second = _gaps(system, point, explain=system is audit.systems[0]) or [[_overall(point)]]
    sentences = [*(first if len(audit.systems) <= 4 else first[:1]), *(gap[0] for gap in second)]
    sentences.insert(0 if _acquisition_leads(audit, system) else len(sentences), _acquisition(system))
    sentences.append(same_group_sentence(audit, point))
    return f"{system.name}: {' '.join(filter(None, sentences))}"


def _gap(point: OperatingPoint, kind: ErrorWording, *, explain: bool) -> list[str]:
    rates, gap = measured(point, kind), point.gaps.get(kind.key)
    ratio = point.disparity.get(f"{kind.key}_max_min")
    errors = f"{kind.errors} ({kind.meaning})" if explain else kind.errors
    undecided = f"The data neither establishes nor rules out a gap between groups in {errors}"
    if not any(rate.errors for rate in rates.values()):
        return [f"{undecided}: none was seen in any group."]
    if gap is None or gap.worst is None or gap.best is None:
        return [f"{undecided}."]
    worst, best = (f"{name} ({_figure(rates[name])})" for name in (gap.worst, gap.best))
    if not gap.beyond_chance:
        seen = f"The rates seen run from {best} to {worst}"
        if ratio and ratio.high:
            seen += f"; one group's could be up to {words.number(ratio.high)} times another's"
        return [f"{undecided}.", f"{seen}."]
    higher, lower = gap.surest or (gap.worst, gap.best)
    if higher == gap.worst and (rates[gap.best].high or 1) < (rates[higher].low or 0):
        lower = gap.best  # the extremes are plainly apart too, and make the simpler sentence
    claim = (
        f"{errors.capitalize()} differ between groups by more than chance: "
        f"{_how_often(rates[higher], kind)} for {higher}; for {lower} "
        f"{_against(rates[lower], rates[higher])}."
    )
    size = _by_how_much(ratio)
    if (higher, lower) == (gap.worst, gap.best):
        return [claim, f"The group that fares worst is {gap.worst}{size and f', at {size}'}."]
    return [
        claim,
        f"That is the surest gap. As measured, {best} fares best and {worst} worst{size and f', at {size}'}.",
    ]


def _figure(rate: Rate) -> str:
    return words.out_of(rate) if not rate.value else f"{words.percent(rate.value)}, {words.out_of(rate)}"


def _by_how_much(ratio: Estimate | None) -> str:
    if ratio and ratio.value is not None:
        limits = words.interval(ratio, words.number)
        return f"{words.number(ratio.value)} times the lowest rate{limits and f' (95% interval {limits})'}"
    if ratio and ratio.low is not None and ratio.low > 1:
        return f"{words.number(ratio.low)} or more times the lowest rate (with 95% confidence)"
    return ""


def _how_often(rate: Rate, kind: ErrorWording) -> str:
    attempts = words.plural(rate.trials, f"{kind.attempt} attempt")
    if rate.value is None:
        return f"no {kind.attempt} attempts were measured"
    if rate.errors == 0:
        return f"none of {attempts} {kind.verb}ed"
    if rate.value >= 0.995 or rate.errors < _FEW:
        return f"{rate.errors:,} of {attempts} {kind.verb}ed"
    ending = "s" if rate.value <= 0.1 else ""
    return f"about {words.one_in(rate.value)} {kind.attempt} attempts {kind.verb}{ending}"


def _against(rate: Rate, higher: Rate) -> str:
    """The lower rate of two, out of 100 if the higher one is."""
    if not rate.value:
        return f"none of {rate.trials:,} did"
    if rate.value >= 0.995 or rate.errors < _FEW:
        return f"{words.out_of(rate)} did"
    if rate.value >= 0.045 and (higher.value or 0) > 0.1:
        return f"about {100 * rate.value:.0f} in 100 do"
    return f"about {words.one_in(rate.value)} does"


def _setting(point: OperatingPoint) -> str:
    if point.target_fmr is None:
        return f"At threshold {words.score(point.threshold)}"
    return f"With the threshold set to let {words.exact_percent(point.target_fmr)} of impostors through"


def _overall(point: OperatingPoint) -> str:
    if point.threshold is None:
        reason = point.overall.fmr.reason
        return f"No threshold could be set for {name_of(point)}{f': {reason}'.rstrip('.') if reason else ''}."
    fmr, fnmr = (_how_often(kind.of(point.overall), kind) for kind in KINDS)
    return f"{_setting(point)}, overall {fmr} and {fnmr}.{_unsupported(point)}"


def _unsupported(point: OperatingPoint) -> str:
    unsupported = point.support and not point.support.supported
    return " There is too little data to measure that target." if unsupported else ""


def _why_no_comparison(point: OperatingPoint) -> str:
    if not point.groups:
        return "The input names no groups, so this audit says nothing about bias."
    return "Fewer than two groups could be measured, so this audit says nothing about gaps between groups."


def same_group_sentence(audit: Audit, point: OperatingPoint) -> str:
    """What a threshold set on all impostors does to those from one group."""
    pooled, overall = point.same_group_fmr, point.overall.fmr.value
    if audit.impostors != "all" or pooled is None or pooled.value is None or overall is None:
        return ""
    inside = {name: row[name].value or 0 for name, row in point.fmr_matrix.items() if name in row}
    text = (
        f"Of all impostors {words.percent(overall)} get through, "
        f"and of those who pose as someone of their own group, {words.percent(pooled.value)}"
    )
    if len(inside) > 1 and any(inside.values()):
        highest = max(inside, key=inside.__getitem__)
        text += f" ({words.percent(inside[highest])} within {highest})"
    return f"{text}."
