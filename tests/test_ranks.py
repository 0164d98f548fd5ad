"""Several processes training together, on loopback, with the variables that torchrun sets."""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from program import POMONA, pomona_json


@pytest.fixture
def launch():
    started = []

    def start_ranks(*commands):
        """One rank for each list of options, each in its own folder, like separate machines."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        for rank, options in enumerate(commands):
            place = {"RANK": rank, "WORLD_SIZE": len(commands), "MASTER_PORT": port}
            place |= {"MASTER_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo"}
            Path(f"rank{rank}").mkdir(exist_ok=True)
            started.append(
                subprocess.Popen(
                    [
                        POMONA,
                        "train",
                        "--device",
                        "cpu",
                        "--threads",
                        "1",
                        "--quantize",
                        "false",
                        *map(str, options),
                    ],
                    cwd=f"rank{rank}",
                    env=os.environ | {name: str(value) for name, value in place.items()},
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                    text=True,
                )
            )
        return started[-len(commands) :]

    yield start_ranks
    for process in started:
        process.kill()
        process.wait()
        process.stderr.close()


def finish(process, status=0):
    messages = process.communicate(timeout=120)[1]
    assert process.returncode == status, messages
    return messages


def final_weights(processes):
    return [re.search(r"ends with weights (\w+)", finish(each))[1] for each in processes]


def test_two_ranks_learn_what_one_does_at_twice_the_batch(launch, data, model):
    options = ["--data", data, "--weights", model, "--imgsz", 192, "--epochs", 2]
    first, second = final_weights(launch(*[[*options, "--batch", 8, "--out", "run"]] * 2))
    assert first == second
    assert list(Path("rank1").iterdir()) == []
    together = pomona_json("eval", "--model", "rank0/run/best.safetensors", "--data", data)[0]
    alone = pomona_json("train", *options, "--batch", 16, "--device", "cpu", "--quantize", "false")[
        0
    ]
    assert together["ap50"] > 0.5
    assert together["ap"] == pytest.approx(alone["ap"], abs=0.04)


@pytest.mark.parametrize("victim", [0, 1])
def test_a_rank_that_dies_ends_the_run_which_then_resumes(launch, data, victim):
    options = ["--data", data, "--imgsz", 64, "--crops", "false", "--batch", 16, "--epochs", 5]
    whole = final_weights(launch(*[[*options, "--out", "whole"]] * 2))
    ranks = launch(*[[*options, "--out", "broken"]] * 2)
    next(line for line in ranks[0].stderr if line.startswith("epoch   1"))
    ranks[victim].kill()
    assert "lost another rank" in finish(ranks[1 - victim], status=1)
    assert final_weights(launch(*[["--resume", "broken"]] * 2)) == whole


def test_a_time_budget_and_a_rank_left_without_pictures(launch, data):
    Path("one.txt").write_text(f"{data.parent}/images/train/orchard_0000.jpg")
    Path("one.yaml").write_text("train: one.txt\nval: one.txt\nnames: [unripe, ripe]")
    options = ["--data", "../one.yaml", "--imgsz", 192, "--minutes", 0.05, "--patience", 2]
    first, second = final_weights(launch(options, options))
    assert first == second


def test_ranks_with_different_data_are_refused(launch, data):
    other = Path(shutil.copytree(data.parent, "other")).resolve()
    (other / "images/train/orchard_0000.jpg").unlink()
    ranks = launch(*[["--data", path, "--imgsz", 64] for path in (data, other / "data.yaml")])
    assert "rank 1 has 191 photos" in finish(ranks[1], status=1)
    assert "lost another rank" in finish(ranks[0], status=1)
