"""Whom does this system fail, and how sure are we?"""

import os
from collections.abc import Sequence
from pathlib import Path

from evenface.api.audit_options import AuditOptions, audit_options
from evenface.api.audit_result import AuditResult
from evenface.api.inputs import Names, checked_reading
from evenface.measure.counts import skin_tones
from evenface.measure.gate import gate_of, parse_rules
from evenface.measure.plan import DEFAULT_TARGETS, RULES, Plan, Units
from evenface.measure.support import headline
from evenface.measure.system import differences, measure_listed
from evenface.model.data import EmbeddedFaces, ScoredPairs
from evenface.model.errors import InputError
from evenface.model.options import Source
from evenface.model.plain import plain
from evenface.runtime.extras import require_extra
from evenface.runtime.progress import notice
from evenface.runtime.provenance import provenance

PathLike = str | os.PathLike[str]
_READING = (
    "faces", "pairs", "people", "templates", "genuine", "impostor", "group", "score", "columns", "format",
    "group_by_file", "distance", "metric", "drop_repeats", "max_faces", "seed",
)  # fmt: skip


def audit(
    *inputs: Source,
    faces: Source | None = None,
    pairs: Source | None = None,
    people: Source | None = None,
    templates: Source | None = None,
    genuine: Source | None = None,
    impostor: Source | None = None,
    group: Names = None,
    score: Names = None,
    columns: Names = None,
    format: str | None = None,
    group_by_file: bool | None = None,
    distance: bool | None = None,
    metric: str | None = None,
    normalise: bool | None = None,
    drop_repeats: bool | None = None,
    max_faces: int | None = None,
    fmr: float | Sequence[float] | None = None,
    threshold: float | Sequence[float] | None = None,
    impostors: str | None = None,
    mitigation: Source | None = None,
    gate: Names = None,
    identification: bool | None = None,
    names: bool | None = None,
    photos: PathLike | None = None,
    seed: int | None = None,
    config: PathLike | None = None,
    scheduler: str | None = None,
    device: str = "cpu",
    checkpoint: PathLike | None = None,
) -> AuditResult:
    """Error rates by group, with 95% intervals that take the person as the unit.

    `inputs` are tables of scored pairs, or embeddings with `faces`: paths, arrays or frames. The keywords
    are the command's flags. One that is None comes from the TOML file `config`, or else has its default.
    """
    given = {name: value for name, value in locals().items() if name in AuditOptions.__dataclass_fields__}
    options = audit_options(given | {"inputs": inputs or None}, config)
    rules = parse_rules(options.gate, has_point=bool(options.fmr or options.threshold))
    _check_early(options, device)
    reading = checked_reading(options.inputs, **{name: getattr(options, name) for name in _READING})
    plan = Plan(
        targets=options.fmr if options.fmr or options.threshold else DEFAULT_TARGETS,
        thresholds=options.threshold,
        impostors=options.impostors,
        systems=sum(len(part.systems) for part in reading.parts),
        seed=options.seed,
        name_people=options.names,
        name_faces=options.names or options.photos is not None,
    )
    first, settings = reading.parts[0], plain(options.settings())
    if (scheduler or device != "cpu") and first.pairs is not None:
        notice("These pairs are listed, so they are measured here: --scheduler and --device serve all pairs.")
    if isinstance(first, EmbeddedFaces):
        from evenface.api.audit_embeddings import measure_embedded
        from evenface.api.audit_scoring import prepare_scoring
        from evenface.api.embedded import encoder_of

        reading, scoring = prepare_scoring(reading, first, options, scheduler, device, checkpoint)
        parts = [measure_embedded(first, plan, rules, scoring)]
        # A gallery that takes its threshold from this audit refuses another encoder's faces.
        encoders = zip(first.systems, map(encoder_of, options.inputs), strict=False)
        if known := {system.name: encoder.fingerprint for system, encoder in encoders if encoder}:
            settings["encoders"] = known
    else:
        _refuse_for_scores(options)
        units = Units(
            options.metric if options.metric != "cosine" else "distance" if options.distance else "score"
        )
        tables = [part for part in reading.parts if isinstance(part, ScoredPairs)]
        parts = [measure_listed(part, plan, [units] * len(part.systems), rules) for part in tables]
    measured = [each for part in parts for each in part]
    findings = [*reading.findings, *(finding for each in measured for finding in each.findings)]
    return AuditResult(
        attribute=reading.attribute,
        impostors=plan.impostors,
        headline=headline(measured[0].system.operating_points, plan.chosen),
        systems=tuple(each.system for each in measured),
        differences=tuple(each for part in parts for each in differences(part)),
        gate=gate_of([check for each in measured for check in each.checks]) if rules else None,
        skin_tones=skin_tones(first.faces) if isinstance(first, EmbeddedFaces) else None,
        findings=tuple(dict.fromkeys(findings)),
        provenance=provenance(reading.files, settings, options.seed, RULES),
        _options=options,
    )


def _check_early(options: AuditOptions, device: str) -> None:
    if device not in ("cpu", "gpu"):
        raise InputError(f"there is no device {device!r}", "Choose from: cpu, gpu.")
    if options.photos is not None:
        require_extra("photos")
        if not Path(options.photos).is_dir():
            raise InputError(
                "this is no folder", "Give the one that the faces' ids start in.", file=options.photos
            )


def _refuse_for_scores(options: AuditOptions) -> None:
    for flag in ("mitigation", "identification", "normalise"):
        if getattr(options, flag) not in (None, False):
            raise InputError(
                f"--{flag} needs embeddings, and this input has only scores", "Give embeddings with --faces."
            )
