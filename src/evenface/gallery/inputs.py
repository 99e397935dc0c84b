"""Reads the photos or embeddings that are offered to a gallery, and says whose they are."""

import os
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
import polars as pl

from evenface.core.arrays import Bools, Floats
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.paths import matches
from evenface.core.plugins import name_of
from evenface.core.provenance import Component
from evenface.core.vectors import unit_rows
from evenface.findings.reading import about_files
from evenface.gallery.mitigation import given_or_kept
from evenface.gallery.photos import embed_as_recorded
from evenface.gallery.settings import Pipeline
from evenface.gallery.store import settings_if_made
from evenface.mitigate.mitigation import Mitigation, unfitted_groups
from evenface.options.gallery import EnrollOptions, OfferOptions
from evenface.options.inputs import InputOptions
from evenface.options.types import Encoder, Source, is_path
from evenface.photos.callables import checked_callable
from evenface.photos.embedded import (
    embedded_folder,
    encoder_of,
    read_with_table,
    record_of,
    vectors_and_faces,
)
from evenface.photos.suffixes import SUFFIXES
from evenface.read import headers
from evenface.read.data_sets import saved_data_set
from evenface.read.embeddings.vectors import open_vectors
from evenface.read.nobody import people_or_null
from evenface.read.tables import InputTable

# Of the findings of `embed`, those that say which face was taken, or whose it was taken to be.
_PHOTO_FINDINGS = {"several-faces", "other-files", "nested-photos", "recurring-person"}
# Those that say that its vectors are poor. They hold for embeddings that it made earlier too.
_ENCODER_FINDINGS = {"poor-separation", "scaled-twice"}


@dataclass(frozen=True, eq=False)
class Offered:
    """Faces offered to a gallery. `raw` is as their encoder gave them, and `table` has a row for each."""

    raw: Floats
    table: InputTable | None
    pipeline: Pipeline
    mitigation: Mitigation | None
    findings: tuple[Finding, ...]

    @property
    def has_face(self) -> Bools:
        return ~np.isnan(self.raw[:, 0])

    @property
    def score_mitigation(self) -> Mitigation | None:
        """The mitigation, if it is one that adjusts scores and leaves vectors as they are."""
        return self.mitigation if self.mitigation and self.mitigation.adjusts_scores else None

    def vectors(self) -> Floats:
        """Gives unit float32 rows, de-biased if a mitigation maps vectors; NaN where there is no face."""
        return self.mitigation.transform(self.raw) if self.mitigation else unit_rows(self.raw)

    def groups(self) -> list[str | None] | None:
        """Gives each face's group, if the mitigation needs groups and the table has them.

        A group that the mitigation was not fitted on is None.
        """
        mitigation = self.score_mitigation
        if mitigation is None or not mitigation.needs_groups or self.table is None:
            return None
        for columns in (mitigation.attributes, ("group",)):
            if all(self.table.find(name) for name in columns):
                rows = zip(*map(self._column, columns), strict=True)
                names = ("/".join(part or "" for part in row) for row in rows)
                return [name if name in mitigation.groups else None for name in names]
        return None

    def group_findings(self) -> tuple[Finding, ...]:
        """Warns of faces whose group the mitigation was not fitted on."""
        groups = compress(self.groups() or (), self.has_face)
        return unfitted_groups(sum(group is None for group in groups))

    def names(self) -> list[str]:
        """Gives each face's id, or else its row."""
        return [name or f"row {row}" for row, name in enumerate(self._column(*headers.FACE), 1)]

    def statuses(self) -> list[str]:
        """Gives the status that `embed` gave each face, or else whether it has a vector."""
        by_vector = ("ok" if has_face else "no face" for has_face in self.has_face)
        return [given or own for given, own in zip(self._column("status"), by_vector, strict=True)]

    def people(self, person: str | None) -> list[str]:
        """Says whose each face is: `person`'s, or else as the table or the folders say."""
        if person is not None:
            return [person_id(person)] * len(self.raw)
        people = self.named_people()
        if None in people and self.table and self.table.find(*headers.PERSON) and any(people):
            problem, remedy = "the person is blank or a null", "Fill it in, or remove that face."
            column = self.table.find(*headers.PERSON)
            raise self.table.error(people.index(None), column, problem, remedy, code="no-person")
        if None in people:
            raise InputError(
                f"nothing says whose face {self.names()[people.index(None)]} is",
                "Give --person ID, a folder for each person, or --faces TABLE with a column 'person'.",
                code="no-person",
            )
        return list(filter(None, people))

    def named_people(self) -> list[str | None]:
        """Gives the person that the table names for each face, or None."""
        people = []
        for person, face in zip(self._column(*headers.PERSON), self._column(*headers.FACE), strict=True):
            # `embed` lets a photo in no folder stand as its own person, but a file's name is nobody's id.
            is_file_name = person == face and Path(face or "").suffix.lower() in SUFFIXES
            people.append(None if is_file_name else person)
        return people_or_null(pl.Series(people, dtype=pl.String)).to_list()

    def _column(self, *names: str) -> list[str | None]:
        """Gives the table's column of one of these names, or None for every face."""
        if self.table is not None and (column := self.table.find(*names)):
            return self.table.frame[column].to_list()
        return [None] * len(self.raw)


def person_id(given: str) -> str:
    """Puts an id into the form that a table's cell would have: trimmed, composed, and valid UTF-8."""
    text = unicodedata.normalize("NFC", given.strip()).encode(errors="backslashreplace").decode()
    if not text:
        raise InputError("a person's id is blank", "Give the id that the gallery should know them by.")
    return text


def read_offered(options: OfferOptions, audited: Pipeline | None = None) -> Offered:
    """Reads the faces that a command was given, and embeds them if they are photos."""
    # A wrong key is refused before any photo is read.
    recorded = settings_if_made(options.gallery, options.key)
    mitigation, mitigation_record = given_or_kept(options)
    source = _expanded(options.source)
    findings = []
    if _is_photos(source):
        source = embed_as_recorded(source, options, recorded.pipeline if recorded else None, audited)
        findings = [finding for finding in source.findings if finding.code in _PHOTO_FINDINGS]
        encoder = encoder_of(source)
    else:
        encoder = _encoder_of_embeddings(source, options)
    record = record_of(source)
    if record is not None:
        findings += [finding for finding in record.findings if finding.code in _ENCODER_FINDINGS]

    source, faces = vectors_and_faces(source, options.faces)
    table = own = None
    if faces is None:
        stored = open_vectors(_as_rows(source), InputOptions(encoding=options.encoding))
        embeddings, file = stored.embeddings(), stored.record()
        own = stored.own_people() if isinstance(options, EnrollOptions) and options.person is None else None
    else:
        embeddings, file, table = read_with_table(_as_rows(source), faces, options.encoding)
    findings += about_files([file])
    if mitigation is not None:
        findings += mitigation.check_encoder(embeddings, file.name)
    raw = embeddings.vectors
    if table is not None:
        findings += about_files([table.origin.record("faces", len(table))])
    detector = record.detector if record else None
    pipeline = Pipeline(raw.shape[1], encoder, mitigation_record, detector, mapped_by=embeddings.mapped_by)
    return Offered(raw, table or own, pipeline, mitigation, tuple(findings))


def _expanded(source: Source) -> Source:
    """Unwraps a list of one path, and expands a pattern of photos. A pattern of shards is the reader's."""
    if isinstance(source, list | tuple) and len(source) == 1 and is_path(source[0]):
        source = source[0]
    paths = matches(source) if is_path(source) else []
    if paths and (paths[0].suffix.lower() in SUFFIXES or paths[0].is_dir()):
        return paths[0] if len(paths) == 1 else paths
    return source


def _is_photos(source: Source) -> bool:
    """Tells photos, as files, folders or pixels, from embeddings."""
    if isinstance(source, list | tuple):
        return bool(source) and (is_path(source[0]) or _is_photos(source[0]))
    if isinstance(source, np.ndarray):
        return bool(source.dtype == np.uint8 and source.ndim >= 3)
    if not is_path(source) or embedded_folder(source):
        return False
    if os.path.isdir(source):  # noqa: PTH112 (never raises)
        if saved_data_set(Path(source)):
            return False
        has_shards = any(any(Path(source).glob(pattern)) for pattern in ("*.npy", "*.parquet"))
        if has_shards or not any(Path(source).glob("**/*.npy")):
            return not has_shards
        return any(each.suffix.lower() in SUFFIXES for each in Path(source).rglob("*"))
    return Path(source).suffix.lower() in SUFFIXES


def _encoder_of_embeddings(source: Source, options: OfferOptions) -> Component | None:
    """Says what made these embeddings: as `embed` recorded it, or else as `--encoder` names it."""
    if options.detector or options.flip or options.views:
        raise InputError("--detector, --flip and --views apply only to photos", "Leave them out.")
    recorded = encoder_of(source)
    named = None if options.encoder is None else Component(_encoder_name(options.encoder), None)
    if recorded and named and recorded.differs_from(named):
        raise InputError(f"these embeddings were made by {recorded}, not {named}", "Leave out --encoder.")
    return recorded or named


def _encoder_name(encoder: Encoder) -> str:
    if isinstance(encoder, str | os.PathLike):
        return Path(encoder).name
    name = name_of(encoder)
    checked_callable(encoder, name)
    return name


def _as_rows(source: Source) -> Source:
    """Makes one face's vector a matrix of one row. Anything else is left for the reader to judge."""
    values = source
    with suppress(OSError, ValueError, EOFError):
        if is_path(source) and Path(source).suffix == ".npy" and Path(source).is_file():
            values = np.load(source, mmap_mode="r")
        elif isinstance(source, Sequence) and not isinstance(source, str):
            values = np.asarray(source)
    one_face = isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "fiu"
    return values[None] if one_face else source
