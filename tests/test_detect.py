import csv
import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from program import POMONA, fruits_in, pomona_json, run_pomona

# What a camera does to an upright scene before it stores each orientation tag.
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


@pytest.fixture
def image(photo):
    with Image.open(photo) as opened:
        return opened.convert("RGB")


def assert_same_as_rgb(path, rgb, model):
    rgb.save("clean.png")
    clean = fruits_in("clean.png", model, "--conf", 0.0001)[:3]
    assert clean
    for found, wanted in zip(fruits_in(path, model, "--conf", 0.0001)[:3], clean, strict=True):
        assert found["box"] == pytest.approx(wanted["box"], abs=0.1)
        assert found["score"] == pytest.approx(wanted["score"], abs=0.005)


@pytest.mark.parametrize("width", [192, 160])
@pytest.mark.parametrize("tag", STORED_AS)
def test_boxes_are_in_upright_pixels(image, model, tag, width):
    upright = image.crop((0, 0, width, 192))
    exif = Image.Exif()
    exif[0x0112] = tag
    upright.transpose(STORED_AS[tag]).save("stored.png", exif=exif)
    assert_same_as_rgb("stored.png", upright, model)

    upright.transpose(STORED_AS[tag]).save("stored.jpg", exif=exif)
    with Image.open("stored.jpg") as stored:
        turned_back = stored.transpose(STORED_AS[{6: 8, 8: 6}.get(tag, tag)])
    assert_same_as_rgb("stored.jpg", turned_back, model)


@pytest.mark.parametrize(
    ("mode", "options"),
    [(mode, {"format": "PNG"}) for mode in ("L", "LA", "P", "RGBA")]
    + [(mode, {"format": "JPEG"}) for mode in ("L", "CMYK")]
    + [("RGB", {"format": "JPEG", "progressive": True})],
    ids=str,
)
def test_every_kind_of_pixel_becomes_rgb(image, model, mode, options):
    image.convert(mode).save("photo.JPG", **options)
    with Image.open("photo.JPG") as saved:
        assert_same_as_rgb("photo.JPG", saved.convert("RGB"), model)


def test_sixteen_bits_become_eight(image, model):
    grey = image.convert("L")
    Image.fromarray(np.asarray(grey).astype(np.uint16) * 257).save("deep.png")
    assert_same_as_rgb("deep.png", grey.convert("RGB"), model)


def test_boxes_scale_with_the_photo(image, photo, model):
    image.resize((768, 768), Image.Resampling.NEAREST).save("large.png")
    small, large = fruits_in(photo, model)[0], fruits_in("large.png", model)[0]
    assert large["box"] == pytest.approx([4 * edge for edge in small["box"]], abs=0.01)


def test_every_format_has_a_record_for_each_photo(photo, model):
    for name in ("果园 1/油茶.001.jpg", "=row2/油茶.001.jpg"):
        Path("in", name).parent.mkdir(parents=True)
        shutil.copy(photo, Path("in", name))
    Image.new("RGB", (64, 48), (20, 40, 20)).save("in/bare.png")
    os.chdir("in")
    options = ["--out", "../out", "--save", "images,jsonl,csv", "--save-conf"]
    records = pomona_json("detect", "=row2", "bare.png", "果园 1", "--model", model, *options)
    os.chdir("../out")

    fruits = records[0]["fruits"]
    assert [len(record["fruits"]) for record in records] == [len(fruits), 0, len(fruits)]
    assert [
        json.loads(line) for line in Path("detections.jsonl").read_text().splitlines()
    ] == records
    rows = list(csv.DictReader(Path("detections.csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == 2 * len(fruits) + 1
    assert rows[0]["source"] == "'=row2/油茶.001.jpg"
    assert [float(rows[0][key]) for key in ("x1", "y1", "x2", "y2")] == fruits[0]["box"]

    assert Path("labels/bare.txt").read_text() == ""
    class_id, x, _, width, _, score = np.loadtxt("labels/果园 1/油茶.001.txt", ndmin=2)[0]
    assert Path("labels/classes.txt").read_text().split()[int(class_id)] == fruits[0]["class"]
    assert (192 * (x - width / 2), score) == pytest.approx(
        (fruits[0]["box"][0], fruits[0]["score"]), abs=1e-2
    )
    with Image.open("=row2/油茶.001.jpg") as drawn, Image.open(photo) as plain:
        assert np.abs(np.asarray(drawn, int) - np.asarray(plain, int)).max() > 100


def test_broken_photos_are_named_and_the_others_finish(photo, model):
    whole = photo.read_bytes()
    contents = {"a_cut.jpg": whole[: len(whole) * 6 // 10], "b_empty.jpg": b"", "c_good.jpg": whole}
    for name, content in contents.items():
        Path(name).write_bytes(content)
    result = run_pomona("detect", ".", "missing.jpg", "--model", model, "--json", status=1)
    assert [json.loads(line)["source"] for line in result.stdout.splitlines()] == ["./c_good.jpg"]
    for message in (
        "a_cut.jpg: the JPEG is cut short",
        "b_empty.jpg: the file is empty",
        "missing.jpg",
    ):
        assert message in result.stderr
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == contents


def test_a_second_run_neither_overwrites_nor_reads_the_first(photo, model):
    shutil.copy(photo, "a.jpg")
    for number in (1, 2):
        assert len(run_pomona("detect", ".", "--model", model).stdout.splitlines()) == 1
        assert Path(f"runs/detect/{number}/a.jpg").exists()
    assert (
        "already holds"
        in run_pomona("detect", ".", "--model", model, "--out", ".", status=1).stderr
    )


def test_detection_does_not_load_libtorch(photo, model):
    result = subprocess.run(
        [POMONA, "detect", photo, "--model", model, "--json"],
        env={"LD_DEBUG": "files"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "file=libjpeg" in result.stderr
    assert "torch" not in result.stderr
