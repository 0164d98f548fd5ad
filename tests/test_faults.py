"""Kills, full disks and Ctrl-C, and names that could be taken for code."""

import ast
import csv
import json
import shutil
import signal
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import onnx
import pytest
from check_faults import STORED, try_faults
from program import POMONA, pomona_json, run_pomona


def test_training_survives_kills_and_full_disks(tmp_path):
    survived = list(try_faults(tmp_path, step=17))
    assert {name.split(" at ")[0] for name in survived} == {"kill", "full disk"}


def interrupted(*words, after):
    """Ctrl-C comes after the first line that holds this text."""
    with subprocess.Popen(
        [POMONA, *map(str, words)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        next(line for line in process.stdout if after in line)
        process.send_signal(signal.SIGINT)
        rest = process.stdout.read()
    assert process.returncode == 1
    assert not list(Path().rglob("*.partial"))
    return rest


def test_ctrl_c_ends_training_with_the_way_on():
    words = [
        "--data",
        STORED / "orchard",
        "--imgsz",
        64,
        "--epochs",
        5000,
        "--patience",
        0,
        "--out",
        "run",
    ]
    assert "train --resume run" in interrupted("train", *words, after="epoch   1")
    assert "resuming" not in interrupted("train", "--resume", "run", after="AP50")
    run_pomona("info", "run/best.safetensors")


def test_ctrl_c_ends_detection_with_whole_files(photo):
    Path("photos").mkdir()
    for number in range(2000):
        Path(f"photos/{number}.jpg").symlink_to(photo)
    assert "stopped" in interrupted("detect", "photos", "--out", "out", after=".jpg: ")
    records = [json.loads(line) for line in Path("out/detections.jsonl").read_text().splitlines()]
    assert 0 < len(records) < 2000
    assert all(Path("out", Path(record["source"]).name).exists() for record in records)


@pytest.mark.parametrize(
    "words",
    [
        "demo",
        "check --data orchard",
        "convert --data orchard --to voc",
        "split --data orchard",
        "augment --data orchard --recipe cfruit",
        "train --data orchard --imgsz 64",
        "detect orchard",
        "count orchard/images/val",
        "eval --data orchard --model model-v1.safetensors",
        "explain orchard/images/val/0.jpg --model model-v1.safetensors",
        "ablate --data orchard --study cfruit",
    ],
)
def test_no_command_writes_into_a_folder_that_holds_files(words):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    before = {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}
    assert "orchard" in run_pomona(*words.split(), "--out", "orchard", status=1).stderr
    assert {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()} == before


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(file.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags |= {tag, *dict(attributes)}

    def handle_data(self, data):
        self.text += data


def test_names_stay_text():
    names = ["=1+1,\"</script><marquee onstart='x'>", "`touch ran`'}\\ $(touch ran) 成熟"]
    shutil.copytree(STORED / "orchard", "data")
    Path("data/data.yaml").write_text(
        json.dumps({"train": "images/train", "val": "images/val", "names": names})
    )
    stem = "=<marquee onstart='x'>\"`touch ran`"
    for file in Path("data").glob("*/val/0.*"):
        file.rename(file.with_stem(stem))
    run_pomona(
        "train",
        "--data",
        "data",
        "--imgsz",
        64,
        "--epochs",
        1,
        "--quantize",
        "false",
        "--out",
        "run",
    )
    model = Path("run/best.safetensors").resolve()
    run_pomona("check", "--data", "data", "--out", "check")
    run_pomona("eval", "--data", "data", "--model", model, "--out", "eval")
    pages = [Page(file) for file in Path().glob("*/*.html")]
    assert len(pages) == 3
    for page in pages:
        assert not page.tags & {"marquee", "onstart"}
        assert all(name in page.text for name in names)

    shutil.copy(f"data/images/val/{stem}.jpg", ".")
    run_pomona(
        "detect", f"{stem}.jpg", "--model", model, "--conf", 0, "--save", "csv", "--out", "found"
    )
    cells = set()
    for file in Path().rglob("*.csv"):
        cells |= {
            cell for row in csv.reader(file.read_text("utf-8-sig").splitlines()) for cell in row
        }
    assert {f"'{stem}.jpg", f"'{names[0]}"} <= cells
    assert not any(cell.startswith("=") for cell in cells)

    pomona_json("export", "--model", model, "--out", "a.onnx")
    metadata = {entry.key: entry.value for entry in onnx.load("a.onnx").metadata_props}
    assert ast.literal_eval(metadata["names"]) == dict(enumerate(names))
    assert not list(Path().rglob("ran"))
