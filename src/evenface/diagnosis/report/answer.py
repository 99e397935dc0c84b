"""Gives a diagnosis's answer for the terminal: the verdict, and a line for each policy."""

from functools import partial

from evenface.core import words
from evenface.diagnosis.report import verdict
from evenface.diagnosis.report.factors import factor_table, retake_table
from evenface.diagnosis.report.labels import label_table
from evenface.diagnosis.report.page import limits, tone
from evenface.diagnosis.report.policies import OUTCOMES, overview
from evenface.diagnosis.result import Diagnosis
from evenface.render.answer import Answer
from evenface.render.document import SIMULATED, Block, Bullets, Callout, Record, Table, table_of


def diagnosis_answer(diagnosis: Diagnosis) -> Answer:
    """Gives what the command prints by default."""
    label = [SIMULATED] if diagnosis.provenance.simulated else []
    return Answer(
        [*label, *verdict.opening(diagnosis)],
        details=verdict.details(diagnosis),
        table=partial(_table, diagnosis) if len(diagnosis.policies) > 1 else None,
        closing=verdict.cautions(diagnosis),
        tone=tone(diagnosis),
    )


def diagnosis_detail(diagnosis: Diagnosis) -> list[Block]:
    """Gives what the command prints under --verbose."""
    return [
        SIMULATED if diagnosis.provenance.simulated else None,
        Callout(verdict.opening(diagnosis), tone(diagnosis)),
        *verdict.details(diagnosis),
        overview(diagnosis),
        factor_table(diagnosis) if diagnosis.factors else None,
        *map(retake_table, diagnosis.discards),
        label_table(diagnosis),
        Bullets(limits(diagnosis)),
    ]


def _table(diagnosis: Diagnosis, most: int) -> Table:
    """Tabulates at most this many policies, in one line each."""
    rows = []
    for policy in diagnosis.policies[:most]:
        row: Record = {"Policy": verdict.policy_label(policy), "Overall": words.value(policy.overall.fnmr)}
        if policy.groups:
            gap = policy.gap
            row["Worst group"] = words.value(verdict.highest(policy, "fnmr")[1])
            row["Gap, points"] = words.value(gap.difference, verdict.percentage_points) if gap else "none"
            row["Ratio"] = words.value(gap.ratio, words.times) if gap else "none"
        if policy.meets_goal:
            row |= {"Upper bound": verdict.bound_words(policy), "Goal": OUTCOMES[policy.meets_goal]}
        rows.append(row)
    title = "Refusals at the same false accept rate"
    if most < len(diagnosis.policies):
        title += f" ({most} of {len(diagnosis.policies)} policies shown)"
    return table_of(title, rows)
