"""Saves that are killed at each point in turn where they open, flush, rename or delete a file.

Each leaves a folder inside the one that is given.
"""

import os
import signal
import sys
from itertools import count
from pathlib import Path

from contourmap.core.recognition.shelf import Shelf
from contourmap.viewer.model.autosave_format import AutosaveState
from contourmap.viewer.model.autosave_store import AutosaveStore
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.model.scene_codec import save_workspace
from tests.support.line_glyphs import make_line_glyph_set

CALLS = {"open", "flush", "fsync", "replace", "unlink"}


def save_until_killed(directory, fatal):
    home, calls = AutosaveStore(directory / "work"), count()

    def save(mark, labels):
        scene = Scene(shelf=Shelf("signs", make_line_glyph_set(labels)), selected_label=mark)
        home.write_state(AutosaveState(scene))
        save_workspace(scene, directory / "mine.cmwork")

    def count_call(_frame, event, function):
        if event == "c_call" and function.__name__ in CALLS and next(calls) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    save("older", "+")
    save("old", "<=")
    sys.setprofile(count_call)
    save("new", "LZ")
    sys.setprofile(None)


if __name__ == "__main__":
    for fatal in count():
        if not (child := os.fork()):
            save_until_killed(Path(sys.argv[1], f"killed-{fatal}"), fatal)
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status != -signal.SIGKILL:
            sys.exit(status)
