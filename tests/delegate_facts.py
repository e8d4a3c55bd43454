"""Holds dimscope's JSON against what a file's maker reports of its delegates, quantization and
bytes. Each function takes the part of a report that has its name."""

import math

import pytest
from harness import ask

SCHEMES = {
    "PerTensorQuant": "tensor",
    "PerChannelQuant": "channel",
    "PerChannelGroupQuant": "group",
    "PerTokenDynamicQuant": "dynamic",
}
DTYPES = {"fp32": "float32", "fp16": "float16"}
PREFIXES = {"XnnpackBackend": "xnnpack.", "TOSABackend": "tosa.", "VulkanBackend": ""}


class Opened:
    def __init__(self, path):
        self.path, self.info = path, ask("info", path)
        self.graphs = {graph["name"]: graph for graph in self.info["graphs"]}
        self.rows = {(row["graph"], row["name"]): row for row in ask("tensors", path)}
        self.calls = [call for graph in self.info["graphs"] for call in graph.get("delegates", [])]
        self.first = self.info["graphs"][0]

    def bytes_of(self, *kinds):
        return sum(self.info["files"][0]["bytes"][kind] for kind in kinds)


def dtype_of(datatype):
    name = datatype.lower().removeprefix("xnn_datatype_")
    for prefix in ("qc", "qd", "qb", "qp", "q"):
        name = name.removeprefix(prefix)
    return DTYPES.get(name, name)


def check_tensor(row, fact):
    assert (row["shape"], row["dtype"]) == (fact["shape"], dtype_of(fact["datatype"]))
    if "storage_type" in fact:
        storage, packing = fact["storage_type"].lower(), fact["memory_layout"].lower()
        assert row.get("storage", "default_storage") == storage
        assert packing.endswith(row.get("packing", "default_layout"))
    if "scheme" not in fact:
        assert "quant" not in row or not fact["datatype"].startswith("xnn")
        return
    quant = row["quant"]
    assert quant["scheme"] == SCHEMES[fact["scheme"]]
    assert fact["datatype"].endswith(f"int{quant['bits']}")
    assert (quant["axis"], quant["group"]) == (fact.get("channel_dim"), fact.get("group_size"))
    assert quant["zero_point"] == fact.get("zero_point")
    if quant["scheme"] == "tensor":
        assert quant["scale"] == pytest.approx(fact["scale"], abs=1e-6)  # flatc prints 6 places


def check_body(opened, name, prefix, fact):
    ops = {op.removeprefix("XNN"): n for op, n in fact["ops"].items() if not op.startswith("CONST")}
    assert opened.graphs[name]["ops"] == {prefix + op: n for op, n in ops.items()}
    for tensor, expected in fact.get("tensors", {}).items():
        check_tensor(opened.rows[name, tensor], expected)


def delegates(opened, facts):
    assert [call["backend"] for call in opened.calls] == [fact["backend"] for fact in facts]
    for call, fact in zip(opened.calls, facts, strict=True):
        if "ops" in fact:
            check_body(opened, call["body"], PREFIXES[call["backend"]], fact)
        else:
            assert fact.items() <= call.items()
            assert opened.info["weight_bytes"] >= fact["weight_bytes"]


def kernels_of(graph):
    return {op: n for op, n in graph["ops"].items() if not op.startswith("delegate.")}


def cpu_ops(opened, facts):
    """The report has the Edge program's operators, whose overloads lowering changes."""
    for name in {op.rsplit(".", 1)[0] for op in facts}:
        counts = [
            sum(n for op, n in ops.items() if op.startswith(name + "."))
            for ops in (facts, kernels_of(opened.first))
        ]
        assert counts[0] == counts[1], name


def methods(opened, facts):
    for name, method in facts.items():
        graph = opened.graphs[name]
        if "returns" in method:
            assert graph["outputs"] == [str(number).lower() for number in method["returns"]]
            continue
        kernels = {op + "default" * op.endswith("."): n for op, n in method["kernels"].items()}
        assert kernels.items() <= kernels_of(graph).items()
        assert len(graph["delegates"]) == len(method["delegates"])
        for body, fact in method["delegates"].items():
            check_body(opened, f"{name}/{body}", "xnnpack.", fact)


def delegation(opened, facts):
    for name, method in facts.items():
        assert len(opened.graphs.get(name, opened.first)["delegates"]) == method["partitions"]


def file_bytes(opened, facts):
    assert opened.info["files"][0]["size"] == facts["file"]
    assert opened.bytes_of("delegates") == facts["delegate_graphs"]
    stored = facts["named_data"] + facts["constants"]
    held = opened.bytes_of("weights", "scales", "dead")
    assert held <= stored <= held + opened.bytes_of("padding")


def entry_bytes(opened, facts):
    assert {name: row["bytes"] for (_, name), row in opened.rows.items()} == facts


def cases(opened, facts):
    shapes = [
        (name, case["input"]["shape"], case["expected"]["shape"])
        for name, listed in facts.items()
        for case in listed
    ]
    assert shapes == [
        (case["graph"], case["inputs"][0]["shape"], case["outputs"][0]["shape"])
        for case in opened.info["test_cases"]
    ]


def quantization(opened, facts):
    for node, fact in facts.items():
        if "choose_qparams" in fact["op"]:
            continue
        name = node if ".quantize_" in fact["op"] else fact.get("input") or fact["weight"]
        quant = opened.rows[opened.first["name"], name]["quant"]
        low, high = (fact.get(k, fact.get("weight_" + k)) for k in ("quant_min", "quant_max"))
        assert quant["bits"] == math.ceil(math.log2(high - low + 1))
        scale = fact.get("scale")
        if isinstance(scale, float):
            assert (quant["scale"], quant["zero_point"]) == (scale, fact["zero_point"])
        elif isinstance(scale, str):
            assert quant["scheme"] == "dynamic"
        elif "block_size" in fact:
            assert (quant["scheme"], quant["group"]) == ("group", math.prod(fact["block_size"]))
        else:
            assert (quant["scheme"], quant["axis"]) == ("channel", fact.get("axis", 0))


def unused_weight_bytes(opened, fact):
    assert opened.bytes_of("dead") == fact


CHECKS = {
    check.__name__.removeprefix("file_"): check
    for check in (delegates, cpu_ops, methods, delegation, file_bytes, entry_bytes, cases)
    + (quantization, unused_weight_bytes)
}


def check(path, report):
    """Returns the parts of the report that were checked."""
    opened, checked = Opened(path), report.keys() & CHECKS.keys()
    for file in opened.info["files"]:
        assert sum(file["bytes"].values()) == file["size"]
    assert opened.info["weight_bytes"] <= sum(file["size"] for file in opened.info["files"])
    for part in checked:
        CHECKS[part](opened, report[part])
    return checked
