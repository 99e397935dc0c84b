"""The results of `fit`, `apply` and `export`."""

from dataclasses import dataclass

from evenface.model.estimates import Finding, InputFile, Provenance


@dataclass(frozen=True)
class FittedGroup:
    people: int
    faces: int


@dataclass(frozen=True, kw_only=True)
class Fit:
    """What was fitted, and on whom. `sha256` is that of the mitigation file, and `holds` what it reveals."""

    format: str = "evenface.fit"
    version: int = 1
    method: str
    adjusts_scores: bool
    dimension: int
    output_dimension: int
    attributes: tuple[str, ...]
    groups: dict[str, FittedGroup]
    settings: dict[str, float]
    holds: str
    file: str | None
    sha256: str
    findings: tuple[Finding, ...]
    provenance: Provenance


@dataclass(frozen=True, kw_only=True)
class Applied:
    """`not_found` counts the NaN rows among `rows`; they stay NaN and stay in place."""

    format: str = "evenface.apply"
    version: int = 1
    method: str
    mitigation: InputFile
    rows: int
    not_found: int
    dimension: int
    output_dimension: int
    file: str | None


@dataclass(frozen=True, kw_only=True)
class Exported:
    """An ONNX model from `input` (faces, dimension) to `output` (faces, output_dimension), in float32."""

    format: str = "evenface.export"
    version: int = 1
    method: str
    mitigation: InputFile
    input: str
    output: str
    dimension: int
    output_dimension: int
    opset: int
    file: str | None
    sha256: str
