"""`diagnose`: what goes with each group's refusals, and what would help?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evenface.auditing.audit import audit_one_system, check_photos
from evenface.auditing.policy import policy_of
from evenface.auditing.reading import counted_reading
from evenface.auditing.systems import AuditedSystem
from evenface.core.data import EmbeddedFaces, Faces, Reading
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.provenance import provenance
from evenface.core.words import listing
from evenface.diagnosis.attempts import GenuinePairs, shares
from evenface.diagnosis.columns import Column, named_columns, read_columns
from evenface.diagnosis.diagnose_result import DiagnoseResult
from evenface.diagnosis.factors import factors_of
from evenface.diagnosis.policies import false_accept_rate, goal_of, goal_rules, other_policies, policy_rates
from evenface.diagnosis.quality import Measure, discard_of, length_column
from evenface.diagnosis.report.labels import MOST_SHOWN
from evenface.diagnosis.result import LabelCheck, Suspect
from evenface.diagnosis.suspects import (
    FEWEST_PHOTOS,
    Likeness,
    input_rows,
    likeness_of,
    listed_suspects,
    name_at,
)
from evenface.findings import diagnosis as found
from evenface.metrics.conventions import RULES
from evenface.options.diagnosis import DiagnoseOptions
from evenface.options.types import PathLike, Source
from evenface.read.inputs import is_pipe
from evenface.read.sources import as_file
from evenface.render.names import attribute_name, check_renames, group_names
from evenface.scoring.explicit import ExplicitScores

_THUMBNAIL_PIXELS = 96


def diagnose(options: DiagnoseOptions) -> DiagnoseResult:
    """Does the work of `evenface.diagnose`."""
    # Whatever can be refused is refused before the input is read, or else before any pair is scored.
    named_columns(options)
    check_renames(options.rename)
    check_photos(options.photos)
    options = _with_pipes_held(options)
    given = counted_reading(options)
    _check_input(given, options)
    (part,) = given.parts
    labels = (part.faces if isinstance(part, EmbeddedFaces) else part.pairs).group
    groups = labels.names if labels else ()
    names = group_names(groups, options.rename, given.attribute, given.files)
    findings: list[Finding] = []
    columns = read_columns(given, options, findings)

    rules = goal_rules(options, grouped=bool(groups))
    first = replace(options.audit_as_it_is(embedded=isinstance(part, EmbeddedFaces)), gate=rules)
    policy = policy_of(given, first)
    reading, as_it_is = audit_one_system(given, first)
    fmr = false_accept_rate(as_it_is)
    others, of_policies = other_policies(given, options, rules, fmr)
    policies = (policy_rates(policy, as_it_is), *others)

    # Pooled templates are no photos, and no rows of the embeddings.
    photos = part if isinstance(part, EmbeddedFaces) and options.templates is None else None
    genuine = _genuine_pairs(as_it_is, photos)
    measures = _measures(columns, genuine, photos, findings)
    suspects: tuple[Suspect, ...] = ()
    check, suspect, thumbnails = None, None, {}
    if photos is not None:
        likeness = likeness_of(photos.faces, photos.systems[0], options.seed)
        check = _label_check(photos, likeness, findings)
        suspect = None if check is None else likeness.suspect
        suspects = listed_suspects(photos.faces, likeness, names=options.names)
        if options.photos is not None:
            thumbnails = _thumbnails(options.photos, photos.faces, suspects, findings)

    return DiagnoseResult(
        system=as_it_is.system.name,
        attribute=attribute_name(reading.attribute, groups, reading.files),
        source="embeddings" if isinstance(part, EmbeddedFaces) else "scores",
        false_accept_rate=fmr,
        factors=factors_of(genuine, suspect, measures, policies[0].gap),
        labels=check,
        suspects=suspects,
        discards=tuple(discard_of(measure, genuine) for measure in measures),
        policies=policies,
        goal=goal_of(options, rules, policies),
        findings=tuple(dict.fromkeys([*reading.findings, *as_it_is.findings, *findings, *of_policies])),
        provenance=provenance(reading.files, options.recorded(reading.files), options.seed, RULES),
        group_names=names,
        _thumbnails=thumbnails,
    )


def _with_pipes_held(options: DiagnoseOptions) -> DiagnoseOptions:
    """Reads any pipe into memory, since the table is opened again for its columns of quality."""

    def held(source: Source) -> Source:
        return as_file(source, options.encoding) if is_pipe(source) else source

    return replace(options, inputs=tuple(map(held, options.inputs)), faces=held(options.faces))


def _check_input(reading: Reading, options: DiagnoseOptions) -> None:
    """Refuses several systems, and options that this kind of input cannot serve."""
    systems = [system.name for part in reading.parts for system in part.systems]
    if len(systems) > 1:
        raise InputError(
            f"a diagnosis is of one system, and here are {listing(systems)}",
            "Give one input, or choose a table's column with --score.",
            code="several-systems",
            systems=systems,
        )
    (part,) = reading.parts
    if options.photos is None:
        return
    if not isinstance(part, EmbeddedFaces) or options.templates is not None:
        raise InputError(
            "--photos shows suspect labels, and finding them takes each photo's embedding",
            "Give embeddings with --faces, and no --templates.",
            code="needs-embeddings",
            option="photos",
        )
    if part.faces.face is None:
        remedy = "Add the column face to the faces table, with each photo's path."
        raise InputError("--photos needs to know the faces", remedy, code="no-column", name="face")


def _genuine_pairs(audited: AuditedSystem, photos: EmbeddedFaces | None) -> GenuinePairs:
    """Takes the genuine pairs that the audit counted, and finds their faces."""
    kind, places = audited.genuine, None
    assert kind is not None and isinstance(kind.pairs, ExplicitScores)
    if not kind.trials[0]:
        remedy = "Add pairs, or photos, of one person."
        raise InputError("no genuine pair has a score, so nobody is refused", remedy, code="no-genuine")
    if photos is not None:
        indexed = kind.pairs.indexed
        assert indexed.pairs.face_rows is not None
        places = indexed.pairs.face_rows[indexed.chosen]
        if photos.pairs is None:  # these pairs name the input's rows
            places = np.searchsorted(input_rows(photos.faces), places)
    groups = tuple(audited.system.group_counts)
    return GenuinePairs(kind, kind.pairs, audited.points[0].threshold, groups, places)


def _measures(
    columns: Sequence[Column], genuine: GenuinePairs, photos: EmbeddedFaces | None, findings: list[Finding]
) -> list[Measure]:
    """Makes a measure of each column that varies, and of the embeddings' length unless a column has it."""
    if photos is not None and all(column.name.lower() != "norm" for column in columns):
        columns = [*columns, *filter(None, [length_column(photos.systems[0])])]
    measures = []
    for column in columns:
        measure = Measure.of(column, genuine, photos.faces if photos else None)
        if not measure.varies:
            findings.append(found.column_does_not_vary(column=column.name))
            continue
        measures.append(measure)
        used = genuine.scored if photos is None else photos.systems[0].found()
        if blanks := int(np.isnan(measure.of_units[used]).sum()):
            findings.append(found.column_has_blanks(column=column.name, blanks=blanks, total=int(used.sum())))
    return measures


def _label_check(photos: EmbeddedFaces, likeness: Likeness, findings: list[Finding]) -> LabelCheck | None:
    """Gives each group's share of suspects, or None if no label could be checked."""
    faces, total = photos.faces, int(photos.systems[0].found().sum())
    if unchecked := total - int(likeness.checked.sum()):
        findings.append(found.labels_not_checked(faces=unchecked, total=total, fewest=FEWEST_PHOTOS))
    if unchecked == total:
        return None
    overall, *by_group = shares(likeness.suspect, likeness.checked, faces.person.codes, faces.group)
    return LabelCheck(overall, dict(zip(faces.group.names if faces.group else (), by_group, strict=True)))


def _thumbnails(
    folder: PathLike, faces: Faces, suspects: Sequence[Suspect], findings: list[Finding]
) -> dict[int, bytes]:
    """Makes a small JPEG of each photo that the page shows, by its row."""
    from evenface.photos.images import thumbnail

    rows = sorted({row for each in suspects[:MOST_SHOWN] for row in (each.row, *each.typical_rows)})
    ids = (name_at(faces.face, int(place)) for place in np.searchsorted(input_rows(faces), rows))
    images = {
        row: image
        for row, face in zip(rows, ids, strict=True)
        if face and (image := thumbnail(folder, face, _THUMBNAIL_PIXELS))
    }
    if len(images) < len(rows):
        findings.append(found.photos_not_found(photos=len(rows) - len(images), total=len(rows)))
    return images
