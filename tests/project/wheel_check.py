"""Smoke test of the installed wheel, which .ci/run starts from a directory outside the project."""

import json
import subprocess
import sys
import time
from pathlib import Path

from PIL import Image

from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from contourmap.core.recognition.builtin import are_prebuilt_files_current
from contourmap.viewer.app.main_window import MainWindow
from contourmap.viewer.app.startup import get_application

command = Path(sys.executable).with_name("contourmap")
glyphs = load_builtin_glyphs("digits")
Image.fromarray(255 - glyphs.inks[glyphs.labels.index("3")]).save("three.png")
output = subprocess.check_output([command, "read", "three.png", "--json"])
assert json.loads(output)["label"] == "3"
assert are_prebuilt_files_current()
subprocess.check_call([command, "figure", "three.png", "-o", "three.svg"])

app, window = get_application(), MainWindow()
error_messages = []
window.session.error_reported.connect(error_messages.append)
window.show()
window.session.start_computing()
for tab in range(window.tab_bar.count()):
    window.tab_bar.setCurrentIndex(tab)
    while window.session.is_busy:
        app.processEvents()
        time.sleep(0.01)
assert window.session.snapshot.analysis.label == "4"
window.close()
assert not error_messages, error_messages
print("The wheel works.")
