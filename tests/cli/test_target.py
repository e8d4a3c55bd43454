"""Choosing a target: --target, :target and Lua."""

import pytest
from harness import FIXTURES, each, run

PT2 = FIXTURES / "device" / "softmax_channels_last.pt2"
SHOW = "lua print(graph.target.runtime, graph.target.backend)"


def shown(*args):
    return run(PT2, *args, "-c", SHOW).stderr.splitlines()[-1].split()[1:]


def test_lua_sees_the_option():
    assert shown("--target", "XNNPACK", "--target=executorch-1.6") == ["executorch-1.6", "xnnpack"]


def test_the_command_replaces_the_whole_choice():
    assert shown("--target", "tosa", "-c", "target executorch-1.6") == ["executorch-1.6", "nil"]
    assert shown("--target", "tosa", "-c", "target default") == shown()


@pytest.mark.parametrize(
    "names, wanted",
    [
        (["xnn"], "there is no target 'xnn'; there are executorch-1.5,"),
        (["tosa", "vulkan"], "tosa and vulkan are both back ends"),
        (["executorch-1.5,executorch-1.6"], "are both runtimes"),
        (["onnxruntime", "tosa"], "tosa is a back end of ExecuTorch"),
        (["onnxruntime"], "onnxruntime cannot run"),
    ],
)
def test_a_wrong_choice_is_refused(names, wanted):
    assert wanted in run("check", PT2, *each("--target", names), status=2).stderr
    assert wanted in run(PT2, "-c", "target " + " ".join(names), status=2).stderr
