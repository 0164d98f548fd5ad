"""Trains the papers' rivals on a dataset, and has `pomona eval` compare them with your models.

Run it again with the same --out to add rivals, or to carry on after those that are finished.
"""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

import rival_models
import yaml

TIMED_PHOTOS = 7


def pomona(args: argparse.Namespace, *words: object) -> str:
    return subprocess.check_output([args.pomona, *map(str, words)], text=True)


def converted(args: argparse.Namespace, label_format: str) -> Path:
    """A copy, as the peers read only clean labels and write into their data."""
    folder: Path = args.out / f"data-{label_format}"
    if not (folder / "data.yaml").exists():
        pomona(args, "convert", "--data", args.dataset, "--to", label_format, "--out", folder)
    return folder


def photos_in(data: Path, split: str) -> list[Path]:
    return sorted(path for path in (data / "images" / split).rglob("*") if path.is_file())


def save_predictions(
    rival: rival_models.Rival, photos: list[Path], names: list[str], file: Path
) -> None:
    with file.open("w") as lines:
        for path in photos:
            photo = rival_models.open_upright(path)
            fruits = [
                {"box": box, "score": score, "class": names[class_id]}
                for box, score, class_id in rival.detect(photo, rival_models.LOWEST_SCORE)
            ]
            record = {"source": str(path), "width": photo.width, "height": photo.height}
            print(json.dumps(record | {"fruits": fruits}), file=lines)


def median_ms(rival: rival_models.Rival, photos: list[Path], confidence: float) -> float:
    """From a decoded photo to its boxes, as `eval` times Pomona's models."""
    times = []
    for photo in map(rival_models.open_upright, photos[:TIMED_PHOTOS]):
        rival.detect(photo, confidence)
        start = time.perf_counter()
        rival.detect(photo, confidence)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def prepare(
    name: str, args: argparse.Namespace, setup: rival_models.Setup, names: list[str]
) -> Path:
    """Returns the file of its predictions."""
    file: Path = args.out / f"{name}-{args.split}.jsonl"
    about_file = file.with_suffix(".about.json")
    if about_file.exists():
        return file
    rival = rival_models.train(name, setup)
    data = setup.yolo_data
    for split in {"val", args.split}:
        save_predictions(rival, photos_in(data, split), names, args.out / f"{name}-{split}.jsonl")
    # Like Pomona's models, each gets the confidence with its best F1 on the validation photos.
    on_val = pomona(
        args, "eval", "--data", data, "--predictions", args.out / f"{name}-val.jsonl", "--json"
    )
    confidence = json.loads(on_val)["confidence"]
    about: dict[str, Any] = {
        "name": name,
        "confidence": confidence,
        "parameters": rival.parameters,
        "bytes": rival.file.stat().st_size,
        "ms": median_ms(rival, photos_in(data, args.split), confidence),
    }
    about_file.write_text(json.dumps(about))
    return file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pomona", type=Path, required=True)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs/rivals"))
    parser.add_argument("--models", type=Path, nargs="*", default=[], help="Pomona's, to compare")
    parser.add_argument(
        "--rivals",
        nargs="+",
        default=["faster-rcnn", "ssd", "yolov5s", "yolov8s"],
        help="faster-rcnn, ssd, or any of Ultralytics' detectors",
    )
    parser.add_argument("--split", default="val")
    parser.add_argument("--epochs", type=int, default=100)
    parser.add_argument("--imgsz", type=int, default=640)
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--scratch", action="store_true", help="download no pretrained weights")
    args = parser.parse_args()
    args.out = args.out.resolve()

    # Rivals that were trained in different ways must not meet in one table.
    settings = json.dumps(
        [str(args.dataset.resolve()), args.epochs, args.imgsz, args.batch, args.scratch]
    )
    settings_file = args.out / "settings.json"
    if settings_file.exists() and settings_file.read_text() != settings:
        parser.error(f"{args.out} holds a comparison with other settings; choose a new --out")
    yolo_data, coco_data = converted(args, "yolo"), converted(args, "coco")
    settings_file.write_text(settings)
    description = yaml.safe_load((yolo_data / "data.yaml").read_text())
    if description.get("equalized"):
        parser.error("the rivals cannot equalise what they see; augment with --equalize false")

    setup = rival_models.Setup(
        yolo_data,
        coco_data,
        args.out,
        args.epochs,
        args.imgsz,
        args.batch,
        args.device,
        not args.scratch,
    )
    files = [prepare(name, args, setup, description["names"]) for name in args.rivals]
    words = ["--data", yolo_data, "--split", args.split, "--predictions", *files]
    if args.models:
        words += ["--model", *args.models, "--device", args.device]
    report = args.out / f"report-{len(list(args.out.glob('report-*'))) + 1}"
    print(pomona(args, "eval", *words, "--out", report))


if __name__ == "__main__":
    main()
