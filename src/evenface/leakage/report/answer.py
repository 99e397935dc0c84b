"""Gives a probe's answer for the terminal: the advice, and a line for each attribute."""

from functools import partial

from evenface.core import words
from evenface.leakage.report.page import headline_table, opening_callout
from evenface.leakage.report.verdict import LEAK_TITLE, NO_PROOF, chance, opening, verdict
from evenface.leakage.result import Probe
from evenface.render.answer import Answer
from evenface.render.console import fitted
from evenface.render.document import SIMULATED, Block, Record, Table, table_of


def probe_answer(probe: Probe) -> Answer:
    """Gives what the command prints by default."""
    rising = [
        name
        for name, exposure in probe.attributes.items()
        if exposure.learning_curve and exposure.learning_curve.still_rising
    ]
    reasons = []
    if rising:
        named = words.listing(rising, 3)
        reasons = [
            f"Guesses of people's {named} are still improving as the attacker learns from more people."
        ]
    label = [SIMULATED] if probe.provenance.simulated else []
    return Answer(
        [*label, *opening(probe)], table=partial(_table, probe), closing=[NO_PROOF], reasons=reasons
    )


def probe_detail(probe: Probe) -> list[Block]:
    """Gives what the command prints under --verbose."""
    label = SIMULATED if probe.provenance.simulated else None
    return [label, opening_callout(probe), *verdict(probe), headline_table(probe), NO_PROOF]


def _table(probe: Probe, most: int) -> Table:
    """Tabulates the leak of at most this many attributes, in one line each."""
    rows = []
    for name, exposure in list(probe.attributes.items())[:most]:
        row: Record = {"Attribute": name, "Chance": chance(exposure.leak)}
        if exposure.before is not None:
            row["Before"] = words.value(exposure.before.accuracy)
        row["After" if exposure.before else "Accuracy"] = words.value(exposure.leak.accuracy)
        rows.append(row | {"95% interval": words.interval(exposure.leak.accuracy)})
    title = LEAK_TITLE
    if most < len(probe.attributes):
        title += f"; {most} of {len(probe.attributes)} rows"
    return fitted(table_of(title, rows))
