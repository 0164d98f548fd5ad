"""End-to-end tests of the built program. `./run test` builds it and runs them."""

import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from program import ROOT, fruits_in, pomona_json, run_pomona

FOCAL = 400
DISTANCE = 0.8


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's folder: a rendered dataset, and a model that has learned it."""
    folder = tmp_path_factory.mktemp("demo")
    run_pomona("demo", "--epochs", 14, "--out", folder)
    return folder


@pytest.fixture(scope="session")
def model(demo):
    return demo / "train/best.safetensors"


@pytest.fixture(scope="session")
def data(demo):
    return demo / "orchard/data.yaml"


@pytest.fixture(scope="session")
def photo(demo, model):
    """The validation picture in which the model finds the most fruit."""
    records = pomona_json("detect", demo / "orchard/images/val", "--model", model)
    return demo / max(records, key=lambda record: len(record["fruits"]))["source"]


@pytest.fixture
def scene(photo, model):
    """Writes a scene in which the surest fruit is a ball, and the others are a flat wall."""
    fruit = fruits_in(photo, model)[0]
    x1, y1, x2, y2 = fruit["box"]
    centre = DISTANCE * np.array([((x1 + x2) / 2 - 96) / FOCAL, ((y1 + y2) / 2 - 96) / FOCAL, 1])
    radius = DISTANCE * max(x2 - x1, y2 - y1) / 2 / FOCAL
    y, x = (np.mgrid[:192, :192] - 95.5) / FOCAL
    rays = np.dstack([x, y, np.ones_like(x)])
    middle = rays @ centre / (rays**2).sum(2)
    chord = (radius**2 - ((middle[..., None] * rays - centre) ** 2).sum(2)) / (rays**2).sum(2)
    depth = np.where(chord > 0, middle - np.sqrt(np.abs(chord)), 2)
    np.save("metres.npy", np.asfortranarray(depth))
    Image.fromarray((1000 * depth).round().astype(np.uint16)).save("0.png")
    Path("camera.yaml").write_text(
        f"width: 192\nheight: 192\nK: [[{FOCAL}, 0, 95.5], [0, {FOCAL}, 95.5], [0, 0, 1]]"
    )
    manual = (ROOT / "docs/robot.md").read_text()
    robot = re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1]
    Path("robot.yaml").write_text(robot.replace("[ripe]", f"[{fruit['class']}]"))
    return centre, [centre[2] + 0.1, -centre[0], 0.6 - centre[1]]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
