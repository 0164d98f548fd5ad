from pathlib import Path

import pytest
from program import pomona_json, run_pomona

COMMANDS = """demo check convert split augment train detect count locate pick eval quantize explain
    ablate info bench export completion"""


@pytest.mark.parametrize("command", COMMANDS.split())
def test_help_has_an_example(command):
    assert f"Example:\n  pomona {command}" in run_pomona(command, "--help").stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "Subcommands"),
        ("harvest", "harvest"),
        ("info cfruit-x", "unknown architecture"),
        ("info pomona-m", "pomona-s"),
        ("locate a.png --camera c.yaml", "--depth or --right"),
        ("detect a.jpg --model m --conf nan", "--conf"),
        ("detect a.jpg --model m --save pdf", "--save"),
        ("train", "--data"),
        ("train --data d.yaml --epochs many", "--epochs"),
        ("train --data d.yaml --epochs 3 --minutes 3", "not both"),
        ("bench --model yolov5-n --precision fp16", "--device cuda"),
        ("train --data d.yaml --recipe best", "unknown recipe"),
        ("bench --model yolov5-n --imgsz 100", "multiple of 32"),
        ("eval --data d.yaml", "--model or --predictions"),
        ("split --data d --ratio 80", "--ratio"),
        ("augment --data d", "--recipe"),
        ("ablate --data d.yaml", "--study"),
        ("bench --model yolov5-n --isa mmx", "portable"),
    ],
)
def test_wrong_usage_has_status_2(words, cause):
    result = run_pomona(*words.split(), status=2)
    assert cause in result.stderr
    assert result.stdout == ""


def test_a_broken_model_is_named_with_its_cause(model):
    whole = model.read_bytes()
    for content, cause in [
        (whole[:-9], "cut short"),
        (whole[:-1] + bytes([whole[-1] ^ 1]), "checksum"),
        (b"version https://git-lfs", "not a model"),
    ]:
        Path("m.safetensors").write_bytes(content)
        message = run_pomona("info", "m.safetensors", status=1).stderr
        assert "m.safetensors" in message
        assert cause in message


def test_info_and_bench_give_their_figures():
    info = pomona_json("info", "persimmon-s", "--classes", 2)[0]
    assert (info["parameters"], round(info["gflops"], 2)) == (11_476_124, 22.37)
    bench = pomona_json("bench", "--model", "cfruit-n", "--imgsz", 64, 96, "--runs", 1)[0]
    assert (bench["height"], bench["width"]) == (64, 96)
    assert 0 < bench["network_ms"] <= bench["total_ms"]
