"""A folder in the shape of ComfyUI's, for the tests of `setup`."""

IDLE = "There is nothing for setup to do"


def write_comfyui(folder, requirements="torch\ntorchvision\n", main="import torch\n"):
    (folder / "comfy").mkdir(parents=True)
    (folder / "custom_nodes").mkdir()
    files = {"main.py": main, "nodes.py": "", "comfy/utils.py": "", "requirements.txt": requirements}
    for name, text in files.items():
        (folder / name).write_text(text)


def write_node(folder, name, requirements=None, code="", **modules):
    node = folder / "custom_nodes" / name
    files = {"__init__.py": code, **{path.replace("__", "/") + ".py": text for path, text in modules.items()}}
    if requirements is not None:
        files["requirements.txt"] = requirements
    for path, text in files.items():
        (node / path).parent.mkdir(parents=True, exist_ok=True)
        (node / path).write_text(text)
    return node


def set_up(rwheel, *words, code=0):
    """Also shows that a second run has nothing to do."""
    first = rwheel("setup", "--yes", *words, code=code)
    assert IDLE not in first.out
    assert IDLE in rwheel("setup", "--yes", *words, code=code).out
    return first.out
