"""Builds BERT (Devlin et al., 2019) as a graph of onnxruntime's fused operators."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from models.ranking.encoder.tensors import TensorFile

_DOMAIN, _FUSED = "com.microsoft", {"DynamicQuantizeMatMul", "Gelu", "MultiHeadAttention"}
# Weights take 7 bits, since a CPU without VNNI adds two products in 16 bits, which could overflow.
_LARGEST_WEIGHT = 63


def build_bert(tensors: TensorFile, config: dict[str, Any]) -> bytes:
    """Return an ONNX model from one text's embeddings of `words` and `positions` to its vectors."""
    if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
        raise ValueError("its config.json is not that of a BERT with GELU")
    graph = _Graph(tensors, config["layer_norm_eps"])
    x = graph.add_and_normalise("words", "positions", "embeddings")
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        qkv = [graph.linear(x, f"{layer}.attention.self.{n}") for n in ("query", "key", "value")]
        y = graph.apply("MultiHeadAttention", *qkv, num_heads=config["num_attention_heads"])
        y = graph.linear(y, f"{layer}.attention.output.dense")
        x = graph.add_and_normalise(y, x, f"{layer}.attention.output")
        y = graph.apply("Gelu", graph.linear(x, f"{layer}.intermediate.dense"))
        y = graph.linear(y, f"{layer}.output.dense")
        x = graph.add_and_normalise(y, x, f"{layer}.output")
    return graph.serialise(["words", "positions"], x, config["hidden_size"])


class _Graph:
    """Each operation takes the names of values in the graph, and returns that of its result."""

    def __init__(self, tensors: TensorFile, epsilon: float) -> None:
        self._tensors, self._epsilon = tensors, epsilon
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def apply(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"value{len(self._nodes)}"
        domain = _DOMAIN if operator in _FUSED else ""
        node = helper.make_node(operator, names, [result], domain=domain, **attributes)
        self._nodes.append(node)
        return result

    def linear(self, x: str, name: str) -> str:
        """Multiply in integers, with a scale for each column, which is over twice as fast."""
        weights, bias = self._parameters(name)
        scales = abs(weights).max(axis=1).clip(np.finfo(np.float32).tiny) / _LARGEST_WEIGHT
        integers, no_zero_point = (weights.T / scales).round().astype(np.int8), ""
        return self.apply("DynamicQuantizeMatMul", x, integers, scales, no_zero_point, bias)

    def add_and_normalise(self, x: str, y: str, name: str) -> str:
        gain, bias = self._parameters(f"{name}.LayerNorm")
        total = self.apply("Add", x, y)
        return self.apply("LayerNormalization", total, gain, bias, epsilon=self._epsilon)

    def serialise(self, inputs: list[str], output: str, width: int) -> bytes:
        *given, result = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "tokens", width])
            for name in (*inputs, output)
        )
        graph = helper.make_graph(self._nodes, "bert", given, [result], self._constants)
        # The versions are fixed, since onnx's own defaults may be too new for onnxruntime.
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_DOMAIN, 1)]
        model = helper.make_model(graph, ir_version=9, opset_imports=operators)
        return bytes(model.SerializeToString())

    def _parameters(self, name: str) -> tuple[NDArray[Any], NDArray[Any]]:
        return self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]

    def _constant(self, array: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name
