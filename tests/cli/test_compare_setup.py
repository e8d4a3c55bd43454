"""What dimscope compare does short of running a model. tests/interop has the rest."""

import os
import signal
import subprocess
import sys
import time

import pytest
from harness import DIMSCOPE, FIXTURES, run
from stand_in import answering, last_request, script

MODEL = FIXTURES / "pt2" / "permute_chain.pt2"


def plan(a, b, folder, *options):
    """What dimscope asks Python to try."""
    python = answering(folder, "{'trouble': 'enough'}")
    assert "enough" in run("compare", a, b, "--python", python, *options, status=2).stderr
    return last_request(python)["pairs"][0]


def test_without_python_it_says_what_to_install(tmp_path):
    done = run("compare", MODEL, MODEL, "--python", tmp_path / "absent", status=2)
    assert "pip install torch" in done.stderr
    assert "gave no answer" in run("compare", MODEL, MODEL, "--python", "true", status=2).stderr


def test_nothing_is_imported_from_the_working_folder(tmp_path):
    bare = script(tmp_path / "bare", f'exec "{sys.executable}" -S "$@"')
    for name in "torch", "copy", "__future__", "json", "dimscope_bridge":
        (tmp_path / f"{name}.py").write_text("open('imported', 'w')\n")
    done = run(
        "compare",
        MODEL,
        MODEL,
        "--python",
        bare,
        status=2,
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": "."},
    )
    assert "pip install torch" in done.stderr
    assert not (tmp_path / "imported").exists()


def test_each_symbol_is_tried_apart_from_the_others_at_one_and_at_its_bounds(tmp_path):
    model = FIXTURES / "pt2" / "dynamic_image.pt2"  # 1..8 x 3 x 16..256 x 16..256
    shapes = [trial["shapes"][0] for trial in plan(model, model, tmp_path)["trials"]]
    assert shapes[0] == [2, 3, 32, 48]
    assert len({shapes[1][0], *shapes[1][2:]}) == 3 and shapes[1] != shapes[0]
    for axis, ends in (0, {1, 8}), (2, {16, 256}), (3, {16, 256}):
        sizes = {shape[axis] for shape in shapes}
        assert {min(sizes), max(sizes)} == ends


def test_indices_are_bounded_by_their_table_and_a_mask_is_not(tmp_path):
    model = FIXTURES / "onnx" / "bert.traced.onnx"  # a vocabulary of 128
    assert plan(model, model, tmp_path)["trials"][0]["limits"] == [128, 0]


def test_a_dim_that_only_b_frees_is_tried_at_other_sizes(tmp_path):
    dynamic, fixed = FIXTURES / "pt2" / "dynamic_image.pt2", tmp_path / "fixed.pt2"
    run("run", dynamic, "-p", "set-dim symbol=s31 value=4", "-o", fixed)
    rows = plan(fixed, dynamic, tmp_path)["row_trials"]
    assert [(row["pieces"][0][0], row["shapes"][0][0]) for row in rows] == [(4, 5), (4, 1)]
    back = plan(dynamic, fixed, tmp_path)
    assert {trial["shapes"][0][0] for trial in back["trials"]} == {4} and not back["row_trials"]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--rtol", "1e-3x"], "is no tolerance"),
        (["--input", "x.npy"], "NAME=FILE.npy"),
        (["--inputs", "absent.npz"], "absent.npz: no such file"),
    ],
)
def test_bad_options_are_refused_before_python_starts(options, complaint):
    assert complaint in run("compare", MODEL, MODEL, "--python", "true", *options, status=2).stderr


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
