import re

import pytest
from harness import FIXTURES, ROOT, ask, models, run

PATTERNS = ("pt2/*.pt2", "pte/*.pte", "device/*.pte", "onnx/*.onnx", "text/*.dsg")
MODELS = [path for pattern in PATTERNS for path in models(pattern)]


@pytest.mark.parametrize("model", MODELS, ids=lambda path: path.name)
def test_print_open_print_gives_the_same_text(model, tmp_path):
    text = run("print", model).stdout
    (tmp_path / "copy.dsg").write_text(text)
    assert run("print", tmp_path / "copy.dsg").stdout == text


@pytest.mark.parametrize("name", ["kv_cache.pt2", "control_flow.pt2", "dynamic_image.pt2"])
def test_the_text_has_the_tensors_of_its_model(name, tmp_path):
    model, copy = FIXTURES / "pt2" / name, tmp_path / "copy.dsg"
    run("run", model, "-o", copy)
    assert ask("tensors", copy) == ask("tensors", model)
    assert ask("info", copy)["symbols"] == ask("info", model)["symbols"]


def test_saving_as_text_says_that_large_weights_are_left_out(tmp_path):
    done = run("run", FIXTURES / "pt2" / "resnet.pt2", "-o", tmp_path / "copy.dsg")
    assert "leaves out the values of" in done.stdout + done.stderr


def test_an_error_names_the_file_line_and_column(tmp_path):
    path = tmp_path / "typo.DSG"
    path.write_bytes(b"\xef\xbb\xbfdimscope 1\r\n\r\ninput x: f32[2]\r\noutput y\r\n")
    assert re.search(r"typo.DSG: ?4:8: no value named 'y'", run("info", path, status=2).stderr)


def test_the_manuals_first_example_opens(tmp_path):
    manual = (ROOT / "man" / "dimscope-text.5").read_text()
    (tmp_path / "example.dsg").write_text(
        re.search(r"^dimscope 1\n[^\0]*?output y\n", manual, re.M)[0]
    )
    assert ask("tensors", tmp_path / "example.dsg")[-1]["shape"] == ["batch", 8, 8, 3]


@pytest.mark.parametrize("ending", ["\r", "\r\n", "\r\r\n"])
def test_any_line_ending_gives_the_same_graph(tmp_path, ending):
    clean, path = FIXTURES / "text" / "everything.dsg", tmp_path / "m.dsg"
    path.write_bytes(("# first\n" + clean.read_text()).replace("\n", ending).encode() + b"\n")
    assert run("print", path).stdout == run("print", clean).stdout
