"""Open an ONNX graph on the fastest hardware that runs it correctly."""

from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

from geoplace.foundation import folders

GPU_PROVIDERS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "ROCMExecutionProvider")
PROBE_SIDE = 16
PROBE = """<ir_version: 9, opset_import: ["": 20]>
probe (uint8[n, n] left, int8[n, n] right) => (int32[n, n] product) { product = MatMulInteger(left, right) }"""


def open_session(graph: Path, threads: int, *, use_gpu: bool) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # The safe path takes twice as long, and the runtime would take it on AMD processors that do not need it.
    options.add_session_config_entry("session.x64quantprecision", str(int(products_overflow())))
    return onnxruntime.InferenceSession(graph, options, providers=[*gpu_providers() * use_gpu, "CPUExecutionProvider"])


def gpu_providers() -> list[str]:
    """Empty unless a GPU build of ONNX Runtime is installed."""
    return [name for name in onnxruntime.get_available_providers() if name in GPU_PROVIDERS]


@cache
def products_overflow() -> bool:
    """Whether this processor's quick 8-bit matrix product saturates, as it does without VNNI instructions."""
    graph = folders.cache() / "overflow-probe.onnx"
    if not graph.exists():
        import onnx.parser

        folders.write_whole(graph, onnx.parser.parse_model(PROBE).SerializeToString())
    shape = (PROBE_SIDE, PROBE_SIDE)
    largest = {"left": np.full(shape, 255, np.uint8), "right": np.full(shape, 127, np.int8)}
    [product] = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"]).run(None, largest)
    return bool((product != 255 * 127 * PROBE_SIDE).any())
