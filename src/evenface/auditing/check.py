"""Read the input as an audit would, and say what it holds and what is wrong with it."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import polars as pl

from evenface.auditing.contents import Check, Contents, contents
from evenface.auditing.report.check import check_answer, check_blocks, check_summary, in_words
from evenface.checks.inputs import checked_reading
from evenface.core.estimates import Finding
from evenface.core.provenance import provenance
from evenface.findings.contents import too_few_pairs_for_targets
from evenface.metrics.support import FEWEST_ERRORS
from evenface.options.auditing import DEFAULT_TARGETS, CheckOptions
from evenface.render.answer import Answer
from evenface.render.document import Block
from evenface.render.result import Result


@dataclass(frozen=True, kw_only=True, repr=False)
class CheckResult(Result, Check):
    """What `check` returns. `provenance.inputs` says how each file was read.

    Attributes
    ----------
    attribute
        What the groups are by.
    contents
        Counts of people, faces and pairs, for each set of systems that share pairs.

    Examples
    --------
    >>> result = evenface.check("out/inputs/scores.csv")
    >>> result.contents[0].overall.people
    800
    """

    _TABLES = ("counts", "findings")

    def tables(self) -> dict[str, pl.DataFrame]:
        counts = [
            {"systems": ", ".join(part.systems), "group": group, **asdict(counts)}
            for part in self.contents
            for group, counts in ((None, part.overall), *part.groups.items())
        ]
        findings = [(finding.code, finding.severity, finding.message) for finding in self.findings]
        return {
            "counts": pl.DataFrame(counts, schema_overrides={"group": pl.String}, infer_schema_length=None),
            "findings": pl.DataFrame(
                findings, dict.fromkeys(("code", "severity", "message"), pl.String), orient="row"
            ),
        }

    def summary(self) -> str:
        return check_summary(self._in_words())

    def _in_words(self) -> Self:
        return in_words(self)

    def _answer(self, out: Path | None) -> Answer:
        return check_answer(self._in_words())

    def _detail(self, out: Path | None) -> list[Block]:
        return check_blocks(self._in_words())


def check(options: CheckOptions) -> CheckResult:
    """Does the work of `evenface.check`."""
    reading = checked_reading(options.inputs, options)
    parts = tuple(contents(part) for part in reading.parts)
    shortfalls = dict.fromkeys(filter(None, map(_too_few_errors, parts)))
    return CheckResult(
        attribute=reading.attribute,
        contents=parts,
        findings=(*reading.findings, *shortfalls),
        provenance=provenance(
            reading.files, options.recorded(reading.files), options.seed, {}, ("numpy", "polars")
        ),
    )


def _too_few_errors(part: Contents) -> Finding | None:
    """Warns of the default targets at which some group has too few impostor pairs, whatever their scores."""
    by_group = {name: counts.impostor_pairs for name, counts in part.groups.items()}
    smallest = min(by_group, key=by_group.__getitem__, default=None)
    fewest_pairs = part.overall.impostor_pairs if smallest is None else by_group[smallest]
    unsupported = [target for target in DEFAULT_TARGETS if target * fewest_pairs < FEWEST_ERRORS]
    if not unsupported:
        return None
    return too_few_pairs_for_targets(
        fewest_errors=FEWEST_ERRORS,
        strictest_fmr=min(unsupported),
        groups=[name for name, pairs in by_group.items() if min(unsupported) * pairs < FEWEST_ERRORS],
        smallest_group=smallest,
        impostor_pairs=fewest_pairs,
        unsupported_fmr=max(unsupported),
        impostor_pairs_needed=math.ceil(FEWEST_ERRORS / max(unsupported)),
        all_pairs=part.pairs == "all",
    )
