"""Reads a table of scored pairs."""

from dataclasses import dataclass, replace

from evenface.core.arrays import Bools
from evenface.core.data import Attacks, Labels, Pairs, ScoredPairs, Scores
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.provenance import InputFile
from evenface.findings.reading import (
    NOT_ATTACKS,
    face_names_under_several_people,
    group_column_is_blank,
    numbers_not_taken_for_scores,
)
from evenface.options.inputs import InputOptions
from evenface.read import headers
from evenface.read.attributes import Attributes, Cells
from evenface.read.codes import cross, first_blank, in_several
from evenface.read.groups import id_as_group, names_no_group
from evenface.read.identities import people_by_pattern, people_from
from evenface.read.nobody import refuse_doubtful_na, refuse_nobody
from evenface.read.pairs import columns as pair_columns
from evenface.read.pairs.attacks import read_without_attacks
from evenface.read.pairs.bob import bob_columns
from evenface.read.pairs.columns import PairColumns
from evenface.read.pairs.doubts import TRUTH, check_label, check_scores_taken
from evenface.read.pairs.rows import PairRows, refuse_contradictions
from evenface.read.people import PeopleTable
from evenface.read.roles import attempts
from evenface.read.selection import mapped, mapped_columns, only, score_columns
from evenface.read.table import InputTable, Stream
from evenface.read.values import label_share
from evenface.read.where import Naming, Selection


@dataclass(frozen=True, eq=False)
class ScoredFile:
    """The pairs and scores of one input. `stem` names its system or group."""

    part: ScoredPairs
    stem: str
    files: tuple[InputFile, ...]
    attribute: str | None = None


def read_scored(
    stream: Stream,
    options: InputOptions,
    people: PeopleTable | None,
    findings: list[Finding],
    *,
    label_named: bool = False,
) -> ScoredFile:
    """Reads one table. A column that was chosen by its name alone must also behave as that name says.

    `label_named` says that the user named the label's column, though `options` do not show it.
    """
    stream = mapped(stream, options)
    unselected = stream
    named_by_user: list[str] = []
    if options.where:
        selection = Selection(stream, _naming(stream, options, joining=people is not None), options, people)
        stream, named_by_user = only(stream, selection.kept_rows(findings)), selection.columns()
    origin = stream.origin
    columns, attributes = _choose_columns(stream, options, people, findings)
    named_by_user += [name for sides in columns.attributes.values() for name in sides]
    stream, read, attack_rows = read_without_attacks(stream, columns, unselected, options, findings)
    for name in attack_rows.marks if attack_rows else ():
        if name in read.attributes and not read.attributes[name].names:
            problem = f"{name!r} marks attacks, and is blank for every pair, so it makes no groups"
            remedy = f"Group by another column: attacks are reported by type anyway. {NOT_ATTACKS}"
            raise origin.error(problem, remedy, code="no-groups")

    person = _people_of(stream, read, columns, options.person_from, joining=people is not None)
    if person is not None:
        naming = columns.person if person is read.person else columns.face
        refuse_nobody(person, read.rows, origin, naming or (), options.not_null)
    label_named |= bool(options.genuine_label or options.impostor_label)
    if not (label_named or options.columns or "label" in dict(mapped_columns(options))):
        check_label(stream, columns, read, person, findings)
    genuine = _genuine(stream, read, person)
    if stream.headed and not score_columns(options):
        check_scores_taken(stream, columns, read, genuine, options.no_score)

    tidied = _attribute_values(stream, read, attributes, person, people, findings)
    refuse_doubtful_na(tidied, stream, people.table if people else None, options.not_null)
    grouping = attributes.grouping(tidied, person, origin.label, findings)
    pairs = Pairs(
        genuine,
        person,
        grouping.group,
        _distinct_faces(read.face, person, findings),
        read.fold,
        rows=read.rows,
        personal=grouping.personal,
        stratum=grouping.stratum,
        transaction=read.transaction,
    )
    refuse_contradictions(pairs, origin.label, columns.label)
    scores = read.scores
    if grouping.roles is not None:
        pairs, kept = attempts(pairs, grouping.roles, origin.label, findings)
        scores = {name: values[kept] for name, values in scores.items()}
    attacks: dict[str, Attacks] = {}
    if attack_rows is not None:
        in_path = None if read.person else columns.person_in_path or pair_columns.FIRST_FOLDER
        pattern = None if person is None else options.person_from or in_path
        attacks = attack_rows.read(
            columns, attributes, options, person_in_path=pattern, people=people, group=pairs.group
        )
    systems = tuple(
        Scores("score" if headers.is_unnamed(name) else name, scores[name], attacks.get(name))
        for name in scores
    )

    origin.note("pair-columns", layout=columns.layout, columns=columns.by_role())
    used = {*columns.names(), *(attack_rows.marks if attack_rows else ()), *named_by_user}
    if unused := [name for name in stream.head.frame.columns if name not in used]:
        origin.note("columns-not-used", columns=headers.shortened(unused))
    record = origin.record("scores", len(genuine))
    return ScoredFile(
        ScoredPairs(pairs, systems), origin.stem, (record,), "/".join(grouping.attributes) or None
    )


def _layout(stream: Stream, options: InputOptions) -> PairColumns:
    """Finds the columns of the people, faces and label: by their names, or without names as bob has them."""
    if stream.headed or options.columns:
        return pair_columns.identify(stream.head, options.format)
    return bob_columns(stream, options.format)


def _naming(stream: Stream, options: InputOptions, *, joining: bool) -> Naming:
    """Says where the people are, as `_people_of` will find them."""
    head, columns, pattern = stream.head, _layout(stream, options), options.person_from
    if not columns.person:
        pattern = pattern or columns.person_in_path or (pair_columns.FIRST_FOLDER if joining else None)
    default = pair_columns.default_attribute(head, columns)
    return Naming(columns.face or (), columns.person or (), pattern, default, of_pairs=True)


def _choose_columns(
    stream: Stream, options: InputOptions, people: PeopleTable | None, findings: list[Finding]
) -> tuple[PairColumns, Attributes]:
    """Chooses the columns to read, and the attributes to group by."""
    head = stream.head
    headless = not (stream.headed or options.columns)
    columns = _layout(stream, options)
    default = pair_columns.default_attribute(head, columns) or (
        people.table.find("group") if people else None
    )
    chosen = Attributes(options, default)
    attributes = {}
    for name in chosen.columns:
        if found := pair_columns.attribute_sides(head, name):
            if found[0] in (*(columns.person or ()), *(columns.face or ())):
                raise id_as_group(stream.origin.label, found[0])
            attributes[name] = found
        elif people is None:
            raise head.lacks(
                f"column {name!r}, nor '{name}1' and '{name}2',",
                f"Give {chosen.flag(name)} a column, or the stem of two; or join a table with --people.",
                name=name,
            )
    transaction = None if options.transaction is None else head.column(options.transaction).name
    columns = replace(columns, attributes=attributes, transaction=transaction)
    if headless and options.score:
        raise head.lacks_column(options.score[0], "Name the columns with --columns, or leave out --score.")
    if headless:
        return columns, chosen
    columns, unused = pair_columns.with_scores(stream, columns, score_columns(options))
    if not (columns.label or columns.person or columns.person_in_path or options.person_from):
        raise _no_truth(head, columns)
    if unused:
        findings.append(numbers_not_taken_for_scores(columns=headers.shortened(unused)))
    return columns, chosen


def _no_truth(head: InputTable, columns: PairColumns) -> InputError:
    """Makes the error for a table that does not say which pairs are genuine, and may suggest a label."""
    error = head.lacks(
        "column 'label', nor 'person1' and 'person2',",
        "Name either with --map label=COLUMN, or --map person1=COLUMN --map person2=COLUMN; take people "
        "from the faces' names with --person-from; or give the labels as --pairs. For embeddings, add "
        "--faces TABLE.",
    )
    free = (head.frame[name] for name in head.frame.columns if name not in columns.names())
    labels = [
        column.name for column in free if label_share(column) == 1 and TRUTH.search(headers.key(column.name))
    ]
    return error._suggesting("--map", f"label={labels[0]}") if len(labels) == 1 else error


def _people_of(
    stream: Stream, read: PairRows, columns: PairColumns, person_from: str | None, *, joining: bool
) -> Labels | None:
    """Finds each pair's people: by --person-from, in their own columns, or in the faces' paths.

    When `joining` a table of people, a path's first folder is tried in any layout.
    """
    if person_from is not None:
        if read.face is None:
            remedy = "Name them with --map face1=COLUMN --map face2=COLUMN."
            raise stream.head.lacks("'face1' and 'face2' for --person-from to search", remedy)
        return people_from(read.face, person_from, stream.origin)
    pattern = columns.person_in_path or (pair_columns.FIRST_FOLDER if joining else None)
    if read.person is not None or read.face is None or pattern is None:
        return read.person
    person = people_by_pattern(read.face, pattern)
    return None if first_blank(person) else person


def _genuine(stream: Stream, read: PairRows, person: Labels | None) -> Bools:
    """Marks the genuine pairs, by the label or else by the people."""
    if read.genuine is not None:
        return read.genuine
    if person is None:
        raise stream.head.lacks("filled column 'label', nor 'person1' and 'person2'", "Add either.")
    same: Bools = person.codes[:, 0] == person.codes[:, 1]
    return same


def _attribute_values(
    stream: Stream,
    read: PairRows,
    attributes: Attributes,
    person: Labels | None,
    people: PeopleTable | None,
    findings: list[Finding],
) -> dict[str, Labels]:
    """Gives each attribute's tidied values, from the table's own columns or from the table of people."""
    tidied = {}
    for name in attributes.columns:
        if (values := read.attributes.get(name)) is not None:
            if attributes.is_default(name) and names_no_group(values.names).all():
                findings.append(group_column_is_blank(column=name))
                continue
            cells = Cells(values, read.rows, stream.origin, name, stream.separator)
        elif people is not None and person is not None:
            cells = people.cells(people.table.column(name).name)
            values = people.attribute(cells.column, person, read.face, findings)
        else:
            raise stream.head.lacks("'person1' and 'person2' to join the table of people by", "Add them.")
        tidied[name] = attributes.tidy(name, values, cells, person, findings)
    return tidied


def _distinct_faces(face: Labels | None, person: Labels | None, findings: list[Finding]) -> Labels | None:
    """Names a face by its person too, where names recur, as when every person has a `1.jpg`."""
    if face is None or person is None or not len(shared := in_several(face, person.codes)):
        return face
    findings.append(face_names_under_several_people(names=len(shared)))
    return cross(person, face)
