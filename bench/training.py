"""Times Pomona's trainer beside a peer's, on a copy of a dataset, at 640 pixels.

Speed is the median over the epochs after the first, loader included. Pomona's epochs also include
a token validation and its checkpoints; the peer's do not. Memory is the peak, over all of a
trainer's processes, with shared pages counted once.
"""

import argparse
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import psutil
import yaml

TOKEN_VALIDATION = 4


@dataclass
class Run:
    marks: list[float]  # when each watched line came
    seconds: float
    peak_bytes: int


def watch(command: list[object], folder: Path, prefix: str) -> Run:
    start, marks, peak, log = time.monotonic(), [], 0, []
    words = [str(word) for word in command]
    process = psutil.Popen(words, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    def sample_memory() -> None:
        nonlocal peak
        while process.poll() is None:
            began = time.thread_time()
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
            # A look costs more the larger a trainer is, and must not slow it.
            time.sleep(max(1, 100 * (time.thread_time() - began)))

    threading.Thread(target=sample_memory, daemon=True).start()
    for line in process.stdout:
        log.append(line.decode(errors="replace"))
        if log[-1].startswith(prefix):
            marks.append(time.monotonic())
    if process.wait() != 0:
        sys.exit(f"{' '.join(words)} failed:\n{''.join(log[-30:])}")
    return Run(marks, time.monotonic() - start, peak)


def copy_dataset(source: Path, folder: Path, limits: dict[str, int | None]) -> int:
    """Returns the number of training photos."""
    for split, limit in limits.items():
        for kind in ("images", "labels"):
            (folder / kind / split).mkdir(parents=True)
        for photo in sorted((source / "images" / split).iterdir())[:limit]:
            shutil.copyfile(photo, folder / "images" / split / photo.name)
            label = Path("labels", split, f"{photo.stem}.txt")
            if (source / label).exists():
                shutil.copyfile(source / label, folder / label)
    names = yaml.safe_load((source / "data.yaml").read_text())["names"]
    description = {"path": str(folder), "train": "images/train", "val": "images/val"}
    (folder / "data.yaml").write_text(
        yaml.safe_dump(description | {"names": names, "nc": len(names)})
    )
    return len(list((folder / "images/train").iterdir()))


def run_peer(args: argparse.Namespace, size: str, folder: Path) -> Run:
    script = Path(__file__).with_name("peer_trainer.py")
    words = [
        args.peer,
        size,
        args.device,
        args.weights or "",
        args.epochs,
        args.batch,
        args.threads,
    ]
    return watch([sys.executable, script, *words], folder, "mark ")


def run_pomona(args: argparse.Namespace, size: str, folder: Path, *options: object) -> Run:
    command = [args.pomona, "train", "--data", "data.yaml", "--arch", f"yolov5-{size}", *options]
    command += ["--weights", args.weights or "none", "--device", args.device]
    command += ["--threads", args.threads, "--report", "false"]  # the peers draw no plots either
    command += ["--quantize", "false"]
    return watch([*command, "--out", "ours"], folder, "epoch ")


def compare_speed(args: argparse.Namespace, size: str, folder: Path) -> None:
    photos = copy_dataset(args.dataset, folder, {"train": args.photos, "val": TOKEN_VALIDATION})
    ours = run_pomona(
        args, size, folder, "--epochs", args.epochs, "--batch", args.batch, "--crops", "false"
    )
    peer = run_peer(args, size, folder)
    our_rate = photos / statistics.median(end - start for start, end in pairwise(ours.marks))
    peer_epochs = zip(peer.marks[2::2], peer.marks[3::2], strict=True)
    peer_rate = photos / statistics.median(end - start for start, end in peer_epochs)
    print(
        f"yolov5-{size}: pomona {our_rate:.1f} images/s in {ours.peak_bytes / 2**30:.2f} GiB, "
        f"{args.peer} {peer_rate:.1f} in {peer.peak_bytes / 2**30:.2f}: "
        f"{our_rate / peer_rate:.2f} times the speed, "
        f"{ours.peak_bytes / peer.peak_bytes:.2f} of the memory",
        flush=True,
    )


def compare_accuracy(args: argparse.Namespace, size: str, folder: Path) -> None:
    """Pomona gets a quarter of the peer's wall time. Its evaluator scores both."""
    copy_dataset(args.dataset, folder, {"train": args.photos, "val": None})
    peer = run_peer(args, size, folder)
    ours = run_pomona(args, size, folder, "--minutes", peer.seconds / 60 / 4)
    for run, model in ((peer, "peer/weights/best.pt"), (ours, "ours/best.safetensors")):
        command = [args.pomona, "eval", "--data", "data.yaml", "--model", model, "--iou", "0.6"]
        scores = json.loads(subprocess.check_output([*command, "--json"], cwd=folder))
        print(
            f"{model}: AP50 {scores['ap50']:.3f}, AP50:95 {scores['ap']:.3f} in {run.seconds:.0f} s"
        )


def main() -> None:
    def full_path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(prog="bench/run training", description=__doc__)
    parser.add_argument("--pomona", type=full_path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("dataset", type=full_path, help="with data.yaml, images/ and labels/")
    parser.add_argument("--sizes", default="ns", help="any of n, s and m")
    parser.add_argument("--peer", choices=["yolov5", "ultralytics"], default="yolov5")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--weights", type=full_path, help="a YOLOv5 .pt for both to start from")
    parser.add_argument("--photos", type=int, help="train on only the first so many")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--batch", type=int, default=16)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--accuracy", action="store_true", help=compare_accuracy.__doc__)
    args = parser.parse_args()
    if args.peer != "yolov5" and (args.accuracy or args.weights):
        parser.error("--accuracy and --weights need --peer yolov5")
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as folder:
            (compare_accuracy if args.accuracy else compare_speed)(args, size, Path(folder))


if __name__ == "__main__":
    main()
