"""Times `pomona check` on ever more photos, and counts how many planted leaks it finds.

The photos are random textures. One in a hundred has a mirrored, turned and noisy copy in val.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

SIDE = 320
LABELS = "".join(f"0 {0.05 + 0.07 * index:.2f} 0.5 0.06 0.06\n" for index in range(12))


def add_photo(folder: Path, number: int) -> None:
    random = np.random.default_rng(number)
    photo = Image.fromarray(random.integers(0, 256, (40, 40, 3), np.uint8)).resize((SIDE, SIDE))
    pictures = {"train": photo}
    if number % 100 == 0:
        turned = np.asarray(ImageOps.mirror(photo).rotate(random.uniform(0, 360)))
        noisy = np.clip(turned + random.normal(0, 20, turned.shape), 0, 255)
        pictures["val"] = Image.fromarray(noisy.astype(np.uint8))
    for split, picture in pictures.items():
        picture.save(folder / split / f"{number:06}.jpg")
        (folder / split / f"{number:06}.txt").write_text(LABELS)


def measure(pomona: Path, folder: Path) -> str:
    start = time.perf_counter()
    process = subprocess.Popen(
        [pomona, "check", "--data", folder, "--json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    assert process.stdout is not None
    problems = json.load(process.stdout)["problems"]
    megabytes = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
    seconds = time.perf_counter() - start
    found = sum(f"train/{Path(problem['file']).name}" in problem["message"] for problem in problems)
    cost = f"{seconds:5.1f} s {megabytes:4.0f} MiB"
    return f"{cost}, {found} leaks found, {len(problems) - found} false alarms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pomona", type=Path, required=True)
    parser.add_argument("--photos", type=int, nargs="+", default=[5000, 12500, 25000, 50000])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "train").mkdir()
        (folder / "val").mkdir()
        (folder / "classes.txt").write_text("fruit\n")
        written = 0
        for count in sorted(args.photos):
            for number in range(written, count):
                add_photo(folder, number)
            written = count
            print(
                f"{count:6} photos, {-(-count // 100)} leaks: {measure(args.pomona, folder)}",
                flush=True,
            )


if __name__ == "__main__":
    main()
