"""DINOv2-small (Oquab et al., 2023) as an 8-bit ONNX graph, built once from the published weights."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from geoplace.foundation import folders
from geoplace.foundation.errors import GeoPlaceError

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
GRAPH_VERSION = 1
# Stored with every description. Those of two backbones cannot be compared.
BACKBONE = f"dinov2-small-{REVISION[:8]}-{GRAPH_VERSION}"
PATCH_PX = 14
WIDTH = 384
LAYERS = 12
HEADS = 6
# This layer's attention values tell one window from the next better than the last tokens, which say "window".
DETAIL_LAYER = 10
RUNTIME_OPS = "com.microsoft"

logger = logging.getLogger(__name__)


def model_files(*, quantised: bool = True) -> tuple[Path, Path]:
    """The graph and its position embeddings, downloaded and built on first use."""
    stem = folders.cache() / BACKBONE
    graph, positions = stem.with_suffix(".onnx" if quantised else ".float.onnx"), stem.with_suffix(".positions")
    with FileLock(stem.with_suffix(".lock")):
        if not graph.exists():
            weights = download_weights()
            folders.write_whole(positions, position_embeddings(weights).tobytes())
            folders.write_whole(graph, GraphBuilder(weights, quantised).build())
    return graph, positions


def download_weights() -> dict[str, np.ndarray]:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    logger.info("Fetching %s (88 MB, once)", REPOSITORY)
    try:
        return load_file(hf_hub_download(REPOSITORY, "model.safetensors", revision=REVISION))
    except Exception as error:
        raise GeoPlaceError(f"Could not download the model {REPOSITORY}; try again when online. ({error})") from error


def position_embeddings(weights: dict[str, np.ndarray]) -> np.ndarray:
    """All that is added to the projected patches. Row 0 is the class token, whose patch is blank."""
    positions = weights["embeddings.position_embeddings"][0].copy()
    positions[0] += weights["embeddings.cls_token"][0, 0]
    positions[1:] += weights["embeddings.patch_embeddings.projection.bias"]
    return positions


class GraphBuilder:
    """Writes the transformer with ONNX Runtime's fused operators, for any number of patches."""

    def __init__(self, weights: dict[str, np.ndarray], quantised: bool) -> None:
        import onnx

        self.onnx = onnx
        self.weights = weights
        self.quantised = quantised
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def build(self) -> bytes:
        helper = self.onnx.helper
        projection = self.weights["embeddings.patch_embeddings.projection.weight"].transpose(2, 3, 1, 0)
        tokens = self.node("Add", self.node("MatMul", "patches", projection.reshape(-1, WIDTH)), "positions")
        values = []
        for layer in range(LAYERS):
            tokens, value = self.block(tokens, f"encoder.layer.{layer}")
            values.append(value)
        gain, bias = self.parameters("layernorm")
        tokens = self.node("LayerNormalization", tokens, gain, bias, epsilon=1e-6)

        def port(name: str, width: int) -> Any:
            return helper.make_tensor_value_info(name, self.onnx.TensorProto.FLOAT, [1, "tokens", width])

        inputs = [port("patches", 3 * PATCH_PX**2), port("positions", WIDTH)]
        outputs = [port(tokens, WIDTH), port(values[DETAIL_LAYER], WIDTH)]
        graph = helper.make_graph(self.nodes, "dinov2", inputs, outputs, self.constants)
        operators = [helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME_OPS, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=9).SerializeToString()

    def block(self, tokens: str, name: str) -> tuple[str, str]:
        heads = [f"{name}.attention.attention.{part}" for part in ("query", "key", "value")]
        query, key, value = self.normalise_and_project(tokens, f"{name}.norm1", heads)
        attended = self.node("MultiHeadAttention", query, key, value, num_heads=HEADS, domain=RUNTIME_OPS)
        tokens = self.residual(tokens, attended, f"{name}.attention.output.dense", f"{name}.layer_scale1")
        [hidden] = self.normalise_and_project(tokens, f"{name}.norm2", [f"{name}.mlp.fc1"])
        hidden = self.node("Gelu", hidden, domain=RUNTIME_OPS)
        return self.residual(tokens, hidden, f"{name}.mlp.fc2", f"{name}.layer_scale2"), value

    def normalise_and_project(self, tokens: str, norm: str, layers: list[str]) -> list[str]:
        # The gain's outliers are shared between activations and weights, which keeps both within 8 bits.
        gain, shift = self.parameters(norm)
        share = np.sqrt(np.abs(gain) + 1e-6)
        normalised = self.node("LayerNormalization", tokens, share, epsilon=1e-6)
        return [
            self.linear(normalised, matrix * gain / share, bias + matrix @ shift)
            for matrix, bias in map(self.parameters, layers)
        ]

    def residual(self, tokens: str, branch: str, layer: str, layer_scale: str) -> str:
        matrix, bias = self.parameters(layer)
        scale = self.weights[f"{layer_scale}.lambda1"]
        return self.node("Add", tokens, self.linear(branch, matrix * scale[:, None], bias * scale))

    def linear(self, tokens: str, matrix: np.ndarray, bias: np.ndarray) -> str:
        if not self.quantised:
            return self.node("Add", self.node("MatMul", tokens, matrix.T), bias)
        scale = np.abs(matrix).max(axis=1) / 127 + 1e-12
        quantised = np.round(matrix.T / scale).astype(np.int8)
        return self.node("DynamicQuantizeMatMul", tokens, quantised, scale, "", bias, domain=RUNTIME_OPS)

    def parameters(self, layer: str) -> tuple[np.ndarray, np.ndarray]:
        return self.weights[f"{layer}.weight"], self.weights[f"{layer}.bias"]

    def node(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"{operator}_{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(operator, names, [output], **attributes))
        return output

    def constant(self, array: np.ndarray) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(self.onnx.numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name
