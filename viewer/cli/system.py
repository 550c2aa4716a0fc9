"""Checks for the system libraries and the display that Qt needs on Linux, where it would abort.

./run loads this file before anything is installed, so it imports only the standard library.
"""

import ctypes
import os
import shutil
import socket
import sys
from functools import cache
from pathlib import Path

PACKAGE_MANAGERS = ("apt-get", "dnf", "pacman")
INSTALL_COMMANDS = {
    "apt-get": "apt-get update && apt-get install -y",
    "dnf": "dnf install -y",
    "pacman": "pacman -S --needed --noconfirm",
}

PAINTING_LIBRARIES = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd-glx", "libglvnd"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon", "libxkbcommon"),
}
"""Each library's package name under each of `PACKAGE_MANAGERS`."""

X11_LIBRARIES = {
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb", "libx11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb", "libxcb"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
}

WAYLAND_LIBRARIES = {
    "libwayland-client.so.0": ("libwayland-client0", "libwayland-client", "wayland"),
    "libwayland-cursor.so.0": ("libwayland-cursor0", "libwayland-cursor", "wayland"),
}

WAYLAND_CONNECT_TIMEOUT_S = 1.0
"""A local socket accepts at once, so this expires only if the compositor is unresponsive."""


def select_qt_platform() -> str | None:
    """Return the Qt platform plugin to use on Linux, or None if no display server is reachable.

    The result is the first reachable candidate whose libraries all load. If every reachable
    one lacks a library, it is the first of them, and `find_missing_libraries` lists those.
    """
    reachable = []
    for platform in _list_candidate_platforms():
        if _is_reachable(platform):
            if all(map(_can_load_library, _get_platform_libraries(platform))):
                return platform
            reachable.append(platform)
    return next(iter(reachable), None)


def configure_qt_platform() -> None:
    """Set ``QT_QPA_PLATFORM`` to `select_qt_platform`, because Qt aborts on an unusable plugin."""
    if sys.platform == "linux" and (platform := select_qt_platform()):
        os.environ["QT_QPA_PLATFORM"] = platform


def has_display() -> bool:
    """Return whether a display server is reachable. Always true on macOS and Windows."""
    return sys.platform != "linux" or select_qt_platform() is not None


def find_missing_libraries() -> list[str]:
    """Return the sonames of the libraries that Qt needs on the selected platform and can't load."""
    if sys.platform != "linux":
        return []
    required = PAINTING_LIBRARIES | _get_platform_libraries(select_qt_platform() or "")
    return [library for library in required if not _can_load_library(library)]


def build_install_command(libraries: list[str]) -> str | None:
    """Return the root shell command that installs `libraries`, or None for an unknown system."""
    for column, manager in enumerate(PACKAGE_MANAGERS):
        if shutil.which(manager):
            package_names = PAINTING_LIBRARIES | X11_LIBRARIES | WAYLAND_LIBRARIES
            packages = {package_names[library][column] for library in libraries}
            return f"{INSTALL_COMMANDS[manager]} {' '.join(sorted(packages))}"
    return None


def format_install_advice(libraries: list[str]) -> str:
    if command := build_install_command(libraries):
        return f"Qt needs some system libraries. Install them with:\n    sudo sh -c '{command}'"
    return f"Qt needs these system libraries; install their packages: {', '.join(libraries)}"


def _list_candidate_platforms() -> list[str]:
    """Return the plugins to try, in order. X11 is the fallback for Wayland."""
    requested = [name for name in os.environ.get("QT_QPA_PLATFORM", "").split(";") if name]
    if not requested:
        return ["wayland", "xcb"] if os.environ.get("WAYLAND_DISPLAY") else ["xcb"]
    return [*requested, "xcb"] if requested[-1].startswith("wayland") else requested


def _get_platform_libraries(platform: str) -> dict[str, tuple[str, str, str]]:
    if platform.startswith("wayland"):
        return WAYLAND_LIBRARIES
    return X11_LIBRARIES if platform.startswith("xcb") else {}


def _is_reachable(platform: str) -> bool:
    """Return whether the plugin's display server accepts connections, if it needs one."""
    if platform.startswith("wayland"):
        return _can_connect_to_wayland()
    if platform.startswith("xcb"):
        display_name = os.environ.get("DISPLAY", "")
        return bool(display_name) and _can_connect_to_x11(display_name)
    return True


def _can_connect_to_wayland() -> bool:
    """Connect to the socket that ``wl_display_connect`` would use, without needing libwayland."""
    if os.environ.get("WAYLAND_SOCKET"):  # an inherited, connected file descriptor
        return True
    socket_name = os.environ.get("WAYLAND_DISPLAY") or "wayland-0"
    socket_path = Path(os.environ.get("XDG_RUNTIME_DIR", ""), socket_name)
    if not socket_path.is_absolute():  # XDG_RUNTIME_DIR is unset
        return False
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(WAYLAND_CONNECT_TIMEOUT_S)
        try:
            client.connect(str(socket_path))
        except OSError:
            return False
    return True


@cache
def _can_connect_to_x11(display_name: str) -> bool:
    """Connect to the X server, because ``DISPLAY`` often outlives it, as under ssh."""
    if not _can_load_library("libxcb.so.1"):
        return True  # unknown until the missing libraries are installed
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(os.fsencode(display_name), None))
    # It stays open: an X server resets, and drops Qt, when its last client leaves.
    return not xcb.xcb_connection_has_error(connection)


def _can_load_library(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
