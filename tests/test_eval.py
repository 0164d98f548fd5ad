"""eval in depth, and its report."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from program import pomona_json, run_pomona
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from selenium import webdriver
from selenium.webdriver.common.keys import Keys

NAMES = ["=cmd|'`touch ran`", "</script><b>成熟 & @x_1\\"]


def place(index):
    return [20 * index, 0, 20 * index + 10, 10]


@pytest.fixture
def worked():
    """Three photos with two, two and one fruit, and a detector's findings in them."""
    labels = {"a": [(0, 0), (1, 1)], "<img src=x>": [(0, 0), (1, 0)], "c": [(0, 1)]}
    found = {
        "a": [(0, 0, 0.9), (1, 1, 0.8), (3, 0, 0.05)],  # all right
        "<img src=x>": [(0, 1, 0.7)],  # one of the wrong class, one missed
        "c": [(0, 1, 0.6), (2, 1, 0.6), (3, 0, 0.55)],  # two false
    }
    Path("d").mkdir()
    Path("d/classes.txt").write_text("\n".join(NAMES))
    with Path("found.jsonl").open("w") as lines:
        for name, rows in labels.items():
            Image.new("RGB", (100, 100), (60, 90, 40)).save(f"d/{name}.png")
            text = "".join(f"{cls} {0.05 + 0.2 * at} 0.05 0.1 0.1\n" for at, cls in rows)
            Path(f"d/{name}.txt").write_text(text)
            fruits = [
                {"box": place(at), "class": NAMES[cls], "score": score}
                for at, cls, score in found[name]
            ]
            print(json.dumps({"source": f"elsewhere/{name}.png", "fruits": fruits}), file=lines)
    return ["eval", "--data", "d", "--predictions", "found.jsonl", "--conf", 0.5]


def test_a_worked_example(worked):
    Path("tags.csv").write_text(
        "photo,light,overlap,occlusion\na,Night,single,clear\nc,night,single,occluded"
    )
    result = pomona_json(*worked, "--tags", "tags.csv")[0]
    assert (result["fdr"], result["ldr"]) == (3 / 6, 2 / 5)
    assert result["identification_rate"] == 1 / 3
    assert (result["count_mae"], result["count_bias"]) == (1, 1 / 3)
    assert result["confusion"] == [[1, 1, 1], [0, 2, 0], [1, 1, 0]]
    conditions = result["by_condition"]
    assert not any(table["estimated"] for table in conditions.values())
    night = conditions["light"]["values"]["night"]
    assert (night["images"], night["labels"], night["missed"], night["false"]) == (2, 3, 0, 2)
    crossed = conditions["overlap and occlusion"]["values"]
    assert crossed["single, clear"]["identification_rate"] == 1
    assert crossed["single, occluded"]["identification_rate"] == 0
    assert pomona_json(*worked)[0]["by_condition"]["light"]["estimated"]
    assert not Path("runs").exists()


def test_a_class_without_labels_has_false_detections_but_no_recall(worked):
    Path("d/a.txt").write_text("0 0.05 0.05 0.1 0.1\n")
    Path("d/c.txt").write_text("")
    unlabelled = pomona_json(*worked)[0]["by_class"][NAMES[1]]
    assert (unlabelled["fdr"], unlabelled["false"]) == (1, 4)
    assert [unlabelled[key] for key in ("recall", "ldr", "f1", "ap")] == [None] * 4


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"source": "x.png", "fruits": []}', "none of the photos"),
        ('{"source": "a", "fruits": []}\n{"source": "a.png", "fruits": []}', "line 2"),
        ('{"source": "a", "width": 50, "height": 50, "fruits": []}', "50x50"),
        ('{"source": "a", "fruits": [{"box": [0, 0, 1, 1], "score": 93, "class": "x"}]}', "score"),
        ('{"source": "a", "fruits": [{"box": [0, 0, 1, 1], "score": 1, "class": "x"}]}', "classes"),
        ('[{"image_id": "a", "category_id": 1, "bbox": [0, 0, 1, 1], "score": 1}]', "categories"),
        (
            '[{"image_id": "a", "category_id": 0, "bbox": [0, 0, 0.1, 0.1], "score": 1}]',
            "fractions",
        ),
        ('[{"image_id": "a", "categ', "not valid JSON"),
    ],
)
def test_predictions_that_could_be_misread_are_refused(worked, content, cause):
    Path("found.jsonl").write_text(content)
    assert cause in run_pomona(*worked, status=1).stderr


def test_every_form_of_predictions_scores_as_the_model_and_as_pycocotools(model, data):
    run_pomona("convert", "--data", data, "--to", "coco", "--out", "coco")
    options = [
        "--model",
        model,
        "--conf",
        0.001,
        "--save",
        "jsonl",
        "--save-conf",
        "--out",
        "saved",
    ]
    records = pomona_json("detect", data.parent / "images/val", *options)
    truth = COCO("coco/annotations/instances_val.json")
    ids = {image["file_name"]: image["id"] for image in truth.imgs.values()}
    results = [
        {
            "image_id": ids[Path(record["source"]).name],
            "category_id": 1 + (fruit["class"] == "ripe"),
            "bbox": [*fruit["box"][:2], *np.subtract(fruit["box"][2:], fruit["box"][:2])],
            "score": fruit["score"],
        }
        for record in records
        for fruit in record["fruits"]
    ]
    Path("results.json").write_text(json.dumps(results))
    Path("results.about.json").write_text('{"name": "rival", "bytes": 5, "ms": 1.5}')
    saved = ["saved/detections.jsonl", "saved/labels", "results.json"]
    words = [
        "eval",
        "--data",
        "coco",
        "--model",
        model,
        "--predictions",
        *saved,
        "--sizes",
        "20.4,30.4",
    ]
    rows = pomona_json(*words, "--out", "report")[0]["rows"]
    assert len({row["name"] for row in rows}) == 4
    assert (rows[3]["name"], rows[3]["ms"], rows[0]["bytes"]) == (
        "rival",
        1.5,
        model.stat().st_size,
    )
    assert len(list(Path("report/side-by-side").iterdir())) == 6
    for row in rows[1:]:
        assert row["ap50"] == pytest.approx(rows[0]["ap50"], abs=1e-3)
        assert row["difference_intervals"]["ap50"] == pytest.approx([0, 0], abs=2e-3)
        assert row["intervals"]["ap50"][0] < row["ap50"] < row["intervals"]["ap50"][1]

    scorer = COCOeval(truth, truth.loadRes(results), "bbox")
    scorer.params.maxDets = [len(results)]
    scorer.params.areaRng[1:] = [[0, 20.4**2], [20.4**2, 30.4**2], [30.4**2, 1e10]]
    scorer.evaluate()
    scorer.accumulate()
    for index, size in enumerate(["small", "medium", "large"], 1):
        precision = scorer.eval["precision"][:, :, :, index]
        assert rows[3]["by_size"][size]["ap"] == pytest.approx(
            precision[precision >= 0].mean(), abs=1e-4
        )


@pytest.fixture
def browser():
    driver = shutil.which("chromedriver")
    if driver is None:
        pytest.skip("needs chromedriver")
    options = webdriver.ChromeOptions()
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage"):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


def test_the_report_stands_alone_and_its_slider_works(worked, demo, browser):
    def count(selector):
        return len(browser.find_elements("css selector", selector))

    def open_alone(page):
        browser.get(Path(shutil.copy(page, "alone.html")).resolve().as_uri())
        assert browser.execute_script("return [...document.images].every(i => i.naturalWidth > 0)")
        assert browser.get_log("browser") == []

    run_pomona(*worked, "--out", "out")
    open_alone("out/report.html")
    assert count("img") == 2
    assert NAMES[1] in browser.find_element("id", "classes").text
    assert (
        "<img src=x>.png: 0 found, 2 missed, 1 false" in browser.find_element("id", "gallery").text
    )
    slider = browser.find_element("css selector", "input[type=range]")
    for key, boxes, summary in [
        ("", [3, 2, 3], "precision 50.0%, recall 60.0%"),
        (Keys.HOME, [3, 2, 4], "2 missed, 4 false"),
        (Keys.END, [0, 5, 0], "5 missed, 0 false"),
    ]:
        slider.send_keys(key)
        assert [count(f"rect.{kind}") for kind in ("correct", "missed", "false")] == boxes
        assert summary in browser.find_element("tag name", "output").text

    assert "\"'=cmd" in Path("out/tables/classes.csv").read_text()
    assert not list(Path().rglob("ran"))
    assert Path("out/plots/precision-recall.pdf").read_bytes().startswith(b"%PDF")
    with Image.open("out/plots/precision-recall.png") as plot:
        assert plot.size == (1350, 1000)

    open_alone(demo / "train/report.html")
    assert count("img") == 5
    assert count("rect.correct") > 10
