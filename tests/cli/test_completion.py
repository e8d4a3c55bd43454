import shlex
import subprocess

import pytest
from harness import DIMSCOPE, ROOT


@pytest.mark.parametrize(
    "line, wanted",
    [
        ("ten", ["tensors"]),
        ("tensors --i", ["--infer"]),
        ("run x.pt2 -p fuse-p", ["fuse-permutes"]),
        ("check --disable kernel-di", ["kernel-dim-order"]),
    ],
)
def test_bash(line, wanted, tmp_path):
    words = [DIMSCOPE, *line.split()]
    script = f"""
        source {shlex.quote(str(ROOT / "completion" / "bash" / "dimscope"))}
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        _dimscope {shlex.join([words[0], words[-1], words[-2]])}
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, cwd=tmp_path)
    assert done.stdout.split() == wanted
