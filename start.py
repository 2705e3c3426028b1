"""Set up Labeler in `.venv`, then start it or test it. It needs nothing but Python.

python3 start.py [ARGUMENTS]     the same as `labeler [ARGUMENTS]`
python3 start.py test [OPTIONS]  the tests; the options go to pytest
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
INTERPRETER = "Scripts/python.exe" if os.name == "nt" else "bin/python"
PYTHON = VENV / INTERPRETER
VERSION = (ROOT / ".python-version").read_text().strip()  # the latest that onnxruntime has builds for
PIP = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]


def install_system_libraries() -> None:
    """As root, or where sudo needs no password. Otherwise it prints the line to run."""
    from labeler_gui.ui.system import INSTALLERS, PACKAGES, missing_libraries

    if not (missing := missing_libraries()):
        return
    for column, installer in enumerate(INSTALLERS):
        if shutil.which(installer.split()[0]):
            line = [*installer.split(), *sorted({PACKAGES[name][column] for name in missing})]
            sudo = ["sudo", "-n"] if os.geteuid() else []
            if not sudo or (shutil.which("sudo") and not subprocess.call([*sudo, "true"], stderr=subprocess.DEVNULL)):
                if line[0] == "apt-get":
                    subprocess.call([*sudo, "apt-get", "update", "-qq"])
                if not subprocess.call([*sudo, *line]):
                    return
            print(
                f"The window needs some system libraries. Install them with:\n  sudo {' '.join(line)}", file=sys.stderr
            )
            return
    print("The window needs these system libraries:", *(f"lib{name}" for name in missing), file=sys.stderr)


def succeeds(*command: str | Path) -> bool:
    return subprocess.call(command, stdout=subprocess.DEVNULL) == 0


def environment_of_this_python(folder: Path) -> None:
    try:
        venv.create(folder, clear=True, with_pip=True, symlinks=os.name != "nt")
    except (subprocess.CalledProcessError, SystemExit):
        sys.exit("Python cannot make an environment. On Debian and Ubuntu: sudo apt-get install python3-venv")


def make_environment() -> None:
    """Where this Python is not `VERSION`, uv finds one that is, or downloads it."""
    stamp = VENV / f"python-{VERSION}"
    if stamp.exists() and PYTHON.exists():
        return
    if f"{sys.version_info.major}.{sys.version_info.minor}" == VERSION:
        environment_of_this_python(VENV)
    else:
        with tempfile.TemporaryDirectory() as folder:
            environment_of_this_python(Path(folder))
            helper = Path(folder, INTERPRETER)
            if not (
                succeeds(helper, *PIP, "uv")
                and succeeds(helper, "-m", "uv", "venv", "--quiet", "--clear", "--python", VERSION, VENV)
                and succeeds(PYTHON, "-m", "ensurepip", "--default-pip")
            ):
                sys.exit(f"Labeler needs Python {VERSION}, which could not be fetched. Install it, and try again.")
    stamp.touch()


def install(extra: str) -> None:
    """Only when `pyproject.toml` has changed since the last time."""
    stamp = VENV / f"installed-{extra}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Setting up Labeler in .venv. This takes a few minutes, once.", file=sys.stderr)
    if not succeeds(PYTHON, *PIP, "--editable", f"{ROOT}[{extra}]"):
        sys.exit("The installation failed: pip's own message is above.")
    if extra == "test":
        build_pydensecrf()
    succeeds(PYTHON, "-m", "labeler_gui.engine.warm")
    stamp.write_text(wanted)


def build_pydensecrf() -> None:
    """With today's Cython: the one that it asks for writes code that Python no longer compiles."""
    if not (
        succeeds(PYTHON, *PIP, "cython", "setuptools") and succeeds(PYTHON, *PIP, "--no-build-isolation", "pydensecrf2")
    ):
        print("pydensecrf needs a C++ compiler, so the tests that compare with it will be skipped.", file=sys.stderr)


def main() -> int:
    testing = sys.argv[1:2] == ["test"]
    install_system_libraries()
    make_environment()
    install("test" if testing else "heic")
    if testing:
        return subprocess.call([str(PYTHON), "-m", "pytest", *sys.argv[2:]], cwd=ROOT)
    return subprocess.call([str(PYTHON), "-m", "labeler_gui", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
