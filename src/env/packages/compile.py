"""Compiles bytecode: compile.py SOURCES TARGET, with one path from SOURCES on each line of the input.

It lands below TARGET, where importing would put it below SOURCES.
"""

import gc
import os
import py_compile
import sys
from importlib.util import cache_from_source

gc.disable()
for name in sys.stdin.read().splitlines():
    target = cache_from_source(os.path.join(sys.argv[2], name))
    if not os.path.exists(target):
        py_compile.compile(
            os.path.join(sys.argv[1], name),
            target,
            quiet=2,
            invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP,
        )
