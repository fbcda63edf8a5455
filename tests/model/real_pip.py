"""The real pip, forked from a process that has loaded it, since loading takes longer than a whole sequence."""

import json
import subprocess
from importlib.util import find_spec
from pathlib import Path

SERVER = """
import json, os, sys
sys.path.append(sys.argv[1])
from pip._internal.cli.main import main
import pip._internal.commands.install, pip._internal.commands.uninstall
import pip._internal.metadata.importlib, pip._internal.resolution.resolvelib.resolver
print("loaded", flush=True)
for line in sys.stdin:
    if not os.fork():
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        try:
            sys.path_importer_cache.clear()
            os._exit(main(json.loads(line)))
        finally:
            os._exit(1)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


class RealPip:
    """Starts in an empty venv, and serves every later one at the same path."""

    def __init__(self, python: Path, folder: Path):
        folder.mkdir()
        (folder / "pip").symlink_to(Path(find_spec("pip").origin).parent)
        variables = {"PIP_CONFIG_FILE": "/dev/null", "PIP_NO_INDEX": "1", "PIP_ROOT_USER_ACTION": "ignore"}
        variables |= {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_NO_CACHE_DIR": "1", "HOME": str(folder)}
        how = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": variables, "cwd": folder}
        self._server = subprocess.Popen([python, "-I", "-c", SERVER, folder], stderr=subprocess.DEVNULL, **how)
        assert self._server.stdout.readline() == "loaded\n"

    def __call__(self, *words):
        print(json.dumps([*map(str, words)]), file=self._server.stdin, flush=True)
        return int(self._server.stdout.readline())

    def close(self):
        self._server.communicate()
