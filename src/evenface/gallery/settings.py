"""What a gallery records beside its faces, and the checks against it.

Thresholds are cosines, or the scores of a mitigation that adjusts them.
Vectors from different pipelines give scores that mean nothing, so they are never compared.
"""

from dataclasses import dataclass

from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.policy import Policy
from evenface.core.provenance import Component
from evenface.findings import gallery as found
from evenface.photos.responses import encoders_differ


@dataclass(frozen=True)
class Pipeline:
    """What made the vectors. `dimension` is the encoder's, before any mitigation.

    `detector` is None where the vectors did not state it, and `audited_detector` then has the audit's.
    `mapped_by` names the marks that `apply` had left on them. It is None where release 0.1.0 did not look.
    """

    dimension: int
    encoder: Component | None
    mitigation: Component | None
    detector: str | None = None
    audited_detector: str | None = None
    mapped_by: str | None = None

    @property
    def expected_detector(self) -> str | None:
        """The detector that new faces are held to."""
        return self.detector or self.audited_detector


@dataclass(frozen=True)
class SearchThreshold:
    """The threshold that an audit set for searches of a gallery of one size, and its FPIR's upper limit."""

    gallery_size: int
    target_fpir: float
    threshold: float
    fpir_high: float | None = None


@dataclass(frozen=True)
class Thresholds:
    """A gallery's thresholds, and where they came from.

    `audit_sha256` is None for a threshold that was typed in. `caveats` come with every decision.
    `policy` is None where each face is decided alone, against any number of enrolled photos. Under one,
    two of a person's faces are one photo if their cosine is above `copy_cosine`. `fmr_high` is the
    upper limit of the FMR that the audit measured, and `group_fmr_high` the highest such limit in a group.
    """

    verification: float
    target_fmr: float | None
    search: tuple[SearchThreshold, ...]
    audit_sha256: str | None
    caveats: tuple[Finding, ...]
    policy: Policy | None = None
    copy_cosine: float | None = None
    fmr_high: float | None = None
    group_fmr_high: float = 0.0

    def in_words(self) -> str:
        policy = f" for {self.policy.in_words()}" if self.policy else ""
        return f"{self.verification:.6g}{policy}"


@dataclass(frozen=True)
class Settings:
    """All that a gallery records beside its faces. It is stored as JSON, so no field may be renamed."""

    pipeline: Pipeline
    thresholds: Thresholds | None


@dataclass(frozen=True)
class ChosenThreshold:
    """The threshold of a search, the FPIR that it was set for, and the upper bound that was measured."""

    threshold: float
    target_fpir: float | None
    fpir_high: float | None
    findings: tuple[Finding, ...]


def check_pipeline(recorded: Pipeline, offered: Pipeline) -> tuple[Finding, ...]:
    """Refuses faces from another pipeline, and warns where only one side says how they were made."""
    check_mitigation(recorded.mitigation, offered.mitigation)
    remedy = "Use the gallery's encoder, or enrol everyone again in a new gallery."
    if recorded.encoder and offered.encoder and encoders_differ(recorded.encoder, offered.encoder):
        problem = f"the gallery's encoder is {recorded.encoder}, not {offered.encoder}"
        raise InputError(
            problem, remedy, code="other-encoder", gallery=recorded.encoder, given=offered.encoder
        )
    if recorded.dimension != offered.dimension:
        problem = f"the gallery's encoder gives {recorded.dimension} dimensions, not {offered.dimension}"
        raise InputError(
            problem, remedy, code="other-dimension", gallery=recorded.dimension, given=offered.dimension
        )
    check_detector(recorded.expected_detector, offered.detector)
    findings = (*_check_marks(recorded, offered), *_unchecked_encoder(recorded, offered))
    if recorded.audited_detector:
        return (*findings, found.embeddings_name_no_detector(detector=recorded.audited_detector))
    return findings


def _check_marks(recorded: Pipeline, offered: Pipeline) -> tuple[Finding, ...]:
    """Refuses vectors that `apply` mapped otherwise than the gallery's. A copy may have lost its mark."""
    if recorded.mapped_by in (None, offered.mapped_by):
        return ()
    if recorded.mapped_by and not offered.mapped_by and not offered.detector:
        return (found.offered_faces_carry_no_mark(mapped_by=recorded.mapped_by),)
    raise InputError(
        f"the gallery's embeddings {_mapping(recorded)}, but these {_mapping(offered)}",
        "Give embeddings that were made as the gallery's were, or enrol everyone again in a new gallery.",
        code="other-mitigation",
        gallery=recorded.mapped_by,
        given=offered.mapped_by,
    )


def _mapping(pipeline: Pipeline) -> str:
    return f"were mapped by {pipeline.mapped_by}" if pipeline.mapped_by else "carry no mark of `apply`"


def _unchecked_encoder(recorded: Pipeline, offered: Pipeline) -> tuple[Finding, ...]:
    if recorded.encoder and not offered.encoder:
        return (found.offered_faces_name_no_encoder(gallery_encoder=recorded.encoder.name),)
    if offered.encoder and not recorded.encoder:
        return (found.gallery_names_no_encoder(offered_encoder=offered.encoder.name),)
    return ()


def check_detector(recorded: str | None, offered: str | None) -> None:
    """Refuses another detector, which aligns faces differently and so moves their scores."""
    if recorded and offered and recorded != offered:
        raise InputError(
            f"the gallery's detector is {recorded}, not {offered}",
            "Give it photos without --detector, or enrol everyone again in a new gallery.",
            code="other-detector",
            gallery=recorded,
            given=offered,
        )


def check_mitigation(recorded: Component | None, offered: Component | None) -> None:
    """Refuses any mitigation but the gallery's own, and the lack of that one."""
    if recorded and not offered:
        problem = f"the gallery was made with the mitigation {recorded}, and holds no copy of it"
        remedy = "Give that file with --mitigation."
    elif offered and not recorded:
        problem = "the gallery was made without a mitigation"
        remedy = "Leave out --mitigation, or enrol everyone again in a new gallery."
    elif recorded and offered and recorded.differs_from(offered):
        problem = f"the gallery's mitigation is {recorded}, not {offered}"
        remedy = "Leave out --mitigation to use the gallery's copy, or give the file that it was made with."
    else:
        return
    raise InputError(problem, remedy, code="other-mitigation", gallery=recorded, given=offered)


def check_audited(gallery: Pipeline, audited: Pipeline, file: object) -> None:
    """Refuses an audit of another pipeline, since a threshold holds only for what was audited."""

    def refusal(part: str) -> InputError:
        ours, theirs = getattr(gallery, part), getattr(audited, part)
        return InputError(
            f"this audit's {part} is {theirs or 'none'}, but the gallery's is {ours or 'none'}",
            "Audit with the gallery's encoder and mitigation.",
            file=file,
            code=f"audit-of-other-{part}",
            gallery=ours,
            given=theirs,
        )

    # An audit may know its mitigation by the file's name and its encoder by the system's, so hashes count.
    if _fingerprint(gallery.mitigation) != _fingerprint(audited.mitigation):
        raise refusal("mitigation")
    if audited.mapped_by not in (None, gallery.mapped_by or ""):
        raise InputError(
            f"the audited embeddings {_mapping(audited)}, but those given to the gallery "
            f"{_mapping(gallery)}, so the audited threshold does not hold for them",
            "Give `audit` and `enroll` the encoder's own embeddings, with the same --mitigation or none.",
            file=file,
            code="audit-of-other-mitigation",
            gallery=gallery.mapped_by,
            given=audited.mapped_by,
        )
    if gallery.dimension != audited.dimension:
        raise refusal("dimension")
    ours, theirs = gallery.encoder, audited.encoder
    if ours and ours.fingerprint and theirs and encoders_differ(ours, theirs):
        raise refusal("encoder")
    check_audited_detector(gallery.expected_detector, audited.detector, file)


def check_audited_detector(gallery: str | None, audited: str | None, file: object = None) -> None:
    """Refuses an audit of another detector, whose threshold may let in far more impostors."""
    if gallery and audited and gallery != audited:
        raise InputError(
            f"the audit's detector is {audited}, but the gallery's would be {gallery}, so the audited "
            "threshold could let in far more impostors",
            f"Enrol photos in a new gallery, without --detector. Or audit what `evenface embed --detector "
            f"{gallery}` makes.",
            file=file,
            code="audit-of-other-detector",
            gallery=gallery,
            given=audited,
        )


def _fingerprint(component: Component | None) -> str | None:
    return None if component is None else component.fingerprint


def check_thresholds(recorded: Thresholds | None, offered: Thresholds | None) -> None:
    """Refuses to move the threshold in passing, while faces are added."""
    if recorded is None or offered is None:
        return
    if recorded.verification != offered.verification or recorded.policy != offered.policy:
        raise InputError(
            f"the gallery's threshold is {recorded.in_words()}, not {offered.in_words()}",
            "To change it, run enroll with --audit or --threshold and no faces.",
            code="other-threshold",
            gallery=recorded.verification,
            given=offered.verification,
        )
