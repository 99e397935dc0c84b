"""What a verdict says first: a mistake in the question, then whether to release, or the gate's outcome."""

from evenface.auditing.report.outcome import outcome_sentence
from evenface.auditing.report.release import release_paragraphs
from evenface.auditing.result import Audit
from evenface.core.estimates import Finding
from evenface.metrics.results import System
from evenface.render.document import Block

_MOST_MISTAKES = 2  # to lead with; the findings have them all


def lead_paragraphs(audit: Audit) -> list[str]:
    """Gives the paragraphs that come before the answer on bias, and before the gate's outcome."""
    return [*(each.message for each in mistakes(audit)[:_MOST_MISTAKES]), *release_paragraphs(audit)]


def outcome_leads(audit: Audit) -> bool:
    """Whether there is an outcome to tell, and nothing that must be told before it."""
    return bool(outcome_sentence(audit)) and not lead_paragraphs(audit)


def in_order(audit: Audit, verdict: Block, outcome: Block) -> list[Block]:
    """Puts first whichever of a page's verdict and its outcome should lead."""
    return [outcome, verdict] if outcome_leads(audit) else [verdict, outcome]


def mistakes(audit: Audit) -> list[Finding]:
    """Lists the warnings that a threshold or a rule is not what was meant, so that the answer is of no use.

    Without a gate, only the leading threshold matters: the others may be the ends of a sweep.
    """
    thresholds = [
        each
        for each in _beyond_scores(audit)
        if audit.gate is not None or any(_is_of_headline(audit, each, system) for system in audit.systems)
    ]
    return [*thresholds, *(each for each in audit.findings if each.code == "doubtful-rule")]


def decides_nothing(audit: Audit, system: System) -> bool:
    """Whether a system's leading threshold accepts nearly every pair, or nearly none."""
    return any(_is_of_headline(audit, each, system) for each in _beyond_scores(audit))


def _beyond_scores(audit: Audit) -> list[Finding]:
    return [each for each in audit.findings if each.code == "threshold-beyond-scores"]


def _is_of_headline(audit: Audit, finding: Finding, system: System) -> bool:
    about = finding.fields.get("system"), finding.fields.get("threshold")
    return about == (system.name, system.operating_points[audit.headline].threshold)
