"""Reads the input of a command that counts errors."""

from collections.abc import Iterable
from dataclasses import replace

from evenface.checks.inputs import checked_reading
from evenface.core.data import Reading
from evenface.core.estimates import Finding
from evenface.findings.checks import input_faces_lack_an_embedding
from evenface.findings.score_checks import column_has_blank_scores
from evenface.findings.transactions import tries_without_a_score
from evenface.findings.wording import restated
from evenface.options.auditing import CountingOptions

_ON_UNSCORED = [
    each.__name__ for each in (column_has_blank_scores, input_faces_lack_an_embedding, tries_without_a_score)
]


def counted_reading(options: CountingOptions) -> Reading:
    """Reads and checks the input. With --held-out, it lacks the people that the mitigation was fitted on."""
    fitted = None
    if options.held_out:
        from evenface.mitigate.files import open_mitigation

        fitted = [] if options.mitigation is None else [open_mitigation(options.mitigation)[0].people]
    reading = checked_reading(options.inputs, options, without=fitted)
    return replace(reading, findings=as_counted(reading.findings, options.unscored))


def as_counted(findings: Iterable[Finding], unscored: str | None) -> tuple[Finding, ...]:
    """Tells the findings about unscored pairs how `--unscored` counts them."""
    return tuple(
        restated(each, counted_as=unscored) if unscored and each.kind in _ON_UNSCORED else each
        for each in findings
    )
