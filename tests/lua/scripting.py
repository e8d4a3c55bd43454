"""Runs Lua, and text graphs, in the real program."""

from harness import ask, run


class Bench:
    """A folder with one model in it."""

    def __init__(self, folder):
        self.folder = folder
        self.model = folder / "model.dsg"
        self.out = folder / "out.dsg"

    def load(self, text):
        self.model.write_text("dimscope 1\n" + text)
        return self

    def script(self, body):
        """A pass whose `run` has this body, which starts on line 2."""
        path = self.folder / "pass.lua"
        path.write_text(f"return {{ run = function(graph)\n{body}\nend }}\n")
        return path

    def apply(self, spec):
        """The pass's report, and the model's text afterwards."""
        [report] = ask("run", self.model, "-p", spec, "-o", self.out)
        return report, self.out.read_text()

    def lua(self, body):
        return self.apply(self.script(body))

    def failure(self, body):
        done = run("run", self.model, "-p", self.script(body), "-o", self.out, status=2)
        assert not self.out.exists()
        return done.stderr
