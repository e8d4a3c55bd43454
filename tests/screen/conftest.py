import pathlib
import tempfile

import pytest
from terminal import Terminal


@pytest.fixture
def tui(tmp_path):
    """Runs `dimscope ARGS` in tmp_path. If the test leaves it running, it must quit cleanly."""
    started = []

    def start(*args, size=(80, 24), env=None):
        socket = pathlib.Path(sockets) / str(len(started))
        started.append(Terminal(socket, tmp_path, args, size, env or {}))
        return started[-1]

    # tmp_path can be too long for the name of a socket.
    with tempfile.TemporaryDirectory() as sockets:
        yield start
        try:
            for terminal in started:
                if terminal.status() is None and terminal.tmux("list-panes", check=False):
                    terminal.quit()
        finally:
            for terminal in started:
                terminal.hang_up()
