"""What the reader and writer make of files from the onnx package."""

import numpy
import onnx
import pytest
from harness import ask, run
from onnx import TensorProto, helper, numpy_helper
from onnx_support import assert_same, dtype_name, evaluate, parse, save

WITH_DEAD_NODE = "g (float[2] x) => (float[2] y) { dead = Neg(x) y = LeakyRelu<alpha = 0.1>(x) }"
UNKNOWN_FIELD = b"\xfa\x07\x03abc"


def holding(tensors):
    ports = [helper.make_tensor_value_info(t.name, t.data_type, t.dims) for t in tensors]
    return helper.make_model(helper.make_graph([], "g", [], ports, tensors))


def test_typed_and_raw_values_of_every_dtype_are_the_same(tmp_path):
    typed, raw = [], []
    for code in set(TensorProto.DataType.values()) - {TensorProto.UNDEFINED, TensorProto.STRING}:
        values = numpy.array([1, 0.5, 1, 0.5, 1]).astype(helper.tensor_dtype_to_np_dtype(code))
        typed.append(helper.make_tensor(dtype_name(code), code, [5], values))
        raw.append(numpy_helper.from_array(numpy_helper.to_array(typed[-1]), dtype_name(code)))
        assert not typed[-1].raw_data and raw[-1].raw_data
    paths = save(holding(typed), tmp_path / "a.onnx"), save(holding(raw), tmp_path / "b.onnx")
    assert all(row["dtype"] == row["name"] for row in ask("tensors", paths[0]))
    assert run("print", paths[0]).stdout == run("print", paths[1]).stdout
    run("diff", *paths)


def test_an_edit_keeps_everything_else(tmp_path):
    model = parse(WITH_DEAD_NODE)
    graph = model.graph
    values = helper.make_tensor("sparse", TensorProto.FLOAT, [1], [2.0])
    indices = helper.make_tensor("indices", TensorProto.INT64, [1], [1])
    graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [2]))
    odd = {"blob": b"\0\xff", "words": ["a", "b"], "kind": graph.input[0].type, "many": [values]}
    graph.node.append(helper.make_node("Odd", ["sparse", "", "y"], ["z"], domain="my.ops", **odd))
    graph.output.append(helper.make_tensor_sequence_value_info("z", TensorProto.INT4, None))
    graph.input[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    helper.set_model_props(model, {"author": "someone"})
    for message in (model, graph, graph.node[1], graph.node[1].attribute[0], graph.input[0]):
        message.MergeFromString(UNKNOWN_FIELD)
    run("run", save(model, tmp_path / "a.onnx"), "-p", "dce", "-o", tmp_path / "b.onnx")
    del graph.node[0]
    assert (tmp_path / "b.onnx").read_bytes() == model.SerializeToString()


def test_unsorted_nodes_open_and_are_saved_sorted(tmp_path):
    model = """g (float[2] x, bool c) => (float[2] y) {
        y = If<then_branch = a () => (float[2] t) { t = Neg(r) },
               else_branch = b () => (float[2] e) { e = Neg(x) }>(c)
        r = Relu(s)
        s = Sin(x)
    }"""
    path = save(model, tmp_path / "a.onnx")
    assert "out of order" in run("info", path).stderr
    run("run", path, "-o", tmp_path / "b.onnx")
    assert_same(path, tmp_path / "b.onnx")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = Relu(nowhere)", "'nowhere'"),
        ("a = Relu(y) y = Relu(a)", "depends on that very node"),
        ("y = Relu(x) y = Neg(x)", "y"),
        ("z = Relu(x)", "nothing defines the output 'y'"),
    ],
)
def test_broken_graphs_are_refused(body, message, tmp_path):
    path = save(f"g (float[2] x) => (float[2] y) {{ {body} }}", tmp_path / "a.onnx")
    assert message in run("info", path, status=2).stderr


def test_dim_names_and_expressions(tmp_path):
    model = parse("g (float[2] x) => (y) { y = Concat<axis = 0>(x, x) }")
    dims = ["n + 1", "batch-size", "?", None, -1]
    model.graph.input[0].CopyFrom(helper.make_tensor_value_info("x", TensorProto.FLOAT, dims))
    path = save(model, tmp_path / "a.onnx")
    size, *rest = ask("tensors", path)[-1]["shape"]
    assert eval(size, {"n": 5}) == 12
    assert rest[1:] == [None] * 3
    assert {name.strip("'") for name in ask("info", path)["symbols"]} == {"n", "batch-size"}


def test_more_data_files_than_may_be_open(tmp_path):
    weights = [numpy_helper.from_array(numpy.full(3, i, "float32"), f"w{i}") for i in range(300)]
    path, copy = tmp_path / "a.onnx", tmp_path / "elsewhere" / "b.onnx"
    options = {"all_tensors_to_one_file": False, "size_threshold": 0}
    onnx.save(holding(weights), path, save_as_external_data=True, **options)
    copy.parent.mkdir()
    run("run", path, "-o", copy)
    assert onnx.load(copy) == onnx.load(path)


def test_external_data_in_attributes_and_bodies_comes_along(tmp_path):
    model = parse("""g (float[2] x, bool c) => (float[2] y) {
        y = If<then_branch = a () => (float[2] t) { k = Constant<value = float[2] {1, 2}>()
                                                    t = Add(k, x) },
               else_branch = b () => (float[2] e) { e = Neg(x) }>(c)
    }""")
    tensor = model.graph.node[0].attribute[0].g.node[0].attribute[0].t
    tensor.CopyFrom(numpy_helper.from_array(numpy.array([1, 2], "float32")))
    path, copy = tmp_path / "a.onnx", tmp_path / "elsewhere" / "b.onnx"
    options = {"location": "weights", "size_threshold": 0, "convert_attribute": True}
    onnx.save(model, path, save_as_external_data=True, **options)
    copy.parent.mkdir()
    run("run", path, "-o", copy)
    assert (copy.parent / "b.onnx.data").read_bytes() == (tmp_path / "weights").read_bytes()
    assert onnx.load(copy) == onnx.load(path)


def stored_outside(folder, name, values, length=None):
    tensor = numpy_helper.from_array(values, name)
    (folder / name).write_bytes(tensor.raw_data)
    onnx.external_data_helper.set_external_data(tensor, name, length=length)
    tensor.ClearField("raw_data")
    return tensor


def test_external_data_of_sparse_tensors_and_of_defaults_comes_along(tmp_path):
    def sparse(name):
        values = stored_outside(tmp_path, name, numpy.array([5], "float32"))
        indices = numpy_helper.from_array(numpy.array([1], "int64"))
        return helper.make_sparse_tensor(values, indices, [2])

    model = parse("""g (float[2] x) => (float[2] y) { f = local.F(x) y = Sum(f, s, k, w) }
        <domain: "local", opset_import: ["" : 18]>
        F (a) => (b) { c = Constant<value: tensor = @v>() b = Mul(a, c) }""")
    pair = numpy.array([2, 3], "float32")
    default = helper.make_attribute("v", stored_outside(tmp_path, "v", pair))
    model.functions[0].attribute_proto.append(default)
    model.graph.node.insert(0, helper.make_node("Constant", [], ["k"], sparse_value=sparse("k")))
    model.graph.sparse_initializer.append(sparse("s"))
    model.graph.initializer.append(stored_outside(tmp_path, "w", pair, length=0))
    path, copy = save(model, tmp_path / "a.onnx"), tmp_path / "elsewhere" / "b.onnx"
    copy.parent.mkdir()
    run("run", path, "-o", copy)
    numpy.testing.assert_equal(evaluate(copy), evaluate(path))


def test_of_two_initializers_with_one_name_the_one_that_runs_is_kept(tmp_path):
    text = "g (float[1] x) => (float[1] y) <float[1] w = {1}, float[1] w = {2}> { y = Add(x, w) }"
    path, copy = save(text, tmp_path / "a.onnx"), tmp_path / "b.onnx"
    assert "several initializers" in run("run", path, "-o", copy).stderr
    assert_same(path, copy)


def test_the_default_of_an_input_with_a_dynamic_shape_is_no_constant(tmp_path):
    model = parse("""g (float[2] x, float[n] past) => (float[m] y) <float[0] past = {}> {
        y = Concat<axis = 0>(past, x)
    }""")
    path, copy = save(model, tmp_path / "a.onnx"), tmp_path / "b.onnx"
    run("run", path, "-p", "prune-empty-cat", "-p", "dce", "-o", copy)
    assert onnx.load(copy) == model
    for size, n_defaults in ((0, 1), (3, 0)):
        run("run", path, "-p", f"set-dim symbol=n value={size}", "-o", copy)
        assert len(onnx.load(copy).graph.initializer) == n_defaults
        assert len(evaluate(copy)["y"]) == size + 2
