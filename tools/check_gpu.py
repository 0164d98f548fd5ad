"""Checks a GPU's results against the CPU's, and times it beside Ultralytics.

It needs no data: it renders its own. The exit status is 1 if a result differs; a speed target that
is missed is only reported.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
POMONA = ROOT / "build/bin/pomona"
FAMILIES = ("pomona", "yolov5", "cfruit", "persimmon")


def pomona(*words: object) -> list[Any]:
    result = subprocess.run([POMONA, *map(str, words), "--json"], capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"pomona {' '.join(map(str, words))} failed:\n{result.stderr}")
    return [json.loads(line) for line in result.stdout.splitlines()]


def verdict(what: str, difference: float, limit: float) -> bool:
    print(
        f"{'ok  ' if difference <= limit else 'FAIL'} {what}: {difference:.2g} (limit {limit})",
        flush=True,
    )
    return difference <= limit


def check_family(family: str, data: Path, args: argparse.Namespace) -> list[bool]:
    """Trains on both devices, then runs the GPU's model on both."""
    options = ["--data", data, "--arch", f"{family}-n", "--weights", "none", "--imgsz", 192]
    options += ["--batch", 4, "--lr", 0.02, "--momentum", 0.9, "--scale", 0.25]
    options += ["--epochs", args.epochs, "--threads", 2, "--quantize", "false", "--report", "false"]

    def train(device: str, name: str) -> Any:
        folder = data.parents[1] / f"{family}-{name}"
        return pomona("train", *options, "--device", device, "--out", folder)[0]

    with ThreadPoolExecutor() as pool:
        on_cpu, on_gpu = pool.map(train, ["cpu", args.device], ["reference", "checked"])
    print(f"{family}: AP50 {on_gpu['ap50']:.3f}, and {on_cpu['ap50']:.3f} from the CPU")
    results = [verdict(f"{family}: AP50 lost in training", on_cpu["ap50"] - on_gpu["ap50"], 0.05)]

    def measure(*options: str) -> tuple[float, list[float]]:
        common = ["--model", on_gpu["model"], "--threads", 2, *options]
        photos = pomona("detect", data.parent / "images/val", "--conf", 1e-5, *common)
        best_scores = [photo["fruits"][0]["score"] for photo in photos]
        return pomona("eval", "--data", data, *common)[0]["ap"], best_scores

    cpu_ap, cpu_scores = measure()
    for precision in args.precisions:
        ap, scores = measure("--device", args.device, "--precision", precision)
        worst = max(abs(a - b) for a, b in zip(scores, cpu_scores, strict=True))
        results.append(
            verdict(f"{family}, {precision}: change in AP50:95", abs(ap - cpu_ap), 0.005)
        )
        results.append(verdict(f"{family}, {precision}: change in a best score", worst, 0.02))
    return results


def ultralytics_latency(device: str, precision: str) -> float:
    """Median ms from 8-bit pixels on the host to the raw output there, as in `pomona bench`."""
    import torch
    from ultralytics.nn.tasks import DetectionModel

    dtype = torch.float16 if precision == "fp16" else torch.float32
    network = DetectionModel("yolov5s.yaml", nc=1, verbose=False)
    network = network.fuse(verbose=False).eval().to(device, dtype)
    pixels = torch.zeros(1, 3, 640, 640, dtype=torch.uint8)
    torch.backends.cudnn.benchmark = True
    times = []
    with torch.inference_mode():
        for _ in range(60):
            start = time.perf_counter()
            network(pixels.to(device).to(dtype) / 255)[0].cpu()
            times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[10:])


def compare_speed(dataset: Path, args: argparse.Namespace) -> None:
    for precision in args.precisions:
        peer = ultralytics_latency(args.device, precision)
        for model in ("yolov5-s", "cfruit-s"):
            bench = pomona(
                "bench", "--model", model, "--device", args.device, "--precision", precision
            )
            ours = bench[0]["network_ms"]
            print(
                f"{model}, {precision}: {ours:.2f} ms, {peer / ours:.2f} times the peer's speed",
                flush=True,
            )
    options = ["--peer", "ultralytics", "--device", args.device, "--sizes", args.sizes]
    options += ["--photos", str(args.photos)]
    training = [sys.executable, str(ROOT / "bench/training.py"), "--pomona", str(POMONA)]
    subprocess.run([*training, str(dataset), *options], check=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/check_gpu", description=__doc__)
    parser.add_argument(
        "--device", choices=["cuda", "cpu"], default="cuda", help="cpu tries this script"
    )
    parser.add_argument("--only", choices=["results", "speed"], help="leave out the other part")
    parser.add_argument("--epochs", type=int, default=30, help="of each training that is checked")
    parser.add_argument("--dataset", type=Path, help="to time training on; by default rendered")
    parser.add_argument("--photos", type=int, default=100_000, help="time only the first so many")
    parser.add_argument("--sizes", default="ns", help="to time training of")
    args = parser.parse_args()
    args.precisions = ["fp32", "fp16"] if args.device == "cuda" else ["fp32"]
    os.environ["YOLO_OFFLINE"] = "true"

    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [POMONA, "demo", "--epochs", "1", "--out", folder],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        data = Path(folder, "orchard/data.yaml")
        results: list[bool] = []
        if args.only != "speed":
            with ThreadPoolExecutor(max(1, len(os.sched_getaffinity(0)) // 4)) as pool:
                for verdicts in pool.map(lambda name: check_family(name, data, args), FAMILIES):
                    results += verdicts
        if args.only != "results":
            compare_speed(args.dataset or data.parent, args)
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
