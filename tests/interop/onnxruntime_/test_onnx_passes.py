"""The built-in passes on ONNX models, with ONNX Runtime as the judge."""

import numpy
import onnx
import onnx.parser
import pytest
import same_outputs
from harness import FIXTURES, apply_passes, ask, models

PASSES = [
    "replace-empty-with-full",
    "prune-empty-cat",
    "remove-noops",
    "cse",
    "fuse-permutes",
    "fold-constant-layouts",
    "dce",
]

# Each has the operators that are left once all passes have run.
TRICKY = {
    "outputs_keep_their_names": (
        """g (float[2,3] x) => (float[2,3] a, float[2,3] b, float[2,3] c, float[2,3] d,
                               float[3,2] e) <float[2,3] w = {1,2,3,4,5,6}> {
            a = Identity(x)
            s = Sin(x)
            b = Identity(s)
            c = Sin(x)
            t = Transpose(x)
            d = Transpose(t)
            e = Transpose(w)
        }""",
        {"Identity": 2, "Sin": 2, "Transpose": 1},
    ),
    "bodies_capture": (
        """g (float[batch,3] x) => (float[batch,3] y)
            <float[3,3] w = {1,2,3,4,5,6,7,8,9}, int64[1] zero = {0}, int64[1] one = {1}> {
            a = Sin(x)
            b = Sin(x)
            m = ReduceSum<keepdims = 0>(x)
            p = Cast<to = 9>(m)
            y = If(p) <
                then_branch = yes () => (float[batch,3] r) {
                    c = Cos(a)
                    d = Cos(b)
                    e = Slice(c, zero, zero, one)
                    j = Concat<axis = 1>(e, d)
                    t = Transpose(w)
                    r = MatMul(j, t)
                },
                else_branch = no () => (float[batch,3] q) { q = Identity(b) }
            >
        }""",
        {"Sin": 1, "ReduceSum": 1, "Cast": 1, "If": 1},
    ),
    "broadcasting_and_dropout": (
        """g (float[batch,3,4] x, float[4,3] plane) => (float[batch,3,4] y)
            <float[3] bias = {1,2,3}> {
            t = Transpose<perm = [0,2,1]>(x)
            a = Add(t, bias)
            d, mask = Dropout(a)
            low = Constant<value = float {0.5}>()
            c = Clip(d, low)
            u = Transpose<perm = [0,2,1]>(c)
            r = RandomUniformLike<high = 0.0>(u)
            s = RandomUniformLike<high = 0.0>(u)
            y = Sum(u, r, s)
        }""",
        {"Add": 1, "Constant": 1, "Clip": 1, "RandomUniformLike": 2, "Sum": 1},
    ),
    "functions": (
        """g (float[2,3] x) => (float[2,3] y) { y = local.f(x) }
        <domain: "local", opset_import: ["": 18]>
        f (a) => (b) {
            k = Constant<value = float[3,2] {1,2,3,4,5,6}>()
            t = Transpose(k)
            c = Sin(a)
            d = Sin(a)
            b = Sum(c, d, t)
        }""",
        {"f": 1},
    ),
}


def check_all(path, folder):
    """Each pass by itself and then all in a row, whose result it returns."""
    for number, specs in enumerate([*([name] for name in PASSES), PASSES]):
        out = folder / f"{number}.onnx"
        if apply_passes(path, specs, out):
            same_outputs.compare_onnx(str(path), str(out))
    return out


def operators(path):
    counts = ask("info", path)["graphs"][0]["ops"]
    return {name.split(".")[-1]: count for name, count in counts.items()}


@pytest.mark.parametrize("path", models("onnx/*.onnx"), ids=lambda path: path.stem)
def test_each_fixture_computes_the_same(path, tmp_path):
    out = check_all(path, tmp_path)
    assert ask("info", out)["graphs"][0]["outputs"] == ask("info", path)["graphs"][0]["outputs"]


@pytest.mark.parametrize("name", TRICKY)
def test_tricky_models_compute_the_same(name, tmp_path):
    text, left = TRICKY[name]
    path = tmp_path / "before.onnx"
    heading = '<ir_version: 8, opset_import: ["": 18, "local": 1]>'
    onnx.save(onnx.parser.parse_model(heading + text), path)
    assert operators(check_all(path, tmp_path)) == left


def test_no_transpose_is_left_of_a_chain(tmp_path):
    out = tmp_path / "out.onnx"
    apply_passes(FIXTURES / "onnx/permute_chain.traced.onnx", ["fuse-permutes"], out)
    assert "Transpose" not in operators(out)


@pytest.mark.parametrize("name", ["bert.traced", "dynamic_image.traced", "resnet.external"])
def test_extracted_parts_join_up_again(name, tmp_path):
    path = FIXTURES / f"onnx/{name}.onnx"
    cuts = [n for n in onnx.load(path).graph.node if n.op_type in ("Relu", "Erf")]
    cut = cuts[0].output[0] if name != "bert.traced" else cuts[0].input[0]
    head, tail = tmp_path / "head.onnx", tmp_path / "tail.onnx"
    apply_passes(path, [f"extract to={cut}"], head)
    apply_passes(path, [f"extract from={cut}"], tail)
    for part in (head, tail):
        onnx.checker.check_model(part, full_check=True)
    feed, wanted = same_outputs.run_onnx(str(path))

    def run_part(part):
        names = ask("info", part)["graphs"][0]["inputs"]
        return same_outputs.run_onnx(str(part), {name: feed[name] for name in names})[1]

    feed |= run_part(head)
    got = run_part(tail)
    assert list(got) == list(wanted)
    for output in wanted:
        numpy.testing.assert_allclose(got[output], wanted[output], rtol=1e-4, atol=1e-5)
