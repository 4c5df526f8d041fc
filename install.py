"""Installs earmark with pip, without the 4 GB of CUDA that a machine with no NVIDIA GPU never runs.

python install.py [WHAT...]     # any arguments of `pip install`; this clone by default
"""

import platform
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

HERE = Path(__file__).parent
PIP = [sys.executable, "-m", "pip", "install"]


def tried(*command):
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def install_cpu_torch():
    """From an index that pip is set to use, or else from PyTorch's own, which uv knows."""
    torch = next(line for line in (HERE / "constraints.txt").read_text().split() if "==" in line)
    if tried(*PIP, f"{torch}+cpu"):
        return True
    with tempfile.TemporaryDirectory() as tools:
        uv = [str(Path(tools, "bin", "uv")), "pip", "install", "--python", sys.executable]
        return tried(*PIP, "--target", tools, "uv") and tried(*uv, "--torch-backend=cpu", torch)


def main(wanted):
    # Only on Linux does PyPI's PyTorch bring CUDA.
    if platform.system() == "Linux" and not (shutil.which("nvidia-smi") or find_spec("torch")):
        print("Looking for a CPU build of PyTorch.", flush=True)
        if not install_cpu_torch():
            print("There is none to be had here, so the larger build is installed.", flush=True)
    return subprocess.run([*PIP, *wanted], check=False).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or [str(HERE)]))
