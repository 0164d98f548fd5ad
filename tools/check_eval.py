"""Scores `pomona detect`'s output with pycocotools, and compares that with `pomona eval`.

The dataset has the plain layout: data.yaml, images/val and labels/val with box rows.
"""

import argparse
import contextlib
import io
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

TOLERANCE = 1e-4


def read_labels(path: Path, width: int, height: int) -> list[tuple[int, list[float]]]:
    """Classes and COCO boxes, cleaned as Pomona does: clipped, and none empty or repeated."""
    lines = path.read_text().splitlines() if path.exists() else []
    rows = dict.fromkeys(tuple(map(float, line.split())) for line in lines if line.strip())
    labels = []
    for class_id, x, y, w, h in rows:
        x1, x2 = (min(max(edge, 0), 1) * width for edge in (x - w / 2, x + w / 2))
        y1, y2 = (min(max(edge, 0), 1) * height for edge in (y - h / 2, y + h / 2))
        if x2 > x1 and y2 > y1:
            labels.append((int(class_id), [x1, y1, x2 - x1, y2 - y1]))
    return labels


def coco_scores(records: list[Any], label_folder: Path, names: list[str]) -> dict[str, float]:
    truths: list[dict[str, Any]] = []
    detections = []
    for image_id, record in enumerate(records):
        path = label_folder / f"{Path(record['source']).stem}.txt"
        for class_id, box in read_labels(path, record["width"], record["height"]):
            truth = {"image_id": image_id, "category_id": class_id, "bbox": box}
            truths.append(truth | {"id": len(truths) + 1, "area": box[2] * box[3], "iscrowd": 0})
        for fruit in record["fruits"]:
            if fruit["class"] in names:
                x1, y1, x2, y2 = fruit["box"]
                found = {"image_id": image_id, "category_id": names.index(fruit["class"])}
                detections.append(
                    found | {"bbox": [x1, y1, x2 - x1, y2 - y1], "score": fruit["score"]}
                )

    with contextlib.redirect_stdout(io.StringIO()):
        dataset = COCO()
        dataset.dataset = {
            "info": {},
            "images": [{"id": index} for index in range(len(records))],
            "categories": [{"id": index} for index in range(len(names))],
            "annotations": truths,
        }
        dataset.createIndex()
        scorer = COCOeval(dataset, dataset.loadRes(detections), "bbox")
        scorer.params.maxDets = [len(detections)]
        scorer.params.areaRng = scorer.params.areaRng[:1]
        scorer.evaluate()
        scorer.accumulate()
    precision = scorer.eval["precision"]  # IoU threshold first; -1 for a class with no labels
    return {
        "ap50": float(precision[0][precision[0] >= 0].mean()),
        "ap": float(precision[precision >= 0].mean()),
    }


def compare(pomona: Path, model: Path, dataset: Path) -> dict[str, tuple[float, float]]:
    """Pomona's figure and pycocotools', by name."""

    def run(*words: str | Path) -> list[Any]:
        output = subprocess.check_output([pomona, *words, "--model", model, "--json"])
        return [json.loads(line) for line in output.splitlines()]

    ours = run("eval", "--data", dataset / "data.yaml")[0]
    records = run("detect", dataset / "images/val", "--conf", "0.001")
    theirs = coco_scores(records, dataset / "labels/val", list(ours["by_class"]))
    return {name: (ours[name], value) for name, value in theirs.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("dataset", type=Path)
    args = parser.parse_args()
    figures = compare(Path(__file__).parents[1] / "build/bin/pomona", args.model, args.dataset)
    for name, (ours, theirs) in figures.items():
        print(f"{name}: pomona {ours:.7f}, pycocotools {theirs:.7f}")
    return int(any(abs(ours - theirs) > TOLERANCE for ours, theirs in figures.values()))


if __name__ == "__main__":
    sys.exit(main())
