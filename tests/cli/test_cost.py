"""`cost`, profiles, and the findings about wasted work and quantization."""

import json

import pytest
from harness import FIXTURES, ask, run

PROFILED = FIXTURES / "delegates" / "profiled.xnnpack.pte"
DUMP, RECORD = PROFILED.with_suffix(".etdp"), PROFILED.with_suffix(".etrecord")


def graph_file(folder, text):
    path = folder / "model.dsg"
    path.write_text("dimscope 1\n" + text)
    return path


def findings(path, rule, *options):
    return [f for f in ask("check", path, *options, status=None) if f["rule"] == rule]


def test_times_are_the_inspectors_medians():
    expected = json.loads(PROFILED.with_name(PROFILED.name + ".json").read_text())["ms"]
    found = {}
    for row in ask("cost", PROFILED, "--profile", DUMP)["rows"]:
        call = "DELEGATE_CALL" if row["op"].startswith("delegate.") else "OPERATOR_CALL"
        number = (row["instruction"] or row["within"]).removeprefix("0:")
        found[f"{number} {row['event'] or call}"] = row["ms"]
        assert (row["op"] == "xnnpack.StaticTranspose") == ("Transpose" in (row["event"] or ""))
    assert len(found) == 9 and found == pytest.approx(
        {key: expected[key] for key in found}, abs=1e-6
    )


def test_an_etrecord_gives_modules_inside_delegates_too():
    rows = ask("cost", PROFILED, "--profile", RECORD, "--by", "module")["rows"]
    macs = {row["name"]: row["macs"] for row in rows}
    assert macs == {"0": 3 * 3 * 3 * 2 * 3 * 3, "1": 0, "2": 2 * 2 * 2 * 3}


@pytest.mark.parametrize(
    "model, profile, cause",
    [
        ("delegates/gelu.xnnpack.pte", DUMP, "not a profile of this model"),
        ("pte/map_loop.pte", DUMP, "not a profile of this model"),
        ("delegates/gelu.xnnpack.pte", RECORD, "not a record of this model"),
        ("pt2/resnet.pt2", DUMP, "it is about a .pte"),
        ("pte/map_loop.pte", PROFILED, "it is no ETDump"),
    ],
)
def test_a_profile_of_another_model_is_refused(model, profile, cause):
    message = run("cost", FIXTURES / model, "--profile", profile, status=2).stderr
    assert f"{profile}: " in message and cause in message


def test_macs_follow_dynamic_sizes(tmp_path):
    path = graph_file(
        tmp_path,
        """program model onnx opset 18
        input x: f32[batch, 8]
        constant w: f32[8, 4] = ...
        y = onnx.MatMul(x, w)
        output y""",
    )
    assert ask("cost", path)["macs"] == "32*batch"
    assert ask("cost", path, "--input", "x=5,8")["macs"] == 160
    assert "does not fit x" in run("cost", path, "--input", "x=5,9", status=2).stderr


def test_what_a_delegate_hides_is_not_known():
    assert ask("cost", FIXTURES / "delegates" / "small_int8.u55.pte")["macs"] is None
    whole = 6 * 6 * 4 * 27 + 4 * 4 * 4 * 9 + 4 * 2
    assert ask("cost", FIXTURES / "delegates" / "small.vulkan.pte")["macs"] == whole
    assert ask("cost", FIXTURES / "delegates" / "small_int8.tosa.pte")["macs"] == whole


QDQ = """program model onnx opset 18
  input x: f32[2, 8]
  constant s: f32[] = [0.5]
  constant other: f32[] = [0.25]
  constant z: i8[] = [0]
  constant w: i8[8, 8] = ...
  constant ws: f32[8] = [1, 1, 0, 1, 1, 1, 1, 1]
  constant f: f32[8, 24] = ...
  xq = onnx.QuantizeLinear(x, s, z)
  xd = onnx.DequantizeLinear(xq, s, z)
  wd = onnx.DequantizeLinear(w, ws, axis=1)
  a = onnx.MatMul(xd, wd) @module(first)
  aq = onnx.QuantizeLinear(a, s, z)
  ad = onnx.DequantizeLinear(aq, s, z)
  b = onnx.MatMul(ad, f) @module(second)
  c = onnx.Erf(b) @module(second)
  cq = onnx.QuantizeLinear(c, s, z)
  cd = onnx.DequantizeLinear(cq, s, z)
  again = onnx.QuantizeLinear(cd, other, z)
  output again"""


def test_findings_about_quantization(tmp_path):
    path = graph_file(tmp_path, QDQ)
    (island,) = findings(path, "stayed-float")
    assert island["tensor"] == "b" and "(MatMul, Erf), with 75% of the MACs" in island["message"]
    assert [f["tensor"] for f in findings(path, "requantized")] == ["again"]
    (scale,) = findings(path, "bad-scale")
    assert "1 of the 8 scales of w is 0" in scale["message"]
    assert [row["name"] for row in ask("tensors", path, "--where", "precision=quantized")] == ["a"]


def test_a_module_has_the_weights_behind_its_dequantize(tmp_path):
    rows = ask("cost", graph_file(tmp_path, QDQ), "--by", "module")["rows"]
    (first,) = (row for row in rows if row["name"] == "first")
    assert (first["parameters"], first["weight_bytes"]) == (64, 64 + 32)


def test_work_that_could_be_done_once():
    (transposed, *_) = findings(FIXTURES / "pte" / "kv_cache.pte", "constant-work")
    assert "transposes a weight" in transposed["message"]
    resnet = FIXTURES / "pt2" / "resnet.pt2"
    count = ask("info", resnet)["graphs"][0]["ops"]["aten.batch_norm.default"]
    assert len(findings(resnet, "unfolded-batch-norm")) == count
    assert findings(resnet, "unfolded-batch-norm", "--target", "xnnpack") == []
