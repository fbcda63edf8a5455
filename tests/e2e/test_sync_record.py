"""What a sync of an earlier release stored must go on opening. The sample is never rewritten."""

import json

from harness import ROOT, Venv

from fixtures.replica import Wheel


def test_a_record_of_format_1_gives_its_extras_and_its_gpu(rwheel, pypi):
    """It was `sync --extra more --retarget --gpu cpu`."""
    pypi.add(Wheel("demo"), Wheel("other"))
    needs = 'dependencies = ["demo"]\noptional-dependencies = {more = ["other"]}'
    rwheel.write("pyproject.toml", f'[project]\nname = "app"\nversion = "1"\n{needs}')
    venv = Venv(rwheel.cwd / ".venv").create()
    record = rwheel.write(".venv/.rwheel/project.json", (ROOT / "fixtures/formats/project-1.json").read_text())
    rwheel("run", "python", "-V")
    assert venv.installed() == {"demo": "1.0", "other": "1.0"}
    assert not record.exists()
    assert (
        json.loads(record.with_name("state.json").read_text())["project"].items()
        >= {"retargets": True, "gpu": "cpu"}.items()
    )
