"""The `cotan` command."""

import os
import signal
import sys

from . import _core


def main() -> int:
    # As for any other program, these end it at once.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return _core.run_command([b"cotan", *map(os.fsencode, sys.argv[1:])])


if __name__ == "__main__":
    sys.exit(main())
