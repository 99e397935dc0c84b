"""A gallery's thresholds, from the JSON of an audit of the same pipeline."""

import hashlib
import re
from collections.abc import Iterator
from typing import Any, Literal

import msgspec

from evenface.gallery.mismatch import check_audited
from evenface.model.audit import Support
from evenface.model.errors import InputError
from evenface.model.estimates import Finding, Provenance
from evenface.model.gallery import Component, Pipeline, SearchThreshold, Thresholds
from evenface.model.identification import Identification


class _Point(msgspec.Struct):
    target_fmr: float | None
    threshold: float | None
    equivalent_cosine: float | None = None
    support: Support | None = None


class _System(msgspec.Struct):
    name: str
    metric: str
    distance: bool
    operating_points: list[_Point]
    identification: Identification | None = None


class _Audit(msgspec.Struct):
    """The part of `model.audit.Audit` that matters here."""

    format: Literal["evenface.audit"]
    version: Literal[1]
    headline: int
    systems: list[_System]
    findings: list[Finding]
    provenance: Provenance


def typed_thresholds(threshold: float) -> Thresholds:
    if not -1 <= threshold <= 1:
        raise InputError(f"the threshold {threshold} is not a cosine", "Give one from -1 to 1.")
    message = "The threshold was typed in, not taken from an audit, so its error rates are not known."
    return Thresholds(float(threshold), None, (), None, (Finding("threshold-unaudited", "warning", message),))


def audited_thresholds(
    content: bytes, file: object, pipeline: Pipeline, system: str | None, fmr: float | None
) -> Thresholds:
    try:
        audit = msgspec.json.decode(content, type=_Audit)
    except (ValueError, RecursionError) as error:
        remedy = "Give the audit.json that `evenface audit -o DIR` wrote."
        raise InputError(f"this is not an audit that is known here ({error})", remedy, file=file) from error
    chosen = _system(audit, system, file)
    check_audited(pipeline, _pipeline(audit.provenance, chosen.name, pipeline.dimension), file)
    point = _point(chosen, audit.headline, fmr, file)
    cosine = point.threshold if chosen.metric in ("cosine", "score") else point.equivalent_cosine
    if cosine is None or not -1 <= cosine <= 1 + 1e-9:
        remedy = "A gallery compares by cosine: audit the embeddings with --metric cosine, on enough people."
        raise InputError("the audit has no cosine threshold at this operating point", remedy, file=file)
    search = tuple(
        SearchThreshold(gallery.size, each.target_fpir, each.threshold)
        for gallery in (chosen.identification.galleries if chosen.identification else ())
        for each in gallery.operating_points
        if each.threshold is not None
    )
    caveats = tuple(_caveats(audit, chosen, point))
    return Thresholds(cosine, point.target_fmr, search, hashlib.sha256(content).hexdigest(), caveats)


def _system(audit: _Audit, name: str | None, file: object) -> _System:
    matching = [system for system in audit.systems if name in (None, system.name)]
    if len(matching) != 1:
        names = ", ".join(system.name for system in audit.systems)
        raise InputError("it is unclear which audited system is meant", f"Give --system: {names}.", file=file)
    return matching[0]


def _point(system: _System, headline: int, fmr: float | None, file: object) -> _Point:
    for index, point in enumerate(system.operating_points):
        if index == headline if fmr is None else point.target_fmr == fmr:
            return point
    targets = ", ".join(f"{point.target_fmr:g}" for point in system.operating_points if point.target_fmr)
    remedy = f"Audit again with that --fmr, or choose from: {targets or 'none'}."
    raise InputError(f"the audit has no operating point for FMR {fmr}", remedy, file=file)


def _pipeline(provenance: Provenance, system: str, unknown_dimension: int) -> Pipeline:
    """What was audited, as far as the audit says."""
    shapes = (
        re.search(r"\d × (\d+) ", file.read_as) for file in provenance.inputs if file.role == "embeddings"
    )
    dimensions = {int(shape[1]) for shape in shapes if shape}
    encoders: Any = provenance.options.get("encoders")
    encoder = encoders.get(system) if isinstance(encoders, dict) else None
    mitigation = next((file for file in provenance.inputs if file.role == "mitigation"), None)
    return Pipeline(
        dimension=dimensions.pop() if len(dimensions) == 1 else unknown_dimension,
        encoder=Component(system, encoder) if isinstance(encoder, str) else None,
        mitigation=Component(mitigation.name, f"sha256:{mitigation.sha256}") if mitigation else None,
    )


def _caveats(audit: _Audit, system: _System, point: _Point) -> Iterator[Finding]:
    if audit.provenance.simulated:
        yield Finding(
            "threshold-simulated", "warning", "The threshold comes from an audit of simulated data."
        )
    if any(finding.code == "fitted-people" for finding in audit.findings):
        message = "The threshold was set on people whom the mitigation was fitted on: others may match more."
        yield Finding("threshold-fitted-people", "warning", message)
    if system.metric == "score":
        message = (
            "The threshold comes from a table of scores: it holds only if they were this encoder's cosines."
        )
        yield Finding("threshold-from-scores", "warning", message)
    if point.support and not point.support.supported:
        message = f"The audit had too little data to set a threshold for FMR {point.target_fmr:g} reliably."
        yield Finding("threshold-unsupported", "warning", message)
