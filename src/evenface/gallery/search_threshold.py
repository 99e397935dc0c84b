"""Which threshold a search may use. One set for verification is far too loose for a large gallery."""

from dataclasses import dataclass

from evenface.model.errors import InputError
from evenface.model.estimates import Finding
from evenface.model.gallery import Thresholds

DEFAULT_FPIR = 0.01
_REMEDY = "Run `evenface audit --identification`, and record it with `evenface enroll GALLERY --audit FILE`."


@dataclass(frozen=True)
class Choice:
    """`target_fpir` is None unless the audit covered a gallery this large."""

    threshold: float
    target_fpir: float | None
    findings: tuple[Finding, ...]


def choose_threshold(thresholds: Thresholds | None, people: int, fpir: float | None) -> Choice:
    """The one for the smallest audited gallery that is at least this large, else the nearest, and warn."""
    if thresholds is None:
        raise InputError("the gallery has no threshold", f"{_REMEDY} Or give --threshold.")
    target = DEFAULT_FPIR if fpir is None else fpir
    audited = sorted((t.gallery_size, t.threshold) for t in thresholds.search if t.target_fpir == target)
    targets = ", ".join(f"{x:g}" for x in sorted({t.target_fpir for t in thresholds.search}))
    if not audited and fpir is not None:
        remedy = f"Choose from: {targets}." if targets else _REMEDY
        raise InputError(f"the gallery's audit has no threshold for FPIR {fpir:g}", remedy)
    if not audited:
        return _for_verification(thresholds, people, targets)
    for size, threshold in audited:
        if size >= people:
            return Choice(threshold, target, thresholds.caveats)
    size, threshold = audited[-1]
    message = (
        f"The gallery holds {people:,} people, but the audit set FPIR {target:g} on galleries of at most "
        f"{size:,}. Strangers will be matched more often: by extrapolation, not measurement, in up to about "
        f"{min(1, target * people / size):.1%} of their searches. Audit on more people."
    )
    return Choice(threshold, None, (Finding("gallery-beyond-audit", "warning", message), *thresholds.caveats))


def _for_verification(thresholds: Thresholds, people: int, targets: str) -> Choice:
    message = "This search used the verification threshold, which was set for one comparison"
    if fmr := thresholds.target_fmr:
        message += (
            f": at FMR {fmr:g}, {people:,} people give about {fmr * people:,.3g} false matches a search"
        )
    remedy = f"The audit had people enough only for --fpir {targets}." if targets else _REMEDY
    warning = Finding("verification-threshold", "warning", f"{message}. {remedy}")
    return Choice(thresholds.verification, None, (warning, *thresholds.caveats))
