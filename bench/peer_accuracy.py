"""Photos for the peers' quantisers, and a quantised peer's detections for `pomona eval`.

The peer sees the same pixels as Pomona only if the photos are squares of the model's input size.
"""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml
from peer_engines import Inference, as_floats

CONFIDENCE = 0.001  # as `pomona eval` has it


def photos_of(data: Path, split: str) -> list[Path]:
    """For a data.yaml whose splits are folders beside it."""
    folder = data.parent / yaml.safe_load(data.read_text())[split]
    return sorted(path for path in folder.iterdir() if path.suffix.lower() in (".jpg", ".png"))


def read_square(photo: Path, side: int) -> tuple[Any, float]:
    """The photo in the corner of a grey square, and the photo's pixels in one of the square's."""
    pixels = cv2.imread(str(photo))[..., ::-1]
    scale = max(pixels.shape[:2]) / side
    pixels = cv2.resize(pixels, None, fx=1 / scale, fy=1 / scale)
    square = np.full((side, side, 3), 114, np.uint8)
    square[: pixels.shape[0], : pixels.shape[1]] = pixels
    return square, scale


def decode(output: Any, head: Any) -> Any:
    """Rows of x, y, width, height, score and class, with x and y at the top left."""
    anchors = np.array(head["anchors"])
    fields = 1 / (1 + np.exp(-output[0].reshape(len(anchors), -1, *output.shape[2:])))
    scores = fields[:, 4] * fields[:, 5:].max(1)
    anchor, y, x = np.nonzero(scores >= CONFIDENCE)
    rows = fields[anchor, :, y, x]
    size = (2 * rows[:, 2:4]) ** head["power"] * anchors[anchor]
    offset = (2 * rows[:, :2] - 1) * head["reach"] + 0.5
    corner = (offset + np.stack([x, y], 1)) * head["stride"] - size / 2
    return np.column_stack([corner, size, scores[anchor, y, x], rows[:, 5:].argmax(1)])


def save_detections(infer: Inference, info: Any, photos: list[Path], out: Path) -> None:
    """`info` is what `pomona info --json` says of the model."""
    lines = []
    for photo in photos:
        square, scale = read_square(photo, info["imgsz"])
        outputs = zip(infer(as_floats(square)), info["heads"], strict=True)
        rows = np.concatenate([decode(output, head) for output, head in outputs])
        kept = cv2.dnn.NMSBoxes(rows[:, :4].tolist(), rows[:, 4].tolist(), 0, info["iou"])
        fruits = [
            {
                "box": (scale * np.clip([x, y, x + width, y + height], 0, len(square))).tolist(),
                "score": score,
                "class": info["classes"][int(label)],
            }
            for x, y, width, height, score, label in rows[list(kept)].tolist()
        ]
        lines.append(json.dumps({"source": str(photo), "fruits": fruits}) + "\n")
    out.write_text("".join(lines))
