"""What `cmake --install` gives, away from the checkout, and the checks on the project's shape."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from program import ROOT, pomona_json, run_pomona


def run(*words, **options):
    return subprocess.run(
        list(map(str, words)), check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """It is moved after installing, as a .deb's files are."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", ROOT / "build", "--component", "main", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "果园 prefix")


def test_the_manuals_project_builds_as_cpp20_and_detects(prefix, photo):
    manual = (ROOT / "docs/cpp.md").read_text()
    Path("CMakeLists.txt").write_text(re.search(r"```cmake\n(.*?)```", manual, re.S)[1])
    Path("main.cc").write_text(re.search(r"```cpp\n(.*?)```", manual, re.S)[1])
    run(
        "cmake",
        "-Bbuild",
        "-GNinja",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        "-DCMAKE_CXX_STANDARD=20",
        "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror",
    )
    run("cmake", "--build", "build")
    for program in ("build/find_fruit", prefix / "bin/pomona"):  # see src/CMakeLists.txt
        assert not re.search(r"_COPY .* _ZSt4c(out|err)", run("readelf", "-rW", program))
    expected = pomona_json("detect", photo)[0]["fruits"]
    assert expected and len(run("build/find_fruit", photo).splitlines()) == len(expected)


def test_the_installed_command_has_its_starter_and_says_what_training_needs(prefix, photo, data):
    assert "fruit" in run(prefix / "bin/pomona", "detect", photo, "--json")
    refused = subprocess.run(
        [prefix / "bin/pomona", "train", "--data", data], capture_output=True, text=True
    )
    assert refused.returncode == 1 and "needs LibTorch" in refused.stderr


def test_the_library_exports_nothing_internal(prefix):
    exported = run("nm", "-DC", "--defined-only", prefix / "lib/libpomona.so")
    assert "pomona::Detector::Detect" in exported
    assert not re.search(
        r" [TW] (cv::|fmt::|pomona::(Engine|Pipeline|LoadModel|Tracker::State))", exported
    )


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("co", "convert count completion"),
        ("detect a.jpg --ti", "--tile"),
        ("convert --to v", "voc"),
        ("detect --model ", ""),
    ],
)
def test_bash_completes(line, expected):
    script = run_pomona("completion", "bash").stdout
    script += 'COMP_WORDS=("$0" "$@"); COMP_CWORD=$#; _pomona; echo "${COMPREPLY[@]}"'
    assert run("bash", "-c", script, "pomona", *line.split(" ")).strip() == expected


@pytest.mark.parametrize(
    ("file", "header"),
    [
        ("src/image/image.h", '"model/graph.h"'),
        ("src/image/image.h", '"../model/graph.h"'),
        ("src/train/train.cc", '"train/torch/loss.h"'),
        ("src/detect/nms.cc", "<ATen/Tensor.h>"),
        ("include/pomona/box.h", "<opencv2/core.hpp>"),
    ],
)
def test_an_include_against_the_layering_is_caught(file, header):
    for folder in ("src", "include"):
        shutil.copytree(ROOT / folder, folder)
    Path(file).write_text(f"#include {header}")
    result = subprocess.run(
        [sys.executable, ROOT / "tools/check_layers.py", "."], capture_output=True, text=True
    )
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1 and f"{file}:1:" in result.stderr
