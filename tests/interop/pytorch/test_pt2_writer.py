"""PyTorch loads and runs what dimscope saves after each kind of edit."""

import copy
import json
import logging

import pt2_archive
import pt2_zoo
import pytest
import same_outputs
import torch
from harness import FIXTURES, ask, each, lua_pass, run

NAMES = """while_loop map cond modes keywords derived guarded unbacked arguments preserved weights
mutation mutation_core token dynamic_int""".split()


@pytest.fixture(scope="module")
def zoo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zoo")
    programs = pt2_zoo.export_all()
    assert list(programs) == NAMES
    for name, program in programs.items():
        torch.export.save(program, folder / f"{name}.pt2")
    return {name: folder / f"{name}.pt2" for name in programs}


@pytest.fixture
def edit(tmp_path):
    """Applies passes, given by name or as Lua code, and returns the saved file."""

    def apply(source, *steps, lua=None):
        out = tmp_path / f"edited_{source.name}"
        steps += (lua_pass(tmp_path, lua),) if lua else ()
        run("run", source, *each("-p", steps), "-o", out)
        return out

    return apply


def load(path):
    """PyTorch must not even warn, as it does of a range whose symbol is gone."""
    warnings = []
    handler = logging.Handler(logging.WARNING)
    handler.emit = lambda record: warnings.append(record.getMessage())
    log = logging.getLogger("torch._export.serde.serialize")
    log.addHandler(handler)
    try:
        program = torch.export.load(path)
    finally:
        log.removeHandler(handler)
    assert not [text for text in warnings if "did not appear" in text]
    return program


def call(program, inputs):
    args, kwargs = copy.deepcopy(inputs)
    return program.module()(*args, **kwargs)


# Every value gets a new name, so that every node and signature is written anew. Each ReLU becomes
# new nodes with new types.
REWRITE_ALL = """
    for node in graph:find_nodes{ op = "aten.relu.default" } do
      local clamp = graph:insert_before(node, "aten.clamp.default",
        { self = node.args.self, max = math.huge })
      local zero = graph:insert_before(node, "aten.clamp.default", { self = clamp.result, min = 0 })
      node.result:replace_all_uses_with(zero.result)
      graph:erase(node)
    end
    for node in graph:find_nodes() do
      for _, value in ipairs(node.results) do
        if value.name ~= "" and not value.name:find("%.") then value.name = "new_" .. value.name end
      end
    end
"""


@pytest.mark.parametrize("name", NAMES)
def test_rewritten_programs_compute_the_same(zoo, edit, name):
    out = edit(zoo[name], lua=REWRITE_ALL)
    assert "relu.default" not in json.dumps([g["ops"] for g in ask("info", out)["graphs"]])
    old, new = load(zoo[name]), load(out)
    if name == "keywords":  # assert_close cannot compare its string argument
        torch.testing.assert_close(call(new, new.example_inputs), call(old, old.example_inputs))
    else:
        same_outputs.compare_pt2(str(zoo[name]), str(out))


@pytest.mark.parametrize("name", NAMES)
def test_types_are_those_that_pytorch_loads(zoo, name):
    rows = {row["name"]: row for row in ask("tensors", zoo[name]) if row["graph"] == "model"}
    program = torch.export.load(zoo[name])
    for node in program.graph.nodes:
        value = node.meta.get("val")
        if (
            isinstance(value, torch.Tensor)
            and node.name not in program.graph_signature.input_tokens
        ):
            assert f"torch.{rows[node.name]['dtype']}" == str(value.dtype)
            static = [size if isinstance(size, int) else "dynamic" for size in value.shape]
            assert [
                s if isinstance(s, int) else "dynamic" for s in rows[node.name]["shape"]
            ] == static


def test_repacked_weights_keep_their_values_and_the_others_their_storage(zoo, edit):
    out = edit(zoo["weights"], "normalize-constant-dim-order")
    same_outputs.compare_pt2(str(zoo["weights"]), str(out))
    program = load(out)
    weights = program.state_dict | program.constants
    assert all(weight.is_contiguous() for weight in weights.values())
    assert (
        weights["top"].untyped_storage().data_ptr()
        == weights["bottom"].untyped_storage().data_ptr()
    )


def test_a_new_constant_and_a_replaced_parameter(zoo, edit):
    out = edit(
        zoo["preserved"],
        lua="""
        local k = graph:add_constant{ name = "training", shape = {4}, values = {1, 2, 3, 4} }
        graph:value("p_second_bias"):set_tensor{ shape = {4}, values = {0, 0, 0, 0} }
        local sum = graph:insert_before(graph.output, "aten.add.Tensor",
          { self = graph.outputs[1], other = k })
        graph:set_outputs{ sum.result }""",
    )
    old, new = load(zoo["preserved"]), load(out)
    wanted = call(old, old.example_inputs) - old.state_dict["second.bias"] + torch.arange(1, 5)
    torch.testing.assert_close(call(new, new.example_inputs), wanted)
    assert isinstance(new.state_dict["second.bias"], torch.nn.Parameter)


def test_a_preserved_call_follows_a_rename_and_is_dropped_with_its_value(zoo, edit):
    def signature(program):
        return next(e.signature for e in program.module_call_graph if e.fqn == "first")

    renamed = load(edit(zoo["preserved"], lua='graph:value("relu").name = "hidden"'))
    assert [arg.name for arg in signature(renamed).outputs] == ["hidden"]
    x = torch.randn(3, 4)
    torch.testing.assert_close(torch.export.unflatten(renamed)(x), renamed.module()(x))
    assert signature(load(edit(zoo["preserved"], lua=REWRITE_ALL))) is None


def test_an_added_output_comes_after_the_write_backs(zoo, edit):
    body = 'graph:set_outputs{ graph.outputs[1], graph:value("relu") }'
    old, new = load(zoo["mutation_core"]), load(edit(zoo["mutation_core"], lua=body))
    (x,), _ = old.example_inputs
    wanted = (call(old, old.example_inputs), (x * 2).relu())
    torch.testing.assert_close(call(new, new.example_inputs), wanted)


def test_dropped_outputs_leave_a_plain_tensor_and_the_keywords(zoo, edit):
    old = load(zoo["keywords"])
    new = load(edit(zoo["keywords"], lua="graph:set_outputs{ graph.outputs[1] }"))
    torch.testing.assert_close(call(new, new.example_inputs), call(old, old.example_inputs)["sum"])


def test_an_added_input_goes_by_position_and_keeps_the_guards(zoo, edit):
    body = """
        local z = graph:add_input("z", "f32[1]")
        local sum = graph:insert_before(graph.output, "aten.add.Tensor",
          { self = graph.outputs[1], other = z })
        graph:set_outputs{ sum.result }
        graph.inputs[1].name = "first" """
    old, new = load(zoo["guarded"]), load(edit(zoo["guarded"], lua=body))
    x, y, z = torch.randn(8, 4), torch.randn(8, 4), torch.randn(1)
    torch.testing.assert_close(new.module()(x, y, z), old.module()(x, y) + z)
    assert new.example_inputs is None
    assert len(new._guards_code) == len(old._guards_code) > 0
    new.example_inputs = ((x, y, z), {})
    with pytest.raises(AssertionError, match="Guard failed"):
        new.module()(x[:7], y[:7], z)


def test_an_extract_with_derived_dims_runs(zoo, edit):
    new = load(edit(zoo["derived"], "extract from=relu,y to=cat"))
    x, y = torch.randn(10, 4), torch.randn(11, 4)
    torch.testing.assert_close(new.module()(x, y), torch.cat([x, y[1:]]))


def test_an_extract_from_a_size_that_depends_on_data_runs(zoo, edit):
    new = load(edit(zoo["unbacked"], "extract from=index to=mul"))
    torch.testing.assert_close(new.module()(torch.ones(5)), torch.full([5], 2.0))


def test_static_becomes_dynamic_despite_a_guard_that_pins_it(tmp_path, edit):
    def pin(program):
        program["guards_code"] = ["L['x'].size()[0] == 3", "L['x'].size()[1] == 4"]

    model = pt2_zoo.Fn(lambda _, x: x.relu().view(3, 2, 2))
    torch.export.save(torch.export.export(model, (torch.randn(3, 4),)), tmp_path / "a.pt2")
    pinned = pt2_archive.altered(tmp_path / "a.pt2", tmp_path / "pinned.pt2", pin)
    new = load(edit(pinned, "detect-dynamic-dims name=N max=9"))
    assert new._guards_code == ["L['x'].size()[1] == 4"]
    assert new.example_inputs is not None
    x = torch.randn(7, 4)
    torch.testing.assert_close(new.module()(x), x.relu().view(7, 2, 2))
    with pytest.raises(AssertionError, match="<= 9"):
        new.module()(torch.randn(10, 4))


def test_a_batch_of_one_stays_dynamic_when_it_is_traced_again(tmp_path, edit):
    model = pt2_zoo.Fn(lambda m, x: m.layer(x.relu()), layer=torch.nn.Linear(4, 2))
    torch.export.save(torch.export.export(model, (torch.randn(1, 3, 4),)), tmp_path / "a.pt2")
    dynamic = edit(tmp_path / "a.pt2", "detect-dynamic-dims name=batch max=8")
    x = torch.randn(5, 3, 4)
    torch.testing.assert_close(load(dynamic).run_decompositions().module()(x), model(x))
    assert load(edit(dynamic, "set-dim symbol=batch value=1")).example_inputs is not None
    assert load(edit(dynamic, "set-dim symbol=batch value=2")).example_inputs is None


def only_symbol(path):
    return next(name for name in ask("info", path)["symbols"] if name.isidentifier())


@pytest.mark.parametrize("size, keeps_samples", [(3, True), (5, False)])
def test_dynamic_becomes_static(zoo, edit, size, keeps_samples):
    out = edit(zoo["cond"], f"set-dim symbol={only_symbol(zoo['cond'])} value={size}")
    new = load(out)
    assert not new.range_constraints
    assert (new.example_inputs is not None) == keeps_samples
    x = torch.rand(size, 4)
    torch.testing.assert_close(new.module()(x), x.relu())


def test_derived_ranges_follow_their_renamed_symbol(zoo, edit):
    new = load(edit(zoo["derived"], f"set-dim symbol={only_symbol(zoo['derived'])} name=half"))
    assert {str(key) for key in new.range_constraints} == {"half", "2*half", "2*half + 1"}
    assert new.module()(torch.randn(8, 4), torch.randn(9, 4))[1] == 4


def test_a_size_that_a_guard_forbids_is_refused(zoo):
    spec = f"set-dim symbol={ask('tensors', zoo['guarded'])[0]['shape'][0]} value=7"
    run("run", zoo["guarded"], "-p", spec, status=2)


@pytest.mark.parametrize("release", ["2.7", "2.8", "2.10"])
def test_files_of_earlier_releases(edit, release):
    source = FIXTURES / "pt2" / f"cnn.torch{release}.pt2"
    same_outputs.compare_pt2(str(source), str(edit(source, lua=REWRITE_ALL)))
