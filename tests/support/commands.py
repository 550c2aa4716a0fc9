"""Running the command in a process of its own, with no display."""

import os
import subprocess
import sys

_PROGRAM = """import sys
from contourmap.viewer.cli.main import main
status = main()
print("Qt was imported" if "PyQt6" in sys.modules else "no Qt")
sys.exit(status)"""


def run_in_subprocess(*arguments, status=0, **environment):
    """The lines of its output, of which the last says whether it imported Qt, and its errors."""
    bare = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and "QT_" not in k}
    command = [sys.executable, "-c", _PROGRAM, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=bare | environment)
    assert done.returncode == status, done.stderr
    return done.stdout.splitlines(), done.stderr
