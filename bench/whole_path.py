"""Times whole commands, from files to results, beside Ultralytics and SAHI.

All run the same trained network at the same size and thresholds: Pomona from its INT8 file, and
the peers through OpenVINO INT8. Times for folders leave out the peers' start and first photo, and
include Pomona's. SAHI merges its tiles' boxes in its own way.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import peer_accuracy
import yaml
from engines import apart, model_folder, pomona, prepare_int8
from peer_engines import Size


def add_decoding(model: Any, info: Any, size: Size) -> Any:
    """The rows that Ultralytics reads, [1, 4 + classes, anchors], from the heads' outputs."""
    import openvino
    from openvino import opset13 as op

    levels = []
    for result, head in zip(model.get_results(), info["heads"], strict=True):
        anchors = np.array(head["anchors"], np.float32).T[None, :, :, None]
        height, width = (side // head["stride"] for side in size)
        cells = np.float32(
            np.mgrid[:height, :width][::-1].reshape(1, 2, 1, -1) + 0.5 - head["reach"]
        )
        shape = [1, anchors.shape[2], -1, height * width]
        fields = op.reshape(result.input_value(0), shape, False)
        fields = op.sigmoid(op.transpose(fields, [0, 2, 1, 3]))
        xy, wh, objectness, classes = op.variadic_split(fields, 1, [2, 2, 1, -1]).outputs()
        centre = op.multiply(
            op.add(op.multiply(xy, np.float32(2 * head["reach"])), cells),
            np.float32(head["stride"]),
        )
        sides = op.multiply(op.power(op.add(wh, wh), np.float32(head["power"])), anchors)
        rows = op.concat([centre, sides, op.multiply(objectness, classes)], 1)
        levels.append(op.reshape(rows, [0, 0, -1], True))
    return openvino.Model([op.concat(levels, 2)], model.get_parameters())


def write_peer_model(quantized: Path, info: Any, size: Size, folder: Path) -> None:
    import openvino

    model = openvino.Core().read_model(quantized)
    model.reshape([1, 3, *size])
    openvino.save_model(add_decoding(model, info, size), folder / "model.xml")
    names = dict(enumerate(info["classes"]))
    about = {"task": "detect", "stride": 32, "batch": 1, "imgsz": list(size), "names": names}
    (folder / "metadata.yaml").write_text(yaml.safe_dump(about))


def input_size(photo: Path, long_side: int) -> Size:
    """As Pomona pads it, so that the peer does no more work."""
    shape = np.array(cv2.imread(str(photo)).shape[:2])
    height, width = np.ceil(np.round(shape * long_side / shape.max()) / 32).astype(int) * 32
    return int(height), int(width)


def time_peer(model: Path, info: Any, folder: Path, tiled: bool) -> tuple[float, int]:
    """Seconds, and the fruit found."""
    from sahi import AutoDetectionModel
    from sahi.predict import get_sliced_prediction
    from ultralytics import YOLO

    network = YOLO(model, task="detect")
    network.overrides |= {"iou": info["iou"], "agnostic_nms": True}
    slicer = AutoDetectionModel.from_pretrained(
        "ultralytics", model=network, confidence_threshold=info["confidence"], device="cpu"
    )
    tiles = {"slice_height": info["imgsz"], "slice_width": info["imgsz"], "verbose": 0}

    def count(source: Path) -> int:
        if not tiled:
            results = network(source, stream=True, conf=info["confidence"], verbose=False)
            return sum(len(result.boxes) for result in results)
        photos = sorted(source.iterdir()) if source.is_dir() else [source]
        results = [get_sliced_prediction(str(photo), slicer, **tiles) for photo in photos]
        return sum(len(result.object_prediction_list) for result in results)

    count(next(folder.iterdir()))
    start = time.perf_counter()
    found = count(folder)
    return time.perf_counter() - start, found


def run(*words: object) -> tuple[float, float, str]:
    """Seconds, peak megabytes and the output."""
    with tempfile.NamedTemporaryFile("r") as memory:
        command = ["/usr/bin/time", "-f", "%M", "-o", memory.name, *map(str, words)]
        start = time.perf_counter()
        output = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
        return time.perf_counter() - start, int(memory.read()) * 1024 / 1e6, output


def linked(photos: list[Path], count: int, folder: Path) -> Path:
    folder.mkdir()
    for index in range(count):
        photo = photos[index % len(photos)].resolve()
        (folder / f"{index}{photo.suffix}").symlink_to(photo)
    return folder


def report(args: argparse.Namespace, work: Path) -> None:
    info = pomona(args, "info", args.model)
    files = prepare_int8(args, args.model, args.data, model_folder(args.keep or work, args.model))
    tiles = peer_accuracy.photos_of(args.data, "val")
    large = sorted(path for path in args.photos.iterdir() if path.suffix.lower() == ".jpg")
    ours = [args.pomona, "detect", "--json", "--model", files["pomona"]]

    print("| job | pomona, s | peer, s | lead | pomona, fruit | peer, fruit |\n" + "|---" * 6 + "|")
    jobs = [("large photos", large, 24, False), ("tiles", tiles, 150, False)]
    for name, photos, count, tiled in [*jobs, ("large photos, tiled", large, 2, True)]:
        folder = linked(photos, count, work / name)
        peer = work / f"{count}_openvino_model"
        size = (info["imgsz"],) * 2 if tiled else input_size(photos[0], info["imgsz"])
        apart(write_peer_model, files[args.quantizer], info, size, peer)
        own, theirs = [], []
        for _ in range(args.rounds):
            seconds, _, output = run(*ours, folder, *(["--tile"] if tiled else []))
            own.append(
                (seconds, sum(len(json.loads(line)["fruits"]) for line in output.splitlines()))
            )
            theirs.append(apart(time_peer, peer, info, folder, tiled))
        (fast, found), (slow, peer_found) = (
            statistics.median_low(own),
            statistics.median_low(theirs),
        )
        times = f"{fast:.2f} | {slow:.2f} | {slow / fast:.2f}"
        print(f"| {count} {name} | {times} | {found} | {peer_found} |", flush=True)

    yolo = [Path(sys.executable).with_name("yolo"), "predict", "task=detect", "save=False"]
    starts = [
        (run(*ours, tiles[0])[:2], run(*yolo, f"model={peer}", f"source={tiles[0]}")[:2])
        for _ in range(args.rounds)
    ]
    (fast, small), (slow, big) = (statistics.median_low(side) for side in zip(*starts, strict=True))
    print(
        f"\nOne tile from a cold start: {fast:.3f} s and {small:.0f} MB, "
        f"against {slow:.2f} s and {big:.0f} MB: {slow / fast:.0f}x"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="bench/run whole-path", description=__doc__)
    parser.add_argument("--pomona", required=True, help=argparse.SUPPRESS)
    parser.add_argument("model", help="a float model")
    parser.add_argument("data", type=Path, help="its data.yaml, of tiles")
    parser.add_argument("photos", type=Path, help="a folder of large JPEG photos")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the quantised models")
    parser.add_argument(
        "--quantizer", choices=["openvino", "onnxruntime"], default="openvino", help="the peers'"
    )
    parser.add_argument("--rounds", type=int, default=3)
    os.environ["YOLO_OFFLINE"] = "true"
    with tempfile.TemporaryDirectory() as scratch:
        report(parser.parse_args(), Path(scratch))
