"""Start the window, if there is a screen to put it on."""

import ctypes
import gc
import os
import platform
import subprocess
import sys
from pathlib import Path

from .system import missing_libraries

_M_ARENA_MAX = -8  # from glibc's malloc.h


def display_problem() -> str:
    """Why no window can open, if none can. Qt would abort the process instead of saying so."""
    if sys.platform in ("win32", "darwin") or os.environ.get("QT_QPA_PLATFORM") == "offscreen":
        return ""
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY") or os.environ.get("QT_QPA_PLATFORM")):
        return "There is no display."
    probe = [sys.executable, "-c", "from PySide6.QtGui import QGuiApplication; QGuiApplication([])"]
    if _x_answers() or not subprocess.run(probe, capture_output=True).returncode:
        return ""
    if missing := [f"lib{name}" for name in missing_libraries()]:
        return f"Qt needs the system's {', '.join(missing)}. `python3 start.py` installs them."
    return "The display cannot be opened."


def launch(folder: Path | None, home: Path | None) -> int:
    from PySide6.QtWidgets import QApplication

    from .shell import Shell

    tune_for_threads()
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Labeler")
    shell = Shell()
    sys.excepthook = lambda _, error, __: shell.report(error)
    shell.show()
    shell.begin(folder, home)
    status = application.exec()
    sys.stdout.flush()
    os._exit(status)  # all is saved by now, and a worker may be deep in a call that cannot be interrupted


def tune_for_threads() -> None:
    """Call it before any thread starts."""
    sys.setswitchinterval(0.001)  # how long a worker may keep the window waiting
    gc.set_threshold(20_000, 20, 200)  # a full collection stops every thread
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)  # or each thread's heap keeps the most that it ever needed


def _x_answers() -> bool:
    """The usual case, checked without a second process: Qt's X11 plug-in loads, and the server takes a connection."""
    try:
        import PySide6

        if os.environ.get("QT_QPA_PLATFORM", "xcb") != "xcb":
            return False
        ctypes.CDLL(str(Path(PySide6.__file__).parent / "Qt/plugins/platforms/libqxcb.so"))
        xcb = ctypes.CDLL("libxcb.so.1")
    except OSError:
        return False
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    failed = xcb.xcb_connection_has_error(connection)
    xcb.xcb_disconnect(connection)
    return not failed
