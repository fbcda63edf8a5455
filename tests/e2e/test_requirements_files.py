"""Requirements files as people save them."""

import pytest

from fixtures.replica import Wheel

CLEAN = "# Café, 依赖\nalpha-one>=1,<3\n-r more files/more.txt\n./more files/local-1.0-py3-none-any.whl\n"

SAVED = {
    "clean": CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "powershell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "code page": CLEAN.encode("cp1252", "replace"),
    "tabs": CLEAN.replace("\n", " \t\n\t").replace(">=", "\t>=\t").encode(),
    "letter case": CLEAN.replace("alpha-one", "Alpha_ONE").encode(),
    "quoted path": CLEAN.replace("more files/more.txt", '"more files/more.txt"').encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_the_plan_is_that_of_the_clean_file(rwheel, pypi, form):
    pypi.add(Wheel("alpha-one", "2.0"), Wheel("alpha-one", "3.0"), Wheel("beta"))
    Wheel("local").write(rwheel.write("more files/more.txt", "beta").parent)
    (rwheel.cwd / "r.txt").write_bytes(SAVED[form])
    plan = rwheel("install", "-r", "r.txt", "--dry-run", "--json").installs
    assert plan == {"alpha-one": "2.0", "beta": "1.0", "local": "1.0"}


def test_a_bad_line_is_shown_with_its_place(rwheel):
    rwheel.write("r.txt", "-r inner.txt")
    rwheel.write("inner.txt", "# first\nnumpy=1.26\n")
    error = rwheel("install", "-r", "r.txt", code=2).err
    assert "inner.txt:2:6" in error and "numpy=1.26" in error


def test_required_hashes_cover_dependencies(rwheel, pypi):
    a, b = Wheel("a", "1.0", ["b"]), Wheel("b")
    pypi.add(a, b)
    rwheel.write("r.txt", f"--require-hashes\na==1.0 --hash=sha256:{a.sha256}\n")
    assert "b==1.0" in rwheel("install", "-r", "r.txt", code=2).err
    rwheel.write("b.txt", f"b==1.0 \\\n  --hash=sha256:{b.sha256}\n")
    rwheel("install", "-r", "r.txt", "-r", "b.txt")


def test_exclude_newer(rwheel, pypi):
    pypi.add(Wheel("a", "1.0", upload_time="2025-01-01T00:00:00Z"), Wheel("a", "2.0"))
    assert rwheel("install", "a", "--exclude-newer", "2025-06-01", "--json").installs == {"a": "1.0"}
