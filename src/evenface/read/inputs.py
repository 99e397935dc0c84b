"""Reads whatever the user gave into the types of `core/data.py`. This is the way into the package."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np

from evenface.core.data import EmbeddedFaces, Reading
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.paths import spelled
from evenface.findings.reading import about_files, people_table_not_used
from evenface.options.inputs import (
    InputOptions,
)
from evenface.options.types import Source, is_path, is_whole_source, several
from evenface.read.embeddings.combined import holds_vectors
from evenface.read.embeddings.embedded import read_faces_and_vectors
from evenface.read.embeddings.keyed import keyed_as_table
from evenface.read.headers import SCORE, key
from evenface.read.matrix import read_matrix, refuse_if_scores
from evenface.read.misplaced import misplaced_faces
from evenface.read.pairs.apart import open_labels, read_apart
from evenface.read.pairs.joining import as_groups, as_systems, unique_names
from evenface.read.pairs.lists import WIDEST_LIST, bare_labels, open_cells, open_list
from evenface.read.pairs.score_lists import read_score_lists
from evenface.read.pairs.scored import ScoredFile, read_scored
from evenface.read.people import PeopleTable
from evenface.read.refusals import check_mapped, check_options, check_pipes, no_faces_table
from evenface.read.selection import mapped, score_columns
from evenface.read.sources import as_file
from evenface.read.table import Stream
from evenface.read.tables import open_table


def read_inputs(inputs: Sequence[Source], options: InputOptions) -> Reading:
    """Reads scores or embeddings, whichever the options and the first table say they are."""
    inputs, given_names = _named(inputs)
    try:
        return _read(inputs, given_names, options)
    except InputError as error:
        if explained := misplaced_faces(error, inputs, options):
            raise explained from error
        raise


def _read(inputs: Sequence[Source], given_names: list[str] | None, options: InputOptions) -> Reading:
    check_pipes(inputs, options)
    embedded = False
    if options.format != "matrix":
        embedded = options.faces is not None or options.templates is not None
        if inputs and not embedded and len(several(options.pairs)) == 1 and not options.columns:
            inputs, options, embedded = _if_interleaved(inputs, options)
        if inputs and not embedded:
            inputs = [_opened(keyed_as_table(source, options), options) for source in inputs]
            embedded = holds_vectors(inputs[0]) and not score_columns(options)
    check_options(inputs, options, embedded)
    people = None if options.people is None else PeopleTable(options.people, options.encoding)
    findings: list[Finding] = []
    read = _read_vectors if embedded else _read_scores
    reading = read(inputs, given_names, options, people, findings)
    check_mapped(reading, options)
    _check_pair_options(reading, options)
    files = reading.files
    if people:
        files += (people.record(),)
        if not people.is_used:
            findings.append(people_table_not_used())
    # Several inputs that share a table each raise its findings.
    return replace(reading, files=files, findings=tuple(dict.fromkeys([*about_files(files), *findings])))


def read_embedded(embeddings: Source, options: InputOptions) -> Reading:
    """Reads one system's embeddings and their faces table: `parts[0]` is an EmbeddedFaces."""
    if options.faces is None and isinstance(embeddings, np.ndarray):
        raise no_faces_table()
    # These verbs take no scores, so a square matrix is not in doubt.
    unlisted = replace(options, pairs=None, allow_missing=False, genuine_label=(), impostor_label=())
    reading = read_inputs([embeddings], replace(unlisted, format="embeddings"))
    if len(reading.parts[0].systems) > 1:
        raise InputError(
            "this takes one system's embeddings",
            "Give one, or pick it with --map embedding=COLUMN.",
            code="several-systems",
        )
    return reading


def _named(inputs: Sequence[Source]) -> tuple[Sequence[Source], list[str] | None]:
    """Splits a dict of whole inputs into those and their names. A dict of columns is one table."""
    named = inputs[0] if len(inputs) == 1 and isinstance(inputs[0], Mapping) else {}
    of_one_face = all(getattr(each, "shape", ())[:1] == (1,) for each in named.values())
    if not of_one_face and all(map(is_whole_source, named.values())):
        return list(named.values()), [spelled(str(name)) for name in named]
    return inputs, None


def _if_interleaved(
    inputs: Sequence[Source], options: InputOptions
) -> tuple[Sequence[Source], InputOptions, bool]:
    """Tells whether these are bare vectors beside bare labels. A pipe that is read comes back as a file."""
    (pairs,) = several(options.pairs)
    if is_pipe(pairs):
        options = replace(options, pairs=(pairs := as_file(pairs, options.encoding)))
    if bare_labels(open_list(pairs, options)) is None:
        return inputs, options, False
    inputs = [as_file(source, options.encoding) if is_pipe(source) else source for source in inputs]
    try:
        stream = open_cells(inputs[0], "table", options.encoding)
    except InputError as error:
        if error.code != "no-faces":
            raise
        return inputs, options, True
    return inputs, options, not stream.headed and stream.head.frame.width > WIDEST_LIST


def is_pipe(source: Source) -> bool:
    """Tells whether a source can be read only once."""
    return is_path(source) and (str(source) == "-" or Path(source).is_fifo())


def _check_pair_options(reading: Reading, options: InputOptions) -> None:
    """Refuses the options about pairs and labels that this input has no use for."""
    if options.allow_missing and (options.pairs is None or not isinstance(reading.parts[0], EmbeddedFaces)):
        problem = "--allow-missing is for embeddings with --pairs"
    elif (options.genuine_label or options.impostor_label) and not any(
        file.note("labels-named") is not None for file in reading.files
    ):
        problem = "--genuine-label and --impostor-label need a column of labels, and this input has none"
    else:
        return
    raise InputError(problem, "Leave it out.", code="conflicting-options")


def _opened(source: Source, options: InputOptions) -> Stream:
    """Opens an INPUT as a table. Beside --pairs it may be a bare array of scores."""
    opener = open_table if options.pairs is None else open_cells
    return mapped(opener(source, "table", options.encoding, options.columns), options)


def _read_vectors(
    inputs: Sequence[Source],
    given_names: list[str] | None,
    options: InputOptions,
    people: PeopleTable | None,
    findings: list[Finding],
) -> Reading:
    """Reads each input as one system's embeddings."""
    layout = None if options.format == "embeddings" else options.format
    reading = read_faces_and_vectors(inputs, replace(options, format=layout), people, findings)
    part = reading.parts[0]
    assert isinstance(part, EmbeddedFaces)
    if given_names and len(given_names) == len(part.systems):
        systems = (replace(each, name=name) for each, name in zip(part.systems, given_names, strict=True))
        part = replace(part, systems=tuple(systems))
    if options.format is None:
        refuse_if_scores(part, reading.files[0].name)
    return replace(reading, parts=(part,))


def _read_scores(
    inputs: Sequence[Source],
    given_names: list[str] | None,
    options: InputOptions,
    people: PeopleTable | None,
    findings: list[Finding],
) -> Reading:
    """Reads each input as scored pairs, and joins them as systems or as groups."""
    if inputs:
        files = _scored_files(inputs, options, people, findings)
    else:
        inputs, impostors, given_names = _score_lists(options)
        files = [read_score_lists(*lists, options) for lists in zip(inputs, impostors, strict=True)]
    records = tuple(dict.fromkeys(record for file in files for record in file.files))
    names = given_names or unique_names([file.stem for file in files], inputs)
    attribute = min((file.attribute for file in files if file.attribute), default=None)
    if options.group_by_file:
        attribute = f"file/{attribute}" if all(file.attribute for file in files) else "file"
        return Reading((as_groups(files, names, findings),), records, (), attribute)
    parts = as_systems(files, names) if len(files) > 1 or given_names else (files[0].part,)
    return Reading(parts, records, (), attribute)


def _scored_files(
    inputs: Sequence[Source], options: InputOptions, people: PeopleTable | None, findings: list[Finding]
) -> list[ScoredFile]:
    """Reads each input as a matrix, as scores whose labels are in --pairs, or as a table of pairs."""
    if options.format == "matrix":
        options = replace(options, faces=as_file(options.faces, options.encoding))  # a pipe is read once
        return [read_matrix(source, options, people, findings) for source in inputs]
    if options.pairs is None:
        return [read_scored(stream, options, people, findings) for stream in inputs]
    lists = [open_labels(source, options, findings) for source in several(options.pairs)]
    if len(lists) not in (1, len(inputs)):
        raise InputError(
            "scores and --pairs go together",
            "Give one list for all INPUT, or one for each.",
            code="conflicting-options",
        )
    return [
        read_apart(scores, labels, options, people, findings) for scores, labels in zip(inputs, cycle(lists))
    ]


def _score_lists(options: InputOptions) -> tuple[list[Source], list[Source], list[str] | None]:
    """Gives the genuine lists, the impostor lists, and their names if they came in two dicts."""
    genuine, impostor = options.genuine, options.impostor
    if isinstance(genuine, Mapping) and not any(key(str(name)) in SCORE for name in genuine):
        if isinstance(impostor, Mapping) and genuine and genuine.keys() == impostor.keys():
            return list(genuine.values()), [impostor[name] for name in genuine], list(map(str, genuine))
        if len(genuine) != 1:
            raise InputError(
                "genuine and impostor name different lists",
                "Give both dicts the same keys.",
                code="conflicting-options",
            )
    if len(several(genuine)) != len(several(impostor)):
        raise InputError(
            "--genuine and --impostor go in pairs",
            "Give as many of one as of the other, none empty.",
            code="conflicting-options",
        )
    return several(genuine), several(impostor), None
