"""Refuses input options that contradict each other, or that would have no effect on the input."""

from collections.abc import Sequence

from evenface.core.data import EmbeddedFaces, Reading, ScoredPairs
from evenface.core.errors import InputError
from evenface.core.provenance import Note
from evenface.options.conditions import Condition
from evenface.options.inputs import (
    ARRAY_FORMATS,
    FORMATS,
    IMPOSTOR_FORMATS,
    LIST_FORMATS,
    TABLE_FORMATS,
    InputOptions,
)
from evenface.options.types import Source, is_path, several
from evenface.read.headers import key
from evenface.read.selection import mapped_columns

_OF_A_LIST = {"label", "face1", "face2"}


def no_faces_table() -> InputError:
    return InputError("embeddings need their faces table", "Add --faces TABLE.", code="no-faces")


def check_pipes(inputs: Sequence[Source], options: InputOptions) -> None:
    """Refuses to read standard input for two things."""
    others = (options.faces, options.people, options.templates, options.genuine, options.impostor)
    if sum(is_path(each) and str(each) == "-" for each in (*inputs, *several(options.pairs), *others)) > 1:
        raise InputError(
            "standard input can be read only once", "Give the others as files.", code="conflicting-options"
        )


def check_mapped(reading: Reading, options: InputOptions) -> None:
    """Refuses a --map that came to nothing. Beside --pairs, each takes only the columns that it has."""
    for role, column in mapped_columns(options):
        files = reading.files
        if isinstance(reading.parts[0], EmbeddedFaces) and column and role != "fold":
            # Of a list, only the pair's faces and label are read.
            files = tuple(file for file in files if (file.role == "pairs") == (role in _OF_A_LIST))
        if not any(Note("mapped", {"role": role, "column": column}) in file.notes for file in files):
            raise InputError(
                f"no table that gives the {role} has the column {column!r}",
                f"Check --map {role}={column}.",
                code="no-column",
                name=column,
                columns=[],
            )
        if (
            role == "fold"
            and column
            and any(isinstance(part, ScoredPairs) and part.pairs.fold is None for part in reading.parts)
        ):
            raise InputError(
                f"--map fold={column} puts the pairs in no folds",
                "Name a filled column that has one value for both faces of each pair.",
                code="conflicting-options",
                option="map",
            )
        if role == "group" and column and reading.attribute is None and not options.described():
            raise InputError(
                f"--map group={column} gives no groups",
                "Name a filled column of the table that has the people.",
                code="blank-column",
                option="map",
            )


def check_options(inputs: Sequence[Source], options: InputOptions, embedded: bool) -> None:
    """Refuses options that contradict each other or would be ignored."""
    formats: tuple[str, ...]
    if options.genuine is not None or options.impostor is not None:
        _check_options_of_lists(bool(inputs) or embedded, options)
        formats = IMPOSTOR_FORMATS
    elif not inputs:
        raise InputError("there is no input", "Give a table of scored pairs, or embeddings.", code="no-input")
    elif options.pairs is not None:
        formats = LIST_FORMATS + ARRAY_FORMATS
    else:
        formats = ARRAY_FORMATS if embedded else TABLE_FORMATS + ARRAY_FORMATS
    if options.format is not None and options.format not in formats:
        raise InputError(f"--format {options.format} does not fit this input", FORMATS, code="wrong-format")
    if embedded:
        _check_options_of_embeddings(options)
    elif options.format == "embeddings":
        raise no_faces_table()
    names_pairs = options.pairs is not None or options.templates is not None
    if options.format == "matrix" and (names_pairs or options.score or options.columns):
        raise InputError(
            "a matrix of scores is one system's, for all its pairs",
            "Leave out --pairs, --templates, --score and --columns.",
            code="conflicting-options",
        )
    if options.transaction is not None and (embedded or options.format == "matrix" or not inputs):
        raise InputError(
            "--transaction names a column of a table of scored pairs, and this input is not one",
            "Leave it out. From embeddings, --enrolled and --tries draw transactions.",
            code="conflicting-options",
            option="transaction",
        )
    _check_roles(options, embedded)
    if len(set(map(key, options.group))) < len(options.group):
        raise InputError("--group names a column twice", "Name it once.", code="column-named-twice")


def _check_roles(options: InputOptions, embedded: bool) -> None:
    """Refuses a --map of a role that this kind of input has no use for."""
    described = set(map(key, options.described()))
    attributes = {"group", *described}
    grouped = (
        not options.group
        or "group" in described
        or any(key(Condition.of(each).column) == "group" for each in options.where)
    )
    if embedded or options.format == "matrix":
        kind, roles = "a faces table", {"person", "face", "fold", *attributes}
        roles |= {"embedding"} if embedded else set()
        roles |= _OF_A_LIST if options.pairs is not None else set()
    else:
        kind = "a table of pairs"
        roles = {"score", "label", "fold", "attack", *attributes}
        roles |= {stem + side for stem in ("person", "face", *attributes) for side in "12"}
    for role, column in mapped_columns(options):
        if column and role not in roles:
            problem, remedy = f"has no use for {kind}", f"Its roles are {', '.join(sorted(roles))}."
        elif column and role in ("group", "group1", "group2") and not grouped:
            problem, remedy = "has no effect beside --group", "Give --group each column to group by."
        else:
            continue
        raise InputError(f"--map {role}={column} {problem}", remedy, code="conflicting-options", option="map")


def _check_options_of_lists(other_input: bool, options: InputOptions) -> None:
    """Refuses what has no meaning beside --genuine and --impostor."""
    if other_input:
        raise InputError(
            "--genuine and --impostor take the place of INPUT", "Give one.", code="conflicting-options"
        )
    if options.described() or options.score or options.columns or options.people is not None:
        raise InputError(
            "two lists of scores have no columns, groups or people",
            "Leave out the options that name columns, and --people, or give one table of pairs.",
            code="conflicting-options",
        )
    if options.map or options.where or options.person_from or options.pairs is not None:
        raise InputError(
            "two lists of scores have no columns or names",
            "Leave out --map, --where, --person-from and --pairs, or give one table of pairs.",
            code="conflicting-options",
        )


def _check_options_of_embeddings(options: InputOptions) -> None:
    """Refuses what has no meaning for embeddings."""
    if options.no_score:
        raise InputError(
            "--no-score is for scores, and these are embeddings",
            "Give a face that was not found a row of NaN; for a matrix of scores, add --format matrix.",
            code="conflicting-options",
        )
    if options.score or options.columns:
        raise InputError(
            "--score and --columns are for tables of scored pairs, but --faces is for embeddings",
            "Leave out one or the other.",
            code="conflicting-options",
        )
    needs_people = options.pairs is None or options.described() or options.people is not None
    if options.templates is not None and options.faces is None and needs_people:
        raise InputError(
            "--templates alone says nothing of people or groups",
            "Add --faces TABLE; without it, give --pairs and no --group.",
            code="no-faces",
        )
    if options.templates is not None and options.faces is None and options.person_from:
        raise InputError(
            "--person-from reads the faces table, and there is none", "Add --faces TABLE.", code="no-faces"
        )
    if options.where and options.templates is not None:
        raise InputError(
            "--where cannot choose among --templates",
            "Leave those pairs out of --pairs instead.",
            code="conflicting-options",
        )
    if options.group_by_file and options.pairs is None:
        raise InputError(
            "with embeddings, --group-by-file makes a group of each --pairs list",
            "Give the lists, or put the groups in the faces table and use --group.",
            code="conflicting-options",
        )
    if options.group_by_file and options.roles is not None:
        raise InputError(
            "with embeddings, --roles and --group-by-file do not go together",
            "Put the groups in the faces table, and use --group.",
            code="conflicting-options",
        )
