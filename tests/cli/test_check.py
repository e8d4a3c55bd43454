"""dimscope check."""

import pytest
from harness import FIXTURES, ask, run
from verdicts import DEVICE, DIM_ORDER_RULES, name_of, verdicts

LAST = "f32[2, 3, 4, 5]{60, 1, 15, 3}"
THEIR_RUNTIME = ("--target", "executorch-1.5")


def check(path, *options):
    return ask("check", path, *options, status=None)


def serious(findings):
    return [f for f in findings if f["severity"] != "note"]


@pytest.fixture
def graph(tmp_path):
    def write(body, dialect="aten"):
        (tmp_path / "g.dsg").write_text(f"dimscope 1\nprogram model {dialect}\n{body}\n")
        return tmp_path / "g.dsg"

    return write


def only(findings, rule):
    (finding,) = (f for f in findings if f["rule"] == rule)
    assert finding["fix"]
    return finding


@pytest.mark.parametrize(("path", "verdict", "instruction"), verdicts(".pte"), ids=name_of)
def test_a_pte_gets_the_verdict_of_the_real_runtime(path, verdict, instruction):
    findings = serious(ask("check", path, *THEIR_RUNTIME, status=int(verdict == "fails")))
    errors = [f for f in findings if f["severity"] == "error"]
    if verdict == "fails":
        assert (errors[0]["instruction"] or "-") == instruction
    else:
        assert [f["rule"] for f in findings] == ["silent-dim-order"] * (verdict == "wrong")


@pytest.mark.parametrize(("path", "verdict", "_"), verdicts(".pt2"), ids=name_of)
def test_a_pt2_foretells_that_verdict(path, verdict, _):
    findings = serious(check(path))
    rules = {f["rule"] for f in findings}
    assert all(f["severity"] == "warning" for f in findings if f["rule"] in DIM_ORDER_RULES)
    assert bool(rules) == (verdict != "runs")
    if verdict == "wrong":
        assert rules == {"silent-dim-order"}
    if verdict == "fails":
        assert rules & {"kernel-dim-order", "only-constant-empty"}


def test_a_finding_has_the_orders_the_shapes_and_the_origin():
    finding = only(
        check(DEVICE / "mean_channels_last_unrepaired.pte", *THEIR_RUNTIME), "kernel-dim-order"
    )
    (source,) = ask("info", DEVICE / "mean_channels_last_unrepaired.pte")["graphs"][0]["inputs"]
    assert finding["origin"] == source
    for part in ("[2, 11, 13, 7]", "(0,2,3,1)", f"input {source}", "ExecuTorch 1.5.0"):
        assert part in finding["message"]
    assert finding["pass"] == "legalize-dim-order"


def test_all_findings_come_in_execution_order():
    findings = check(DEVICE / "reflect_pad_channels_last.pte")
    steps = [int(f["instruction"][2:]) for f in findings if f["severity"] == "error"]
    assert len(steps) > 1 and steps == sorted(steps)


@pytest.mark.parametrize(
    ("path", "rule", "severity", "fix"),
    [
        ("device/sum_channels_last.pt2", "exporter-copy", "note", None),
        ("device/transposed_buffer.pt2", "constant-dim-order", "note", "normalize"),
        ("device/transposed_transient_buffer.pt2", "constant-dim-order", "error", "normalize"),
        ("device/zero_stride_input.pt2", "invalid-strides", "error", "canonicalize"),
        ("device/depthwise_channels_last.pt2", "size-one-dims", "warning", "canonicalize"),
        ("device/only_constant_is_empty.pt2", "only-constant-empty", "warning", "legalize"),
        ("pt2/strides_with_gaps.pt2", "invalid-strides", "warning", None),
        ("pt2/grid_custom_fed_nchw.pt2", "grid-sampler-layout", "error", "grid-sampler"),
        ("pt2/empty_slice.pt2", "always-empty", "note", "replace-empty"),
        ("pt2/permute_chain.pt2", "cancelling-permutes", "note", "fuse-permutes"),
    ],
)
def test_a_rule_fires_and_its_pass_silences_it(tmp_path, path, rule, severity, fix):
    finding = next(f for f in check(FIXTURES / path) if f["rule"] == rule)
    assert finding["severity"] == severity
    assert (finding["pass"] or "").startswith(fix) if fix else finding["pass"] is None
    if fix:
        run("run", FIXTURES / path, "-p", finding["pass"], "-o", tmp_path / "out.pt2")
        assert finding["pass"] not in {f["pass"] for f in check(tmp_path / "out.pt2")}


def test_a_view_becomes_a_contiguous_copy_before_any_kernel_sees_it(graph):
    path = graph(f"""input x: f32[2, 4, 5, 3]{{60, 15, 3, 1}}
        p: {LAST} = aten.permute.default(x, dims=[0, 3, 1, 2])
        y: {LAST} = aten.mul.Tensor(p, other=2)
        output y""")
    assert check(path) == []


def test_an_order_is_followed_into_a_branch(graph):
    path = graph(f"""input c: bool[]\ninput x: {LAST}
        y: {LAST} = higher_order.cond(c, true_fn=graph(a), false_fn=graph(b), operands=[x])
        graph a {{\ninput t: {LAST}\nr: {LAST} = aten.relu.default(t)\noutput r\n}}
        graph b {{\ninput t: {LAST}\nm: {LAST} = aten.mul.Tensor(t, other=2)\noutput m\n}}
        output y""")
    finding = only(check(path), "kernel-dim-order")
    assert (finding["graph"], finding["node"], finding["origin"]) == ("model/b", "m", "x")


def test_an_unbounded_symbol_is_told_the_bound_that_it_gets(graph):
    path = graph("symbol n: 2.. example 27\ninput x: f32[n, 4]{4, 1}\noutput x")
    assert "example size, 27" in only(check(path), "unbounded-symbol")["message"]


@pytest.mark.parametrize(
    ("size", "result", "frozen"),
    [("2, 12", "2, 12", True), ("2, -1", "2, 6*n", True), ("-1, 4", "3*n, 4", False)],
)
def test_a_reshape_that_freezes_a_dim(graph, size, result, frozen):
    path = graph(f"""symbol n: 1..8 example 2\ninput x: f32[n, 3, 4]{{12, 4, 1}}
        y: f32[{result}] = aten.reshape.default(x, shape=[{size}])\noutput y""")
    assert [f["rule"] for f in serious(check(path))] == ["frozen-dim"] * frozen


@pytest.mark.parametrize("stored", ["f32[2, 4]", "i64[2, 3]", "f32[6]"])
def test_a_stored_type_that_contradicts_inference(graph, stored):
    path = graph(f"input x: f32[2, 3]\ny: {stored} = aten.relu.default(x)\noutput y")
    assert (
        f"{stored}, but aten.relu.default gives f32[2, 3]"
        in (only(check(path), "stored-shape")["message"])
    )


def test_dead_code(graph):
    path = graph("input x: f32[2]\ny: f32[2] = aten.relu.default(x)\noutput x")
    assert only(check(path), "dead-code")["tensor"] == "y"
    assert check(FIXTURES / "pte" / "map_loop.pte") == []


def test_what_was_not_checked_is_never_called_clean(graph):
    unknown = graph("input x: f32[2]\ny: f32[2] = mine.magic.default(x)\noutput y")
    for path in (unknown, FIXTURES / "pte" / "opaque_delegate.pte"):
        only(check(path), "not-checked")
        assert "could not be checked" in run("check", path).stdout.splitlines()[-1]
    assert run("check", DEVICE / "topk_contiguous.pte").stdout.endswith(": no findings\n")


def test_rules_are_listed_and_switched_off():
    path = DEVICE / "add_mixed_orders.pte"
    assert DIM_ORDER_RULES <= {rule["name"] for rule in ask("rules")}
    assert "1 rule is switched off" in run("check", path, "--disable", "kernel-dim-order").stdout
    assert "no rule 'nope'" in run("check", path, "--disable", "nope", status=2).stderr


@pytest.mark.parametrize(
    ("path", "tensor", "words"),
    [
        ("device/static_rows.pte", "0=5,{rest}", "must be 27"),
        ("device/two_bounded_dims.pte", "v0=4,4", None),
        ("device/two_bounded_dims.pte", "v0=3,2/2,1", None),
        ("device/two_bounded_dims.pte", "v0=2,6", "checks only the number of elements"),
        ("device/two_bounded_dims.pte", "v0=5,4", "0x10"),
        ("device/two_bounded_dims.pte", "forward/v0=4", "rank"),
        ("device/two_bounded_dims.pte", "v0=4,4/1,4", "strides 4,1"),
        ("device/two_bounded_dims.pte", "v0=4,4/8,1", "strides 4,1"),
        ("device/two_bounded_dims.pte", "v0=1,4/99,1", None),
        ("device/view_channels_last.pte", "v0=2,3,4,5/60,20,5,1", "channels-last"),
        ("pt2/dynamic_image.pt2", "input=8,3,64,64", None),
        ("pt2/dynamic_image.pt2", "input=9,3,64,64", "outside its range 1..8"),
    ],
)
def test_a_callers_tensor_is_held_against_the_contract(path, tensor, words):
    shape = next(r for r in ask("tensors", FIXTURES / path) if r["kind"] == "input")["shape"]
    tensor = tensor.format(rest=",".join(map(str, shape[1:])))
    findings = ask("check", FIXTURES / path, "--input", tensor, status=int(bool(words)))
    messages = [f["message"] for f in findings if f["rule"] == "input-contract"]
    assert len(messages) == bool(words) and all(words in message for message in messages)


def test_inputs_must_agree_on_a_symbol(graph):
    path = graph("symbol n: 1..8\ninput a: f32[n]\ninput b: f32[2*n]\noutput a, b")
    assert check(path, "--input", "a=3", "--input", "b=6") == []
    assert "comes to 6" in check(path, "--input", "a=3", "--input", "b=8")[0]["message"]


@pytest.mark.parametrize("tensor", ["v0", "v9=4,4", "v0=4,a", "v0=4,4/1", "v0=-4,4"])
def test_a_bad_input_is_trouble(tensor):
    done = run("check", DEVICE / "two_bounded_dims.pte", "--input", tensor, status=2)
    assert f"--input {tensor}:" in done.stderr


@pytest.mark.parametrize("other", ["f32[1, 3, 4, 5]{60, 1, 15, 3}", "f32[2, 3, 1, 1]{3, 1, 3, 3}"])
def test_any_broadcast_into_channels_last_is_wrong(graph, other):
    path = graph(f"input x: {LAST}\ninput b: {other}\ny: {LAST} = aten.add.Tensor(x, b)\noutput y")
    assert "broadcasts b" in only(check(path), "silent-dim-order")["message"]


def test_nonzero_is_mislabelled_whatever_its_operand(graph):
    path = graph("""symbol u0: 0..15\ninput x: bool[5, 3]{3, 1}
        y: i64[u0, 2]{1, u0} = aten.nonzero.default(x)\noutput y""")
    assert only(check(path), "silent-dim-order")["pass"] is None


def test_a_guard_that_a_derived_dim_meets_froze_nothing(graph):
    path = graph("""symbol n: 1..8\nguard "(L['x'].size()[0] % 2) == 0" means 1
        input x: f32[2*n, 12]\noutput x""")
    assert "frozen-dim" not in [finding["rule"] for finding in check(path)]


def test_a_dim_that_the_export_froze(graph):
    path = graph("""guard "(12*L['x'].size()[0]) == 24" means 1\ninput x: f32[2, 12]\noutput x""")
    assert "== 24" in only(check(path), "frozen-dim")["message"]


def test_inputs_must_pass_the_graphs_assertions(graph):
    path = graph("""symbol n: 1..64\nsymbol u0: 0..30\ninput x: f32[n]\ninput at: i64[]
        size = aten.sym_size.int(x, 0)\nstart: int(u0) = aten.item.default(at)
        end = operator.add(start, size)\nfits = operator.le(end, 32)
        aten._assert_scalar.default(fits, "too long")\noutput x""")
    assert "input-contract" not in [finding["rule"] for finding in check(path, "--input", "x=32")]
    assert "n + u0 <= 32" in only(check(path, "--input", "x=33"), "input-contract")["message"]


def test_a_baked_batch_names_the_pass_that_repairs_it(graph):
    path = graph(
        "symbol n: 1..8\ninput x: f32[n, 6]\ny = aten.reshape.default(x, [1, 2, 3])\noutput y"
    )
    assert only(check(path), "frozen-dim")["pass"] == "detect-dynamic-dims"
