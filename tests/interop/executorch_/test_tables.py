"""A seeded sample of the probe that made the tables, so that a runtime which drifts shows.

DIMSCOPE_SEEDS=5 takes another sample.
"""

import os
import random
import sys

import pytest
from harness import ROOT

sys.path.insert(0, str(ROOT / "scripts" / "probe"))
import orders
import probe_executorch as probe
import refusals
import sweep
from observe import has_passed

TABLES = ROOT / "src/target/executorch/1.6"
SEED = int(os.environ.get("DIMSCOPE_SEEDS", "1").split("-")[0])
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def found():
    return probe.observe(lambda every: random.Random(SEED).sample(every, 12), corners=False)


def test_the_kernels_are_those_of_the_runtime():
    assert set(probe.read_kernels(TABLES)) == probe.KERNELS


def test_the_exporter_has_these_habits():
    assert set(probe.habits()) == set(probe.read_table(TABLES / "exporter.tsv"))


def test_kernels_check_and_read_orders_as_listed(found):
    rows = probe.read_kernels(TABLES)
    assert len(found.ordered) >= 5
    for kernel, tried in found.ordered.items():
        assert orders.fit_checks(rows[kernel], tried) == rows[kernel], kernel
        assert orders.fit_reads(rows[kernel].reads, tried) in (rows[kernel].reads, "standard")


def test_what_is_listed_as_refused_is_so_and_little_else_is(found):
    table, needs = (probe.read_table(TABLES / name) for name in ("refusals.tsv", "needs.tsv"))
    foreseen = []
    for name, tried in found.tried.items():
        lacks_kernel = not set(needs.get(name, [[""]])[0][0].split()) <= probe.KERNELS
        for call in tried.values():
            is_listed = any(refusals.hold(call.args, row[0]) for row in table.get(name, ()))
            if has_passed(call.outcome):
                assert not is_listed, (name, call)
            else:
                foreseen.append(is_listed or lacks_kernel)
    assert len(foreseen) > 100
    assert sum(foreseen) > 0.9 * len(foreseen)


def test_check_agrees_with_the_real_exporter_and_runtime(tmp_path):
    sweep.make(tmp_path, SEED, 6)
    marks = {mark for _, mark in sweep.score(tmp_path)}
    assert marks == {"caught", "quiet"}
