"""The `seamline` command, as pip installs it."""

import os
import signal
import sys

from seamline import _core


def main() -> int:
    # Python would hold Ctrl-C back until the native code returns, and ignores a closed pipe.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return _core.main([os.fsencode(argument) for argument in sys.argv[1:]])
