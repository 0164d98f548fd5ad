"""check_layers.py [ROOT] fails on an include that goes against the layering.

A folder may include those that src/CMakeLists.txt links it with, however indirectly.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Large libraries, and the only folders that may see them.
FENCED = {
    r"(ATen|c10|torch)/": ("train/torch", "train/cuda"),
    r"(libav|libsw|SDL)": ("video/ffmpeg",),
    r"CLI/": ("cli",),
}


def folders_in_reach(root: Path) -> dict[str, set[str]]:
    script = (root / "src/CMakeLists.txt").read_text()
    by_library: dict[str, set[str]] = {}
    reach = {}

    def linked(words: str) -> set[str]:
        return {
            folder for name in re.findall(r"pomona_(\w+)", words) for folder in by_library[name]
        }

    for name, folder, rest in re.findall(r"^ *pomona_library\((\w+) ([\w/]+)([^)]*)", script, re.M):
        reach[folder] = by_library[name] = {folder} | linked(rest)
    reach["cli"] = {"cli"} | linked(re.findall(r"target_link_libraries\(pomona ([^)]*)", script)[0])
    reach["train/cuda"] = reach["train/torch"]
    return reach


def includes(file: Path) -> Iterator[tuple[str, str]]:
    """Each one's place and name."""
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if found := re.match(r'\s*#\s*include\s*[<"](.*?)[>"]', line):
            yield f"{file}:{number}", found[1]


def faults_in_sources(root: Path) -> Iterator[str]:
    reach, sources = folders_in_reach(root), root / "src"

    def folder_of(path: Path) -> str:
        return next((str(part) for part in path.parents if str(part) in reach), str(path.parent))

    for file in sorted([*sources.rglob("*.h"), *sources.rglob("*.cc")]):
        own = folder_of(file.relative_to(sources))
        allowed = reach.get(own, set())
        if file.stem.endswith("_test"):
            allowed = allowed | reach["testing"]
        for place, name in includes(file):
            target = next(
                (path for path in (file.parent / name, sources / name) if path.is_file()), None
            )
            if target and folder_of(target.resolve().relative_to(sources)) not in allowed:
                yield f"{place}: {own} may not include {name}"
            for library, folders in FENCED.items():
                if re.match(library, name) and own not in folders:
                    yield f"{place}: only {' and '.join(folders)} may include {name}"


def faults_in_public_headers(root: Path) -> Iterator[str]:
    for file in sorted(root.glob("include/pomona/*.h")):
        allowed = r"\w+|pomona/\w+\.h" + ("|opencv2/.*" if file.name == "opencv.h" else "")
        for place, name in includes(file):
            if not re.fullmatch(allowed, name) or name == "pomona/opencv.h":
                yield f"{place}: a public header may not include {name}"


if __name__ == "__main__":
    tree = (Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1]).resolve()
    sys.exit("\n".join([*faults_in_sources(tree), *faults_in_public_headers(tree)]) or None)
