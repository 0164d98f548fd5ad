"""Runs one peer's own trainer, and prints a line as each epoch's training starts and ends.

Started by the other benchmarks, in a scratch folder, since the peers write into their data.
"""

import argparse
import os
from pathlib import Path

# YOLOv5 7.0 predates these versions of PyTorch and NumPy, and neither peer may go online.
os.environ.update(
    TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD="1",
    YOLO_OFFLINE="true",
    YOLO_AUTOINSTALL="false",
    YOLOv5_AUTOINSTALL="false",
)


def mark_start(*_: object, **__: object) -> None:
    print("\nmark start", flush=True)


def mark_end(*_: object, **__: object) -> None:
    print("\nmark end", flush=True)


def train_yolov5(args: argparse.Namespace) -> None:
    import numpy as np
    import torch
    import yolov5.train
    from yolov5.utils.callbacks import Callbacks

    np.trapz = np.trapezoid  # type: ignore[attr-defined]
    yolov5.utils.general.check_font = lambda *_, **__: None
    torch.set_num_threads(args.threads)  # it would take one fewer than the cores
    options = yolov5.train.parse_opt(known=True)
    vars(options).update(
        data="data.yaml",
        weights=args.weights or "",
        cfg="" if args.weights else f"yolov5{args.size}.yaml",
        epochs=args.epochs,
        batch_size=args.batch,
        device=args.device.replace("cuda", "0"),
        cache="ram",
        noplots=True,
        project=".",
        name="peer",
    )
    callbacks = Callbacks()
    callbacks.register_action("on_train_epoch_start", callback=mark_start)
    callbacks.register_action("on_train_epoch_end", callback=mark_end)
    yolov5.train.main(options, callbacks)


def train_ultralytics(args: argparse.Namespace) -> None:
    import torch
    import ultralytics

    # As "ultralytics" it is only timed, so every epoch should be alike.
    timed = args.peer == "ultralytics"
    model = ultralytics.YOLO(args.weights or f"{'yolov5' if timed else args.peer}{args.size}.yaml")
    model.add_callback("on_train_start", lambda _: torch.set_num_threads(args.threads))
    model.add_callback("on_train_epoch_start", mark_start)
    model.add_callback("on_train_epoch_end", mark_end)
    model.train(
        data="data.yaml",
        epochs=args.epochs,
        batch=args.batch,
        device=args.device.replace("cuda", "0"),
        cache="ram",
        plots=False,
        project=Path.cwd(),
        name="peer",
        **({"close_mosaic": 0} if timed else {}),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("peer", "size", "device", "weights"):
        parser.add_argument(name)
    for name in ("epochs", "batch", "threads"):
        parser.add_argument(name, type=int)
    arguments = parser.parse_args()
    (train_yolov5 if arguments.peer == "yolov5" else train_ultralytics)(arguments)
