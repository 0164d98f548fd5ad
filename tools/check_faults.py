"""Kills a training run, or fills its disk, at each call that writes its files. Each time, the files
must load, and the run must go on to the same ones as if nothing had happened.

strace makes the call fail. The run starts from the stored checkpoint, which is small and quick.
"""

import argparse
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
POMONA = ROOT / "build/bin/pomona"
STORED = ROOT / "tests/stored"
FILES = ("best.safetensors", "last.safetensors", "results.csv", "args.yaml")
CALLS = ("openat", "write", "fsync", "/^rename")
FAULTS = {"kill": "signal=KILL", "full disk": "error=ENOSPC"}


def copy_stored_run(folder: Path) -> None:
    folder.mkdir()
    shutil.copyfile(STORED / "checkpoint-v1.safetensors", folder / "last.safetensors")


def resume(folder: Path, *wrapper: str) -> subprocess.CompletedProcess[str]:
    words = ["train", "--resume", str(folder), "--data", str(STORED / "orchard"), "--threads", "1"]
    return subprocess.run(
        [*wrapper, POMONA, *words, "--report=false", "--quantize=false"],
        capture_output=True,
        text=True,
    )


def resume_with_fault(
    folder: Path, call: str, fault: str, count: int
) -> subprocess.CompletedProcess[str]:
    """A full disk stays full, from the `count`th call on."""
    paths = [f"-P{folder}/{form.format(name)}" for name in FILES for form in ("{}", ".{}.partial")]
    if call == "openat":  # the checkpoint is also opened for reading
        paths = paths[1::2]
    inject = f"-einject={call}:{FAULTS[fault]}:when={count}+"
    return resume(folder, "strace", "-o/dev/null", f"-etrace={call}", inject, *paths)


def contents(folder: Path) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def try_faults(scratch: Path, step: int = 1) -> Iterator[str]:
    """Names each fault that was survived, and raises at one that is not."""
    copy_stored_run(scratch / "whole")
    resume(scratch / "whole").check_returncode()
    for offset, (call, fault) in enumerate((call, fault) for call in CALLS for fault in FAULTS):
        for count in range(1 + offset % step, 1000, step):
            name, folder = f"{fault} at {call} {count}", scratch / "run"
            shutil.rmtree(folder, ignore_errors=True)
            copy_stored_run(folder)
            broken = resume_with_fault(folder, call, fault, count)
            if broken.returncode == 0:  # there are not so many calls
                break
            is_clean = broken.returncode == 1 and "No space left" in broken.stderr
            if not (broken.returncode == -9 if fault == "kill" else is_clean):
                raise RuntimeError(f"{name}: status {broken.returncode}\n{broken.stderr}")
            for model in folder.glob("*.safetensors"):
                subprocess.run([POMONA, "info", model], check=True, stdout=subprocess.DEVNULL)
            resume(folder).check_returncode()
            if contents(folder) != contents(scratch / "whole"):
                raise RuntimeError(f"{name}: the resumed run ends with other files")
            yield name


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for number, survived in enumerate(try_faults(Path(temporary)), 1):
            print(number, survived, flush=True)
