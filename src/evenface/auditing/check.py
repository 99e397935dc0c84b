"""Read the input as an audit would, and say what it holds and what is wrong with it."""

import math
from collections.abc import Iterator
from dataclasses import asdict

import polars as pl

from evenface.auditing.contents import Check, Contents, contents
from evenface.auditing.report.check import check_summary
from evenface.checks.inputs import checked_reading
from evenface.core.arguments import verb
from evenface.core.estimates import Finding
from evenface.core.provenance import provenance
from evenface.metrics.criteria import DEFAULT_TARGETS
from evenface.metrics.support import FEWEST_ERRORS, other_ways
from evenface.read.options import ALWAYS_RECORDED, Codes, Names, ReadOptions, Roles, Source
from evenface.render import words
from evenface.render.result import Result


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
        findings = [asdict(finding) for finding in self.findings]
        return {
            "counts": pl.DataFrame(counts, schema_overrides={"group": pl.String}, infer_schema_length=None),
            "findings": pl.DataFrame(findings, dict.fromkeys(("code", "severity", "message"), pl.String)),
        }

    def summary(self) -> str:
        return check_summary(self)


@verb
def check(
    *inputs: Source,
    faces: Source | None = None,
    pairs: Source | None = None,
    people: Source | None = None,
    templates: Source | None = None,
    genuine: Source | None = None,
    impostor: Source | None = None,
    group: Names = None,
    score: Names = None,
    columns: Names = None,
    format: str | None = None,
    group_by_file: bool = False,
    distance: bool = False,
    metric: str = "cosine",
    drop_repeats: bool = False,
    max_faces: int | None = None,
    map: Roles = None,
    where: Names = None,
    person_from: str | None = None,
    bands: Names = None,
    roles: str | None = None,
    attempt: Names = None,
    no_score: Codes = None,
    encoding: str | None = None,
    seed: int = 0,
) -> CheckResult:
    """Read an audit's input, and say what it holds and what is wrong with it.

    Parameters
    ----------
    *inputs
        Tables of scored pairs, or embeddings with `faces`, as for `audit`.
    faces
        A table with a row for each embedding: `person`, and attributes.
    pairs
        Lists of the pairs of embeddings to score, in place of all.
    people
        A table of attributes, joined by person.
    templates
        IJB's list, which pools embeddings before they are scored.
    genuine
        A list of genuine scores, or several, in place of `inputs`.
    impostor
        The impostor scores for each `genuine`.
    group
        The attributes to group by, crossed.
    score
        The score columns. Default: all.
    columns
        The columns of a file without a header.
    format
        The layout's name, where it is not to be told from the file.
    group_by_file
        Whether each table, or each list of pairs, is a group.
    distance
        Whether a table's lower scores are more alike.
    metric
        cosine (default), euclidean or sqeuclidean.
    drop_repeats
        Leave out self-pairs and repeated pairs.
    max_faces
        Keep at most this many faces a person.
    map
        Which column has which role, such as `{"label": "truth"}` or "label=truth".
    where
        Keep only the rows that meet these, such as "site=north" or "label!=spoof".
    person_from
        A regular expression, whose first group finds the person in a face's name.
    bands
        Cuts a number or a time into groups, such as "age=30,60" or "time=month".
    roles
        The column that says which faces are a `reference` and which a `probe`. Only those meet.
    attempt
        The columns that describe an attempt, such as its camera, and not a person.
    no_score
        Scores that stand for a failed comparison, such as -1; or "none" if there are none.
    encoding
        The text files' encoding, as for `audit`.
    seed
        For everything that is drawn at random.

    Returns
    -------
    CheckResult

    Raises
    ------
    InputError
        If an audit would refuse the input.

    Examples
    --------
    >>> result = evenface.check("out/inputs/scores.csv")
    """
    options = ReadOptions.of(locals())
    reading = checked_reading(options.files_of(inputs), options)
    parts = tuple(contents(part) for part in reading.parts)
    thin = dict.fromkeys(finding for part in parts for finding in _too_few_errors(part))
    return CheckResult(
        attribute=reading.attribute,
        contents=parts,
        findings=(*reading.findings, *thin),
        provenance=provenance(
            reading.files, options.recorded(ALWAYS_RECORDED), seed, {}, ("numpy", "polars")
        ),
    )


def _too_few_errors(part: Contents) -> Iterator[Finding]:
    """The default targets at which some group's impostor pairs are too few, whatever their scores."""
    trials = {name: counts.impostor_pairs for name, counts in part.groups.items()}
    trials = trials or {"the input": part.overall.impostor_pairs}
    targets = [target for target in DEFAULT_TARGETS if target * min(trials.values()) < FEWEST_ERRORS]
    if targets:
        thin = [name for name, count in trials.items() if min(targets) * count < FEWEST_ERRORS]
        fewest, needed = min(trials, key=trials.__getitem__), math.ceil(FEWEST_ERRORS / max(targets))
        yield Finding(
            "too-few-errors",
            "warning",
            f"Fewer than {FEWEST_ERRORS} false matches are expected at FMR {min(targets):g} in "
            f"{words.listing(thin)}. With {words.plural(trials[fewest], 'impostor pair')}, {fewest} cannot "
            f"support FMR {max(targets):g} or below; that takes {needed:,} or more. "
            f"{other_ways(all_pairs=part.pairs == 'all')}",
        )
