"""seeds.py FOLDER writes sound inputs for each fuzzer to start from."""

import io
import json
import sys
import zipfile
from pathlib import Path

import fake_checkpoint
import numpy as np
from PIL import Image
from program import ROOT
from safetensors import safe_open
from safetensors.numpy import save

STORED = ROOT / "tests/stored"
SHAPE = {
    "label": "ripe",
    "points": [[1, 2], [9, 8], [3, 9]],
    "group_id": 1,
    "shape_type": "polygon",
}
COCO = {
    "images": [{"id": 1, "file_name": "photo.jpg", "width": 64, "height": 48}],
    "annotations": [
        {"id": 1, "image_id": 1, "category_id": 1, "bbox": [1, 2, 8, 9], "iscrowd": 0},
        {"id": 2, "image_id": 1, "category_id": 1, "segmentation": [[1, 2, 8, 9, 3, 9]]},
    ],
    "categories": [{"id": 1, "name": "ripe", "supercategory": "fruit"}],
}
LABELS = {
    "txt": "0 0.5 0.5 0.1 0.2\r\n1.0 1e-1 0.2 0.3 0.2 0.3 0.4 0.9\n",
    "xml": "<annotation><size><width>64</width><height>48</height></size><object><name>ripe</name>"
    "<bndbox><xmin>1</xmin><ymin>2</ymin><xmax>9</xmax><ymax>8</ymax></bndbox>"
    "</object></annotation>",
    "json": json.dumps(
        {"imageWidth": 64, "imageHeight": 48, "shapes": [SHAPE, SHAPE | {"shape_type": "circle"}]}
    ),
    "coco": json.dumps(COCO),
    "yaml": "path: .\ntrain: &a [.]\nval: *a\nnc: 2\nnames:\n 0: a\n 1: 'b'\nequalized: true\n",
    "mot": "1,-1,10,20,30,40,0.9,2,-1,-1\n2 1 1 1 5 5 1\n",
    "camera": "width: 64\nheight: 48\ndistortion_model: plumb_bob\nD: [0.1, 0, 0, 0, 0]\n"
    "K: {data: [60, 0, 32, 0, 60, 24, 0, 0, 1]}\nP: [[6, 0, 3, -1], [0, 6, 2, 0], [0, 0, 1, 0]]\n",
    "robot": "robot_from_camera: {translation: [0, 0, 1], quaternion_xyzw: [0, 0, 0, 1]}\n"
    "workspace: {z: [0, 2], reach: [0, 1]}\npick: [ripe]\nmin_visible: 0.5\n",
}


def exif_seeds() -> list[bytes]:
    seeds = []
    for tag, options in enumerate(
        [{"format": "JPEG"}, {"format": "JPEG", "progressive": True}, {"format": "PNG"}], 5
    ):
        exif, file = Image.Exif(), io.BytesIO()
        exif.update({0x0112: tag, 0x010F: "maker"})
        exif.get_ifd(0x8769)[0x927C] = b"Nikon\0\2\0\0\0MM\0*\0\0\0\x08\0\0"
        Image.effect_noise((16, 8), 50).convert("RGB").save(file, exif=exif, **options)
        seeds += [file.getvalue(), exif.tobytes()[6:]]
    return seeds


def label_seeds() -> list[bytes]:
    depth = io.BytesIO()
    np.save(depth, np.ones((3, 4), np.uint16))
    return [f"{kind}\n{text}".encode() for kind, text in LABELS.items()] + [
        b"npy\n" + depth.getvalue()
    ]


def model_seeds() -> list[bytes]:
    seeds = [
        save(
            {"a": np.ones((2, 3), np.float32), "b": np.ones(4, np.int8)},
            {"pomona_format": "1", "checksum": "0"},
        )
    ]
    for model in STORED.glob("*.safetensors"):
        with safe_open(model, "numpy") as file:
            seeds.append(file.metadata()["model"].encode())
    return seeds


def outline_of_yolov5() -> object:
    """Enough of one to be recognised, and to have its first layers read."""
    network = fake_checkpoint.Module()
    network.names = ["ripe"]
    layers = network.child(["model"])
    for index in range(25):
        layers._modules[str(index)] = fake_checkpoint.new_module(
            "Detect" if index == 24 else "Conv"
        )
    for index, shape in (("0", (16, 3, 6, 6)), ("1", (32, 16, 3, 3))):
        layers.child([index])._modules["act"] = fake_checkpoint.new_module("SiLU")
        layers.child([index, "conv"]).stride = (2, 2)
        layers.child([index, "conv"])._parameters["weight"] = fake_checkpoint.Tensor(
            np.zeros(shape, np.float32)
        )
    return {"model": network, "opt": {"imgsz": 640}}


def pt_seeds() -> list[bytes]:
    seeds = []
    for content in (fake_checkpoint.Tensor(np.ones((2, 3, 4), np.float32)), outline_of_yolov5()):
        file = io.BytesIO()
        fake_checkpoint.save(content, file)
        seeds += [file.getvalue(), zipfile.ZipFile(file).read("best/data.pkl")]
    return [seed for seed in seeds if len(seed) < 10_000]


if __name__ == "__main__":
    for fuzzer, make in {
        "exif": exif_seeds,
        "labels": label_seeds,
        "model_file": model_seeds,
        "pt": pt_seeds,
    }.items():
        Path(sys.argv[1], fuzzer).mkdir(parents=True)
        for number, seed in enumerate(make()):
            Path(sys.argv[1], fuzzer, str(number)).write_bytes(seed)
