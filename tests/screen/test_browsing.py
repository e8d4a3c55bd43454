"""The listing, and the views that explain a model."""

import re

from harness import FIXTURES
from sample import at, on, row

AXES = """dimscope 1
program main onnx
input x: f32[2, 3, 4]
early = onnx.Sigmoid(x)
moved = onnx.Transpose(early, perm=[0, 2, 1])
act = onnx.Relu(moved)
soft = onnx.Softmax(act)
sizes = onnx.Shape(soft)
output soft, sizes
"""


def test_the_first_screen_tells_the_contract(tui):
    screen = tui(FIXTURES / "pt2/resnet.pt2").wait(
        row("static input", "f32", "contiguous"), row("static output", "f32"), "? help"
    )
    assert row("▸ weights", "tensors").search(screen)


def test_rows_and_the_detail_pane(net):
    net.wait(
        row("image", "bounded input", "[n, 3, 4, 4]"),
        row("total", "static output"),
        "n=1..8",
        row("act", "relu", "f32", "[n, 4, 4, 4]", "contiguous", "NCHW"),
        row("last", "permute", "0,3,1,2 permuted", "NHWC"),
    )
    net.command("goto conv")
    net.wait("aten.conv2d.default", row("weight", "w"), "used by  act", "net.py:7")
    net.wait(row("dim", "0 N", "1 C", "2 H", "3 W"), row("stride", "64", "16", "4", "1"))
    net.keys("D").wait(at("conv"), absent=["net.py:7"])
    net.keys("d").wait(row("groups", "1", "(default)"), "dynamic 1..8")


def test_edges_and_the_jump_list(net):
    net.command("goto both").keys("h").wait(at("wave"), "operand 1 of 2")
    net.keys("]").wait(at("last"))
    net.keys("l").wait(at("wave"), "use 1 of 2")
    net.keys("C-o", "C-o", "C-o").wait(at("both"))
    net.keys("Tab").wait(at("wave"))


def test_folds(net):
    net.wait(row("▾ stem", "2 ops, 48 bytes"), row("▾ head", "4 ops"))
    net.command("goto wave").keys("Space").wait(on("▸ head"), absent=[row("wave", "sin")])
    net.keys("j").wait(at("twice"))
    net.keys("k", "Enter").wait(on("▾ head"), row("wave", "sin"))
    net.keys("-").wait("▸ head", "▸ stem")
    net.type("/relu\r").wait(at("act"), "▾ stem", "▸ head")


def test_search_moves_as_you_type_and_escape_goes_back(net):
    net.command("goto image").type("/wa").wait(at("wave"))
    net.type("x").wait(at("image"), "no match")
    net.keys("Escape").wait(at("image"), "? help")
    net.type("/permuted\r").wait(at("last"))
    net.keys("n", "n", "N").wait(at("wave"))


def test_filter_and_sort(net):
    net.type("flayout!=contiguous\r")
    net.wait("where layout!=contiguous", at("scale"), row("twice", "mul"), absent=["relu"])
    net.command("goto act").wait(at("act"), "filter hid")
    net.command("filter op=nonesuch").wait("Nothing in this graph")
    net.command("filter").keys("s").wait("by bytes", row("512 bytes", "conv"))
    screen = net.screen()
    assert screen.index("512 bytes") < screen.index("384 bytes") < screen.index("48 bytes")


def test_the_histogram_leads_to_its_nodes(tui):
    terminal = tui(FIXTURES / "pt2/resnet.pt2").keys("O")
    terminal.wait(row("aten.conv2d.default", "■■"))
    terminal.type("/add\r\r").wait("where op=aten.add", absent=["conv2d  "])


def test_symbols(net):
    net.keys("S").wait(row("n", "1..8", "image[0]"))
    net.keys("Enter").wait(re.compile(r"Stops at\n.*total"), "Reaches 7 values")
    net.keys("j", "Enter").wait(at("total"), "8 ops")


def test_the_origin_of_an_order(net):
    net.command("goto both").keys("o").wait("It began at last", at("last"))
    net.keys("q").wait(at("both"), "8 ops")
    net.keys("G", "o").wait("It began at constant scale")


def test_values_go_by_logical_index(net):
    net.command("goto scale").keys("w")
    net.wait("min 10  max 60  mean 35", row("[0, 0]", "10", "20", "30"), row("[1, 0]", "40"), "■")
    net.keys("q").command("goto conv").keys("w").wait("values of w", "mean 6  NaN 1")
    net.keys("q").command("values act").wait("only weights have stored values")


def test_subgraphs_and_programs(tui):
    terminal = tui(FIXTURES / "pt2/control_flow.pt2").type("/higher_order.cond\r\r")
    terminal.wait(on("true_graph_0"))
    terminal.keys("Enter").wait("model/true_graph_0")
    terminal.keys("C-o").wait(on("cond"), absent=["model/true_graph_0"])
    tui(FIXTURES / "pt2/two_programs.pt2").keys("T", "G", "Enter").wait("program 2 of 2")


def test_the_contract_in_full(net):
    net.keys("I").wait("Inputs", "Outputs", re.compile(r"Conditions\n *n=1\.\.8"))
    net.keys("G", "Enter").wait(at("twice"), "8 ops")


def test_a_finding_is_marked_explained_and_fixed(net):
    net.wait(re.compile(r"^.i +spare", re.M))
    net.command("goto spare").keys("F").wait(on("dead-code"), "Fix:", "runs :pass dce")
    net.keys("a").wait("before", "after", "step 1 of 1")
    net.keys("q").wait("findings", absent=["dead-code"])


def test_a_pte_shows_its_plan_before_and_after(tui):
    terminal = tui(FIXTURES / "device/softmax_channels_last.pte")
    terminal.keys("M").wait(row("Arena 1", "lower bound"), "Alive at the peak")
    terminal.command("pass plan-memory in_place=false alignment=256").wait("step 1 of 1")
    terminal.command("memory").wait("Before: arena 1", "After: arena 1")


def test_help_follows_the_key_map(tui, private_home):
    config = private_home / "config/dimscope"
    config.mkdir(parents=True)
    (config / "init.lua").write_text('dimscope.bind("listing", "Z", "passes")')
    terminal = tui(FIXTURES / "pt2/const_mixed.pt2")
    terminal.wait("Z pass")
    terminal.keys("?").wait("Common jobs", row("h", "producer"))
    terminal.type("/:write [\r").wait(":write [FILE]")
    terminal.command("help detect-dynamic-dims").wait("max=")


def test_the_cursor_starts_on_the_input(tui):
    tui(FIXTURES / "pt2/resnet.pt2").wait(re.compile(r"^> +\w+ +input ", re.M), "static output")


def test_without_strides_the_origin_is_what_moved_the_axes(tui, tmp_path):
    (tmp_path / "axes.dsg").write_text(AXES)
    terminal = tui("axes.dsg", "-c", "origin soft")
    terminal.wait("axis order of soft", "It began at moved", row("act", "Relu"), absent=["Sigmoid"])
    terminal.command("origin early").wait("It began at input x")
    terminal.command("goto sizes").wait(row("sizes", "Shape", "[3] = [2, 4, 3]"))
