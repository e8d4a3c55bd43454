"""A weight's values, to and from .npy. tests/interop has NumPy itself read and write them."""

import ast
import struct

import pytest
from harness import FIXTURES, ask, run

MODEL = FIXTURES / "pt2" / "const_transposed.pt2"  # c_k is f32[16, 2], stored by columns


def write_npy(path, code, shape, values, fortran=False):
    header = repr({"descr": code, "fortran_order": fortran, "shape": shape}).encode()
    data = struct.pack(f"<{len(values)}{'d' if code[1:] == 'f8' else 'f'}", *values)
    path.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data)
    return path


def exported(model, folder, *before):
    commands = [word for line in [*before, "save-values! c_k out.npy"] for word in ("-c", line)]
    run(model, *commands, cwd=folder)
    data = (folder / "out.npy").read_bytes()
    start = 10 + struct.unpack("<H", data[8:10])[0]
    header = ast.literal_eval(data[10:start].decode().strip())
    assert header == {"descr": "<f4", "fortran_order": False, "shape": (16, 2)}
    return list(struct.unpack("<32f", data[start:]))


@pytest.mark.parametrize("fortran", [False, True])
def test_values_go_by_logical_index_and_the_layout_stays(tmp_path, fortran):
    stored = [*range(0, 32, 2), *range(1, 32, 2)] if fortran else range(32)
    write_npy(tmp_path / "in.npy", "<f8", (16, 2), stored, fortran)
    run(MODEL, "-c", "load-values c_k in.npy", "-c", "write new.pt2", cwd=tmp_path)
    assert exported(tmp_path / "new.pt2", tmp_path) == list(range(32))
    assert ask("tensors", tmp_path / "new.pt2")[0]["strides"] == [1, 16]


def test_it_is_undone(tmp_path):
    write_npy(tmp_path / "in.npy", "<f4", (16, 2), range(32))
    original = exported(MODEL, tmp_path)
    assert original[:2] == pytest.approx([-1.1258398, -1.3526537])
    assert exported(MODEL, tmp_path, "load-values add in.npy") == list(range(32))
    assert exported(MODEL, tmp_path, "load-values c_k in.npy", "undo") == original


@pytest.mark.parametrize(
    ("code", "shape", "count", "complaint"),
    [
        ("<f4", (2, 16), 32, "its shape is [2, 16], and the weight's is [16, 2]"),
        ("<f4", (16, 2), 31, "it is cut short"),
        ("|O", (16, 2), 32, "its type, '|O', is no"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(tmp_path, code, shape, count, complaint):
    write_npy(tmp_path / "in.npy", code, shape, range(count))
    done = run(MODEL, "-c", "load-values c_k in.npy", cwd=tmp_path, status=2)
    assert f"in.npy: {complaint}" in done.stderr
