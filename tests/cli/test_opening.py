"""Files that are no models, and .pt2 files that are unusual or damaged."""

import gzip
import json
import random
import struct
import subprocess
import sys
import zipfile

import pt2_archive
import pytest
from harness import DIMSCOPE, FIXTURES, ROOT, ask, models, run

PT2 = FIXTURES / "pt2"
SMALL = PT2 / "const_transposed.pt2"


def assert_refused(path, *words):
    done = run("info", path, status=2)
    assert done.stdout == ""
    assert done.stderr.count("\n") == 1 and done.stderr.count(str(path)) == 1, done.stderr
    for word in words:
        assert word in done.stderr


def test_every_file_matches_what_pytorch_reports():
    check = [sys.executable, ROOT / "tests" / "match_expected.py", DIMSCOPE, *models("pt2/*.pt2")]
    done = subprocess.run(check, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


FOREIGN = {
    "empty": b"",
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n",
    "safetensors": struct.pack("<Q", 8 * 256 + 8) + b'{"w":{"dtype":"F32"}}' + bytes(64),
    "GGUF": b"GGUF\3\0\0\0" + bytes(32),
    "gunzip": gzip.compress(SMALL.read_bytes()),
    "ETDump": b"\x40\0\0\0\x10\0\0\0ED00" + bytes(64),
    "torch.save": b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19.",
    "web page": b"<!DOCTYPE html><html></html>",
    "cut off": SMALL.read_bytes()[:3000],
    "not a model": b"\xff\xfe\xfd just some bytes",
}


@pytest.mark.parametrize("word", FOREIGN)
def test_a_foreign_file_is_named(tmp_path, word):
    path = tmp_path / "model.pt2"
    path.write_bytes(FOREIGN[word])
    assert_refused(path, word)


@pytest.mark.parametrize(
    "names, word",
    [
        (["m/data.pkl", "m/version"], "torch.save checkpoint"),
        (["m/data.pkl", "m/constants.pkl"], "TorchScript"),
        (["m/archive_format", "m/data/aotinductor/model/model.so"], "AOTInductor"),
        (["ETRECORD_V0", "edge_dialect_exported_program"], "ETRecord"),
        (["model.pt2"], "unzip it"),
        ([], "without an exported program"),
    ],
)
def test_a_foreign_archive_is_named(tmp_path, names, word):
    assert_refused(pt2_archive.write(tmp_path / "a.pt2", dict.fromkeys(names, b"x")), word)


def test_a_missing_file_and_a_folder(tmp_path):
    assert_refused(tmp_path / "absent.pt2", "no such file")
    assert_refused(tmp_path, "folder")


def test_the_format_is_told_by_content(tmp_path):
    path = tmp_path / "model.dsg"
    path.write_bytes(SMALL.read_bytes())
    run("run", path, "-o", path)
    assert ask("info", path)["format"] == "pt2"


@pytest.mark.parametrize("name", ["const_mixed", "control_flow", "cnn.torch2.5"])
def test_a_file_that_was_unpacked_reformatted_and_zipped_is_the_same(tmp_path, name):
    source = PT2 / f"{name}.pt2"
    contents = {"top/": b""} if "2.5" in name else {}
    for member, data in pt2_archive.members(source).items():
        if member.endswith(".json"):
            data = json.dumps(json.loads(data), indent=1, sort_keys=True).replace("\n", "\r\n")
        contents[("top/" if "2.5" in name else "") + member] = data
    path = pt2_archive.write(tmp_path / "MODEL.PT2", contents, zipfile.ZIP_DEFLATED)
    assert run("print", path).stdout == run("print", source).stdout


def graph(program):
    return program["graph_module"]["graph"]


def first_meta(program):
    return next(iter(graph(program)["tensor_values"].values()))


def set_sizes(sizes):
    extents = [{"as_int": size} for size in sizes]
    return lambda p: first_meta(p).update(sizes=extents, strides=[{"as_int": 1}] * len(sizes))


def nest(program):
    for _ in range(70):
        body = {"as_graph": {"name": "body", "graph": graph(program)}}
        call = {"target": "torch.ops.higher_order.wrap", "inputs": [{"name": "", "arg": body}]}
        program["graph_module"]["graph"] = graph(program) | {"nodes": [call]}


def feed_itself(program):
    node = graph(program)["nodes"][0]
    node["inputs"][0]["arg"] = node["outputs"][0]


DAMAGE = {
    "defined twice": lambda p: graph(p)["nodes"].append(graph(p)["nodes"][0]),
    "before it is defined": feed_itself,
    "limit of 16": set_sizes([1] * 17),
    "limit of 2^63": set_sizes([2**40, 2**40]),
    "negative": set_sizes([-1]),
    "64-bit": set_sizes([2**70]),
    "strides": lambda p: first_meta(p)["strides"].pop(),
    "limit of 64": nest,
    "fewer inputs": lambda p: p["graph_module"]["signature"]["input_specs"].pop(),
    "a list was expected": lambda p: graph(p).update(nodes=3),
    "is empty": lambda p: p["range_constraints"].update(s0={"min_val": 5, "max_val": 2}),
}


@pytest.mark.parametrize("word", DAMAGE)
def test_a_damaged_program_is_refused(tmp_path, word):
    assert_refused(pt2_archive.altered(SMALL, tmp_path / "bad.pt2", DAMAGE[word]), word)


def test_a_member_that_unpacks_without_end_is_refused(tmp_path):
    contents = pt2_archive.members(SMALL)
    contents[pt2_archive.program_name(contents)] = b" " * (40 << 20)
    path = pt2_archive.write(tmp_path / "bomb.pt2", contents, zipfile.ZIP_DEFLATED)
    assert_refused(path, "limit of 400 times")


def test_changed_bytes_in_the_program_never_crash(tmp_path):
    rng = random.Random(1)
    contents = pt2_archive.members(PT2 / "empty_sometimes.pt2")
    name = pt2_archive.program_name(contents)
    statuses = set()
    for _ in range(40):
        text = bytearray(contents[name])
        text[rng.randrange(len(text))] ^= 1 << rng.randrange(7)
        path = pt2_archive.write(tmp_path / "flipped.pt2", contents | {name: bytes(text)})
        done = run("run", path, "-p", "dce", "-o", tmp_path / "out.pt2", status=None)
        statuses.add(done.returncode)
    assert statuses == {0, 2}
