"""Input past a limit is refused with that limit, in 1 GiB of memory and with a cap on CPU time."""

import io
import json
import resource
import shutil
import struct
import subprocess
import zipfile
import zlib
from pathlib import Path

import pytest
from check_faults import STORED
from PIL import Image
from program import POMONA

CORNERS = "<xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax>"
OBJECT = f"<object><name>ripe</name><bndbox>{CORNERS}</bndbox></object>"
SHAPE = {"label": "ripe", "points": [[1, 1], [9, 9]]}


def picture(kind, **options):
    file = io.BytesIO()
    Image.new("RGB", (64, 64)).save(file, kind, **options)
    return file.getvalue()


def huge_png():
    png = picture("PNG")
    header = b"IHDR" + struct.pack(">II", 60000, 60000) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


def huge_jpeg():
    jpeg = picture("JPEG")
    at = jpeg.index(b"\xff\xc0") + 5
    return jpeg[:at] + struct.pack(">HH", 60000, 60000) + jpeg[at + 4 :]


def endless_jpeg():
    jpeg = picture("JPEG", progressive=True)
    return jpeg[:-2] + 100_000 * jpeg[jpeg.rindex(b"\xff\xda") : -2] + jpeg[-2:]


def laughs():
    return "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))


def coco(boxes):
    box = {"image_id": 1, "category_id": 1, "bbox": [1, 1, 8, 8]}
    return json.dumps(
        {
            "images": [{"id": 1, "file_name": "a.jpg"}],
            "categories": [{"id": 1, "name": "ripe"}],
            "annotations": boxes * [box],
        }
    )


def safetensors(header):
    return struct.pack("<Q", len(header)) + header


def zipped(pickle):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("best/data.pkl", pickle)
    return file.getvalue()


DETECT, CHECK, INFO = "detect {}", "check --data .", "info {}"
LOCATE = "locate a.jpg --depth a.jpg --camera {}"
CASES = {
    "pixels.png": (huge_png, DETECT, "limit of 250 megapixels"),
    "pixels.jpg": (huge_jpeg, DETECT, "limit of 250 megapixels"),
    "scans.jpg": (endless_jpeg, DETECT, "limit of 100 scans"),
    "boxes/a.txt": (lambda: 6_000_000 * "0 0 0 0 0\n", CHECK, "limit of 100000 boxes"),
    "faults/a.txt": (lambda: 30_000_000 * "x\n", CHECK, "limit of 100000 boxes"),
    "row/a.txt": (lambda: 30_000_000 * "0 ", CHECK, "limit of 1000000 values"),
    "bytes/a.txt": (lambda: 70_000_000 * "\n", CHECK, "limit of 64 MiB"),
    "boxes/a.xml": (
        lambda: f"<annotation>{100_001 * OBJECT}</annotation>",
        CHECK,
        "limit of 100000 boxes",
    ),
    "nested/a.xml": (
        lambda: "<annotation>" + 20_000_000 * "<a>",
        CHECK,
        "limit of 3000000 XML tags",
    ),
    "boxes/a.json": (
        lambda: json.dumps({"shapes": 100_001 * [SHAPE]}),
        CHECK,
        "limit of 100000 boxes",
    ),
    "nested/a.json": (lambda: '{"shapes": ' + 60_000_000 * "[", CHECK, "limit of 64 levels"),
    "coco.json": (lambda: coco(100_001), "check --data {}", "limit of 100000 boxes"),
    "aliases/data.yaml": (laughs, "check --data {}", "limit of 4 MiB"),
    "long-alias/data.yaml": (
        lambda: f"a: &a {400_000 * 'x'}\nnames: [{100_000 * '*a, '}]",
        "check --data {}",
        "limit of 4 MiB",
    ),
    "cycle/data.yaml": (lambda: "names: &a [*a]", "check --data {}", "limit of 64 levels"),
    "nested/data.yaml": (
        lambda: "names: " + 1_000_000 * "[",
        "check --data {}",
        "limit of 64 levels",
    ),
    "camera.yaml": (laughs, LOCATE, "limit of 4 MiB"),
    "tracks.mot": (
        lambda: 100_001 * "1,1,1,1,5,5,1\n",
        "count . --detections {}",
        "limit of 100000 boxes",
    ),
    "header.safetensors": (lambda: safetensors(b"{" + 20_000_000 * b" "), INFO, "limit of 16 MiB"),
    "nested.safetensors": (
        lambda: safetensors(b'{"a":' + 16_000_000 * b"["),
        INFO,
        "limit of 64 levels",
    ),
    "tensor.safetensors": (
        lambda: safetensors(
            b'{"__metadata__":{"pomona_format":"1"},"a":{"dtype":"F32","shape":[4294967296,4294967296],"data_offsets":[0,0]}}'
        ),
        INFO,
        "does not fit its shape",
    ),
    "bomb.pt": (lambda: zipped(100_000_000 * b"N"), INFO, "too large"),
    "values.pt": (lambda: zipped(10_000_000 * b"N"), INFO, "over 1000000 values"),
}


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def run_capped(words):
    command = [POMONA, *words, "--json"]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=capped)


@pytest.mark.parametrize("case", CASES)
def test_input_past_a_limit_is_refused(case):
    make, words, limit = CASES[case]
    content, file = make(), Path(Path(case).name)
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    shutil.copy(STORED / "orchard/images/val/0.jpg", "a.jpg")
    result = run_capped(words.format(file).split())
    file.unlink()
    assert result.returncode == 1
    assert limit in result.stdout + result.stderr
    assert file.name in result.stdout + result.stderr


def test_xml_entities_are_not_expanded():
    entities = "".join(f'<!ENTITY a{n + 1} "' + 9 * f"&a{n};" + '">' for n in range(30))
    body = OBJECT.replace("ripe", "&a30;")
    Path("a.xml").write_text(
        f'<!DOCTYPE annotation [<!ENTITY a0 "x">{entities}]><annotation>{body}</annotation>'
    )
    shutil.copy(STORED / "orchard/images/val/0.jpg", "a.jpg")
    assert "&a30;" in run_capped(CHECK.split()).stdout
