"""The `nc` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python would see Ctrl-C only once the command is over.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["nc", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
