"""Look-alikes of the ASCII letters and digits, against Unicode's list of confusables."""

import json
import string
from importlib.resources import files

import numpy as np
from scipy.spatial.distance import cdist
from skimage.feature import hog

from contourmap.core import Framing, find_look_alikes
from contourmap.core.analysis.collection import read_font_collection
from contourmap.core.image.normalization import normalize_glyphs
from contourmap.core.io.characters import CODE_POINT_SELECTION
from contourmap.core.io.fonts import find_font
from tests.benchmarks.reporting import BenchmarkTable

QUERIES, TOP = string.ascii_letters + string.digits, 20


def find_nearest_pairs(features, labels):
    """Return the pairs of each query and its `TOP` nearest other labels."""
    indices = [labels.index(query) for query in QUERIES]
    distances = cdist(features[indices], features)
    distances[np.arange(len(indices)), indices] = np.inf
    nearest = distances.argsort(axis=1, kind="stable")[:, :TOP]
    return {(query, labels[i]) for query, row in zip(QUERIES, nearest, strict=True) for i in row}


def run_benchmark(data):
    if not (font := find_font("DejaVu Sans")):
        return []
    glyphs = read_font_collection([font], characters=CODE_POINT_SELECTION).glyphs
    confusables = json.loads((files("confusable_homoglyphs") / "confusables.json").read_bytes())
    expected = {
        (query, character)
        for query in QUERIES
        for entry in confusables.get(query, ())
        if (character := entry["c"].strip("\u200e")) in glyphs.labels
    }
    normalized = normalize_glyphs(glyphs.inks, Framing.KEEP_SLANT, (32, 32))[1]
    baselines = {
        "Bitmaps in the font's box": glyphs.inks[:, ::2, ::2],
        "Normalised bitmaps": normalized,
        "HOG of normalised bitmaps": np.stack(
            [hog(item, 9, (8, 8), (2, 2)) for item in normalized]
        ),
    }
    rows = find_look_alikes(font.path, QUERIES, TOP).iter_rows()
    results = {"Contourmap": {(row["a"], row["b"]) for row in rows}} | {
        name: find_nearest_pairs(features.reshape(len(glyphs), -1), glyphs.labels)
        for name, features in baselines.items()
    }
    return [
        BenchmarkTable(
            "Confusables",
            f"Of {len(expected)} confusables of ASCII letters and digits in DejaVu Sans, those "
            f"missing from the character's {TOP} nearest.",
            ["Method", "Missed"],
            [[name, str(len(expected - pairs))] for name, pairs in results.items()],
        )
    ]
