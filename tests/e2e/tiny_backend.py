"""A build backend for the tests, which they publish as `tinybuild` and, for legacy projects, as `setuptools`.

It runs the project's setup.py, whose variables describe the package, and logs each hook to $BUILD_LOG.
"""

import os
import runpy
import zipfile
from pathlib import Path


def _project(hook):
    project = runpy.run_path("setup.py")
    with open(os.environ["BUILD_LOG"], "a") as log:
        print(hook, project["name"], file=log)
    return project


def _dist_info(project):
    fields = ["Metadata-Version: 2.1", f"Name: {project['name']}", f"Version: {project['version']}"]
    fields += [f"Requires-Dist: {line}" for line in project.get("requires", [])]
    return f"{project['name']}-{project['version']}.dist-info", "\n".join(fields) + "\n"


def _wheel(folder, project, files):
    info, metadata = _dist_info(project)
    tags = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files = {**files, f"{info}/METADATA": metadata, f"{info}/WHEEL": tags}
    name = info.replace(".dist-info", "-py3-none-any.whl")
    with zipfile.ZipFile(Path(folder, name), "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
        archive.writestr(f"{info}/RECORD", "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"]))
    return name


def get_requires_for_build_wheel(config_settings):
    extra = Path("build-needs.txt")
    return extra.read_text().split() if extra.exists() else []


def prepare_metadata_for_build_wheel(folder, config_settings):
    info, metadata = _dist_info(_project("metadata"))
    Path(folder, info).mkdir()
    Path(folder, info, "METADATA").write_text(metadata)
    return info


def build_wheel(folder, config_settings, metadata_directory=None):
    project = _project("wheel")
    module = f"{project['name']}.py"
    facts = f"\nsettings = {config_settings!r}\nbuilt_with = {project.get('built_with')!r}\n"
    facts += f"prepared = {metadata_directory and os.listdir(metadata_directory)!r}\n"
    libraries = {path.name: path.read_bytes() for path in Path().glob("*.so")}
    return _wheel(folder, project, {module: Path(module).read_text() + facts, **libraries})


def build_editable(folder, config_settings, metadata_directory=None):
    project = _project("editable")
    project["requires"] = [*project.get("requires", []), *project.get("editable_requires", [])]
    remark = f"# {config_settings}\n" if config_settings else ""
    return _wheel(folder, project, {f"{project['name']}.pth": f"{Path.cwd()}\n{remark}"})
