"""Archives that could do harm are refused with nothing changed, and merely sloppy ones install."""

import io
import struct
import tarfile
import zipfile

import pytest
from harness import archive_cases

from fixtures.replica import Wheel


def symlink(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = 0o120777 << 16
    return member


def with_other_local_name():
    return Wheel("demo", files={"demo/aa.py": ""}).read().replace(b"demo/aa.py", b"demo/zz.py", 1)


def claiming_size(size):
    """The first member's size in the central directory is at offset 24 of its entry."""
    content = bytearray(Wheel("demo", files={"demo.py": "#" * 1000}).read())
    struct.pack_into("<I", content, content.index(b"PK\x01\x02") + 24, size)
    return bytes(content)


def holding(*members):
    return Wheel("demo", raw_members=members).read()


def tar_of(*members):
    """Each member is a name, or a name, a type and a link's target."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for member in ("demo-1.0/setup.py", *members):
            name, kind, target = (member, tarfile.REGTYPE, "") if isinstance(member, str) else member
            header = tarfile.TarInfo(name)
            header.type, header.linkname = kind, target
            archive.addfile(header)
    return content.getvalue()


WHEELS = {
    "parent": (lambda: holding(("../../../../escaped", "")), "outside"),
    "data-parent": (lambda: holding(("demo-1.0.data/scripts/../../../escaped", "")), "outside"),
    "absolute": (lambda: holding(("/escaped", "")), "absolute"),
    "link": (lambda: holding((symlink("demo/link"), "../../..")), "symbolic link"),
    "duplicate": (lambda: holding(("demo/__init__.py", "other")), "duplicate"),
    "control": (lambda: holding(("demo/\x1b[2J", "")), "not safe"),
    "headers": (with_other_local_name, "disagree"),
    "trailing": (lambda: holding() + b"more", "disagree"),
    "ratio": (lambda: claiming_size(4_000_000_000), "200 times"),
    "understated": (lambda: claiming_size(10), "larger than the archive says"),
    "record": (lambda: Wheel("demo", dist_info={"RECORD": "../../../pyvenv.cfg,,\n"}).read(), "RECORD lists"),
    "two-dist-infos": (lambda: holding(("pip-1.0.dist-info/METADATA", "")), "two .dist-info"),
    "format": (lambda: Wheel("demo", dist_info={"WHEEL": "Wheel-Version: 2.0\n"}).read(), "version 2.0"),
    "version": (lambda: Wheel("demo", metadata_version="3.0").read(), "says demo 1.0, but the metadata inside says"),
}


SOURCES = {
    "parent": (lambda: tar_of("demo-1.0/../../../../escaped"), "outside"),
    "absolute": (lambda: tar_of("/escaped"), "absolute"),
    "link": (lambda: tar_of(("demo-1.0/escaped", tarfile.SYMTYPE, "../..")), "outside"),
    "hard-link": (lambda: tar_of(("demo-1.0/escaped", tarfile.LNKTYPE, "../../../rwheel.lock")), "outside"),
    "through-link": (lambda: tar_of(("up", tarfile.SYMTYPE, "../../.."), "up/escaped"), "both a file or link"),
    "pipe": (lambda: tar_of(("demo-1.0/pipe", tarfile.FIFOTYPE, "")), "pipe"),
    "duplicate": (lambda: tar_of("demo-1.0/setup.py"), "duplicate"),
    "control": (lambda: tar_of("demo-1.0/\x1b[2J"), "not safe"),
    "zip-parent": (lambda: holding(("../../../escaped", "")), "outside"),
    "zip-link": (lambda: holding((symlink("demo/escaped"), "../..")), "outside"),
    "zip-headers": (with_other_local_name, "disagree"),
}


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(("archive", "make", "words"), archive_cases(WHEELS, SOURCES))
def test_a_bad_archive_is_refused_with_nothing_changed(rwheel, replica, pypi, archive, make, words):
    pypi.style.hashes = False
    pypi.add(Wheel("fine"), archive)
    replica.serve(pypi.file_url(archive), make())
    before = rwheel.venv.snapshot()

    error = rwheel("install", "fine", "demo", code=2).err
    assert words in error and archive.filename in error and "\x1b[2J" not in error
    assert rwheel.venv.snapshot() == before
    assert not list(rwheel.folder.rglob("escaped"))


OWN_FILES = ["scripts/python", "data/bin/python", "data/pyvenv.cfg", "scripts/python312.dll", "data/python._pth"]
NOT_YOURS = "belongs to the environment itself"
LAYOUTS = {
    "script-python": ({"scripts": {"python3": "demo:main"}}, NOT_YOURS),
    "script-name": ({"scripts": {"../../escaped": "demo:main"}}, "../../escaped"),
    "script-target": ({"scripts": {"tool": "demo:main;import os"}}, "demo:main;import os"),
    "data-folder": ({"data": {"elsewhere/file": ""}}, "elsewhere"),
    **{path: ({"data": {path: "other"}}, NOT_YOURS) for path in OWN_FILES},
}


@pytest.mark.parametrize(("content", "words"), LAYOUTS.values(), ids=LAYOUTS)
def test_no_script_or_data_goes_where_it_may_not(rwheel, pypi, content, words):
    pypi.add(Wheel("fine"), Wheel("demo", **content))
    before = rwheel.venv.snapshot()
    assert words in rwheel("install", "fine", "demo", code=2).err
    assert rwheel.venv.snapshot() == before


@pytest.mark.parametrize("command", ["uninstall demo", "install demo==2.0", "install --reinstall demo==1.0"])
@pytest.mark.parametrize("absolute", [False, True], ids=["relative", "absolute"])
def test_an_installed_record_that_leads_outside_removes_nothing(rwheel, pypi, command, absolute):
    pypi.add(Wheel("demo"), Wheel("demo", "2.0"))
    rwheel("install", "demo==1.0")
    precious = rwheel.write("precious", "keep")
    with (rwheel.venv.site / "demo-1.0.dist-info" / "RECORD").open("a") as record:
        record.write(f"{precious if absolute else '../../../../project/precious'},,\n")
    before = rwheel.venv.snapshot()
    assert "outside the environment" in rwheel(*command.split(), code=2).err
    assert rwheel.venv.snapshot() == before and precious.read_text() == "keep"


@pytest.mark.parametrize("record", [None, "other.py,sha256=x,1\ndemo.py,sha256=x,99\n"], ids=["absent", "wrong"])
def test_record_is_repaired_against_the_real_files(rwheel, pypi, record):
    pypi.add(Wheel("other", files={"other.py": ""}), Wheel("demo", files={"demo.py": ""}, dist_info={"RECORD": record}))
    rwheel("install", "other")
    before = rwheel.venv.snapshot()
    rwheel("install", "demo")
    row = "demo.py,sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU,0"
    assert row in (rwheel.venv.site / "demo-1.0.dist-info" / "RECORD").read_text().splitlines()
    rwheel("uninstall", "demo")
    assert rwheel.venv.snapshot() == before


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_wheel_written_as_a_zip64_stream_installs(rwheel, method):
    class Pipe:
        """It cannot seek, so sizes follow the data."""

        def __init__(self, file):
            self.write, self.flush = file.write, file.flush

    wheel = Wheel("demo")
    with (
        zipfile.ZipFile(wheel.open()) as source,
        (rwheel.cwd / wheel.filename).open("wb") as file,
        zipfile.ZipFile(Pipe(file), "w", method) as archive,
    ):
        for name in source.namelist():
            with archive.open(name, "w", force_zip64=True) as member:
                member.write(source.read(name))
    rwheel("install", wheel.filename)
    assert rwheel.python("import demo; print(demo.__version__)") == "1.0"
