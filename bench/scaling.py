"""Prints CPU time and memory for each kind of input, at a usual size and at ten times that."""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image


def boxes(count: int) -> list[list[float]]:
    """Crowded alike at any count, as x, y, width and height in shares of the photo."""
    side = 0.5 / count**0.5
    return [
        [x, y, side, side]
        for x, y in np.random.default_rng(0).uniform(0.05, 0.9, (count, 2)).tolist()
    ]


def photo(factor: int) -> str:
    width = round(4000 * factor**0.5) // 8 * 8
    Image.effect_noise((400, 300), 60).convert("RGB").resize((width, width * 3 // 4 // 8 * 8)).save(
        "a.jpg"
    )
    return "detect a.jpg"


def labels(factor: int, kind: str = "txt") -> str:
    for name in range(10):
        Image.effect_noise((640, 640), 60).save(f"{name}.jpg")
        rows = boxes(1200 * factor)
        corners = [[640 * x, 640 * y, 640 * (x + w), 640 * (y + h)] for x, y, w, h in rows]
        voc = "<object><name>a</name><bndbox><xmin>{}</xmin><ymin>{}</ymin>"
        voc += "<xmax>{}</xmax><ymax>{}</ymax></bndbox></object>"
        shapes = [{"label": "a", "points": [box[:2], box[2:]]} for box in corners]
        Path(f"{name}.{kind}").write_text(
            {
                "txt": "".join(f"0 {' '.join(map(str, row))}\n" for row in rows),
                "xml": f"<annotation>{''.join(voc.format(*box) for box in corners)}</annotation>",
                "json": json.dumps({"shapes": shapes}),
            }[kind]
        )
    return "check --data ."


def predictions(factor: int) -> str:
    labels(factor)
    fruits = [
        {
            "box": [640 * (x - w / 2), 640 * (y - h / 2), 640 * (x + w / 2), 640 * (y + h / 2)],
            "score": x,
            "class": "a",
        }
        for x, y, w, h in boxes(1200 * factor)
    ]
    Path("found.jsonl").write_text(
        "".join(
            json.dumps({"source": f"{name}.jpg", "fruits": fruits}) + "\n" for name in range(10)
        )
    )
    return "eval --data . --predictions found.jsonl --brief"


def frames(factor: int) -> str:
    Image.effect_noise((640, 360), 60).save("frame", "JPEG")
    for name in range(100 * factor):
        Path(f"{name}.jpg").symlink_to("frame")
    return "count . --imgsz 320"


INPUTS: dict[str, Callable[[int], str]] = {
    "`detect`, a JPEG of 12 MP": photo,
    "`check`, 10 YOLO files of 1,200 boxes": labels,
    "The same, in VOC": lambda factor: labels(factor, "xml"),
    "The same, in LabelMe": lambda factor: labels(factor, "json"),
    "`eval`, 10 photos of 1,200 boxes and detections": predictions,
    "`count`, 100 frames": frames,
}


def measure(pomona: Path, write: Callable[[int], str], factor: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        command = [
            "/usr/bin/time",
            "-o",
            ".usage",
            "-f",
            "%U %S %M",
            pomona,
            *write(factor).split(),
        ]
        subprocess.run(
            [*map(str, command), "--json", "--threads", "1"], check=True, capture_output=True
        )
        user, system, kibibytes = map(float, Path(".usage").read_text().split())
    return f"{user + system:.2f} s, {kibibytes / 1024:.0f} MiB"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="bench/run scaling", description=__doc__)
    parser.add_argument("--pomona", type=Path, required=True, help=argparse.SUPPRESS)
    program = parser.parse_args().pomona
    for title, writer in INPUTS.items():
        print(
            f"| {title} | {measure(program, writer, 1)} | {measure(program, writer, 10)} |",
            flush=True,
        )
