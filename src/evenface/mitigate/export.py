"""`export`: writes a mitigation as an ONNX model."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from evenface.core.outputs import one_file
from evenface.core.provenance import InputFile
from evenface.mitigate.files import open_mitigation
from evenface.mitigate.onnx_graph import INPUT, OPSET, OUTPUT, onnx_bytes
from evenface.options.mitigation import ExportOptions
from evenface.render.result import Result

_FILE_NAME = "mitigation.onnx"


@dataclass(frozen=True, kw_only=True, repr=False)
class ExportResult(Result):
    """What `export` returns.

    Attributes
    ----------
    input
        The name of the float32 tensor that goes in, a row a face.
    output
        The name of the one that comes out.
    dimension
        The length of the vectors that go in.
    output_dimension
        The length of the vectors that come out.
    method
        The method's name.
    mitigation
        The record of its file.
    opset
        The model's ONNX opset.
    file
        The name of the file written, if any.
    sha256
        The model's hash.

    Examples
    --------
    >>> result = evenface.export("out/fit/mitigation.safetensors", out="fix.onnx")
    >>> import onnxruntime
    >>> session = onnxruntime.InferenceSession(result.model)
    """

    _TABLES = ("tensors",)
    _PRODUCTS = (_FILE_NAME,)
    _PRIVATE = True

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
    _model: bytes | None = field(default=None, compare=False)

    @property
    def model(self) -> bytes:
        """The ONNX model, as `onnxruntime.InferenceSession` takes it."""
        return self._product(self._model, self.file or _FILE_NAME)

    def tables(self) -> dict[str, pl.DataFrame]:
        ends = {"name": [self.input, self.output], "dimension": [self.dimension, self.output_dimension]}
        return {"tensors": pl.DataFrame({"role": ["input", "output"], **ends})}

    def summary(self) -> str:
        text = (
            f"Exported {self.method} as an ONNX model (opset {self.opset}, float32). Its input "
            f"`{self.input}` has the shape (faces, {self.dimension}). Its output `{self.output}` has the "
            f"shape (faces, {self.output_dimension}), and each row has length 1."
        )
        return f"{text}\nSaved as {self.file}" if self.file else text

    def _documents(self) -> dict[str, str | bytes]:
        return {} if self._model is None else {_FILE_NAME: self._model}


def export(options: ExportOptions) -> ExportResult:
    """Does the work of `evenface.export`."""
    fitted, source = open_mitigation(options.mitigation)
    fitted.check_maps_vectors(source.name)
    model = onnx_bytes(fitted)
    out = None if options.out is None else Path(options.out)
    if out is not None:
        one_file(out, "export", ".onnx", options.input_paths()).write({out.name: model})
    return ExportResult(
        method=fitted.method,
        mitigation=source,
        input=INPUT,
        output=OUTPUT,
        dimension=fitted.dimension,
        output_dimension=fitted.output_dimension,
        opset=OPSET,
        file=None if out is None else out.name,
        sha256=hashlib.sha256(model).hexdigest(),
        _model=model,
    )
