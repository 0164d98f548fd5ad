"""From a picture and its depth to a pick list, by the commands and by the manual's C++ loop."""

import subprocess
from pathlib import Path

import pytest
from PIL import Image
from program import POMONA, ROOT, pomona_json, run_pomona


def test_locate_and_pick(scene, photo, model):
    centre, position = scene
    words = [photo, "--model", model, "--camera", "camera.yaml", "--depth"]
    for depth in ("0.png", "metres.npy"):
        fruits = pomona_json("locate", *words, depth)[0]["fruits"]
        assert fruits[0]["centre"] == pytest.approx(centre, abs=0.003)
    assert any(fruit["centre"] is None and fruit["unknown"] for fruit in fruits)
    result = pomona_json("pick", *words, "0.png", "--robot", "robot.yaml")[0]
    assert result["picks"][0]["position"] == pytest.approx(position, abs=0.003)
    assert len(result["picks"]) + len(result["left"]) == len(fruits)
    assert run_pomona("pick", *words, "0.png", "--robot", "robot.yaml").stdout.startswith("1. ")
    Image.new("L", (192, 192)).save("preview.png")
    assert "16-bit" in run_pomona("locate", *words, "preview.png", status=1).stderr


def test_the_manuals_loop_is_the_compiled_one_and_picks(scene, photo, model):
    assert (ROOT / "docs/robot_loop.cc").read_text() in (ROOT / "docs/robot.md").read_text()
    subprocess.run(
        [
            "ffmpeg",
            "-v",
            "error",
            "-loop",
            "1",
            "-i",
            photo,
            "-frames:v",
            "3",
            "-c:v",
            "png",
            "a.mkv",
        ],
        check=True,
    )
    for frame in (1, 2):
        Path(f"{frame}.png").symlink_to("0.png")
    command = [POMONA.with_name("robot_loop"), model, "a.mkv", ".", "camera.yaml", "robot.yaml"]
    words = subprocess.check_output(command, text=True).splitlines()[0].split()
    assert words[:3] in (["frame", "1:", "pick"], ["frame", "2:", "pick"])
    assert [float(word) for word in words[5:]] == pytest.approx(scene[1], abs=0.003)
