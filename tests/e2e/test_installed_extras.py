"""The requirements of an extra that a package was installed with bind like its own."""

import pytest

from fixtures.replica import Wheel


def app(version, limit):
    return Wheel("app", version, [f"lib{limit}; extra == 'x'", "app[x]; extra == 'all'"])


@pytest.fixture(autouse=True)
def packages(pypi):
    pypi.add(Wheel("app", "0.1"), app("1.0", "<2"), Wheel("lib", "1.0"), Wheel("lib", "2.0"))
    pypi.add(Wheel("b", "1.0", ["lib"]), Wheel("b", "2.0", ["lib>=2"]), Wheel("suite", "1.0", ["app[x]"]))


@pytest.mark.parametrize("beside", [[], ["app"]], ids=["alone", "beside-app"])
@pytest.mark.parametrize("first", ["app[x]", "app[all]", "suite"])
def test_a_request_gives_way_to_an_extras_limit(rwheel, first, beside):
    rwheel("install", first)
    result = rwheel("install", "b", *beside, "--json")
    assert result.installs == {"b": "1.0"} and "app[x] 1.0 requires lib<2" in result.err


@pytest.mark.parametrize("beside", [[], ["app"]], ids=["alone", "beside-app"])
def test_it_is_broken_only_with_a_warning(rwheel, pypi, beside):
    rwheel("install", "app[x]")
    pypi.add(app("1.1", "<2"))
    result = rwheel("install", "b==2.0", *beside, "--json")
    assert result.installs == {"b": "2.0", "lib": "2.0"}
    assert "warning: app[x] 1.0 requires lib<2, but lib will be 2.0" in result.err


@pytest.mark.parametrize("words", [["b==2.0"], ["b==2.0", "app"], ["-U", "app"]], ids=" ".join)
def test_the_package_and_what_its_extra_needs_move_together(rwheel, pypi, words):
    rwheel("install", "app[x]")
    pypi.add(app("2.0", ">=2"))
    assert "warning" not in rwheel("install", *words).err
    assert rwheel.venv.installed().items() >= {"app": "2.0", "lib": "2.0"}.items()


def test_the_limit_outlasts_an_upgrade_that_does_not_name_the_extra(rwheel, pypi):
    rwheel("install", "app[x]")
    pypi.add(app("1.1", "<2"))
    rwheel("install", "-U", "app")
    assert rwheel("install", "b", "--json").installs == {"b": "1.0"}


def test_an_extra_that_nobody_asked_for_binds_nothing(rwheel):
    rwheel("install", "app", "b==1.0", "-c", rwheel.write("c.txt", "lib==1.0"))
    result = rwheel("install", "-U", "b", "--json")
    assert result.installs == {"b": "2.0", "lib": "2.0"} and "warning" not in result.err


def test_doctor_mends_a_limit_that_another_tool_has_broken(rwheel, pypi):
    rwheel("install", "app[x]")
    rwheel.pip_install(pypi, "lib==2.0")
    assert "app 1.0 requires lib<2, but 2.0 is installed" in rwheel("doctor", code=1).out
    rwheel("doctor", "--fix")
    assert rwheel.venv.installed() == {"app": "1.0", "lib": "1.0"}


@pytest.mark.parametrize("beside", [[], ["app"]], ids=["alone", "beside-app"])
def test_what_was_removed_comes_back_within_the_limit(rwheel, beside):
    rwheel("install", "app[x]")
    rwheel("uninstall", "lib")
    assert rwheel("install", "lib", *beside, "--json").installs == {"lib": "1.0"}
