#!/usr/bin/env python3
"""Holds src/ to the include rule of docs/architecture.md. Prints each breach; exits 1 if any."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ORDER = (
    "base shape ir ops analysis target format pass check draw command script ui cli main.c"
).split()
APART = {"format", "pass", "check", "draw"}
HOMES = {
    r"(ncursesw/)?n?curses\.h|term\.h": "ui",
    r"(graphviz/)?(cgraph|gvc)\.h": "draw",
    r"(lua5\.4/)?(lua|lauxlib|lualib)\.h": "script",
}
# Passes, rules and views ask ops/ what an operator means.
FORMAT_BLIND = {"analysis", "pass", "check", "draw", "ui"}


def breaches(folder: str, line: str) -> Iterator[str]:
    if folder in FORMAT_BLIND and re.search(r'\bDIALECT_|#include "ops/(aten|onnx)/', line):
        yield "branches on the dialect"
    if folder in FORMAT_BLIND and re.search(r"(cmp0?|equal)\(.*model->format", line):
        yield "branches on the file format"
    include = re.match(r'#include ["<]([^">]+)', line)
    if not include:
        return
    for header, home in HOMES.items():
        if re.fullmatch(header, include[1]) and folder != home:
            yield f"{include[1]} belongs in {home}/"
    other = include[1].split("/")[0]
    if other in ORDER and other != folder:
        if ORDER.index(other) > ORDER.index(folder) or {folder, other} <= APART:
            yield f"{folder}/ may not include {other}/"


def main(source: Path) -> int:
    found = [
        f"{path}:{number}: {breach}"
        for path in sorted(source.rglob("*.[ch]"))
        for number, line in enumerate(path.read_text().splitlines(), 1)
        for breach in breaches(path.relative_to(source).parts[0], line)
    ]
    print(*found, sep="\n", end="\n" if found else "")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else "src")))
