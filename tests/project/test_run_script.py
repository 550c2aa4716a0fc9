"""Tests of the `run` script, with its subprocesses replaced by a recorder."""

import io
import os
import runpy
import sys
from pathlib import Path

import pytest

SCRIPT_PATH = Path(__file__).parents[2] / "run"


class TerminalInput(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def script(tmp_path):
    """The script's globals. Commands are appended to `commands`, and succeed."""
    namespace = runpy.run_path(str(SCRIPT_PATH))["main"].__globals__
    commands = []
    namespace.update(
        VENV=tmp_path,
        PYTHON=sys.executable,
        commands=commands,
        is_venv_usable=lambda: True,
        run_setup_command=lambda *command: commands.append(command) or True,
    )
    return namespace


def test_install_dependencies_uses_wheels_only_and_runs_once(script):
    script["install_dependencies"]("test")
    pip_command = " ".join(script["commands"][0])
    assert "--only-binary :all:" in pip_command
    assert pip_command.endswith(".[test]")
    script["commands"].clear()
    script["install_dependencies"]("test")
    script["install_dependencies"]("")
    assert script["commands"] == []


def test_install_dependencies_refers_to_pip_output_on_failure(script, tmp_path):
    script["run_setup_command"] = lambda *_: False
    with pytest.raises(SystemExit, match="the cause is in its output"):
        script["install_dependencies"]("")
    assert not list(tmp_path.glob("installed-*"))


def test_create_venv_reports_required_python_version(script):
    script["MIN_PYTHON_VERSION"] = (3, 99)
    with pytest.raises(SystemExit, match=r"requires Python 3\.99"):
        script["create_venv"]()
    assert script["commands"] == []


@pytest.mark.posix
@pytest.mark.parametrize(
    ("user_id", "stdin", "expected_commands"),
    [
        (0, io.StringIO(), [("sh", "-c", "install")]),
        (1000, TerminalInput("y\n"), [("sudo", "sh", "-c", "install")]),
        (1000, TerminalInput("\n"), []),
        (1000, io.StringIO("y\n"), []),
    ],
    ids=["root", "confirmed", "declined", "no terminal"],
)
def test_run_as_root_requires_root_or_confirmation(
    script, monkeypatch, user_id, stdin, expected_commands
):
    monkeypatch.setattr(os, "geteuid", lambda: user_id)
    monkeypatch.setattr(sys, "stdin", stdin)
    monkeypatch.setattr("shutil.which", lambda name: name)
    assert script["run_as_root"]("install") == bool(expected_commands)
    assert script["commands"] == expected_commands
