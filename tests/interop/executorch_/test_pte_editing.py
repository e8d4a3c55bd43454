"""A .pte that was planned or edited gives the same bits on ExecuTorch's own runtime.

The long mode: DIMSCOPE_SEEDS=100 pytest tests/interop/executorch_/test_pte_editing.py, or a range
such as DIMSCOPE_SEEDS=100-200.
"""

import os
import random

import pytest
import torch
from assembled import ROWS, WIDTH, Assembler
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, schema
from executorch.exir import to_edge_transform_and_lower as to_edge
from executorch.exir._serialize._program import deserialize_pte_binary, serialize_pte_binary
from executorch.exir.passes import MemoryPlanningPass
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from executorch.runtime import Runtime
from functorch.experimental.control_flow import map as map_rows
from harness import FIXTURES, ask, each, lua_pass, run
from torch import nn
from torch.export import Dim

FIRST, _, END = os.environ.get("DIMSCOPE_SEEDS", "30").rpartition("-")
PIPELINES = [
    ["plan-memory in_place=false alignment=64"],
    ["fold-constant-layouts", "remove-noops", "fuse-permutes", "dce"],
    ["fold-constant-layouts", "remove-noops", "dce", "plan-memory", "move-weights to=ptd"],
]

# Each takes two tensors of [rows, WIDTH], and gives a third.
PLAIN = [
    lambda m, a, b: a + b,
    lambda m, a, b: a * torch.sigmoid(a),
    lambda m, a, b: torch.relu(a) - b[:1],
    lambda m, a, b: a.softmax(-1),
    lambda m, a, b: a.flip(1).clone(),
    lambda m, a, b: a.unsqueeze(1).squeeze(1).sin(),
    lambda m, a, b: (a.view(-1, 2, WIDTH // 2).cos() * 2).view(-1, WIDTH),
    lambda m, a, b: a.t().tanh().t().contiguous(),
    lambda m, a, b: torch.cat([a, b], 1)[:, 3 : 3 + WIDTH].contiguous(),
    lambda m, a, b: torch.where(a > b, a, b.expand_as(a)),
    lambda m, a, b: a - a.mean(0, keepdim=True),
    lambda m, a, b: torch.cat(a.split(WIDTH // 2, 1)[::-1], 1),
]


def branch(m, a, b, first, second):
    def side(step):
        return lambda a, b: step(m, a, b).sin()

    return torch.cond(a.sum() > b.sum(), side(first), side(second), (a.clone(), b.clone()))


def update(m, a, b, *_):
    before = m.state.clone()
    m.state.mul_(0.5).add_(a.sum(0))
    return b * before + m.state.view(2, -1).flip(0).view(-1)


SPECIAL = {
    "weights": lambda m, a, b, *_: m.norm(m.linear(a)),
    "state": update,
    "branch": branch,
    "loop": lambda m, a, b, *_: map_rows(lambda row, c: (row * c).sin() + c, a, b.sum(0)),
}


class Random(nn.Module):
    """It has state and, by its seed, a branch, a loop or neither."""

    def __init__(self, seed):
        super().__init__()
        choice = random.Random(seed)
        kinds = ["weights", "state", ("branch", "loop", "weights")[seed % 3], *[None] * 4]
        choice.shuffle(kinds)
        self.steps = [
            (kind, choice.sample(PLAIN, 2), choice.randrange(i + 2), choice.randrange(i + 2))
            for i, kind in enumerate(kinds)
        ]
        self.linear, self.norm = nn.Linear(WIDTH, WIDTH), nn.LayerNorm(WIDTH)
        self.register_buffer("state", torch.arange(WIDTH) / 4)

    def forward(self, x, y):
        values, unused = [x, y], {0, 1}
        for kind, steps, i, k in self.steps:
            a, b = values[i], values[k]
            unused = unused - {i} | {len(values)}
            values.append(SPECIAL[kind](self, a, b, *steps) if kind else steps[0](self, a, b))
        return tuple(values[i] for i in sorted(unused - {0, 1}))


def lower(path, programs, partitioner=None, constants=None, **config):
    check = EdgeCompileConfig(_check_ir_validity=False)
    edge = to_edge(programs, None, partitioner, constants, compile_config=check)
    config = ExecutorchBackendConfig(passes=[InitializedMutableBufferPass(["state"])], **config)
    path.write_bytes(edge.to_executorch(config).buffer)
    return path


def load(path):
    data = path.with_suffix(".ptd")
    return Runtime.get().load_program(path, **({"data_path": data} if data.exists() else {}))


def observe(path, rows=(ROWS,) * 4, name="forward"):
    """What several calls give, which take both sides of a branch and carry the state along."""
    program, seen = load(path), []
    method = program.load_method(name)
    torch.manual_seed(1)
    for call, count in enumerate(rows):
        x = torch.randn(count, WIDTH) + (-1) ** call
        inputs = [x, torch.randn(count, WIDTH)][: method.metadata.num_inputs()]
        seen.append([result.clone() for result in method.execute(inputs)])
    return seen


def assert_same(got, wanted):
    torch.testing.assert_close(got, wanted, rtol=0, atol=0, equal_nan=True)


def arenas(path):
    return [row["bytes"] for row in ask("memory", path)]


def read(path):
    return deserialize_pte_binary(path.read_bytes())


def edit(path, *passes, name="out.pte"):
    out = path.parent / name
    out.with_suffix(".ptd").unlink(missing_ok=True)
    run("run", path, "--target", "executorch-1.6", *each("-p", passes), "-o", out)
    assert "memory-overlap" not in run("check", out, status=None).stdout
    return out


def check_pipelines(path, is_dynamic):
    sizes = (ROWS, 2, 3, ROWS) if is_dynamic else (ROWS,) * 4
    wanted = observe(path, sizes)
    assert read(edit(path)) == read(path)
    for passes in PIPELINES:
        out = edit(path, *passes)
        assert_same(observe(out, sizes), wanted)
    # A plan that shares all that it can is the hardest for a later edit, and for the reader.
    planned = edit(path, "plan-memory", name="planned.pte")
    assert_same(observe(planned, sizes), wanted)
    assert_same(observe(edit(planned, "remove-noops", "dce", "plan-memory"), sizes), wanted)
    return arenas(planned)


@pytest.mark.parametrize("seed", range(int(FIRST or 0), int(END)))
def test_an_assembled_program_gives_the_same_bits(seed, tmp_path):
    assembler, path = Assembler(seed), tmp_path / "in.pte"
    path.write_bytes(assembler.bytes())
    assert check_pipelines(path, assembler.dynamic) < arenas(path)


@pytest.mark.parametrize("seed", range(int(FIRST or 0) // 10, int(END) // 10))
def test_an_exported_program_gives_the_same_bits(seed, tmp_path):
    torch.manual_seed(seed)
    model = Random(seed).eval().requires_grad_(False)
    inputs = torch.randn(ROWS, WIDTH), torch.randn(ROWS, WIDTH)
    # The exporter loses dynamic sizes in a branch or a loop.
    rows = {0: Dim("rows", min=2, max=ROWS)} if seed % 3 == 2 else None
    exported = torch.export.export(model, inputs, dynamic_shapes=(rows, rows))
    lends = seed % 4 == 1
    planning = MemoryPlanningPass(alloc_graph_input=not lends, alloc_graph_output=not lends)
    partitioner = [XnnpackPartitioner()] if seed % 6 == 5 else None
    path = lower(tmp_path / "in.pte", exported, partitioner, memory_planning_pass=planning)
    if "nothing writes" in run("check", path, status=None).stdout:
        path = edit(path, "plan-memory", name="mended.pte")
    torch.manual_seed(1)
    wanted = model(torch.randn(ROWS, WIDTH) + 1, torch.randn(ROWS, WIDTH))
    torch.testing.assert_close(observe(path)[0], list(wanted), rtol=1e-3, atol=1e-4)
    assert check_pipelines(path, rows is not None) <= arenas(path)


class Counter(nn.Module):
    def __init__(self, scale):
        super().__init__()
        self.scale, self.linear = scale, nn.Linear(WIDTH, WIDTH)
        self.register_buffer("state", torch.zeros(WIDTH))

    def forward(self, x):
        self.state.add_(x.sum(0) * self.scale)
        return (self.linear(x).sin().cos() + self.state).cumsum(1)


@pytest.fixture(scope="module")
def methods(tmp_path_factory):
    """Two methods that share their state, partly delegated, and three constant methods."""
    torch.manual_seed(0)
    example = (torch.randn(ROWS, WIDTH),)
    programs = {
        name: torch.export.export(Counter(scale), example)
        for name, scale in (("forward", 2), ("other", 3))
    }
    constants = {"get_max_seq_len": 16, "get_eos_ids": [1, 2], "get_scale": torch.tensor([0.5])}
    check = EdgeCompileConfig(_check_ir_validity=False)
    edge = to_edge(programs, None, [XnnpackPartitioner()], constants, compile_config=check)
    config = ExecutorchBackendConfig(
        memory_planning_pass=MemoryPlanningPass(share_mutable_buffers=True),
        emit_mutable_buffer_names=True,
        segment_alignment=4096,
    )
    path = tmp_path_factory.mktemp("methods") / "in.pte"
    path.write_bytes(edge.to_executorch(config).buffer)
    return path


def test_shared_state_and_the_alignment_of_segments_stay(methods):
    out = edit(methods, "fold-constant-layouts", "plan-memory alignment=256")
    places = [
        [(r["graph"], r["arena"], r["offset"]) for r in ask("tensors", p) if r["kind"] == "buffer"]
        for p in (methods, out)
    ]
    assert places[0] == places[1] == [("forward", 2, 0), ("other", 2, 0)]
    data = out.read_bytes()
    assert int.from_bytes(data[24:32], "little") % 4096 == 0
    assert all(data.index(blob) % 4096 == 0 for blob in read(out).named_data.buffers)


def test_methods_are_renamed_dropped_and_changed(methods):
    out = edit(
        methods,
        "drop-method name=forward",
        "rename-method from=other to=forward",
        "set-method name=get_max_seq_len value=8",
        "set-method name=get_eos_ids value=3,4,5",
        "set-method name=get_scale value=0.25",
    )
    program = load(out)
    assert program.method_names == {"forward", "get_max_seq_len", "get_eos_ids", "get_scale"}
    assert program.load_method("get_max_seq_len").execute([]) == [8]
    assert program.load_method("get_eos_ids").execute([]) == [3, 4, 5]
    assert program.load_method("get_scale").execute([])[0].item() == 0.25
    assert len(read(out).named_data.buffers) * 2 == len(read(methods).named_data.buffers)
    # State without first contents holds whatever its memory did, but the runtime zeroes that.
    assert_same(observe(out), observe(methods, name="other"))


def test_weights_move_to_a_data_file_and_back(methods):
    out = edit(methods, "move-weights to=ptd")
    assert read(out).named_data is None
    assert_same(observe(out), observe(methods))
    back = edit(out, "move-weights to=pte", name="back.pte")
    assert not back.with_suffix(".ptd").exists()
    assert_same(observe(back), observe(methods))


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.Tanh())
    exported = torch.export.export(model, (torch.randn(ROWS, WIDTH),))
    path = tmp_path_factory.mktemp("chain") / "in.pte"
    return model, lower(path, exported, emit_stacktrace=True)


def result_of(path, op):
    lines = run("print", path).stdout.splitlines()
    return next(line for line in lines if op in line).split(":")[0].strip()


def test_extract_gives_a_part_that_runs(chain):
    model, path = chain
    relu = result_of(path, "aten.relu")
    x = torch.randn(ROWS, WIDTH)
    for option, part in ((f"to={relu}", model[:2]), (f"from={relu}", model[2:])):
        program = load(edit(path, f"extract {option}"))
        torch.testing.assert_close(program.load_method("forward").execute([x]), [part(x)])


def test_a_new_operator_becomes_a_kernel_call_with_its_site_s_trace(chain):
    model, path = chain
    script = """for node in graph:find_nodes{ op = "aten.relu.out" } do
        local clamp = graph:insert_before(node, "aten.clamp.default",
            { self = node.args.self, min = 0.0, max = 0.25 })
        node.result:replace_all_uses_with(clamp.result)
        graph:erase(node)
    end"""
    out = edit(path, lua_pass(path.parent, script))
    x = torch.randn(ROWS, WIDTH)
    program = load(out)
    wanted = model[2:](model[0](x).clamp(0, 0.25))
    torch.testing.assert_close(program.load_method("forward").execute([x]), [wanted])
    traces = [read(p).program.execution_plan[0].chains[0].stacktrace for p in (path, out)]
    assert traces[0] and traces[0] == traces[1]


def test_edits_keep_dynamic_sizes_dynamic(tmp_path):
    path, out = tmp_path / "in.pte", tmp_path / "part.pte"
    path.write_bytes((FIXTURES / "pte" / "dynamic_image.pte").read_bytes())
    steps = ["insert v24 tanh", "set-op v24 sigmoid", "pass extract from=v9 to=v25"]
    run(path, *each("-c", [*steps, f"write {out}"]))
    program, x = load(out), torch.randn(2, 4, 6, 10)
    wanted = nn.functional.max_pool2d(x.sigmoid().tanh(), 2)
    torch.testing.assert_close(program.load_method("forward").execute([x]), [wanted])


def test_a_delegate_s_scratch_and_devices_are_kept_and_planned(tmp_path):
    file = read(FIXTURES / "pte" / "opaque_delegate.pte")
    plan = file.program.execution_plan[0]
    calls = [i.instr_args for i in plan.chains[0].instructions]
    (call,) = (call for call in calls if isinstance(call, schema.DelegateCall))
    call.scratch = [schema.DelegateScratch(schema.AllocationDetails(1, 4096, 0), 100)]
    plan.non_const_buffer_sizes[1] = 8192
    plan.non_const_buffer_device = [schema.NonConstBufferDevice(1, schema.DeviceType.CUDA, 1)]
    path = tmp_path / "in.pte"
    path.write_bytes(bytes(serialize_pte_binary(file)))
    assert read(edit(path)) == read(path)

    new = read(edit(path, "plan-memory")).program.execution_plan[0]
    calls = [i.instr_args for i in new.chains[0].instructions]
    (call,) = (call for call in calls if isinstance(call, schema.DelegateCall))
    (scratch,) = call.scratch
    start = scratch.allocation.memory_offset_low
    assert scratch.size == 100 and start + 100 <= new.non_const_buffer_sizes[1] < 1024
    for tensor in (new.values[index].val for index in call.args):
        low = tensor.allocation_info.memory_offset_low
        assert low + 4 * torch.Size(tensor.sizes).numel() <= start or start + 100 <= low
    assert new.non_const_buffer_device == plan.non_const_buffer_device
