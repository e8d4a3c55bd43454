"""dimscope diff on real files."""

import json
import re
import struct
import zipfile

import pytest
from harness import FIXTURES, ask, models, run

RESNET = FIXTURES / "pt2" / "resnet.pt2"


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return target


@pytest.mark.parametrize(
    "path",
    models("pt2/*.pt2")[::3] + models("pte/*.pte")[::2] + models("onnx/*.onnx")[::2],
    ids=str,
)
def test_a_file_equals_itself(path):
    assert "no differences" in run("diff", path, path).stdout


def test_a_renamed_copy_is_the_same(tmp_path):
    def rename(name, data):
        if not name.endswith("models/model.json"):
            return data
        data = re.sub(rb'"((conv2d|relu|add|batch_norm)[_\d]*)"', rb'"my_\1"', data)
        return re.sub(rb"\bs(\d+)\b", rb"s9\1", data)

    for source in RESNET, FIXTURES / "pt2" / "dynamic_image.pt2":
        copy = rewritten(source, tmp_path / "renamed.pt2", rename)
        assert run("print", copy).stdout != run("print", source).stdout
        assert ask("diff", source, copy)["same"]


def test_one_changed_weight_is_one_difference(tmp_path):
    def nudge(name, data):
        if not name.endswith("/weight_0"):
            return data
        return data[:-4] + struct.pack("<f", struct.unpack("<f", data[-4:])[0] + 0.25)

    copy = rewritten(RESNET, tmp_path / "nudged.pt2", nudge)
    (node,) = ask("diff", RESNET, copy, status=1)["nodes"]
    (difference,) = node["differences"]
    assert re.fullmatch(r"values differ in 1 of \d+, by up to 0.25", difference["what"])
    run("diff", RESNET, copy, "-o", tmp_path / "diff.svg", status=1)
    assert f"~ {node['a']}" in (tmp_path / "diff.svg").read_text()


def test_it_finds_what_a_pass_did(tmp_path):
    before, after = FIXTURES / "pt2" / "empty_subgraph.pt2", tmp_path / "after.pt2"
    run("run", before, "-p", "replace-empty-with-full", "-o", after)
    text = run("diff", before, after, status=1).stdout
    assert re.search(r"^- linear\b", text, re.M) and re.search(r"^\+ full\b", text, re.M)


def test_pickled_weights_are_said_not_to_be_compared():
    path = FIXTURES / "pt2" / "cnn.torch2.5.pt2"
    assert "pickled" in ask("diff", path, path)["not_compared"][0]
    assert "not compared" in run("diff", path, path).stdout


@pytest.mark.parametrize("release", ["2.5", "2.8"])
def test_pickles_that_differ_are_no_success(tmp_path, release):
    def nudge(name, data):
        return data + b"\0" if name.endswith(("state_dict.pt", "weights/model.pt")) else data

    path = FIXTURES / "pt2" / f"cnn.torch{release}.pt2"
    copy = rewritten(path, tmp_path / "nudged.pt2", nudge)
    assert ask("diff", path, copy, status=2)["same"] is None
    assert "may differ" in run("diff", path, copy, status=2).stderr
    run("run", path, "-o", copy)
    assert ask("diff", path, copy)["same"]


def test_hostile_names_stay_text(tmp_path):
    for name, size in ("a", 2), ("b", 3):
        text = f'dimscope 1\ninput `\\x1b"\\n\\xff<`: f32[{size}]\noutput\n'
        (tmp_path / f"{name}.dsg").write_text(text)
    paths = tmp_path / "a.dsg", tmp_path / "b.dsg"
    assert '~ \\x1b"\\n\\xff< (input)' in run("diff", *paths, status=1).stdout
    output = run("diff", *paths, "--json", status=1).stdout
    assert "\x1b" not in output and json.loads(output)["nodes"][0]["a"].endswith("<")


def test_a_missing_file_is_trouble(tmp_path):
    assert "absent.pt2" in run("diff", RESNET, tmp_path / "absent.pt2", status=2).stderr
