"""The sections that every report has."""

import json
from collections.abc import Sequence

from evenface.core import words
from evenface.core.estimates import Finding
from evenface.core.provenance import Provenance
from evenface.render.document import Cell, Document, Rows, Section, Table


def findings_table(findings: Sequence[Finding], title: str = "What the checks of the data found") -> Table:
    """Makes a table of findings, warnings first."""
    ordered = sorted(findings, key=lambda finding: finding.severity != "warning")
    rows: Rows = [
        [Cell(item.severity, (item.code,), "unsure" if item.severity == "warning" else ""), item.message]
        for item in ordered
    ]
    return Table(title, ["Finding", "What it means"], rows, text_columns=2)


def report(
    title: str, subtitle: str, sections: Sequence[Section | None], provenance: Provenance, system: str = ""
) -> Document:
    """Makes a report of the sections, followed by where their figures came from."""
    parts = [*sections, provenance_section(provenance)]
    return Document(title, subtitle, parts, provenance.simulated, system=system)


def provenance_section(provenance: Provenance) -> Section:
    """Lists the inputs, options, rules and versions behind a result."""
    inputs: Rows = [
        [
            Cell(file.name, (file.role,)),
            Cell(file.read_as, (f"SHA-256 {file.sha256}",)),
            words.count(file.rows),
        ]
        for file in provenance.inputs
    ]
    options = {**provenance.options, "seed": provenance.seed}
    unset = [name for name, value in options.items() if value is None or value is False or value in ([], ())]
    settings = [
        [name, json.dumps(value, ensure_ascii=False)] for name, value in options.items() if name not in unset
    ]
    rules = [[name.replace("_", " "), rule] for name, rule in provenance.rules.items()]
    versions = ", ".join(f"{name} {version}" for name, version in provenance.versions.items())
    return Section(
        "Provenance",
        [
            "The same inputs, options, seed and versions give the same figures. The JSON and CSV files "
            "saved with this report hold the figures unrounded.",
            Table("Inputs", ["File", "Read as", "Rows"], inputs, text_columns=2),
            Table(
                "Options", ["Option", "Value"], settings, f"Not set: {', '.join(unset)}." if unset else "", 2
            ),
            Table("Rules", ["Subject", "Rule"], rules, text_columns=2),
            f"Versions: {versions}.",
        ],
    )
