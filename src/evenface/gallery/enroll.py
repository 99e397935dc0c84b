"""`enroll`: add faces to a gallery, which records the pipeline that made them and its threshold."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Literal

import numpy as np
import polars as pl

from evenface.auditing.suspects import placeholder_faces
from evenface.core.arrays import Floats
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.paths import spelled
from evenface.core.terms import terms_for
from evenface.core.words import exact_percent, listing, plural
from evenface.findings import gallery as found
from evenface.gallery.audited_rate import check_audited_rate
from evenface.gallery.inputs import Offered, read_offered
from evenface.gallery.keys import about_key
from evenface.gallery.mitigation import keep_copy, open_given
from evenface.gallery.settings import (
    Pipeline,
    Settings,
    Thresholds,
    check_mitigation,
    check_pipeline,
    check_thresholds,
)
from evenface.gallery.store import Store, open_store
from evenface.gallery.thresholds import (
    SavedAudit,
    audited_pipeline,
    audited_thresholds,
    read_audit,
    typed_thresholds,
)
from evenface.options.gallery import EnrollOptions
from evenface.render.result import Result
from evenface.render.terminal import one_line
from evenface.scoring.similarity import Scorer


@dataclass(frozen=True, kw_only=True, repr=False)
class EnrollResult(Result):
    """What `enroll` returns.

    Attributes
    ----------
    added
        The number of new faces.
    already_enrolled
        The number of faces that were there already.
    without_face
        The inputs that gave no vector.
    people
        The number of people in the gallery.
    faces
        The number of faces in it.
    settings
        Its pipeline and thresholds.
    too_few_photos
        Under a policy, who cannot be matched yet, with the separate photos that each has. It covers the
        people just enrolled, or everyone if no faces were given or the threshold was set.

    Examples
    --------
    >>> import numpy
    >>> X = numpy.load("out/inputs/embeddings.npy")
    >>> result = evenface.enroll("gallery.db", X[:3], person="ada", audit="out/audit.json")
    >>> result.added
    3
    """

    _PRIVATE = True

    format: Literal["evenface.enroll"] = "evenface.enroll"
    version: Literal[1] = 1
    added: int
    already_enrolled: int
    without_face: tuple[str, ...]
    people: int
    faces: int
    settings: Settings
    too_few_photos: dict[str, int] = field(default_factory=dict)
    findings: tuple[Finding, ...]

    def tables(self) -> dict[str, pl.DataFrame]:
        counts = {name: [getattr(self, name)] for name in ("added", "already_enrolled", "people", "faces")}
        return {"summary": pl.DataFrame(counts | {"without_face": [len(self.without_face)]})}

    def summary(self) -> str:
        pipeline = self.settings.pipeline
        again = f" ({self.already_enrolled:,} were there already)" if self.already_enrolled else ""
        detector = f" Detector: {pipeline.detector}." if pipeline.detector else ""
        short = (
            f"\nThese people have too few photos: {one_line(_with_counts(self.too_few_photos))}."
            if self.too_few_photos
            else ""
        )
        return (
            f"Enrolled {plural(self.added, 'face')}{again}. The gallery holds {plural(self.faces, 'face')} "
            f"of {plural(self.people, 'person', 'people')}.\n"
            f"Encoder: {pipeline.encoder or 'not named'}, {pipeline.dimension} dimensions.{detector}\n"
            f"Mitigation: {pipeline.mitigation or 'none'}.\n"
            f"Threshold: {_threshold_in_words(self.settings.thresholds)}.{short}"
        )


def _with_counts(photos: dict[str, int]) -> str:
    return listing([f"{person} (has {count:,})" for person, count in photos.items()])


def _threshold_in_words(thresholds: Thresholds | None) -> str:
    if thresholds is None:
        return "none"
    rate = terms_for(thresholds.policy is not None).fmr
    target = f", set for {rate} {exact_percent(thresholds.target_fmr)}" if thresholds.target_fmr else ""
    policy = f", with {thresholds.policy.in_words()}" if thresholds.policy else ""
    return f"{thresholds.verification:.6g}{target}{policy}"


def enroll(options: EnrollOptions) -> EnrollResult:
    """Does the work of `evenface.enroll`."""
    if options.audit is None and (options.fmr or options.fnmr or options.system is not None):
        raise InputError(
            "--fmr, --fnmr and --system choose a threshold from an audit, and none was given",
            "Add --audit audit.json.",
        )
    if options.fmr and options.fnmr:
        raise InputError("--fmr and --fnmr both choose the threshold", "Give one.", code="options-conflict")
    if options.audit is not None and options.threshold is not None:
        raise InputError("--audit and --threshold both set the threshold", "Give one of them.")
    audit = None if options.audit is None else read_audit(options.audit)
    if options.source is None:
        return _without_faces(options, audit)
    return _add_faces(options, audit)


def _without_faces(options: EnrollOptions, audit: SavedAudit | None) -> EnrollResult:
    """Shows what a gallery holds, and takes any new thresholds, or a copy of its mitigation."""
    if options.person is not None or options.faces is not None:
        raise InputError("there are no faces to enrol", "Give photos or embeddings after the gallery.")
    mitigation, record = (None, None) if options.mitigation is None else open_given(options.mitigation)
    audited = audited_pipeline(audit, options.system) if audit else None
    only_looking = audit is None and options.threshold is None and mitigation is None
    with open_store(options.gallery, "read" if only_looking else "write", options.key) as store:
        settings = store.settings()
        if mitigation is not None:
            check_mitigation(settings.pipeline.mitigation, record)
            keep_copy(store, mitigation)
        if thresholds := _given_thresholds(options, audit, settings):
            settings = Settings(_with_audited_detector(settings.pipeline, audited), thresholds)
            store.record(settings)
            check_audited_rate(store, mitigation)
        too_few_photos, findings = _check_photos(store, settings)
        people, faces = store.counts()
    if settings.thresholds is None:
        findings.append(found.gallery_without_threshold())
    return EnrollResult(
        added=0,
        already_enrolled=0,
        without_face=(),
        people=people,
        faces=faces,
        settings=settings,
        too_few_photos=too_few_photos,
        findings=(*findings, *about_key(options.key), *_caveats(settings, audited)),
    )


def _add_faces(options: EnrollOptions, audit: SavedAudit | None) -> EnrollResult:
    """Adds the faces in one transaction. All that can be checked without the gallery is checked first."""
    audited = audited_pipeline(audit, options.system) if audit else None
    offered = read_offered(options, audited)
    encoder = offered.pipeline.encoder
    if encoder and encoder.name != spelled(encoder.name):
        raise InputError("the encoder's name is not UTF-8, so a gallery cannot keep it", "Give it another.")
    owners = _owners(offered, options.person)
    vectors = offered.vectors()[offered.has_face]
    _given_thresholds(options, audit, Settings(offered.pipeline, None))
    groups = _groups(offered)

    makes_key = options.key is not None and not os.path.lexists(options.key)
    with open_store(options.gallery, "create", options.key) as store:
        if groups is not None and store.is_new():
            store.add_group_column()
        recorded = Settings(offered.pipeline, None) if store.is_new() else store.settings()
        findings = [*check_pipeline(recorded.pipeline, offered.pipeline)]
        # The gallery may know more of its pipeline than these faces say, and has a policy to keep.
        thresholds = _given_thresholds(options, audit, recorded)
        check_thresholds(recorded.thresholds, thresholds)
        settings = Settings(
            _with_audited_detector(recorded.pipeline, audited), thresholds or recorded.thresholds
        )
        if settings.thresholds and settings.thresholds.policy:
            _refuse_placeholders(owners, vectors)
        store.record(settings)
        keep_copy(store, offered.mitigation)
        added = store.add(owners, vectors, groups)
        changed = owners if recorded.thresholds else None
        too_few_photos, about_photos = _check_photos(store, settings, changed)
        check_audited_rate(store, offered.mitigation, owners)
        people, faces = store.counts()

    without_face = tuple(compress(offered.names(), ~offered.has_face))
    findings += [*about_photos, *_mitigation_findings(offered)]
    if (detector := settings.pipeline.expected_detector) and not offered.pipeline.detector:
        findings.append(found.embeddings_name_no_detector(detector=detector))
    if makes_key:
        findings.append(found.key_made())
    if without_face:
        findings.append(found.inputs_not_enrolled(inputs=len(without_face)))
    if settings.thresholds is None:
        findings.append(found.gallery_without_threshold())
    findings += [*offered.findings, *about_key(options.key), *_caveats(settings, audited)]
    return EnrollResult(
        added=added,
        already_enrolled=len(vectors) - added,
        without_face=without_face,
        people=people,
        faces=faces,
        settings=settings,
        too_few_photos=too_few_photos,
        findings=tuple(dict.fromkeys(findings)),
    )


def _with_audited_detector(pipeline: Pipeline, audited: Pipeline | None) -> Pipeline:
    """Gives the audit's detector to a gallery that knows of none, so that later photos are held to it."""
    if audited is None or pipeline.expected_detector:
        return pipeline
    return replace(pipeline, audited_detector=audited.detector)


def _given_thresholds(
    options: EnrollOptions, audit: SavedAudit | None, settings: Settings
) -> Thresholds | None:
    """Gives the thresholds from `--audit` or `--threshold`, or None if there is neither."""
    if audit is not None:
        return audited_thresholds(audit, settings.pipeline, options.system, options.fmr, options.fnmr)
    if options.threshold is not None:
        return typed_thresholds(options.threshold, settings.thresholds)
    return None


def _refuse_placeholders(owners: list[str], vectors: Floats) -> None:
    """Refuses a vector that stands for no face. The audit pooled none, and it would match itself."""
    rows = placeholder_faces(Scorer.of(vectors), np.unique(owners, return_inverse=True)[1])
    if people := list(dict.fromkeys(owners[row] for row in rows)):
        raise InputError(
            f"{listing(people)} have the same embedding, so it must be a placeholder for a face that was "
            "not found",
            "Leave those rows out, or make them NaN.",
            code="placeholder-face",
            people=people,
        )


def _check_photos(
    store: Store, settings: Settings, people: Sequence[str] | None = None
) -> tuple[dict[str, int], list[Finding]]:
    """Finds who has too few photos for the policy, among these `people` or all, and refuses too many.

    Too few may be an enrolment under way. Too many would lock someone out, since no photo can be removed.
    """
    policy = settings.thresholds.policy if settings.thresholds else None
    if policy is None or policy.enrolled is None:
        return {}, []
    templates = store.templates() if people is None else store.templates_of(people)
    if too_many := {who: count for who, count in templates.left_out.items() if count > policy.enrolled}:
        raise InputError(
            f"the threshold is for {plural(policy.enrolled, 'photo')} enrolled, and "
            f"{plural(len(too_many), 'person', 'people')} would have more: {_with_counts(too_many)}",
            f"Nothing was changed. Give {plural(policy.enrolled, 'photo')} of each person. To replace "
            "someone's photos, run `evenface forget` on them first. To enrol more, audit again with a "
            "higher --enrolled.",
            code="too-many-photos",
            enrolled=policy.enrolled,
            people=list(too_many),
        )
    findings = []
    if templates.left_out:
        findings.append(
            found.people_not_fully_enrolled(people=len(templates.left_out), enrolled=policy.enrolled)
        )
    if templates.copies:
        findings.append(found.enrolled_copies_not_counted(faces=templates.copies))
    return templates.left_out, findings


def _caveats(settings: Settings, audited: Pipeline | None) -> Iterator[Finding]:
    """Gives each reason why the threshold may not hold. `audited` is of an audit that was just given."""
    if audited and not audited.detector and (detector := settings.pipeline.expected_detector):
        yield found.audit_names_no_detector(gallery_detector=detector)
    if detector := settings.pipeline.audited_detector:
        yield found.embeddings_name_no_detector(detector=detector)
    if settings.thresholds is not None:
        yield from settings.thresholds.caveats


def _owners(offered: Offered, person: str | None) -> list[str]:
    """Says whose each face is, leaving out the inputs that have none."""
    named = set(offered.named_people()) - {None}
    if person is not None and len(named) > 1:
        problem = f"--person would enrol {len(named):,} different people as one"
        raise InputError(problem, "Leave it out.", code="several-people", people=len(named))
    if not offered.has_face.any():
        statuses = sorted(set(offered.statuses()))
        problem = f"there is no face to enrol ({', '.join(statuses)})"
        raise InputError(
            problem, "Give a photo that shows a face clearly.", code="no-face", statuses=statuses
        )
    return list(compress(offered.people(person), offered.has_face))


def _groups(offered: Offered) -> list[str | None] | None:
    """Gives the group to store with each face, if the mitigation needs one."""
    mitigation = offered.score_mitigation
    if mitigation is None or not mitigation.needs_groups:
        return None
    groups = list(compress(offered.groups() or (), offered.has_face))
    if not any(groups):
        columns = ", ".join(mitigation.attributes)
        raise mitigation.groups_needed(f"Give --faces TABLE, with the columns: {columns}.")
    return groups


def _mitigation_findings(offered: Offered) -> Iterator[Finding]:
    """Warns that a mitigation of scores does not protect what the gallery stores."""
    if mitigation := offered.score_mitigation:
        yield found.gallery_stores_unchanged_embeddings(
            method=mitigation.method, labelled=mitigation.needs_groups
        )
        yield from offered.group_findings()
