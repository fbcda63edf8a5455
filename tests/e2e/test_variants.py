"""Of the distributions that install the same files, one variant is installed, and the others are placeholders."""

import pytest

from fixtures.replica import Wheel

pytestmark = pytest.mark.usefixtures("vendors")


def owner(rwheel, package):
    return rwheel.python(f"import {package}; print({package}.distribution)")


def test_the_gpu_onnxruntime_stays_even_against_real_pip(rwheel, pypi):
    node = Wheel("node", "1.0", ["onnxruntime"])
    pypi.add(node)
    rwheel.use_machine("rtx-4090")
    rwheel("install", "onnxruntime-gpu")
    assert "onnxruntime-gpu 1.29.0 substitutes for onnxruntime" in rwheel("install", "node").err

    rwheel.pip("check")
    assert "already satisfied" in rwheel.pip("install", "onnxruntime", node.write(rwheel.cwd)).out
    assert rwheel("install", "--upgrade", "onnxruntime", "--json").installs == {}
    assert owner(rwheel, "onnxruntime") == "onnxruntime-gpu"
    assert "onnxruntime==" not in rwheel("freeze").out


def test_the_gpu_build_displaces_the_plain_one(rwheel):
    rwheel.use_machine("rtx-4090")
    rwheel("install", "onnxruntime")
    rwheel("install", "onnxruntime-gpu")
    assert owner(rwheel, "onnxruntime") == "onnxruntime-gpu"
    rwheel("uninstall", "onnxruntime")
    assert owner(rwheel, "onnxruntime") == "onnxruntime-gpu"


def test_a_build_for_another_vendors_gpu_does_not(rwheel):
    rwheel.use_machine("rx-7900-xtx")
    rwheel("install", "onnxruntime", "onnxruntime-gpu")
    assert owner(rwheel, "onnxruntime") == "onnxruntime"


def test_the_variant_moves_to_the_version_asked_for(rwheel, pypi):
    pypi.add(Wheel("node", "1.0", ["onnxruntime>=1.25"]))
    rwheel("install", "onnxruntime-gpu==1.23.2")
    rwheel("install", "node")
    assert rwheel.python("import onnxruntime as o; print(o.distribution, o.__version__)") == "onnxruntime-gpu 1.29.0"
    rwheel.pip("check")


def test_onnxruntime_gpu_matches_torchs_cuda(rwheel):
    rwheel("install", "torch", "--gpu", "cu126")
    assert rwheel("install", "onnxruntime-gpu", "--json").installs["onnxruntime-gpu"] == "1.23.2"


@pytest.mark.parametrize("cause", ["cupy-cuda12x", "pinner"])
def test_onnxruntime_gpu_follows_torch_to_cuda_12(rwheel, pypi, cause):
    rwheel.use_machine("rtx-4090", "sm_89")
    pypi.add(Wheel("cupy-cuda12x", "14.0"), Wheel("pinner", requires=["torch<2.11"]))
    installs = rwheel.plan(cause, "onnxruntime-gpu", "torch").installs
    assert installs["torch"] == "2.10.0"
    assert installs["onnxruntime-gpu"] == "1.23.2"


def test_opencv_ends_with_contrib_in_whatever_order(rwheel):
    for name in ("opencv-python-headless", "opencv-python", "opencv-contrib-python", "opencv-contrib-python-headless"):
        rwheel("install", name)
    assert owner(rwheel, "cv2") == "opencv-contrib-python"
    assert sum(name.startswith("opencv") for name in rwheel.venv.installed()) == 4
    rwheel.pip("check")

    rwheel("uninstall", "opencv-contrib-python")
    rwheel("install", "opencv-python")
    assert owner(rwheel, "cv2") == "opencv-python"


def test_pins_that_disagree_still_leave_one_working_opencv(rwheel):
    result = rwheel("install", "opencv-python==4.13.0.90", "opencv-python-headless==4.11.0.86")
    assert "opencv-python-headless==4.11.0.86" in result.err
    assert owner(rwheel, "cv2") == "opencv-python"


@pytest.mark.parametrize(
    ("torch", "triton"),
    [("2.8.0+xpu", "pytorch-triton-xpu"), ("2.13.0+xpu", "triton-xpu"), ("2.12.0+rocm7.2", "triton-rocm")],
)
def test_the_backends_triton_satisfies_triton(rwheel, pypi, torch, triton):
    pypi.add(Wheel("auto-round", "1.0", ["torch", "triton>=3"]))
    rwheel("install", f"torch=={torch}")
    result = rwheel("install", "auto-round")
    assert "substitutes for triton" in result.err
    assert owner(rwheel, "triton") == triton
    rwheel.pip("check")
    assert "already satisfied" in rwheel.pip("install", "triton").out


def test_triton_follows_a_change_of_backend(rwheel, pypi):
    pypi.add(Wheel("app", "1.0", ["torch", "triton"]))
    for gpu, triton in (("cu130", "triton"), ("rocm7.2", "triton-rocm"), ("gfx1031", "triton"), ("xpu", "triton-xpu")):
        rwheel("install", "app", "--gpu", gpu)
        assert owner(rwheel, "triton") == triton
        rwheel.pip("check")


def test_doctor_mends_a_variant_that_pip_has_overwritten(rwheel, pypi):
    rwheel.use_machine("rtx-4090")
    rwheel("install", "onnxruntime-gpu")
    rwheel.pip("install", pypi.files("onnxruntime")[-1].write(rwheel.cwd))
    assert owner(rwheel, "onnxruntime") == "onnxruntime"
    assert "overwrite each other" in rwheel("doctor", code=1).out
    rwheel.write(rwheel.env["RWHEEL_SYSROOT"] + "/usr/local/cuda/lib64/libcudnn.so.9", "")
    rwheel("doctor", "--fix")
    assert owner(rwheel, "onnxruntime") == "onnxruntime-gpu"
    rwheel("doctor")
