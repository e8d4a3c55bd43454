"""Drives dimscope in a real terminal: a tmux server of the test's own."""

import os
import re
import shlex
import subprocess
import time

from harness import DIMSCOPE

PATIENCE = int(os.environ.get("DIMSCOPE_PATIENCE", "60"))  # seconds that a failing test waits


def eventually(condition, describe=str):
    """Waits until `condition()` gives something true, and returns that."""
    deadline = time.monotonic() + PATIENCE
    pause = 0.01
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting: {describe()}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return result


class Terminal:
    """One dimscope, whose working folder is `folder`. The methods that act return self."""

    def __init__(self, socket, folder, args, size, env, job_control):
        self.socket, self.folder = str(socket), folder
        self.status_file = socket.with_suffix(".status")
        self.pid_file = socket.with_suffix(".pid")
        settings = {"LC_ALL": "C.UTF-8", "TERM": "screen-256color", **env}
        program = [
            "env",
            "-u",
            "NO_COLOR",
            *map("=".join, settings.items()),
        ]
        program += [DIMSCOPE, *map(str, args)]
        noting_pid = ["sh", "-c", 'echo $$ >"$0"; exec "$@"', str(self.pid_file), *program]
        # The shell outlives dimscope, so that the terminal can be examined afterwards.
        script = f"trap : INT; ulimit -c 0; {shlex.join(noting_pid)}; "
        if job_control:  # after Ctrl-Z, Enter brings it back
            script = f"set -m; {script} read -r line; fg; "
        script += f"echo $? >{shlex.quote(str(self.status_file))}; exec cat"
        width, height = map(str, size)
        self.tmux(
            *("set", "-g", "status", "off", ";", "set", "-s", "escape-time", "0", ";"),
            *("new-session", "-d", "-x", width, "-y", height, "-c", str(folder)),
            *("sh", "-c", script),
        )

    def tmux(self, *args, check=True):
        command = ["tmux", "-u", "-f", os.devnull, "-S", self.socket, *args]
        return subprocess.run(
            command, capture_output=True, encoding="utf-8", errors="replace", check=check
        ).stdout

    def screen(self, colours=False):
        return self.tmux("capture-pane", "-p", *(["-e"] if colours else []))

    def keys(self, *keys):
        """Presses keys by tmux's names: "j", "Enter", "C-r", "Escape"."""
        self.tmux("send-keys", "--", *keys)
        return self

    def type(self, text):
        self.tmux("send-keys", "-H", *(f"{byte:x}" for byte in text.encode()))
        return self

    def command(self, line):
        return self.type(f":{line}\r")

    def click(self, x, y, button=0):
        """Button 0 is the left one, and 64 and 65 the wheel; the top left cell is 0, 0."""
        press = f"\x1b[<{button};{x + 1};{y + 1}"
        return self.type(f"{press}M" if button >= 64 else f"{press}M{press}m")

    def resize(self, width, height):
        self.tmux("resize-window", "-x", str(width), "-y", str(height))
        return self

    def wait(self, *present, absent=()):
        """Waits for a screen that has every one of `present` and none of `absent`, and returns it.

        Each is a string or a compiled pattern.
        """

        def shows(screen, wanted):
            return wanted.search(screen) if isinstance(wanted, re.Pattern) else wanted in screen

        def look():
            ended = self.status() is not None
            screen = self.screen()
            if all(shows(screen, text) for text in present):
                # A second look, as the first may have caught a frame that was half written.
                if not any(shows(screen, text) for text in absent) and screen == self.screen():
                    return screen
            assert not ended, f"dimscope ended with status {self.status()}:\n{screen}"
            return None

        return eventually(look, lambda: f"for {present} without {absent} on\n{self.screen()}")

    def pid(self):
        return int(eventually(lambda: self.pid_file.exists() and self.pid_file.read_text()))

    def status(self):
        text = self.status_file.read_text() if self.status_file.exists() else ""
        return int(text) if text else None

    def wait_for_exit(self):
        eventually(lambda: self.status() is not None, self.screen)
        return self.status()

    def quit(self):
        """Leaves without saving. A sanitizer's report shows here, as the exit status."""
        self.keys("C-g").command("quit!")
        assert self.wait_for_exit() == 0, self.tmux("capture-pane", "-p", "-S", "-200")

    def hang_up(self):
        self.tmux("kill-server", check=False)
