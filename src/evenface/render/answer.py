"""A result in the terminal, in a limited number of lines: the answer, its warnings, and the next command."""

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from evenface.core.estimates import Finding
from evenface.render.commands import Step
from evenface.render.console import height, print_blocks
from evenface.render.document import Block
from evenface.render.terminal import finding_line, one_line, print_text
from evenface.render.words import plural

MOST_LINES = 35
_MOST_COMMAND_LINES = 8
# Warnings that can make the whole answer wrong, which are the last to give up their room.
_GRAVE = (
    "score-direction", "constant-scores", "near-chance", "scores-are-labels", "label-is-decision",
    "failure-code", "fitted-people", "no-identities", "threshold-beyond-scores", "doubtful-rule",
)  # fmt: skip


@dataclass(frozen=True)
class Answer:
    """`drafts` run from the fullest to the shortest, and the first that leaves room for a warning is printed.

    `listing` has a line for each thing asked about. It is printed first and whole, and is not counted.
    """

    drafts: Sequence[Sequence[Block]]
    lines: int = MOST_LINES
    listing: str = ""


def first_of(paragraphs: Sequence[str], most: int) -> list[str]:
    """So many, and where that is not all, a word on where the rest are."""
    kept = list(paragraphs[:most])
    return [*kept[:-1], f"{kept[-1]} (More with --verbose.)"] if len(paragraphs) > most else kept


def summary_answer(summary: str) -> Answer:
    """A long summary loses lines from its middle, since its first and last are the ones that sum up."""
    lines = summary.split("\n")
    kept = range(min(len(lines) - 3, MOST_LINES), 0, -1)
    cuts = ([*lines[:n], f"({len(lines) - n - 1:,} more lines with --verbose)", lines[-1]] for n in kept)
    return Answer([lines, *cuts])


def print_answer(
    answer: Answer, findings: Sequence[Finding], notices: Sequence[str], following: Step | None
) -> None:
    """Findings and `notices` go to standard error. They count towards the limit too."""
    step: Sequence[str] = following.lines() if following else ()
    if height(step) > _MOST_COMMAND_LINES:
        step = ["The next command is long: --verbose prints it."]
    room = answer.lines - height(notices) - height(step) - 1
    ordered = _by_weight(findings)
    first = [each for each in ordered[:1] if each.severity == "warning"]
    wanted = height([*map(finding_line, first), _left_out(ordered[len(first) :])])
    draft = next((each for each in answer.drafts if height(each) + wanted <= room), answer.drafts[-1])
    remarks = [*filter(None, _finding_lines(ordered, room - height(draft))), *notices]

    if answer.listing:
        print_text(answer.listing)
    print_blocks(draft, spaced=False)
    if remarks or step:
        print_text("")
    sys.stdout.flush()
    print_blocks(remarks, spaced=False, stderr=True)
    print_step(step)


def print_step(lines: Sequence[str]) -> None:
    """A command is never wrapped, so that it can be pasted."""
    print_blocks(lines[:1])
    for command in lines[1:]:
        print_text(one_line(command))


def _by_weight(findings: Sequence[Finding]) -> list[Finding]:
    """Warnings before notes, one of each code before any second, and the grave ones first."""
    seen: Counter[str] = Counter()
    ranks = []
    for finding in findings:
        ranks.append((finding.severity != "warning", seen[finding.code], finding.code not in _GRAVE))
        seen[finding.code] += 1
    return [findings[index] for index in sorted(range(len(findings)), key=ranks.__getitem__)]


def _finding_lines(findings: Sequence[Finding], room: int) -> list[str]:
    """As many as fit, in full, and a line that names the rest. Of notes, one of each code is enough."""
    lines = [finding_line(each) for each in findings]
    warnings = sum(each.severity == "warning" for each in findings)
    notes = len({each.code for each in findings if each.severity != "warning"})
    for count in range(min(warnings + notes, room), 0, -1):
        if height(shown := [*lines[:count], _left_out(findings[count:])]) <= room:
            return shown
    return [_left_out(findings)]


def _left_out(findings: Sequence[Finding]) -> str:
    parts = []
    for severity, noun in (("warning", "warning"), ("info", "note")):
        if codes := Counter(each.code for each in findings if each.severity == severity):
            named = ", ".join(code if count == 1 else f"{code} ({count})" for code, count in codes.items())
            parts.append(f"{plural(codes.total(), noun)} [{named}]")
    return f"See --verbose for {' and '.join(parts)}." if parts else ""
