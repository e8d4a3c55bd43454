"""ONNX files from the command line."""

import random
import shutil
import subprocess
import sys

import pytest
from harness import DIMSCOPE, FIXTURES, ROOT, ask, models, run

ONNX = FIXTURES / "onnx"
NAME, DATA = "resnet.external.onnx", "resnet.external.onnx.data"


@pytest.fixture
def external(tmp_path):
    """A model with its data file, in a folder of their own."""
    (tmp_path / "model").mkdir()
    for name in (NAME, DATA):
        shutil.copyfile(ONNX / name, tmp_path / "model" / name)
    return tmp_path / "model" / NAME


def relocate(path, location):
    assert len(location) == len(DATA)
    path.write_bytes(path.read_bytes().replace(DATA.encode(), location.encode()))


@pytest.mark.parametrize("options", [[], ["--infer"]])
def test_shapes_are_those_of_onnx_runtime(options):
    command = [sys.executable, ROOT / "tests" / "match_expected.py", *options, DIMSCOPE]
    done = subprocess.run([*command, *models("onnx/*.onnx")], capture_output=True, text=True)
    assert done.stdout.endswith(" 0 unknown 0 wrong\n"), done.stdout


def test_saving_changes_no_byte(tmp_path):
    for path in models("onnx/*.onnx"):
        if path.name != NAME:
            run("run", path, "-o", tmp_path / "saved.onnx")
            assert (tmp_path / "saved.onnx").read_bytes() == path.read_bytes(), path


def test_axis_roles_pass_through_permutes_and_elementwise_operators():
    rows = ask("tensors", ONNX / "permute_chain.traced.onnx")
    for row in rows:
        wanted = {(5, 6): "NCHW", (6, 3): "NHWC", (6, 4): "NHWC", (1, 1): None, (4,): None}
        assert row.get("axes") == wanted[tuple(row["shape"][-2:])], row


def test_axis_roles_in_a_pytorch_program():
    rows = ask("tensors", FIXTURES / "pt2" / "permute_chain.pt2")
    axes = {row["name"]: row.get("axes") for row in rows}
    assert (axes["conv2d"], axes["relu"], axes["p_conv_weight"]) == ("NCHW", "NHWC", None)


def test_modules_come_from_names_and_from_metadata():
    assert "@module(net.encoder.layer.0.attention.self.query)" in run(
        "print", ONNX / "bert.traced.onnx"
    ).stdout.replace("`", "")
    text = run("print", ONNX / NAME).stdout.replace("`", "")
    assert "@module(5.relu)" in text
    assert "@module(5.downsample.0)" in text, "a fused Conv has no metadata, but has its weight"


@pytest.mark.parametrize("target", ["copy.onnx", NAME, "model/copy.onnx"])
def test_saving_elsewhere_brings_the_data_along(external, tmp_path, target):
    run("run", external, "-o", tmp_path / target)
    assert (external.parent / DATA).read_bytes() == (ONNX / DATA).read_bytes()
    (external.parent / DATA).unlink()
    assert "missing" not in run("info", tmp_path / target).stderr
    run("diff", ONNX / NAME, tmp_path / target)


def test_saving_in_place_leaves_the_data_file_alone(external):
    run("run", external, "-p", "infer-shapes", "-o", external)
    assert sorted(path.name for path in external.parent.iterdir()) == [NAME, DATA]
    run("diff", ONNX / NAME, external)


def test_the_originals_data_file_is_never_replaced(external):
    renamed = external.rename(external.parent / "renamed.onnx")
    run("run", renamed, "-o", external)
    assert (external.parent / DATA).read_bytes() == (ONNX / DATA).read_bytes()
    run("diff", renamed, external)
    assert DATA in run("run", renamed, "-o", external.parent / DATA, status=2).stderr
    assert (external.parent / DATA).read_bytes() == (ONNX / DATA).read_bytes()


@pytest.mark.parametrize("keep", [shutil.move, shutil.copy])
def test_the_data_of_a_renamed_or_copied_model_is_not_replaced(external, tmp_path, keep):
    out, data = tmp_path / "out.onnx", tmp_path / "out.onnx.data"
    run("run", external, "-o", out)
    keep(out, tmp_path / "old.bak")
    inode = data.stat().st_ino
    for _ in range(2):
        assert "out.onnx.1.data" in run("run", external, "-o", out).stderr
    assert data.stat().st_ino == inode
    assert sorted(path.name for path in tmp_path.glob("*.data")) == ["out.onnx.1.data", data.name]
    run("diff", external, out)


def test_data_that_a_model_in_a_folder_above_uses_is_not_replaced(external, tmp_path):
    (tmp_path / "in").mkdir()
    out = tmp_path / "in" / "m.onnx"
    run("run", external, "-o", tmp_path / "in_m.onnx")
    run("run", external, "-o", out)
    above = (tmp_path / "in_m.onnx").read_bytes().replace(b"in_m.onnx.data", b"in/m.onnx.data")
    (tmp_path / "above.ONNX").write_bytes(above)
    assert "m.onnx.1.data" in run("run", external, "-o", out).stderr


def test_only_the_replaced_models_own_data_is_replaced(external, tmp_path):
    out, data = tmp_path / "out.onnx", tmp_path / "out.onnx.data"
    for _ in range(2):
        run("run", external, "-o", out)
    assert list(tmp_path.glob("*.data")) == [data]
    shutil.copyfile(ONNX / "permute_chain.traced.onnx", out)
    data.write_text("notes")
    run("run", external, "-o", out)
    assert data.read_text() == "notes"


def test_saving_through_a_link_puts_the_data_beside_the_file(external, tmp_path):
    (tmp_path / "store").mkdir()
    link, real = tmp_path / "latest.onnx", tmp_path / "store" / "v2.onnx"
    link.symlink_to("store/v2.onnx")
    assert str(real) in run("run", external, "-o", link).stderr
    assert list(tmp_path.glob("*.data")) == [] and link.is_symlink()
    for path in link, real:
        assert ask("diff", external, path)["not_compared"] == []


@pytest.mark.parametrize("name", ["ext..v2.onnx", "a...onnx", "a.", "#a.onnx"])
def test_a_location_is_one_that_onnx_takes(external, tmp_path, name):
    run("run", external, "-o", tmp_path / name)
    (data,) = tmp_path.glob("*.data")
    assert ".." not in data.name and "#" not in data.name
    assert ask("diff", external, tmp_path / name)["not_compared"] == []


def test_a_missing_data_file_is_noted(external):
    (external.parent / DATA).unlink()
    assert f"{DATA} is missing" in run("info", external).stderr
    assert ask("tensors", external)[-1]["shape"] == [2, 10]


def test_a_data_file_that_is_cut_off_is_noted(external):
    (external.parent / DATA).write_bytes(b"version https://git-lfs")
    assert f"{DATA} is cut off" in run("info", external).stderr


@pytest.mark.parametrize("location", ["../" + "x" * 22, "/" + "x" * 24, "a/../../" + "x" * 17])
def test_a_location_outside_the_folder_is_refused(external, location):
    relocate(external, location)
    assert "outside the model's folder" in run("info", external, status=2).stderr


def test_a_link_may_lead_only_to_where_the_model_is(external, tmp_path):
    links = tmp_path / "links"
    links.mkdir()
    (links / DATA).symlink_to(external.parent / DATA)
    (links / "linked.onnx").symlink_to(external)
    shutil.copyfile(external, links / "copied.onnx")
    run("diff", external, links / "linked.onnx")
    assert "outside the model's folder" in run("info", links / "copied.onnx", status=2).stderr


def test_damaged_files_give_an_error_or_a_model(tmp_path):
    choose = random.Random(7)
    path = tmp_path / "damaged.onnx"
    for name in ("dynamic_image.traced.onnx", "control_flow.dynamo.onnx"):
        whole = (ONNX / name).read_bytes()
        for _ in range(5):
            path.write_bytes(whole[: choose.randrange(40, len(whole) - 8)])
            assert "cut off" in run("info", path, status=2).stderr
        for _ in range(20):
            flipped = bytearray(whole)
            flipped[choose.randrange(len(whole))] ^= 1 << choose.randrange(8)
            path.write_bytes(flipped)
            done = run("run", path, "-p", "cse", "-o", tmp_path / "out.onnx", status=None)
            assert done.returncode in (0, 2), done.stderr
