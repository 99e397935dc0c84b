"""`--also`: a second set of faces from the same encoder, labelled or not, for a fit to learn from."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from evenface.checks.held_out import people_held_out
from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.data import MISSING, EmbeddedFaces, Embeddings, Faces, Labels
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.provenance import InputFile
from evenface.core.vectors import by_blocks, unit_rows
from evenface.core.words import plural
from evenface.findings import mitigation as found
from evenface.findings.reading import about_files
from evenface.mitigate.method import LEAST_PEOPLE
from evenface.options.types import Source
from evenface.read import headers
from evenface.read.codes import labels_of, look_up
from evenface.read.embeddings.vectors import read_embeddings
from evenface.read.names import with_faces_index
from evenface.read.nobody import named_people
from evenface.read.table import Stream
from evenface.read.tables import open_table, tidied, whole

_SAME_PHOTO = 0.9999  # the least cosine of one photo's embedding stored twice, perhaps at two precisions


@dataclass(frozen=True, eq=False)
class SecondSet:
    """The faces of --also: unit vectors, each one's `person`, and its `stated` attributes.

    `stated` is in the codes of the main set. `person` indexes `person_names`, which is empty where no
    table names anyone.
    """

    vectors: Floats
    person: Ints
    stated: Ints
    person_names: tuple[str, ...] = ()
    files: tuple[InputFile, ...] = ()
    findings: tuple[Finding, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the people who still have a face in the set."""
        return tuple(self.person_names[code] for code in np.unique(self.person)) if self.person_names else ()

    def without(self, rows: Bools, reason: Callable[..., Finding]) -> "SecondSet":
        """Leaves out these faces, and adds the finding that says why."""
        if not rows.any():
            return self
        finding = reason(left_out=int(rows.sum()), faces=len(rows))
        return replace(self.take(~rows), findings=(*self.findings, finding))

    def take(self, rows: Bools) -> "SecondSet":
        """Gives these faces alone."""
        return replace(self, vectors=self.vectors[rows], person=self.person[rows], stated=self.stated[rows])

    def less_held_out(self, share: float, seed: int) -> "SecondSet":
        """Leaves out this share of each group's people, whom a probe's attackers can then learn from."""
        if not self.person_names:
            raise InputError(
                "--also-hold-out needs names for the people in --also, so that `probe` can tell who was "
                "fitted on",
                "Give --also-faces a table with a `person` column.",
                code="also-unnamed",
            )
        group = np.unique(self.stated, axis=0, return_inverse=True)[1].ravel()
        held = people_held_out(self.person, group, share, seed)
        kept = self.without(np.isin(self.person, held), found.also_people_held_out)
        if (people := len(np.unique(kept.person))) < LEAST_PEOPLE or not len(held):
            raise InputError(
                f"--also-hold-out {share:g} keeps {len(held):,} people back, and leaves {people:,} to fit on",
                f"At least 1 must be kept back, and a fit needs {LEAST_PEOPLE}. Give another share, or more "
                "people.",
                code="bad-hold-out",
                held_out=len(held),
                others=people,
            )
        return kept

    def apart_from(self, part: EmbeddedFaces) -> "SecondSet":
        """Leaves out anyone with the name or a photo of someone in `part`, who would spoil its folds."""
        theirs = unit_rows(part.systems[0].vectors[part.systems[0].found()])
        nearest = by_blocks(lambda x: (x @ theirs.T).max(axis=1, keepdims=True, initial=-1), self.vectors, 1)
        shared = np.isin(self.person, self.person[nearest[:, 0] > _SAME_PHOTO])
        if self.person_names:
            shared |= np.isin(self.person_names, part.faces.person.names)[self.person]
        kept = self.without(shared, found.also_shares_people)
        if (people := len(np.unique(kept.person))) < LEAST_PEOPLE:
            raise InputError(
                f"--also has only {plural(people, 'person', 'people')} with a face, after leaving out those "
                "whose name or photo is in the main input",
                f"Give at least {LEAST_PEOPLE} other people. If both sets use numbers for names, rename the "
                "people in one of them.",
                file=self.files[0].name,
                code="too-few-in-also",
                people=people,
            )
        return kept


def read_also(
    embeddings: Source | None,
    table: Source | None,
    main: EmbeddedFaces,
    encoding: str | None,
    admit: Callable[[Embeddings, str], Embeddings] = lambda read, _file: read,
) -> SecondSet | None:
    """Reads the second set, less its faces that were not found and the people of `main`.

    Without a table, each face is another person's. `admit` may refuse or map the vectors as they were read.
    """
    if embeddings is None:
        if table is not None:
            remedy = "Add --also EMBEDDINGS, or leave it out."
            raise InputError("--also-faces is the table of --also", remedy, code="also-faces-alone")
        return None
    stream = None if table is None else open_table(with_faces_index(table), "also_faces", encoding)
    read, file = read_embeddings(embeddings, encoding, stream)
    read = admit(read, file.name)
    (count, dimension), expected = read.vectors.shape, main.systems[0].vectors.shape[1]
    if dimension != expected:
        raise InputError(
            f"the embeddings of --also have {dimension} dimensions, and the others {expected}",
            "Embed both sets with the same encoder.",
            file=file.name,
            code="wrong-dimension",
            dimension=dimension,
            expected=expected,
        )
    blank = np.full((count, len(main.faces.attributes)), MISSING)
    also = SecondSet(unit_rows(read.vectors), np.arange(count), blank, files=(file,))
    if stream is not None:
        also = _with_table(also, stream, main.faces)
    files = tuple(replace(file, role=f"{file.role} to learn from too") for file in also.files)
    also = replace(also, files=files, findings=(*about_files(files), *also.findings))
    return also.without(~read.found(), found.also_faces_not_found).apart_from(main)


def _with_table(also: SecondSet, stream: Stream, main: Faces) -> SecondSet:
    """Adds the people, and those attributes of `main`, that the second set's table has."""
    person = stream.head.find(*headers.PERSON)
    columns = {attribute: stream.head.find(attribute) for attribute in main.attributes}
    present = [column for column in (person, *columns.values()) if column]
    table = tidied(whole(stream, present or stream.head.frame.columns[:1]))  # any column counts the rows
    file = table.origin.record("faces", len(table))
    if len(table) != len(also.person):
        raise InputError(
            f"it has {len(table):,} rows, but {also.files[0].name} has {len(also.person):,} embeddings",
            "Give one row for each embedding, in the same order.",
            file=file.name,
            code="row-counts-differ",
            rows=len(table),
            expected=len(also.person),
        )
    if person:
        people = labels_of(named_people(table, person))
        also = replace(also, person=people.codes, person_names=people.names)

    findings = []
    if absent := [name for name, column in [("person", person), *columns.items()] if not column]:
        findings.append(found.also_lacks_columns(file=file.name, columns=absent))
    stated = also.stated.copy()
    for index, (attribute, column) in enumerate(columns.items()):
        if column:
            known = main.attributes[attribute]
            stated[:, index], unknown = _recoded(labels_of(table.frame[column]), known)
            if unknown:
                findings.append(
                    found.also_has_unknown_values(column=column, unknown=unknown, known=known.names)
                )
    return replace(also, stated=stated, files=(*also.files, file), findings=tuple(findings))


def _recoded(labels: Labels, known: Labels) -> tuple[Ints, list[str]]:
    """Gives the labels in the codes of `known`, matched by name in any case, and the values left blank."""
    code_of = {name.casefold(): code for code, name in enumerate(known.names)}
    codes = np.array([code_of.get(name.casefold(), MISSING) for name in labels.names], int)
    return look_up(codes, labels.codes), [name for name in labels.names if name.casefold() not in code_of]
