import json
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
POMONA = ROOT / "build/bin/pomona"


def run_pomona(*words, status=0):
    result = subprocess.run([POMONA, *map(str, words)], capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return result


def pomona_json(*words, status=0):
    """One value for each line of output."""
    lines = run_pomona(*words, "--json", status=status).stdout.splitlines()
    return [json.loads(line) for line in lines]


def fruits_in(photo, model, *options):
    return pomona_json("detect", photo, "--model", model, *options)[0]["fruits"]


def shared(name):
    """Real photos and weights that cannot be shipped lie beside the checkout, if anywhere."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"needs {path}")
    return path
