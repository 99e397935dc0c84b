"""`dataset propose`: rank people for each subgroup, and flag the photos that need a closer look."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from evenface.core.arrays import Floats
from evenface.core.errors import InputError
from evenface.core.estimates import Finding, Rate
from evenface.core.outputs import Outputs
from evenface.core.provenance import InputFile, Provenance, provenance
from evenface.dataset.crops import Crops
from evenface.dataset.project import FILE_NAME, Project, refuse_if_reviewed, write_project
from evenface.dataset.proposing.attributes import Attribute, parse_attributes, split_assignment
from evenface.dataset.proposing.flags import Flags, flag_photos
from evenface.dataset.proposing.inputs import EmbeddedFaces, people_in, read_embedded
from evenface.dataset.proposing.names import NameTable, read_name_table
from evenface.dataset.proposing.posteriors import GIVEN, NO_SOURCE, Evidence, posterior_of
from evenface.dataset.proposing.proposals import flagged_photos, new_project, rank_people
from evenface.dataset.results import FlaggedPhoto, Proposal, SamePerson
from evenface.findings import dataset as found
from evenface.findings.reading import about_files
from evenface.options.dataset import ProposeOptions
from evenface.options.photos import EmbedOptions
from evenface.options.types import PathLike, Source
from evenface.photos.embed import EmbedResult, embed
from evenface.photos.embedded import embedded_folder
from evenface.photos.responses import encoders_differ
from evenface.read.codes import labels_of
from evenface.read.embeddings.faces import face_names
from evenface.read.sources import File
from evenface.read.tables import InputTable, read_table
from evenface.render.result import Result, frame_of
from evenface.render.terminal import one_line

_RULES = {
    "labels": (
        "a label that was given is used as it is; otherwise the guess adds the mean log-probability from "
        "the person's faces to that from their names"
    ),
    "flags": (
        "the thresholds for flags lie between this collection's median impostor cosine and its median "
        "genuine cosine"
    ),
}


@dataclass(frozen=True, kw_only=True, repr=False)
class ProposeResult(Result):
    """What `dataset_propose` returns.

    Attributes
    ----------
    people
        Each person's proposed subgroup, and its sources.
    subgroups
        The size of each subgroup's shortlist.
    faces
        The number of faces used.
    flagged
        Photos of someone else, and near-duplicates.
    same_people
        Pairs of ids that may be one person.
    classifier_errors
        By attribute and value, cross-validated by person on the labelled set.

    Examples
    --------
    >>> result = evenface.dataset_propose(
    ...     "out/inputs/embeddings.npy", faces="out/inputs/faces.csv", preset="bfw", out="project"
    ... )
    >>> doubtful = result.to_frame("flagged")
    """

    _TABLES = ("people", "flagged", "same-people")
    _PRODUCTS = (FILE_NAME,)
    _PRIVATE = True

    format: Literal["evenface.dataset-propose"] = "evenface.dataset-propose"
    version: Literal[1] = 1
    faces: int
    subgroups: dict[str, int]
    people: tuple[Proposal, ...]
    flagged: tuple[FlaggedPhoto, ...]
    same_people: tuple[SamePerson, ...]
    classifier_errors: dict[str, dict[str, Rate]]
    findings: tuple[Finding, ...]
    provenance: Provenance

    _project: Project | None = field(default=None, compare=False)
    _vectors: Floats | None = field(default=None, compare=False)
    _crops: Crops | None = field(default=None, compare=False)

    def tables(self) -> dict[str, pl.DataFrame]:
        people = [
            {
                "person": each.person,
                "subgroup": each.subgroup,
                "certainty": each.certainty,
                "shortlisted": each.shortlisted,
                **{f"{attribute}_from": source for attribute, source in each.sources.items()},
                **{f"score_{subgroup}": score for subgroup, score in each.scores.items()},
            }
            for each in self.people
        ]
        return {
            "people": pl.DataFrame(people, infer_schema_length=None),
            "flagged": frame_of(self.flagged, FlaggedPhoto),
            "same-people": frame_of(self.same_people, SamePerson),
        }

    def summary(self) -> str:
        others = sum(photo.flag == "someone-else" for photo in self.flagged)
        return "\n".join(
            [
                f"The input has {len(self.people):,} people and {self.faces:,} faces. People proposed for "
                "review, by subgroup:",
                *(f"  {one_line(name)}: {count:,}" for name, count in self.subgroups.items()),
                f"Flagged for the reviewers: {others:,} photos that may show someone else, "
                f"{len(self.flagged) - others:,} near-duplicates, and {len(self.same_people):,} pairs of "
                "ids that may be one person.",
            ]
        )

    def save(self, folder: PathLike) -> None:
        """Make `folder` a project that `dataset_review` and `dataset_build` open.

        A result that was loaded has no faces to put in a project, and writes only its JSON and tables.
        """
        if self._project is not None:
            outputs = self._outputs(folder, self._input_paths)
            outputs.check()
            crops = self._crops.jpegs(self._project.shown_faces()["id"].to_list()) if self._crops else ()
            write_project(outputs.folder, self._project, self._product(self._vectors, FILE_NAME), crops)
        super().save(folder)

    @classmethod
    def _outputs(cls, folder: PathLike, inputs: Iterable[Path]) -> Outputs:
        """Leaves the database out of the record of outputs, since a review changes it. It guards itself."""
        outputs = super()._outputs(folder, inputs)
        return replace(outputs, names=[name for name in outputs.names if name != FILE_NAME])


def dataset_propose(options: ProposeOptions) -> ProposeResult:
    """Does the work of `evenface.dataset_propose`."""
    attributes = parse_attributes(options.group, options.alias, options.preset)
    classifier_files = _classifier_files(options.classifier, attributes)
    if options.fit_on is None and options.fit_faces is not None:
        raise InputError("--fit-faces describes the embeddings of --fit-on", "Give both.")
    if options.out is not None:
        refuse_if_reviewed(Path(options.out))
        ProposeResult._check_folder(options.out, options.input_paths())

    # The small inputs are read first, so that a mistake in one shows before the photos are embedded.
    name_tables = _read_name_tables(options, attributes)
    label_tables = [] if options.labels is None else [read_table(options.labels, "labels", options.encoding)]
    fit_on = None
    if options.fit_on is not None:
        fit_on = read_embedded(options.fit_on, options.fit_faces, "--fit-faces", options.encoding)
    other_files = _records(name_tables, label_tables, fit_on, classifier_files.values())
    faces, photo_folder, embedding_findings = _read_faces(options)
    if fit_on is not None:
        _check_same_encoder(faces, fit_on)
    named = faces.table.frame.with_columns(face=face_names(faces.table))
    crops = None if photo_folder is None else Crops.of(photo_folder, named)
    person = labels_of(people_in(faces.table))

    flags = flag_photos(faces.unit, person.codes, options.seed)
    evidence = Evidence(
        faces=faces,
        person=person,
        doubted=flags.someone_else,
        crops=crops,
        label_tables=[faces.table, *label_tables],
        name_tables=name_tables,
        fit_on=fit_on,
        classifier_files=classifier_files,
    )
    posteriors = [posterior_of(attribute, evidence, options.seed) for attribute in attributes]
    people = rank_people(person.names, posteriors, options.shortlist)
    project = new_project(attributes, people, faces, person, flags)

    # One file may be given twice, and is reported once.
    findings = list(
        dict.fromkeys([*about_files(other_files), *embedding_findings, *about_files(faces.files)])
    )
    findings += [finding for posterior in posteriors for finding in posterior.findings]
    findings += _findings_about(people, flags, label_tables)
    shortlisted = [each.subgroup for each in people if each.shortlisted]
    result = ProposeResult(
        faces=len(faces.table),
        subgroups={name: shortlisted.count(name) for name in project.subgroups},
        people=tuple(people),
        flagged=tuple(flagged_photos(faces, person, flags)),
        same_people=tuple(
            SamePerson(person.names[first], person.names[second], score)
            for first, second, score in flags.same_people
        ),
        classifier_errors={
            each.attribute.name: each.classifier_errors for each in posteriors if each.classifier_errors
        },
        findings=tuple(findings),
        provenance=_provenance([*faces.files, *other_files], options, attributes),
        _project=project,
        _vectors=faces.unit,
        _crops=crops,
    )
    if options.out is not None:
        result.save(options.out)
    return result


def _classifier_files(given: Sequence[str], attributes: Sequence[Attribute]) -> dict[str, Path]:
    """Parses --classifier into each attribute's file, by the attribute's name in lower case."""
    files = dict(split_assignment(each, "classifier", "ATTRIBUTE=FILE.onnx") for each in given)
    known = [attribute.name.casefold() for attribute in attributes]
    for name in files:
        if name.casefold() not in known:
            remedy = f"Choose from: {', '.join(known)}."
            raise InputError(f"--classifier names no attribute: {name!r}", remedy)
    return {name.casefold(): Path(file) for name, file in files.items()}


def _read_name_tables(options: ProposeOptions, attributes: Sequence[Attribute]) -> list[NameTable]:
    """Reads --names and --first-names, and refuses a table that says nothing of any attribute."""
    tables = []
    if options.names is not None:
        tables.append(read_name_table(options.names, "surname", options.encoding))
    if options.first_names is not None:
        tables.append(read_name_table(options.first_names, "first name", options.encoding))
    for table in tables:
        if not any(table.covers(attribute) for attribute in attributes):
            problem = f"none of its groups ({', '.join(table.groups)}) is a value of an attribute"
            remedy = "Say which is which with --alias WORD=VALUE."
            raise InputError(problem, remedy, file=table.file.name, code="unknown-groups")
    return tables


def _read_faces(options: ProposeOptions) -> tuple[EmbeddedFaces, PathLike | None, Sequence[Finding]]:
    """Reads the input, which is embedded first if it is photos.

    Returns its faces, the folder of their photos if that is known, and the findings of embedding them.
    """
    source = options.source
    findings: Sequence[Finding] = ()
    if options.faces is None and not _is_embedded(source):
        source = embed(
            EmbedOptions.of(
                photos=source,
                out=options.out,
                models=options.models,
                root=options.photos,
                encoding=options.encoding,
            )
        )
        findings = source.findings
    faces = read_embedded(source, options.faces, "--faces", options.encoding)
    folder = options.photos
    if not folder:
        folder = source.root if isinstance(source, EmbedResult) else None
    return faces, folder, findings


def _is_embedded(source: Source) -> bool:
    """Tells embeddings, or what `embed` made, from photos."""
    if isinstance(source, EmbedResult) or embedded_folder(source):
        return True
    if isinstance(source, str | os.PathLike):
        return Path(source).suffix in (".npy", ".npz")
    return isinstance(source, np.ndarray) and source.ndim == 2


def _check_same_encoder(faces: EmbeddedFaces, fit_on: EmbeddedFaces) -> None:
    """Refuses to fit on vectors of another length, or that are known to come from another encoder."""
    lengths_differ = faces.unit.shape[1] != fit_on.unit.shape[1]
    if lengths_differ or (
        faces.encoder and fit_on.encoder and encoders_differ(faces.encoder, fit_on.encoder)
    ):
        remedy = "Embed both sets with the same one."
        raise InputError("--fit-on was embedded by another encoder", remedy, code="other-encoder")


def _findings_about(
    people: Sequence[Proposal], flags: Flags, label_tables: Sequence[InputTable]
) -> Iterator[Finding]:
    """Says who was guessed at, who fits no subgroup, and what could not be matched or checked."""
    if guessed := [each for each in people if set(each.sources.values()) - {GIVEN, NO_SOURCE}]:
        yield found.model_labelled_people(people=len(guessed))
    if outside := [each for each in people if each.subgroup is None]:
        yield found.people_in_no_subgroup(people=len(outside))
    labelled = {person for table in label_tables for person in people_in(table)}
    if unmatched := labelled - {each.person for each in people}:
        yield found.labelled_people_without_a_face(people=len(unmatched))
    if np.isnan(flags.likeness).all():
        yield found.photos_not_checked_for_flags()


def _records(
    name_tables: Sequence[NameTable],
    label_tables: Sequence[InputTable],
    fit_on: EmbeddedFaces | None,
    classifier_files: Iterable[Path],
) -> list[InputFile]:
    """Gives the record of each input that labels come from."""
    files = [table.file for table in name_tables]
    files += [table.origin.record("labels", len(table)) for table in label_tables]
    if fit_on is not None:
        files += [replace(file, role=f"labelled {file.role}") for file in fit_on.files]
    return files + [File(path).record("classifier", 0) for path in classifier_files]


def _provenance(
    files: Sequence[InputFile], options: ProposeOptions, attributes: Sequence[Attribute]
) -> Provenance:
    """Records the options, with the attributes that --preset and --group came to."""
    values = {attribute.name: attribute.values for attribute in attributes}
    recorded = options.recorded() | {"attributes": values, "aliases": options.alias}
    return provenance(files, recorded, options.seed, _RULES, ("numpy", "scikit-learn"))
