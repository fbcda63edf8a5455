"""What rwheel lacks goes to the real pip or uv, which must leave torch and the held packages alone."""

import pytest
from shims import launcher_uv, publish_tools

from fixtures.replica import Wheel


@pytest.fixture(autouse=True)
def wheelhouse(rwheel):
    wheels = [Wheel(name, version) for name in ("lib", "torch") for version in ("1.0", "2.0")]
    for wheel in [*wheels, Wheel("app", "1.0", ["lib", "torch"])]:
        wheel.write(rwheel.cwd / "wheels")
    rwheel("install", "--no-index", "-f", "wheels", "--verify=off", "--gpu=default", "lib==1.0", "torch==1.0")
    rwheel("hold", "lib")
    rwheel.write("uv.toml", 'no-index = true\nfind-links = ["wheels"]\n')
    rwheel.env.update(PIP_NO_INDEX="1", PIP_FIND_LINKS=rwheel.cwd / "wheels")


@pytest.fixture
def uv(rwheel):
    program = launcher_uv(rwheel)
    rwheel("shim", "install", "--uv", program)
    return lambda *words, **how: rwheel.run(program, "pip", *words, **how)


def versions(rwheel):
    return {name: version for name, version in rwheel.venv.installed().items() if name != "pip"}


def test_pip_takes_a_flag_that_rwheel_lacks(rwheel, pip, pypi):
    words = ["install", "--check-build-dependencies", "-U", "--upgrade-strategy=eager", "--", "app"]
    assert "`pip install pip`" in pip(*words, code=2).err
    publish_tools(pypi)
    rwheel("install", "pip", "--isolated", "--verify=off")
    assert "so the real pip takes this command" in pip(*words).err
    assert versions(rwheel) == {"app": "1.0", "lib": "1.0", "torch": "1.0"}
    assert "lib is held" in pip("uninstall", "--no-proxy-env", "-y", "lib", code=1).err
    assert "does not support" in rwheel("pip", *words, code=2).err


def test_uv_compiles_for_every_platform(rwheel, uv):
    rwheel.write("sub/needs.in", "lib; sys_platform == 'win32'")
    result = uv("compile", "--universal", "--directory", "sub", "needs.in")
    assert "lib==2.0 ; sys_platform == 'win32'" in result.out and "`--universal`, so the real uv" in result.err


@pytest.mark.parametrize("cause", ["flag", "setting"])
def test_uv_installs_within_the_constraints(rwheel, uv, cause):
    if cause == "setting":
        with (rwheel.cwd / "uv.toml").open("a") as file:
            file.write('dependency-metadata = [{ name = "app", version = "1.0", requires-dist = ["lib", "torch"] }]')
    result = uv("install", "-U", "app", *(["--no-installer-metadata"] if cause == "flag" else []))
    assert "with the installed torch and what is held as constraints" in result.err
    assert versions(rwheel) == {"app": "1.0", "lib": "1.0", "torch": "1.0"}


def test_an_ordinary_failure_is_not_handed_over(rwheel, uv):
    assert "real uv" not in uv("install", "absent", code=1).err
