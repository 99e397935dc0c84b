"""Whether the covariate of `--adjust` explains a gap, and the adjusted rates behind the answer."""

from collections.abc import Iterator

from evenface.auditing.report.view import (
    KINDS,
    ErrorWording,
    SystemView,
    headline_points,
    kinds_at,
    name_of,
    views,
)
from evenface.auditing.result import Audit
from evenface.core import words
from evenface.metrics.results import Adjusted, Explanation, OperatingPoint, System
from evenface.render.document import Block, Cell, Rows, Section, Table, estimate_cell

_MOST_GROUPS, _MOST_STRATA = 24, 12  # in a table; the CSV tables hold the rest
_CANNOT_TELL = "this data cannot tell whether {covariate} explains {gap}"
_ANSWERS = {
    "most-goes": "differences in {covariate} explain most or all of {gap}",
    "most-remains": "differences in {covariate} do not explain {gap}",
    "part-remains": "differences in {covariate} explain only part of {gap}, and do not explain the rest",
    "part-goes": "this data cannot tell whether {covariate} explains all of {gap}, though it explains a part",
    "too-uncertain": _CANNOT_TELL,
    "absent-from-stratum": _CANNOT_TELL + ", since a group has no pairs for some value of {covariate}",
    "no-stratum": _CANNOT_TELL + ", since too many pairs have no {covariate}",
}


def adjusted_answer(audit: Audit) -> list[str]:
    """Gives the one paragraph that answers --adjust. For a lone system it says how much remains, too."""
    found = list(_adjusted_points(audit))
    if not found:
        return []
    if len(audit.systems) == 1:
        ((_, point, adjusted),) = found
        sentences = [words.sentence(_answer(point, adjusted)), *_figures(point, adjusted)]
    else:
        systems: dict[str, list[str]] = {}  # by their answer
        for system, point, adjusted in found:
            systems.setdefault(_answer(point, adjusted), []).append(f"“{system.name}”")
        sentences = [f"For {words.listing(names, 4)}, {answer}." for answer, names in systems.items()]
    return [" ".join(sentences)]


def adjusted_sentences(audit: Audit) -> list[str]:
    """Says how much of each system's gaps remains, where there are several systems."""
    return [
        _prefix(audit, system) + " ".join(figures)
        for system, point, adjusted in _adjusted_points(audit)
        if len(audit.systems) > 1 and (figures := _figures(point, adjusted))
    ]


def _adjusted_points(audit: Audit) -> Iterator[tuple[System, OperatingPoint, Adjusted]]:
    for system, point in zip(audit.systems, headline_points(audit), strict=True):
        if point.adjusted:
            yield system, point, point.adjusted


def adjusted_section(audit: Audit) -> Section:
    """Gives the tables behind those answers. It has no blocks without --adjust."""
    blocks = [block for view in views(audit, _MOST_GROUPS) for block in _adjustment(view)]
    return Section("Do the conditions explain the gap?", blocks)


def _prefix(audit: Audit, system: System) -> str:
    """Names the system at the start of a sentence or title, if there are several."""
    return f"{system.name}: " if len(audit.systems) > 1 else ""


def _answer(point: OperatingPoint, adjusted: Adjusted) -> str:
    """Gives the answer for each kind of error that has a gap, as a sentence with no capital or full stop."""
    cannot_tell = _CANNOT_TELL.format(covariate=adjusted.covariate, gap="a gap")
    if adjusted.answer is None:
        return f"{cannot_tell} until it is audited again: the release that saved this audit did not test that"
    gaps = [(each.why, f"the gap in {kind.errors}") for kind, each in _with_a_gap(point, adjusted)]
    if not gaps:
        return f"{cannot_tell}, since no gap is shown at {name_of(point)}"
    if len(gaps) > 1 and gaps[0][0] == gaps[1][0]:
        gaps = [(gaps[0][0], f"the gaps in {words.listing([kind.errors for kind in kinds_at(point)])}")]
    return "; ".join(_ANSWERS[why].format(covariate=adjusted.covariate, gap=gap) for why, gap in gaps)


def _figures(point: OperatingPoint, adjusted: Adjusted) -> list[str]:
    """Says in a sentence what the same mix does to each gap, if that was measured for any."""
    parts = [part for kind, each in _with_a_gap(point, adjusted) if (part := _what_remains(kind, each))]
    for kind in kinds_at(point):
        gap = adjusted.gaps[kind.key]
        if gap.beyond_chance and gap.surest and not point.gaps[kind.key].beyond_chance:
            parts.append(f"a gap in {kind.errors} appears ({_over(gap.surest)})")
    return (
        [f"When groups are given the same mix of {adjusted.covariate}, {'; and '.join(parts)}."]
        if parts
        else []
    )


def _with_a_gap(point: OperatingPoint, adjusted: Adjusted) -> list[tuple[ErrorWording, Explanation]]:
    """Lists the kinds of error that have a gap to explain. Those that decide the overall answer lead."""
    found = [(kind, adjusted.explanations.get(kind.key)) for kind in kinds_at(point)]
    gaps = [(kind, each) for kind, each in found if each and each.why != "no-gap"]
    return sorted(gaps, key=lambda gap: gap[1].answer != adjusted.answer)


def _what_remains(kind: ErrorWording, explanation: Explanation) -> str:
    """Says how much of a gap remains, and between whom, if that was measured."""
    remaining, before, after = explanation.remaining, explanation.groups, explanation.remaining_groups
    if remaining is None or remaining.value is None or not (before and after):
        return ""
    share = words.with_interval(remaining, _share)
    if after == before or not remaining.low:
        return f"{share} of the gap in {kind.errors} remains"
    return (
        f"the widest gap in {kind.errors} ({_over(after)}) is {share} of the unadjusted gap ({_over(before)})"
    )


def _over(groups: tuple[str, str]) -> str:
    return " against ".join(groups)


def _share(share: float) -> str:
    """Writes a share of a gap in whole percent, unless it would then pass for none or all."""
    return f"{share:.0%}" if share % 1 == 0 or abs(share - round(share)) >= 0.01 else f"{share:.1%}"


def _changes_table(view: SystemView, adjusted: Adjusted) -> Table | None:
    """Tabulates how each gap changes, which is what the answer is read from."""
    rows: Rows = [
        [
            kind.short,
            Cell(words.number(100 * each.gap), (_over(each.groups),)),
            estimate_cell(each.change, words.points),
            Cell(words.value(each.remaining, _share), (words.interval(each.remaining, _share), _over(left))),
        ]
        for kind, each in _with_a_gap(view.headline, adjusted)
        if each.gap and each.groups and each.change and each.remaining and (left := each.remaining_groups)
    ]
    note = (
        "Each row starts from the widest gap that is larger than chance. Every two groups are then compared "
        f"as if both had the same mix of {adjusted.covariate}, which is the average of their two mixes. The "
        "last column is the widest gap that remains, as a share of the starting gap. The mix is said to "
        "explain the gap if less than half is shown to remain. That does not show that "
        f"{adjusted.covariate} is the cause: the cause may be something else that varies with it."
    )
    title = f"{_prefix(view.audit, view.system)}How the gaps change with the same mix of {adjusted.covariate}"
    headers = ["Rate", "Gap, in points", "Change, in points", "Share that remains"]
    return Table(title, headers, rows, note) if rows else None


def _adjustment(view: SystemView) -> list[Block]:
    """Tabulates the adjusted rates, and the rates in each of the largest strata."""
    point, terms, prefix = view.headline, view.terms, _prefix(view.audit, view.system)
    if (adjusted := point.adjusted) is None:
        return []
    rows: Rows = [
        [name, point.groups[name].fmr, own.fmr, point.groups[name].fnmr, own.fnmr]
        for name, own in view.some(adjusted.groups).items()
    ]
    if len(adjusted.groups) > 1:
        ratios = (each.disparity[f"{kind.key}_max_min"] for kind in KINDS for each in (point, adjusted))
        rows.append(["Highest / lowest", *(estimate_cell(each, words.times) for each in ratios)])
    largest = sorted(
        adjusted.strata,
        key=lambda name: -adjusted.strata[name].genuine_share - adjusted.strata[name].impostor_share,
    )
    strata: list[Block] = [
        Table(
            f"{prefix}{adjusted.covariate}: {name}",
            ["Group", terms.fmr, terms.fnmr],
            [[group, own.fmr, own.fnmr] for group, own in view.some(stratum.groups).items()],
            f"It has {words.percent(stratum.impostor_share)} of the impostor {terms.pairs} and "
            f"{words.percent(stratum.genuine_share)} of the genuine ones.",
        )
        for name, stratum in adjusted.strata.items()
        if name in largest[:_MOST_STRATA]
    ]
    if len(largest) > _MOST_STRATA:
        strata.append(
            f"These are the commonest of {len(largest):,} values of {adjusted.covariate}. The CSV tables "
            "hold them all."
        )
    note = (
        f"An adjusted rate is the rate that the group would have if its mix of {adjusted.covariate} were "
        f"that of the whole test. A gap that {adjusted.covariate} explains still affects people, so gates "
        f"judge the unadjusted rates. {view.left_out()}"
    )
    headers = ["Group", terms.fmr, f"{terms.fmr}, adjusted", terms.fnmr, f"{terms.fnmr}, adjusted"]
    return [
        _changes_table(view, adjusted),
        Table(
            f"{prefix}Rates at {name_of(point)}, adjusted for {adjusted.covariate}",
            headers,
            rows,
            note.strip(),
        ),
        Section(
            f"{prefix}Rates for each value of {adjusted.covariate}",
            strata,
            folded=len(strata) * len(view.shown) > _MOST_GROUPS,
        ),
    ]
