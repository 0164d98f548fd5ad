"""Files as earlier versions wrote them. Never write them again: every version must open these."""

import json
from pathlib import Path

import pytest
from check_faults import STORED, copy_stored_run, resume
from program import fruits_in, run_pomona
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

EXPECTED = json.loads((STORED / "fruits.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_stored_model_finds_what_it_found_then(name):
    found = fruits_in(STORED / "orchard/images/val/0.jpg", STORED / name, "--conf", 0.05)
    assert EXPECTED[name]
    for fruit in EXPECTED[name]:
        close = {
            "box": pytest.approx(fruit["box"], abs=1),
            "score": pytest.approx(fruit["score"], abs=0.02),
        }
        assert fruit | close in found


def test_the_stored_checkpoint_resumes(tmp_path):
    copy_stored_run(tmp_path / "run")
    assert "resuming after epoch 1\n" in resume(tmp_path / "run").stderr
    assert len(Path("run/results.csv").read_text().splitlines()) == 1 + 3


def test_a_newer_format_is_refused_as_such():
    with safe_open(STORED / "model-v1.safetensors", "numpy") as file:
        metadata = file.metadata() | {"pomona_format": "3"}
    tensors = load_file(STORED / "model-v1.safetensors")
    # It may have number types that are unknown today.
    save_file(
        {name: values.astype("float16") for name, values in tensors.items()},
        "new.safetensors",
        metadata,
    )
    assert "version 3 is newer" in run_pomona("info", "new.safetensors", status=1).stderr
