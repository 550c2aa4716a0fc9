"""Export of a lesson from the window, by running `contourmap lesson`.

The export steps through the lesson in a window of its own. In a separate process it neither blocks
this window nor changes its state.
"""

import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from contourmap.core.errors import InputError
from contourmap.core.progress import ProgressCallback

POLL_INTERVAL_S = 0.1
_PROGRESS_LINE = re.compile(r"^Exporting: +(\d+)%$", re.MULTILINE)


def run_lesson_export(
    source: str, output_path: Path, progress: ProgressCallback, *, is_handout: bool
) -> None:
    """Export the built-in lesson or file `source`. Cancelling through `progress` ends the process.

    `output_path` is replaced, since the save dialog has confirmed that.
    """
    command = [sys.executable, "-P", "-m", "contourmap.viewer", "lesson", source, "--force"]
    command += [f"--output={output_path}", *["--handout"] * is_handout]
    with tempfile.TemporaryDirectory() as directory:
        log_path = Path(directory, "stderr.txt")
        with log_path.open("wb") as log, subprocess.Popen(command, stderr=log) as process:
            try:
                while process.returncode is None:
                    percentages = _PROGRESS_LINE.findall(log_path.read_text(errors="replace"))
                    progress(int(percentages[-1]) / 100 if percentages else 0)
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(POLL_INTERVAL_S)
            finally:
                process.kill()
        if process.returncode:
            lines = (
                _PROGRESS_LINE.sub("", log_path.read_text(errors="replace")).strip().splitlines()
            )
            raise InputError(
                lines[-1] if lines else f"the export failed with exit status {process.returncode}"
            )
