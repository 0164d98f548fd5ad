"""Times Pomona's engine beside OpenVINO and ONNX Runtime: FP32, batch 1, the network alone.

The peers get the easier job. Their graph has a fixed size and stops at the heads' raw outputs, and
their input is ready in floats, while Pomona's time includes converting it from bytes.
"""

import argparse
import json
import multiprocessing
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import onnx.utils

WARMUP_RUNS = 5
Inference = Callable[[Any], object]


def load_openvino(model: Path, threads: int) -> Inference:
    import openvino

    # Left to itself, OpenVINO computes in BF16 on CPUs that have it.
    config = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",
    }
    request = openvino.Core().compile_model(model, "CPU", config).create_infer_request()
    return lambda image: request.infer([image], share_inputs=True, share_outputs=True)


def load_onnxruntime(model: Path, threads: int) -> Inference:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return lambda image: session.run(None, {"images": image})


PEERS = {"openvino": load_openvino, "onnxruntime": load_onnxruntime}


def time_peer(peer: str, model: Path, args: argparse.Namespace) -> float:
    infer = PEERS[peer](model, args.threads)
    image = np.random.default_rng(0).random((1, 3, args.imgsz[0], args.imgsz[-1]), np.float32)
    times = []
    for _ in range(WARMUP_RUNS + args.runs):
        start = time.perf_counter()
        infer(image)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[WARMUP_RUNS:])


def pomona(args: argparse.Namespace, command: str, model: str, *options: object) -> Any:
    words = [args.pomona, command, "--model", model, "--json", "--imgsz", *args.imgsz, *options]
    return json.loads(subprocess.check_output([str(word) for word in words]))


def export_network(args: argparse.Namespace, model: str, folder: Path) -> Path:
    path = folder / "network.onnx"
    pomona(args, "export", model, "--out", path)
    nodes = onnx.load(path).graph.node
    head_count = len(nodes[-1].input)  # the last node joins the heads' decoded rows
    heads = [node.output[0] for node in nodes if node.op_type == "Conv"][-head_count:]
    onnx.utils.extract_model(path, folder / "heads.onnx", ["images"], heads)
    return folder / "heads.onnx"


def compare(args: argparse.Namespace, model: str) -> dict[str, float]:
    """Takes turns, each in a process of its own, so that no engine's idle threads slow another."""
    times: dict[str, list[float]] = {engine: [] for engine in ["pomona", *PEERS]}
    options = ["--threads", args.threads, "--runs", args.runs, "--isa", args.isa]
    with tempfile.TemporaryDirectory() as folder:
        network = export_network(args, model, Path(folder))
        for _ in range(args.rounds):
            times["pomona"].append(pomona(args, "bench", model, *options)["network_ms"])
            for peer in PEERS:
                with multiprocessing.get_context("spawn").Pool(1) as process:
                    times[peer].append(process.apply(time_peer, (peer, network, args)))
    return {engine: statistics.median(values) for engine, values in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--pomona", required=True, help=argparse.SUPPRESS)
    parser.add_argument(
        "models",
        nargs="*",
        default=["yolov5-n", "yolov5-s", "cfruit-s", "persimmon-s"],
        help="architectures or model files",
    )
    parser.add_argument("--imgsz", type=int, nargs="+", default=[640], help="side, or H W")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5, help="turns for each engine")
    parser.add_argument("--runs", type=int, default=20, help="timed runs in each turn")
    parser.add_argument(
        "--isa",
        choices=["auto", "avx2"],
        default="auto",
        help="avx2 holds Pomona and OpenVINO to it; ONNX Runtime has no such switch",
    )
    args = parser.parse_args()
    if args.isa == "avx2":
        os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"
        del PEERS["onnxruntime"]

    names = [f"{peer} {version(peer)}" for peer in PEERS]
    print(f"Median ms at {args.imgsz[-1]}x{args.imgsz[0]}, threads: {args.threads}\n")
    print("| model | pomona |", " | ".join(names), "| faster peer / pomona |")
    print("|---" * (len(names) + 3) + "|")
    for model in args.models:
        times = compare(args, model)
        lead = min(times[peer] for peer in PEERS) / times["pomona"]
        cells = " | ".join(f"{ms:.1f}" for ms in times.values())
        print(f"| {model} | {cells} | {lead:.2f} |", flush=True)


if __name__ == "__main__":
    main()
