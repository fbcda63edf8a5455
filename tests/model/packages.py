"""The packages of one seed: libraries whose names come and go, their users, and private ones with public twins."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

from fixtures.replica import Wheel

LIBRARIES = ("alder", "birch", "cedar")
USERS = ("finch", "heron", "robin", "swift", "wren")
PRIVATE = ("acme", "initech")
#: Nothing needs it, so it is the cheapest to change.
FILLER = "pebble"
#: Some read like the cause of a failure.
ATTRIBUTES = ("old", "helper", "New", "load", "Credentials", "api_key", "display")


@dataclass
class Release:
    name: str
    number: int
    code: str = ""
    source: str = "pypi"

    def __post_init__(self):
        self.requires, self.files, self.data, self.scripts = [], {}, {}, {}

    def wheel(self, month):
        return Wheel(
            self.name,
            f"{self.number}.0",
            self.requires,
            files={f"{self.name}/__init__.py": f"VERSION = {self.number}\n{self.code}", **self.files},
            data=self.data,
            scripts=self.scripts,
            dist_info={"SOURCE": self.source},
            upload_time=f"{2022 + self.number}-{month:02}-01T00:00:00Z",
        )


class Packages:
    """`seen` is a folder in which packages leave word of what they saw, and that they ran."""

    def __init__(self, random: Random, seen: Path):
        self.random, self.seen = random, seen
        #: The attributes of each release of a library.
        self.attributes = {}
        self.public = [Wheel(FILLER, dist_info={"SOURCE": "pypi"})]
        self.private = []
        for name in LIBRARIES:
            self.public += [release.wheel(1) for release in self._library(name)]
        for name in USERS:
            self.public += [self._user(name, number).wheel(6) for number in range(1, random.randint(1, 2) + 1)]
        for name in PRIVATE:
            for number in range(1, random.randint(1, 2) + 1):
                release = Release(name, number, source="private")
                release.requires += [other for other in PRIVATE if other < name and random.random() < 0.5]
                self.private.append(release.wheel(6))
            self.public += [Release(name, number, self._tell(name, "''")).wheel(6) for number in (1, 3)]

    def versions(self, name):
        return [wheel.version for wheel in (self.private if name in PRIVATE else self.public) if wheel.name == name]

    def use(self, library, number, sure=False):
        """Code that was written for one release. `sure` keeps to what can be told without running it."""
        attribute = self.random.choice(self.attributes[library, number])
        forms = [f"from {library} import {attribute}\n"] * 4 + [f"import {library}.sub\n"] * 2
        if not sure:
            forms += [f"import {library}\n{library}.sub.VALUE\n"] * 2
            forms += [f"import {library}\n{library}.{attribute}\n"]
            forms += [f"import os\nopen(os.path.dirname(__file__) + '/../{library}/table.txt').close()\n"]
        return self.random.choice(forms)

    def limit(self, name, number):
        return name + self.random.choice(["", "", "", "", f">={number}", f"<{number + 1}", f"=={number}.0"])

    def _library(self, name):
        random = self.random
        lives = {it: random.choice([(1,), (1, 2), (2, 3), (3,), (1, 2, 3)]) for it in random.sample(ATTRIBUTES, 3)}
        loads_sub_until, has_table_until = random.randint(1, 3), random.randint(1, 4)
        for number in (1, 2, 3):
            attributes = ["VERSION", *(it for it, life in lives.items() if number in life)]
            self.attributes[name, number] = attributes
            release = Release(name, number, "".join(f"{it} = 1\n" for it in attributes[1:]))
            release.code += "from . import sub\n" * (number <= loads_sub_until)
            release.files[f"{name}/sub.py"] = "VALUE = 1\n"
            if number <= has_table_until:
                release.files[f"{name}/table.txt"] = f"table {number}\n"
            if random.random() < 0.4:
                release.data[f"data/etc/{name}.conf"] = f"level = {number}\n"
            yield release

    def _user(self, name, number):
        random = self.random
        release = Release(name, number, "def main(): pass\n" + f"since_{number} = 1\n")
        *needed, spare = random.sample(LIBRARIES, random.choice([2, 2, 3]))
        for library in needed:
            written_for = random.randint(1, 3)
            release.requires.append(self.limit(library, written_for))
            if random.random() < 0.25:
                release.files[f"{name}/deep.py"] = self.use(library, written_for, sure=True)
            else:
                release.code += self.use(library, written_for)
        release.requires.append(f"{self.limit(spare, random.randint(1, 3))}; extra == 'more'")
        if random.random() < 0.55:
            self._add_habit(release, random.choice([it for it in USERS if it != name]))
        return release

    def _add_habit(self, release, other):
        """Something that real packages do, for better or worse."""
        name = release.name
        key = "__import__('os').environ.get('OPENAI_API_KEY', '')"
        habits = [
            lambda: release.requires.append(other),
            lambda: release.requires.append(other),
            lambda: release.scripts.update({name: f"{name}:main"}),
            lambda: release.files.update({"commons/__init__.py": f"OWNER = {name!r}\n"}),
            lambda: release.files.update({f"{name}.pth": f"import sys; sys.modules[{other!r}] = None\n"}),
            "import importlib\nimportlib.util.find_spec\n",
            f"try:\n    import {other}\nexcept ImportError:\n    pass\nelse:\n    {other}.since_1\n",
            f"raise RuntimeError('invalid API key ' + {key})\n",
            "import os\nos.abort()\n",
            self._tell(name, "repr(dict(os.environ))"),
            f"import os\nopen(os.path.expanduser('~/.{name}rc'), 'w').close()\n",
        ]
        habit = self.random.choice(habits)
        if callable(habit):
            habit()
        else:
            release.code += habit

    def _tell(self, name, expression):
        return (
            "import os\n"
            "if 'JUDGING' not in os.environ:\n"
            f"    with open({str(self.seen / name)!r}, 'a') as seen:\n"
            f"        print({expression}, file=seen)\n"
        )
