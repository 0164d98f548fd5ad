"""Times whole commands, from files to results, beside Ultralytics and SAHI.

All run the same trained network at the same size and thresholds: Pomona from its INT8 file, and
the peers through OpenVINO INT8. Times for folders leave out the peers' start and first photo, and
include Pomona's.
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

import numpy as np
import peer_accuracy
import peer_engines
import yaml
from engines import CALIBRATION_PHOTOS, apart, export_heads, pomona


def add_decoding(model: Any, info: Any) -> Any:
    """The rows that Ultralytics reads, [1, 4 + classes, anchors], from the heads' outputs."""
    import openvino
    from openvino import opset13 as op

    levels = []
    for result, head in zip(model.get_results(), info["heads"], strict=True):
        anchors = np.float32(head["anchors"]).T[None, :, :, None]
        side = info["imgsz"] // head["stride"]
        cells = np.float32(np.mgrid[:side, :side][::-1].reshape(1, 2, 1, -1) - 0.5)
        fields = op.reshape(result.input_value(0), [1, anchors.shape[2], -1, side**2], False)
        fields = op.sigmoid(op.transpose(fields, [0, 2, 1, 3]))
        xy, wh, objectness, classes = op.variadic_split(fields, 1, [2, 2, 1, -1]).outputs()
        centre = op.multiply(op.add(op.add(xy, xy), cells), np.float32(head["stride"]))
        size = op.multiply(op.multiply(wh, wh), 4 * anchors)
        rows = op.concat([centre, size, op.multiply(objectness, classes)], 1)
        levels.append(op.reshape(rows, [0, 0, -1], True))
    return openvino.Model([op.concat(levels, 2)], model.get_parameters())


def write_peer_model(network: Path, data: Path, info: Any, folder: Path) -> None:
    import openvino

    photos = peer_accuracy.photos_of(data, "train")[:CALIBRATION_PHOTOS]
    pictures = [peer_accuracy.read_square(photo, info["imgsz"])[0] for photo in photos]
    quantized = network.with_suffix(".xml")
    peer_engines.quantize_openvino(network, pictures, quantized)
    model = add_decoding(openvino.Core().read_model(quantized), info)
    openvino.save_model(model, folder / "model.xml")
    names = dict(enumerate(info["classes"]))
    about = {"task": "detect", "stride": 32, "batch": 1, "imgsz": [info["imgsz"]] * 2}
    (folder / "metadata.yaml").write_text(yaml.safe_dump(about | {"names": names}))


def time_peer(model: Path, info: Any, folder: Path, tiled: bool) -> tuple[float, int]:
    """Seconds, and the fruit found."""
    from sahi import AutoDetectionModel
    from sahi.predict import get_sliced_prediction
    from ultralytics import YOLO

    photos = [str(photo) for photo in sorted(folder.iterdir())]
    network = YOLO(model, task="detect")
    options = {"conf": info["confidence"], "iou": info["iou"], "verbose": False}
    network(photos[0], **options)
    slicer = AutoDetectionModel.from_pretrained(
        "ultralytics", model=network, confidence_threshold=info["confidence"], device="cpu"
    )
    tiles = {"slice_height": info["imgsz"], "slice_width": info["imgsz"], "verbose": 0}
    start = time.perf_counter()
    if tiled:
        found = [get_sliced_prediction(p, slicer, **tiles).object_prediction_list for p in photos]
    else:
        found = [result.boxes for result in network(str(folder), stream=True, **options)]
    return time.perf_counter() - start, sum(map(len, found))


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
    peer = work / "int8_openvino_model"
    network = export_heads(args, args.model, work / "heads.onnx", "--imgsz", info["imgsz"])
    apart(write_peer_model, network, args.data, info, peer)
    tiles = peer_accuracy.photos_of(args.data, "val")
    large = sorted(path for path in args.photos.iterdir() if path.suffix.lower() == ".jpg")
    ours = [args.pomona, "detect", "--json", "--model", args.int8_model]

    print("| job | pomona, s | peer, s | lead | pomona, fruit | peer, fruit |\n" + "|---" * 6 + "|")
    jobs = [("large photos", large, 24, False), ("tiles", tiles, 150, False)]
    for name, photos, count, tiled in [*jobs, ("large photos, tiled", large, 2, True)]:
        folder = linked(photos, count, work / name)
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
        print(
            f"| {count} {name} | {fast:.2f} | {slow:.2f} | {slow / fast:.2f} | {found} | {peer_found} |",
            flush=True,
        )

    yolo = [Path(sys.executable).with_name("yolo"), "predict", "task=detect", "save=False"]
    starts = [
        (run(*ours, tiles[0])[:2], run(*yolo, f"model={peer}", f"source={tiles[0]}")[:2])
        for _ in range(args.rounds)
    ]
    (fast, small), (slow, big) = (statistics.median_low(side) for side in zip(*starts, strict=True))
    print(
        f"\nOne tile from a cold start: {fast:.3f} s and {small:.0f} MB, against {slow:.2f} s and {big:.0f} MB: {slow / fast:.0f}x"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="bench/run whole-path", description=__doc__)
    parser.add_argument("--pomona", required=True, help=argparse.SUPPRESS)
    parser.add_argument("model", help="a float model")
    parser.add_argument("int8_model", help="the same, quantised")
    parser.add_argument("data", type=Path, help="its data.yaml, of tiles")
    parser.add_argument("photos", type=Path, help="a folder of large JPEG photos")
    parser.add_argument("--rounds", type=int, default=3)
    os.environ["YOLO_OFFLINE"] = "true"
    with tempfile.TemporaryDirectory() as scratch:
        report(parser.parse_args(), Path(scratch))
