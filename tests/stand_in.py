"""Stand-ins for the user's Python, for what can be tested without a runtime."""

import json
import sys

ANSWERS = """
import json, sys
request = json.load(open(sys.argv[2] + "/request"))
json.dump(request, open(sys.argv[0] + ".request", "w"))
"""


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def answering(folder, expression):
    """A Python that answers with this expression, which may read `request`."""
    path = folder / "python"
    reply = f'json.dump({expression}, open(sys.argv[2] + "/answer", "w"))'
    path.write_text(f"#!{sys.executable} -S\n{ANSWERS}{reply}\n")
    path.chmod(0o755)
    return path


def last_request(python):
    return json.loads(python.with_suffix(".request").read_text())
