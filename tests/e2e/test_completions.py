"""Each shell's completions, run by that shell."""

import os
import pty
import shutil
import subprocess

import pytest

COMPLETED = {
    "unh": "unhold",
    "cache p": "prune",
    "pip install -q x --dry": "--dry-run",
    "install -r req": "requirements.txt",
    "install torch --gpu au": "auto",
    "completions fi": "fish",
}


def press_tab(rwheel, command, start):
    """Types each line into an interactive shell, presses Tab, and has the shell print what stands there then."""
    ours, theirs = pty.openpty()
    how = {"stdin": theirs, "stdout": theirs, "stderr": theirs, "start_new_session": True}
    with subprocess.Popen(command, env=rwheel.variables({"TERM": "xterm"}), cwd=rwheel.cwd, **how) as shell:
        try:
            shown = ""
            # A shell throws away what was typed ahead of its prompt.
            for count, line in enumerate([start, *(f"rwheel {typed}\t\x01echo >>completed " for typed in COMPLETED)]):
                os.write(ours, f"{line}\n".encode())
                while shown.count("ready:") <= count:
                    shown += os.read(ours, 65536).decode(errors="replace")
        finally:
            shell.kill()
            os.close(ours)
            os.close(theirs)
    return [line.split()[-1] for line in (rwheel.cwd / "completed").read_text().splitlines()]


def in_bash(rwheel, program):
    return press_tab(rwheel, [program, "--norc", "-i"], "source ./script.ps1; PS1=ready''\\:")


def in_zsh(rwheel, program):
    start = "bindkey -e; autoload compinit; compinit -uD; source ./script.ps1; PS1=ready''\\:"
    return press_tab(rwheel, [program, "-fi"], start)


def in_fish(rwheel, program):
    asks = "".join(f"complete -C 'rwheel {typed}' | head -1;" for typed in COMPLETED)
    return rwheel.run(program, "--no-config", "-c", f"source script.ps1; {asks}").out.split()


def in_powershell(rwheel, program):
    lines = (f"rwheel {typed}" for typed in COMPLETED)
    asks = "".join(f"(TabExpansion2 '{line}' {len(line)}).CompletionMatches.CompletionText;" for line in lines)
    env = {"DOTNET_ROOT": os.environ.get("DOTNET_ROOT"), "POWERSHELL_TELEMETRY_OPTOUT": 1}
    words = rwheel.run(program, "-NoProfile", "-Command", f". ./script.ps1; {asks}", env=env).out.split()
    return [word.removeprefix("./") for word in words]


@pytest.mark.parametrize(
    ("shell", "name", "complete"),
    [
        ("bash", "bash", in_bash),
        ("zsh", "zsh", in_zsh),
        ("fish", "fish", in_fish),
        ("powershell", "pwsh", in_powershell),
    ],
)
def test_commands_flags_values_and_files_are_completed(rwheel, shell, name, complete):
    program = shutil.which(name) or pytest.skip(f"{name} is not installed")
    rwheel.write("requirements.txt", "")
    # Only PowerShell cares about the file's name.
    rwheel.write("script.ps1", rwheel("completions", shell).out)
    assert complete(rwheel, program) == list(COMPLETED.values())
