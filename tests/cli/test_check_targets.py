"""What `check` and the layout passes make of a release, a back end and the user's own kernels.

tests/interop/executorch_ holds the tables behind these against the real runtime.
"""

import pytest
from harness import FIXTURES, ask, run
from verdicts import DEVICE

IMAGE = "[2, 3, 4, 5]{60, 20, 5, 1}"
LAST = "f32[2, 3, 4, 5]{60, 1, 15, 3}"
OLD, NEW = ("--target", "executorch-1.5"), ("--target", "executorch-1.6")
SORTS = """input x: f32[4]{1}
    a, b = aten.sort.default(x)\nc = aten.lgamma.default(a)\nd = aten.relu.default(c)\noutput d"""


@pytest.fixture
def graph(tmp_path):
    def write(body, dialect="aten", producer=None):
        head = f'producer "{producer}"\n' if producer else ""
        (tmp_path / "g.dsg").write_text(f"dimscope 1\n{head}program model {dialect}\n{body}\n")
        return tmp_path / "g.dsg"

    return write


def check(path, *options):
    return ask("check", path, *options, status=None)


def serious(path, *options):
    return [(f["rule"], f["severity"]) for f in check(path, *options) if f["severity"] != "note"]


@pytest.mark.parametrize(
    "producer, target, notes",
    [
        ("PyTorch 2.9.1", "executorch-1.5", 0),
        ("PyTorch 2.15.0+cu132", "executorch-1.6", 0),
        ("PyTorch 2.16.0", "executorch-1.6", 1),
        ("PyTorch 3.0.0", "executorch-1.6", 1),
        (None, "executorch-1.6", 0),
    ],
)
def test_a_file_gets_the_release_that_goes_with_it(graph, producer, target, notes):
    findings = check(graph(SORTS, producer=producer))
    assert {f["target"] for f in findings} == {target}
    assert [f["rule"] for f in findings].count("newer-release") == notes


def missing(path, *options):
    return "".join(f["message"] for f in check(path, *options) if f["rule"] == "missing-kernel")


def test_one_error_lists_every_missing_kernel(graph):
    assert serious(graph(SORTS)) == [("missing-kernel", "error")]
    assert "aten.sort.values (for a), aten.lgamma.out (for c)." in missing(graph(SORTS))


def test_a_kernel_that_is_new(graph):
    path = graph("input x: f32[4]{1}\na, b = aten.cummin.default(x, 0)\noutput a")
    assert "aten.cummin.out" in missing(path, *OLD) and not missing(path, *NEW)


@pytest.mark.parametrize(
    "flag, text, wanted",
    [
        ("--kernels", "- op: sort.values\n  kernels:\n    - kernel_name: a::b\n", "lgamma"),
        (
            "--kernels",
            "\ufeff- func: aten::lgamma.out(Tensor self)\r\n# - op: sort.values\r\n",
            "sort",
        ),
        ("--kernels", "operators:\n  aten::sort.values:\n    is_used: true\n", "lgamma relu"),
        ("--kernels", "include_all_operators: true\noperators: {}\n", "sort lgamma"),
        ("--without-kernels", "- op: relu.out\n", "sort lgamma relu"),
    ],
)
def test_the_users_own_build(graph, tmp_path, flag, text, wanted):
    (tmp_path / "k.yaml").write_bytes(text.encode())
    message = missing(graph(SORTS), flag, tmp_path / "k.yaml")
    assert [name for name in ("sort", "lgamma", "relu") if name in message] == wanted.split()


def test_a_file_that_lists_no_kernels_is_trouble(graph):
    path = graph(SORTS)
    assert "names no kernel" in run("check", path, "--kernels", path, status=2).stderr


@pytest.mark.parametrize(
    "inputs, call, rule, words",
    [
        (f"x: f32{IMAGE}, i: i32{IMAGE}", "gather.default(x, 1, i)", "dtype", "index i is int32"),
        (f"x: f32{IMAGE}, i: i64{IMAGE}", "gather.default(x, 1, i)", None, ""),
        (f"x: c64{IMAGE}", "exp.default(x)", "dtype", "x is complex64"),
        (f"x: f16{IMAGE}, w: f32[5]{{1}}", "layer_norm.default(x, [5], w)", "dtype", "float32"),
        (f"x: f16{IMAGE}, w: f16[5]{{1}}", "layer_norm.default(x, [5], w)", None, ""),
        (f"x: i8{IMAGE}", "hardtanh.default(x, 0, 1000)", "argument", "max_val is 1000"),
        (f"x: i8{IMAGE}", "hardtanh.default(x, 0, 100)", None, ""),
        ("x: f32[0, 3]{3, 1}", "amax.default(x, [1])", "empty", "aborts"),
        ("x: f32[0, 3]{3, 1}", "sum.dim_IntList(x, [1])", None, ""),
    ],
)
def test_a_call_that_a_kernel_refuses(graph, inputs, call, rule, words):
    declared = "input " + inputs.replace("}, ", "}\ninput ")
    path = graph(f"{declared}\ny = aten.{call}\noutput y")
    assert serious(path) == [(f"kernel-{rule}", "warning")] * bool(rule)
    assert words in run("check", path).stdout


def test_it_is_an_error_once_lowered_and_on_a_release_that_was_tried(graph):
    path = graph("input x: c64[2]{1}\ny: c64[2]{1} = aten.exp.out(x)\noutput y", "executorch")
    assert serious(path) == [("kernel-dtype", "error")]
    assert serious(path, *OLD) == [("kernel-dtype", "warning")]


@pytest.mark.parametrize(
    "values, use, warns",
    [
        ("0.0, 2.0", "add_.Tensor", True),
        ("0.0, -0.0", "add_.Tensor", False),
        ("0.0, 2.0", "add.Tensor", False),
        ("0.0, 2.0", "copy_.default", False),
    ],
)
def test_a_buffer_that_loses_its_starting_values(graph, values, use, warns):
    path = graph(f"""buffer b: f32[2]{{1}} = [{values}]\ninput x: f32[2]{{1}}
        y = aten.{use}(b, x)\noutput y""")
    assert serious(path) == [("buffer-state", "warning")] * warns
    assert ("InitializedMutableBufferPass" in run("check", path).stdout) == warns


@pytest.mark.parametrize(
    "name, rules",
    [
        ("cat_channels_last", ["kernel-dim-order"]),
        ("cat_empty_channels_last", ["kernel-dim-order"]),
        ("topk_transposed", ["kernel-dim-order"]),
        ("depthwise_channels_last", []),
        ("only_constant_is_empty", []),
        ("pad_channels_last", []),
        ("transposed_transient_buffer", []),
        ("zero_stride_input", []),
    ],
)
def test_verdicts_that_changed(name, rules):
    assert [rule for rule, _ in serious(DEVICE / f"{name}.pt2", *NEW)] == rules


def test_the_field_dim_order_follows_only_a_release_that_is_named(graph):
    tied = ("strides", "1,1,49,10", "490,1,10,1")
    path = graph("input x: f32[1, 1, 49, 10]{490, 1, 10, 1}\noutput x")
    for options, order in ((), [0, 2, 1, 3]), (OLD, [0, 2, 1, 3]), (NEW, [0, 2, 3, 1]):
        assert ask(*tied, *options)["dim_order"] == order
        assert ask("tensors", path, *options)[0]["dim_order"] == order
    assert "1.6.0 records them as channels-last" in run(*tied).stdout


@pytest.mark.parametrize("name", ["canonicalize-strides", "normalize-constant-dim-order"])
def test_a_tied_weight_stays_channels_last(graph, name):
    path = graph(f"parameter w: f32[2, 1, 3, 3]{{9, 1, 3, 1}} = {[1.0] * 18}\noutput w")
    assert not ask("run", path, "-p", name, *NEW)[0]["changed"]
    assert ask("run", path, "-p", name, *OLD)[0]["changed"] == (name == "canonicalize-strides")


@pytest.mark.parametrize("backend", ["xnnpack", "tosa", "ethos-u55", "cortex-m", "vulkan"])
def test_a_back_end_that_takes_channels_last(graph, backend):
    path = graph(f"input x: {LAST}\ny = aten.mul.Tensor(x, 2)\noutput y")
    assert serious(path) == [("kernel-dim-order", "warning")]
    assert bool(serious(path, "--target", backend)) == (backend == "vulkan")


def test_what_xnnpack_leaves_is_still_judged(graph):
    path = graph(f"input x: {LAST}\ny = aten.cumsum.default(x, 1)\noutput y")
    assert serious(path, "--target", "xnnpack") == [("kernel-dim-order", "warning")]


def test_cortex_m_keeps_its_convolutions_channels_last(graph, tmp_path):
    path = graph(f"""parameter w: f32[3, 3, 1, 1]{{3, 1, 1, 1}} = {[1.0] * 9}\ninput x: {LAST}
        a = aten.conv2d.default(x, w)\nb = aten.conv2d.default(x, w)
        c = aten.cumsum.default(a, 1)\nd = aten.cumsum.default(b, 1)\noutput c, d""")
    for options, layout in ((), "contiguous"), (("--target", "cortex-m"), "channels_last"):
        run("run", path, "-p", "legalize-dim-order", "-o", tmp_path / "out.dsg", *options)
        rows = ask("tensors", tmp_path / "out.dsg")
        assert {row["layout"] for row in rows if row["name"] in "ab"} == {layout}


@pytest.mark.parametrize("stride, fails", [(1, True), (2, False)])
def test_xnnpack_cannot_pad_an_output_by_its_stride(graph, stride, fails):
    path = graph(
        f"""parameter w: f32[3, 1, 1, 1]{{1, 1, 1, 1}} = [1.0, 1.0, 1.0]
        input x: f32{IMAGE}
        y = aten.conv_transpose2d.input(x, w, none, [2, {stride}], [0, 0], [1, 1], 1, [2, 2])
        output y"""
    )
    assert not serious(path)
    assert serious(path, "--target", "xnnpack") == [("delegate-refuses", "warning")] * fails


def test_findings_of_one_kind_are_grouped_in_the_text(graph):
    calls = "".join(f"y{i} = aten.mul.Tensor(x, {i + 2})\n" for i in range(6))
    path = graph(f"input x: {LAST}\n{calls}output y0, y1, y2, y3, y4, y5")
    text = run("check", path).stdout
    assert text.count("warning: ") == 1 and "y0, 1 of 6 [executorch-1.6]" in text
    assert "Also at y1, y2, y3 and 2 more." in text and text.endswith("6 warnings\n")
    assert run("check", path, "--all").stdout.count("warning: ") == len(check(path)) == 6


def test_a_recipe_keeps_the_target(tmp_path):
    path, recipe = FIXTURES / "device/depthwise_channels_last.pt2", tmp_path / "r"
    steps = run(path, *NEW, "-c", "pass canonicalize-strides", "-c", f"recipe {recipe}").stdout
    assert "target executorch-1.6\n" in recipe.read_text()
    assert steps != run(path, "-c", "pass canonicalize-strides").stdout
