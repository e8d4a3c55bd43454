import pathlib
import tempfile

import pytest
from sample import NET
from terminal import Terminal


@pytest.fixture
def tui(tmp_path):
    """Runs `dimscope ARGS` in tmp_path. If the test leaves it running, it must quit cleanly."""
    started = []

    def start(*args, size=(80, 24), env=None, job_control=False):
        socket = pathlib.Path(sockets) / str(len(started))
        started.append(Terminal(socket, tmp_path, args, size, env or {}, job_control))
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


@pytest.fixture
def net(tui, tmp_path):
    """dimscope on sample.NET, saved as net.dsg, with its first screen drawn."""
    (tmp_path / "net.dsg").write_text(NET)
    terminal = tui("net.dsg", size=(100, 40))
    terminal.wait("? help")
    return terminal
