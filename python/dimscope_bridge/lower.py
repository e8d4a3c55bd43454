"""Lowers a .pt2 with ExecuTorch, and traces each operator back to the node that it came from."""

import importlib
import operator
import re
import traceback
from collections.abc import Iterator
from importlib import metadata
from typing import Any

import torch
from executorch import exir

from .protocol import Json, brief, progress, require
from .pytorch import load_programs, register_operators

# A node of the .pt2, as PROGRAM/NODE, with the names of any bodies in between.
Origin = str
KEY = "dimscope_origin"


def nodes_of(module: Any) -> Iterator[Any]:
    """In execution order, with those of control flow."""
    for node in module.graph.nodes:
        child = getattr(module, node.target, None) if node.op == "get_attr" else None
        if isinstance(child, torch.fx.GraphModule):
            yield from nodes_of(child)
        yield node


def mark_origins(module: Any, path: str) -> None:
    """Decompositions and passes hand a node's "custom" metadata on to what they make of it."""
    for node in module.graph.nodes:
        if node.op == "call_function":
            # Older files name only a node's results.
            named = next((user for user in node.users if user.target is operator.getitem), node)
            node.meta["custom"] = {**node.meta.get("custom", {}), KEY: f"{path}/{named.name}"}
    for name, child in module.named_children():
        if isinstance(child, torch.fx.GraphModule):
            mark_origins(child, f"{path}/{name}")


def origin_of(node: Any) -> Origin | None:
    origin: Origin | None = node.meta.get("custom", {}).get(KEY)
    return origin


def overhear(owner: Any, method: str, reasons: dict[Origin, str]) -> None:
    """Partitioners only log their reasons, each through a method that takes (node, reason)."""
    original = getattr(owner, method)

    def listener(self: Any, node: Any, reason: str) -> Any:
        if origin := origin_of(node):
            reasons.setdefault(origin, " ".join(str(reason).split()))
        return original(self, node, reason)

    setattr(owner, method, listener)


def backend_options(request: Json, reasons: dict[Origin, str]) -> Json:
    """The arguments of to_edge_transform_and_lower."""
    backend = request["backend"] or ""
    package = "executorch[ethos-u]" if backend.startswith(("tosa", "ethos")) else "executorch"

    def load(module: str) -> Any:
        return require(f"executorch.backends.{module}", package)

    utils = importlib.import_module("executorch.exir.backend.utils")
    overhear(utils.WhyNoPartition, "__call__", reasons)
    overhear(utils.WhyNoPartitionReporter, "report_reject", reasons)
    options: Json = {"compile_config": exir.EdgeCompileConfig(_check_ir_validity=False)}
    if backend == "xnnpack":
        options["partitioner"] = [
            load("xnnpack.partition.xnnpack_partitioner").XnnpackPartitioner()
        ]
    elif backend == "vulkan":
        vulkan = load("vulkan.partitioner.vulkan_partitioner")
        overhear(vulkan.VulkanSupportedOperators, "log_skip", reasons)
        options["partitioner"] = [vulkan.VulkanPartitioner()]
    elif backend == "tosa":
        profile = "INT" if "quantized_decomposed" in request["namespaces"] else "FP"
        spec = load("arm.tosa.compile_spec").TosaCompileSpec(f"TOSA-1.0+{profile}")
        options["partitioner"] = [load("arm.tosa.partitioner").TOSAPartitioner(spec)]
    elif backend.startswith("ethos"):
        require("ethosu.vela", package)
        arm = load("arm.ethosu")
        spec = arm.EthosUCompileSpec(backend + ("-128" if backend == "ethos-u55" else "-256"))
        options["partitioner"] = [arm.EthosUPartitioner(spec)]
    elif backend == "cortex-m":
        options["compile_config"] = load(
            "cortex_m.edge_compile_config"
        ).cortex_m_edge_compile_config()
        options["transform_passes"] = load(
            "cortex_m.passes.cortex_m_pass_manager"
        ).CortexMPassManager()
    return options


def operator_name(node: Any) -> str:
    return str(getattr(node.target, "_op", node.target))


def placements(edge: Any, methods: list[str]) -> tuple[int, list[Json]]:
    """The number of partitions, and where each operator went; partitions count from 1."""
    count, placed = 0, []
    for method in methods:
        for node in nodes_of(edge.exported_program(method).graph_module):
            inside, partition = [node], None
            if node.target is torch.ops.higher_order.executorch_call_delegate:
                partition = count = count + 1
                lowered = getattr(node.graph.owning_module, node.args[0].target)
                inside = list(nodes_of(lowered.original_module.graph_module))
            for each in inside:
                if each.op == "call_function" and each.target is not operator.getitem:
                    placed.append(
                        {
                            "origin": origin_of(each),
                            "op": operator_name(each),
                            "partition": partition,
                        }
                    )
    return count, placed


def culprit(error: BaseException, placed: list[Json]) -> Origin | None:
    """The node that the failing code had at hand, or else one of an operator that it names."""
    causes = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)
    frames = [frame for each in causes for frame, _ in traceback.walk_tb(each.__traceback__)]
    text = " ".join(map(str, causes)).replace("::", ".")
    named = [
        each["origin"]
        for each in placed
        if each["origin"] and re.search(re.escape(each["op"].rpartition(".")[0]) + r"\b", text)
    ]
    if named:
        origin: Origin = named[0]
        return origin
    for frame in reversed(frames):
        for name in "node", "n":
            value = frame.f_locals.get(name)
            if isinstance(value, torch.fx.Node) and origin_of(value):
                return origin_of(value)
    return None


def answer(request: Json) -> Json:
    reasons: dict[Origin, str] = {}
    options = backend_options(request, reasons)
    register_operators(request)
    progress("Loading the program", 0, 4)
    programs = load_programs(request["file"])
    for name, program in programs.items():
        mark_origins(program.graph_module, name)
    methods = {"forward" if len(programs) == 1 else name: p for name, p in programs.items()}
    result: Json = {"version": metadata.version("executorch"), "partitions": 0, "placed": []}
    try:
        progress("Partitioning and compiling", 1, 4)
        edge = exir.to_edge_transform_and_lower(methods, **options)
        result["partitions"], result["placed"] = placements(edge, list(methods))
        progress("Planning memory", 3, 4)
        with open("lowered.pte", "wb") as file:
            edge.to_executorch().write_to_file(file)
    except Exception as error:
        root: BaseException = error
        while root.__cause__:
            root = root.__cause__
        result["failure"] = f"{type(root).__name__}: {brief(root)}"
        result["culprit"] = culprit(error, result["placed"])
    for each in result["placed"]:
        each["reason"] = reasons.get(each["origin"])
        # Cortex-M has kernels of its own in place of a delegate.
        taken = each["partition"] or each["op"].startswith("cortex_m.")
        each["fell_back"] = bool(request["backend"] and not taken)
    return result
