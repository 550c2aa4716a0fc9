"""The directory of the autosaves and the window's preferences."""

import os
from pathlib import Path

from platformdirs import user_state_path


def get_state_directory() -> Path:
    return Path(os.environ.get("CONTOURMAP_HOME") or user_state_path("contourmap", False))
