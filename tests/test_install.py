import runpy
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "install.py"


@pytest.mark.parametrize(
    ("has_gpu", "works", "tries"),
    [(True, "", 0), (False, "+cpu", 1), (False, "uv", 3), (False, "", 2)],
)
def test_a_cpu_build_is_sought_and_the_install_goes_on_either_way(
    monkeypatch, has_gpu, works, tries
):
    def run(command, **options):
        commands.append(" ".join(command))
        succeeds = (works and works in commands[-1]) or commands[-1].endswith("earmark.whl")
        return subprocess.CompletedProcess(command, int(not succeeds))

    commands = []
    monkeypatch.setattr("subprocess.run", run)
    monkeypatch.setattr("platform.system", lambda: "Linux")
    monkeypatch.setattr("shutil.which", lambda name: has_gpu)
    with monkeypatch.context() as patch:
        patch.setattr("importlib.util.find_spec", lambda name: None)
        main = runpy.run_path(str(SCRIPT))["main"]
    assert main(["earmark.whl"]) == 0
    assert len(commands) == tries + 1
