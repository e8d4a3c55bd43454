import os

import pytest

# Some tests fork after PyTorch has run, and OpenMP's threads would leave the child hanging.
os.environ["OMP_NUM_THREADS"] = "1"


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the configuration and state of whoever runs it."""
    home = tmp_path_factory.mktemp("home")
    for name in ("CONFIG", "STATE"):
        monkeypatch.setitem(os.environ, f"XDG_{name}_HOME", str(home / name.lower()))
    return home
