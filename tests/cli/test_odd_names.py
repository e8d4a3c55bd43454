"""Whatever bytes a model's names hold, every subcommand's output is plain text."""

import json
import re
import subprocess
from xml.etree import ElementTree

import pt2_archive
import pytest
from harness import DIMSCOPE, FIXTURES
from tiny_files import (
    field,
    onnx_graph,
    onnx_model,
    onnx_node,
    onnx_type,
    pte_method,
    pte_program,
    pte_tensor,
)

ODD = b"\x1b[2J\x07\"'\\<b>&\nsecond\r\xc2\x9b\xe2\x80\xae\xff\\"
ACTIVE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202e]|^second", re.MULTILINE)


def write_onnx(path):
    """The name is that of a producer, graph, input, symbol, operator, node and attribute."""
    attribute = field(1, ODD) + field(4, ODD) + field(20, 3)
    nodes = [
        onnx_node(ODD, [ODD], [b"y" + ODD], field(3, b"/%s/n" % ODD) + field(5, attribute)),
        onnx_node("Neg", [ODD], [b"dead" + ODD]),
    ]
    graph = onnx_graph(nodes, ODD, b"y" + ODD, onnx_type(ODD, 2), field(2, ODD))
    path.write_bytes(onnx_model(graph, field(2, ODD)))


def write_pte(path):
    path.write_bytes(pte_program(pte_method([pte_tensor(), pte_tensor()], name=ODD, op=ODD)))


def write_pt2(path):
    contents = pt2_archive.members(FIXTURES / "pt2" / "const_transposed.pt2")
    name = pt2_archive.program_name(contents)
    odd = json.dumps(ODD.decode(errors="ignore")).encode()[1:-1] + b"\xff"
    for old in b'"args_0', b'"torch.ops.aten.', b'"stack_trace": "':
        assert old in contents[name]
        contents[name] = contents[name].replace(old, old + odd)
    pt2_archive.write(path, contents)


@pytest.fixture(params=[write_onnx, write_pte, write_pt2])
def model(request, tmp_path):
    path = tmp_path / "odd\x1b[2J\nsecond"
    request.param(path)
    return path


def plain(*args, statuses=(0, 1)):
    done = subprocess.run([DIMSCOPE, *args], capture_output=True, timeout=300)
    assert done.returncode in statuses, done.stderr
    for output in done.stdout, done.stderr:
        assert not ACTIVE.search(output.decode()), (args, output)
    return done.stdout.decode()


def test_text_and_json(model):
    other = FIXTURES / "pt2" / "grid_c3.pt2"
    for args in ["info"], ["tensors"], ["check"], ["diff", other]:
        plain(*args, model)
        json.loads(plain(*args, model, "--json"))
    assert "\\x1b[2J" in plain("info", model)
    assert "\\u001b[2j" in plain("info", model, "--json").lower()
    for spec in "dce", "detect-dynamic-dims", "set-dim input=absent":
        plain("run", model, "-p", spec, "--diff", statuses=(0, 2))
        plain("run", model, "-p", spec, "--json", statuses=(0, 2))
    plain(model, "-c", "check", "-c", "delete %1", statuses=(2,))


def test_the_printed_graph_opens_as_the_same(model, tmp_path):
    printed = plain("print", model)
    (tmp_path / "printed.dsg").write_text(printed, encoding="utf-8")
    assert "\\x1b[2J" in printed and plain("print", tmp_path / "printed.dsg") == printed


def test_drawings(model, tmp_path):
    plain("dot", model)
    for args in ["dot"], ["diff", FIXTURES / "pt2" / "grid_c3.pt2"]:
        plain(*args, model, "-o", tmp_path / "out.svg")
        svg = ElementTree.parse(tmp_path / "out.svg").getroot()
        words = "".join(svg.itertext())
        assert "\\x1b[2J" in words and not ACTIVE.search(words)
        assert not svg.findall(".//{*}b")
