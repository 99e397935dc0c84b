"""ONNX files as onnxruntime sessions."""

from contextlib import suppress
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from onnxruntime import InferenceSession, SessionOptions

from evenface.model.errors import InputError
from evenface.photos.rewrites import fold_block_quantised, split_prelu


def load_graph(path: Path) -> onnx.ModelProto:
    """The model, with its weights as plain constants so that onnxruntime can fuse its layers."""
    model = _parse(path, with_weights=True)
    graph = model.graph
    fed = {name for node in graph.node for name in node.input} - {weight.name for weight in graph.initializer}
    inputs = [value for value in graph.input if value.name in fed]
    del graph.input[:]
    graph.input.extend(inputs)
    model.ir_version = max(model.ir_version, 4)  # earlier versions list every weight as an input
    fold_block_quantised(graph)
    split_prelu(graph)
    return model


def weight_files(path: Path) -> list[Path]:
    """The files beside a model that hold its weights, as PyTorch's exporter writes them."""
    weights = _parse(path, with_weights=False).graph.initializer
    names = {entry.value for weight in weights for entry in weight.external_data if entry.key == "location"}
    return [path.parent / name for name in sorted(names)]


def free_size(model: onnx.ModelProto) -> None:
    """Let a fully convolutional model take any height and width, whatever it was exported with."""
    for axis, name in zip(model.graph.input[0].type.tensor_type.shape.dim[2:], "HW", strict=False):
        axis.dim_param = name
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    del model.graph.value_info[:]


def open_session(model: onnx.ModelProto, name: str) -> InferenceSession:
    """One thread a call: the cores go to separate photos, so the result cannot depend on their number."""
    options = SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise InputError(
            f"onnxruntime cannot load this model: {error}", "Export it again.", file=name
        ) from error


def _parse(path: Path, *, with_weights: bool) -> onnx.ModelProto:
    with suppress(DecodeError, OSError, ValueError, onnx.checker.ValidationError):
        model = onnx.load(path, format="protobuf", load_external_data=with_weights)
        if model.graph.node:
            return model
    raise InputError(
        "this is not a whole ONNX model",
        "Copy it again, with any .data file beside it; a file of about 130 bytes is a Git LFS pointer.",
        file=path,
    )
