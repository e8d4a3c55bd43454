"""What ExecuTorch's real runtime did with the models in fixtures/device."""

import csv

from harness import FIXTURES

DEVICE = FIXTURES / "device"
DIM_ORDER_RULES = {"kernel-dim-order", "silent-dim-order"}


def verdicts(ending):
    """(path, verdict, instruction) for each model that has a file with this ending."""
    lines = (DEVICE / "verdicts.tsv").read_text().splitlines()
    rows = csv.DictReader((line for line in lines if line[0] != "#"), delimiter="\t")
    found = [(DEVICE / f"{r['name']}{ending}", r["verdict"], r["instruction"]) for r in rows]
    return [row for row in found if row[0].exists()]


def name_of(value):
    return getattr(value, "stem", value)
