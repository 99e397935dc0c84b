"""What `check` found, in words and as a table."""

from dataclasses import replace
from typing import TypeVar

from evenface.auditing.contents import Check, Contents, InputCounts
from evenface.auditing.report.view import groups_in_words
from evenface.core import words
from evenface.metrics.results import Counts
from evenface.render.answer import Answer
from evenface.render.console import fitted
from evenface.render.document import Block, Bullets, Record, Table, table_of
from evenface.render.names import attribute_name, group_names, renamed
from evenface.render.terminal import one_line

C = TypeVar("C", bound=Check)

_LEADING_GROUPS = 8  # that get a row before the files get their lines
_MOST_GROUPS = 16  # beyond which the lines are left to the findings


def check_summary(check: Check) -> str:
    """Says that the input was read, and what each of its parts holds, a line each."""
    warnings = sum(finding.severity == "warning" for finding in check.findings)
    verdict = f"The input was read, with {words.plural(warnings, 'warning') if warnings else 'no warning'}."
    return "\n".join([verdict, *(_sentence(part, check.attribute) for part in check.contents)])


def check_blocks(check: Check) -> list[Block]:
    """Lays out all that `check` found, for --verbose."""
    tables = (_counts(part, len(part.groups)) for part in check.contents)
    return [*check_summary(check).split("\n"), "How it was read:", Bullets(_files(check)), *tables]


def check_answer(check: Check) -> Answer:
    """Gives what `check` prints. Its one table is of the first systems, and their smallest groups."""
    verdict, first, *others = check_summary(check).split("\n")
    return Answer(
        [verdict, first],
        details=[*others, "How it was read:", *(f"- {file}" for file in _files(check))],
        table=lambda rows: fitted(_counts(check.contents[0], min(rows - 1, _MOST_GROUPS))),
        rows=_LEADING_GROUPS + 1,  # one row is the overall one
    )


def in_words(check: C) -> C:
    """Gives BFW's groups their words. The table keeps their codes too, since it says how input was read."""
    groups, inputs = [name for part in check.contents for name in part.groups], check.provenance.inputs
    names = group_names(groups, (), check.attribute, inputs)
    return replace(
        check,
        attribute=attribute_name(check.attribute, groups, inputs),
        contents=renamed(check.contents, {code: f"{name} ({code})" for code, name in names.items()}),
        findings=renamed(check.findings, names),
    )


def _files(check: Check) -> list[str]:
    """Says how each file was read."""
    return [
        f"{one_line(file.name)} ({file.role}, {words.plural(file.rows, 'row')}): {one_line(file.read_as)}"
        for file in check.provenance.inputs
    ]


def _counts(part: Contents, most: int) -> Table:
    """Tabulates the counts overall, and of at most so many groups, the smallest."""
    smallest = sorted(part.groups, key=lambda name: part.groups[name].impostor_pairs)[:most]
    groups = [(name, counts) for name, counts in part.groups.items() if name in smallest]
    rows = [{"Group": name, **size_cells(counts)} for name, counts in (*groups, ("Overall", part.overall))]
    note = "A pair counts for a group when both of its faces are in that group." if part.groups else ""
    if len(part.groups) > most:
        note += f" These are the {most} smallest of {len(part.groups):,} groups."
    return table_of(", ".join(part.systems), rows, note)


def _sentence(part: Contents, attribute: str | None) -> str:
    """Says what one part of the input holds."""
    counts = part.overall
    facts = [f"{counts.genuine_pairs:,} genuine and {counts.impostor_pairs:,} impostor pairs"]
    if counts.people is not None:
        facts.append(words.plural(counts.people, "person", "people"))
    facts.append(groups_in_words(len(part.groups), attribute) if part.groups else "no groups")
    if part.folds:
        facts.append(words.plural(part.folds, "fold"))
    return one_line(f"{', '.join(part.systems)}: {', '.join(facts)}.")


def size_cells(counts: InputCounts | Counts, pairs: str = "pairs") -> Record:
    """Gives the cells that say how large an input or a group is."""
    return {
        "People": words.count(counts.people),
        "Faces": words.count(counts.faces),
        f"Genuine {pairs}": words.count(counts.genuine_pairs),
        f"Impostor {pairs}": words.count(counts.impostor_pairs),
    }
