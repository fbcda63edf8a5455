"""Generated packages whose dependency has moved on, though no metadata says so."""

from datetime import date, timedelta

from fixtures.replica import Wheel


def week(number):
    return f"{date(2020, 1, 6) + timedelta(weeks=number)}T12:00:00Z"


def package(name, version, source="", requires=(), *, at=0, files=None, **more):
    files = {f"{name.replace('-', '_')}/__init__.py": source, **(files or {})}
    return Wheel(name, version, requires, files=files, upload_time=week(at), **more)


def history(name, versions, source_of, **more):
    """One release every four weeks. `source_of` gives its code from its numbers."""
    return [
        package(name, version, source_of(tuple(map(int, version.split(".")))), at=4 * place, **more)
        for place, version in enumerate(versions)
    ]


#: The last with `cached_download` is over 20 releases back from the newest.
HUB_VERSIONS = [f"0.{minor}.{patch}" for minor in range(10, 37) for patch in range(3)] + ["1.0.0", "1.1.0", "1.1.1"]


def hub_source(version):
    names = {"cached_download": (0, 15) <= version < (0, 26), "HfFolder": version < (1,), "modern": version >= (0, 30)}
    return "".join(f"{name} = None\n" for name, is_there in names.items() if is_there)


def publish_hub(index):
    """hub, and two packages that were released beside its 0.20."""
    index.add(*history("hub", HUB_VERSIONS, hub_source))
    index.add(package("diffuser", "0.25.0", "from hub import cached_download", ["hub"], at=4 * 31))
    index.add(package("webui", "4.44.1", "import hub\nhub.HfFolder", ["hub>=0.19"], at=4 * 31))
