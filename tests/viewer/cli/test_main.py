import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from contourmap.core.io.limits import MAX_PIXELS
from contourmap.viewer.cli.main import expand_wildcards, main
from tests.support.line_glyphs import draw_line_glyph, make_line_glyph_set

COMMAND = [sys.executable, "-m", "contourmap.viewer"]
EXPORT_COMMANDS = [
    "encode zed.png -o out.npz",
    "read zed.png -o out.csv",
    "look-alikes set.npz -o out.json",
    "look-alikes set.npz -o out.pdf",
    "evaluate set.npz --library set.npz -o out.svg",
    "figure zed.png -o out.png",
    "experiment tuning -o out.png",
]


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("set.npz", images=make_line_glyph_set().inks, labels=make_line_glyph_set().labels)
    Image.fromarray(255 - draw_line_glyph("Z", 80)).save("zed.png")


@pytest.mark.parametrize("command", EXPORT_COMMANDS)
def test_main_replaces_only_its_own_output_without_force(command, capsys, qapp):
    arguments = command.split()
    output_path = Path(arguments[-1])
    user_content = Path("set.npz" if output_path.suffix == ".npz" else "zed.png").read_bytes()
    output_path.write_bytes(user_content)
    assert main(arguments) == 1
    assert "--force" in capsys.readouterr().err
    assert output_path.read_bytes() == user_content

    assert main([*arguments, "--force"]) == 0
    assert output_path.read_bytes() != user_content
    assert main(arguments) == 0

    output_path.chmod(0o444)
    assert main([*arguments, "--force"]) == 1
    assert "write-protected" in capsys.readouterr().err


def test_main_prints_help_after_file_argument(capsys):
    with pytest.raises(SystemExit) as exit_info:
        main(["zed.png", "--help"])
    assert exit_info.value.code == 0
    assert "usage: contourmap [FILE ...]" in capsys.readouterr().out


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(
    ("arguments", "redirection"),
    [("encode zed.png", ">/dev/full"), ("encode zed.png", ">&-"), ("encode --help", ">/dev/full")],
)
def test_main_reports_unwritable_standard_output_in_one_line(arguments, redirection):
    shell_command = ["sh", "-c", f'"$@" {redirection}', "sh", *COMMAND, *arguments.split()]
    environment = os.environ | {"PYTHONUNBUFFERED": ""}
    result = subprocess.run(shell_command, capture_output=True, text=True, env=environment)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert line.startswith("standard output: ")


def test_main_exits_silently_on_interrupt_during_imports():
    program = """if True:
        import signal, sys
        sys.addaudithook(
            lambda event, arguments: event == "import"
            and arguments[0].startswith("numpy")
            and signal.raise_signal(signal.SIGINT)
        )
        from contourmap.viewer.cli.main import main
        sys.exit(main(["read", "zed.png"]))"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (130, "")


@pytest.mark.parametrize(
    "command",
    [
        "read set.npz --library set.npz",
        "evaluate set.npz",
        "library set.npz",
        "library set.npz --remove x",
        "look-alikes set.npz",
        "look-alikes set.npz --csv",
    ],
)
def test_main_escapes_control_characters_in_labels(command, capsys):
    np.savez("set.npz", images=make_line_glyph_set().inks, labels=["a\x1b[2J", "b\x07", "c\x9b"])
    main(command.split())
    output = "".join(capsys.readouterr())
    assert r"a\x1b[2J" in output
    assert not {"\x1b", "\x07", "\x9b"} & set(output)


def test_main_expands_wildcards_in_input_arguments(capsys):
    Path("scans [1]").mkdir()
    for name in "ba":
        Path("zed.png").copy(f"scans [1]/{name}.png")
    assert main(["encode", "scans [1]/*.png", "*.jpg", "--json"]) == 1
    output = capsys.readouterr()
    assert [Path(json.loads(line)["file"]).stem for line in output.out.splitlines()] == ["a", "b"]
    assert output.err.startswith("*.jpg: ")
    assert main(["evaluate", "scans [1]/?.png"]) == 1
    assert "matches 2 files" in capsys.readouterr().err


@pytest.mark.posix
def test_expand_wildcards_prefers_existing_literal_name():
    Path("*.png").touch()
    assert expand_wildcards(["*.png", "*.npz"]) == ["*.png", "set.npz"]


def test_main_raises_pillow_limit_for_its_own_process(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1)
    assert main(["encode", "zed.png"]) == 0
    assert Image.MAX_IMAGE_PIXELS == MAX_PIXELS
