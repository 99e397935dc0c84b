"""Lays out a probe's page: the verdict, its limits, then the evidence."""

from evenface.core import words
from evenface.leakage.report.evidence import evidence
from evenface.leakage.report.verdict import LEAK_TITLE, attack_name, chance, limits, opening, verdict
from evenface.leakage.result import Leak, Probe
from evenface.render.document import (
    Bullets,
    Callout,
    Cell,
    Document,
    Record,
    Section,
    Table,
    estimate_cell,
    table_of,
)
from evenface.render.sections import findings_table, report


def document(probe: Probe) -> Document:
    """Makes the page."""
    subject = probe.system + (f", with the mitigation {probe.mitigation}" if probe.mitigation else "")
    method = (
        "An embedding is the list of numbers that a face recognition system stores for a face. An attacker "
        "is a model that learns to guess a person's group from their embedding, and the leak is how often "
        "the best one is right. Several attackers were trained, and each was tested on people whom it had "
        f"never seen. To do so, the people were split into {probe.folds} parts, called folds, and each fold "
        "was tested in turn."
    )
    following = probe.next_command.blocks() if probe.next_command else []
    sections = [
        Section(
            "Verdict", [opening_callout(probe), *following, headline_table(probe), *verdict(probe), method]
        ),
        Section("What cannot be concluded", [Bullets(limits(probe))]),
        *(Section(f"Evidence: {name}", evidence(name, each)) for name, each in probe.attributes.items()),
        Section("Checks of the data", [findings_table(probe.findings)]),
    ]
    return report("What the face embeddings reveal", subject, sections, probe.provenance)


def opening_callout(probe: Probe) -> Callout:
    """Boxes the advice, and marks it as bad news if anything leaks."""
    leaks = any(exposure.leak.above_chance for exposure in probe.attributes.values())
    return Callout(opening(probe), "bad" if leaks else "unsure")


def _strongest(leak: Leak) -> Cell:
    return Cell(words.value(leak.accuracy), (words.interval(leak.accuracy), attack_name(leak.attacks[0])))


def headline_table(probe: Probe) -> Table:
    """Tabulates the strongest attack on each attribute, before and after any mitigation."""
    rows = []
    for name, item in probe.attributes.items():
        people = words.plural(sum(item.leak.people.values()), "person", "people")
        row: Record = {"Attribute": Cell(name, (people,)), "Chance": chance(item.leak)}
        if item.before is None or item.change is None:
            row["Accuracy"] = _strongest(item.leak)
        else:
            row["Before"], row["After"] = _strongest(item.before), _strongest(item.leak)
            row["Change in points"] = estimate_cell(item.change, words.points)
        rows.append(row)
    note = (
        "Every group counts equally, whatever its size. “Chance” is the accuracy of guessing at random. "
        "The 95% intervals allow for the best of several attackers having been picked."
    )
    return table_of(LEAK_TITLE, rows, note)
