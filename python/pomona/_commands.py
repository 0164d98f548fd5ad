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


def _run(command: str, options: dict[str, Option], *sources: str) -> dict[str, Any]:
    words = [
        str(PROGRAM),
        command,
        "--json",
        *_words(options),
        *(["--", *sources] if sources else []),
    ]
    messages: list[str] = []
    with tempfile.TemporaryFile() as result:
        with subprocess.Popen(
            words, stdout=result, stderr=subprocess.PIPE, text=True, errors="replace"
        ) as process:
            try:
                for line in process.stderr or ():
                    sys.stderr.write(line)  # which a notebook shows, unlike the process's own
                    messages = [*messages[-20:], line]
            except KeyboardInterrupt:
                process.terminate()
                sys.stderr.write(process.communicate()[1])
                raise
        if process.returncode != 0:
            text = "".join(messages)
            raise Error(
                text[max(text.find("error: "), 0) :].removeprefix("error: ").strip()
                or f"pomona {command} ended with status {process.returncode}"
            )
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
