"""`audit`: whom does this system fail, and how sure are we?"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from evenface.auditing.audit_result import AuditResult
from evenface.auditing.baseline import Baseline, Changes
from evenface.auditing.gate import gate_of
from evenface.auditing.options import AuditOptions, audit_options, saved_audit
from evenface.auditing.rules import doubts, parse_rules
from evenface.auditing.systems import Auditor
from evenface.auditing.thresholds import thresholds_by_system
from evenface.checks.inputs import checked_reading
from evenface.checks.scores import at_chance
from evenface.core.arguments import inputs_in, made_from, verb
from evenface.core.data import EmbeddedFaces, Reading, ScoredPairs
from evenface.core.errors import InputError
from evenface.core.extras import require_extra, require_jax
from evenface.core.plain import plain
from evenface.core.progress import notice
from evenface.core.provenance import provenance
from evenface.metrics.counts import skin_tones
from evenface.metrics.criteria import DEFAULT_TARGETS, RULES, Criteria, Units
from evenface.metrics.system import differences, leading
from evenface.read.options import Codes, Names, PathLike, Roles, Source

Thresholds = float | str | Mapping[str, Any] | Sequence[Any] | None


@verb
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
    map: Roles = None,
    where: Names = None,
    person_from: str | None = None,
    bands: Names = None,
    roles: str | None = None,
    attempt: Names = None,
    no_score: Codes = None,
    encoding: str | None = None,
    fmr: float | Sequence[float] | None = None,
    threshold: Thresholds = None,
    certify: float | Sequence[float] | None = None,
    baseline: Source | None = None,
    adjust: Names = None,
    impostors: str | None = None,
    mitigation: Source | None = None,
    gate: Names = None,
    unscored: str | None = None,
    independent_pairs: bool | None = None,
    identification: bool | None = None,
    names: bool | None = None,
    photos: PathLike | None = None,
    rename: Roles = None,
    about: PathLike | None = None,
    verbose: bool | None = None,
    seed: int | None = None,
    config: PathLike | None = None,
    scheduler: str | None = None,
    device: str = "cpu",
    checkpoint: PathLike | None = None,
) -> AuditResult:
    """Measure error rates by group, with 95% intervals that take the person as the unit.

    The keywords are the command's flags. One that is None comes from `config`, or else has its default.

    Parameters
    ----------
    *inputs
        Tables of scored pairs, or embeddings with `faces`: paths, arrays or frames. Several are several
        systems.
    faces
        A table with a row for each embedding: `person`, and attributes.
    people
        A table of attributes, joined by person.
    pairs
        Lists of the pairs of embeddings to score, in place of all.
    templates
        IJB's list, which pools embeddings before they are scored.
    genuine
        A list of genuine scores, or several, in place of `inputs`.
    impostor
        The impostor scores for each `genuine`.
    group
        The attributes to group by, crossed.
    group_by_file
        Whether each table, or each list of pairs, is a group.
    score
        The score columns. Default: all.
    columns
        The columns of a file without a header.
    format
        The layout's name, where it is not to be told from the file.
    distance
        Whether a table's lower scores are more alike.
    metric
        cosine (default), euclidean or sqeuclidean.
    normalise
        Whether embeddings are scaled to unit length before a distance.
    drop_repeats
        Leave out self-pairs and repeated pairs.
    max_faces
        Keep at most this many faces a person.
    map
        Which column has which role, such as `{"label": "truth"}` or "label=truth".
    where
        Keep only the rows that meet these, such as "site=north" or "label!=spoof".
    person_from
        A regular expression, whose first group finds the person in a face's name.
    bands
        Cuts a number or a time into groups, such as "age=30,60" or "time=month".
    roles
        The column that says which faces are a `reference` and which a `probe`. Only those meet.
    attempt
        The columns that describe an attempt, such as its camera, and not a person.
    no_score
        Scores that stand for a failed comparison, such as -1; or "none" if there are none.
    encoding
        The text files' encoding. Default: whichever fits of UTF-8, UTF-16, UTF-32 and Windows-1252.
    fmr
        Target FMRs. With no `threshold` or `certify` either: 0.3, 0.1, 0.01, 0.001, 0.0001.
    threshold
        Deployed thresholds, in the input's units. One system's own is "v2=71", or `{"v1": 0.6, "v2": 71}`.
    certify
        Also find the loosest threshold at which every group's FMR is shown to be at most this.
    baseline
        What the others are judged against: a system's name, a saved audit.json, or the result of an audit.
    adjust
        A covariate, such as the camera, over which each group's rates are also standardised.
    impostors
        "within" (default) counts impostor pairs inside a group only, and "all" every one.
    mitigation
        Audit after this mitigation: its file, the result of `fit`, or a `Debiaser`.
    gate
        Rules to show, such as "fmr_max_min<=1.5" or "nist-800-63a". A failure is in the result, not raised.
    unscored
        "apart" takes a pair with no score as no trial, and "non-match" as rejected. By default the rates
        take it as no trial, and a rule must hold both ways.
    independent_pairs
        Declares that no two pairs share a person, where the input names none. Gates are cautious otherwise.
    identification
        Also measure search: FPIR, FNIR and rank-1 by gallery size.
    names
        Name the people and faces of the worst errors.
    photos
        Show the worst errors' photos, from this folder.
    rename
        What pages and the terminal call groups, such as `{"AF": "Asian women"}`. JSON keys stay.
    about
        A TOML file of what only you know of the system and the test, for the statement.
    verbose
        Whether the command prints everything, and not only the answer.
    seed
        For everything that is drawn at random. Default: 0.
    config
        A TOML file of these options, as `save` writes it.
    scheduler
        The address of a Dask cluster to score all pairs on.
    device
        "cpu" or "gpu", for all pairs.
    checkpoint
        A folder in which scoring all pairs saves its progress.

    Returns
    -------
    AuditResult

    Raises
    ------
    InputError
        If an input cannot be used, or options contradict each other.

    Examples
    --------
    >>> result = evenface.audit("out/inputs/scores.csv", fmr=0.01, gate="fmr_max_min<=2")
    """
    options = audit_options(locals() | {"inputs": inputs or None}, config)
    chosen = bool(options.fmr or options.threshold or options.certify)
    rules = parse_rules(options.gate, has_point=chosen, has_baseline=options.baseline is not None)
    _check_early(options, device)
    AuditResult._check_wording(options)
    reading = checked_reading(options.inputs, options)
    AuditResult._check_groups(options, reading)
    groups = _groups_by_system(reading, options)
    thresholds = thresholds_by_system(options.threshold, list(groups))
    criteria = Criteria(
        targets=options.fmr if chosen else DEFAULT_TARGETS,
        thresholds=next(iter(thresholds.values())),
        impostors=options.impostors,
        systems=sum(len(part.systems) for part in reading.parts),
        seed=options.seed,
        name_people=options.names,
        name_faces=options.names or options.photos is not None,
        chosen=chosen,
        unscored=options.unscored,
        independent_pairs=options.independent_pairs,
        certify=options.certify,
        covariate="/".join(options.adjust) or None,
    )
    against = None if options.baseline is None else Baseline.of(options.baseline, list(groups))
    if against is not None:
        against.check(groups, criteria, rules)
        if against.saved is not None and isinstance(options.baseline, str):
            options = replace(options, baseline=Path(options.baseline))
    first, settings = reading.parts[0], plain(options.settings())
    if (scheduler or device != "cpu") and first.pairs is not None:
        notice("These pairs are listed, so they are measured here: --scheduler and --device serve all pairs.")
    if isinstance(first, EmbeddedFaces):
        from evenface.auditing.embeddings import audit_embedded
        from evenface.auditing.execution import prepare_scoring
        from evenface.photos.embedded import encoder_of

        reading, scoring = prepare_scoring(reading, first, options, scheduler, device, checkpoint)
        parts = [
            audit_embedded(first, Auditor(criteria, rules, _veto(reading, criteria), thresholds), scoring)
        ]
        # A gallery that takes its threshold from this audit refuses another encoder's faces.
        encoders = zip(first.systems, [encoder_of(each) for each in options.inputs], strict=False)
        if known := {system.name: encoder.fingerprint for system, encoder in encoders if encoder}:
            settings["encoders"] = known
    else:
        _refuse_for_scores(options)
        units = Units(
            options.metric if options.metric != "cosine" else "distance" if options.distance else "score"
        )
        auditor = Auditor(criteria, rules, _veto(reading, criteria), thresholds)
        tables = [part for part in reading.parts if isinstance(part, ScoredPairs)]
        parts = [auditor.audit_listed(part, [units] * len(part.systems)) for part in tables]
    measured = [each for part in parts for each in part]
    if against is None:
        changes = Changes(tuple(each for part in parts for each in differences(part, part[0])))
    else:
        changes, settings["baseline"] = against.changes(measured, criteria, rules), against.name
    checks = [*(check for each in measured for check in each.checks), *changes.checks]
    files = (*reading.files, against.file) if against and against.file else reading.files
    findings = [
        *reading.findings,
        *doubts(rules),
        *(finding for each in measured for finding in each.findings),
        *changes.findings,
    ]
    result = AuditResult(
        attribute=reading.attribute,
        impostors=criteria.impostors,
        headline=leading(measured[0].system.operating_points, criteria.chosen),
        systems=tuple(each.system for each in measured),
        differences=changes.differences,
        gate=gate_of(checks) if rules else None,
        skin_tones=skin_tones(first.faces) if isinstance(first, EmbeddedFaces) else None,
        findings=tuple(dict.fromkeys(findings)),
        provenance=provenance(files, settings, options.seed, RULES),
        _options=options,
    )
    return made_from(
        result,
        inputs_in(
            vars(options) | {"baseline": against and against.saved and saved_audit(options.baseline)[0]}
        ),
    )


def _groups_by_system(reading: Reading, options: AuditOptions) -> dict[str, Sequence[str]]:
    groups: dict[str, Sequence[str]] = {}
    for part in reading.parts:
        described = part.faces if isinstance(part, EmbeddedFaces) else part.pairs
        if options.adjust and (described.group is None or described.stratum is None):
            raise InputError("--adjust compares groups, and there are none", "Name them with --group.")
        groups |= {system.name: described.group.names if described.group else () for system in part.systems}
    return groups


def _check_early(options: AuditOptions, device: str) -> None:
    if options.identification and options.roles is not None:
        raise InputError("--identification draws its own galleries, so it takes no --roles", "Audit twice.")
    if device not in ("cpu", "gpu"):
        raise InputError(f"there is no device {device!r}", "Choose from: cpu, gpu.")
    if device == "gpu":
        require_jax("--device gpu", "Leave out --device")
    if options.photos is not None:
        require_extra("photos")
        if not Path(options.photos).is_dir():
            raise InputError(
                "this is no folder", "Give the one that the faces' ids start in.", file=options.photos
            )


def _veto(reading: Reading, criteria: Criteria) -> str | None:
    """Findings do not say which of several systems they are about; the gate also judges each for itself."""
    if criteria.systems == 1 and at_chance(reading.findings):
        return "the system hardly tells genuine from impostor pairs: see the findings"
    doubted = {finding.code for finding in reading.findings if finding.severity == "warning"}
    if "failure-code" in doubted:
        return "a score may stand for a failed comparison: see the findings, and say so with --no-score"
    if "label-is-decision" in doubted:
        return "the label may be the system's own decision: name the truth with --map label=COLUMN"
    if any(finding.code == "fitted-people" for finding in reading.findings):
        return "the mitigation was fitted on some of these people: judge it on others"
    return None


def _refuse_for_scores(options: AuditOptions) -> None:
    for flag in ("mitigation", "identification", "normalise"):
        if getattr(options, flag) not in (None, False):
            raise InputError(
                f"--{flag} needs embeddings, and this input has only scores", "Give embeddings with --faces."
            )
