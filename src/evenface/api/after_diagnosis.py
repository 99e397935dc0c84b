"""The command that follows `diagnose`."""

from pathlib import Path

import evenface
from evenface.api.carrying import as_file, blanks, carried, for_other_people
from evenface.options.auditing import AuditOptions
from evenface.options.diagnosis import DiagnoseOptions
from evenface.render.commands import Blank, Step

# A first goal to try is this share of the most refused group's rate, for the user to change.
_FIRST_GOAL = 0.5


def after_diagnosis(
    diagnosis: "evenface.DiagnoseResult", options: DiagnoseOptions, out: Path | None
) -> Step | None:
    """Gives the audit that would prove the goal, or else a way to get as far as that."""
    from evenface.diagnosis.report.verdict import fewest_refusals, highest

    inputs, goal = tuple(as_file(each, "input") for each in options.inputs), diagnosis.goal
    if goal is not None and goal.policy is not None:
        chosen = diagnosis.policies[goal.policy]
    elif diagnosis.source == "scores":
        return Step(
            "embed the photos, so that policies can be tried",
            "embed",
            (Blank("PHOTOS"),),
            {"out": "embedded"},
        )
    elif goal is not None:
        chosen = fewest_refusals(diagnosis)
    elif len(diagnosis.policies) > 1 and (most := highest(diagnosis.policies[0], "fnmr")[1].value):
        flags = carried(options, DiagnoseOptions) | {"goal": float(f"{_FIRST_GOAL * most:.1g}"), "out": out}
        return Step("find the cheapest policy that meets a goal such as this", "diagnose", inputs, flags)
    else:
        return None

    if chosen is diagnosis.policies[0]:
        audit = options.audit_as_it_is(embedded=diagnosis.source == "embeddings")
    else:
        assert chosen.enrolled and diagnosis.false_accept_rate
        audit = options.audit_of_policy(chosen.enrolled, chosen.tries, diagnosis.false_accept_rate)
    flags, question = carried(audit, AuditOptions), {"gate": goal.rule, "out": "proof"}
    if goal.policy is None:
        return Step("audit that policy, to see why it does not pass", "audit", inputs, flags | question)
    # The people who chose a policy would flatter it, so the command cannot be pasted with their files.
    others = blanks("OTHER-PEOPLE", inputs, ".npy" if diagnosis.source == "embeddings" else ".csv")
    purpose = "prove it on other people, who were not in this diagnosis"
    return Step(purpose, "audit", others, for_other_people(flags, audit) | question)
