"""Runs dimscope with a fork of this process as its Python, which saves importing PyTorch again."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import DIMSCOPE, ROOT
from stand_in import script

sys.path.insert(0, str(ROOT / "python"))


def bridged(*args, status):
    """Standard output, then standard error. Checks the exit status."""
    with tempfile.TemporaryDirectory() as name:
        asked, done = Path(name, "asked"), Path(name, "done")
        os.mkfifo(asked)
        os.mkfifo(done)
        python = script(Path(name, "python"), f'echo "$2" >"{asked}"; cat "{done}"')
        if not (server := os.fork()):
            try:
                folder = asked.read_text().strip()
                if not os.fork():
                    from dimscope_bridge.protocol import serve

                    serve(folder)
                os.wait()
                done.write_text("")
            finally:
                os._exit(0)
        command = [DIMSCOPE, *map(str, args), "--python", python]
        result = subprocess.run(command, capture_output=True, text=True, timeout=300)
        os.kill(server, 9)
        os.waitpid(server, 0)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


def bridged_json(*args, status):
    return json.JSONDecoder().raw_decode(bridged(*args, "--json", status=status))[0]
