"""Which policy an audit measures, and the options that cannot go with one."""

from dataclasses import replace

from evenface.auditing.audit_result import AuditResult
from evenface.core.data import EmbeddedFaces, Reading
from evenface.core.errors import InputError
from evenface.core.policy import Policy
from evenface.findings.transactions import rows_merged_into_transactions
from evenface.findings.wording import of_transactions
from evenface.options.auditing import AuditOptions


def policy_of(reading: Reading, options: AuditOptions) -> Policy:
    """Gives the policy that this input measures, and refuses an option about one that it cannot honour."""
    changed = options.changed()
    is_embedded = isinstance(reading.parts[0], EmbeddedFaces)
    if is_embedded and options.has_policy:
        if reading.parts[0].pairs is not None:
            raise _conflict("pairs", "lists single comparisons, and --enrolled and --tries draw their own")
        if options.identification:
            raise _conflict("identification", "searches with one photo, so it takes no --enrolled or --tries")
        return Policy(*options.policy)

    if options.has_policy and options.transaction is None:
        name = "tries" if options.policy[1] > 1 else "enrolled"
        raise InputError(
            f"--{name} draws transactions from embeddings, and this input has only scores",
            "Give embeddings with --faces, or name the log's own transactions with --transaction COLUMN.",
            code="needs-embeddings",
            option=name,
        )
    for name in ("draws", "enough_photos_only"):
        if name in changed:
            raise _conflict(name, "is for transactions that --enrolled or --tries draws from embeddings")
    if options.transaction is None:
        return Policy()

    merged = (each for each in reading.findings if each.kind == rows_merged_into_transactions.__name__)
    tries = max(each.fields["tries"] for each in merged)
    if options.tries not in (None, tries):
        raise _conflict("tries", f"is {options.tries}, but the log's longest transaction has {tries}")
    return Policy(options.enrolled, tries)


def in_transactions(audit: AuditResult) -> AuditResult:
    """Marks the operating points, checks and findings as counting transactions, which pages then say."""
    systems = tuple(
        replace(
            system,
            operating_points=tuple(replace(each, transactions=True) for each in system.operating_points),
        )
        for system in audit.systems
    )
    gate = audit.gate
    if gate is not None:
        gate = replace(gate, checks=tuple(replace(check, transactions=True) for check in gate.checks))
    findings = tuple(map(of_transactions, audit.findings))
    return replace(audit, systems=systems, gate=gate, findings=findings)


def _conflict(name: str, problem: str) -> InputError:
    flag = AuditOptions.declared()[name].flag
    return InputError(f"{flag} {problem}", f"Leave out {flag}.", code="options-conflict", option=name)
