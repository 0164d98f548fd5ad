"""The peers' inference engines: how each prepares, quantises and runs a network."""

import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

# From a picture in the engine's own input format to the network's outputs.
Inference = Callable[[Any], Sequence[Any]]
Size = tuple[int, int]  # height, width


def as_floats(picture: Any) -> Any:
    return np.ascontiguousarray(picture.transpose(2, 0, 1)[None], np.float32) / 255


def quantize_openvino(network: Path, pictures: Sequence[Any], out: Path) -> None:
    import nncf
    import openvino

    model = openvino.Core().read_model(network)
    data = nncf.Dataset(pictures, as_floats)
    # As Ultralytics' export does, since SiLU's outputs are not symmetric.
    preset = nncf.QuantizationPreset.MIXED
    openvino.save_model(nncf.quantize(model, data, preset=preset, subset_size=len(pictures)), out)


def quantize_onnxruntime(network: Path, pictures: Sequence[Any], out: Path) -> None:
    from onnxruntime import quantization

    class Reader:
        feeds: Iterator[Any] = ({"images": as_floats(picture)} for picture in pictures)

        def get_next(self) -> Any:
            return next(self.feeds, None)

    # ONNX Runtime's manual asks for 7-bit weights without VNNI, as its 16-bit sums saturate.
    unsigned = quantization.QuantType.QUInt8
    options = {"per_channel": True, "reduce_range": True, "activation_type": unsigned}
    quantization.quantize_static(network, out, Reader(), **options)


def load_openvino(network: Path, size: Size, threads: int, takes_bytes: bool) -> Inference:
    import openvino

    core = openvino.Core()
    model = core.read_model(network)
    model.reshape([1, 3, *size])
    if takes_bytes:
        steps = openvino.preprocess.PrePostProcessor(model)
        steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(
            openvino.Layout("NHWC")
        )
        steps.input().model().set_layout(openvino.Layout("NCHW"))
        steps.input().preprocess().convert_element_type(openvino.Type.f32).scale(255.0)
        model = steps.build()
    # Left to itself, OpenVINO computes in BF16 on CPUs that have it.
    config = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",
    }
    request = core.compile_model(model, "CPU", config).create_infer_request()
    return lambda image: request.infer([image], share_inputs=True, share_outputs=True).to_tuple()


def load_onnxruntime(network: Path, size: Size, threads: int) -> Inference:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    for name, extent in zip(("batch", "height", "width"), (1, *size), strict=True):
        options.add_free_dimension_override_by_name(name, extent)
    session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
    return lambda image: session.run(None, {"images": image})


def convert_for_ncnn(network: Path, size: Size) -> Path | None:
    """None if the converter leaves an operation that ncnn lacks."""
    command = [str(Path(sys.executable).with_name("pnnx")), network.name, "fp16=0"]
    shape = f"inputshape=[1,3,{size[0]},{size[1]}]"
    subprocess.run([*command, shape], cwd=network.parent, capture_output=True, check=False)
    graph = network.with_suffix(".ncnn.param")
    if not graph.exists() or re.search(r"^(\S+[.:]\S+|Tensor\S*) ", graph.read_text(), re.M):
        return None
    return graph


def load_ncnn(graph: Path, threads: int) -> Inference:
    import ncnn

    net = ncnn.Net()
    net.opt.num_threads = threads
    net.opt.use_bf16_storage = net.opt.use_fp16_storage = net.opt.use_fp16_packed = False
    if net.load_param(str(graph)) or net.load_model(str(graph.with_suffix(".bin"))):
        raise RuntimeError(f"ncnn cannot load {graph}")

    def infer(image: Any) -> Sequence[Any]:
        with net.create_extractor() as extractor:
            extractor.input("in0", ncnn.Mat(image[0]))
            results = [extractor.extract(name) for name in net.output_names()]
        if any(status for status, _ in results):
            raise RuntimeError(f"ncnn cannot run {graph}")
        return results

    return infer


def load(peer: str, network: Path, size: Size, threads: int) -> list[tuple[Inference, Any]]:
    """Each way to feed the peer, with a random input for it."""
    picture = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    if peer == "openvino":
        return [
            (load_openvino(network, size, threads, takes_bytes=False), as_floats(picture)),
            (load_openvino(network, size, threads, takes_bytes=True), picture[None]),
        ]
    if peer == "onnxruntime":
        return [(load_onnxruntime(network, size, threads), as_floats(picture))]
    return [(load_ncnn(network, threads), as_floats(picture))]
