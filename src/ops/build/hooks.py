"""Calls one hook of a project's build backend (PEP 517, 660).

It runs in the project's folder, in a process of its own. A request comes as JSON on stdin. The answer goes to the file
that the request names, since stdout belongs to the build's log; it is null if the backend lacks an optional hook.
"""

import importlib
import json
import os
import sys
from typing import Any, List


def load_backend(name: str, backend_path: List[str]) -> Any:
    sys.path[:1] = [os.path.abspath(folder) for folder in backend_path]
    module, _, attributes = name.partition(":")
    backend = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    return backend


def main() -> None:
    request = json.loads(sys.stdin.buffer.read().decode("utf-8"))
    hook = getattr(load_backend(request["backend"], request["backend_path"]), request["hook"], None)
    answer = hook(*request["arguments"]) if hook else None
    with open(request["answer"], "w", encoding="utf-8") as file:
        json.dump(answer, file)


if __name__ == "__main__":
    main()
