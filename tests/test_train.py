import ast
import csv
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import check_eval
import onnx
import pytest
from program import POMONA, fruits_in, pomona_json, run_pomona, shared

QUICK = ["--imgsz", 64, "--crops", "false", "--batch", 32, "--device", "cpu", "--quantize", "false"]


def test_the_demo_learns_both_classes(demo, model, data):
    scores = pomona_json("eval", "--model", model, "--data", data)[0]
    assert all(each["ap50"] > 0.5 for each in scores["by_class"].values())
    assert len(list(demo.glob("detect/*.jpg"))) == scores["images"] == 48

    rows = list(csv.DictReader((demo / "train/results.csv").read_text().splitlines()))
    best = max(rows, key=lambda row: 0.1 * float(row["ap50"]) + 0.9 * float(row["ap"]))
    for name in ("ap50", "ap", "precision", "recall", "f1", "confidence"):
        assert scores[name] == pytest.approx(float(best[name]), abs=1e-5)
    assert float(rows[-1]["val_box"]) < float(rows[0]["val_box"])


def test_eval_agrees_with_pycocotools(model, data):
    for ours, theirs in check_eval.compare(POMONA, model, data.parent).values():
        assert ours == pytest.approx(theirs, abs=check_eval.TOLERANCE)


def test_eval_agrees_with_pycocotools_on_real_photos():
    figures = check_eval.compare(POMONA, shared("weights/yolov5n.pt"), shared("data/apples"))
    for ours, theirs in figures.values():
        assert ours > 0
        assert ours == pytest.approx(theirs, abs=check_eval.TOLERANCE)


def test_eval_matches_classes_by_name(model, data):
    def evaluate(names, status=0):
        Path("data.yaml").write_text(f"val: {data.parent}/images/val\nnames: {names}")
        return pomona_json("eval", "--model", model, "--data", "data.yaml", status=status)

    assert evaluate("[ripe, unripe]")[0]["ap50"] < 0.3
    assert evaluate("[green, red]", status=1) == []


def test_a_killed_run_resumes_to_the_same_files(data):
    options = ["--data", data, "--epochs", 4, *QUICK]
    run_pomona("train", *options, "--out", "whole")
    command = [POMONA, "train", *map(str, options), "--out", "killed"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("epoch   2"))
        process.send_signal(signal.SIGKILL)
    assert "resuming after epoch" in run_pomona("train", "--resume", "killed").stderr
    for name in ("best.safetensors", "last.safetensors", "results.csv", "args.yaml"):
        assert Path("killed", name).read_bytes() == Path("whole", name).read_bytes()


def test_fine_tuning_keeps_odd_names_and_leaves_the_dataset_alone(model, data, photo):
    dataset = Path(shutil.copytree(data.parent, "果园 1"))
    names = ['it\'s \\ "green"', "成熟"]
    (dataset / "data.yaml").write_text(
        "train: images/train\nval: images/val\nnames: ['it''s \\ \"green\"', 成熟]"
    )
    (dataset / "images/train/cut.jpg").write_bytes(photo.read_bytes()[:2000])
    before = {path: path.stat().st_mtime_ns for path in dataset.rglob("*")}

    options = ["--data", dataset / "data.yaml", "--weights", model, "--epochs", 1, *QUICK]
    result = run_pomona("train", *options, status=1)
    assert "cut.jpg: the JPEG is cut short" in result.stderr
    assert "pomona-n" in result.stderr
    assert re.search(r"loaded (\d+) of \1 tensors", result.stderr)
    assert {path: path.stat().st_mtime_ns for path in dataset.rglob("*")} == before

    tuned = "runs/train/1/best.safetensors"
    assert fruits_in(photo, tuned, "--conf", 0.001)[0]["class"] in names
    run_pomona("export", "--model", tuned, "--out", "m.onnx")
    metadata = {entry.key: entry.value for entry in onnx.load("m.onnx").metadata_props}
    assert ast.literal_eval(metadata["names"]) == dict(enumerate(names))


def test_a_bad_label_stops_training_before_anything_is_written(data):
    dataset = Path(shutil.copytree(data.parent, "data"))
    (dataset / "labels/train/orchard_0003.txt").write_text("0 0.5 0.5 0.1 0.1\n0 320 240 50 50\n")
    result = run_pomona("train", "--data", "data/data.yaml", status=1)
    assert "orchard_0003.txt:2: width 50 is above 1; are these pixels?" in result.stderr
    assert not Path("runs").exists()


def test_small_fruit_train_on_crops_and_are_detected_at_that_scale(data, model):
    options = [
        "--data",
        data,
        "--weights",
        model,
        "--imgsz",
        96,
        "--epochs",
        3,
        "--quantize",
        "false",
    ]
    summary = pomona_json("train", *options)[0]
    assert pomona_json("info", summary["model"])[0]["imgsz"] == 160
    assert summary["ap50"] > 0.4


def test_a_time_budget_runs_the_schedule_to_its_end(data):
    summary = pomona_json("train", "--data", data, *QUICK, "--minutes", 0.05, "--out", "run")[0]
    assert not summary["stopped_early"]
    assert pomona_json("train", "--resume", "run")[0]["epochs"] == summary["epochs"]


def test_a_full_disk_leaves_the_last_checkpoint(data):
    command = [POMONA, "train", *map(str, ["--data", data, *QUICK, "--epochs", 2, "--out", "run"])]

    def limit_file_size():
        """Room for the first checkpoint, which has no momentum yet, but not for the second."""
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5_500_000, 5_500_000))

    result = subprocess.run(command, preexec_fn=limit_file_size, capture_output=True, text=True)
    assert result.returncode == 1
    assert "last.safetensors: cannot write" in result.stderr
    assert pomona_json("train", "--resume", "run")[0]["epochs"] == 2


def test_a_missing_gpu_is_explained(data, model, photo, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    for words in (["train", "--data", data], ["detect", photo, "--model", model]):
        assert "CUDA" in run_pomona(*words, "--device", "cuda", status=1).stderr
    assert not Path("runs").exists()


def test_libtorch_keeps_its_own_blas(data):
    """The system's, which OpenCV brings, made some runs five times slower."""
    options = ["--data", data, "--arch", "cfruit-n", "--epochs", 1, *QUICK]
    command = [POMONA, "train", *map(str, options)]
    log = subprocess.run(command, env={"LD_DEBUG": "bindings"}, capture_output=True, check=True)
    targets = re.findall(rb"libtorch_cpu.so \S+ to (\S+) \S+ normal symbol `sgemm_'", log.stderr)
    assert targets
    assert all(b"torch" in target for target in targets)
