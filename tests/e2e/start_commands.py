"""Applications that say how they were started, for the tests of the command that `setup` prints."""

PROGRAM = "import os, sys, core\nprint('started', ascii([sys.prefix, os.getcwd(), *sys.argv[1:]]))\n"
FORGE = {"launch.py": PROGRAM, "webui.py": "", "modules_forge/a.py": "", "requirements_versions.txt": "core\n"}


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def start_lines(screen):
    return [line.strip() for line in screen.rpartition("To start")[2].splitlines()[1:]]


def started(*facts):
    """What `PROGRAM` prints, given its environment, its folder and its arguments."""
    return f"started {[str(fact) for fact in facts]!a}"
