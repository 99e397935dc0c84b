"""What a gallery records beside its faces, and the checks against it.

Thresholds are cosines, or the scores of a mitigation that adjusts them.
Vectors from different pipelines give scores that mean nothing, so they are never compared.
"""

from dataclasses import dataclass

from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.provenance import Component
from evenface.photos.responses import encoders_differ


@dataclass(frozen=True)
class Pipeline:
    """What made the vectors. `dimension` is the encoder's, before any mitigation."""

    dimension: int
    encoder: Component | None
    mitigation: Component | None


@dataclass(frozen=True)
class SearchThreshold:
    gallery_size: int
    target_fpir: float
    threshold: float


@dataclass(frozen=True)
class Thresholds:
    """`audit_sha256` is None for a threshold that was typed in. `caveats` come with every decision."""

    verification: float
    target_fmr: float | None
    search: tuple[SearchThreshold, ...]
    audit_sha256: str | None
    caveats: tuple[Finding, ...]


@dataclass(frozen=True)
class Settings:
    pipeline: Pipeline
    thresholds: Thresholds | None


def check_pipeline(recorded: Pipeline, offered: Pipeline) -> tuple[Finding, ...]:
    """Refuse a mismatch, and warn where only one side says which encoder it used."""
    check_mitigation(recorded.mitigation, offered.mitigation)
    remedy = "Use the gallery's encoder, or enrol everyone again in a new gallery."
    if recorded.encoder and offered.encoder and encoders_differ(recorded.encoder, offered.encoder):
        raise InputError(f"the gallery's encoder is {recorded.encoder}, not {offered.encoder}", remedy)
    if recorded.dimension != offered.dimension:
        problem = f"the gallery's encoder gives {recorded.dimension} dimensions, not {offered.dimension}"
        raise InputError(problem, remedy)
    if recorded.encoder and not offered.encoder:
        message = (
            f"The gallery's encoder is {recorded.encoder.name}, but these embeddings do not name theirs, so "
            "only their size was checked. Name it with --encoder."
        )
    elif offered.encoder and not recorded.encoder:
        message = (
            "The gallery was made from embeddings that did not name their encoder. Unless it was "
            f"{offered.encoder.name}, these scores mean nothing."
        )
    else:
        return ()
    return (Finding("encoder-unchecked", "warning", message),)


def check_mitigation(recorded: Component | None, offered: Component | None) -> None:
    if recorded and not offered:
        problem = f"the gallery was made with the mitigation {recorded}"
        raise InputError(problem, "Give that file with --mitigation.")
    if offered and not recorded:
        remedy = "Leave out --mitigation, or enrol everyone again in a new gallery."
        raise InputError("the gallery was made without a mitigation", remedy)
    if recorded and offered and recorded.differs_from(offered):
        problem = f"the gallery's mitigation is {recorded}, not {offered}"
        raise InputError(problem, "Give the file that it was made with.")


def check_audited(gallery: Pipeline, audited: Pipeline, file: object) -> None:
    """A threshold holds only for the pipeline that was audited."""
    ours, theirs = gallery.mitigation, audited.mitigation
    if (ours and ours.fingerprint) != (theirs and theirs.fingerprint):
        problem = f"this audit's mitigation is {theirs or 'none'}, but the gallery's is {ours or 'none'}"
    elif audited.dimension != gallery.dimension:
        problem = f"this audit is of {audited.dimension} dimensions, but the gallery of {gallery.dimension}"
    elif (
        audited.encoder
        and gallery.encoder
        and gallery.encoder.fingerprint
        and encoders_differ(gallery.encoder, audited.encoder)
    ):
        problem = f"this audit's encoder is {audited.encoder}, but the gallery's is {gallery.encoder}"
    else:
        return
    raise InputError(problem, "Audit with the gallery's encoder and mitigation.", file=file)


def check_thresholds(recorded: Thresholds | None, offered: Thresholds | None) -> None:
    """Adding a face never moves the threshold in passing."""
    if recorded and offered and recorded.verification != offered.verification:
        raise InputError(
            f"the gallery's threshold is {recorded.verification:.6g}, not {offered.verification:.6g}",
            "To change it, run enroll with --audit or --threshold and no faces.",
        )
