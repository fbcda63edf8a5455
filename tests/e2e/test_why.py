import pytest

from fixtures.replica import Wheel, amd


@pytest.fixture
def wheels(pypi):
    published = [
        Wheel("app", "1.0", ["engine[fast]>=2"]),
        Wheel("engine", "2.0", ["core<3; extra == 'fast'", "plots; extra == 'draw'", "app"]),
        Wheel("tool", "1.0", ["core>=1; os_name == 'posix'"]),
        Wheel("fan", files={"fan.py": "def go():\n    import core\n"}),
        *(Wheel("core", version) for version in ("1.0", "2.0", "3.0")),
        Wheel("core", "4.0", requires_python=">=4"),
    ]
    pypi.add(*published)
    return published


def test_every_chain_leads_back_to_a_request(rwheel, wheels):
    rwheel.write("requirements.txt", "fan\napp>=1\n")
    rwheel("install", "-r", "requirements.txt", "tool")
    text = rwheel("why", "core", "--offline").out
    assert text.startswith(f"""core 2.0
It is here because tool, engine need it.
It is not newer because engine 2.0 requires core<3 ; extra == "fast".

core
├── tool 1.0 requires core>=1 ; os_name == "posix"
│   └── you asked for tool (the command line in {rwheel.cwd})
└── engine 2.0 requires core<3 ; extra == "fast"
    └── app 1.0 requires engine[fast]>=2
        └── you asked for app>=1 ({rwheel.cwd}/requirements.txt:2)
""")

    answer = rwheel("why", "CORE", "--json").json
    assert answer["index"] == "https://pypi.org/simple/"
    assert answer["held_back_by"] == ['engine 2.0 requires core<3 ; extra == "fast"']
    assert [version for group in answer["passed_over"] for version in group["versions"]] == ["4.0", "3.0"]
    assert answer["imported_by"] == ["fan"]
    assert answer["verification"].startswith("imports (")


def test_why_not_that_version(rwheel, wheels):
    rwheel.write("constraints.txt", "core!=2.0\n")
    rwheel("install", "app", "-c", "constraints.txt")
    assert "engine 2.0 requires core<3" in rwheel("why", "core==3.0", "--json").json["why_not"][0]
    assert "constraints.txt:1" in rwheel("why", "core==2.0", "--json").json["why_not"][0]
    assert "nothing known here rules it out" in rwheel("why", "core==0.5").out
    assert "Why not" not in rwheel("why", "core==1.0").out


def test_an_environment_that_pip_built_is_explained_too(rwheel, wheels):
    for wheel in wheels[:-1]:
        wheel.write(rwheel.cwd / "wheels")
    rwheel.pip("install", "app", "--find-links", "wheels")
    text = rwheel("why", "core").out
    assert "app 1.0 requires engine[fast]>=2" in text
    assert "you asked for app (with pip)" in text
    assert "installed by pip" in text
    assert not (rwheel.venv.path / ".rwheel").exists()


def test_an_absent_name_says_why_it_is_absent(rwheel, wheels):
    rwheel("install", "app")
    rwheel("uninstall", "core")
    assert "core is not installed, though it is needed" in rwheel("why", "core").out
    assert "`uninstall core` removed 2.0" in rwheel("why", "core").out
    assert 'engine 2.0 lists plots ; extra == "draw"' in rwheel("why", "plots").out
    assert "nothing here needs it" in rwheel("why", "stranger", code=1).out


def test_a_newer_torch_is_passed_over_for_what_its_toolkit_lacks(rwheel, vendors):
    for gpu in "cpu", "gfx1100":
        rwheel("install", "torch", "torchvision", "--gpu", gpu, "--verify", "off")
    text = rwheel("why", "torch").out
    assert "2.15.0+rocm10.2.0: it is built for rocm10.2.0, which has no torchvision" in text
    assert "rwheel added" not in text
    chain = rwheel("why", "rocm-sdk-device-gfx1100", "--all").out
    assert "you asked for torch" in chain and "amd-torch-device-gfx110x" not in chain


def test_a_better_backend_that_cannot_meet_the_request_is_named_and_explained(rwheel, vendors):
    assert "passed over" not in rwheel("install", "torch", "--gpu", "gfx1201", "--dry-run").err

    vendors.index(amd.STABLE).remove("amd-torch-device-gfx1201")
    assert "note: passed over amd-stable," in rwheel("install", "torch", "--gpu", "gfx1201", "--verify", "off").err
    assert "amd-stable: cannot install torch" in rwheel("why", "torch").out
    [passed] = rwheel("why", "torch", "--json").json["passed_backends"]
    assert passed["name"] == "amd-stable"
    assert "amd-torch-device-gfx1201 was not found" in passed["reason"]
    assert rwheel("why", "filelock", "--json").json["passed_backends"] == []


def test_the_answer_fits_a_screen_unless_all_is_asked_for(rwheel, pypi):
    users = [Wheel(f"user{number}", "1.0", ["core<9"]) for number in range(40)]
    pypi.add(Wheel("core"), *users, Wheel("app", "1.0", [user.name for user in users]))
    rwheel("install", "app")
    text = rwheel("why", "core").out
    assert len(text.splitlines()) <= 24 and "and 37 more need it" in text and "you asked for app" in text
    assert "why core --all" in text
    assert rwheel("why", "core", "--all").out.count("requires core<9") == 40


def test_a_limit_that_keeps_nothing_out_is_not_blamed(rwheel, pypi):
    pypi.add(
        Wheel("numpy", "2.4"),
        *(Wheel("numpy", version, requires_python=">=4") for version in ("2.5rc1", "2.5", "2.8rc1")),
    )
    pypi.add(Wheel("scipy", "1.0", ["numpy<2.7"]))
    rwheel("install", "scipy")
    assert "2.5 was passed over: it needs Python >=4" in rwheel("why", "numpy").out
    assert rwheel("why", "numpy", "--json").json["held_back_by"] == []


@pytest.mark.parametrize("module", ["cv2", "PIL"])
def test_a_module_stands_for_its_distribution(rwheel, pypi, module):
    pypi.add(Wheel("imaging", files={f"{module}/__init__.py": ""}))
    rwheel("install", "imaging")
    assert rwheel("why", module).out.startswith(f"imaging 1.0, which has the module {module}\n")


def test_a_deep_chain_is_cut_short_and_still_ends_at_its_request(rwheel, pypi):
    pypi.add(*(Wheel(f"link{number}", "1.0", [f"link{number + 1}"]) for number in range(300)), Wheel("link300"))
    rwheel("install", "link0", "--verify", "off")
    assert "through 280 packages more, you asked for link0" in rwheel("why", "link300", "--all").out
    assert len(rwheel("why", "link300").out.splitlines()) <= 24
