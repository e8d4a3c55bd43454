"""Small ONNX models for tests, and what ONNX Runtime makes of them."""

import collections

import numpy
import onnx
import onnx.parser
import onnxruntime
from harness import ask


def dtype_name(code):
    name = onnx.TensorProto.DataType.Name(code).lower()
    special = {"float": "float32", "double": "float64", "float4e2m1": "float4_e2m1fn"}
    special["float8e8m0"] = "float8_e8m0fnu"
    return special.get(name, name.replace("float8", "float8_"))


def parse(text, opset=18, ir_version=10):
    """From ONNX's own text syntax, without the header."""
    imports = f'"" : {opset}' + ', "local" : 1' * ("local." in text)
    imports += ', "com.microsoft" : 1' * ("com.microsoft." in text)
    return onnx.parser.parse_model(f"<ir_version: {ir_version}, opset_import: [{imports}]>{text}")


def save(model, path):
    onnx.save(parse(model) if isinstance(model, str) else model, path)
    return path


def evaluate(model, sizes=None):
    """The outputs by name, on seeded inputs whose symbols have these sizes."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    session = onnxruntime.InferenceSession(source, options)
    random = numpy.random.default_rng(0)
    feed = {}
    for port in session.get_inputs():
        shape = [size if isinstance(size, int) else sizes[size] for size in port.shape]
        dtype = port.type.removeprefix("tensor(").removesuffix(")").replace("float", "float32")
        values = random.standard_normal(shape) if "float" in dtype else numpy.ones(shape)
        feed[port.name] = numpy.asarray(values, dtype)
    names = [port.name for port in session.get_outputs()]
    return dict(zip(names, session.run(None, feed), strict=True))


def assert_same(before, after, sizes=None):
    onnx.checker.check_model(after, full_check=True)
    wanted, got = evaluate(before, sizes), evaluate(after, sizes)
    assert list(got) == list(wanted)
    for name, values in wanted.items():
        numpy.testing.assert_allclose(got[name], values, rtol=1e-4, atol=1e-5, strict=True)


def judge_inference(path, points):
    """The names of the main graph's results that are "right", "unknown" and "wrong"."""
    model = onnx.load(path)
    del model.graph.output[:], model.graph.value_info[:]
    names = [name for node in model.graph.node for name in node.output if name]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    rows = ask("tensors", path, "--infer")
    rows = {row["name"]: row for row in rows if row["graph"] == model.graph.name}
    verdicts = collections.defaultdict(list)
    for sizes in points:
        for name, values in evaluate(model, sizes).items():
            if not isinstance(values, numpy.ndarray):
                continue
            row = rows.get(name, {"shape": None})
            if row["shape"] is None or None in row["shape"]:
                verdicts["unknown"].append(name)
                continue
            shape = tuple(eval(str(size), dict(sizes)) for size in row["shape"])
            is_right = (shape, row["dtype"]) == (values.shape, values.dtype.name)
            verdicts["right" if is_right else "wrong"].append(name)
    return verdicts
