"""What the makers' own readers find in a .pte's delegates: ExecuTorch's for the program, and flatc
with each back end's schema for its graph. delegate_facts.py holds dimscope to it."""

import collections
import json
import pathlib
import struct
import tempfile

import executorch.exir
from executorch.exir import schema
from executorch.exir._serialize._flatbuffer import _flatc_decompile
from executorch.exir._serialize._program import deserialize_pte_binary

BACKENDS = pathlib.Path(executorch.exir.__file__).parent.parent / "backends"


def decode(schema_file, data):
    with tempfile.TemporaryDirectory() as folder:
        binary = pathlib.Path(folder, "graph.bin")
        binary.write_bytes(data)
        _flatc_decompile(folder, str(BACKENDS / schema_file), str(binary), ["--raw-binary"])
        text = binary.with_suffix(".json").read_text()
    return json.loads(text.replace(" inf", " Infinity").replace("-inf", "-Infinity"))


def after_header(data):
    start, size = struct.unpack_from("<II", data, 10)
    return data[start : start + size]


def xnnpack(data):
    graph = decode("xnnpack/serialization/schema.fbs", after_header(data))
    tensors = {}
    for value in (entry["xvalue_union"] for entry in graph["xvalues"]):
        tensor = value.get("tensor_value", value)
        row = {"shape": tensor["dims"], "datatype": tensor["datatype"]}
        if "quant_params" in value:
            row |= value["quant_params"] | {"scheme": value["quant_params_type"]}
        tensors[f"t{tensor['id_out']}"] = row
    ops = collections.Counter(node["xnode_union_type"] for node in graph["xnodes"])
    return {"ops": ops, "tensors": tensors}


def tosa(data):
    graph = decode("arm/tosa/schemas/tosa_1.1.fbs", data)
    block = graph["regions"][0]["blocks"][0]
    used = {name for op in block["operators"] for name in op["inputs"] + op["outputs"]}
    tensors = {
        tensor["name"]: {"shape": tensor.get("shape", []), "datatype": tensor["type"]}
        for tensor in block["tensors"]
        if tensor["name"] in used
    }
    return {"ops": collections.Counter(op["op"] for op in block["operators"]), "tensors": tensors}


def vulkan(data):
    graph = decode("vulkan/serialization/schema.fbs", after_header(data))
    used = {index for call in graph["chain"] for index in call["args"]}
    tensors = {
        f"t{index}": entry["value"] | {"shape": entry["value"]["dims"]}
        for index, entry in enumerate(graph["values"])
        if entry["value_type"] == "VkTensor" and index in used
    }
    return {"ops": collections.Counter(call["name"] for call in graph["chain"]), "tensors": tensors}


def vela(data):
    """Vela's stream has a writer in Python and no reader: this undoes that writer's own header."""
    from executorch.backends.arm.arm_vela import _BLOCK_ALIGNMENT, _BLOCK_HEADER

    blocks, at = {}, 0
    while at < len(data):
        name, length, *_ = _BLOCK_HEADER.unpack_from(data, at)
        at += _BLOCK_HEADER.size
        blocks[name.rstrip(b"\0").decode()] = data[at : at + length]
        at += length + -length % _BLOCK_ALIGNMENT
    return {
        "scratch_bytes": int.from_bytes(blocks["scratch_size"], "little"),
        "weight_bytes": len(blocks["weight_data"]),
        "command_bytes": len(blocks["cmd_data"]),
    }


READERS = {
    "XnnpackBackend": xnnpack,
    "TOSABackend": tosa,
    "VulkanBackend": vulkan,
    "EthosUBackend": vela,
}


def report(path):
    program = deserialize_pte_binary(path.read_bytes()).program
    found = []
    for plan in program.execution_plan:
        for call in (step.instr_args for chain in plan.chains for step in chain.instructions):
            if isinstance(call, schema.DelegateCall):
                delegate = plan.delegates[call.delegate_index]
                data = program.backend_delegate_data[delegate.processed.index].data
                found.append({"backend": delegate.id} | READERS[delegate.id](data))
    return {"delegates": found}
