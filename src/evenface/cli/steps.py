"""The command that follows each command, with the user's own files and options."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evenface.read.options import ReadOptions
from evenface.render.commands import Blank, Step, changed

if TYPE_CHECKING:
    import evenface

Flags = Mapping[str, Any]


def _reading(flags: Flags) -> dict[str, Any]:
    return changed(ReadOptions.of({**flags, **flags["shared"]}))


def after_check(flags: Flags) -> Step:
    return Step("audit it", "audit", tuple(flags["inputs"] or ()), _reading(flags) | {"out": "audit"})


def after_audit(result: "evenface.AuditResult", out: Path | None) -> Step:
    from evenface.auditing.next_step import next_step

    return next_step(result, result._options, out)


def after_fit(flags: Flags) -> Step:
    options = _reading(flags) | {"mitigation": flags["out"], "fmr": flags["fmr"], "out": "after"}
    purpose = "set the new threshold, with other people's files in place of these"
    return Step(purpose, "audit", (flags["embeddings"],), options)


def after_apply(flags: Flags) -> Step:
    model = flags["mitigation"].with_suffix(".onnx")
    return Step(
        "export the same map, to run it without evenface", "export", (flags["mitigation"],), {"out": model}
    )


def after_export(flags: Flags) -> Step:
    options = {"faces": Blank("FACES.csv"), "mitigation": flags["mitigation"], "out": "after"}
    return Step(
        "set its threshold on people it was not fitted on", "audit", (Blank("EMBEDDINGS.npy"),), options
    )


def after_embed(out: Path | None) -> Step | None:
    return None if out is None else _audit_of(out, "audit the encoder")


def _audit_of(folder: Path, purpose: str, **options: object) -> Step:
    return Step(
        purpose,
        "audit",
        (folder / "embeddings.npy",),
        {"faces": folder / "faces.csv", **options, "out": "audit"},
    )


def after_enroll(result: "evenface.EnrollResult", flags: Flags) -> Step | None:
    gallery, shared = flags["gallery"], flags["shared"]
    if result.settings.thresholds is None:
        return Step("set the threshold from an audit", "enroll", (gallery,), {"audit": Blank("AUDIT.json")})
    if not flags["source"]:
        return None
    names = ("faces", "mitigation", "detector", "encoder", "models", "flip", "encoding")
    options = {"person": flags["person"]} | {name: shared[name] for name in names}
    return Step("verify, with new faces in place of these", "verify", (gallery, *flags["source"]), options)


def after_propose(project: Path) -> Step:
    return Step("have people review the proposals", "dataset review", (project,))


def after_review(project: Path) -> Step:
    sizes = {"people_per_group": Blank("PEOPLE"), "faces_per_person": Blank("FACES"), "out": "set"}
    return Step("draw the balanced set", "dataset build", (project,), sizes)


def after_build(out: Path | None) -> Step | None:
    if out is None:
        return None
    if (out / "embeddings.npy").exists():
        return _audit_of(out, "audit on this set", pairs=out / "pairs.csv")
    options = {"root": Blank("PHOTOS"), "out": "embedded"}
    return Step("embed its photos", "embed", (out / "faces.csv",), options)


def after_demo(out: Path | None) -> Step:
    if out is None:
        return Step("save the report, and the input files that show the formats", "demo", (), {"out": "out"})
    options = {"fmr": 0.01, "out": "audit"}
    return Step(
        "audit a table of scores, as you would your own", "audit", (out / "inputs/scores.csv",), options
    )
