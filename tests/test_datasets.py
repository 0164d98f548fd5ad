"""check, convert, split and augment."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageOps
from program import fruits_in, pomona_json, run_pomona, shared
from pycocotools.coco import COCO

ODD_NAMES = ["成熟 <&>", "no"]


@pytest.fixture
def small(data):
    """Ten training and four validation pictures, in a folder that the test may change."""
    folder = Path("果园 1").resolve()
    for split, count in [("train", 10), ("val", 4)]:
        for kind in ("images", "labels"):
            (folder / kind / split).mkdir(parents=True)
            for file in sorted((data.parent / kind / split).iterdir())[:count]:
                shutil.copy(file, folder / kind / split)
    (folder / "data.yaml").write_text(f"train: images/train\nval: images/val\nnames: {ODD_NAMES}")
    return folder


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def problems(data, status=0):
    found = pomona_json("check", "--data", data, status=status)[0]["problems"]
    return {(problem["kind"], Path(problem["file"]).name, problem["line"]) for problem in found}


def plant_leak(dataset):
    original = Image.open(dataset / "images/train/orchard_0003.jpg")
    noise = np.random.default_rng(0).normal(0, 10, (*original.size, 3))
    copy = np.clip(np.asarray(ImageOps.mirror(original)) + noise, 0, 255).astype(np.uint8)
    Image.fromarray(copy).save(dataset / "images/val/twin.png")
    (dataset / "labels/val/twin.txt").write_text("")


def test_check_lists_each_fault_and_changes_nothing(small):
    assert problems(small) == set()
    plant_leak(small)
    photos, labels = small / "images/train", small / "labels/train"
    (labels / "orchard_0000.txt").write_text("0 0.5 0.5 0 0.1\n0 320 240 50 50\n2 .5 .5 .1 .1")
    (labels / "orchard_0001.txt").rename(labels / "gone.txt")
    (photos / "orchard_0002.jpg").write_bytes((photos / "orchard_0002.jpg").read_bytes()[:3000])
    shutil.copy(photos / "orchard_0004.jpg", photos / "orchard_0005.jpg")
    for junk in ("._orchard_0000.jpg", ".DS_Store", "Thumbs.db"):
        (photos / junk).write_text("junk")
    before = contents(small)
    assert problems(small, status=1) == {
        ("empty-box", "orchard_0000.txt", 1),
        ("bad-label", "orchard_0000.txt", 2),
        ("bad-label", "orchard_0000.txt", 3),
        ("no-label-file", "orchard_0001.jpg", None),
        ("orphan", "gone.txt", None),
        ("unreadable-photo", "orchard_0002.jpg", None),
        ("duplicate", "orchard_0005.jpg", None),
        ("leak", "twin.png", None),
    }
    text = run_pomona("check", "--data", small, "--previews", 4, "--out", "out", status=1).stdout
    assert "labels/train/orchard_0000.txt:2: width 50 is above 1; are these pixels?" in text
    assert len(list(Path("out/previews").iterdir())) >= 3
    assert contents(small) == before


def test_check_explains_a_folder_as_its_owner_left_it_and_split_mends_it():
    assert problems(shared("data/field-tomatoes"), status=1) >= {
        ("missing-split", "data.yaml", 6),
        ("duplicate", "IMG-20260320-WA0002.jpg", None),
        ("orphan", "20260322_145005.txt", None),
    }
    run_pomona("split", "--data", shared("data/field-tomatoes"), "--out", "mended")
    assert pomona_json("check", "--data", "mended")[0]["images"] == 11


def test_every_public_test_picture_reads_and_each_orientation_is_one_picture():
    result = pomona_json("check", "--data", shared("formats"), status=1)[0]  # it has no labels
    assert result["images"] == 43
    assert "unreadable-photo" not in {problem["kind"] for problem in result["problems"]}
    twins = {Path(p["file"]).name for p in result["problems"] if p["kind"] == "duplicate"}
    assert twins >= {f"Portrait_{tag}.jpg" for tag in range(1, 9)}


@pytest.mark.parametrize("label_format", ["voc", "coco", "labelme"])
def test_labels_survive_a_round_trip(small, label_format):
    run_pomona("convert", "--data", small, "--to", label_format, "--out", "there")
    run_pomona("convert", "--data", "there", "--to", "yolo", "--out", "back")
    assert pomona_json("check", "--data", "back")[0]["classes"] == ODD_NAMES
    assert contents("back/images") == contents(small / "images")
    for file in (small / "labels").rglob("*.txt"):
        returned = np.loadtxt("back" / file.relative_to(small))
        assert returned == pytest.approx(np.loadtxt(file), abs=2e-5)
    if label_format == "coco":
        assert len(COCO("there/annotations/instances_val.json").imgs) == 4


def test_labels_for_a_photo_on_its_side_are_refused_until_the_user_says_which_way():
    Path("d").mkdir()
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    Image.new("RGB", (200, 100)).save("d/a.jpg", exif=exif)
    shape = {"label": "x", "shape_type": "rectangle", "points": [[0, 0], [50, 20]]}
    Path("d/a.json").write_text(
        json.dumps({"shapes": [shape], "imageWidth": 200, "imageHeight": 100})
    )
    assert "EXIF" in run_pomona("convert", "--data", "d", "--to", "yolo", status=1).stderr
    for frame, row in [
        ("stored", [0, 0.9, 0.125, 0.2, 0.25]),
        ("upright", [0, 0.25, 0.05, 0.5, 0.1]),
    ]:
        run_pomona("convert", "--data", "d", "--to", "yolo", "--frame", frame, "--out", frame)
        assert np.loadtxt(f"{frame}/labels/a.txt") == pytest.approx(row)


def test_pre_labels_are_what_detect_found_and_can_be_scored(photo, model):
    run_pomona("detect", photo, "--model", model, "--save", "voc", "--out", "new")
    objects = ElementTree.parse(f"new/annotations/{photo.stem}.xml").findall("object")
    for written, found in zip(objects, fruits_in(photo, model), strict=True):
        assert written.findtext("name") == found["class"]
        corners = [int(corner.text) for corner in written.find("bndbox")]
        assert corners == pytest.approx(found["box"], abs=0.501)
    Path("new/images").mkdir()
    shutil.copy(photo, "new/images")
    assert pomona_json("eval", "--data", "new", "--model", model)[0]["f1"] == 1


def test_split_keeps_kin_and_named_groups_together_and_loses_nothing(small):
    plant_leak(small)
    for tile, number in [("P1_0", 5), ("P1_1", 6), ("P2_0", 7)]:
        for kind, suffix in [("images", "jpg"), ("labels", "txt")]:
            folder = small / kind / "train"
            (folder / f"orchard_000{number}.{suffix}").rename(folder / f"{tile}.{suffix}")
    Path("trees.csv").write_text("photo,tree\norchard_0000.jpg,A\norchard_0192.jpg,a\n")
    options = ["--data", small, "--ratio", "2/1/1", "--groups", "trees.csv"]
    for seed in range(4):
        run_pomona("split", *options, "--seed", seed, "--out", seed)
        split_of = {path.stem: path.parent.name for path in Path(f"{seed}/images").glob("*/*")}
        assert len(split_of) == 15
        for a, b in [("twin", "orchard_0003"), ("P1_0", "P1_1"), ("orchard_0000", "orchard_0192")]:
            assert split_of[a] == split_of[b]
    run_pomona("split", *options, "--seed", 3, "--threads", 1, "--out", "again")
    assert contents("again") == contents("3") != contents("2")


def test_split_keeps_namesakes_apart_and_reports_a_broken_photo(small):
    for kind, suffix in [("images", "jpg"), ("labels", "txt")]:
        (small / kind / f"val/orchard_0192.{suffix}").rename(
            small / kind / f"val/orchard_0000.{suffix}"
        )
    (small / "images/train/orchard_0001.jpg").write_bytes(b"")
    result = run_pomona("split", "--data", small, "--ratio", "99/1", "--out", "out", status=1)
    assert "orchard_0001.jpg: the file is empty" in result.stderr
    assert set(contents("out/images").values()) == set(contents(small / "images").values()) - {b""}


@pytest.mark.parametrize(("recipe", "factor"), [("cfruit", 7), ("persimmon", 4)])
def test_augment_enlarges_only_the_training_split_and_adds_no_leak(small, recipe, factor):
    plant_leak(small)
    summary = pomona_json("augment", "--data", small, "--recipe", recipe, "--out", "more")[0]
    assert summary["splits"]["train"]["images"] == 9 * factor + 1
    assert contents("more/images/val") == contents(small / "images/val")
    assert problems("more", status=1) == {("leak", "twin.png", None)}
    run_pomona("augment", "--data", small, "--recipe", recipe, "--threads", 1, "--out", "again")
    assert contents("again") == contents("more")
    assert (
        "already a copy"
        in run_pomona("augment", "--data", "more", "--copies", "hflip", status=1).stderr
    )
