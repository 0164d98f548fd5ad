"""The papers' rivals, each trained by its own package, behind one interface."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from PIL import Image, ImageOps
from torchvision.models import detection
from torchvision.transforms.functional import to_tensor

LOWEST_SCORE = 0.001
MOST_DETECTIONS = 1000  # their defaults of 100 to 300 would cap a crowded photo

Detection = tuple[list[float], float, int]  # corners, score and class from 0


@dataclass
class Setup:
    yolo_data: Path  # the same dataset in two formats
    coco_data: Path
    folder: Path
    epochs: int
    imgsz: int
    batch: int
    device: str
    pretrained: bool


@dataclass
class Rival:
    detect: Callable[[Image.Image, float], list[Detection]]  # takes the lowest score to report
    parameters: int
    file: Path


def open_upright(path: Path) -> Image.Image:
    return ImageOps.exif_transpose(Image.open(path)).convert("RGB")


def train_ultralytics(name: str, setup: Setup) -> Rival:
    os.environ.update(YOLO_OFFLINE=str(not setup.pretrained).lower(), YOLO_AUTOINSTALL="false")
    import ultralytics

    model = ultralytics.YOLO(f"{name}.pt" if setup.pretrained else f"{name}.yaml")
    device = setup.device.replace("cuda", "0")
    model.train(
        data=setup.yolo_data / "data.yaml",
        epochs=setup.epochs,
        imgsz=setup.imgsz,
        batch=setup.batch,
        device=device,
        plots=False,
        project=setup.folder,
        name=name,
    )

    def detect(photo: Image.Image, lowest: float) -> list[Detection]:
        options = {"imgsz": setup.imgsz, "max_det": MOST_DETECTIONS, "device": device}
        rows = model.predict(photo, conf=lowest, verbose=False, **options)[0].boxes.data.tolist()
        return [(row[:4], row[4], int(row[5])) for row in rows]

    parameters = sum(tensor.numel() for tensor in model.model.parameters())
    return Rival(detect, parameters, Path(model.trainer.best))


def build_torchvision(name: str, class_count: int, setup: Setup) -> Any:
    """From an ImageNet backbone, if pretrained. Class 0 is their background."""
    common = {
        "num_classes": class_count + 1,
        "weights_backbone": "DEFAULT" if setup.pretrained else None,
    }
    if name == "ssd":  # its anchors are made for 300 pixels
        return detection.ssd300_vgg16(
            **common, detections_per_img=MOST_DETECTIONS, topk_candidates=MOST_DETECTIONS
        )
    return detection.fasterrcnn_resnet50_fpn(
        **common, min_size=setup.imgsz, max_size=setup.imgsz, box_detections_per_img=MOST_DETECTIONS
    )


def load_example(path: Path, annotations: list[Any], device: str) -> tuple[Any, dict[str, Any]]:
    """Mirrored half of the time."""
    pixels = to_tensor(open_upright(path))
    boxes = torch.tensor([entry["bbox"] for entry in annotations]).reshape(-1, 4)
    if torch.rand(1).item() < 0.5:
        pixels = pixels.flip(2)
        boxes[:, 0] = pixels.shape[2] - boxes[:, 0] - boxes[:, 2]
    boxes[:, 2:] += boxes[:, :2]
    labels = torch.tensor([entry["category_id"] for entry in annotations], dtype=torch.int64)
    return pixels.to(device), {"boxes": boxes.to(device), "labels": labels.to(device)}


def train_torchvision(name: str, setup: Setup) -> Rival:
    """torchvision has no trainer, so this is plain SGD with a warm-up and a cosine decay."""
    coco = json.loads((setup.coco_data / "annotations/instances_train.json").read_text())
    annotations: dict[int, list[Any]] = {image["id"]: [] for image in coco["images"]}
    for entry in coco["annotations"]:
        annotations[entry["image_id"]].append(entry)
    examples = [
        (setup.coco_data / "images/train" / image["file_name"], annotations[image["id"]])
        for image in coco["images"]
    ]

    torch.manual_seed(0)
    model = build_torchvision(name, len(coco["categories"]), setup).to(setup.device).train()
    rate = (0.002 / 32 if name == "ssd" else 0.02 / 16) * setup.batch
    optimizer = torch.optim.SGD(model.parameters(), rate, momentum=0.9, weight_decay=1e-4)
    steps = max(setup.epochs * -(-len(examples) // setup.batch), 30)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, rate, steps, pct_start=0.1, cycle_momentum=False
    )
    for epoch in range(setup.epochs):
        for batch in torch.randperm(len(examples)).split(setup.batch):
            chosen = [examples[index] for index in batch]
            loaded = [load_example(path, boxes, setup.device) for path, boxes in chosen]
            loss = sum(
                model([pixels for pixels, _ in loaded], [target for _, target in loaded]).values()
            )
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(model.parameters(), 10, error_if_nonfinite=True)
            optimizer.step()
            schedule.step()
        print(f"{name}: epoch {epoch + 1}, last loss {loss:.3f}", flush=True)
    file = setup.folder / f"{name}.pt"
    torch.save(model.eval().state_dict(), file)

    def detect(photo: Image.Image, lowest: float) -> list[Detection]:
        (model if name == "ssd" else model.roi_heads).score_thresh = lowest
        with torch.inference_mode():
            found = model([to_tensor(photo).to(setup.device)])[0]
        columns = (found["boxes"], found["scores"], found["labels"] - 1)
        return list(zip(*(column.tolist() for column in columns), strict=True))

    return Rival(detect, sum(tensor.numel() for tensor in model.parameters()), file)


def train(name: str, setup: Setup) -> Rival:
    return (train_torchvision if name in ("faster-rcnn", "ssd") else train_ultralytics)(name, setup)
