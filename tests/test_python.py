"""The Python package, laid out as in its wheel."""

import importlib
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from check_faults import STORED
from PIL import Image
from program import ROOT, fruits_in, pomona_json


@pytest.fixture(scope="module")
def pomona(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    subprocess.run([ROOT / "tools/stage_python", folder], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.setenv("PYTHONPATH", str(folder))
        yield importlib.import_module("pomona")


@pytest.fixture
def rgb(photo):
    with Image.open(photo) as image:
        image.save("photo.png")
        return np.array(image)


def test_paths_and_every_layout_of_array_give_the_commands_fruit(pomona, model, rgb):
    expected = fruits_in("photo.png", model)
    detector = pomona.Detector(model)
    padded = np.pad(rgb, ((1, 2), (3, 4), (0, 0)))
    for arguments in [
        ("photo.png",),
        (Path("photo.png"),),
        (rgb, "rgb"),
        (rgb[..., ::-1], "bgr"),
        (rgb[..., ::-1].copy(), "bgr"),
        (rgb[::-1].copy()[::-1], "rgb"),
        (np.asfortranarray(rgb), "rgb"),
        (padded[1:-2, 3:-4], "rgb"),
        (np.dstack([rgb, rgb[..., 0]]), "rgba"),
    ]:
        fruits = detector.detect(*arguments)
        assert fruits.names == [fruit["class"] for fruit in expected]
        assert fruits.boxes == pytest.approx(
            np.array([fruit["box"] for fruit in expected]), abs=1e-3
        )
    assert len(fruits[fruits.scores >= fruits.scores[1]]) == 2
    assert len(detector.detect(rgb, "rgb", conf=0.001)) > len(fruits)
    assert pomona.Detector().detect(np.zeros((9, 9), np.uint8), "grey").boxes.shape == (0, 4)


def test_what_could_be_misread_is_refused(pomona, rgb):
    detector = pomona.Detector()
    for arguments, kind, cause in [
        ((rgb,), ValueError, "pixel format"),
        ((rgb / 255, "rgb"), TypeError, "uint8"),
        ((rgb.transpose(2, 0, 1), "rgb"), ValueError, "shape"),
        ((None, "bgr"), TypeError, "NoneType"),
        ((rgb[:0], "rgb"), pomona.Error, "empty"),
        (("missing.jpg",), pomona.Error, "missing.jpg"),
    ]:
        with pytest.raises(kind, match=cause):
            detector.detect(*arguments)


def test_threads_share_a_detector_and_run_while_it_works(pomona, rgb):
    detector = pomona.Detector()
    expected = detector.detect(rgb, "rgb").boxes
    with ThreadPoolExecutor(4) as pool:
        for fruits in pool.map(detector.detect, 12 * [rgb], 12 * ["rgb"]):
            assert np.array_equal(fruits.boxes, expected)

    # With so long an interval, this thread gets the GIL back only if the other one lets it go.
    usual, finished = sys.getswitchinterval(), []
    large = pomona.Detector(imgsz=2048, threads=1)
    worker = threading.Thread(target=lambda: finished.append(large.detect(rgb, "rgb")))
    sys.setswitchinterval(100)
    try:
        worker.start()
        assert not finished
    finally:
        sys.setswitchinterval(usual)
        worker.join()


def test_the_manuals_loop_picks(pomona, scene, model, rgb):
    centre, position = scene
    depth = np.load("metres.npy")
    loop = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)[1]
    Path("best.safetensors").symlink_to(model)
    printed = []
    names = {
        "pomona": pomona,
        "frames": 3 * [(rgb[..., ::-1], depth)],
        "print": lambda *words: printed.append(words),
    }
    exec(loop, names)
    assert printed[0][1] == pytest.approx(position, abs=0.003)
    assert names["tracker"].counts.total() >= len(names["fruits"])
    for source in ("0.png", (1000 * depth).round().astype(np.uint16)):
        found = pomona.locate(names["fruits"], names["camera"], "photo.png", depth=source)
        assert found[0].ball.centre == pytest.approx(centre, abs=0.003)


def test_what_would_give_a_wrong_place_is_refused(pomona, scene, rgb):
    fruits, camera = pomona.Detector().detect(rgb, "rgb"), pomona.Camera.read("camera.yaml")
    exif = Image.Exif()
    exif[0x0112] = 3
    Image.fromarray(rgb).save("turned.jpg", exif=exif)
    with pytest.raises(pomona.Error, match="EXIF"):
        pomona.locate(fruits, camera, "turned.jpg", depth="0.png")
    with pytest.raises(pomona.Error, match="EXIF turns the right"):
        pomona.locate(fruits, camera, rgb, right="turned.jpg", pixel_format="rgb")
    camera.baseline, camera.distortion = 0.06, np.array([0.1, 0, 0, 0, 0])
    with pytest.raises(pomona.Error, match="rectified"):
        pomona.locate(fruits, camera, rgb, right=rgb, pixel_format="rgb")
    with pytest.raises(TypeError):
        camera.distortion[0] = 0


def test_the_long_jobs_return_the_commands_json(pomona, model, data):
    assert (
        pomona.evaluate(model, data, brief=True)["ap"]
        == pomona_json("eval", "--model", model, "--data", data)[0]["ap"]
    )
    assert pomona.count(STORED / "orchard/images/val", model=model)["frames"] == 2
    run = pomona.train(
        STORED / "orchard",
        epochs=1,
        imgsz=64,
        min_precision=0,
        report=False,
        quantize=False,
        out="-run",
    )
    assert pomona.Detector(run["model"]).class_names == ("unripe", "ripe")
    with pytest.raises(pomona.Error, match="nowhere"):
        pomona.evaluate(model, "nowhere")
    with pytest.raises(pomona.Error, match="--epoks"):
        pomona.train(data, epoks=1)


def test_it_brings_the_command_and_needs_no_pytorch(pomona, photo):
    assert "fruit" in subprocess.check_output(
        [sys.executable, "-m", "pomona", "detect", photo, "--json"], text=True
    )
    pomona.Detector().detect(photo)
    assert "libtorch" not in Path("/proc/self/maps").read_text()
