"""Trains pomona-n and its peers for the same time, and then sets accuracy against speed.

The peers get the easier terms. Each is credited with its float model's accuracy, and with the time
of its network alone in INT8, on the faster of OpenVINO and ONNX Runtime. Pomona's accuracy is its
INT8 model's, and its time includes making the boxes. `pomona eval` scores them all.
"""

import argparse
import json
import os
import statistics
from dataclasses import dataclass
from pathlib import Path

import peer_accuracy
import peer_engines
from contest_training import PEERS, train_peer, train_pomona
from engines import apart, export_heads, pomona, time_peer

os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false")

PEER_SIDES = (320, 480, 640)
OWN_SIDES = (256, 320, 384, 480, 640)
ROUNDS = 3


@dataclass
class Point:
    entry: str
    side: int
    ap: float
    milliseconds: float = 0


def predict_with_ultralytics(model: Path, data: Path, side: int, out: Path) -> None:
    from ultralytics import YOLO

    network, lines = YOLO(model), []
    for photo in peer_accuracy.photos_of(data, "val"):
        (result,) = network.predict(photo, imgsz=side, conf=peer_accuracy.CONFIDENCE, verbose=False)
        fruits = [
            {"box": box, "score": score, "class": result.names[int(label)]}
            for *box, score, label in result.boxes.data.tolist()
            if box[2] > box[0] and box[3] > box[1]  # a young YOLO26 turns some inside out
        ]
        lines.append(json.dumps({"source": str(photo), "fruits": fruits}) + "\n")
    out.write_text("".join(lines))


def score(args: argparse.Namespace, entry: str, model: Path, data: Path, side: int) -> float:
    note = model.with_name(f"ap-{side}.json")
    if not note.exists():
        words: list[object] = ["--model", model, "--imgsz", side]
        if entry == "yolov5":
            words += ["--iou", 0.6]  # as its own validation has it
        elif entry != "pomona":
            predictions = model.with_name(f"predictions-{side}.jsonl")
            apart(predict_with_ultralytics, model, data, side, predictions)
            words = ["--predictions", predictions]
        note.write_text(json.dumps(pomona(args, "eval", "--data", data, "--brief", *words)["ap"]))
    return 100 * float(json.loads(note.read_text()))


def export_with_ultralytics(model: Path, side: int, out: Path) -> None:
    from ultralytics import YOLO

    Path(YOLO(model).export(format="onnx", imgsz=side, simplify=False)).rename(out)


def quantize_for_timing(network: Path, data: Path, side: int) -> None:
    """Two photos will do, since these models' accuracy is not used."""
    photos = peer_accuracy.photos_of(data, "train")[:2]
    pictures = [peer_accuracy.read_square(photo, side)[0] for photo in photos]
    peer_engines.quantize_openvino(network, pictures, network.with_suffix(".int8.xml"))
    peer_engines.quantize_onnxruntime(network, pictures, network.with_suffix(".int8.onnx"))


def time_entry(args: argparse.Namespace, entry: str, model: Path, data: Path, side: int) -> float:
    if entry == "pomona":
        words = ["--model", model, "--imgsz", side, "--threads", args.threads]
        return float(pomona(args, "bench", *words)["total_ms"])
    # YOLOv5's graph, cut at its heads, serves every size.
    network = args.keep / f"{entry}n-{'any' if entry == 'yolov5' else side}.onnx"
    if not network.with_suffix(".int8.onnx").exists():
        if entry == "yolov5":
            export_heads(args, str(model), network)
        else:
            apart(export_with_ultralytics, model, side, network)
        apart(quantize_for_timing, network, data, side)
    ways = [("openvino", ".int8.xml"), ("onnxruntime", ".int8.onnx")]
    if entry == "yolov5":  # OpenVINO cannot compile the others as ONNX Runtime quantises them
        ways.append(("openvino", ".int8.onnx"))
    return min(
        float(apart(time_peer, engine, network.with_suffix(suffix), (side, side), args.threads, 20))
        for engine, suffix in ways
    )


def print_leads(dataset: str, points: list[Point]) -> None:
    own = [point for point in points if point.entry == "pomona"]
    for point in points:
        line = f"| {dataset} | {point.entry} | {point.side} | {point.ap:.1f} |"
        line += f" {point.milliseconds:.2f} |"
        as_good = [other for other in own if other.ap >= point.ap]
        if point.entry != "pomona" and as_good:
            best = min(as_good, key=lambda other: other.milliseconds)
            line += f" {point.milliseconds / best.milliseconds:.1f} times as fast at {best.side} |"
        print(line)


def plot(results: dict[str, list[Point]], file: Path) -> None:
    from matplotlib import pyplot

    pyplot.rcParams["svg.fonttype"] = "none"
    figure, axes = pyplot.subplots(
        1, len(results), figsize=(3.4 * len(results), 3.2), squeeze=False
    )
    for axis, (dataset, points) in zip(axes[0], results.items(), strict=True):
        for colour, entry in enumerate(("pomona", *PEERS)):
            line = [
                (point.milliseconds, point.ap, point.side)
                for point in points
                if point.entry == entry
            ]
            if line:
                name = "pomona-n" if entry == "pomona" else f"{entry}n".replace("yolo", "YOLO")
                axis.plot(*list(zip(*line, strict=True))[:2], "o-", color=f"C{colour}", label=name)
            for x, y, side in line:
                axis.annotate(side, (x, y), (4, -9), textcoords="offset points", fontsize=7)
        axis.set(title=dataset, xlabel="milliseconds a frame", ylabel="AP50:95", xlim=0)
        axis.legend(loc="lower right")
    figure.tight_layout()
    figure.savefig(file, metadata={"Date": None, "Creator": None})


def parse_arguments() -> argparse.Namespace:
    def full_path(text: str) -> Path:
        return Path(text).absolute()

    parser = argparse.ArgumentParser(prog="bench/run contest", description=__doc__)
    for hidden in ("--pomona", "--trainer"):
        parser.add_argument(hidden, type=full_path, required=True, help=argparse.SUPPRESS)
    parser.add_argument(
        "datasets", type=full_path, nargs="+", help="with data.yaml, images/ and labels/"
    )
    parser.add_argument(
        "--keep",
        type=full_path,
        required=True,
        help="a folder for the runs; those in it are reused",
    )
    parser.add_argument(
        "--weights",
        type=full_path,
        help="a folder with any of yolov5n.pt, yolo11n.pt and yolo26n.pt",
    )
    parser.add_argument("--peers", nargs="+", default=PEERS, choices=PEERS)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--own-minutes", type=float, help="a shorter time for Pomona")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument(
        "--peer-threads", type=int, help="for their training, which only takes longer with fewer"
    )
    parser.add_argument(
        "--finished", action="store_true", help="train nothing, and compare the runs that are there"
    )
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    args.keep.mkdir(parents=True, exist_ok=True)
    results: dict[str, list[Point]] = {}
    examples: dict[str, tuple[Path, Path]] = {}  # for timing, which the crop has no bearing on
    for dataset in args.datasets:
        data, points = dataset / "data.yaml", results.setdefault(dataset.name, [])
        for entry in ("pomona", *args.peers):
            if (
                args.finished
                and entry != "pomona"
                and not (args.keep / dataset.name / f"{entry}n/run.json").exists()
            ):
                continue
            model = (
                train_pomona(args, dataset)
                if entry == "pomona"
                else train_peer(args, entry, dataset)
            )
            examples.setdefault(entry, (model, data))
            for side in OWN_SIDES if entry == "pomona" else PEER_SIDES:
                points.append(Point(entry, side, score(args, entry, model, data, side)))

    everyone = [point for points in results.values() for point in points]
    times: dict[tuple[str, int], list[float]] = {
        (point.entry, point.side): [] for point in everyone
    }
    for _ in range(ROUNDS):
        for (entry, side), values in times.items():
            values.append(time_entry(args, entry, *examples[entry], side))
    for point in everyone:
        point.milliseconds = statistics.median(times[point.entry, point.side])
    for name, points in results.items():
        print_leads(name, points)
    plot(results, args.keep / "contest.svg")


if __name__ == "__main__":
    main()
