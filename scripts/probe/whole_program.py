"""Lowers a program with the real exporter, runs it, and compares the numbers with PyTorch's."""

import os
import re
import resource
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import executorch.kernels.quantized  # noqa: F401  Registers the quantized kernels.
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import EdgeCompileConfig, to_edge, to_edge_transform_and_lower
from executorch.runtime import Runtime
from one_kernel import is_close
from torch.utils._pytree import tree_leaves, tree_map_only

VERDICTS = ("runs", "wrong", "fails", "export-fails")
CAUSES = {
    "no-kernel": r"Missing operator|out variant",
    "dim-order": r"dim order|_dim_order\(|memory[ _]format",
    "delegate": r"DELEGATE|XnnpackBackend",
    "empty": r"nonempty|non-empty|numel",
    "dtype": r"dtype|scalar_type|has type",
}


class Verdict(NamedTuple):
    verdict: str
    cause: str
    log: str


def lower(program: Any, xnnpack: bool = False) -> bytes:
    config = EdgeCompileConfig(_check_ir_validity=False)
    if xnnpack:
        partitioner = [XnnpackPartitioner()]
        edge = to_edge_transform_and_lower(program, partitioner=partitioner, compile_config=config)
    else:
        edge = to_edge(program, compile_config=config)
    return bytes(edge.to_executorch().buffer)


def attempt(program: Any, pte: Path, xnnpack: bool) -> str:
    args = tree_leaves(program.example_inputs)
    given = tree_map_only(torch.Tensor, torch.clone, args)
    try:
        pte.write_bytes(lower(program, xnnpack))
    except Exception as error:
        os.write(2, f"{error!r} {error.__cause__!r}".encode())
        return "export-fails"
    loaded = Runtime.get().load_program(pte.read_bytes())
    got = loaded.load_method("forward").execute(given)
    wanted = [torch.as_tensor(v) for v in tree_leaves(program.module()(*args))]
    pairs = zip(map(torch.as_tensor, got[len(got) - len(wanted) :]), wanted, strict=True)
    return "runs" if all(a.shape == b.shape and is_close(a, b) for a, b in pairs) else "wrong"


def judge(program: Any, pte: Path, xnnpack: bool = False) -> Verdict:
    """Leaves the lowered program at `pte`. The runtime may abort, so it gets a process."""
    pte.unlink(missing_ok=True)
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        if not (child := os.fork()):
            os.dup2(log.fileno(), 2)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            verdict = "fails"
            try:
                verdict = attempt(program, pte, xnnpack)
            except Exception as error:
                os.write(2, repr(error).encode())
            finally:
                os._exit(VERDICTS.index(verdict))
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        log.seek(0)
        lines = [line for line in log if not re.search("cpuinfo|Warning|^ ", line)]
    verdict, text = VERDICTS[code] if code >= 0 else "fails", " ".join("".join(lines).split())
    cause = next((name for name, sign in CAUSES.items() if re.search(sign, text)), "argument")
    return Verdict(verdict, "-" if verdict in ("runs", "wrong") else cause, text)
