"""Trains the contest's entries, each in a folder of its own. A finished run is never repeated.

A peer's trainer is given epochs, not minutes: as many as fill the time at the pace that it shows on
the quiet machine, to the nearest whole. Other work then has no bearing on its result.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

from training import Run, copy_dataset, watch

PEERS = ("yolov5", "yolo11", "yolo26")
BATCH = 16  # the default of both trainers
PROBE = {"train": 8 * BATCH, "val": 43}  # in the usual proportion


def run_peer(args: argparse.Namespace, peer: str, folder: Path, epochs: int, threads: int) -> Run:
    weights = args.weights / f"{peer}n.pt" if args.weights else None
    start = weights if weights and weights.exists() else ""
    script = Path(__file__).with_name("peer_trainer.py")
    command = [args.trainer, script, peer, "n", "cpu", start, epochs, BATCH, threads]
    return watch(command, folder, "mark start")


def seconds_a_photo(args: argparse.Namespace, peer: str, dataset: Path) -> float:
    """With its share of validation, but none of the trainer's start and end."""
    note = args.keep / f"{peer}n-pace.json"
    if not note.exists():
        with tempfile.TemporaryDirectory() as folder:
            photos = copy_dataset(dataset, Path(folder), dict(PROBE))
            marks = run_peer(args, peer, Path(folder), 3, args.threads).marks
        note.write_text(json.dumps((marks[2] - marks[1]) / photos))
    return float(json.loads(note.read_text()))


def train_peer(args: argparse.Namespace, peer: str, dataset: Path) -> Path:
    """Returns the model."""
    folder: Path = args.keep / dataset.name / f"{peer}n"
    if not (folder / "run.json").exists():
        pace = seconds_a_photo(args, peer, dataset)
        shutil.rmtree(folder, ignore_errors=True)
        photos = copy_dataset(dataset, folder, {"train": None, "val": None})
        epochs = max(1, round(60 * args.minutes / (pace * photos)))
        run_peer(args, peer, folder, epochs, args.peer_threads or args.threads)
        run = {"epochs": epochs, "minutes": epochs * pace * photos / 60}
        (folder / "run.json").write_text(json.dumps(run))
    return folder / "peer/weights/best.pt"


def train_pomona(args: argparse.Namespace, dataset: Path) -> Path:
    """From random weights, since the starter has seen these crops. Returns the INT8 model."""
    folder: Path = args.keep / dataset.name / "pomona-n"
    if not (folder / "best-int8.safetensors").exists():
        shutil.rmtree(folder, ignore_errors=True)
        command = [args.pomona, "train", "--data", dataset / "data.yaml", "--weights", "none"]
        command += ["--minutes", args.own_minutes or args.minutes, "--threads", args.threads]
        watch([*command, "--report", "false", "--out", folder], args.keep, "epoch ")
    return folder / "best-int8.safetensors"
