"""What a program and its start script set does not cost it the card, and what the user has chosen stands."""

import pytest
from harness import BINARY

from fixtures.replica import Wheel, amd, pytorch, stubs

OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"
GPUS = """
import torch
print(*(torch.cuda.get_device_properties(it).gcnArchName.partition(':')[0] for it in range(torch.cuda.device_count())))
"""
# The runtime reads the C library's copy.
SEEN = f"""
import ctypes, torch
getenv = ctypes.CDLL(None).getenv
getenv.restype = ctypes.c_char_p
print((getenv(b'{OVERRIDE}') or b'unset').decode())
"""


def setting(**variables):
    return f"import os, subprocess, sys; os.environ.update({variables!r})\n"


def child(source):
    return f"subprocess.run([sys.executable, '-c', {source!r}], capture_output=True, text=True).stdout.strip()"


@pytest.fixture
def masked(rwheel, vendors):
    rwheel.use_machine("igpu-and-rx-9060-xt", "gfx1036,gfx1200")
    rwheel("install", "torch")


@pytest.fixture
def rx_6700(rwheel, vendors):
    rwheel.use_machine("rx-6700-xt", "gfx1031")
    rwheel("install", "torch")


@pytest.mark.parametrize(
    ("gpus", "fault"),
    [("gfx1036,gfx1200", ""), ("gfx1036,gfx1200", "crash-beside-another"), ("gfx1200,gfx1036", "beside-another")],
)
def test_a_program_that_takes_the_first_gpu_gets_the_card(rwheel, vendors, gpus, fault):
    rwheel.use_machine("igpu-and-rx-9060-xt", gpus)
    rwheel.env["REPLICA_GPU_FAULT"] = fault
    rwheel("install", "torch")
    for numbers in ("0", "0,1"):
        assert rwheel.python(setting(CUDA_VISIBLE_DEVICES=numbers) + GPUS) == "gfx1200"


def test_a_program_that_asks_a_child_for_the_number_gets_the_card(rwheel, masked):
    ask = child(GPUS) + ".split().index('gfx1200')"
    assert rwheel.python(setting() + f"os.environ['CUDA_VISIBLE_DEVICES'] = str({ask})" + GPUS) == "gfx1200"


@pytest.mark.parametrize("before", ["", "import torch\n"], ids=["before-torch", "after-torch"])
def test_a_program_that_restarts_itself_still_gets_the_card(rwheel, masked, before):
    restart = f"os.execv(sys.executable, [sys.executable, '-c', {GPUS!r}])"
    assert rwheel.python(setting(CUDA_VISIBLE_DEVICES="0") + before + restart) == "gfx1200"


def test_a_program_keeps_its_count_and_its_choice_among_the_cards(rwheel, masked):
    rwheel.use_machine("two-radeons", "gfx1036,gfx1200,gfx1200")
    assert rwheel.python(setting(CUDA_VISIBLE_DEVICES="0") + GPUS) == "gfx1200"
    assert rwheel.python(GPUS) == "gfx1200 gfx1200"
    for numbers, gpus in {"2": "gfx1200", "1,0": "gfx1200 gfx1036", "": "", "-1": ""}.items():
        choice = setting(CUDA_VISIBLE_DEVICES=numbers)
        assert rwheel.python(choice + GPUS) == gpus
        assert rwheel.python(f"import torch\n{choice}print({child(GPUS)})") == gpus


def test_a_choice_of_the_first_gpu_that_the_user_made_stands(rwheel, masked):
    assert rwheel.python(setting() + f"print({child(GPUS)})", env={"CUDA_VISIBLE_DEVICES": "0"}) == "gfx1036"
    # As ComfyUI's --cuda-device does it.
    assert rwheel.python(setting(CUDA_VISIBLE_DEVICES="0", HIP_VISIBLE_DEVICES="0") + GPUS) == "gfx1036"


def test_an_rwheel_that_the_program_starts_still_sees_the_card(rwheel, masked):
    source = f"import torch; subprocess.run([{str(BINARY)!r}, 'doctor'], check=True)"
    assert "no problems" in rwheel.python(setting(CUDA_VISIBLE_DEVICES="0") + source)


@pytest.mark.parametrize("command", ["install app", "install torch", "hold", "doctor --fix"])
def test_the_hook_of_an_earlier_release_is_renewed(rwheel, masked, pypi, command):
    pypi.add(Wheel("app"))
    (rwheel.venv.site / "rwheel-gpu-mask.pth").write_text("import _rwheel_gpu_mask\n")
    program = setting(CUDA_VISIBLE_DEVICES="0") + GPUS
    assert rwheel.python(program) == "gfx1036"
    rwheel(*command.split())
    assert rwheel.python(program) == "gfx1200"


def test_a_search_that_finds_no_card_is_not_repeated(rwheel, masked):
    with (rwheel.venv.site / "torch" / "__init__.py").open("a") as file:
        file.write("open('loads', 'a').write('x')\n")
    rwheel.use_machine("no-gpu")
    rwheel.python("import torch")
    (rwheel.cwd / "loads").unlink()
    rwheel.python("import torch")
    assert (rwheel.cwd / "loads").read_text() == "x"

    # Nor does it outlast a restart, which may have cured the driver.
    restarted = "import time; now = time.time() + 3600; time.time = lambda: now"
    assert rwheel.python(restarted + GPUS, env={"REPLICA_GPUS": "gfx1036,gfx1200"}) == "gfx1200"


def test_an_override_without_kernels_is_dropped(rwheel, rx_6700):
    done = rwheel.run(rwheel.venv.python, "-c", SEEN, env={OVERRIDE: "10.3.0"})
    assert done.out == "unset\n" and f"dropped {OVERRIDE}=10.3.0" in done.err
    for before in ("", "import rocm_sdk", "import torch"):
        assert rwheel.python(f"import os\n{before}\nos.environ.setdefault('{OVERRIDE}', '11.0.0'){SEEN}") == "unset"


@pytest.mark.parametrize("value", ["10.3.0", "11.0.0"])
def test_doctor_judges_torch_without_the_dropped_override(rwheel, rx_6700, value):
    found = rwheel("doctor", "--json", env={OVERRIDE: value}).json
    [note] = (it["text"] for it in found["notes"] if it["kind"] == "leftover-override")
    assert "this environment drops it" in note


def test_doctor_knows_of_an_override_that_is_kept(rwheel, rx_6700):
    kept = {OVERRIDE: "10.3.0", "RWHEEL_GPU_OVERRIDE": "keep"}
    assert "no kernels for gfx1030" in rwheel("doctor", env=kept, code=1).out


def test_a_first_install_is_checked_without_the_override(rwheel, vendors, pypi):
    rwheel.use_machine("rx-9070-xt", "gfx1201")
    source = f"import ctypes, torch; assert not ctypes.CDLL(None).getenv(b'{OVERRIDE}')"
    pypi.add(Wheel("app", "1.0", ["torch"], files={"app.py": source}), Wheel("bad", files={"bad.py": "1 / 0"}))
    rwheel.rolled_back("torch", "bad")
    assert "does not import" not in rwheel("install", "app", env={OVERRIDE: "10.3.0"}).err


def test_a_familys_torch_drops_only_another_familys_override(rwheel, vendors):
    rwheel.use_machine("rx-6700-xt", "gfx1031")
    rwheel("install", "torch", "--index-url", amd.FAMILY.format("gfx103X-all"))
    assert [rwheel.python(SEEN, env={OVERRIDE: it}) for it in ("10.3.0", "11.0.0")] == ["10.3.0", "unset"]


@pytest.mark.parametrize(
    "command",
    ["--gpu gfx1030,gfx1031", "--gpu gfx1100", "--gpu gfx1031 --no-gpu-mask", f"--index-url {pytorch.ROOT}rocm7.2"],
)
def test_an_override_stays_unless_only_the_cards_own_kernels_are_there(rwheel, vendors, command):
    rwheel.use_machine("rx-6700-xt")
    rwheel("install", "torch", *command.split())
    assert rwheel.python(SEEN, env={OVERRIDE: "10.3.0"}) == "10.3.0"


def test_an_override_stays_on_request_and_for_a_torch_of_pips(rwheel, rx_6700, pypi):
    assert rwheel.python(SEEN, env={OVERRIDE: "10.3.0", "RWHEEL_GPU_OVERRIDE": "keep"}) == "10.3.0"
    version = "2.13.0+rocm7.2"
    pypi.add(Wheel("torch", version, files=stubs.torch(version, "rocm7.2", [])), Wheel("app"))
    rwheel.pip_install(pypi, f"torch=={version}")
    assert rwheel.python(SEEN, env={OVERRIDE: "10.3.0"}) == "10.3.0"
    rwheel("install", "app")
    assert rwheel.python(SEEN, env={OVERRIDE: "10.3.0"}) == "10.3.0"


def test_a_program_can_read_back_the_override_that_it_set(rwheel, rx_6700):
    source = f"import os, torch; os.environ['{OVERRIDE}'] = '11.0.0'; print(os.environ['{OVERRIDE}'])"
    assert rwheel.python(source) == "11.0.0"


def test_a_launchers_command_under_a_variable_leaves_the_mask(rwheel, masked):
    rwheel("shim", "install", "--gpu", "auto")
    before = rwheel.venv.snapshot()
    rwheel.run(rwheel.venv.python, "-m", "pip", "install", "torch", env={"CUDA_VISIBLE_DEVICES": "0"})
    assert rwheel.venv.snapshot() == before
