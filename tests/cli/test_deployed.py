"""Quantization, delegates and the bytes of a file."""

import json
import struct

import delegate_facts
import pytest
from harness import FIXTURES, ask, lua_pass, run

DELEGATES = FIXTURES / "delegates"
LOWERED = sorted(DELEGATES.glob("*.pte"))


def rows_of(path, *options):
    return {row["name"]: row for row in ask("tensors", path, *options)}


def graph_file(folder, text):
    path = folder / "model.dsg"
    path.write_text(text if text.startswith("dimscope") else "dimscope 1\n" + text)
    return path


@pytest.mark.parametrize("path", LOWERED, ids=lambda path: path.name)
def test_a_delegate_is_what_its_maker_reports_and_survives_as_text(path, tmp_path):
    report = json.loads(path.with_name(path.name + ".json").read_text())
    assert delegate_facts.check(path, report) == {"delegates"}
    run("run", path, "-o", tmp_path / "saved.dsg")
    assert run("print", tmp_path / "saved.dsg").stdout == run("print", path).stdout


def test_tosa_has_layouts_branches_and_the_scales_of_its_caller():
    path = DELEGATES / "small_int8.tosa.pte"
    rows = ask("tensors", path)
    assert {row["axes"] for row in rows if row["op"] == "tosa.CONV2D"} == {"NHWC"}
    (quantized,) = (row for row in rows if ".quantize_per_tensor" in (row["op"] or ""))
    (inside,) = (row for row in rows if row["kind"] == "input" and "/" in row["graph"])
    assert inside["quant"] == quantized["quant"] and inside["quant"]["scale"] > 0
    graphs = ask("info", DELEGATES / "branch.tosa.pte")["graphs"]
    assert [graph["name"].count("/") for graph in graphs if "tosa.EXP" in graph["ops"]] == [2]
    assert "min_val=-1.0, max_val=2.0" in run("print", DELEGATES / "branch.tosa.pte").stdout


def test_what_follows_from_a_dynamic_input_is_dynamic_inside():
    rows = [row for row in ask("tensors", DELEGATES / "gelu.xnnpack.pte") if "/" in row["graph"]]
    assert {(row["kind"], row["dynamic"]) for row in rows} == {
        ("input", True),
        ("result", True),
        ("constant", False),
    }


def test_an_unknown_node_does_not_hide_its_delegate(tmp_path):
    data = (DELEGATES / "gelu.xnnpack.pte").read_bytes()
    path, approximate_gelu = tmp_path / "newer.pte", 48
    for at in (at for at in range(data.index(b"XN01"), len(data)) if data[at] == approximate_gelu):
        path.write_bytes(data[:at] + b"\xc8" + data[at + 1 :])
        done = run("print", path, status=None)
        if "xnnpack.Node200" in done.stdout:
            break
    lines = [line.split() for line in done.stdout.splitlines() if "= xnnpack." in line]
    first, unknown, last = (" ".join(line) for line in lines)
    assert f"Node200(inputs: [{first.split(':')[0]}])" in unknown
    assert f"FullyConnected(input1: {unknown.split(':')[0]}," in last
    assert "presumed" in done.stderr


def test_a_damaged_stream_leaves_one_node_and_a_note(tmp_path):
    data = bytearray((DELEGATES / "small_int8.u55.pte").read_bytes())
    struct.pack_into("<I", data, data.index(b"weight_data") + 16, 1 << 30)
    (tmp_path / "cut.pte").write_bytes(data)
    info = ask("info", tmp_path / "cut.pte")
    assert "a block ends after the stream does" in info["notes"][0]
    assert info["graphs"][0]["delegates"][0]["weight_bytes"] is None


def test_a_partition_that_only_transposes_there_and_back(tmp_path):
    path = DELEGATES / "there_and_back.xnnpack.pte"
    idle = ask("partitions", path)[-1]
    assert (idle["transposes"], idle["bytes_in"], idle["bytes_out"]) == (2, 96, 96)
    (finding,) = (f for f in ask("check", path) if f["rule"] == "idle-partition")
    assert finding["instruction"] == idle["instruction"] and "there and back" in finding["message"]
    model = graph_file(tmp_path, run("print", path).stdout)
    code = "for i, part in ipairs(graph.partitions) do print(i, part.transposes, part.backend) end"
    done = run("run", model, "-p", lua_pass(tmp_path, code))
    assert ["2", "2", "XnnpackBackend"] in map(str.split, (done.stdout + done.stderr).splitlines())


@pytest.mark.parametrize(
    "path",
    [path for kind in ("pt2", "pte", "onnx") for path in sorted(FIXTURES.glob(f"{kind}/*.{kind}"))],
    ids=lambda path: path.name,
)
def test_bytes_add_up(path):
    files = ask("info", path)["files"]
    assert files[0]["size"] == path.stat().st_size
    assert [sum(file["bytes"].values()) for file in files] == [file["size"] for file in files]


def test_a_data_file_opens_alone():
    data, program = (FIXTURES / "pte" / f"external_weights.{ending}" for ending in ("ptd", "pte"))
    shapes = [
        sorted(row["shape"] for row in ask("tensors", path, "--where", "kind=constant"))
        for path in (data, program)
    ]
    assert shapes[0] == shapes[1] != []
    assert ask("info", data)["files"] == ask("info", program)["files"][1:]
    assert ask("check", data) == []


def test_a_bundle_lists_its_cases():
    info = ask("info", FIXTURES / "pte" / "bundled.cases.bpte")
    three = {"dtype": "float32", "shape": [3]}
    assert info["test_cases"] == [{"graph": "forward", "inputs": [three], "outputs": [three]}]
    assert info["files"][0]["bytes"]["weights"] == 12


ONNX_FORMS = """program model onnx opset 21
  input x: f32[2, 64]
  constant s: f32[] = [0.5]
  constant z: i8[] = [-9]
  constant w: i8[64, 4] = ...
  constant ws: f32[4] = [1, 2, 3, 4]
  constant blocked: i4[64, 4] = ...
  constant bs: f32[4, 4] = ...
  constant packed: u8[4, 2, 16] = ...
  constant ps: f32[8] = ...
  constant wz: i8[] = [0]
  constant later: i8[64, 4] = ...
  constant ls: f32[] = [0.25]
  constant sizes: i32[2] = [2, 64]
  q = onnx.QuantizeLinear(x, s, z)
  turned = onnx.Transpose(q)
  wd = onnx.DequantizeLinear(w, ws, axis=1)
  bd = onnx.DequantizeLinear(blocked, bs, axis=0, block_size=16)
  product = onnx.QLinearMatMul(q, s, z, w, ws, wz, ls, wz)
  narrow = com.microsoft.MatMulNBits(x, packed, ps, K=64, N=4, bits=4, block_size=32)
  d, ds, dz = onnx.DynamicQuantizeLinear(x)
  whole = onnx.MatMulInteger(d, later, dz, wz)
  real = onnx.Cast(whole, to=1)
  both = onnx.Mul(ds, ls)
  y = onnx.Mul(real, both)
  output turned, wd, bd, product, narrow, y, sizes
"""


def test_onnx_forms_of_quantization(tmp_path):
    path = graph_file(tmp_path, ONNX_FORMS)
    found = {
        name: tuple(row["quant"].values())
        for name, row in rows_of(path, "--where", "quantized").items()
    }
    assert found == {
        "q": ("tensor", 8, 0.5, -9, None, None),
        "turned": ("tensor", 8, 0.5, -9, None, None),
        "product": ("tensor", 8, 0.25, 0, None, None),
        "w": ("channel", 8, None, None, 1, None),
        "blocked": ("group", 4, None, None, 1, 16),
        "packed": ("group", 4, None, None, 0, 32),
        "d": ("dynamic", 8, None, None, None, None),
        "later": ("tensor", 8, 0.25, 0, None, None),
    }
    assert rows_of(path, "--where", "bits<8").keys() == {"blocked", "packed"}
    text = run("tensors", path).stdout
    assert "i8 s=0.5 z=-9" in text and "i4 g16" in text


def test_a_tensor_subclass_is_what_its_integers_are(tmp_path):
    inner = "export.access_subclass_inner_tensor.default(src_subclass_tensor: w, attr:"
    path = graph_file(
        tmp_path,
        f"""parameter w: f32[8, 64] = ...
        data: i8[8, 64] = {inner} "qdata")
        scale: f32[8, 2] = {inner} "scale")
        y = torchao.dequantize_affine.default(data, [1, 32], scale, none, int8, -8, 7)
        output y""",
    )
    quant = rows_of(path)["w"]["quant"]
    assert (quant["scheme"], quant["bits"], quant["group"]) == ("group", 4, 32)


def test_a_custom_payload_reads_as_json(tmp_path):
    payload = list(b'{"entry": "main"}')
    call = f'tosa.CUSTOM.default([x], "name", "domain", {payload})'
    text = run(
        "print", graph_file(tmp_path, f"input x: f32[2]\n[y: f32[2]] = {call}\noutput y")
    ).stdout
    assert 'bytes("{\\"entry\\": \\"main\\"}")' in text
    assert run("print", graph_file(tmp_path, text)).stdout == text
