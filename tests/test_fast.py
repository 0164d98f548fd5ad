"""INT8 models, tiles and the scale of photos."""

import shutil
from pathlib import Path

import pytest
import safetensors.numpy
from PIL import Image
from program import fruits_in, pomona_json, run_pomona


@pytest.fixture(scope="module")
def quantized(model, data, tmp_path_factory):
    file = tmp_path_factory.mktemp("int8") / "m.safetensors"
    return file, pomona_json("quantize", "--model", model, "--data", data, "--out", file)[0]


def test_quantize_reports_what_eval_finds(quantized, model, data):
    file, summary = quantized
    for name, stage in [(model, "before"), (file, "after")]:
        scores = pomona_json("eval", "--brief", "--model", name, "--data", data)[0]
        assert scores["ap"] == summary[stage]["ap"]
    assert summary["after"]["ap"] > summary["before"]["ap"] - 0.02
    assert {str(t.dtype) for t in safetensors.numpy.load_file(file).values()} == {"int8", "float32"}
    assert pomona_json("info", file)[0]["precision"] == "int8"


def test_train_keeps_the_int8_model_only_if_it_is_accurate(quantized, model):
    file, summary = quantized
    beside = model.with_name("best-int8.safetensors")
    assert beside.exists() == summary["keeps_accuracy"]
    assert not beside.exists() or beside.read_bytes() == file.read_bytes()


def test_what_needs_floats_says_so(quantized, data, photo):
    file, _ = quantized
    for words in [
        ["export", "--model", file, "--out", "m.onnx"],
        ["explain", photo, "--model", file],
        ["train", "--weights", file, "--data", data],
        ["quantize", "--model", file, "--data", data, "--out", "twice.safetensors"],
    ]:
        assert "give the float model" in run_pomona(*words, status=1).stderr


def test_quantize_overwrites_nothing_unasked_and_never_its_input(model, data):
    shutil.copy(model, "m.safetensors")
    words = ["quantize", "--model", "m.safetensors", "--data", data, "--out", "m.safetensors"]
    assert "already exists" in run_pomona(*words, status=1).stderr
    assert "float model itself" in run_pomona(*words, "--overwrite", status=2).stderr
    assert Path("m.safetensors").read_bytes() == model.read_bytes()


def test_bench_accounts_for_every_layer(quantized):
    result = pomona_json("bench", "--model", quantized[0], "--runs", 1)[0]
    assert result["precision"] == "int8"
    assert sum(layer["gop"] for layer in result["layers"]) == pytest.approx(result["gflops"])
    assert [result["layers"][end]["name"] for end in (0, -1)] == ["backbone.stem", "head"]


@pytest.fixture
def mosaic(demo):
    """A dataset of one photo, made of 4x4 validation pictures."""
    photos = sorted((demo / "orchard/images/val").iterdir())[:16]
    width, height = Image.open(photos[0]).copy().size
    whole, rows = Image.new("RGB", (4 * width, 4 * height)), []
    for index, photo in enumerate(photos):
        across, down = index % 4, index // 4
        whole.paste(Image.open(photo), (across * width, down * height))
        for line in (demo / "orchard/labels/val" / f"{photo.stem}.txt").read_text().splitlines():
            kind, x, y, w, h = map(float, line.split())
            rows.append(f"{kind:.0f} {(x + across) / 4} {(y + down) / 4} {w / 4} {h / 4}\n")
    for name in ("images", "labels"):
        Path(name).mkdir()
    whole.save("images/all.jpg", quality=97)
    Path("labels/all.txt").write_text("".join(rows))
    Path("data.yaml").write_text("val: images\nnames: [unripe, ripe]")
    return Path("images/all.jpg")


@pytest.mark.usefixtures("mosaic")
def test_tiles_find_the_fruit_that_shrinking_loses(model, data):
    def ap50(*options):
        return pomona_json("eval", "--brief", "--model", model, *options)[0]["ap50"]

    apart = ap50("--data", data)
    assert ap50("--data", "data.yaml", "--tile") > apart - 0.15
    assert ap50("--data", "data.yaml") < apart - 0.3


def test_detect_says_when_it_shrinks_too_far(mosaic, model, photo):
    def warnings(*words):
        return run_pomona("detect", *words, "--model", model, "--json").stderr.count("--tile")

    assert warnings(mosaic, photo, mosaic.absolute()) == 1
    assert warnings(photo) == warnings(mosaic, "--tile") == 0


def test_saving_pictures_changes_no_fruit(photo, model):
    picture = Image.open(photo)
    picture.resize((4 * picture.width, 4 * picture.height)).save("large.jpg", quality=97)
    fruits = fruits_in("large.jpg", model)
    assert len(fruits) == pytest.approx(len(fruits_in(photo, model)), abs=1)
    assert fruits_in("large.jpg", model, "--out", "saved") == fruits
    with Image.open("saved/large.jpg") as saved:
        assert saved.width == 4 * picture.width


def test_tiling_leaves_a_small_photo_as_it_is(photo, model):
    assert fruits_in(photo, model, "--tile") == fruits_in(photo, model)
