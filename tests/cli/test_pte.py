"""Reading ExecuTorch programs."""

import json
import pathlib
import shutil
import subprocess
import sys

import pytest
from harness import DIMSCOPE, FIXTURES, ROOT, ask, lua_pass, models, run

PTE = FIXTURES / "pte"


def described():
    found = models("pte/*.pte") + models("device/*.pte") + models("public/*.pte")
    return [path for path in found if pathlib.Path(f"{path}.json").exists()]


def line_with(path, text):
    return next(line for line in run("print", path).stdout.splitlines() if text in line)


def test_operators_and_tensors_are_those_that_executorch_reads():
    command = [sys.executable, ROOT / "tests" / "match_expected.py", DIMSCOPE, *described()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_each_method_is_a_graph():
    expected = json.loads((PTE / "two_methods.pte.json").read_text())["methods"]
    assert [g["name"] for g in ask("info", PTE / "two_methods.pte")["graphs"]] == list(expected)


def test_a_value_that_both_branches_write_has_two_versions():
    path = PTE / "control_flow.pte"
    assert 'condition=v5, destination="0:8"' in line_with(path, '@instruction("0:2")')
    assert line_with(path, '@instruction("0:6")').strip().startswith("v7:")
    assert "executorch.move(from=v28, to=v7)" in line_with(path, "v7_1:")


def test_a_loop_counter_is_not_shown_as_its_first_number():
    assert "index=v4" in line_with(PTE / "map_loop.pte", "select_copy")


def test_a_view_without_an_instruction_leads_to_its_base():
    assert "memory.view(v4" in line_with(PTE / "kv_cache.pte", "v6:")
    assert "memory.view(v0" in line_with(PTE / "constant_view.pte", "v2:")


def test_a_buffer_is_written_in_place():
    path = PTE / "kv_cache.pte"
    assert {row["name"]: row["kind"] for row in ask("tensors", path)}["v2"] == "buffer"
    assert "aten.copy_.default(v2, v16" in line_with(path, "v2_1:")


def test_constants_are_read_inline_and_from_segments():
    assert "[1.5, 2.5, 3.5]" in line_with(PTE / "inline_constants.pte", "constant v0")
    assert "[0.0, 1.0, 2.0, 3.0, 4.0, 5.0]" in line_with(PTE / "constant_view.pte", "constant v0")


def test_source_lines_and_frees_are_shown():
    path = PTE / "inline_constants.pte"
    assert "model.py:7" in line_with(path, "aten.add.out")
    assert "executorch.free(self=v1)" in line_with(path, '@instruction("0:1")')


@pytest.mark.parametrize("name", ["m.ptd", "M.PTD", "_default_external_constant.ptd"])
def test_a_data_file_is_found_beside_the_model(tmp_path, name):
    shutil.copy(PTE / "external_weights.pte", tmp_path / "m.pte")
    shutil.copy(PTE / "external_weights.ptd", tmp_path / name)
    done = run("print", tmp_path / "m.pte")
    assert "= ..." not in done.stdout
    assert (name in done.stderr) == name.startswith("_")


@pytest.mark.parametrize("length", [None, 0, 100, 500])
def test_a_missing_or_cut_data_file_is_noted_and_the_model_opens(tmp_path, length):
    shutil.copy(PTE / "external_weights.pte", tmp_path / "m.pte")
    if length is not None:
        (tmp_path / "m.ptd").write_bytes((PTE / "external_weights.ptd").read_bytes()[:length])
    done = run("print", tmp_path / "m.pte")
    assert "= ..." in done.stdout
    assert ".ptd file is missing" in done.stderr


def test_a_data_file_of_executorch_0_6_is_read():
    assert "[0.5, 1.5, 2.5]" in line_with(PTE / "old_data.pte", "@target(w)")
    assert "[4.0, 5.0, 6.0]" in line_with(PTE / "old_data.pte", "@target(v)")


def test_a_bundled_program_opens_with_the_constants_in_its_segment():
    assert "[0.5, 1.5, 2.5]" in line_with(PTE / "bundled.bpte", "constant v0")


def test_an_xnnpack_delegate_opens_as_a_subgraph():
    method, body = ask("info", PTE / "resnet_int8.xnnpack.pte")["graphs"]
    assert method["ops"] == {"delegate.XnnpackBackend": 1}
    assert {"xnnpack.Conv2d", "xnnpack.Add", "xnnpack.FullyConnected"} <= set(body["ops"])
    assert len(body["inputs"]) == len(body["outputs"]) == 1


def test_weights_of_four_bits_have_the_values_that_were_quantized(tmp_path):
    body = """for node in graph:find_nodes{ op = "xnnpack.FullyConnected" } do
                print(table.concat(node.args.filter:values(), " ")) end"""
    done = run("run", PTE / "int4.xnnpack.pte", "-p", lua_pass(tmp_path, body))
    assert "1 -2 7 -8 0 3" in done.stdout and "7 -1 2 -8" in done.stdout


def test_another_delegate_is_one_node_with_its_size_and_specs():
    line = line_with(PTE / "opaque_delegate.pte", "delegate.NpuBackend")
    assert line.strip().startswith("v5:") and " v6:" in line
    assert "[v2, v4]" in line
    assert 'size=100, compile_specs=["target=u55", "level=0x0200"]' in line


def test_a_pass_that_does_not_apply_points_to_the_pt2(tmp_path):
    done = run("run", PTE / "kv_cache.pte", "-p", "cse", "-o", tmp_path / "out.pte", status=2)
    assert "does not apply to a .pte" in done.stderr and ".pt2" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("length", [12, 1000, 4500])
def test_a_cut_file_gets_one_line(tmp_path, length):
    (tmp_path / "cut.pte").write_bytes((PTE / "kv_cache.pte").read_bytes()[:length])
    (line,) = run("info", tmp_path / "cut.pte", status=2).stderr.splitlines()
    assert "cut.pte" in line and "cut off" in line
