"""The engine, LibTorch and ONNX Runtime agree with each other, and with the papers' equations."""

import ast
import json
import math
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import paper_blocks
import pytest
from PIL import Image
from program import POMONA, pomona_json, run_pomona
from safetensors import safe_open
from safetensors.numpy import load_file

ARCHITECTURES = [
    f"{family}-{size}" for family in ("yolov5", "cfruit", "persimmon") for size in "nsm"
] + ["pomona-n", "pomona-s"]


def dump_layers(architecture, height, width):
    subprocess.run(
        [POMONA.with_name("dump_layers"), architecture, str(height), str(width), "."], check=True
    )
    with safe_open("model.safetensors", "numpy") as file:
        description = json.loads(file.metadata()["model"])
    return description, load_file("values.safetensors")


def run_onnx(path, images):
    session = onnxruntime.InferenceSession(path)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, {"images": images}), strict=True))


def assert_close(actual, expected, what):
    assert actual.shape == expected.shape, what
    assert np.abs(actual - expected).max() <= 1e-3 * np.abs(expected).max(), what


# 640 uses the position tables as they are; 704 stretches them and 192 shrinks them.
@pytest.mark.parametrize("size", [(640, 640), (192, 704)], ids=str)
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_executors_agree_block_by_block(architecture, size):
    description, values = dump_layers(architecture, *size)
    levels, kind = description["head"]["levels"], description["head"]["kind"]
    names = [layer["name"] for layer in description["layers"]]
    names += [f"head.{level['stride']}" for level in levels]
    rows = np.concatenate(
        [
            paper_blocks.decode(values[f"torch/head.{level['stride']}"][0], level, kind)
            for level in levels
        ]
    )
    for path in ("free.onnx", "fixed.onnx"):
        onnx.checker.check_model(path, full_check=True)
        exported = run_onnx(path, values["input"])
        for name in names:
            expected = values[f"torch/{name}"]
            # A map that had gone flat would agree whatever the blocks before it did.
            assert expected.std(axis=(2, 3)).mean() > 0.003 * np.abs(expected).max(), name
            assert_close(values[f"engine/{name}"], expected, f"engine {name}")
            assert_close(exported[name], expected, f"{path} {name}")
            assert_close(exported[name], values[f"engine/{name}"], f"{path} to engine {name}")
        for field in range(rows.shape[1]):
            assert_close(exported["output0"][0, :, field], rows[:, field], f"{path} field {field}")


def test_the_papers_blocks_follow_their_equations():
    description, values = dump_layers("persimmon-n+cbt", 96, 704)
    weights = load_file("model.safetensors")
    blocks = {"CBAM": paper_blocks.cbam, "CBT": paper_blocks.cbt, "EVC": paper_blocks.evc}
    blocks["Focus"] = paper_blocks.focus
    checked = []
    before = values["input"]
    for layer in description["layers"]:
        after = values[f"torch/{layer['name']}"]
        if layer["kind"] in blocks:
            scope = paper_blocks.Scope(weights, layer["name"])
            assert_close(after[0], blocks[layer["kind"]](scope, before[0]), layer["name"])
            checked.append(layer["kind"])
        before = after
    assert set(checked) == set(blocks)


def test_one_export_takes_any_size_and_batch():
    summary = pomona_json("export", "--model", "persimmon-n+cbt", "--classes", 2, "--out", "m.onnx")
    assert summary[0]["input_shape"] == ["batch", 3, "height", "width"]
    for height, width in [(32, 32), (384, 640)]:
        images = np.random.default_rng(0).random((2, 3, height, width), np.float32)
        both = run_onnx("m.onnx", images)["output0"]
        cells = sum(height * width // stride**2 for stride in (4, 8, 16, 32))
        assert both.shape == (2, 3 * cells, 7)
        assert_close(both[1:], run_onnx("m.onnx", images[1:])["output0"], "second picture")


def test_a_yolov5_consumer_finds_what_detect_finds(model, photo):
    summary = pomona_json("export", "--model", model, "--imgsz", 192, "--out", "m.onnx")[0]
    assert summary["output_shape"] == [1, 756, 7]
    metadata = onnxruntime.InferenceSession("m.onnx").get_modelmeta().custom_metadata_map
    assert metadata["stride"] == "32"
    assert metadata["names"] == "{0: 'unripe', 1: 'ripe'}"

    with Image.open(photo) as image:
        pixels = np.asarray(image, np.float32).transpose(2, 0, 1)[None] / 255
    rows = run_onnx("m.onnx", pixels)["output0"][0]
    best = rows[(rows[:, 4] * rows[:, 5:].max(axis=1)).argmax()]
    found = pomona_json("detect", photo, "--model", model, "--iou", 1)[0]["fruits"][0]  # unmerged
    assert math.isclose(best[4] * best[5:].max(), found["score"], abs_tol=1e-4)
    assert ast.literal_eval(metadata["names"])[best[5:].argmax()] == found["class"]
    corners = np.concatenate([best[:2] - best[2:4] / 2, best[:2] + best[2:4] / 2])
    assert corners.clip(0, 192) == pytest.approx(found["box"], abs=0.01)


def test_export_replaces_a_file_only_when_asked():
    Path("m.onnx").write_text("mine")
    assert (
        "--overwrite"
        in run_pomona("export", "--model", "yolov5-n", "--out", "m.onnx", status=1).stderr
    )
    assert Path("m.onnx").read_text() == "mine"
    run_pomona("export", "--model", "yolov5-n", "--out", "m.onnx", "--overwrite")
    onnx.checker.check_model("m.onnx")
