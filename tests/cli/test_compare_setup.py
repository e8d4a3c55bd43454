"""What dimscope compare does short of running a model. tests/interop has the rest."""

import os
import signal
import subprocess
import sys
import time

import pytest
from harness import DIMSCOPE, FIXTURES, run

MODEL = FIXTURES / "pt2" / "permute_chain.pt2"


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def test_without_python_it_says_what_to_install(tmp_path):
    done = run("compare", MODEL, MODEL, "--python", tmp_path / "absent", status=2)
    assert "pip install torch" in done.stderr
    assert "gave no answer" in run("compare", MODEL, MODEL, "--python", "true", status=2).stderr


def test_nothing_is_imported_from_the_working_folder(tmp_path):
    bare = script(tmp_path / "bare", f'exec "{sys.executable}" -S "$@"')
    for name in "torch", "copy", "__future__", "os":
        (tmp_path / f"{name}.py").write_text("open('imported', 'w')\n")
    done = run("compare", MODEL, MODEL, "--python", bare, status=2, cwd=tmp_path)
    assert "pip install torch" in done.stderr
    assert not (tmp_path / "imported").exists()


def test_a_text_graph_cannot_be_run(tmp_path):
    run("run", MODEL, "-o", tmp_path / "a.dsg")
    assert "runs .pt2 and ONNX" in run("compare", MODEL, tmp_path / "a.dsg", status=2).stderr


def test_ctrl_c_stops_python_and_leaves_no_files(tmp_path):
    started, scratch = tmp_path / "started", tmp_path / "scratch"
    scratch.mkdir()
    slow = script(tmp_path / "slow", f'echo $$ >"{started}"; exec sleep 600')
    command = [DIMSCOPE, "compare", MODEL, MODEL, "--python", slow]
    with subprocess.Popen(
        command,
        env={**os.environ, "TMPDIR": str(scratch)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not (started.exists() and started.read_text()):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) != 0
    with pytest.raises(ProcessLookupError):
        os.kill(int(started.read_text()), 0)
    assert not list(scratch.iterdir())
