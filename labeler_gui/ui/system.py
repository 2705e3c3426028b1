"""The system's libraries that Qt loads on Linux. `start.py` imports this before anything is installed."""

import ctypes.util
import sys

INSTALLERS = ("apt-get install -y", "dnf install -y", "pacman -S --noconfirm")
# The package that holds each library, under each installer.
PACKAGES = {
    "EGL": ("libegl1", "mesa-libEGL", "libglvnd"),
    "GL": ("libgl1", "mesa-libGL", "libglvnd"),
    "dbus-1": ("libdbus-1-3", "dbus-libs", "dbus"),
    "fontconfig": ("libfontconfig1", "fontconfig", "fontconfig"),
    "glib-2.0": ("libglib2.0-0", "glib2", "glib2"),
    "xkbcommon-x11": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
    "xcb-cursor": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "xcb-icccm": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "xcb-keysyms": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "xcb-shape": ("libxcb-shape0", "libxcb", "libxcb"),
}


def missing_libraries() -> list[str]:
    return [name for name in PACKAGES if not ctypes.util.find_library(name)] if sys.platform == "linux" else []
