"""End-to-end tests of the built program. `./run test` builds it and runs them."""

import pytest
from program import pomona_json, run_pomona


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


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
