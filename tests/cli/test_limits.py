"""Past each limit of docs/limits.md, and at each kind of broken structure, a file is refused in
one line, within a cap on memory and time."""

import functools
import io
import json
import random
import resource
import struct
import zipfile

import pt2_archive
import pytest
from harness import FIXTURES, ask, run
from tiny_files import (
    field,
    onnx_graph,
    onnx_model,
    onnx_node,
    onnx_type,
    pte_method,
    pte_program,
    pte_tensor,
    varint,
)

SMALL = FIXTURES / "pt2" / "const_transposed.pt2"
CPU_SECONDS, MEMORY = 10, 256 << 20
GIB = 1 << 30


@functools.cache
def has_address_sanitizer():
    done = run("--version", env={"ASAN_OPTIONS": "help=1"})
    return "AddressSanitizer" in done.stderr


def run_capped(*args, status):
    """The cap is on CPU time, which a loaded machine does not stretch. AddressSanitizer reserves
    terabytes of address space as it starts, so such a build gets no cap on memory."""
    caps = {resource.RLIMIT_CPU: CPU_SECONDS}
    if not has_address_sanitizer():
        caps[resource.RLIMIT_AS] = MEMORY

    def apply():
        for kind, limit in caps.items():
            resource.setrlimit(kind, (limit, limit))

    return run(*args, status=status, preexec_fn=apply)


def assert_refused(path, words):
    done = run_capped("check", path, status=2)
    assert done.stdout == "" and done.stderr.count("\n") == 1 and len(done.stderr) < 500
    assert str(path) in done.stderr and words in done.stderr, done.stderr


def pt2_with(text, compression=zipfile.ZIP_STORED):
    contents = pt2_archive.members(SMALL)
    contents[pt2_archive.program_name(contents)] = text
    return pt2_archive.write(io.BytesIO(), contents, compression).getvalue()


def pt2_changed(change):
    program = pt2_archive.program(SMALL)
    change(program["graph_module"]["graph"])
    return pt2_with(json.dumps(program))


def pt2_sized(*sizes):
    def change(graph):
        strides = [{"as_int": 1}] * len(sizes)
        graph["tensor_values"]["args_0"].update(sizes=list(sizes), strides=strides)

    return pt2_changed(change)


def pt2_nested(graph):
    for _ in range(65):
        body = {"as_graph": {"name": "body", "graph": dict(graph)}}
        call = {"target": "torch.ops.higher_order.wrap", "inputs": [{"name": "", "arg": body}]}
        graph["nodes"] = [call]


def pt2_fed(source):
    def change(graph):
        node = graph["nodes"][0]
        node["inputs"][0]["arg"] = source or graph["nodes"][-1]["outputs"][0]

    return pt2_changed(change)


def pt2_claiming(offset, number, data):
    """Overwrites a field of the program's record in the zip directory."""
    data = bytearray(data)
    record = data.rindex(b"PK\1\2", 0, data.rindex(b"/models/model.json"))
    struct.pack_into("<I", data, record + offset, number)
    return bytes(data)


def onnx_with_nodes(*nodes):
    return onnx_model(onnx_graph(nodes, y="y"))


def onnx_with_weight(dims, more=b""):
    weight = field(1, *dims) + field(2, 1) + field(8, "w") + more
    return onnx_model(onnx_graph(more=field(5, weight)))


def onnx_with_attribute(tensor):
    return onnx_with_nodes(onnx_node("Op", "x", "y", field(5, field(1, "a") + field(5, tensor))))


def onnx_nested_graphs(depth):
    graph = b""
    for _ in range(depth):
        attribute = field(1, "body") + field(6, graph) + field(20, 5)
        graph = field(1, onnx_node("Loop", [], [], field(5, attribute)))
    return onnx_model(graph)


def onnx_nested_types(depth):
    nested = onnx_type(2)
    for _ in range(depth):
        nested = field(4, field(1, nested))
    return onnx_model(onnx_graph(x_type=nested))


def pte_of(*values, **options):
    return pte_program(pte_method([*values, pte_tensor()], **options))


def pte_placed(high_half):
    result = pte_tensor()
    result[1][6] = {0: 1, 2: high_half}
    return pte_program(pte_method([pte_tensor(), result]) | {8: (0, 0, 0, 0)})


def text(*lines):
    return "\n".join(["dimscope 1", *lines, "output"]).encode()


DEEP = 100_000
CASES = {
    "pt2 rank": (lambda: pt2_sized(*[{"as_int": 1}] * 17), "limit of 16"),
    "pt2 elements": (lambda: pt2_sized(*[{"as_int": 2**32}] * 2), "limit of 2^63"),
    "pt2 graphs": (lambda: pt2_changed(pt2_nested), "limit of 64"),
    "pt2 JSON": (lambda: pt2_with('{"a": ' + "[" * DEEP + "]" * DEEP + "}"), "limit of 512"),
    "pt2 ratio": (lambda: pt2_with(b" " * (33 << 20), zipfile.ZIP_DEFLATED), "400 times"),
    "pt2 size": (
        lambda: pt2_claiming(24, 3 * GIB, pt2_with(random_bytes(4 << 20), zipfile.ZIP_DEFLATED)),
        "limit of 2 GiB",
    ),
    "pt2 length": (lambda: pt2_claiming(20, GIB, pt2_with("{}")), "more bytes than the file"),
    "pt2 offset": (lambda: pt2_claiming(42, GIB, pt2_with("{}")), "model.json"),
    "pt2 cycle": (lambda: pt2_fed(None), "before it is defined"),
    "pt2 undefined": (lambda: pt2_fed({"as_tensor": {"name": "nowhere"}}), "nowhere"),
    "onnx rank": (lambda: onnx_with_weight([1] * 17), "limit of 16"),
    "onnx elements": (lambda: onnx_with_weight([2**32] * 2), "overflows"),
    "onnx elements of no dtype": (lambda: onnx_with_weight([32, 2**62], field(2, 0)), "2^63"),
    "onnx elements of none": (lambda: onnx_with_weight([0, 2**62, 4]), "2^63"),
    "onnx attribute": (lambda: onnx_with_attribute(field(1, 32, 2**62)), "2^63"),
    "onnx negative": (lambda: onnx_with_weight([-1]), "negative"),
    "onnx graphs": (lambda: onnx_nested_graphs(3000), "limit of 64"),
    "onnx types": (lambda: onnx_nested_types(3000), "limit of 64"),
    "onnx name": (lambda: onnx_model(onnx_graph(x="x" * (2**20 + 1))), "limit of 1 MiB"),
    "onnx functions": (
        lambda: onnx_model(onnx_graph(), field(25, *[field(1, f"f{i}") for i in range(10_001)])),
        "limit of 10000",
    ),
    "onnx length": (lambda: field(1, 8) + b"\x3a" + varint(2**63) + bytes(64), "cut off"),
    "onnx cycle": (
        lambda: onnx_with_nodes(onnx_node("Neg", "y", "a"), onnx_node("Neg", "a", "y")),
        "depends on that very node",
    ),
    "onnx duplicate": (lambda: onnx_with_nodes(*[onnx_node("Neg", "x", "y")] * 2), "'y'"),
    "onnx undefined": (lambda: onnx_with_nodes(onnx_node("Neg", "z", "y")), "'z'"),
    "pte rank": (lambda: pte_of(pte_tensor((1,) * 17)), "17 dims"),
    "pte elements": (lambda: pte_of(pte_tensor((2**31 - 1,) * 3)), "limit of 2^63"),
    "pte place": (lambda: pte_placed(2**31), "in its arena past the limit of 2^63"),
    "pte negative": (lambda: pte_of(pte_tensor((-1,))), "negative"),
    "pte undefined": (lambda: pte_of(pte_tensor(), args=(0, 7, 7)), "value 7"),
    "pte offset": (lambda: struct.pack("<I", GIB) + pte_of(pte_tensor())[4:], "outside the file"),
    "pte segment": (
        lambda: pte_program(more={4: [{0: 2**64 - 1, 1: 2}], 7: [{0: b"w", 1: 0}]}),
        "ends after the file",
    ),
    "pte cycle": (
        lambda: pte_of(pte_tensor(), {0: 10, 1: {0: (1,)}}, args=(1, 2, 2)),
        "cannot stand there",
    ),
    "pte duplicate": (lambda: pte_program(*[pte_method([pte_tensor()] * 2)] * 2), "two graphs"),
    "pte unfolding": (
        lambda: pte_program(*[pte_method([pte_tensor()] * 2, args=(0,) * 20_000)] * 100),
        "far more than a file of its size",
    ),
    "text rank": (lambda: text(f"input x: f32{[1] * 17}"), "at most 16"),
    "text elements": (lambda: text(f"input x: f32{[2**32] * 2}"), "limit of 2^63"),
    "text values": (lambda: text("constant c: f32[65537] = 0"), "at most 65536"),
    "text repeats": (
        lambda: text(*[f"constant c{i}: f64[65536] = 1" for i in range(3000)]),
        "limit of 64 MiB",
    ),
    "text duplicate": (lambda: text("program a aten", "output", "program a aten"), "two graphs"),
    "text graphs": (lambda: text(*["f.g(graph(b))\ngraph b {"] * DEEP), "deeper than 64"),
    "text brackets": (lambda: text("f.g(" + "[" * DEEP), "deeper than 32"),
    "text types": (lambda: text("input x: " + "sequence<" * DEEP), "deeper than 32"),
    "text parentheses": (lambda: text(f"input x: f32[{'(' * DEEP}s{')' * DEEP}]"), "a size"),
    "text expression": (lambda: text("input x: f32[(a + b + c + d)**30]"), "a size"),
    "text cycle": (lambda: text("a = f.g(b)", "b = f.g(a)"), "no value named 'b'"),
}


def random_bytes(count):
    return random.Random(0).randbytes(count)


@pytest.mark.parametrize("case", CASES)
def test_a_file_is_refused(tmp_path, case):
    make, words = CASES[case]
    path = tmp_path / "model"
    path.write_bytes(make())
    assert_refused(path, words)


def test_a_text_graph_has_at_most_a_gibibyte(tmp_path):
    with open(tmp_path / "model.dsg", "wb") as file:
        file.write(text(*["# more"] * 1000))
        file.truncate(GIB + 1)
    assert_refused(tmp_path / "model.dsg", "at most 1 GiB")


def test_the_builders_make_sound_files(tmp_path):
    for data in pte_of(pte_tensor((1,) * 16)), onnx_with_weight([1] * 16, field(9, bytes(4))):
        (tmp_path / "model").write_bytes(data)
        assert [1] * 16 in [row["shape"] for row in ask("tensors", tmp_path / "model")]


@pytest.mark.parametrize(
    "size",
    ["(" * DEEP + "s" + ")" * DEEP, "(a + b + c + d)**30", "9**9**9"],
    ids=["deep", "wide", "high"],
)
def test_a_size_too_large_to_follow_is_unknown(tmp_path, size):
    path = tmp_path / "model.pt2"
    path.write_bytes(pt2_sized({"as_expr": {"expr_str": size, "hint": None}}))
    rows = json.loads(run_capped("tensors", path, "--json", status=0).stdout)
    assert [row["shape"] for row in rows if row["name"] == "args_0"] == [[None]]


def test_small_files_do_not_unfold_in_inference(tmp_path):
    numbers = field(5, field(1, "value_ints") + field(8, bytes(8 << 20)) + field(20, 7))
    pieces = [f"[a{i}] = aten.unbind.int(x)" for i in range(300)]
    for data in (
        onnx_with_nodes(onnx_node("Constant", [], "y", numbers)),
        text("input x: f32[262144]", *pieces),
    ):
        (tmp_path / "model").write_bytes(data)
        assert " = " in run_capped("print", tmp_path / "model", status=0).stdout
