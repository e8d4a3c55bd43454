"""dimscope dot, and the drawings of run and diff, as Graphviz itself reads them."""

import json
import os
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from harness import FIXTURES, models, run

RESNET = FIXTURES / "pt2" / "resnet.pt2"
HOSTILE = ['q"q', "back\\", "\\N\\G", "%x", "<b>&amp;</b>", "a]]>-->", "重み", "{a|b}"]


def graphviz(text, form):
    done = subprocess.run(["dot", f"-T{form}"], input=text, capture_output=True, text=True)
    assert done.returncode == 0 and "Error" not in done.stderr, done.stderr
    return done.stdout


def read(text):
    """The boxes, edges and clusters of a DOT text."""
    graph = json.loads(graphviz(text, "dot_json"), strict=False)
    objects = graph.get("objects", [])
    clusters = [item for item in objects if item["name"].startswith("cluster")]
    return [item for item in objects if item not in clusters], graph.get("edges", []), clusters


def texts_in(svg):
    return {item.text: item for item in ElementTree.fromstring(svg).findall(".//{*}text")}


def write_graph(folder, lines):
    path = folder / "graph.dsg"
    path.write_text("\n".join(["dimscope 1", *lines, ""]), encoding="utf-8")
    return path


def chain(folder, length, module):
    lines = ["input mask: f32[2]", "input v0: f32[2]"]
    lines += [f"v{i + 1} = aten.add.Tensor(v{i}, mask) {module(i)}" for i in range(length)]
    return write_graph(folder, [*lines, f"output v{length}"])


@pytest.mark.parametrize("path", models("pt2/*.pt2")[::4] + models("pte/*.pte")[::3], ids=str)
def test_graphviz_reads_every_kind_of_model(path):
    boxes, edges, _ = read(run("dot", path).stdout)
    assert boxes and edges


def test_edges_carry_dtype_shape_and_dim_order(tmp_path):
    lines = ["symbol n: 1..8", "input x: f16[n, 3, 4, 5]{channels_last}", "parameter w: f16[5]"]
    path = write_graph(tmp_path, [*lines, "y = aten.mul.Tensor(x, w)", "output y"])
    boxes, edges, _ = read(run("dot", path).stdout)
    assert len(boxes) == 3 and "w f16[5]" in boxes[1]["label"]
    assert len(edges) == 2
    assert all("f16[n, 3, 4, 5]" in edge["label"] for edge in edges)
    assert all("0,2,3,1 channels_last" in edge["label"] for edge in edges)


def test_around_radius_depth_and_module_choose_what_is_drawn(tmp_path):
    path = chain(tmp_path, 40, lambda i: f"@module(layers.{i // 10})")

    def count(*options):
        return [len(part) for part in read(run("dot", path, *options).stdout)]

    assert count()[:2] == [43, 41]
    assert count()[2] >= 4
    assert count("--around", "v15", "--radius", "0")[:2] == [1, 0]
    assert count("--around", "v15", "--radius", "3")[:2] == [7, 6]
    assert count("--depth", "2")[0] == 7
    assert count("--module", "layers.1")[0] == 13
    assert "no tensor or node 'v99'" in run("dot", path, "--around", "v99", status=2).stderr
    assert "layers.0" in run("dot", path, "--module", "blocks", status=2).stderr


def test_bodies_are_clusters_and_can_be_drawn_alone():
    path = FIXTURES / "pt2" / "control_flow.pt2"
    boxes, _, clusters = read(run("dot", path).stdout)
    assert any("true_graph_0" in cluster["label"] for cluster in clusters)
    assert 0 < len(read(run("dot", path, "--graph", "true_graph_0").stdout)[0]) < len(boxes)


@pytest.mark.parametrize(
    "name, magic",
    [("a.svg", b"<?xml"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.dot", b"digraph")],
)
def test_the_ending_chooses_the_format(tmp_path, name, magic):
    run("dot", RESNET, "--depth", "1", "-o", tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(magic)


def test_hostile_names_stay_text(tmp_path):
    def quoted(name):
        return "`" + name.replace("\\", "\\\\") + "`"

    lines = [f"input {quoted(name)}: f32[2]" for name in HOSTILE]
    lines += ["input `\\x1b[31m\\n\\xff`: f32[2]", f"input {'w' * 20000}: f32[2]"]
    lines += [f"y{i} = aten.neg.default(`%x`) @module(`<i>&lt;`)" for i in range(2)]
    path = write_graph(tmp_path, [*lines, "output y0, y1"])
    run("dot", path, "-o", tmp_path / "own.svg")
    own = (tmp_path / "own.svg").read_text(encoding="utf-8")
    for svg in own, graphviz(run("dot", path).stdout, "svg"):
        assert {*HOSTILE, "\\x1b[31m\\n\\xff", "<i>&lt;"} <= set(texts_in(svg))


def test_a_picture_too_large_is_folded_with_a_message(tmp_path):
    out = tmp_path / "large.svg"
    path = chain(tmp_path, 3000, lambda i: f"@module(layers.{i // 300})")
    assert "modules are folded" in run("dot", path, "-o", out).stderr
    assert "layers.9" in texts_in(out.read_text())
    path = chain(tmp_path, 3000, lambda i: "")
    assert "operators are folded" in run("dot", path, "-o", out).stderr
    assert any("too large" in text for text in texts_in(out.read_text()))


def test_bad_destinations_are_refused(tmp_path):
    model = tmp_path / "model.svg"
    shutil.copy(RESNET, model)
    (tmp_path / "link.png").symlink_to(model)
    for out, why in [
        (model, "the model itself"),
        (tmp_path / "link.png", "the model itself"),
        (tmp_path / "a.jpg", ".dot, .svg, .png or .pdf"),
        (tmp_path / "absent" / "a.dot", "No such file"),
    ]:
        assert why in run("dot", model, "-o", out, status=2).stderr
    assert model.read_bytes() == RESNET.read_bytes()


def test_a_graphviz_without_plugins_is_reported(tmp_path):
    env = {**os.environ, "GVBINDIR": str(tmp_path)}
    assert "graphviz" in run("dot", RESNET, "-o", tmp_path / "a.svg", status=2, env=env).stderr
    assert not (tmp_path / "a.svg").exists()


def test_steps_are_drawn_with_before_on_the_left(tmp_path):
    path = FIXTURES / "pt2" / "empty_subgraph.pt2"
    run("run", path, "-p", "replace-empty-with-full", "-p", "dce", "--draw-steps", tmp_path)
    texts = texts_in(graphviz((tmp_path / "01-replace-empty-with-full.dot").read_text(), "svg"))
    places = [float(texts[text].get("x")) for text in ("before", "- linear", "after", "+ full")]
    assert places == sorted(places)
    assert "no change" in graphviz((tmp_path / "02-dce.dot").read_text(), "svg")


def test_a_change_made_in_several_places_is_drawn_once(tmp_path):
    lines = ["input x0: f32[2]"]
    for i, op in enumerate(["relu"] * 6 + ["sin"]):
        lines += [f"c{i} = aten.alias.default(x{i})", f"r{i} = aten.{op}.default(c{i})"]
        lines += [f"x{i + 1} = aten.neg.default(r{i})"]
    path = write_graph(tmp_path, [*lines, "output x7"])
    run("run", path, "-p", "remove-noops", "--draw-steps", tmp_path)
    boxes, _, _ = read((tmp_path / "01-remove-noops.dot").read_text())
    assert sum("- alias" in box["label"] for box in boxes) == 2
    assert sum("x 6 places" in box["label"] for box in boxes) == 2


def test_colour_tells_float_operators_from_quantized_ones(tmp_path):
    lines = ["program model onnx opset 18", "input x: u8[2, 2]", "input y: f32[2, 2]"]
    lines += ["a = onnx.MatMulInteger(x, x)", "b = onnx.MatMul(y, y)", "output a, b"]
    path = write_graph(tmp_path, lines)
    boxes, _, _ = read(run("dot", path, "--colour", "precision").stdout)
    fills = [
        [box["fillcolor"] for box in boxes if f"precision {word}" in box["label"]]
        for word in ("quantized", "float")
    ]
    assert list(map(len, fills)) == [1, 1] and fills[0] != fills[1]
    assert "kind, cost or precision" in run("dot", path, "--colour", "time", status=2).stderr
