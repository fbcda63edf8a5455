"""Requirements files that name a backend, as projects really write them."""

import pytest

from fixtures.replica import Sdist, Wheel, amd, stubs

pytestmark = pytest.mark.usefixtures("vendors")

WINDOWS = ("--python-platform", "windows")
RADEON_LINUX = "https://repo.radeon.com/rocm/manylinux/rocm-rel-7.2/"
RADEON_WINDOWS = "https://repo.radeon.com/rocm/windows/rocm-rel-7.2.1/"

LINUX_ONLY = """\
--extra-index-url https://download.pytorch.org/whl/rocm6.3
torch==2.9.1+rocm6.3
torchvision==0.24.1+rocm6.3
numpy
"""


@pytest.mark.parametrize(("python", "nearest"), [("3.11", "2.11.0+rocm7.13.0"), ("3.12", "2.9.1+rocm7.2.1")])
def test_a_linux_only_pin_names_the_nearest_build_and_a_command_that_works(rwheel, python, nearest):
    target = (*WINDOWS, "--python-version", python, "--dry-run")
    result = rwheel("install", "-r", rwheel.write("rocm.txt", LINUX_ONLY), "--gpu", "gfx1200", *target, code=1)
    assert "torch==2.9.1+rocm6.3" in result.err
    assert "Linux-only" in result.err
    assert "--retarget" in result.err
    assert f"rwheel install torch=={nearest} --gpu gfx1200" in result.err
    assert rwheel("install", f"torch=={nearest}", "--gpu", "gfx1200", *target, "--json").installs["torch"] == nearest


def test_retarget_installs_the_file_unedited_and_is_remembered(rwheel, vendors):
    install = ("install", "-r", rwheel.write("rocm.txt", LINUX_ONLY), *WINDOWS, "--python-version", "3.11", "--json")
    first = rwheel(*install, "--gpu", "gfx1200", "--retarget")
    assert (first.installs["torch"], first.installs["torchvision"]) == ("2.11.0+rocm7.13.0", "0.26.0+rocm7.13.0")

    vendors.log.clear()
    assert rwheel(*install).installs == {}
    assert vendors.log == []
    assert rwheel(*install, "--upgrade").installs == {}

    rwheel.write("rocm.txt", LINUX_ONLY.replace("6.3", "7.2").replace("2.9.1", "2.13.0").replace("0.24.1", "0.28.0"))
    assert rwheel(*install).installs["torch"] == "2.13.0+rocm10.1.0"
    assert "rocm-sdk-libraries-gfx120x-all" not in rwheel.venv.installed()


def test_a_cuda_pin_on_amd_is_replaced_only_with_consent(rwheel, shared):
    rwheel.use_machine("rx-7900-xtx")
    lines = (shared / "requirements" / "onetrainer" / "requirements-cuda-legacy.txt").read_text().splitlines()
    file = rwheel.write("cuda.txt", "\n".join(line for line in lines if line.startswith(("--", "torch", "triton"))))
    assert "--retarget" in rwheel("install", "-r", file, "--gpu", "auto", code=1).err
    assert rwheel("install", "-r", file, "--retarget", "--json").installs["torch"] == "2.12.0+rocm10.0.0"


def test_retarget_leaves_a_pin_that_serves_the_machine(rwheel):
    rwheel.use_machine("rx-7900-xtx")
    result = rwheel("install", "-r", rwheel.write("rocm.txt", LINUX_ONLY), "--gpu", "auto", "--retarget", "--json")
    assert result.installs["torch"] == "2.9.1+rocm6.3"


def flat_page_file(rwheel, *more):
    lines = [f"--find-links {amd.FLAT_PAGE.format('gfx1151')}index.html", "--pre", "torch", "torchvision", "torchaudio"]
    return rwheel.write("flat.txt", "\n".join([*lines, "onnxruntime", *more]))


def test_a_flat_page_gives_a_matching_set_and_advice_on_onnxruntime(rwheel):
    result = rwheel("install", "-r", flat_page_file(rwheel))
    installed = rwheel.venv.installed()
    assert {installed[name].split("+")[1] for name in ("torch", "torchvision", "torchaudio")} == {"rocm7.13.0a20260423"}
    assert "no ROCm provider" in result.err
    assert "onnxruntime-ep-migraphx" in result.err


@pytest.mark.parametrize("triton", ["triton", "triton==3.6.0"])
def test_triton_on_windows_is_the_triton_windows_that_pairs_with_torch(rwheel, triton):
    result = rwheel("install", "-r", flat_page_file(rwheel, triton), *WINDOWS)
    installed = rwheel.venv.installed()
    assert (installed["torch"][:4], installed["triton-windows"]) == ("2.11", "3.6.0.post26")
    assert "triton-windows 3.6.0.post26 substitutes for triton" in result.err
    assert "onnxruntime-directml" in result.err
    assert "triton==" not in rwheel("freeze").out


def test_triton_is_suggested_on_windows_and_pairs_when_added(rwheel):
    assert "rwheel install triton-windows" in rwheel("install", "torch==2.12.0", "--gpu", "gfx1201", *WINDOWS).err
    doctor = rwheel("doctor", *WINDOWS, code=None)
    assert "rwheel install triton-windows" in doctor.out + doctor.err
    assert rwheel("install", "triton-windows", *WINDOWS, "--json").installs == {"triton-windows": "3.7.1.post27"}


@pytest.fixture
def radeon_extra(vendors, pypi):
    """A project whose extra lists Radeon files for each system, with a different torch on each."""
    version = "2.9.0+rocm7.2.1"
    requires = ["rocm[libraries]==7.2.1"]
    files = stubs.torch(version, version, requires)
    vendors.index(RADEON_WINDOWS).add(Wheel("torch", version, requires, files=files, tag="cp312-cp312-win_amd64"))
    lines = [f"torch @ {RADEON_WINDOWS}torch-2.9.0%2Brocm7.2.1-cp312-cp312-win_amd64.whl ; sys_platform == 'win32'"]
    for python in ("3.11", "3.12"):
        tag = "cp" + python.replace(".", "")
        for name, build in (("torch", "2.9.1%2Brocm7.2.0.lw.git7e1940d4"), ("triton", "3.5.1%2Brocm7.2.0.gita272dfa8")):
            url = f"{RADEON_LINUX}{name}-{build}-{tag}-{tag}-linux_x86_64.whl"
            lines.append(f"{name} @ {url} ; sys_platform == 'linux' and python_version == '{python}'")
    pypi.add(Wheel("trainer", "1.0", [f"{line} and extra == 'rocm'" for line in lines]))
    return lines


@pytest.mark.parametrize("through", ["extra", "project", "file"])
def test_radeon_urls_under_markers_give_each_platform_what_is_written(rwheel, vendors, radeon_extra, through):
    wheel = vendors.pypi.files("trainer")[0].write(rwheel.cwd)
    request = {
        "extra": ["trainer[rocm]"],
        "project": [f"{wheel}[rocm]"],
        "file": ["-r", rwheel.write("radeon.txt", "\n".join(radeon_extra))],
    }[through]

    def plan(*target):
        return rwheel("install", *request, "--dry-run", "--json", *target)

    for python in ("3.11", "3.12"):
        linux = plan("--python-version", python)
        assert linux.installs["torch"] == "2.9.1+rocm7.2.0.lw.git7e1940d4"
        assert f"cp{python.replace('.', '')}-linux" in linux.urls["triton"]
    windows = plan(*WINDOWS, "--python-version", "3.12")
    assert windows.installs["torch"] == "2.9.0+rocm7.2.1"
    assert windows.urls["rocm"] == RADEON_WINDOWS + "rocm-7.2.1.tar.gz"
    assert "rocm-sdk-libraries-custom" in windows.installs


def test_a_radeon_folder_of_several_generations_gives_one(rwheel):
    result = rwheel("install", "torch==2.9.1", "torchvision", "--find-links", RADEON_LINUX, "--json")
    assert [result.installs[name].split("+")[0] for name in ("torchvision", "triton")] == ["0.24.0", "3.5.1"]


def test_a_dead_url_is_named(rwheel):
    url = RADEON_LINUX + "torch-2.9.0%2Brocm7.2.0-py3-none-any.whl"
    result = rwheel("install", url, code=2)
    assert url in result.err
    assert "404" in result.err


def test_a_file_whose_name_and_metadata_disagree_is_named(rwheel, vendors):
    wheel = Wheel("torch", "2.9.0+rocm7.2.0", metadata_version="2.9.1+rocm7.2.0")
    result = rwheel("install", vendors.index(RADEON_LINUX).add(wheel).file_url(wheel), code=2)
    assert "2.9.0+rocm7.2.0" in result.err
    assert "2.9.1+rocm7.2.0" in result.err


def test_only_binary_keeps_the_backend_whose_rocm_is_a_source_archive(rwheel):
    rwheel.write("requirements.txt", "--only-binary :all:\ntorch\n")
    wanted = rwheel("install", "torch", "--gpu", "gfx1201", "--dry-run", "--json").installs
    assert "rocm" in wanted
    assert rwheel("install", "-r", "requirements.txt", "--gpu", "gfx1201", "--dry-run", "--json").installs == wanted

    rwheel("lock", "torch", "--gpu", "gfx1201")
    assert rwheel("sync", "pylock.toml", "--no-build", "--dry-run", "--json").installs == wanted


def test_only_binary_refuses_a_rocm_that_cannot_be_repacked(rwheel, vendors):
    vendors.index(amd.STABLE).add(Sdist("rocm", "99.0", files={"setup.py": "raise SystemExit('built')"}))
    result = rwheel("install", "rocm==99.0", "--index-url", amd.STABLE, "--only-binary", ":all:", code=1)
    assert "building from source is ruled out" in result.err
