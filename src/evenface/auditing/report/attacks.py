"""Presentation attacks: the share that is accepted, in a sentence and in tables."""

from evenface.auditing.report.view import SystemView, name_of
from evenface.auditing.result import Audit
from evenface.core import words
from evenface.core.estimates import Rate
from evenface.metrics.results import AttackRates, OperatingPoint
from evenface.render.document import Rows, Table

_MOST_ROWS = 24  # of groups, and of types; the CSV table holds the rest


def attack_sentences(audit: Audit) -> list[str]:
    """Says of each system how many attacks its leading threshold accepts, and which most often."""
    sentences = []
    for system in audit.systems:
        if (found := system.operating_points[audit.headline].iapar) is not None:
            prefix = f"{system.name}: " if len(audit.systems) > 1 else ""
            sentences.append(prefix + _sentence(found))
    return sentences


def _sentence(found: AttackRates) -> str:
    if found.overall.value is None:
        return "No attack has a score, so the share of attacks accepted (IAPAR) is not measured."
    text = (
        f"Attacks accepted (IAPAR): {words.out_of(found.overall)}, or {words.with_interval(found.overall)}."
    )
    highest = [
        f"{words.value(rates[name])} {how.format(name)}"
        for how, rates in (("for the type “{}”", found.types), ("for {}", found.groups))
        if len(rates) > 1 and found.overall.errors
        for name in _highest_first(rates)[:1]
    ]
    return f"{text} The highest seen: {', and '.join(highest)}." if highest else text


def _highest_first(rates: dict[str, Rate]) -> list[str]:
    return sorted(rates, key=lambda name: -(rates[name].value or 0))


def attacks_table(view: SystemView, point: OperatingPoint) -> Table | None:
    """Tabulates the attacks accepted at one operating point: overall, by type and by group."""
    if (found := point.iapar) is None:
        return None
    named = [(view.overall, found.overall)]
    for label, rates in (("Type: {}", found.types), ("{}", found.groups)):
        kept = _highest_first(rates)[:_MOST_ROWS]
        named += [(label.format(name), rate) for name, rate in rates.items() if name in kept]
    rows: Rows = [[name, words.value(rate), words.interval(rate), words.out_of(rate)] for name, rate in named]
    notes = ["An attack counts under the group of the person attacked." if found.groups else ""]
    if len(found.types) > 1:
        notes.append(
            "The overall rate and each group's rate depend on how many attacks of each type were tested."
        )
    if found.unscored:
        refused = view.audit.provenance.options.get("unscored") == "non-match"
        how = "counted as refused" if refused else "left out"
        notes.append(f"Attacks with no score, which are {how}: {found.unscored:,}.")
    if found.ungrouped:
        notes.append(f"Attacks that belong to no group: {found.ungrouped:,}.")
    if max(len(found.types), len(found.groups)) > _MOST_ROWS:
        notes.append("Only the highest rates are shown; audit-attacks.csv has them all.")
    headers = ["Attacks", "IAPAR", "95% interval", "Accepted"]
    return Table(f"Attacks accepted at {name_of(point)}", headers, rows, " ".join(notes).strip())
