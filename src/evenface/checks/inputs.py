"""Reads a command's input, leaves out what the user asked to, and runs every check on the rest."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import permutations

import numpy as np

from evenface.checks import people, samples, two_ids
from evenface.checks.embeddings import check_embeddings
from evenface.checks.fitted import among_fitted
from evenface.checks.held_out import without_fitted
from evenface.checks.scores import at_chance, check_scores
from evenface.checks.subsample import chosen_faces, chosen_listed_pairs, chosen_scored_pairs
from evenface.checks.transactions import as_transactions
from evenface.core.data import EmbeddedFaces, Reading, ScoredPairs, Scores
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.fitted_people import People
from evenface.core.parallel import thread_map_if
from evenface.findings.reading import roles_not_used
from evenface.findings.score_checks import column_has_blank_scores
from evenface.findings.wording import restated
from evenface.options.inputs import InputOptions
from evenface.options.types import Source, several
from evenface.read.headers import is_unnamed
from evenface.read.inputs import is_pipe, read_embedded, read_inputs

# Between these numbers of pairs, systems are checked side by side. Fewer do not repay starting threads, and
# with more, each thread would hold a large copy of its scores.
_FEW_PAIRS, _MANY_PAIRS = 100_000, 2_000_000


def checked_reading(
    inputs: Sequence[Source], options: InputOptions, without: Sequence[People] | None = None
) -> Reading:
    """Reads and checks scores or embeddings. Each of `inputs` is one source, or a list of them.

    `without` is for --held-out: those people are left out before anything is checked.
    """
    sources = [source for given in inputs for source in several(given)]
    try:
        reading = read_inputs(sources, options)
    except InputError as error:
        if error.code == "not-a-label" and not error._flags:
            error._suggesting(*_naming_labels(error, sources, options))
        raise
    if isinstance(part := reading.parts[0], EmbeddedFaces):
        if without is not None:
            part, left_out = without_fitted(part, without)
            reading = replace(reading, findings=(*reading.findings, *left_out))
        return _checked_faces(reading, part, options)
    if without is not None:
        raise InputError(
            "--held-out needs embeddings, and this input has only scores",
            "Give embeddings with --faces.",
            code="needs-embeddings",
            option="held_out",
        )
    if options.metric != "cosine":
        raise InputError(
            "--metric is for embeddings", "If the table's scores are distances, give --distance."
        )
    return _checked_tables(reading, options)


def _naming_labels(error: InputError, sources: Sequence[Source], options: InputOptions) -> list[str]:
    """Gives the flags that name the two commonest of some unknown labels, if the input shows which is which.

    It is read both ways. The wrong one contradicts the people, or makes the scores run backwards.
    """
    labels = [label for label in error.fields["labels"] if label]
    others = (*several(options.pairs), options.faces, options.people, options.templates)
    named = options.genuine_label or options.impostor_label
    if len(labels) < 2 or named or any(map(is_pipe, (*sources, *others))):
        return []
    column = "label" if error.column is None or is_unnamed(error.column) else error.column
    where = [f"{column}!={label}" for label in error.fields["labels"] if label not in labels[:2]]
    sound = []
    for genuine, impostor in permutations(labels[:2]):
        tried = replace(
            options, genuine_label=(genuine,), impostor_label=(impostor,), where=(*options.where, *where)
        )
        with suppress(InputError):
            if not at_chance(checked_reading(sources, tried).findings):
                sound.append([f"--genuine-label={genuine}", f"--impostor-label={impostor}"])
    return [*sound[0], *(f"--where={each}" for each in where)] if len(sound) == 1 else []


def checked_embedded(embeddings: Source, options: InputOptions) -> Reading:
    """Reads one system's embeddings to learn from, with the findings that hold whichever pairs are made.

    Where --where, --drop-repeats or --max-faces left faces out, `Faces.row` lists the rows that were kept.
    """
    reading = without_roles(read_embedded(embeddings, options))
    assert isinstance(reading.parts[0], EmbeddedFaces)
    part, left_out = chosen_faces(reading.parts[0], options, np.random.default_rng(options.seed))
    faces = part.faces
    findings = (
        *reading.findings,
        *people.in_several_groups(faces.person, faces.personal or faces.group),
        *two_ids.from_spelling(faces.person),
        *check_embeddings(part, part.systems[0], options),
        *among_fitted(faces, (mark.people for mark in part.systems[0].marks)),
        *left_out,
    )
    return replace(reading, parts=(part,), findings=findings)


def without_roles(reading: Reading) -> Reading:
    """Drops the roles of the faces, for a command that makes no use of them, and says so in a finding."""
    part = reading.parts[0]
    if not isinstance(part, EmbeddedFaces) or part.faces.roles is None:
        return reading
    part = replace(part, faces=replace(part.faces, roles=None))
    return replace(reading, parts=(part,), findings=(*reading.findings, roles_not_used()))


def _checked_faces(reading: Reading, part: EmbeddedFaces, options: InputOptions) -> Reading:
    """Checks embeddings of which all pairs, or the listed ones, are to be scored."""
    choose = chosen_faces if part.pairs is None else chosen_listed_pairs
    part, findings = choose(part, options, np.random.default_rng(options.seed))
    findings += people.about_faces(part.faces) if part.pairs is None else people.about_pairs(part.pairs)
    findings += two_ids.from_spelling(part.faces.person)
    for system in part.systems:
        findings += people.without_embedding(system, part.faces, part.pairs)
        findings += check_embeddings(part, system, options)
        findings += among_fitted(part.faces, (mark.people for mark in system.marks))
    return replace(reading, parts=(part,), findings=(*reading.findings, *findings))


def _checked_tables(reading: Reading, options: InputOptions) -> Reading:
    """Checks each table of scored pairs. Where there are several, a finding says whose it is."""
    rng, file = np.random.default_rng(options.seed), _file_of_scores(reading)
    parts, findings = [], list(reading.findings)
    for whole in reading.parts:
        assert isinstance(whole, ScoredPairs)
        is_log = options.transaction is not None
        merged, found = as_transactions(whole, options, file) if is_log else (whole, [])
        part, left_out = chosen_scored_pairs(merged, options, rng)
        found += left_out + people.about_pairs(part.pairs)
        if is_log:  # its scores are checked row by row, since a better try would hide a failure code
            of_rows = _check_table(whole, options, file)
            found += [each for each in of_rows if each.kind != column_has_blank_scores.__name__]
        else:
            found += _check_table(part, options, file)
        if len(reading.parts) > 1:
            systems = [system.name for system in part.systems]
            found = [restated(finding, of_systems=systems) for finding in found]
        parts.append(part)
        findings += found
    return replace(reading, parts=tuple(parts), findings=tuple(findings))


def _file_of_scores(reading: Reading) -> str:
    """Names the files that an error about the scores points to."""
    roles = ("scores", "pairs", "genuine", "impostor")
    return ", ".join(file.name for file in reading.files if file.role in roles)


def _check_table(part: ScoredPairs, options: InputOptions, file: str) -> list[Finding]:
    """Checks one table's ids, and each system's scores in it."""
    pairs, rng = part.pairs, np.random.default_rng(options.seed)
    findings = [] if pairs.person is None else two_ids.from_spelling(pairs.person)
    drawn = [] if pairs.group is None else list(samples.from_list(pairs, rng, by_person=False))

    def check_system(system: Scores) -> list[Finding]:
        found = check_scores(system, pairs.genuine, drawn, options, file)
        if not at_chance(found):
            found += two_ids.from_scores(system, pairs, options.distance)
        return found

    for found in thread_map_if(_FEW_PAIRS < len(pairs) < _MANY_PAIRS, check_system, part.systems):
        findings += found
    return findings
