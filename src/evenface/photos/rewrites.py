"""Changes to an ONNX graph that keep its function and suit onnxruntime."""

import numpy as np
import onnx
from onnx import helper, numpy_helper


def fold_block_quantised(graph: onnx.GraphProto) -> None:
    """Turn block-quantised weights into floats: onnxruntime refuses some of OpenCV's `int8bq` nodes."""
    weights = {weight.name: weight for weight in graph.initializer}
    for node in list(graph.node):
        settings = {attribute.name: attribute.i for attribute in node.attribute}
        if node.op_type != "DequantizeLinear" or not settings.get("block_size") or len(node.input) != 3:
            continue
        if not all(name in weights for name in node.input):
            continue
        values, scale, zero = (numpy_helper.to_array(weights[name]) for name in node.input)
        if scale.dtype != np.float32:
            continue
        if scale.size > 1:
            axis = settings.get("axis", 1)
            blocks = np.arange(values.shape[axis]) // settings["block_size"]
            scale, zero = scale.take(blocks, axis), zero.take(blocks, axis)
        folded = (values.astype(np.float32) - zero.astype(np.float32)) * scale
        graph.initializer.append(numpy_helper.from_array(folded, node.output[0]))
        graph.node.remove(node)


def split_prelu(graph: onnx.GraphProto) -> None:
    """Write each per-channel PReLU as a·x + (1 − a)·ReLU(x), with batch normalisations as the products.

    onnxruntime's PReLU is not vectorised and takes the tensor out of the convolutions' blocked layout;
    in SFace it costs more than all the convolutions. These three operators have neither fault.
    """
    weights = {weight.name: weight for weight in graph.initializer}
    nodes = []
    for node in graph.node:
        slope = weights.get(node.input[1]) if node.op_type == "PRelu" else None
        if slope is None or not _is_per_channel(slope):
            nodes.append(node)
            continue
        x, y = node.input[0], node.output[0]
        a = numpy_helper.to_array(slope).ravel()
        constants = {"a": a, "1-a": 1 - a, "0": np.zeros_like(a), "1": np.ones_like(a)}
        graph.initializer.extend(numpy_helper.from_array(v, f"{y}/{name}") for name, v in constants.items())
        unit = [f"{y}/0", f"{y}/0", f"{y}/1"]  # bias, mean, variance
        nodes += [
            helper.make_node("Relu", [x], [f"{y}/relu"]),
            helper.make_node("BatchNormalization", [x, f"{y}/a", *unit], [f"{y}/line"], epsilon=0.0),
            helper.make_node(
                "BatchNormalization", [f"{y}/relu", f"{y}/1-a", *unit], [f"{y}/bend"], epsilon=0.0
            ),
            helper.make_node("Add", [f"{y}/line", f"{y}/bend"], [y]),
        ]
    del graph.node[:]
    graph.node.extend(nodes)


def _is_per_channel(slope: onnx.TensorProto) -> bool:
    shape = list(slope.dims)
    channels_first = len(shape) >= 3 and shape[-3] > 1 and shape[:-3] in ([], [1]) and shape[-2:] == [1, 1]
    return channels_first and slope.data_type == onnx.TensorProto.FLOAT
