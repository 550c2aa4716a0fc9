"""Selection of the Qt platform plugin on Linux."""

import os
import socket
import subprocess
import sys
import tempfile

import pytest

from contourmap.viewer.cli import system

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

DISPLAY_VARIABLES = ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET")


@pytest.fixture(autouse=True)
def runtime_directory(monkeypatch):
    """An empty XDG_RUNTIME_DIR, short enough for a socket path, and no display variables."""
    for name in DISPLAY_VARIABLES:
        monkeypatch.setenv(name, "")  # so that monkeypatch restores one that a test sets
        monkeypatch.delenv(name)
    with tempfile.TemporaryDirectory() as directory:
        monkeypatch.setenv("XDG_RUNTIME_DIR", directory)
        yield directory


@pytest.fixture(autouse=True)
def absent_libraries(monkeypatch):
    """The sonames that fail to load. Every other library loads."""
    sonames = set()
    monkeypatch.setattr(system, "_can_load_library", lambda soname: soname not in sonames)
    return sonames


@pytest.fixture
def wayland_server(runtime_directory, monkeypatch):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(f"{runtime_directory}/wayland-test")
        server.listen()
        monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-test")
        yield server


@pytest.fixture
def x11_server(monkeypatch):
    monkeypatch.setenv("DISPLAY", "mock")
    monkeypatch.setattr(system, "_can_connect_to_x11", lambda name: name == "mock")


def test_select_qt_platform_prefers_wayland(wayland_server, x11_server):
    assert system.select_qt_platform() == "wayland"


def test_select_qt_platform_accepts_absolute_socket_path(wayland_server, monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", wayland_server.getsockname())
    monkeypatch.delenv("XDG_RUNTIME_DIR")
    assert system.select_qt_platform() == "wayland"


@pytest.mark.parametrize("requested", ["", "wayland", "wayland-egl", "wayland;xcb"])
def test_configure_qt_platform_uses_x11_for_stale_socket(
    requested, wayland_server, x11_server, monkeypatch
):
    wayland_server.close()  # the socket file remains
    monkeypatch.setenv("QT_QPA_PLATFORM", requested)
    system.configure_qt_platform()
    assert os.environ["QT_QPA_PLATFORM"] == "xcb"


def test_select_qt_platform_uses_x11_without_wayland_library(
    wayland_server, x11_server, absent_libraries
):
    absent_libraries.add("libwayland-cursor.so.0")
    assert system.select_qt_platform() == "xcb"
    assert system.find_missing_libraries() == []


def test_select_qt_platform_keeps_serverless_plugin(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    assert system.select_qt_platform() == "offscreen"


def test_missing_libraries_names_wayland_package(wayland_server, absent_libraries, monkeypatch):
    absent_libraries.add("libwayland-cursor.so.0")
    monkeypatch.setattr("shutil.which", lambda name: name == "apt-get")
    assert system.has_display()
    assert "libwayland-cursor0" in system.format_install_advice(system.find_missing_libraries())


def test_missing_libraries_checks_x11_after_fallback(x11_server, absent_libraries, monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-absent")
    absent_libraries.add("libxcb-cursor.so.0")
    assert system.find_missing_libraries() == ["libxcb-cursor.so.0"]


def test_main_reports_stale_wayland_display(monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-absent")
    command = [sys.executable, "-m", "contourmap.viewer"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert "no display" in result.stderr
