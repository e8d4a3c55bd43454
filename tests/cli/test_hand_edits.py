"""Hand edits and recipes, through -c with no screen."""

import pytest
from harness import FIXTURES, ask, each, run

GRAPH = """dimscope 1
input x: f32[2, 3]
input y: f32[2, 3]
a = aten.relu.default(x)
b = aten.add.Tensor(a, y)
c = aten.permute.default(b, [1, 0])
d = aten.sum.dim_IntList(c, [0])
spare = aten.neg.default(y)
output d
"""


@pytest.fixture
def graph(tmp_path):
    path = tmp_path / "graph.dsg"
    path.write_text(GRAPH)
    return path


def edited(path, *commands, status=0):
    return run(path, *each("-c", commands), status=status)


@pytest.mark.parametrize(
    "command, wanted",
    [
        ("set-arg d dim [1]", "d: f32[3]"),
        ("set-arg d keepdim=true", "d: f32[1, 2]"),
        ('set-op a gelu approximate="tanh"', 'aten.gelu.default(x, approximate="tanh")'),
        ("set-op b maximum", "aten.maximum.default(a, y)"),
        ("rewire b other x", "aten.add.Tensor(a, x)"),
        ("rewire b a y", "aten.add.Tensor(y, y)"),
        ("insert c permute [1, 0]", "d: f32[3]"),
        ("insert y for spare abs", "aten.add.Tensor(a, y)"),
        ("bypass c", "aten.sum.dim_IntList(b"),
        ("bypass b other", "aten.permute.default(y"),
        ("rename a 'first step'", "aten.add.Tensor(`first step`, y)"),
        ("add-output a", "output d, a"),
        ("pass detect-dynamic-dims", "d: f32[batch]"),
    ],
)
def test_each_edit_is_one_step(graph, command, wanted):
    before = edited(graph).stdout
    after = edited(graph, command).stdout
    assert wanted in after and after != before
    assert edited(graph, command, "undo").stdout == before
    assert edited(graph, command, "undo", "redo").stdout == after


def test_delete_and_drop_output(graph):
    text = edited(graph, "delete spare", "add-output a", "drop-output d").stdout
    assert "spare" not in text and "output a\n" in text


def test_set_dim_shorthand():
    commands = ["set-dim input 0 rows 1..9", "set-dim rows ..20"]
    assert "symbol rows: 1..20" in edited(FIXTURES / "pt2" / "resnet.pt2", *commands).stdout
    fixed = edited(FIXTURES / "pt2" / "resnet.pt2", *commands, "set-dim rows 7").stdout
    assert "f32[7, 10]" in fixed and "symbol" not in fixed


@pytest.mark.parametrize(
    "command, reason",
    [
        ("set-arg d dims [1]", "has no argument 'dims'"),
        ("set-arg d dim [5]", "has no dim 5"),
        ("set-op a nonsense", "'nonsense' is no known operator"),
        ("set-op a max.dim", "gives 2 results"),
        ("set-op a add", "other"),
        ("rewire a self d", "a uses d, which is not computed until later"),
        ("rewire b z x", "b has no operand 'z' (a, y)"),
        ("insert a permute [1, 0]", "b (aten.add.Tensor)"),
        ("delete a", "a is still used by b"),
        ("rename a b", "'b' is taken"),
        ("drop-output d", "the only output"),
        ("set-dim x 0", "b (aten.add.Tensor) would work only where batch == 2"),
        ("bypass nothing", "no tensor or node named 'nothing'"),
        ("undo", "nothing to undo"),
        ("frobnicate", "no command 'frobnicate'"),
    ],
)
def test_a_refusal_says_why(graph, command, reason):
    assert reason in edited(graph, command, status=2).stderr


def test_unsaved_edits_and_other_files_are_protected(graph, tmp_path):
    other = tmp_path / "other.dsg"
    other.write_text("precious")
    assert "unsaved edits" in edited(graph, "delete spare", "quit", status=2).stderr
    assert ":write! replaces it" in edited(graph, f"write {other}", status=2).stderr
    assert "the model itself" in edited(graph, f"recipe! {graph}", status=2).stderr
    assert (other.read_text(), graph.read_text()) == ("precious", GRAPH)
    edited(graph, "delete spare", f"write! {other}", "quit")
    assert "aten.relu" in other.read_text()


def test_a_recipe_replays_however_it_was_saved(tmp_path):
    model, recipe = FIXTURES / "pt2" / "control_flow.pt2", tmp_path / "steps.recipe"
    commands = ["pass replace-empty-with-full", "goto sin", "insert . neg", "set-op neg abs"]
    wanted = edited(model, *commands, f"recipe {recipe}").stdout
    clean = recipe.read_bytes()
    for text in (clean, b"\xef\xbb\xbf" + clean.replace(b"\n", b" \r\n\r\n")):
        recipe.write_bytes(text)
        steps = ask("run", model, "--recipe", recipe, "-o", tmp_path / "out.dsg")
        assert [step["pass"] for step in steps] == ["replace-empty-with-full", "insert", "set-op"]
        assert (tmp_path / "out.dsg").read_text() == wanted


def test_a_name_cannot_add_a_line_to_a_recipe(tmp_path):
    graph, recipe = tmp_path / "odd.dsg", tmp_path / "steps.recipe"
    graph.write_text(GRAPH.replace("spare", "`it's\\ndelete a`"))
    edited(graph, "goto %7", "delete .", f"recipe {recipe}")
    assert "\ndelete a" not in recipe.read_text()
    assert ask("run", graph, "--recipe", recipe)[0]["removed"] == 1


def test_a_recipe_names_the_line_that_fails(graph, tmp_path):
    recipe = tmp_path / "steps.recipe"
    recipe.write_text("delete spare\n\ndelete spare\n")
    assert "steps.recipe:3: " in run("run", graph, "--recipe", recipe, status=2).stderr
    recipe.write_text(f"source {recipe}\n")
    assert "deep" in run("run", graph, "--recipe", recipe, status=2).stderr
    recipe.write_text("# dimscope recipe 2\n")
    assert "newer dimscope" in run("run", graph, "--recipe", recipe, status=2).stderr


def test_run_makes_edits_and_extract_takes_a_node(tmp_path):
    model, out = tmp_path / "model.dsg", tmp_path / "out.dsg"
    model.write_text(
        "dimscope 1\ninput x: f32[2]\ny = aten.clamp.default(x, 0, 1) @name(bound)\n"
        "z = aten.neg.default(y)\noutput z\n"
    )
    run("run", model, "-c", "set-arg y min=2 max=3", "-p", "extract to=bound", "-o", out)
    assert "min=2, max=3" in out.read_text() and "aten.neg" not in out.read_text()
