"""Times Pomona's engine beside OpenVINO, ONNX Runtime and ncnn: batch 1, the network alone.

The peers get the easier job. Their graph has a fixed size and stops at the heads' raw outputs, and
their input is ready in whichever form suits them, while Pomona's time includes reading the picture.
"""

import argparse
import hashlib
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

import onnx.utils
import peer_accuracy
import peer_engines
from peer_engines import Size

WARMUP_RUNS = 3
CALIBRATION_PHOTOS = 48  # as `pomona quantize` takes


def pomona(args: argparse.Namespace, *words: object) -> Any:
    command = [str(word) for word in (args.pomona, *words, "--json")]
    return json.loads(subprocess.check_output(command))


def apart(function: Callable[..., Any], *arguments: object) -> Any:
    """In a process of its own, so that no engine's idle threads slow another."""
    with multiprocessing.get_context("spawn").Pool(1) as process:
        return process.apply(function, arguments)


def time_peer(peer: str, network: Path, size: Size, threads: int, runs: int) -> float:
    medians = []
    for infer, image in peer_engines.load(peer, network, size, threads):
        times = []
        for _ in range(WARMUP_RUNS + runs):
            start = time.perf_counter()
            infer(image)
            times.append(1000 * (time.perf_counter() - start))
        medians.append(statistics.median(times[WARMUP_RUNS:]))
    return min(medians)


def export_heads(args: argparse.Namespace, model: str, path: Path, *options: object) -> Path:
    whole = path.with_name("whole.onnx")
    pomona(args, "export", "--model", model, "--out", whole, "--overwrite", *options)
    network = onnx.load(whole)
    nodes = network.graph.node
    head_count = len(nodes[-1].input)  # the last node joins the heads' decoded rows
    heads = [node.output[0] for node in nodes if node.op_type == "Conv"][-head_count:]
    # ONNX cannot infer their shapes through attention, where the size is free.
    for head in heads:
        shape = onnx.helper.make_tensor_value_info(head, onnx.TensorProto.FLOAT, [None] * 4)
        network.graph.value_info.append(shape)
    onnx.save(onnx.utils.Extractor(network).extract_model(["images"], heads), path)
    return path


def model_folder(work: Path, model: str) -> Path:
    """Named by the content, so that a retrained model gets a new one."""
    content = Path(model).read_bytes() if Path(model).is_file() else model.encode()
    folder = work / hashlib.sha256(content).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def prepare_fp32(args: argparse.Namespace, model: str, size: Size, folder: Path) -> dict[str, Any]:
    network = export_heads(args, model, folder / "at{}x{}.onnx".format(*size), "--imgsz", *size)
    files: dict[str, Any] = {"pomona": model} | dict.fromkeys(args.peers, network)
    if "ncnn" in files:
        files["ncnn"] = peer_engines.convert_for_ncnn(network, size)
    return files


def quantize_peer(peer: str, network: Path, data: Path, info: Any, out: Path) -> None:
    """Also writes its detections on the validation photos beside `out`."""
    side = info["imgsz"]
    photos = peer_accuracy.photos_of(data, "train")
    spread = photos[:: max(1, len(photos) // CALIBRATION_PHOTOS)][:CALIBRATION_PHOTOS]
    pictures = [peer_accuracy.read_square(photo, side)[0] for photo in spread]
    getattr(peer_engines, f"quantize_{peer}")(network, pictures, out)
    infer, _ = peer_engines.load(peer, out, (side, side), threads=0)[0]
    val = peer_accuracy.photos_of(data, "val")
    peer_accuracy.save_detections(infer, info, val, out.with_suffix(".jsonl"))


def prepare_int8(args: argparse.Namespace, model: str, data: Path, folder: Path) -> dict[str, Any]:
    """Each engine's own quantiser's model. Those that the folder has already are kept."""
    files = {"pomona": folder / "pomona.safetensors"}
    if not files["pomona"].exists():
        # No second attempt, which would be chosen on the very photos that are scored.
        options = ["--data", data, "--max-loss", 100, "--out", files["pomona"]]
        pomona(args, "quantize", "--model", model, *options)
    for peer in ("openvino", "onnxruntime"):
        files[peer] = folder / (peer + (".xml" if peer == "openvino" else ".onnx"))
        if not files[peer].with_suffix(".jsonl").exists():
            network = export_heads(args, model, folder / "any_size.onnx")
            apart(quantize_peer, peer, network, data, pomona(args, "info", model), files[peer])
    return files


def accuracy_row(args: argparse.Namespace, model: str, data: Path, files: dict[str, Any]) -> str:
    sources = [("--model", model), ("--model", files["pomona"])]
    sources += [("--predictions", files[peer].with_suffix(".jsonl")) for peer in args.peers]
    scores = [pomona(args, "eval", "--brief", "--data", data, *source)["ap"] for source in sources]
    return " | ".join(f"{100 * score:.1f}" for score in scores)


def compare(args: argparse.Namespace, files: dict[str, Any], size: Size) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in ("pomona", *args.peers) if files[name]}
    options = ["--imgsz", *size, "--threads", args.threads, "--runs", args.runs, "--isa", args.isa]
    for _ in range(args.rounds):
        for engine, values in times.items():
            if engine == "pomona":
                values.append(
                    pomona(args, "bench", "--model", files[engine], *options)["network_ms"]
                )
            else:
                # OpenVINO can also run ONNX Runtime's quantised model, and is often faster on it.
                shared = engine == "openvino" and args.int8
                networks = [files[engine], *([files["onnxruntime"]] if shared else [])]
                turns = [(engine, network, size, args.threads, args.runs) for network in networks]
                values.append(min(apart(time_peer, *turn) for turn in turns))
    return {engine: statistics.median(values) for engine, values in times.items()}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--pomona", required=True, help=argparse.SUPPRESS)
    parser.add_argument(
        "models",
        nargs="*",
        default=["yolov5-n", "yolov5-s", "cfruit-s", "persimmon-s"],
        help="architectures or float model files",
    )
    parser.add_argument(
        "--int8", type=Path, nargs="+", metavar="DATA", help="quantise, with each model's data.yaml"
    )
    parser.add_argument("--accuracy", action="store_true", help="with --int8, give AP50:95 too")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the quantised models")
    parser.add_argument("--imgsz", type=int, nargs="+", default=[640], help="side, or H W")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5, help="turns for each engine")
    parser.add_argument("--runs", type=int, default=20, help="timed runs in each turn")
    everyone = ["openvino", "onnxruntime", "ncnn"]
    parser.add_argument("--peers", nargs="+", choices=everyone, default=everyone)
    parser.add_argument(
        "--isa",
        choices=["auto", "avx2"],
        default="auto",
        help="avx2 holds Pomona and OpenVINO to it; the other peers have no such switch",
    )
    args = parser.parse_args()
    if args.int8 and len(args.int8) != len(args.models):
        parser.error("--int8 needs one dataset for each model")
    if args.isa == "avx2":
        os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"
        args.peers = ["openvino"]
    if args.int8 and "ncnn" in args.peers:
        args.peers.remove("ncnn")  # its Python package has no quantiser
    return args


def report(args: argparse.Namespace, work: Path) -> None:
    size = (args.imgsz[0], args.imgsz[-1])
    columns = ["model", "pomona", *(f"{peer} {version(peer)}" for peer in args.peers), "lead"]
    if args.accuracy:
        columns += [f"AP, {name}" for name in ("float", "pomona", *args.peers)]
    precision = "INT8" if args.int8 else "FP32"
    print(f"{precision}, median ms at {size[1]}x{size[0]}, threads: {args.threads}\n")
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    leads = []
    for index, model in enumerate(args.models):
        folder = model_folder(work, model)
        if args.int8:
            files = prepare_int8(args, model, args.int8[index], folder)
        else:
            files = prepare_fp32(args, model, size, folder)
        times = compare(args, files, size)
        leads.append(
            min(ms for engine, ms in times.items() if engine != "pomona") / times["pomona"]
        )
        cells = [
            f"{times[engine]:.1f}" if engine in times else "cannot run it"
            for engine in ("pomona", *args.peers)
        ]
        cells.append(f"{leads[-1]:.2f}")
        if args.accuracy and args.int8:
            cells.append(accuracy_row(args, model, args.int8[index], files))
        print(f"| {model} | {' | '.join(cells)} |", flush=True)
    print(f"\nGeometric mean of the leads: {statistics.geometric_mean(leads):.2f}")


if __name__ == "__main__":
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        report(arguments, arguments.keep or Path(scratch))
