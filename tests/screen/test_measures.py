"""What :compare brings back onto the graph, with a stand-in for Python."""

import re

from harness import FIXTURES
from sample import row
from stand_in import answering, script

MODEL = FIXTURES / "pt2" / "dynamic_image.pt2"
# Each tensor is its namesake's partner, and the error begins at max_pool2d.
LAYERS = """{"pairs": [{"tried": ["one"], "layers_on": "one",
    "outputs": [{"name": "flatten", "same": False, "max_error": 0.5, "sqnr_db": 20}],
    "layers": [
        {"candidate": i, "same": not error, "max_error": error, "sqnr_db": 20 if error else "inf"}
        for i, each in enumerate(request["pairs"][0]["candidates"]) if each["a"] == each["b"]
        for error in [{"conv2d": 0, "relu": 0, "max_pool2d": 0.001}.get(each["a"], 0.5)]]}]}"""


def test_errors_show_in_the_listing_the_drawing_filters_and_lua(tui, tmp_path):
    screen = tui(MODEL, size=(110, 40))
    screen.command(f"compare {MODEL} {answering(tmp_path, LAYERS)}")
    screen.wait("ERROR", "first off: max_pool2d", row("1.0e-03", "20.0 dB*", "max_pool2d"))
    screen.type("!").wait(row(">", "max_pool2d"), "the first that is off")
    screen.type("v").wait("error 1.0e-03 *", "error 5.0e-01")
    drawing = screen.screen(colours=True)
    colours = [
        re.findall(r"\x1b\[(3[0-7])m", drawing.partition(text)[0])[-1]
        for text in ("error 1.0e-03", "error 5.0e-01")
    ]
    assert colours == ["32", "31"]  # green and red
    screen.type("v").command("filter error>0.1").wait("2 where error>0.1")
    screen.command("lua print('it is', graph:find_nodes{op='flatten'}().measures.error)")
    screen.wait(re.compile(r"it is\s+0.5"))
    screen.command("rename relu act").wait("old error")
    screen.type("u").wait(absent=["old error"])


def test_progress_shows_and_ctrl_c_cancels(tui, tmp_path):
    slow = script(tmp_path / "python", 'printf "1 4 Running both" >"$2/progress"; exec sleep 600')
    screen = tui(MODEL)
    screen.command(f"compare {MODEL} python={slow}").wait("Running both", "25%")
    screen.keys("C-c").wait("? help", absent=["Running both", "ERROR"])
