"""The command that follows each command, with the user's own files and options."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import evenface
from evenface.api.after_audit import after_audit, after_check, after_plan
from evenface.api.after_diagnosis import after_diagnosis
from evenface.api.carrying import as_file, carried
from evenface.options.auditing import AuditOptions, CheckOptions, DemoOptions, PlanOptions
from evenface.options.dataset import BuildOptions, ProposeOptions, ReviewOptions
from evenface.options.declare import Options
from evenface.options.diagnosis import DiagnoseOptions
from evenface.options.gallery import EnrollOptions, VerifyOptions
from evenface.options.inputs import FaceOptions
from evenface.options.mitigation import (
    AlsoOptions,
    ApplyOptions,
    CompareOptions,
    ExportOptions,
    FitOptions,
    ProbeOptions,
)
from evenface.options.photos import EmbedOptions
from evenface.options.types import several
from evenface.render.commands import Blank, Step


def next_step(result: Any, options: Options, out: Path | None = None) -> Step | None:
    """Says what to run after this result, which was saved in `out` if anywhere."""
    after = _AFTER.get(type(options))
    return after(result, options, out) if after else None


def with_unused_output(step: Step, out: Path | None) -> Step:
    """Numbers the step's output if that name is taken, since writing there may be refused or replace a file.

    The user's own `out` is kept.
    """
    name = step.options.get("out")
    if not isinstance(name, str | Path) or Path(name) == out:
        return step
    path, number = Path(name), 1
    while os.path.lexists(path):
        number += 1
        path = path.with_stem(f"{Path(name).stem}-{number}")
    return replace(step, options={**step.options, "out": path})


def _after_probe(result: "evenface.ProbeResult", options: ProbeOptions, out: Path | None) -> Step | None:
    """Asks what hiding costs. A gallery is no input to `compare`, and a transformer in memory has no flag."""
    from evenface.mitigate.budget import DEFAULT_BUDGET
    from evenface.mitigate.files import open_mitigation

    own = options.method if isinstance(options.method, list | tuple) else several(options.method)
    if result.provenance.inputs[0].role == "gallery" or not all(isinstance(each, str) for each in own):
        return None
    fitted = None if options.mitigation is None else open_mitigation(options.mitigation)[0]
    tried: dict[str, object]
    if own:
        purpose, tried = "see what this method costs, and whom", {}
    elif fitted is None or fitted.adjusts_scores:
        purpose = "see what hiding would gain, and who would pay"
        tried = {"method": ["transport", "subspace"], "budget": DEFAULT_BUDGET}
    else:
        purpose = "see what this method costs, and whom"
        tried = {"method": fitted.method} | {name: fitted.settings.get(name) for name in ("fmr", "budget")}
    flags = carried(options, CompareOptions) | tried | {"out": "fixes"}
    return Step(purpose, "compare", (as_file(options.embeddings, "embeddings"),), flags)


def _after_compare(
    result: "evenface.CompareResult", options: CompareOptions, out: Path | None
) -> Step | None:
    """Acts on the verdict. There is no command that fits the user's own method."""
    from evenface.comparison.report.verdict import best_hiders, doubt_about
    from evenface.mitigate.methods import METHODS

    advice, fmr = result.recommendation, result.targets[result.headline].target_fmr
    embeddings = as_file(options.embeddings, "embeddings")
    hiders = [] if doubt_about(result.findings) else best_hiders(result.methods)
    if advice.method is not None:
        name, budget = advice.method, advice.budget
        purpose = "fit it" if advice.verdict == "recommended" else "fit it, if that cost is acceptable"
    elif hiders:
        name, budget = hiders[0].name, hiders[0].budget
        purpose = f"fit {hiders[0].label}, if hiding is worth that cost"
    else:
        flags = carried(options, AuditOptions, without=() if result.attribute else ("group",))
        flags |= {"fmr": fmr, "out": "audit"}
        return Step("audit the embeddings as they are", "audit", (embeddings,), flags)
    if name not in METHODS:
        return None
    if options.has_policy:  # a fit learns from single photos, so it is the audit that takes the policy
        purpose += ", and then audit it with --enrolled {} --tries {}".format(*options.policy)
    flags = carried(options, FaceOptions)
    if options.fit_on is not None:
        flags = carried(options, FaceOptions, without=("templates", "roles"))  # these are of the tested faces
        embeddings, flags["faces"] = (
            as_file(options.fit_on, "fit_on"),
            as_file(options.fit_faces, "fit_faces"),
        )
    if METHODS[name].more_people:
        flags |= carried(options, AlsoOptions)
    flags |= {"method": name, "fmr": fmr, "budget": budget, "out": f"{name}.safetensors"}
    return Step(purpose, "fit", (embeddings,), flags)


def _after_fit(_: object, options: FitOptions, out: Path | None) -> Step:
    flags = carried(options, AuditOptions)
    flags |= {"mitigation": options.out, "fmr": options.fmr, "out": "after"}
    purpose = "set the new threshold, with other people's files in place of these"
    if options.hold_out is not None:
        flags |= {"held_out": True, "baseline": "none"}
        purpose = "see what it changes for the people held out, and set the new threshold"
    return Step(purpose, "audit", (options.embeddings,), flags)


def _after_apply(_: object, options: ApplyOptions, out: Path | None) -> Step:
    purpose = "export the same map, to run it without evenface"
    return Step(
        purpose, "export", (options.mitigation,), {"out": Path(options.mitigation).with_suffix(".onnx")}
    )


def _after_export(_: object, options: ExportOptions, out: Path | None) -> Step:
    flags = {"faces": Blank("FACES.csv"), "mitigation": options.mitigation, "out": "after"}
    return Step(
        "set its threshold on people it was not fitted on", "audit", (Blank("EMBEDDINGS.npy"),), flags
    )


def _audit_of(folder: Path, purpose: str) -> Step:
    """Audits the folder that a command wrote, on its list of pairs if it has one."""
    pairs = folder / "pairs.csv"
    flags = {"faces": folder / "faces.csv", "pairs": pairs if pairs.exists() else None, "out": "audit"}
    return Step(purpose, "audit", (folder / "embeddings.npy",), flags)


def _after_embed(result: "evenface.EmbedResult", options: EmbedOptions, out: Path | None) -> Step | None:
    """Audits the encoder, if there are two people to tell apart, or a list of pairs."""
    if out is None or (result.people < 2 and not (out / "pairs.csv").exists()):
        return None
    step = _audit_of(out, "audit the encoder")
    if result.provenance.inputs[0].note("photo-pairs") is None:
        return step
    return replace(step, options={**step.options, "pairs": as_file(options.photos, "pairs")})


def _after_enroll(result: "evenface.EnrollResult", options: EnrollOptions, out: Path | None) -> Step | None:
    if result.settings.thresholds is None:
        flags = {"audit": Blank("AUDIT.json"), "key": as_file(options.key, "key")}
        return Step("set the threshold from an audit", "enroll", (options.gallery,), flags)
    if options.source is None:
        return None
    kept = ("mitigation", "detector", "flip", "views")  # by the gallery
    if policy := result.settings.thresholds.policy:
        claim = carried(options, VerifyOptions, without=("faces", *kept)) | {"person": Blank("ID")}
        purpose = f"verify one person, with {policy.in_words()}"
        return Step(purpose, "verify", (options.gallery, Blank("NEW_FACES")), claim)
    inputs = (options.gallery, *several(options.source))
    flags = carried(options, VerifyOptions, without=kept)
    return Step("verify, with new faces in place of these", "verify", inputs, flags)


def _after_propose(_: object, options: ProposeOptions, out: Path | None) -> Step:
    return Step("have people review the proposals", "dataset review", (out,))


def _after_review(_: object, options: ReviewOptions, out: Path | None) -> Step:
    sizes = {"people_per_group": Blank("PEOPLE"), "faces_per_person": Blank("FACES"), "out": "set"}
    return Step("draw the balanced set", "dataset build", (options.project,), sizes)


def _after_build(_: object, options: BuildOptions, out: Path | None) -> Step | None:
    if out is None:
        return None
    if (out / "embeddings.npy").exists():
        return _audit_of(out, "audit on this set")
    flags = {"root": options.photos or Blank("PHOTOS"), "out": "embedded"}
    return Step("embed its photos", "embed", (out / "faces.csv",), flags)


def _after_demo(_: object, options: DemoOptions, out: Path | None) -> Step:
    if out is None:
        return Step("save the report, and the input files that show the formats", "demo", (), {"out": "out"})
    purpose = "audit a table of scores, as you would your own"
    return Step(purpose, "audit", (out / "inputs/scores.csv",), {"fmr": 0.01, "out": "audit"})


_AFTER: dict[type[Options], Callable[[Any, Any, Path | None], Step | None]] = {
    CheckOptions: after_check,
    AuditOptions: after_audit,
    PlanOptions: after_plan,
    DiagnoseOptions: after_diagnosis,
    ProbeOptions: _after_probe,
    CompareOptions: _after_compare,
    FitOptions: _after_fit,
    ApplyOptions: _after_apply,
    ExportOptions: _after_export,
    EmbedOptions: _after_embed,
    EnrollOptions: _after_enroll,
    ProposeOptions: _after_propose,
    ReviewOptions: _after_review,
    BuildOptions: _after_build,
    DemoOptions: _after_demo,
}
