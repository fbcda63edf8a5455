"""`python -m rwheel`: runs the program on the venv of this interpreter, if it is in one."""

import os
import signal
import subprocess
import sys

from . import find_program


def main() -> None:
    command = [find_program(), *sys.argv[1:]]
    if sys.prefix != sys.base_prefix:
        os.environ["VIRTUAL_ENV"] = sys.prefix
    if os.name != "nt":
        os.execv(command[0], command)
    # Ctrl-C reaches the program too, which must have time to roll back.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


main()
