"""The `cltune` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python has changed these two, and `cltune run` must pass on what it was given.
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(sys.argv)
