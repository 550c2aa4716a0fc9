"""The public data sets, each split into a development part and a held-out part."""

from pathlib import Path

import numpy as np

from contourmap.core.glyphs.sets import GlyphSet


def load_dataset(data: Path, name: str) -> GlyphSet:
    with np.load(data / f"{name}.npz") as arrays:
        return GlyphSet(name, arrays["images"], [str(label) for label in arrays["labels"]])


def load_dataset_splits(data: Path, name: str) -> tuple[GlyphSet, GlyphSet]:
    """Return (development, held out). Every third font is held out, or else the last third."""
    glyphs = load_dataset(data, name)
    with np.load(data / f"{name}.npz") as arrays:
        if "fonts" in arrays:
            is_held_out = np.unique(arrays["fonts"], return_inverse=True)[1] % 3 == 2
        else:
            is_held_out = np.arange(len(glyphs)) >= len(glyphs) * 2 // 3
    labels = np.array(glyphs.labels)
    development, held_out = (
        GlyphSet(name, glyphs.inks[mask], labels[mask].tolist())
        for mask in (~is_held_out, is_held_out)
    )
    return development, held_out
