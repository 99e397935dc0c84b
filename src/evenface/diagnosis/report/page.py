"""Lays out a diagnosis's page: the answer, its limits, then the evidence."""

from collections.abc import Mapping

from evenface.diagnosis.report import verdict
from evenface.diagnosis.report.factors import (
    discard_blocks,
    discard_plot,
    factor_blocks,
    factor_table,
    retake_table,
)
from evenface.diagnosis.report.labels import label_blocks, label_table
from evenface.diagnosis.report.policies import by_policy, overview, policy_blocks, policy_plot
from evenface.diagnosis.result import Diagnosis
from evenface.render.document import Bullets, Callout, Document, Section, Tone
from evenface.render.exhibits import Exhibits, pick
from evenface.render.sections import findings_table, report


def document(diagnosis: Diagnosis, thumbnails: Mapping[int, bytes]) -> Document:
    """Makes the page."""
    following = diagnosis.next_command.blocks() if diagnosis.next_command else []
    opening = Callout(verdict.opening(diagnosis), tone(diagnosis))
    sections = [
        Section("Answer", [opening, *verdict.details(diagnosis), *following]),
        Section("What cannot be concluded", [Bullets(limits(diagnosis))]),
        Section(
            "What would help" if len(diagnosis.policies) > 1 else "Error rates", policy_blocks(diagnosis)
        ),
        Section("What the refusals are linked to", factor_blocks(diagnosis)),
        Section("A floor on quality or pose", discard_blocks(diagnosis)),
        Section("Labels to review", label_blocks(diagnosis, thumbnails)),
        Section("Checks of the data", [findings_table(diagnosis.findings)]),
    ]
    mitigations = (file.name for file in diagnosis.provenance.inputs if file.role == "mitigation")
    subject = ", with the mitigation ".join([diagnosis.system, *mitigations])
    subject += f", by {diagnosis.attribute}" if diagnosis.attribute else ""
    return report("Who is refused, and what would help", subject, sections, diagnosis.provenance)


def tone(diagnosis: Diagnosis) -> Tone:
    """Marks an established gap as bad news."""
    gap = diagnosis.policies[0].gap
    return "bad" if gap and gap.beyond_chance else ""


def limits(diagnosis: Diagnosis) -> list[str]:
    """Lists what the figures do not show."""
    kinds, found = {factor.kind for factor in diagnosis.factors}, []
    if kinds:
        found.append(
            "No cause is shown. Poor photos, people who are hard to recognise and wrong labels overlap, and "
            "each may be a sign of something that was not measured. Their shares of the gap cannot be added "
            "together."
        )
    if kinds & {"suspects", "people"}:
        chosen = (
            "Suspect labels and the most refused people" if "suspects" in kinds else "The most refused people"
        )
        found.append(
            f"{chosen} are picked by their scores, so leaving them out lowers refusals even by chance. Those "
            "figures describe this test, and predict nothing."
        )
    if len(diagnosis.policies) > 1:
        found.append(
            "The policies were compared on these people, so the best one may look a little better than it "
            "is. Prove it with an audit of other people, or best of all with a log of real transactions."
        )
    return [*found, *verdict.cautions(diagnosis)]


def exhibits(diagnosis: Diagnosis, *, column: str | None = None) -> Exhibits:
    """Names the plots and tables. `column` chooses the measure of quality or pose, by default the first."""
    discards = {each.column: each for each in diagnosis.discards}
    discard = next(iter(discards.values()), None) if column is None else pick("column", column, discards)
    plots = {
        "policies": policy_plot(diagnosis),
        "discard": discard_plot(diagnosis, discard, "fnmr") if discard else None,
        "retakes": discard_plot(diagnosis, discard, "retake") if discard else None,
    }
    tables = {
        "policies": overview(diagnosis),
        "refusals": by_policy(diagnosis, "fnmr", "Refusals under each policy"),
        "factors": factor_table(diagnosis),
        "retakes": retake_table(discard) if discard else None,
        "labels": label_table(diagnosis),
    }
    return Exhibits(plots, tables, diagnosis.provenance.simulated)
