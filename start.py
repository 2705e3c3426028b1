"""Set up Labeler in `.venv`, then start it or test it. It needs nothing but Python 3.11 or later.

python3 start.py [ARGUMENTS]     the same as `labeler [ARGUMENTS]`
python3 start.py test [OPTIONS]  the tests; the options go to pytest
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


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


def install(extra: str) -> None:
    """Only when `pyproject.toml` has changed since the last time."""
    stamp = ROOT / ".venv" / f"installed-{extra}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Setting up Labeler in .venv. This takes a few minutes, once.", file=sys.stderr)
    try:
        venv.create(ROOT / ".venv", with_pip=True, symlinks=os.name != "nt")
    except (subprocess.CalledProcessError, SystemExit):
        sys.exit("Python cannot make an environment. On Debian and Ubuntu: sudo apt-get install python3-venv")
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--editable", f"{ROOT}[{extra}]"]):
        sys.exit("The installation failed: pip's own message is above.")
    if extra == "test" and subprocess.call([*pip, "--editable", f"{ROOT}[reference]"]):
        print("pydensecrf needs a C++ compiler, so the tests that compare with it will be skipped.", file=sys.stderr)
    subprocess.call([str(PYTHON), "-m", "labeler_gui.engine.warm"])
    stamp.write_text(wanted)


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Labeler needs Python 3.11 or later.")
    testing = sys.argv[1:2] == ["test"]
    install_system_libraries()
    install("test" if testing else "heic")
    if testing:
        return subprocess.call([str(PYTHON), "-m", "pytest", *sys.argv[2:]], cwd=ROOT)
    return subprocess.call([str(PYTHON), "-m", "labeler_gui", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
