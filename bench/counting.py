"""Counts fruit in videos with `pomona count`, and with Ultralytics' ByteTrack and BoT-SORT.

There are two kinds of sequence: a rendered row with parallax, and a window that pans along real
labelled photos, set side by side. Every tracker gets the same boxes and frames. A peer's count is
the number of its ids, or of those with three sightings, whichever is nearer the truth.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false")

Rows = Any  # frame, id, left, top, width, height and score, as in a MOT file
PEERS = ("bytetrack", "botsort")
WINDOW = (640, 480)
# Speeds in a frame. The fast ones move most fruit by more than their width.
SEQUENCES = (
    ("rendered", "slow", 0.015),
    ("rendered", "fast", 0.1),
    ("photos", "slow", 12),
    ("photos", "fast", 70),
)


def read_rows(file: Path) -> Rows:
    return np.loadtxt(file, delimiter=",", usecols=range(7), ndmin=2)


def pan_photos(dataset: Path, folder: Path, speed: float, frames: int, seed: int) -> None:
    photos = sorted((dataset / "images/val").iterdir())
    np.random.default_rng(seed).shuffle(photos)
    tiles, labels, width = [], [], 0
    while width < speed * (frames + 4) + WINDOW[0]:
        photo = photos.pop()
        label = dataset / "labels/val" / f"{photo.stem}.txt"
        if not label.exists():
            continue
        tiles.append(cv2.resize(cv2.imread(str(photo)), (640, 640)))
        for _, x, y, w, h in 640 * np.loadtxt(label, ndmin=2).reshape(-1, 5):
            if min(w, h) > 4:
                labels.append([width + x - w / 2, y - h / 2, width + x + w / 2, y + h / 2])
        width += 640
    strip, boxes, truth = np.hstack(tiles), np.array(labels), []
    (folder / "frames").mkdir(parents=True)
    for frame in range(1, frames + 1):
        x, y = round(speed * (frame + 2 * np.sin(frame / 7))), round(80 + 20 * np.sin(frame / 5))
        cv2.imwrite(
            str(folder / f"frames/{frame:06}.jpg"), strip[y : y + WINDOW[1], x : x + WINDOW[0]]
        )
        seen = np.clip(boxes - [x, y, x, y], 0, WINDOW * 2)
        sides = seen[:, 2:] - seen[:, :2]
        for fruit in np.flatnonzero(sides.prod(1) >= 0.25 * (boxes[:, 2:] - boxes[:, :2]).prod(1)):
            truth.append([frame, fruit, *(seen[fruit, :2] + 1), *sides[fruit], 1])
    np.savetxt(folder / "truth.txt", np.array(truth), fmt="%g", delimiter=",")


def disturbed(truth: Rows, seed: int) -> Rows:
    """With a tenth dropped, and each side off by a deviation of 2 pixels."""
    random = np.random.default_rng(seed)
    rows = truth[random.random(len(truth)) >= 0.1].copy()
    low, high = random.normal(0, 2, (2, len(rows), 2))
    rows[:, 2:4] += low
    rows[:, 4:6] = np.maximum(rows[:, 4:6] + high - low, 1)
    rows[:, 6] = 0.9
    return rows


def detected(args: argparse.Namespace, folder: Path, *options: str) -> Rows:
    command = [args.pomona, "detect", folder / "frames", "--model", args.model, "--json", *options]
    return np.array(
        [
            [frame, -1, x1 + 1, y1 + 1, x2 - x1, y2 - y1, fruit["score"]]
            for frame, line in enumerate(subprocess.check_output(command).splitlines(), 1)
            for fruit in json.loads(line)["fruits"]
            for x1, y1, x2, y2 in [fruit["box"]]
        ]
    )


def track_with_pomona(args: argparse.Namespace, folder: Path, *options: object) -> Rows:
    with tempfile.TemporaryDirectory() as out:
        command = [args.pomona, "count", folder / "frames", *options, "--out", out]
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        return read_rows(Path(out, "tracks.txt"))


def track_with_peer(peer: str, folder: Path, boxes: Rows) -> Rows:
    from ultralytics.engine.results import Boxes
    from ultralytics.trackers import BOTSORT, BYTETracker
    from ultralytics.utils import ROOT, YAML, IterableSimpleNamespace

    settings = IterableSimpleNamespace(**YAML.load(ROOT / f"cfg/trackers/{peer}.yaml"))
    tracker = (BOTSORT if peer == "botsort" else BYTETracker)(settings)
    rows = []
    for frame, file in enumerate(sorted((folder / "frames").iterdir()), 1):
        picture, own = cv2.imread(str(file)), boxes[boxes[:, 0] == frame]
        table = np.column_stack(
            [own[:, 2:4] - 1, own[:, 2:4] + own[:, 4:6] - 1, own[:, 6], 0 * own[:, 6]]
        )
        for x1, y1, x2, y2, identity, *_ in tracker.update(
            Boxes(table, picture.shape[:2]), picture
        ):
            rows.append([frame, identity, x1 + 1, y1 + 1, x2 - x1, y2 - y1, 1])
    return np.array(rows).reshape(-1, 7)


def idf1(truth: Rows, tracks: Rows) -> float:
    """Ristani et al. (2016), with boxes matched at IoU 0.5."""
    fruit = np.unique(truth[:, 1], return_inverse=True)[1]
    track = np.unique(tracks[:, 1], return_inverse=True)[1]
    shared = np.zeros((fruit.max() + 1, track.max(initial=0) + 1))
    for frame in np.unique(truth[:, 0]):
        rows, columns = truth[:, 0] == frame, tracks[:, 0] == frame
        a, b = truth[rows, None, 2:6], tracks[None, columns, 2:6]
        ends = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:])
        overlap = np.clip(ends - np.maximum(a[..., :2], b[..., :2]), 0, None).prod(-1)
        iou = overlap / (a[..., 2:].prod(-1) + b[..., 2:].prod(-1) - overlap)
        shared[np.ix_(fruit[rows], track[columns])] += iou >= 0.5
    return float(2 * shared[linear_sum_assignment(shared, True)].sum() / (len(truth) + len(tracks)))


def judge(truth: Rows, tracks: Rows, is_peer: bool) -> str:
    fruit, lengths = len(set(truth[:, 1])), Counter(tracks[:, 1]).values()
    counts = [len(lengths), *([sum(length >= 3 for length in lengths)] if is_peer else [])]
    return (
        f"{min((count / fruit - 1 for count in counts), key=abs):+.1%}, {idf1(truth, tracks):.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run counting", description=__doc__)
    parser.add_argument("--pomona", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("dataset", type=Path, help="with images/val and labels/val")
    parser.add_argument("--model", help="also compare on this model's detections")
    parser.add_argument("--frames", type=int, default=150)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--peers", nargs="*", default=PEERS, choices=PEERS)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the sequences between runs")
    args = parser.parse_args()
    print(f"| Sequence | Boxes | Fruit | Pomona: count error, IDF1 | {' | '.join(args.peers)} |")
    with tempfile.TemporaryDirectory() as scratch:
        for kind, pace, speed in SEQUENCES:
            folder = Path(args.keep or scratch, f"{kind}-{pace}-{args.seed}-{args.frames}")
            if not folder.exists() and kind == "photos":
                pan_photos(args.dataset, folder, speed, args.frames, args.seed)
            elif not folder.exists():
                words = ["render", folder, args.seed, speed, args.frames]
                subprocess.run(
                    [args.pomona.with_name("harvest_bench"), *map(str, words)], check=True
                )
            truth = read_rows(folder / "truth.txt")
            boxes = disturbed(truth, args.seed)
            np.savetxt(folder / "boxes.txt", boxes, fmt="%.3f", delimiter=",")
            sources = {"true": (["--detections", folder / "boxes.txt"], [boxes])}
            if args.model:
                # The peers get the better of the model's own threshold, and the one `count` uses.
                lists = [detected(args, folder), detected(args, folder, "--conf", "0.1")]
                sources["model"] = (["--model", args.model], lists)
            for source, (options, lists) in sources.items():
                cells = [judge(truth, track_with_pomona(args, folder, *options), is_peer=False)]
                for peer in args.peers:
                    verdicts = [
                        judge(truth, track_with_peer(peer, folder, rows), True) for rows in lists
                    ]
                    cells.append(min(verdicts, key=lambda text: abs(float(text.split("%")[0]))))
                row = [f"{kind}, {pace}", source, str(len(set(truth[:, 1]))), *cells]
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
