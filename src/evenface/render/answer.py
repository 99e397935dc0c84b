"""A result in the terminal, in a limited number of lines: the answer, its warnings, and the next command."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from evenface.core.estimates import Finding
from evenface.core.words import plural
from evenface.render.commands import NextCommand
from evenface.render.console import height, print_blocks
from evenface.render.document import Block, Callout, Table, Tone
from evenface.render.terminal import finding_line, print_text

MOST_LINES = 35
_MOST_COMMAND_LINES = 8
_MORE = "(More with --verbose.)"
# Warnings that can make the whole answer wrong, which are the last to be left out.
_GRAVE = (
    "score-direction", "constant-scores", "near-chance", "scores-are-labels", "label-is-decision",
    "failure-code", "fitted-people", "no-identities", "threshold-beyond-scores", "doubtful-rule",
    "rise-not-limited", "uncounted-rise",
)  # fmt: skip


@dataclass(frozen=True)
class Answer:
    """What a command prints by default, in this order.

    `listing` has a line for each thing that was asked about, and does not count towards `lines`. It, the
    `verdict`, the `closing` and the smallest form of the `table` are always printed. The lines that are left
    go first to `rows` rows of the table, then to `reasons`, to `details`, to `paraphrases`, and last to more
    rows.
    """

    verdict: Sequence[str]
    details: Sequence[str] = ()  # what the verdict rests on, and the table does not show
    table: Callable[[int], Table] | None = None  # given the most rows that it may have
    closing: Sequence[Block] = ()
    reasons: Sequence[str] = ()  # for the closing
    rows: int = 9  # the overall figure, and BFW's eight groups
    tone: Tone = ""
    lines: int = MOST_LINES
    listing: str = ""
    paraphrases: Sequence[str] = ()  # the table's figures in words, which stand before the details

    def within(self, lines: int) -> list[Block]:
        """Gives as much of the answer as fits in so many lines."""
        free = lines - height([*self.verdict, *self.closing])
        optional = [*self.reasons, *self.details, *self.paraphrases]
        more = height([_MORE]) if optional else 0
        table = self._table_within(free - more, self.rows)
        free -= _height_apart(table)
        if height(optional) <= free:
            table = self._table_within(_height_apart(table) + free - height(optional), lines)
            verdict = [*self.verdict, *self.paraphrases, *self.details]
            return [Callout(verdict, self.tone), table, *self.closing, *self.reasons]
        reasons = _first_within(self.reasons, free - more)
        details = _first_within(self.details, free - more - height(reasons))
        paraphrases = _first_within(self.paraphrases, free - more - height([*reasons, *details]))
        verdict = [*self.verdict, *paraphrases, *details, _MORE]
        return [Callout(verdict, self.tone), table, *self.closing, *reasons]

    def _table_within(self, lines: int, most_rows: int) -> Table | None:
        """Gives the table with as many rows as fit, and in its smallest form if none do."""
        if self.table is None:
            return None
        for rows in range(min(most_rows, lines), 1, -1):
            if _height_apart(table := self.table(rows)) <= lines:
                return table
        return self.table(1)


def _height_apart(table: Table | None) -> int:
    """Counts a table's lines, with the blank one on each side of it."""
    return height([table]) + 2 if table else 0


def _first_within(paragraphs: Sequence[str], free: int) -> list[str]:
    """Gives the first paragraphs, as many as fit in the lines that are `free`."""
    kept = []
    for paragraph in paragraphs:
        free -= height([paragraph])
        if free < 0:
            break
        kept.append(paragraph)
    return kept


def print_answer(
    answer: Answer, findings: Sequence[Finding], notices: Sequence[str], following: NextCommand | None
) -> None:
    """Prints an answer. Findings and `notices` go to standard error, and count towards its lines too."""
    command = following.lines() if following else []
    if height(command) > _MOST_COMMAND_LINES:
        command = ["The next command is long: --verbose prints it."]
    free = answer.lines - height(notices) - height(command) - 1
    ordered = _gravest_first(findings)
    # The gravest warning is printed in full, and a line names the other findings. The answer gets the rest.
    gravest = [each for each in ordered[:1] if each.severity == "warning"]
    blocks = answer.within(free - height([*map(finding_line, gravest), _left_out(ordered[len(gravest) :])]))
    remarks = [*filter(None, _finding_lines(ordered, free - height(blocks))), *notices]
    if answer.listing:
        print_text(answer.listing)
    print_blocks(blocks, spaced=False)
    if remarks or command:
        print_text("")
    sys.stdout.flush()
    print_blocks(remarks, spaced=False, stderr=True)
    print_next(command)


def print_next(lines: Sequence[str]) -> None:
    """Prints the next command under its purpose. The command is never wrapped, so that it can be pasted."""
    print_blocks(lines[:1])
    for command in lines[1:]:
        print_text(command)


def _gravest_first(findings: Sequence[Finding]) -> list[Finding]:
    """Sorts warnings before notes, one of each code before any second, and the grave ones first."""
    seen: Counter[str] = Counter()
    ranks = []
    for finding in findings:
        ranks.append((finding.severity != "warning", seen[finding.code], finding.code not in _GRAVE))
        seen[finding.code] += 1
    return [findings[index] for index in sorted(range(len(findings)), key=ranks.__getitem__)]


def _finding_lines(findings: Sequence[Finding], free: int) -> list[str]:
    """Gives as many findings as fit, and a line that names the rest. Of notes, one of each code is enough."""
    lines = [finding_line(each) for each in findings]
    warnings = sum(each.severity == "warning" for each in findings)
    notes = len({each.code for each in findings if each.severity != "warning"})
    for count in range(min(warnings + notes, free), 0, -1):
        if height(shown := [*lines[:count], _left_out(findings[count:])]) <= free:
            return shown
    return [_left_out(findings)]


def _left_out(findings: Sequence[Finding]) -> str:
    """Counts and names the findings that were not printed."""
    parts = []
    for severity, noun in (("warning", "warning"), ("info", "note")):
        if codes := Counter(each.code for each in findings if each.severity == severity):
            named = ", ".join(code if count == 1 else f"{code} ({count})" for code, count in codes.items())
            parts.append(f"{plural(codes.total(), noun)} [{named}]")
    return f"See --verbose for {' and '.join(parts)}." if parts else ""
