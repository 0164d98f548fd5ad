"""Equalised models, a required precision, explain and ablate."""

import statistics
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from PIL import Image
from program import POMONA, fruits_in, pomona_json, run_pomona


def test_a_model_trained_on_equalised_photos_equalises_in_detect_and_in_onnx(model, data, photo):
    run_pomona("augment", "--data", data, "--equalize", "true", "--out", "equalised")
    options = [
        "--weights",
        model,
        "--imgsz",
        192,
        "--epochs",
        1,
        "--lr",
        0.002,
        "--report",
        "false",
    ]
    summary = pomona_json(
        "train", "--data", "equalised", *options, "--min-precision", 0.97, "--out", "run"
    )[0]
    tuned = summary["model"]
    assert pomona_json("info", tuned)[0]["equalize"]
    assert pomona_json("eval", "--model", tuned, "--data", data)[0]["precision"] >= 0.97

    # So dim that only equalising shows the fruit, and of a shape that needs padding.
    with Image.open(photo) as image:
        dim = np.asarray(image)[:150] // 5
    Image.fromarray(dim).save("dim.png")
    found = fruits_in("dim.png", tuned, "--conf", 0.1)[0]
    assert found["score"] > 0.3
    Image.fromarray(dim + 100).save("washed out.png")
    assert fruits_in("washed out.png", tuned, "--conf", 0.1)[0] == found

    run_pomona("export", "--model", tuned, "--out", "m.onnx")
    padded = np.pad(dim, [(5, 5), (0, 0), (0, 0)], constant_values=114)
    images = np.stack([padded, 255 - padded]).transpose(0, 3, 1, 2).astype(np.float32) / 255
    rows = onnxruntime.InferenceSession("m.onnx").run(None, {"images": images})[0][0]
    scores = rows[:, 4] * rows[:, 5:].max(axis=1)
    assert scores.max() == pytest.approx(found["score"], abs=1e-3)


def test_explain_points_at_the_fruit_that_it_is_asked_about(photo, model):
    fruits = fruits_in(photo, model)
    for number in (1, 2):
        words = ["--model", model, "--detection", number, "--method", "layercam", "--out", number]
        x, y = pomona_json("explain", photo, *words)[0]["heat_maps"][0]["peak"]
        x1, y1, x2, y2 = fruits[number - 1]["box"]
        assert x1 <= x <= x2
        assert y1 <= y <= y2

    name = fruits[0]["class"]
    words = ["--model", model, "--model", model.with_name("last.safetensors"), "--class", name]
    result = pomona_json(
        "explain", photo, *words, "--layer", "3,fpn.stride16.merge", "--out", "both"
    )[0]
    assert [entry["layer"] for entry in result["heat_maps"]] == 2 * [
        "backbone.stride8.block0",
        "fpn.stride16.merge",
    ]
    assert result["heat_maps"][0]["fruits"] == sum(fruit["class"] == name for fruit in fruits)
    with Image.open(result["side_by_side"][0]) as sheet:
        assert sheet.width > 3 * 192
    assert (
        "no layer"
        in run_pomona("explain", photo, "--model", model, "--layer", "x", status=2).stderr
    )


def tiny_dataset(data):
    photos = sorted((data.parent / "images/val").iterdir())[:4]
    Path("photos.txt").write_text("\n".join(map(str, photos)))
    Path("data.yaml").write_text("train: photos.txt\nval: photos.txt\nnames: [unripe, ripe]")
    return ["--data", "data.yaml", "--epochs", "1", "--imgsz", "64", "--crops", "false"]


def test_a_killed_study_carries_on_and_takes_more_seeds(data):
    # A start that has some accuracy to average.
    options = ["--arch", "yolov5-n", "--optimizer", "muon", "--layout", "collage", "--batch", 4]
    options += ["--epochs", 3, "--imgsz", 64, "--crops", "false", "--report", "false"]
    tiny = tiny_dataset(data)
    model = pomona_json("train", "--data", data, *options, "--quantize", "false")[0]["model"]
    words = ["ablate", "--study", "cfruit", *tiny, "--weights", model, "--out", "study"]
    with subprocess.Popen([POMONA, *words], stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Run 3 "))
        process.kill()
    finished = Path("study/eiou/seed0/last.safetensors").stat().st_mtime_ns
    assert "--lr" in run_pomona(*words, "--lr", 0.5, status=1).stderr

    rows = pomona_json("ablate", "--resume", "study", "--seeds", 2)[0]["rows"]
    assert Path("study/eiou/seed0/last.safetensors").stat().st_mtime_ns == finished
    assert [(row["architecture"], row["box_loss"]) for row in rows] == [
        ("yolov5-n", "ciou"),
        ("yolov5-n", "eiou"),
        ("yolov5-n+cbt", "ciou"),
        ("yolov5-n+neck-cbam", "ciou"),
        ("cfruit-n", "eiou"),
    ]
    models = [f"study/all/seed{seed}/best.safetensors" for seed in (0, 1)]
    scores = [
        row["ap50"]
        for row in pomona_json("eval", "--data", "data.yaml", "--model", *models)[0]["rows"]
    ]
    assert rows[-1]["ap50"] == pytest.approx(statistics.mean(scores))
    assert rows[-1]["ap50"] > 0
    assert rows[-1]["ap50_std"] == pytest.approx(statistics.stdev(scores))
    assert Path("study/plots/precision-recall.pdf").exists()


def test_the_persimmon_study_adds_its_modules_in_turn(data):
    words = ["--study", "persimmon", "--seeds", 1, *tiny_dataset(data)]
    rows = pomona_json("ablate", *words)[0]["rows"]
    assert [row["box_loss"] for row in rows] == ["ciou", "eiou", *4 * ["alpha-ciou"]]
    sizes = [row["parameters"] for row in rows]
    assert sizes[0] == sizes[1] == sizes[2] < sizes[3] < sizes[4] < sizes[5] == 2_886_428
    assert rows[0]["ap50_std"] is None
