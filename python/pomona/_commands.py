"""The long jobs. Each runs the `pomona` program, and returns what its --json prints.

Keywords are the command's options, with _ for -. In a process of its own, training leaves this
one's PyTorch, with its allocator and threads, alone.
"""

import json
import os
import pathlib
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Sequence
from typing import Any

from ._arrays import Path
from .lib._core import Error

PROGRAM = pathlib.Path(__file__).with_name("bin") / "pomona"

Value = Path | bool | int | float
Option = Value | Sequence[Value] | None


def _words(options: dict[str, Option]) -> list[str]:
    words = []
    for name, given in options.items():
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None:
                text = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
                text = text.lower() if isinstance(value, bool) else text
                words.append(f"--{name.replace('_', '-')}={text}")
    return words


def _relay(process: subprocess.Popen[str]) -> str:
    """Passes its messages on, so that a notebook shows them too, and returns the last ones."""
    last: deque[str] = deque(maxlen=20)
    for line in process.stderr or ():
        sys.stderr.write(line)
        last.append(line)
    return "".join(last)


def _run(command: str, options: dict[str, Option], *sources: str) -> dict[str, Any]:
    words = [
        str(PROGRAM),
        command,
        "--json",
        *_words(options),
        *(["--", *sources] if sources else []),
    ]
    with tempfile.TemporaryFile() as result:
        # In a group of its own, it gets Ctrl-C only from here. A second signal would kill it.
        with subprocess.Popen(
            words,
            stdout=result,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            process_group=0,
        ) as process:
            try:
                messages = _relay(process)
            except BaseException as cause:
                process.terminate()
                messages = _relay(process)
                # For a camera, Ctrl-C is the usual end.
                if process.wait() != 0 or not isinstance(cause, KeyboardInterrupt):
                    raise
        if process.returncode != 0:
            reason = messages[max(messages.find("error: "), 0) :].removeprefix("error: ").strip()
            raise Error(reason or f"pomona {command} ended with status {process.returncode}")
        result.seek(0)
        return dict(json.load(result))


def evaluate(model: Path | Sequence[Path] | None, data: Path, **options: Option) -> dict[str, Any]:
    """`pomona eval`. It writes a report only if given `out`."""
    return _run("eval", {"model": model, "data": data, **options})


def count(source: Path | int, **options: Option) -> dict[str, Any]:
    """`pomona count`, for a video, a folder of its frames, a camera's number or a URL."""
    return _run("count", options, str(source) if isinstance(source, int) else os.fspath(source))


def train(data: Path | None = None, **options: Option) -> dict[str, Any]:
    """`pomona train`. It needs PyTorch to have been installed before this package was built."""
    return _run("train", {"data": data, **options})
