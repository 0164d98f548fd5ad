"""Times `pomona eval --predictions` beside pycocotools and faster-coco-eval, on the same two files.

Pomona's time is the whole process; the peers' runs from loading the files to their summary.
"""

import argparse
import contextlib
import io
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import faster_coco_eval
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

MOST_DETECTIONS = 100  # all that the peers score in a photo by default


def pomona(args: argparse.Namespace, *words: object) -> list[Any]:
    command = [args.pomona, *map(str, words), "--json"]
    return list(
        map(json.loads, subprocess.check_output(command, stderr=subprocess.DEVNULL).splitlines())
    )


def write_repeated(original: Path, records: list[Any], repeats: int, folder: Path) -> str:
    """The validation split, `repeats` times over. Returns a description of its size."""
    coco = json.loads((original / "annotations/instances_val.json").read_text())
    fruits = {Path(record["source"]).name: record["fruits"] for record in records}
    categories = {entry["name"]: entry["id"] for entry in coco["categories"]}
    images: list[Any] = []
    annotations: list[Any] = []
    results = []
    (folder / "images").mkdir(parents=True)
    for repeat in range(repeats):
        shift = repeat * len(coco["images"])
        for image in coco["images"]:
            name = f"{repeat}-{image['file_name']}"
            (folder / "images" / name).symlink_to(original / "images/val" / image["file_name"])
            images.append(image | {"id": image["id"] + shift, "file_name": name})
            for fruit in fruits[image["file_name"]][:MOST_DETECTIONS]:
                x1, y1, x2, y2 = fruit["box"]
                found = {"image_id": image["id"] + shift, "category_id": categories[fruit["class"]]}
                results.append(
                    found
                    | {
                        "bbox": [x1, y1, round(x2 - x1, 3), round(y2 - y1, 3)],
                        "score": fruit["score"],
                    }
                )
        for entry in coco["annotations"]:
            annotations.append(
                entry | {"id": len(annotations) + 1, "image_id": entry["image_id"] + shift}
            )
    (folder / "labels.json").write_text(
        json.dumps(coco | {"images": images, "annotations": annotations})
    )
    (folder / "results.json").write_text(json.dumps(results))
    return f"{len(images)} photos, {len(annotations)} labels, {len(results)} detections"


def peer_ap(dataset_type: Any, scorer_type: Any, folder: Path) -> float:
    with contextlib.redirect_stdout(io.StringIO()):
        dataset = dataset_type(str(folder / "labels.json"))
        scorer = scorer_type(dataset, dataset.loadRes(str(folder / "results.json")), "bbox")
        scorer.evaluate()
        scorer.accumulate()
        scorer.summarize()
    return float(scorer.stats[0])


def compare(args: argparse.Namespace, folder: Path) -> None:
    def ours(*options: str) -> float:
        files = ["--data", folder / "labels.json", "--predictions", folder / "results.json"]
        return float(pomona(args, "eval", *files, *options)[0]["ap"])

    scorers: dict[str, Callable[[], float]] = {
        "pycocotools": lambda: peer_ap(COCO, COCOeval, folder),
        "faster-coco-eval": lambda: peer_ap(
            faster_coco_eval.COCO, faster_coco_eval.COCOeval_faster, folder
        ),
        "pomona": ours,
        "pomona --brief": lambda: ours("--brief"),
    }
    times: dict[str, list[float]] = {name: [] for name in scorers}
    ap = {}
    for _ in range(args.rounds):
        for name, score in scorers.items():
            start = time.perf_counter()
            ap[name] = score()
            times[name].append(time.perf_counter() - start)
    for name in scorers:
        seconds = statistics.median(times[name])
        speed = statistics.median(times["pycocotools"]) / seconds
        print(f"  {name:18} {seconds:7.3f} s  {speed:5.1f}x  AP50:95 {ap[name]:.6f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pomona", type=Path, required=True)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("model", type=Path, help="trained on that dataset")
    parser.add_argument("--repeats", type=int, nargs="+", default=[1, 32])
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        original = Path(scratch) / "original"
        pomona(args, "convert", "--data", args.dataset, "--to", "coco", "--out", original)
        records = pomona(
            args, "detect", original / "images/val", "--model", args.model, "--conf", 0.001
        )
        for repeats in args.repeats:
            folder = Path(scratch) / str(repeats)
            print(write_repeated(original, records, repeats, folder))
            compare(args, folder)


if __name__ == "__main__":
    main()
