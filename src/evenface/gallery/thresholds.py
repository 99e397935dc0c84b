"""A gallery's thresholds: typed in, or taken from an audit of the same pipeline that passed."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from evenface.auditing.result import Audit
from evenface.auditing.suspects import ONE_PHOTO
from evenface.auditing.vetoes import of_report
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.policy import Policy
from evenface.core.provenance import Component
from evenface.core.saved import as_result, saved_fields
from evenface.core.terms import terms_for
from evenface.core.words import exact_percent, listing
from evenface.findings import gallery as found
from evenface.findings.wording import of_transactions
from evenface.gallery.settings import Pipeline, SearchThreshold, Thresholds, check_audited
from evenface.metrics.results import OperatingPoint, System
from evenface.options.types import Source, is_path
from evenface.read.sources import File
from evenface.render.result import Result

_ROUNDING = 1e-9  # a threshold that refuses a cosine of 1 lies just above it
_COPY_COSINE = 0.99  # where the threshold is an adjusted score, and so says nothing of strangers' cosines
_MOST_UNCHOSEN_FMR = 0.1  # a threshold that accepts more impostors, with no such target, is likelier a slip
_BEFORE_MARKS = "0.1.0"  # the release whose audits do not say whether `apply` had mapped the vectors
_GIVE_AN_AUDIT = "Give the audit.json that `evenface audit -o DIR` wrote."


@dataclass(frozen=True)
class SavedAudit:
    """An audit, the hash of its JSON, and what errors call it."""

    audit: Audit
    sha256: str
    file: object


def read_audit(source: Source) -> SavedAudit:
    """Reads `--audit`: a result, its JSON, or the folder that holds that."""
    file: object
    if isinstance(source, Result):
        content, file = f"{source.to_json()}\n".encode(), "the audit"
    elif is_path(source):
        path = Path(source) / "audit.json" if os.path.isdir(source) else source  # noqa: PTH112 (never raises)
        content, file = File(path).content(), path
    else:
        raise InputError(f"this {type(source).__name__} is not an audit", _GIVE_AN_AUDIT, code="not-an-audit")
    saved = saved_fields(content, file)
    if saved["format"] != Audit.format:
        problem = f"this is not an audit: its format is {saved['format']!r}"
        raise InputError(problem, _GIVE_AN_AUDIT, file=file, code="not-an-audit")
    return SavedAudit(as_result(saved, Audit, file), hashlib.sha256(content).hexdigest(), file)


def typed_thresholds(threshold: float, replaced: Thresholds | None = None) -> Thresholds:
    """Takes a cosine that the user gave in place of an audit.

    It keeps the policy of the thresholds that it replaces, so that scores stay on the scale that they know.
    """
    if not -1 <= threshold <= 1:
        problem = f"the threshold {threshold} is not a cosine"
        raise InputError(problem, "Give one from -1 to 1.", code="not-a-cosine")
    return Thresholds(
        verification=threshold,
        target_fmr=None,
        search=(),
        audit_sha256=None,
        caveats=(found.threshold_typed_in(),),
        policy=replaced.policy if replaced else None,
        copy_cosine=replaced.copy_cosine if replaced else None,
    )


def audited_thresholds(
    saved: SavedAudit,
    pipeline: Pipeline,
    system_name: str | None,
    fmr: float | None,
    fnmr: float | None = None,
) -> Thresholds:
    """Takes the thresholds of one system and operating point, if the audit was of the gallery's pipeline."""
    audit, file = saved.audit, saved.file
    system = _system(audit, system_name, file)
    check_audited(pipeline, audited_pipeline(saved, system_name, pipeline.dimension), file)
    _check_passed(audit, file)
    if fmr is None:
        _check_chosen(audit, system, file)
    point = (
        _operating_point(system, audit.headline, fmr, file) if fnmr is None else _at_fnmr(system, fnmr, file)
    )
    if point.threshold is None and point.target_fnmr is not None:
        target = f"{terms_for(point.transactions).fnmr} {exact_percent(point.target_fnmr)}"
        problem = f"the audit found no threshold that reaches {target}"
        raise InputError(problem, "Audit with a higher --fnmr.", file=file, code="fnmr-not-reached")
    cosine = point.threshold if system.metric in ("cosine", "score") else point.equivalent_cosine
    if cosine is None or not -1 <= cosine <= 1 + _ROUNDING:
        raise InputError(
            "the audit has no cosine threshold at this operating point",
            "A gallery compares by cosine: audit the embeddings with --metric cosine, on enough people.",
            file=file,
            code="not-a-cosine",
        )
    _check_sound(system, point, file)
    policy = _policy(audit, file)
    # Strangers' mean cosine is below any useful threshold, so no photo that the audit kept is a copy here.
    copy_cosine = _COPY_COSINE if system.metric in ("score", "distance") else 1 - ONE_PHOTO * (1 - cosine)
    return Thresholds(
        verification=cosine,
        target_fmr=point.certified_fmr or point.target_fmr,
        search=tuple(_search_thresholds(system)),
        audit_sha256=saved.sha256,
        caveats=tuple(_caveats(audit, point)),
        policy=policy,
        copy_cosine=copy_cosine if policy else None,
        fmr_high=point.overall.fmr.high,
        group_fmr_high=_worst_group_fmr(point),
    )


def _worst_group_fmr(point: OperatingPoint) -> float:
    """Gives the highest upper limit of a group's FMR, since a gallery's people may all be of that group."""
    rates = [each.fmr for each in point.groups.values()]
    rates += [row[group] for group, row in point.fmr_matrix.items() if group in row]
    return max((rate.high for rate in rates if rate.high is not None), default=0.0)


def _policy(audit: Audit, file: object) -> Policy | None:
    """Gives the policy to enforce, or None for single comparisons. Refuses a log that cannot be followed."""
    policy = audit.policy
    if policy.tries == 1 and policy.enrolled in (1, None):
        return None
    if _is_of_embeddings(audit):
        return policy
    if policy.enrolled != 1:
        raise InputError(
            f"this audit is of a log with {policy.in_words()}. A log does not say how each person's photos "
            "were combined, so its threshold may let more impostors into a gallery",
            "Audit embeddings with --enrolled and --tries. If the log's people each enrolled one photo, "
            "audit it with --enrolled 1.",
            file=file,
            code="template-unknown",
            enrolled=policy.enrolled,
        )
    if any(finding.code == "strangers-had-one-try" for finding in audit.findings):
        raise InputError(
            f"no impostor in this audit's log had a second try, and the gallery would allow {policy.tries}",
            "Audit a log in which impostors have that many tries, or the same log without --transaction.",
            file=file,
            code="strangers-had-one-try",
            tries=policy.tries,
        )
    return policy


def _is_of_embeddings(audit: Audit) -> bool:
    return any(file.role == "embeddings" for file in audit.provenance.inputs)


def _system(audit: Audit, name: str | None, file: object) -> System:
    """Finds the system of this name, or else the audit's only one besides an unmitigated baseline."""
    matching = [each for each in audit.systems if (each.name == name if name else not each.unmitigated)]
    if len(matching) != 1:
        names = ", ".join(system.name for system in audit.systems)
        problem = "it is unclear which audited system is meant"
        raise InputError(problem, f"Give --system: {names}.", file=file, code="which-system")
    return matching[0]


def _check_passed(audit: Audit, file: object) -> None:
    """Refuses an audit that exited 3: it could not certify a threshold, or its gate did not pass."""
    for point in (point for system in audit.systems for point in system.operating_points):
        if point.certificate is not None and not point.certificate.shown:
            rate = terms_for(point.transactions).fmr
            raise InputError(
                f"no threshold was certified for {rate} {point.certified_fmr:g}: {point.certificate.reason}",
                f"Audit on more people, or certify a higher {rate}.",
                file=file,
                code="not-certified",
            )
    if audit.gate is not None and audit.gate.outcome != "pass":
        rules = list(dict.fromkeys(check.rule for check in audit.gate.checks if check.outcome != "pass"))
        how = "failed" if audit.gate.outcome == "fail" else "lacked the evidence to pass"
        raise InputError(
            f"this audit's gate {how}: {listing(rules)}",
            "Give an audit whose gate passed. This one's report says what stands in the way.",
            file=file,
            code="gate-not-passed",
            outcome=audit.gate.outcome,
            rules=rules,
        )


def _check_sound(system: System, point: OperatingPoint, file: object) -> None:
    """Refuses a threshold that the audit shows to be a mistake, though no gate was there to say so."""
    if veto := of_report(system, point):
        remedy = "Fix the problems in the audit's warnings, and audit again."
        raise InputError(f"in this audit, {veto.reason}", remedy, file=file, code=veto.cause)
    fmr = point.overall.fmr.value or 0
    if point.target_fmr is None and point.certified_fmr is None and fmr > _MOST_UNCHOSEN_FMR:
        raise InputError(
            f"at this audit's threshold, {fmr:.0%} of impostors are accepted",
            "Audit a stricter threshold. If you mean to accept so many, audit with that --fmr.",
            file=file,
            code="threshold-too-loose",
            fmr=fmr,
        )


def _check_chosen(audit: Audit, system: System, file: object) -> None:
    """Refuses to pick among the default targets, which are there to show a range and reach FMR 30%."""
    if not any(audit.provenance.options.get(name) for name in ("fmr", "fnmr", "threshold", "certify")):
        targets = _targets(system)
        raise InputError(
            "this audit was run without a chosen target, so it is unclear which of its thresholds to use",
            f"Give --fmr, with the share of impostors that you can accept: {_choices(targets)}.",
            file=file,
            code="target-not-chosen",
            targets=targets,
        )


def _operating_point(system: System, headline: int, fmr: float | None, file: object) -> OperatingPoint:
    """Finds the point for `fmr`, or else the one that the audit leads with. A certified one comes first."""
    points = system.operating_points
    for point in points:
        if point.certificate and fmr in (None, point.certified_fmr):
            return point
    for index, point in enumerate(points):
        wanted = index == headline if fmr is None else point.target_fmr == fmr
        if wanted:
            return point
    targets = _targets(system)
    raise InputError(
        f"the audit has no threshold for --fmr {fmr}",
        f"Audit again with that --fmr, or choose from: {_choices(targets) or 'none'}.",
        file=file,
        code="target-not-audited",
        targets=targets,
    )


def _at_fnmr(system: System, fnmr: float, file: object) -> OperatingPoint:
    """Finds the point that was fitted to a target FNMR."""
    points = {point.target_fnmr: point for point in system.operating_points if point.target_fnmr}
    if fnmr not in points:
        raise InputError(
            f"the audit has no threshold for --fnmr {fnmr}",
            f"Audit again with that --fnmr, or choose from: {_choices(points) or 'none'}.",
            file=file,
            code="target-not-audited",
            targets=list(points),
        )
    return points[fnmr]


def _targets(system: System) -> list[float]:
    return [
        target for point in system.operating_points if (target := point.target_fmr or point.certified_fmr)
    ]


def _choices(targets: Iterable[float]) -> str:
    return ", ".join(f"{target:g}" for target in targets)


def audited_pipeline(saved: SavedAudit, system_name: str | None, gallery_dimension: int = 0) -> Pipeline:
    """Describes what was audited, as far as the audit says.

    An audit of scores, or of embeddings of several sizes, has no one dimension, and gets the gallery's.
    """
    provenance, system = saved.audit.provenance, _system(saved.audit, system_name, saved.file)

    def recorded(key: str) -> str | None:
        by_system = provenance.options.get(key)
        value = by_system.get(system.name) if isinstance(by_system, dict) else None
        return value if isinstance(value, str) else None

    shapes = (file.note("vectors") for file in provenance.inputs if file.role == "embeddings")
    dimensions = {shape["dimension"] for shape in shapes if shape}
    encoder = recorded("encoders")
    sees_marks = _is_of_embeddings(saved.audit) and provenance.versions.get("evenface") != _BEFORE_MARKS
    files = () if system.unmitigated else provenance.inputs
    mitigation = next((file for file in files if file.role == "mitigation"), None)
    return Pipeline(
        dimension=dimensions.pop() if len(dimensions) == 1 else gallery_dimension,
        encoder=Component(recorded("encoder_names") or system.name, encoder) if encoder else None,
        mitigation=Component(mitigation.name, f"sha256:{mitigation.sha256}") if mitigation else None,
        detector=recorded("detectors"),
        mapped_by=(recorded("mapped_by") or "") if sees_marks else None,
    )


def _search_thresholds(system: System) -> Iterator[SearchThreshold]:
    """Lists the thresholds that `audit --identification` set, for each size of gallery and target FPIR."""
    if system.identification is None:
        return
    for gallery in system.identification.galleries:
        for point in gallery.operating_points:
            if point.threshold is not None and point.overall is not None:
                cosine = 1 - point.threshold if system.distance else point.threshold
                yield SearchThreshold(gallery.size, point.target_fpir, cosine, point.overall.fpir.high)


def _caveats(audit: Audit, point: OperatingPoint) -> Iterator[Finding]:
    """Gives each reason why the audit's error rates may not hold for the gallery."""
    if audit.provenance.simulated:
        yield found.threshold_from_simulated_data()
    if any(finding.code == "fitted-people" for finding in audit.findings):
        yield found.threshold_from_fitted_people()
    if not _is_of_embeddings(audit):
        yield found.threshold_from_a_score_table()
        if audit.policy.tries > 1:
            yield found.threshold_from_logged_tries(tries=audit.policy.tries)
    if point.support and not point.support.supported and point.target_fmr is not None:
        caveat = found.threshold_from_too_little_data(target_fmr=point.target_fmr)
        yield of_transactions(caveat) if point.transactions else caveat
    if point.target_fnmr is not None:
        warnings = (each for each in audit.findings if each.severity == "warning")
        yield from (each for each in warnings if each.fields.get("target_fnmr") == point.target_fnmr)
