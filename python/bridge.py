"""What dimscope starts in the user's Python: python bridge.py FOLDER.

src/command/bridge/bridge.h says what is in the folder.
"""

import os
import sys

# Nothing in the working folder may be imported: it often holds what came with a model.
sys.path[:] = [path for path in sys.path if os.path.realpath(path) != os.path.realpath(".")]
sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
sys.dont_write_bytecode = True

if __name__ == "__main__":
    from dimscope_bridge.protocol import serve

    serve(sys.argv[1])
