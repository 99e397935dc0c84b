"""The refusals and false accepts under each policy."""

from dataclasses import replace

from evenface.core import words
from evenface.core.estimates import Estimate
from evenface.diagnosis.report.verdict import (
    DRAWN_TRIES,
    bound_words,
    highest,
    percentage_points,
    policy_label,
)
from evenface.diagnosis.result import Diagnosis, PolicyRates
from evenface.render.charts import Panel, Row, interval_chart
from evenface.render.document import (
    Block,
    Cell,
    Content,
    Figure,
    Record,
    Section,
    Table,
    estimate_cell,
    table_of,
)
from evenface.render.plot import Plot
from evenface.render.styles import group_styles

OVERALL = "Overall"
_UNEVEN_ACCEPTS = (
    "Every policy has the same overall false accept rate, but a policy can make that rate more uneven "
    "between groups. To even them out, try the mitigations of evenface compare."
)
OUTCOMES = {
    "pass": Cell("met", tone="good"),
    "fail": Cell("missed", tone="bad"),
    "insufficient-evidence": Cell("not shown", tone="unsure"),
}


def policy_blocks(diagnosis: Diagnosis) -> list[Block]:
    """Gives the policies' section."""
    introduction = None
    if len(diagnosis.policies) > 1 and diagnosis.false_accept_rate is not None:
        introduction = (
            "A policy says how many photos are combined when a person enrols, and how many tries they get. "
            "Each has its own threshold, set so that strangers, who get as many tries, are still accepted "
            f"{words.exact_percent(diagnosis.false_accept_rate)} of the time overall. {DRAWN_TRIES}"
        )
    plots = [interval_chart(panel.title, panel) for panel in _panels(diagnosis)]
    blocks: list[Block] = [introduction, overview(diagnosis)]
    blocks.append(Figure("Refusals under each policy.", "The lines are 95% intervals.", plots, None))
    if diagnosis.policies[0].groups:
        accepts = by_policy(diagnosis, "fmr", "Strangers accepted (false accept rate)")
        blocks.append(by_policy(diagnosis, "fnmr", "Refusals (false reject rate)"))
        blocks.append(_UNEVEN_ACCEPTS if introduction else None)
        blocks.append(Section("Each group's false accepts", [accepts], folded=True))
    return blocks


def bare_cell(rate: Estimate) -> Cell:
    """Makes a cell of a rate and its interval, without its counts."""
    return Cell(words.value(rate), tuple(filter(None, [words.interval(rate)])))


def overview(diagnosis: Diagnosis) -> Table:
    """Tabulates each policy's threshold, its highest refusals, and their gap in points and as a ratio."""
    has_gaps = any(policy.gap for policy in diagnosis.policies)
    rows = []
    for policy in diagnosis.policies:
        row: Record = {"Policy": Cell(policy_label(policy), (f"threshold {words.score(policy.threshold)}",))}
        if policy.meets_goal:
            row["Goal"] = replace(OUTCOMES[policy.meets_goal], notes=(f"upper bound {bound_words(policy)}",))
        row["Most refused" if has_gaps else "Refused"] = _highest_cell(policy, "fnmr")
        if has_gaps:
            gap = policy.gap
            row["Gap, points"] = estimate_cell(gap.difference, percentage_points) if gap else "none"
            row["Gap, ratio"] = estimate_cell(gap.ratio, words.times) if gap else "none"
        row["Most strangers accepted" if has_gaps else "Strangers accepted"] = _highest_cell(policy, "fmr")
        rows.append(row)
    note = (
        "The gap is between the most and least refused groups. It can shrink in percentage points while it "
        "grows as a ratio."
    )
    goal = (
        "The goal is judged as a gate would judge it, on the upper bound. That is the highest of the "
        "groups' bounds on refusals (one-sided, 95% confidence), assuming the worst case for anyone who was "
        "set aside."
    )
    notes = [note if has_gaps else "", goal if diagnosis.goal else ""]
    title = "The policies, cheapest first" if len(rows) > 1 else "The system as it is"
    return table_of(title, rows, " ".join(filter(None, notes)))


def _highest_cell(policy: PolicyRates, rate: str) -> Cell:
    group, found = highest(policy, rate)
    return Cell(words.value(found), tuple(filter(None, [words.interval(found), group])))


def by_policy(diagnosis: Diagnosis, rate: str, title: str) -> Table:
    """Tabulates `fnmr` or `fmr`, with a row for each group and a column for each policy."""
    policies = diagnosis.policies
    by_group = [(OVERALL, [each.overall for each in policies])]
    by_group += [(name, [each.groups[name] for each in policies]) for name in policies[0].groups]
    rows: list[list[Content]] = [
        [name, *(bare_cell(getattr(each, rate)) for each in own)] for name, own in by_group
    ]
    return Table(title, ["Group", *map(policy_label, policies)], rows)


def policy_plot(diagnosis: Diagnosis) -> Plot | None:
    """Charts the refusals under each policy, if there are several."""
    panels = _panels(diagnosis)
    return interval_chart("Refusals under each policy", *panels) if panels else None


def _panels(diagnosis: Diagnosis) -> list[Panel]:
    """Makes a panel for each of the two groups in the first policy's gap, or else one overall."""
    policies, gap = diagnosis.policies, diagnosis.policies[0].gap
    if len(policies) < 2:
        return []
    styles = group_styles(policies[0].groups)
    if gap is None:
        panels = [(OVERALL, [Row(policy_label(each), each.overall.fnmr) for each in policies])]
    else:
        panels = [
            (name, [Row(policy_label(each), each.groups[name].fnmr, styles[name]) for each in policies])
            for name in (gap.worst, gap.best)
        ]
    most = max(row.estimate.high or 0 for _, rows in panels for row in rows)  # so that they share a scale
    return [Panel(name, rows, "refused", include=(0, most)) for name, rows in panels]
