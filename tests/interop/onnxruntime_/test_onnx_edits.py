"""How edits are saved in an ONNX file, which is run in ONNX Runtime before and after."""

import numpy
import onnx
import pytest
from harness import FIXTURES, ask, each, lua_pass, models, run
from onnx_support import assert_same, evaluate, parse, save

SIZES = {"batch": 3, "rows": 3, "seq": 11, "height": 48, "width": 40}
PASSES = [
    "replace-empty-with-full",
    "prune-empty-cat",
    "fold-shapes",
    "remove-noops",
    "fuse-permutes",
    "fold-constant-layouts",
    "cse",
    "dce",
    "infer-shapes",
]


def apply(path, out, *passes):
    return ask("run", path, *each("-p", passes), "-o", out)


def edited(model, tmp_path, *passes):
    """The saved model, once it has been found to compute the same."""
    before, after = save(model, tmp_path / "before.onnx"), tmp_path / "after.onnx"
    assert any(step["changed"] for step in apply(before, after, *passes))
    assert_same(before, after, SIZES)
    return onnx.load(after)


def ops(graph):
    return [node.op_type for node in graph.node]


@pytest.mark.parametrize("path", models("onnx/*.onnx"), ids=lambda path: path.name)
def test_the_shape_passes_alone_and_all_in_a_row(path, tmp_path):
    once, twice = tmp_path / "once.onnx", tmp_path / "twice.onnx"
    for passes in (["fold-shapes"], ["infer-shapes"], PASSES):
        if any(step["changed"] for step in apply(path, once, *passes)):
            assert_same(path, once, SIZES)
            # By the bytes: assumed sizes are never saved, so each opening derives them anew.
            if len(passes) == 1 and apply(once, twice, *passes)[0]["changed"]:
                assert twice.read_bytes() == once.read_bytes(), passes


def test_outputs_keep_their_names_whatever_feeds_them(tmp_path):
    model = """g (float[2, 3] x) => (float[2, 3] a, float[2, 3] b, float[2, 3] c, float[2, 3] d) {
        r = Relu(x)
        a = Identity(r)
        b = Relu(x)
        t = Transpose(x)
        c = Transpose(t)
        d = Neg(r)
    }"""
    graph = edited(model, tmp_path, "cse", "remove-noops", "fuse-permutes", "dce").graph
    assert sorted(ops(graph)) == ["Identity", "Identity", "Neg", "Relu"]


def test_bodies_follow_a_value_that_takes_an_outputs_name(tmp_path):
    model = """g (float[2] x, bool c) => (float[2] y, float[2] z) {
        r = Relu(x)
        y = Identity(r)
        z = If<then_branch = a () => (float[2] t) { t = Neg(r) },
               else_branch = b () => (float[2] e) { u = Identity(r) e = Identity(u) }>(c)
    }"""
    assert ops(edited(model, tmp_path, "remove-noops").graph) == ["Relu", "If"]


@pytest.mark.parametrize(("opset", "ir_version"), [(9, 3), (11, 6), (13, 7), (15, 8), (21, 10)])
def test_new_nodes_fit_the_opset(opset, ir_version, tmp_path):
    model = parse(
        """g (float[batch, 0] e, float[batch, 4] x) => (float[batch, 4] y, float[batch, 0] z) {
            s = Sin(e)
            z = Cos(s)
            y = Concat<axis = 1>(z, x)
        }""",
        opset,
        ir_version,
    )
    after = edited(model, tmp_path, "replace-empty-with-full", "prune-empty-cat")
    assert "Sin" not in ops(after.graph)
    assert after.opset_import == model.opset_import


def test_functions_are_edited_too(tmp_path):
    model = """g (float[2, 3] x) => (float[2, 3] y) { y = local.F<slope = 0.5>(x) }
        <domain: "local", opset_import: ["" : 18]>
        F <slope> (a) => (b) {
            t = Transpose<perm = [1, 0]>(a)
            u = Identity(t)
            v = Transpose<perm = [1, 0]>(u)
            w = Transpose<perm = [1, 0]>(a)
            k = Transpose<perm = [1, 0]>(w)
            s = Add(v, k)
            b = LeakyRelu<alpha: float = @slope>(s)
        }"""
    (function,) = edited(model, tmp_path, "cse", "remove-noops", "dce").functions
    assert ops(function).count("Transpose") < 4


def test_an_initializer_that_is_an_input_leaves_both_lists(tmp_path):
    model = parse(
        """g (float[2] x, float[2] dead, float[2] w) => (float[2] y)
        <float[2] dead = {1, 2}, float[2] w = {3, 4}> { y = Add(x, w) }""",
        opset=9,
        ir_version=3,
    )
    graph = edited(model, tmp_path, "dce").graph
    assert [port.name for port in graph.input] == ["x", "w"]
    assert [weight.name for weight in graph.initializer] == ["w"]


def test_only_infer_shapes_stores_derived_shapes(tmp_path):
    model = """g (float[batch, seq] x) => (float[a, b] y) {
        dead = Neg(x)
        t = Concat<axis = 1>(x, x)
        y = Relu(t)
    }"""
    assert not edited(model, tmp_path, "dce").graph.value_info
    graph = edited(model, tmp_path, "dce", "infer-shapes").graph
    assert [info.name for info in graph.value_info] == ["t"]
    for info in (graph.value_info[0], graph.output[0]):
        assert [dim.dim_param for dim in info.type.tensor_type.shape.dim] == ["batch", "2*seq"]


def test_no_stale_value_info_survives(tmp_path):
    model = onnx.load(FIXTURES / "onnx" / "permute_chain.traced.onnx")
    graph = edited(onnx.shape_inference.infer_shapes(model), tmp_path, "fuse-permutes").graph
    names = {name for node in graph.node for name in node.output}
    assert graph.value_info and {info.name for info in graph.value_info} <= names


def test_an_operator_of_another_domain_brings_its_import(tmp_path):
    model = parse("g (float[4] x) => (float[4] y) { y = Gelu(x) }", opset=20)
    script = lua_pass(
        tmp_path,
        """for node in graph:find_nodes{ op = "onnx.Gelu" } do
             local new = graph:insert_before(node, "com.microsoft.Gelu", { X = node.args.X })
             node.result:replace_all_uses_with(new.result)
             graph:erase(node)
           end""",
    )
    assert edited(model, tmp_path, script).opset_import[-1].domain == "com.microsoft"


def test_an_optional_input_is_saved_at_its_position(tmp_path):
    model = "g (float[4] x) => (float[4] y) <float top = {1e9}> { y = Clip(x) }"
    script = lua_pass(
        tmp_path,
        """for node in graph:find_nodes{ op = "onnx.Clip" } do
             node.args.max = graph:value("top")
           end""",
    )
    assert edited(model, tmp_path, script).graph.node[0].input == ["x", "", "top"]


def test_an_operator_that_the_opset_lacks_is_refused(tmp_path):
    path = save(parse("g (float[4] x) => (float[4] y) { y = Relu(x) }", 13), tmp_path / "m.onnx")
    script = lua_pass(
        tmp_path, 'for node in graph:find_nodes{ op = "onnx.Relu" } do node.op = "onnx.Mish" end'
    )
    assert "Mish" in run("run", path, "-p", script, "-o", tmp_path / "o.onnx", status=2).stderr


def test_ranges_are_kept_in_the_metadata(tmp_path):
    model = parse("g (float[batch, 4] x) => (float[batch, 4] y) { y = Relu(x) }")
    onnx.helper.set_model_props(model, {"author": "someone"})
    ranged = edited(model, tmp_path, "set-dim symbol=batch min=2 max=8")
    assert ask("info", tmp_path / "after.onnx")["symbols"] == {"batch": {"min": 2, "max": 8}}
    renamed = edited(ranged, tmp_path, "set-dim symbol=batch name=rows max=16")
    assert [entry.key for entry in renamed.metadata_props] == ["author", "dimscope.range.rows"]
    assert renamed.graph.output[0].type.tensor_type.shape.dim[0].dim_param == "rows"


def test_stored_shapes_in_bodies_follow_a_dim_that_is_made_dynamic(tmp_path):
    model = parse("""g (float[2, 4] x) => (float[2, 4] y) <int64 n = {3}> {
        y = Loop<body = step (int64 i, bool c, float[2, 4] a) => (bool d, float[2, 4] b) {
            d = Identity(c)
            t = Neg(a)
            b = Add(t, x)
        }>(n, , x)
    }""")
    after = tmp_path / "after.onnx"
    before = save(onnx.shape_inference.infer_shapes(model), tmp_path / "before.onnx")
    apply(before, after, "set-dim dim=0 name=batch")
    onnx.checker.check_model(after, full_check=True)
    assert evaluate(after, {"batch": 5})["y"].shape == (5, 4)
    body = onnx.load(after).graph.node[0].attribute[0].g
    for info in (body.input[2], body.value_info[0], body.output[1]):
        assert info.type.tensor_type.shape.dim[0].dim_param == "batch"


def test_a_new_weight_joins_the_external_ones(tmp_path):
    model = parse("g (float[2, 40] x) => (float[2, 30] y) { t = Transpose(w) y = MatMul(x, t) }")
    values = numpy.arange(1200, dtype="float32").reshape(30, 40)
    model.graph.initializer.append(onnx.numpy_helper.from_array(values, "w"))
    inline, path = save(model, tmp_path / "inline.onnx"), tmp_path / "m.onnx"
    onnx.save(model, path, save_as_external_data=True, location="m.onnx.data")
    apply(path, path, "fold-constant-layouts")
    assert (tmp_path / "m.onnx.data").read_bytes() == values.tobytes()
    assert (tmp_path / "m.onnx.1.data").read_bytes() == values.T.tobytes()
    assert_same(inline, path)


def test_hand_edits_of_the_interface(tmp_path):
    path = save("g (float[4] x) => (float[4] y) { r = Relu(x) y = Neg(r) }", tmp_path / "m.onnx")
    steps = ["insert y onnx.Cast to=float16", "add-output r", "rename x image", "rename r inner"]
    (tmp_path / "recipe").write_text("\n".join(steps))
    run("run", path, "--recipe", tmp_path / "recipe", "-o", path)
    onnx.checker.check_model(path, full_check=True)
    outputs = evaluate(path)
    assert {name: values.dtype.name for name, values in outputs.items()} == {
        "y": "float16",
        "inner": "float32",
    }
    assert onnx.load(path).graph.input[0].name == "image"
