"""Times one BGR frame through Python and through C++, turn and turn about.

Where its memory lies sways a detector's time by a few percent, so each round has its own.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pomona
from PIL import Image

CALLS = 15
WARM_UP = 3


def compare(args: argparse.Namespace, size: tuple[int, int], threads: int) -> str:
    frame = np.array(Image.open(args.photo).convert("RGB").resize(size))[..., ::-1].copy()
    python: list[float] = []
    native: list[float] = []
    with tempfile.NamedTemporaryFile() as file:
        frame.tofile(file.name)
        command = [args.pomona.with_name("frame_bench"), args.model, threads, *size, file.name]
        for _ in range(args.rounds):
            times = subprocess.check_output(list(map(str, command)), input=CALLS * b"\n").split()
            native += map(float, times[WARM_UP:])
            detector = pomona.Detector(args.model, threads=threads)
            for call in range(CALLS):
                start = time.perf_counter()
                detector.detect(frame, "bgr")
                if call >= WARM_UP:
                    python.append(1000 * (time.perf_counter() - start))
    ours, base = statistics.median(python), statistics.median(native)
    return f"| {size[0]}×{size[1]} | {threads} | {base:.2f} | {ours:.2f} | {ours / base - 1:+.1%} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="bench/run bindings", description=__doc__)
    parser.add_argument("--pomona", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--model", default="starter")
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    print("| Frame | Threads | C++, ms | Python, ms | Added |")
    for frame_size in ((640, 360), (1280, 720), (4032, 3024)):
        for thread_count in (1, 2):
            print(compare(arguments, frame_size, thread_count), flush=True)
