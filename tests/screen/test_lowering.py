"""What :lower brings back onto the graph, with a stand-in for Python."""

from harness import FIXTURES
from sample import row
from stand_in import answering, last_request

# The pooling falls back, and splits the partition, until the model is edited.
PLACES = """[{"partitions": 1 + split, "placed": [
    {"origin": "model/conv2d", "partition": 1},
    {"origin": "model/max_pool2d", "partition": None if split else 1, "fell_back": split,
     "reason": "ceil mode\\x1b[2J is not supported"},
    {"origin": "model/flatten", "partition": 1 + split},
]} for split in ["edited" not in request["file"]["path"]]][0]"""


def test_lower_edit_and_lower_again(tui, tmp_path):
    python = answering(tmp_path, PLACES)
    screen = tui(FIXTURES / "pt2" / "dynamic_image.pt2", size=(110, 40))
    screen.command(f"lower xnnpack python={python}")
    screen.wait("2 partitions; 1 node fell back", row("cpu*", "max_pool2d"), row("2", "flatten"))
    screen.type("!").wait(row(">", "max_pool2d"), row("reason", r"ceil mode\x1b[2J"))
    screen.command("bypass relu").wait("old partition")
    screen.command("lower").wait("1 partition (was 2); 0 nodes fell back", absent=["cpu*"])
    assert last_request(python)["backend"] == "xnnpack"
