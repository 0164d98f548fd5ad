"""Gathers freely licensed photos without fruit, for the starter, from Debian source packages.

Only the public domain, CC0 and CC BY are taken, and OUT/credits.md names the authors.
"""

import argparse
import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from debian.copyright import Copyright
from PIL import Image

FREE = re.compile(r"public-domain|Unlicense|CC0(-1\.0)?|CC-BY-\d\.\d")
LEAST_SIDE = 130  # smaller ones are icons
LONG_SIDE = 640
# A fig; planets, which are fruit once recoloured; and landscapes, which teach little.
LEFT_OUT = re.compile(r"Picture_0B|solar_system|images/land/(?!loc|nasa|space|station)")


@dataclass
class Terms:
    patterns: list[str]
    licence: str
    authors: list[str]


def as_list(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def read_terms(tree: Path) -> list[Terms]:
    """A project's own list is the more current. In both kinds, the last match holds."""
    if (tree / "REUSE.toml").exists():
        return [
            Terms(
                as_list(entry["path"]),
                entry["SPDX-License-Identifier"],
                as_list(entry["SPDX-FileCopyrightText"]),
            )
            for entry in tomllib.loads((tree / "REUSE.toml").read_text())["annotations"]
        ]
    listing = Copyright((tree / "debian/copyright").read_text().splitlines(), strict=False)
    return [
        Terms(list(entry.files), entry.license.synopsis, entry.copyright.splitlines())
        for entry in listing.all_files_paragraphs()
    ]


def gather(tree: Path, out: Path) -> dict[str, list[Terms]]:
    """Returns each photo's terms, by licence."""
    listed, taken = read_terms(tree), defaultdict(list)
    for photo in sorted([*tree.rglob("*.jpg"), *tree.rglob("*.webp")]):
        path = str(photo.relative_to(tree))
        matches = [terms for terms in listed if any(fnmatch(path, p) for p in terms.patterns)]
        if not matches or not FREE.fullmatch(matches[-1].licence) or LEFT_OUT.search(path):
            continue
        picture = Image.open(photo).convert("RGB")
        if min(picture.size) >= LEAST_SIDE:
            picture.thumbnail((LONG_SIDE, LONG_SIDE))
            picture.save(out / f"{tree.name}-{photo.parent.name}-{photo.stem}.jpg", quality=92)
            taken[matches[-1].licence].append(matches[-1])
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder")
    parser.add_argument("trees", type=Path, nargs="+", help="as `apt-get source` unpacks them")
    args = parser.parse_args()
    args.out.mkdir()
    lines = ["| Package | Licence | Photos | By |", "|---|---|---|---|"]
    for tree in args.trees:
        for licence, photos in sorted(gather(tree, args.out).items()):
            authors = sorted({author.strip() for terms in photos for author in terms.authors})
            lines.append(f"| {tree.name} | {licence} | {len(photos)} | {'; '.join(authors)} |")
    (args.out / "credits.md").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
