"""No name in a wheel leads out of the environment by one of Windows's own spellings of a path."""

import pytest
from wine_harness import windows

from fixtures.replica import Wheel

NAMES = {
    "backslashes": r"a\..\..\..\..\escaped",
    "drive": r"{folder}\escaped",
    "drive-with-slashes": "{slashed}/escaped",
    "drive-relative": "Z:escaped",
    "rooted": r"{rooted}\escaped",
    "verbatim": r"\\?\{folder}\escaped",
    "drive-below-a-folder": "a/{slashed}/escaped",
    "dots-and-spaces": ".. /.. /.. /escaped",
}
PLACES = {
    "member": lambda name: Wheel("a", raw_members=[(name, "")]),
    "data": lambda name: Wheel("a", raw_members=[(f"a-1.0.data/scripts/{name}", "")]),
    "script": lambda name: Wheel("a", scripts={name: "a:main"}),
}


@pytest.mark.parametrize("make", PLACES.values(), ids=PLACES)
def test_a_name_that_leads_outside_is_refused_with_nothing_written(rwheel, make):
    folder = windows(rwheel.folder)
    before = rwheel.venv.snapshot()
    for kind, name in NAMES.items():
        wheel = make(name.format(folder=folder, slashed=folder.replace("\\", "/"), rooted=folder[2:]))
        assert "escaped" in rwheel("install", wheel.write(rwheel.cwd / kind), code=2).err
    assert rwheel.venv.snapshot() == before
    assert not list(rwheel.folder.rglob("escaped*"))
