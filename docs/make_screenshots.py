"""Capture the README's images from the real window: ``python -m docs.make_screenshots
[DIRECTORY]``.
"""

import os
import sys
import tempfile
from pathlib import Path

from contourmap.viewer.features.presentation.recording import Recording
from contourmap.viewer.session.replay import Replay
from tests.support.driver import SimulatedUser, run_event_loop

MAX_GIF_BYTES = 1_500_000

WIDTH, RATE = 960, 1 / 0.12
"""Pixels, and frames a second: fewer than usual, as most of the canvas changes in each frame."""


def make_screenshots(output_directory: Path) -> None:
    with SimulatedUser() as user:
        window = user.window
        window.search_feature.model.start_indexing()
        user.wait_until_idle(timeout=900)
        for theme, name in (("Dark", "window-dark.png"), ("Light", "window.png")):
            user.trigger_menu_item(theme)
            window.grab().save(str(output_directory / name))
        recording, replay = Recording(window, WIDTH), Replay(user.session)
        replay.start_replay(recording.capture_frame, RATE)
        while replay.frames:
            run_event_loop(0.05)
        recording.save_gif(output_directory / "replay.gif")
    size = (output_directory / "replay.gif").stat().st_size
    print(f"replay.gif: {len(recording.frames)} frames, {size:,} bytes")
    if size > MAX_GIF_BYTES:
        sys.exit(f"replay.gif is past {MAX_GIF_BYTES:,} bytes; lower RATE")


if __name__ == "__main__":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as home:  # so that no saved work appears, or is changed
        os.environ["CONTOURMAP_HOME"] = home
        make_screenshots(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
