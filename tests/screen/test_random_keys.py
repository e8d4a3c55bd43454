"""No run of keys, clicks and resizes may crash dimscope, or leak in a sanitized build."""

import fcntl
import os
import pty
import random
import select
import shutil
import struct
import subprocess
import termios

import pytest
from harness import DIMSCOPE, FIXTURES
from sample import NET, long_chain
from terminal import PATIENCE

KEYS_IN_ALL = 10_000
SEED = int(os.environ.get("DIMSCOPE_SEED", "1"))

ARROWS = [f"\x1bO{letter}" for letter in "ABCDHF"] + ["\x1b[5~", "\x1b[6~", "\x1b[3~", "\x1b[Z"]
CONTROLS = list("\r\r\r\r\t\x7f\x07\x07\x07\x0f\x12\x02\x04\x06\x15\x17\x0b")
KEYS = [*map(chr, range(32, 127)), *"jjjjkkhhllqqqyu模", *ARROWS, *CONTROLS, "\x1b[15~"]
PROMPTING = list(":/=eErRibxAXfW")
# Letters alone would seldom spell a command.
PHRASES = [
    *(f"\x07:{line}\r" for line in ("pass dce", "step cse", "step fuse-permutes", "queue dce")),
    *(f"\x07:{line}\r" for line in ("filter layout!=contiguous", "sort name", "history 0")),
    *("\x07b\r", "\x07x\r", "\x07A\r", "\x07X\r", "\x07Rz\t\r", "\x07r\t\t\t\r", "\x07/e\r"),
]
SIZES = [(1, 1), (2, 3), (9, 40), (24, 80), (24, 80), (50, 160), (3, 200), (13, 121)]
# Random words may spell anything, so the commands that write are taken away.
INIT = """
dimscope.bind("listing", "q", "redraw")
for _, name in ipairs { "write", "w", "wq",  "recipe", "dot", "lua", "compare" } do
  dimscope.command { name = name, summary = "Off", run = function() end }
end
"""


def random_input(rng):
    if rng.random() < 0.03:
        return rng.choice(PHRASES)
    if rng.random() < 0.03:
        return f"\x1b[<{rng.choice((0, 0, 64, 65))};{rng.randint(1, 90)};{rng.randint(1, 30)}M"
    key = rng.choice(KEYS)
    if key in PROMPTING:  # else most keys would only be typed at the prompt
        key += "".join(rng.choices([*KEYS, *"\t" * 30], k=rng.randrange(4))) + rng.choice("\r\x07")
    return key


class Session:
    """dimscope on a bare pseudo-terminal, which is quicker than tmux and can be 1x1."""

    def __init__(self, path):
        self.master, self.slave = pty.openpty()
        self.resize((24, 80))
        self.log = path.with_name("stderr")
        settings = {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8", "DIMSCOPE_MOUSE": "1"}
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [DIMSCOPE, path.name],
                cwd=path.parent,
                env={**os.environ, **settings, "HOME": str(path.parent)},
                stdin=self.slave,
                stdout=self.slave,
                stderr=log,
                start_new_session=True,
                preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            )
        assert select.select([self.master], [], [], PATIENCE)[0]
        self.drain(lambda: not termios.tcgetattr(self.slave)[3] & termios.ICANON)

    def resize(self, size):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", *size, 0, 0))

    def drain(self, done):
        for _ in range(PATIENCE * 200):
            while select.select([self.master], [], [], 0.005)[0]:
                os.read(self.master, 65536)
            if done() or self.process.poll() is not None:
                return
        self.process.kill()
        pytest.fail("dimscope hangs")

    def check_exit(self):
        self.drain(lambda: False)
        os.close(self.master)
        os.close(self.slave)
        complaints = self.log.read_text()
        assert self.process.returncode == 0 and not complaints, complaints

    def type(self, text):
        os.write(self.master, text.encode())
        self.drain(lambda: fcntl.ioctl(self.slave, termios.FIONREAD, bytes(4)) == bytes(4))


MODELS = [
    "net.dsg",
    "long.dsg",
    "pt2/control_flow.pt2",
    "device/softmax_channels_last.pte",
    "onnx/batch_heads.traced.onnx",
]


@pytest.mark.parametrize("name", MODELS)
def test_random_keys_and_resizes(name, tmp_path, private_home):
    if name.endswith(".dsg"):
        (tmp_path / name).write_text(NET if name == "net.dsg" else long_chain())
    else:
        shutil.copy(FIXTURES / name, tmp_path)
    (private_home / "config/dimscope").mkdir(parents=True)
    (private_home / "config/dimscope/init.lua").write_text(INIT)
    rng = random.Random(f"{SEED} {name}")
    path = next(tmp_path.iterdir())
    session = Session(path)
    for _ in range(KEYS_IN_ALL // len(MODELS) // 20):
        session.type("".join(random_input(rng) for _ in range(20)))
        if session.process.poll() is not None:  # the keys happened to spell :q
            session.check_exit()
            session = Session(path)
        if rng.random() < 0.3:
            session.resize(rng.choice(SIZES))
    session.type("\x07\x07:quit!\r")
    session.check_exit()
