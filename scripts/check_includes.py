#!/usr/bin/env python3
"""Holds src/ to the rules of docs/architecture.md. Prints each breach; exits 1 if any."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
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
# From the bottom up; the files of ui/ itself come last.
UI_LAYERS = ("ui/terminal/", "ui/parts/", "ui/views/", "ui/")
MOST_FILES = 30


def breaches(folder: str, line: str) -> Iterator[str]:
    if folder in FORMAT_BLIND and re.search(r'#include "ops/(dialect\.h|(?!evaluate/)\w+/)', line):
        yield "branches on the dialect"
    if folder in FORMAT_BLIND and re.search(r'(cmp0?|equal|prefix)\(.*(>|short_)op\b.*"', line):
        yield "compares an operator's name"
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


def ui_layer(module: str) -> int:
    return next(index for index, layer in enumerate(UI_LAYERS) if module.startswith(layer))


def ui_breaches(source: Path) -> Iterator[str]:
    """A module is a .c with its .h."""
    uses: dict[str, set[str]] = {}
    for path in sorted((source / "ui").rglob("*.[ch]")):
        module = path.relative_to(source).with_suffix("").as_posix()
        used = set(re.findall(r'^#include "(ui/.*)\.h"', path.read_text(), re.MULTILINE))
        uses.setdefault(module, set()).update(used - {module})
        for other in sorted(used):
            if ui_layer(other) > ui_layer(module):
                yield f"{path}: {UI_LAYERS[ui_layer(module)]} may not include {other}.h"
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as cycle:
        yield f"{source}: include cycle: {' -> '.join(reversed(cycle.args[1]))}"


def crowded_folders(source: Path) -> Iterator[str]:
    for folder, count in sorted(Counter(path.parent for path in source.rglob("*.[ch]")).items()):
        if count > MOST_FILES:
            yield f"{folder}: {count} .c and .h files, where {MOST_FILES} is the most"


def main(source: Path) -> int:
    found = [
        f"{path}:{number}: {breach}"
        for path in sorted(source.rglob("*.[ch]"))
        for number, line in enumerate(path.read_text().splitlines(), 1)
        for breach in breaches(path.relative_to(source).parts[0], line)
    ]
    found += [*ui_breaches(source), *crowded_folders(source)]
    print(*found, sep="\n", end="\n" if found else "")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else "src")))
