"""Stand-ins for what ComfyUI's packages hold, and real pip to make those packages with."""

import sys

from comfyui import write_comfyui
from harness import bundled_python

from fixtures.packaged_comfyui import DESKTOP_DELETIONS, PORTABLE_DELETIONS, TEMPLATE_MEDIA, Packager
from fixtures.replica import Wheel

TEMPLATES = "comfyui-workflow-templates"


def publish_templates(pypi):
    pypi.add(Wheel(TEMPLATES, "1.0", [f"{name}==1.0" for name in TEMPLATE_MEDIA]), *map(Wheel, TEMPLATE_MEDIA))


def with_development_files(index):
    """Gives the index's torch the script and the files for compilers that a real one has."""
    folders = [name for name in DESKTOP_DELETIONS if "*" not in name]
    names = [*PORTABLE_DELETIONS, "torch/lib/c10.lib", "torch/lib/libshm.a", *(f"{name}/part" for name in folders)]
    for wheel in index.files("torch"):
        wheel.files = {**wheel.files, **{name: name for name in names}}
        wheel.scripts = {"torchrun": "torch:main"}


def checkout(rwheel, requirements, main):
    folder = rwheel.folder / "checkout"
    write_comfyui(folder, f"{TEMPLATES}==1.0\n{requirements}", main)
    return folder


def packager(rwheel):
    """For Linux, where pip takes the replica for PyPI."""

    def pip(python, *arguments):
        env = {"PIP_INDEX_URL": rwheel.replica.local(rwheel.replica.pypi.url)}
        with rwheel.replica.linking_to_itself():
            rwheel.run(sys.executable, "-m", "pip", "--python", python, *arguments, env=env)

    def make_python(folder):
        python = bundled_python(folder)
        python.with_name("python").symlink_to(python.name)
        return python

    return Packager(make_python, pip, rwheel.run)


def assert_untouched(report):
    """Of `setup --json`, which may still add the shim."""
    (application,) = report["applications"]
    assert [application[key] for key in ("found", "install", "remove", "left")] == [[]] * 4
