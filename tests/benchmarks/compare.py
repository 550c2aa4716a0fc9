"""Error rates of every encoder and recogniser with the built-in libraries, against HOG and
Tesseract.
"""

import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from contourmap.core.recognition.pipeline import classify_glyphs
from contourmap.core.recognition.recognizer import build_recognizer
from contourmap.core.settings import PRESETS, Encoding, Model, Recognition, Settings
from tests.benchmarks.datasets import load_dataset_splits
from tests.benchmarks.reporting import BenchmarkTable
from tests.benchmarks.sets import classify_with_hog, fit_hog_modules

MAX_GLYPH_COUNT = 2000
SETS = {
    "digits": {
        "pen": "Pen",
        "mnist": "MNIST",
        "usps": "USPS",
        "digits-plain": "Plain digits",
        "digits-unusual": "Unusual digits",
    },
    "capitals": {"capitals-plain": "Plain capitals", "capitals-unusual": "Unusual capitals"},
}
METHOD_SETTINGS = {
    "Gravity, `fine` (the default)": Settings(),
    "… by the nearest code": Settings(recognition=Recognition.NEAREST),
    "… by the memory": Settings(recognition=Recognition.MEMORY),
    "… without readings": Settings(readings=False),
    "Gravity, `paper-8x8`": Settings(PRESETS["paper-8x8"]),
    "Gravity, `paper-7x5`": Settings(PRESETS["paper-7x5"]),
    "Gravity, irregular array": Settings(Encoding(irregular=True)),
    "Oriented filters": Settings(Encoding(model=Model.FILTERS)),
    "Cortex transform": Settings(Encoding(model=Model.CORTEX)),
    "Blurred pixels": Settings(Encoding(model=Model.BLURRED)),
    "Bitmap": Settings(Encoding(model=Model.BITMAP)),
}
TESSERACT_GLYPH_SIZE, MARGIN = 32, 12
"""Pixels: the longer side of the ink that Tesseract is shown,, and the margin."""


def render_for_tesseract(ink):
    image = Image.fromarray(ink)
    body = ImageOps.contain(
        image.crop(image.getbbox()), (TESSERACT_GLYPH_SIZE, TESSERACT_GLYPH_SIZE)
    )
    return ImageOps.invert(ImageOps.autocontrast(ImageOps.expand(body, MARGIN)))


def classify_with_tesseract(inks, labels):
    first, *rest = map(render_for_tesseract, inks)
    with tempfile.TemporaryDirectory() as directory:
        pages = Path(directory) / "pages.tif"
        first.save(pages, save_all=True, append_images=rest, dpi=(300, 300))
        options = ["--psm", "10", "-c", f"tessedit_char_whitelist={''.join(labels)}"]
        text = subprocess.run(
            ["tesseract", pages, "stdout", *options], capture_output=True, text=True, check=True
        ).stdout
    return [page.strip()[:1] for page in text.split("\f")[: len(inks)]]


def iter_classifiers(name):
    """Yield a title and a function from inks to labels for each method, for built-in set `name`."""
    glyphs = load_builtin_glyphs(name)
    library = default = build_recognizer(replace(glyphs, inks=list(glyphs.inks)))  # drawn just once
    for title, settings in METHOD_SETTINGS.items():
        library = library.with_settings(settings)
        yield title, lambda inks, library=library: classify_glyphs(inks, library).labels
    modules = fit_hog_modules(default)
    yield "HOG", lambda inks: classify_with_hog(default, modules, inks)
    if shutil.which("tesseract"):
        yield "Tesseract", lambda inks: classify_with_tesseract(inks, default.labels)


def run_benchmark(data: Path | None) -> list[BenchmarkTable]:
    if data is None:
        return []
    header, rows = ["Method"], {"Glyphs read": []}
    for stored, titles in SETS.items():
        sets = [load_dataset_splits(data, name)[1] for name in titles]
        header += titles.values()
        rows["Glyphs read"] += [f"{len(each.labels[:MAX_GLYPH_COUNT]):,}" for each in sets]
        for title, classify in iter_classifiers(stored):
            for each in sets:
                is_error = np.array(classify(each.inks[:MAX_GLYPH_COUNT])) != np.array(
                    each.labels[:MAX_GLYPH_COUNT]
                )
                rows.setdefault(title, []).append(f"{is_error.mean():.1%}")
    method = (
        "Error rate on each set's held-out part, with the built-in `digits` or "
        "`capitals` stored. Unless a row says otherwise, the Chorus gives the prediction, after "
        "readings. HOG (scikit-image; 9 bins, 4 px cells, 2 × 2 blocks) gets the same stored "
        "glyphs, frames (in grey, so without the evening of strokes) and readings. Its modules "
        "have the same ridge and rule for their width, and a Gaussian on every stored glyph, where "
        "ours choose some. Those settings, and the skeletons, were tuned with the default code. "
        "Tesseract has its own English model, for print. It gets each glyph at "
        f"{TESSERACT_GLYPH_SIZE} px, in "
        "single-character mode with a list of the labels; its first character counts, and no "
        "answer is a mistake."
    )
    table = [[title, *error_rates] for title, error_rates in rows.items()]
    return [BenchmarkTable("Error rates of the built-in libraries", method, header, table)]
