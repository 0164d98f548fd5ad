"""The model that is installed with the program."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw
from program import ROOT, pomona_json, run_pomona, shared


def test_it_is_small_and_finds_fruit_with_no_model_given(photo):
    assert (ROOT / "models/starter.safetensors").stat().st_size <= 5_000_000
    fruits = pomona_json("detect", photo)[0]["fruits"]
    assert fruits and {fruit["class"] for fruit in fruits} == {"fruit"}


def test_other_commands_take_it_by_name(data):
    shutil.copytree(data.parent / "images/val", "photos")
    for file in data.parent.glob("labels/val/*.txt"):
        Path("photos", file.name).write_text(re.sub(r"^1 ", "0 ", file.read_text(), flags=re.M))
    Path("photos/classes.txt").write_text("fruit")
    assert pomona_json("eval", "--model", "starter", "--data", "photos")[0]["ap50"] > 0.8


def test_it_finds_nothing_in_plain_colour_noise_or_print():
    for colour in ("red", "orange", "green", "white", "black"):
        Image.new("RGB", (640, 480), colour).save(f"{colour}.png")
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)).save(
        "noise.png"
    )
    page = Image.new("RGB", (640, 480), "white")
    ImageDraw.Draw(page).text((20, 20), 5 * "No food, books or 1000 roses\n", "black", font_size=48)
    page.save("print.png")
    assert [record["fruits"] for record in pomona_json("detect", ".")] == 7 * [[]]


def test_it_finds_and_explains_a_fruit_that_fills_half_the_frame():
    tomatoes = shared("data/tomatoes")
    labels = [
        (np.loadtxt(file, ndmin=2), file.stem) for file in sorted(tomatoes.glob("labels/val/*.txt"))
    ]
    whole = [(row, stem) for rows, stem in labels for row in rows if max(abs(row[1:3] - 0.5)) < 0.3]
    (_, x, y, width, height), stem = max(whole, key=lambda pair: pair[0][3] * pair[0][4])
    with Image.open(next(tomatoes.glob(f"images/val/{stem}.*"))) as image:
        x, y, width, height = np.array([x, y, width, height]) * (2 * image.size)
        view = (x - 0.7 * width, y - 0.7 * height, x + 0.7 * width, y + 0.7 * height)
        image.crop(view).resize((640, 640)).save("close.png")
    boxes = [fruit["box"] for fruit in pomona_json("detect", "close.png")[0]["fruits"]]
    number = 1 + boxes.index(pytest.approx([91, 91, 549, 549], abs=55))
    words = ["--model", "starter", "--detection", number, "--method", "layercam"]
    explained = run_pomona("explain", "close.png", *words, "--json")
    assert "no such fruit" not in explained.stderr
    assert json.loads(explained.stdout)["heat_maps"][0]["peak"] == pytest.approx(
        [320, 320], abs=229
    )


def test_training_starts_from_it_unless_the_network_is_another(data):
    options = ["--data", data, "--imgsz", 96, "--crops", "false", "--epochs", 1]
    options += ["--report", "false", "--quantize", "false"]
    for architecture in ([], ["--arch", "pomona-s"]):
        assert "tensors from starter" in run_pomona("train", *options, *architecture).stderr
    assert "starter" not in run_pomona("train", *options, "--arch", "yolov5-n").stderr
    refused = run_pomona("train", *options, "--arch", "yolov5-s", "--weights", "starter", status=2)
    assert "no layer in common" in refused.stderr
