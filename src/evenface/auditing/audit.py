"""`audit`: whom does this system fail, and how sure are we?"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from evenface.auditing.about import read_about
from evenface.auditing.account import left_out
from evenface.auditing.audit_result import AuditResult
from evenface.auditing.baseline import Baseline, Changes, beside_unmitigated
from evenface.auditing.gate import gate_of
from evenface.auditing.loose_thresholds import loose_thresholds, without_passes_at
from evenface.auditing.policy import in_transactions, policy_of
from evenface.auditing.reading import counted_reading
from evenface.auditing.rules import SEARCHES, Rule, doubts, parse_rules
from evenface.auditing.suspects import Suspects
from evenface.auditing.systems import AuditedSystem, Auditor
from evenface.auditing.thresholds import thresholds_by_system
from evenface.auditing.unlimited_rises import unlimited_rises
from evenface.auditing.vetoes import ONE_TRY, in_findings, warned_of_chance
from evenface.checks.piled_scores import doubted_scores
from evenface.core.data import EmbeddedFaces, Reading, ScoredPairs
from evenface.core.errors import InputError
from evenface.core.extras import require_extra, require_jax
from evenface.core.progress import notice
from evenface.core.provenance import provenance
from evenface.metrics.conventions import RULES, Units
from evenface.metrics.counts import skin_tones
from evenface.metrics.system import differences, leading
from evenface.options.auditing import AuditOptions
from evenface.options.config import to_rerun
from evenface.options.types import PathLike
from evenface.render.names import check_renames, group_names


def audit(options: AuditOptions) -> AuditResult:
    """Does the work of `evenface.audit`."""
    # Whatever can be refused is refused before the input is read, or else before any pair is scored.
    rules = parse_rules(options.gate, has_point=options.has_points, has_baseline=options.baseline is not None)
    _check_options(options, rules)
    about = read_about(options.about)
    as_read = counted_reading(options)
    paired = beside_unmitigated(as_read, options)
    reading = paired or as_read
    groups, policy = _groups_by_system(reading, options), policy_of(reading, options)
    every_group = [group for own in groups.values() for group in own]
    names = group_names(every_group, options.rename, reading.attribute, reading.files)
    thresholds = thresholds_by_system(options.threshold, list(groups))
    baseline = None if options.baseline is None else Baseline.of(options.baseline, list(groups))
    if baseline is not None:
        baseline.check_policy(policy)
        baseline.check(groups, thresholds, options, rules)
        if baseline.saved is not None and isinstance(options.baseline, str):
            options = replace(options, baseline=Path(options.baseline))  # text would be a system's name
    rerun = to_rerun(options)
    photos = None if options.photos is None else Path(options.photos).absolute()

    first, recorded = reading.parts[0], options.recorded(reading.files)
    if (options.scheduler or options.device != "cpu") and (first.pairs is not None or options.has_policy):
        notice("These pairs are listed, so they are measured here: --scheduler and --device serve all pairs.")
    auditor = Auditor(options, rules, thresholds=thresholds, suspects=suspects_of(reading, options, baseline))
    if isinstance(first, EmbeddedFaces):
        audit_all = _audit_with_and_without if paired else _audit_embeddings
        reading, parts = audit_all(as_read, first, auditor)
        recorded |= _photo_pipelines(first, options)
    else:
        parts = _audit_tables(reading, auditor)
    audited = [system for part in parts for system in part]

    files = reading.files
    if baseline is None:
        changes = Changes(tuple(each for part in parts for each in differences(part, part[0])))
    else:
        changes = baseline.changes(audited, options, rules, recorded)
        recorded["baseline"] = baseline.name
        if baseline.file is not None:
            files = (*files, baseline.file)
    loose = loose_thresholds([each.system for each in audited], rules)
    checks = without_passes_at(loose, [*(one for each in audited for one in each.checks), *changes.checks])
    compared = changes.differences if baseline else ()
    findings = [
        *reading.findings,
        *doubts(rules),
        *loose,
        *(finding for each in compared for finding in unlimited_rises(each, rules, changes.findings)),
        *(finding for each in audited for finding in each.findings),
        *changes.findings,
    ]
    result = AuditResult(
        attribute=reading.attribute,
        impostors=options.impostors,
        policy=policy,
        headline=leading(audited[0].system.operating_points, options.has_points),
        systems=tuple(each.system for each in audited),
        differences=changes.differences,
        gate=gate_of(checks) if rules else None,
        skin_tones=skin_tones(first.faces) if isinstance(first, EmbeddedFaces) else None,
        left_out=tuple(left_out(dict.fromkeys(findings))),
        findings=tuple(dict.fromkeys(findings)),
        provenance=provenance(files, recorded, options.seed, RULES),
        group_names=names,
        about=about,
        _rerun=rerun,
        _photos=photos,
    )
    return in_transactions(result) if options.has_policy or options.transaction else result


def audit_one_system(reading: Reading, options: AuditOptions) -> tuple[Reading, AuditedSystem]:
    """Measures and judges the one system of an input that was read already, and keeps its genuine pairs.

    The reading comes back with any mitigation's file and findings.
    """
    rules, (part,) = parse_rules(options.gate, has_point=True), reading.parts
    auditor = Auditor(options, rules, suspects=suspects_of(reading, options, None), keeps_genuine=True)
    if isinstance(part, EmbeddedFaces):
        reading, parts = _audit_embeddings(reading, part, auditor)
    else:
        parts = _audit_tables(reading, auditor)
    return reading, parts[0][0]


def suspects_of(reading: Reading, options: AuditOptions, baseline: Baseline | None) -> dict[str, Suspects]:
    """Gathers, for each system, what the checks and the baseline hold against some of its pairs."""
    repeats = any(finding.kind.endswith("_pairs_kept") for finding in reading.findings)
    sign = -1 if options.distance else 1
    return {
        system.name: Suspects(
            failures=tuple(sign * score for score in doubted_scores(reading.findings, system.name)),
            repeats=repeats,
            at_chance=warned_of_chance(reading.findings, system.name),
            baseline=None
            if baseline is None or options.different_rows
            else baseline.genuine_counts(system.name, reading),
        )
        for part in reading.parts
        for system in part.systems
    }


def _check_options(options: AuditOptions, rules: Sequence[Rule]) -> None:
    """Refuses what is wrong whatever the input holds."""
    if not options.identification and any(rule.figure in SEARCHES for rule in rules):
        problem = "a rule on FPIR needs searches to be measured"
        raise InputError(problem, "Add --identification.", code="rule-needs-searches")._suggesting(
            "--identification"
        )
    if options.different_rows and options.baseline is None:
        raise InputError(
            "--different-rows describes a baseline", "Name one with --baseline.", code="options-conflict"
        )
    if options.identification and options.roles is not None:
        raise InputError(
            "--identification draws its own galleries, so it takes no --roles",
            "Audit twice.",
            code="options-conflict",
        )
    if options.device == "gpu":
        require_jax("--device gpu", "Leave out --device")
    check_photos(options.photos)
    check_renames(options.rename)


def check_photos(folder: PathLike | None) -> None:
    """Refuses a --photos that no photo could be shown from."""
    if folder is not None:
        require_extra("photos")
        if not Path(folder).is_dir():
            raise InputError("this is no folder", "Give the one that the faces' ids start in.", file=folder)


def _groups_by_system(reading: Reading, options: AuditOptions) -> dict[str, Sequence[str]]:
    """Lists each system's groups. Systems from different tables may have different ones."""
    groups: dict[str, Sequence[str]] = {}
    for part in reading.parts:
        rows = part.faces if isinstance(part, EmbeddedFaces) else part.pairs
        if options.adjust and (rows.group is None or rows.stratum is None):
            raise InputError(
                "--adjust compares groups, and there are none", "Name them with --group.", code="no-groups"
            )
        groups |= {system.name: rows.group.names if rows.group else () for system in part.systems}
    return groups


def _audit_tables(reading: Reading, auditor: Auditor) -> list[list[AuditedSystem]]:
    """Audits the systems of each table of scored pairs."""
    options = auditor.options
    for flag in ("mitigation", "identification", "normalise"):
        if getattr(options, flag) not in (None, False):
            raise InputError(
                f"--{flag} needs embeddings, and this input has only scores",
                "Give embeddings with --faces.",
                code="needs-embeddings",
                option=flag,
            )
    if options.metric != "cosine":
        units = Units(options.metric)
    else:
        units = Units("distance" if options.distance else "score")
    one_try = any(finding.code == ONE_TRY.cause for finding in reading.findings)
    veto = in_findings(reading.findings, auditor.systems)
    auditor = replace(auditor, veto=veto, fmr_veto=ONE_TRY if one_try else None)
    tables = [part for part in reading.parts if isinstance(part, ScoredPairs)]
    return [auditor.audit_listed(table, [units] * len(table.systems)) for table in tables]


def _audit_embeddings(
    reading: Reading, part: EmbeddedFaces, auditor: Auditor
) -> tuple[Reading, list[list[AuditedSystem]]]:
    """Scores and audits embeddings. The reading comes back with any mitigation's file and findings."""
    from evenface.auditing.embeddings import audit_embedded
    from evenface.auditing.execution import prepare_scoring
    from evenface.auditing.transactions import about_faces_only

    (as_read,) = reading.parts  # whose system has the input's name, for an error about its encoder
    assert isinstance(as_read, EmbeddedFaces)
    reading, scoring = prepare_scoring(reading, as_read, auditor.options)
    if auditor.options.has_policy:
        reading = replace(reading, findings=about_faces_only(reading.findings))
    by_group = scoring.mitigation is not None and scoring.mitigation.needs_groups
    auditor = replace(auditor, veto=in_findings(reading.findings, auditor.systems), group_thresholds=by_group)
    return reading, [audit_embedded(part, auditor, scoring)]


def _audit_with_and_without(
    reading: Reading, part: EmbeddedFaces, auditor: Auditor
) -> tuple[Reading, list[list[AuditedSystem]]]:
    """Audits one input's two systems. Only the first gets the mitigation, and what that holds against it."""
    first, second = (replace(part, systems=(system,)) for system in part.systems)
    with_mitigation, [[mitigated]] = _audit_embeddings(reading, first, auditor)
    without = replace(auditor, options=replace(auditor.options, mitigation=None))
    _, [[plain]] = _audit_embeddings(reading, second, without)
    return with_mitigation, [[mitigated, replace(plain, system=replace(plain.system, unmitigated=True))]]


def _photo_pipelines(part: EmbeddedFaces, options: AuditOptions) -> dict[str, dict[str, str | None]]:
    """Gives each system's detector, and its encoder's name and fingerprint, where `embed` recorded them.

    It also gives the marks that `apply` left. A gallery that takes its threshold from this audit reads photos
    in the same way, and refuses vectors that were made in any other.
    """
    from evenface.photos.embedded import encoder_of, record_of

    # With `--baseline none`, one input is behind both systems.
    inputs = options.inputs * len(part.systems) if len(options.inputs) == 1 else options.inputs
    recorded: dict[str, dict[str, str | None]] = {}
    for system, source in zip(part.systems, inputs, strict=False):
        if system.marks:
            recorded.setdefault("mapped_by", {})[system.name] = system.mapped_by
        if (record := record_of(source)) and (encoder := encoder_of(source)):
            recorded.setdefault("detectors", {})[system.name] = record.detector
            recorded.setdefault("encoder_names", {})[system.name] = encoder.name
            recorded.setdefault("encoders", {})[system.name] = encoder.fingerprint
    return recorded
