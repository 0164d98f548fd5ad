import os
import subprocess
from pathlib import Path

import fake_checkpoint
import pytest
from program import POMONA, fruits_in, pomona_json, run_pomona, shared


def scrambled_network(architecture):
    subprocess.run([POMONA.with_name("dump_layers"), architecture, "64", "64", "."], check=True)
    return fake_checkpoint.network_from("model.safetensors")


class Payload:
    def __reduce__(self):
        return os.mkdir, ("executed",)


@pytest.mark.parametrize("architecture", ["yolov5-n", "yolov5-s+focus+spp+v5-backbone"])
def test_a_checkpoint_gives_the_same_fruit_and_runs_nothing(architecture, photo):
    network = scrambled_network(architecture)
    checkpoint = {"model": Payload(), "ema": network, "opt": {"imgsz": 96}}
    fake_checkpoint.save(checkpoint, "best.pt")
    info = pomona_json("info", "best.pt")[0]
    assert (info["architecture"], info["imgsz"]) == (architecture, 96)
    expected = fruits_in(photo, "model.safetensors", "--imgsz", 96, "--iou", 0.45)
    assert expected
    assert fruits_in(photo, "best.pt") == expected
    assert not Path("executed").exists()


def test_other_networks_are_refused():
    def refusal(network):
        fake_checkpoint.save({"model": network}, "odd.pt")
        return run_pomona("info", "odd.pt", status=1).stderr

    assert "odd.pt: a PyTorch file, but not a YOLOv5 checkpoint" in refusal({"weight": 1})
    assert "only the stock YOLOv5" in refusal(scrambled_network("yolov5-n+small-target"))
    network = scrambled_network("yolov5-n")
    del network.child(["model", "4", "cv2", "bn"])._parameters["bias"]
    assert "model.4.cv2.bn.bias: it is missing" in refusal(network)
    network.child(["model", "3"])._modules["act"] = fake_checkpoint.new_module("ReLU")
    assert "layer 3 is not the usual Conv" in refusal(network)


def test_a_damaged_checkpoint_is_refused():
    fake_checkpoint.save({"model": scrambled_network("yolov5-n")}, "best.pt")
    whole = Path("best.pt").read_bytes()
    middle = len(whole) // 2
    for content in (whole[:middle], whole[:middle] + b"damage" + whole[middle + 6 :]):
        Path("best.pt").write_bytes(content)
        assert "damaged" in run_pomona("info", "best.pt", status=1).stderr


@pytest.mark.parametrize(
    ("architecture", "loaded"),
    [("yolov5-n", "291 of 291"), ("cfruit-n", "271 of 313"), ("persimmon-n", "291 of 435")],
)
def test_real_weights_carry_into_every_family(architecture, loaded, data):
    options = ["--weights", shared("weights/yolov5n.pt"), "--imgsz", 64, "--epochs", 1]
    options += ["--crops", "false", "--quantize", "false"]
    result = run_pomona("train", "--data", data, "--arch", architecture, *options)
    assert f"loaded {loaded} tensors" in result.stderr
