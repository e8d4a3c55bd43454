"""What a saved .pt2 holds. tests/interop/pytorch shows that PyTorch loads it."""

import json
import struct
import zipfile

import pt2_archive
import pytest
from harness import FIXTURES, ask, each, lua_pass, models, run

PT2 = FIXTURES / "pt2"


def saved(tmp_path, source, *passes):
    out = tmp_path / "out.pt2"
    run("run", source, *each("-p", passes), "-o", out)
    return out


@pytest.mark.parametrize("source", models("pt2/*.pt2"), ids=lambda path: path.stem)
def test_without_edits_every_member_is_kept_and_aligned(tmp_path, source):
    out = saved(tmp_path, source)
    assert list(pt2_archive.members(out).items()) == list(pt2_archive.members(source).items())
    data = out.read_bytes()
    with zipfile.ZipFile(out) as archive:
        for info in archive.infolist():
            lengths = struct.unpack_from("<HH", data, info.header_offset + 26)
            assert (info.header_offset + 30 + sum(lengths)) % 64 == 0


def test_unknown_fields_and_members_outlast_an_edit(tmp_path):
    def add_fields(program):
        program["later"] = [1.5, None]
        for node in program["graph_module"]["graph"]["nodes"]:
            node["later"] = {"a": "b"}

    source = pt2_archive.altered(PT2 / "empty_subgraph.pt2", tmp_path / "in.pt2", add_fields)
    pt2_archive.write(source, pt2_archive.members(source) | {"empty_subgraph/extra/a": b"kept"})
    out = saved(tmp_path, source, "replace-empty-with-full")
    program = pt2_archive.program(out)
    assert program["later"] == [1.5, None]
    assert program["graph_module"]["graph"]["nodes"][-1]["later"] == {"a": "b"}
    assert pt2_archive.members(out)["empty_subgraph/extra/a"] == b"kept"


def test_unused_weights_leave_the_file(tmp_path):
    source = PT2 / "empty_subgraph.pt2"
    out = saved(tmp_path, source, "replace-empty-with-full", "dce")
    before, after = pt2_archive.members(source), pt2_archive.members(out)
    config = pt2_archive.find(after, "weights_config.json")
    old, new = (json.loads(contents[config])["config"] for contents in (before, after))
    gone = {entry["path_name"] for name, entry in old.items() if name not in new}
    assert len(gone) == 2
    assert {name.rsplit("/")[-1] for name in before.keys() - after.keys()} == gone


def test_the_other_program_is_untouched(tmp_path):
    source = PT2 / "two_programs.pt2"
    before = pt2_archive.members(source)
    after = pt2_archive.members(saved(tmp_path, source, "normalize-constant-dim-order"))
    changed = {name.rsplit("/")[-1] for name in before if before[name] != after.get(name)}
    assert changed == {"decode.json", "decode_constants_config.json", "tensor_0"}


def test_a_damaged_weight_is_not_copied(tmp_path):
    source = PT2 / "const_transposed.pt2"
    contents = pt2_archive.members(source)
    data = bytearray(source.read_bytes())
    data[data.index(contents[pt2_archive.find(contents, "tensor_0")]) + 5] ^= 1
    (tmp_path / "bad.pt2").write_bytes(data)
    done = run("run", tmp_path / "bad.pt2", "-o", tmp_path / "out.pt2", status=2)
    assert "tensor_0 is damaged" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["bad.pt2"]


@pytest.mark.parametrize("name", ["out.onnx", "out.PTE"])
def test_formats_are_not_converted(tmp_path, name):
    done = run("run", PT2 / "const_transposed.pt2", "-o", tmp_path / name, status=2)
    assert "does not convert" in done.stderr
    assert not list(tmp_path.iterdir())


def test_text_is_saved_by_its_ending_in_any_case(tmp_path):
    run("run", PT2 / "const_transposed.pt2", "-o", tmp_path / "out.DSG")
    assert ask("info", tmp_path / "out.DSG")["format"] == "text"


RENAME_AND_BACK = """
    for node in graph:find_nodes() do
      for _, value in ipairs(node.results) do
        local name = value.name
        if name ~= "" then
          value.name = "for_a_moment"
          value.name = name
        end
      end
    end
"""


@pytest.mark.parametrize("source", models("pt2/*.pt2"), ids=lambda path: path.stem)
def test_a_program_that_is_written_anew_reads_the_same(tmp_path, source):
    last = 'graph.output.previous.result.name = "last"'
    edit = lua_pass(tmp_path, RENAME_AND_BACK + last)
    run("run", source, "-p", edit, "-o", tmp_path / "out.dsg")
    run("run", saved(tmp_path, source, edit), "-o", tmp_path / "again.dsg")
    assert (tmp_path / "again.dsg").read_text() == (tmp_path / "out.dsg").read_text()


INSERT = "local x = graph.inputs[1]; local node = graph:insert_before(graph.output, "
REFUSED = {
    "Python identifier": ("const_transposed", 'graph.inputs[1].name = "lambda"'),
    "weights are pickled": ("cnn.torch2.8", "graph:add_constant{ shape = {1}, values = {1} }"),
    "writes in place": ("grid_c4.core", INSERT + '"aten.relu_.default", { self = x })'),
    "schema lacks": (
        "cnn.torch2.5",
        INSERT + '"aten._to_copy.default", { self = x, dtype = "float8_e5m2" })',
    ),
    "dtype and shape": (
        "const_transposed",
        INSERT + '"my.op.default", { x = x }, { type = "f32[?, 2]" })',
    ),
    "start with u": ("const_transposed", 'graph:add_input("y", "f32[users]")'),
}


@pytest.mark.parametrize("why", REFUSED)
def test_an_edit_that_would_not_load_is_refused_when_it_is_made(tmp_path, why):
    name, body = REFUSED[why]
    done = run("run", PT2 / f"{name}.pt2", "-p", lua_pass(tmp_path, body), status=2)
    assert why in done.stderr


@pytest.mark.parametrize(
    "release, newest, lacking",
    [
        ("2.7", "float8_e5m2", "float8_e4m3fnuz"),
        ("2.8", "float8_e4m3fn", "float8_e5m2fnuz"),
        ("2.10", "float8_e5m2fnuz", "uint32"),
    ],
)
def test_dtypes_are_those_in_the_schema_of_the_release(tmp_path, release, newest, lacking):
    def cast(dtype, status):
        body = INSERT + f'"aten._to_copy.default", {{ self = x, dtype = "{dtype}" }})'
        source = PT2 / f"cnn.torch{release}.pt2"
        return run("run", source, "-p", lua_pass(tmp_path, body), status=status)

    cast(newest, 0)
    assert "schema lacks" in cast(lacking, 2).stderr


@pytest.mark.parametrize("name", ["aotinductor/model/a.wrapper.so", "executorch/model.pte"])
def test_compiled_code_is_kept_with_a_note(tmp_path, name):
    contents = pt2_archive.members(PT2 / "const_transposed.pt2")
    name = pt2_archive.find(contents, "archive_format").replace("archive_format", f"data/{name}")
    source = pt2_archive.write(tmp_path / "a.pt2", contents | {name: b"code"})
    done = run("run", source, "-p", "normalize-constant-dim-order", "-o", tmp_path / "b.pt2")
    assert "compile again" in done.stderr
    assert pt2_archive.members(tmp_path / "b.pt2")[name] == b"code"


def test_strides_that_were_not_known_are_not_known_after_saving(tmp_path):
    body = INSERT + '"my.op.default", { x = x }, { name = "y", type = "f32[16, 2]{?, ?}" })'
    out = saved(tmp_path, PT2 / "const_transposed.pt2", lua_pass(tmp_path, body))
    row = next(row for row in ask("tensors", out) if row["name"] == "y")
    assert (row["shape"], row["layout"]) == ([16, 2], None)
    meta = pt2_archive.program(out)["graph_module"]["graph"]["tensor_values"]["y"]
    assert meta["strides"] == [{"as_int": 2}, {"as_int": 1}]
