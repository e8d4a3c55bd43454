"""Writes small ONNX and .pte files field by field, so that any field can be wrong."""

import array
import collections
import struct


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, *values):
    """One protobuf field for each value: an integer, a text or the bytes of a message."""
    out = b""
    for value in values:
        if isinstance(value, int):
            out += varint(number << 3) + varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            out += varint(number << 3 | 2) + varint(len(data)) + data
    return out


def onnx_type(*dims):
    shape = field(1, *[field(1 if isinstance(dim, int) else 2, dim) for dim in dims])
    return field(1, field(1, 1) + field(2, shape))


def onnx_node(op, inputs, outputs, more=b""):
    return field(1, *inputs) + field(2, *outputs) + field(4, op) + more


def onnx_graph(nodes=(), x="x", y="x", x_type=None, more=b""):
    return (
        field(1, *nodes)
        + field(11, field(1, x) + field(2, x_type or onnx_type(2)))
        + field(12, field(1, y))
        + more
    )


def onnx_model(graph, more=b""):
    return field(1, 8) + field(7, graph) + field(8, field(2, 18)) + more


def flatbuffer(root, magic):
    """A dict is a table by field number, a list a vector of tables, and a tuple a vector of
    32-bit integers, or an array of its own. An object that occurs twice is written once."""
    out, places, links = bytearray(bytes(4) + magic), {}, collections.deque([(0, root)])
    while links:
        at, item = links.popleft()
        if id(item) not in places or places[id(item)] < at:
            places[id(item)] = _append(out, item, links)
        struct.pack_into("<I", out, at, places[id(item)] - at)
    return bytes(out)


def _append(out, item, links):
    out += bytes(-len(out) % 4)
    if isinstance(item, dict):
        slots = [4 + 8 * list(item).index(n) if n in item else 0 for n in range(12)]
        out += struct.pack("<14H", 28, 4 + 8 * len(item), *slots)
    start = len(out)
    out += struct.pack("<I", 28 if isinstance(item, dict) else len(item))
    if isinstance(item, bytes):
        out += item + b"\0"
    elif isinstance(item, array.array):
        out += item.tobytes()
    elif isinstance(item, tuple):
        out += struct.pack(f"<{len(item)}i", *item)
    else:
        for part in item.values() if isinstance(item, dict) else item:
            if not isinstance(part, int):
                links.append((len(out), part))
            number = part if isinstance(part, int) else 0
            out += struct.pack("<Q" if isinstance(item, dict) else "<I", number)
    return start


def pte_tensor(sizes=(2,)):
    """A float32 value."""
    return {0: 5, 1: {0: 6, 2: sizes, 3: bytes(range(len(sizes)))}}


def pte_method(values, args=(0, 1, 1), name=b"forward", op=b"aten::relu"):
    """One kernel call, from the first value to the last."""
    call = {0: 1, 1: {0: 0, 1: args}}
    outputs = (len(values) - 1,)
    return {0: name, 2: values, 3: (0,), 4: outputs, 5: [{2: [call]}], 6: [{0: op, 1: b"out"}]}


def pte_program(*methods, more=None):
    return flatbuffer({1: list(methods)} | (more or {}), b"ET12")
