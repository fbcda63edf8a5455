"""A program on a pseudo-terminal, with someone to answer it."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios

SEQUENCE = re.compile(r"\x1b\[[?\d;]*[A-Za-z]")


class Terminal:
    def __init__(self, command, variables, cwd, columns=100):
        self.ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
        # Wine wants Enter as a carriage return, and may not yet have told the terminal so.
        modes = termios.tcgetattr(theirs)
        termios.tcsetattr(theirs, termios.TCSANOW, [modes[0] & ~termios.ICRNL, *modes[1:]])
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
        # As its controlling terminal, so that Ctrl-C is a signal.
        words = ["setsid", "--ctty", "--wait", *map(str, command)]
        self.process = subprocess.Popen(words, env={"TERM": "xterm", **variables}, cwd=cwd, **streams)
        os.close(theirs)
        self.bytes = b""

    @property
    def written(self):
        return self.bytes.decode(errors="replace")

    @property
    def text(self):
        """Without sequences. Wine moves the cursor where a program has written spaces."""
        return SEQUENCE.sub(lambda found: " " if found[0].endswith("C") else "", self.written)

    def _read(self):
        assert select.select([self.ours], [], [], 120)[0], self.text
        try:
            chunk = os.read(self.ours, 65536)
        except OSError:  # Linux's way to say that the other end is closed.
            chunk = b""
        self.bytes += chunk
        return chunk

    def wait_for(self, words, times=1):
        while self.text.count(words) < times:
            assert self._read(), self.text

    def type(self, keys):
        os.write(self.ours, keys.encode())

    def finish(self):
        """The exit status."""
        while self._read():
            pass
        os.close(self.ours)
        print(self.text)
        return self.process.wait()
