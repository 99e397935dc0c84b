"""The decisions that an audit was asked for: a certified threshold, and the cause of a gap."""

from collections.abc import Iterator

from evenface.auditing.report.adjusted import adjusted_section, adjusted_sentences
from evenface.auditing.report.attacks import attack_sentences
from evenface.auditing.report.outcome import checks_at, passed
from evenface.auditing.report.view import SystemView, terms_at, to_deploy, views
from evenface.auditing.result import Audit
from evenface.core import words
from evenface.metrics.results import (
    Certificate,
    OperatingPoint,
    System,
)
from evenface.render.document import Cell, Rows, Section, Table

_MOST_GROUPS = 24  # in a table; the CSV tables hold the rest


def decision_sentences(audit: Audit) -> list[str]:
    """Gives a paragraph for each answer to --certify and --adjust, and for each system's attacks."""
    certified = [
        _prefix(audit, system)
        + _certified(system, point, point.certificate)
        + _at_the_gate(audit, system, point)
        for system in audit.systems
        for point in system.operating_points
        if point.certificate
    ]
    return [*certified, *attack_sentences(audit), *adjusted_sentences(audit)]


def decision_sections(audit: Audit) -> list[Section]:
    """Gives the tables behind those answers."""
    return [section for section in (certificates_section(audit), adjusted_section(audit)) if section.blocks]


def certificates_section(audit: Audit) -> Section:
    """Tabulates the certificates. A threshold is offered for deployment only if the audit passed."""
    tables = [table for view in views(audit, _MOST_GROUPS) for table in _certificates(view)]
    return Section("The threshold that may be deployed" if passed(audit) else "Certification", tables)


def _prefix(audit: Audit, system: System) -> str:
    """Names the system at the start of a sentence or title, if there are several."""
    return f"{system.name}: " if len(audit.systems) > 1 else ""


def _at_the_gate(audit: Audit, system: System, point: OperatingPoint) -> str:
    """Warns, in a sentence, that a certified threshold does not pass the gate."""
    unmet = [check for check in checks_at(audit, system, point) if check.outcome != "pass"]
    if not unmet:
        return ""
    return " It fails the gate." if unmet[0].outcome == "fail" else " It is not shown to pass the gate."


def _certified(system: System, point: OperatingPoint, certificate: Certificate) -> str:
    """States a certified threshold and its cost in FNMR, or why there is none."""
    limit = words.exact_percent(point.certified_fmr or 0)
    where = " in every group" if point.groups else ""
    if not certificate.shown:
        text = f"No threshold is shown to accept at most {limit} of impostors{where}: {certificate.reason}."
        if certificate.impostor_pairs_needed:
            pairs = terms_at(point).pairs
            people = f" from {certificate.people_needed:,} people" if certificate.people_needed else ""
            text += (
                f" To show that would take about {certificate.impostor_pairs_needed:,} impostor "
                f"{pairs}{people}."
            )
            text += f" More {pairs} of the same people may be enough."
        return text
    text = f"Threshold {to_deploy(system, point)} is the loosest shown to accept at most {limit} of impostors"
    binding = certificate.binding_group if len(point.groups) > 1 else None
    text += f"{where}; the limiting group is {binding}." if binding else f"{where}."
    fnmrs = {name: own.fnmr.value for name, own in point.groups.items() if own.fnmr.value}
    if point.overall.fnmr.value is not None:
        text += f" It refuses {words.percent(point.overall.fnmr.value)} of genuine attempts"
        worst = max(fnmrs, key=fnmrs.__getitem__) if fnmrs and len(point.groups) > 1 else None
        text += "." if worst is None else f", and {words.percent(fnmrs[worst])} for {worst}."
    return text


def _certificates(view: SystemView) -> Iterator[Table]:
    """Tabulates each group's bound at each certified point."""
    terms = view.terms
    for point in view.system.operating_points:
        if (certificate := point.certificate) is None:
            continue
        bounds = view.with_overall(certificate.overall, certificate.groups)
        rows: Rows = []
        for name, rates in view.with_overall(point.overall, point.groups).items():
            bound, binds = (
                bounds.get(name),
                ("the limiting group",) if name == certificate.binding_group else (),
            )
            cell = Cell(words.NOT_MEASURED if bound is None else words.percent(bound), binds)
            rows.append([name, cell, rates.fmr, rates.fnmr] if certificate.shown else [name, cell])
        limit = words.exact_percent(point.certified_fmr or 0)
        if certificate.shown:
            title = f"Threshold {to_deploy(view.system, point)}, certified for {terms.fmr} {limit}"
            headers = [
                "Group",
                f"{terms.fmr} is at most",
                f"{terms.fmr} in this test",
                f"{terms.fnmr} in this test",
            ]
        else:
            title = f"No threshold is certified for {terms.fmr} {limit}"
            headers = ["Group", f"Lowest limit on {terms.fmr} that this test can show"]
        note = (
            "The limits are upper bounds, with 95% confidence (one-sided). They hold for people and "
            f"conditions like those tested. {view.left_out()}"
        )
        yield Table(_prefix(view.audit, view.system) + title, headers, rows, note.strip())
