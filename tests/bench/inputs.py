"""The benchmark's models. They are made with the standard library alone."""

import array
import json
import random
import struct
import zipfile

import pt2_archive
import tiny_files
from harness import FIXTURES

MEBIBYTE = 1 << 20
FLOATS = struct.pack("<256f", *range(256)) * (MEBIBYTE // 1024)
BLOCK = FIXTURES / "pt2" / "stackable.core.pt2"
TABLES = ("tensor_values", "sym_int_values", "sym_bool_values")


def renamed(item, names):
    if isinstance(item, list):
        return [renamed(part, names) for part in item]
    if not isinstance(item, dict):
        return item
    references = () if "arg" in item else ("name", "as_name")
    return {
        key: names.get(part, part) if key in references else renamed(part, names)
        for key, part in item.items()
    }


def stack(module, count):
    """Chains copies of a transformer block, which share their weights, up to `count` nodes."""
    graph = module["graph"]
    inputs = [argument["as_tensor"]["name"] for argument in graph["inputs"]]
    first = last = graph["outputs"][0]["as_tensor"]["name"]
    nodes = list(graph["nodes"])
    tables = {table: dict(graph[table]) for table in TABLES}
    local = {name for table in tables.values() for name in table} - set(inputs)
    local |= {node["name"] for node in nodes}
    while len(graph["nodes"]) < count:
        copy = len(graph["nodes"]) // len(nodes)
        names = {name: f"{name}_copy{copy}" for name in local} | {inputs[-1]: last}
        for node in renamed(nodes, names):
            modules = node["metadata"].get("nn_module_stack", "")
            node["metadata"]["nn_module_stack"] = modules.replace(",net", f",net{copy}")
            graph["nodes"].append(node)
        for table, entries in tables.items():
            graph[table] |= {names[name]: meta for name, meta in entries.items() if name in local}
        last = names[first]
    graph["outputs"] = renamed(graph["outputs"], {first: last})
    signature = module["signature"]
    signature["output_specs"] = renamed(signature["output_specs"], {first: last})


def add_parameter(module, config, sizes, strides):
    meta = next(iter(config.values()))["tensor_meta"] | {
        "sizes": [{"as_int": size} for size in sizes],
        "strides": [{"as_int": stride} for stride in strides],
    }
    config["big"] = {"path_name": "big", "is_param": True, "use_pickle": False, "tensor_meta": meta}
    module["graph"]["inputs"].insert(0, {"as_tensor": {"name": "p_big"}})
    module["graph"]["tensor_values"]["p_big"] = meta
    spec = {"parameter": {"arg": {"name": "p_big"}, "parameter_name": "big"}}
    module["signature"]["input_specs"].insert(0, spec)


def transformer(path, nodes, weight=None):
    """A .pt2. `weight` gives the sizes and strides of one more float32 parameter."""
    contents, program = pt2_archive.members(BLOCK), pt2_archive.program(BLOCK)
    config_name = pt2_archive.find(contents, "weights_config.json")
    config = json.loads(contents[config_name])
    stack(program["graph_module"], nodes)
    if weight:
        add_parameter(program["graph_module"], config["config"], *weight)
    contents[pt2_archive.program_name(contents)] = json.dumps(program)
    contents[config_name] = json.dumps(config)
    pt2_archive.write(path, contents)
    if weight:
        (rows, columns), _ = weight
        name = config_name.rsplit("/", 1)[0] + "/big"
        with (
            zipfile.ZipFile(path, "a") as archive,
            archive.open(name, "w", force_zip64=True) as out,
        ):
            for _ in range(rows * columns * 4 // MEBIBYTE):
                out.write(FLOATS)
    return path


def text_graph(path, nodes, call):
    lines = ["dimscope 1", "program model aten", "  input v0: f32[4, 8]{8, 1}"]
    lines += [f"  v{i}: f32[4, 8]{{8, 1}} = {call(i)}" for i in range(1, nodes + 1)]
    path.write_text("\n".join([*lines, f"  output v{nodes}", ""]))
    return path


def chain(path, nodes):
    return text_graph(path, nodes, lambda i: f"aten.sin.default(v{i - 1})")


def fan(path, nodes):
    """One value that every node uses."""
    return text_graph(path, nodes, lambda i: f"aten.add.Tensor(v{i - 1}, v0)")


def varint(number):
    low, rest = number & 127, number >> 7
    return bytes([low | 128]) + varint(rest) if rest else bytes([low])


def field(number, value, more=0):
    """A protobuf field, whose length counts `more` bytes that are still to come."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value) + more) + value


def onnx_chain(path, nodes, mebibytes, external=False):
    """A chain of Relu, and one initializer that is inside the file or beside it."""

    def typed(name):
        shape = field(1, field(1, 4)) + field(1, field(1, 8))
        return field(1, name) + field(2, field(1, field(1, 1) + field(2, shape)))

    graph = field(2, b"chain") + field(11, typed(b"v0")) + field(12, typed(b"v%d" % nodes))
    for i in range(nodes):
        graph += field(1, field(1, b"v%d" % i) + field(2, b"v%d" % (i + 1)) + field(4, b"Relu"))
    size = mebibytes * MEBIBYTE
    inline = 0 if external else size
    data = path.with_suffix(".data") if external else path
    tensor = field(1, size // 4) + field(2, 1) + field(8, b"big")
    if external:
        tensor += field(13, field(1, b"location") + field(2, data.name.encode())) + field(14, 1)
    else:
        tensor += field(9, b"", size)
    graph += field(5, tensor, inline)
    path.write_bytes(field(1, 9) + field(8, field(2, 18)) + field(7, graph, inline))
    with data.open("ab") as out:
        for _ in range(mebibytes):
            out.write(FLOATS)
    return path


def instructions(path, count):
    """A .pte whose kernels read recent tensors of mixed sizes, each with bytes of its own."""
    choice, values, calls, size = random.Random(0), [{0: 2, 1: {0: 1}}], [], 0
    names = [b"aten::relu", b"aten::add", b"aten::bmm"]

    def tensor(width):
        nonlocal size
        values.append(tiny_files.pte_tensor((4, width)))
        values[-1][1][6] = {0: 1, 1: size}
        size += 16 * width
        return len(values) - 1

    unread = [tensor(64)]
    while len(calls) < count:
        a = unread.pop() if len(unread) > choice.randrange(8) else choice.choice(unread)
        kind = choice.randrange(3) if len(unread) < 6 else 2
        b = unread.pop(choice.randrange(len(unread))) if kind == 2 and len(unread) > 1 else a
        out = tensor(values[a][1][2][1] if kind < 2 else choice.choice([8, 24, 64, 200, 256]))
        args = ((a,), (a, a, 0), (a, b))[kind]
        calls.append({0: 1, 1: {0: kind, 1: (*args, out, out)}})
        unread.append(out)
    method = {0: b"forward", 2: values, 3: (1,), 4: tuple(unread), 5: [{2: calls}]}
    method |= {6: [{0: name, 1: b"out"} for name in names], 8: array.array("q", [0, size])}
    path.write_bytes(tiny_files.pte_program(method))
