"""Print a fit on tight crops, the starting point for `FEATURE_WEIGHTS` in `image/polarity.py`.

The crops come from the built-in libraries and from the font files given as arguments:

    python assets/scripts/fit_polarity.py FONT...
"""

import string
import sys
from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import grey_dilation
from sklearn.linear_model import LogisticRegression

from contourmap.core.arrays import Ink
from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from contourmap.core.image.morphology import find_bounding_slices
from contourmap.core.image.polarity import compute_polarity_features

CHARACTERS = string.ascii_uppercase + string.ascii_letters + string.digits + string.punctuation
"""Capitals count twice, because they put the most ink on the border of a crop."""

SAMPLE_COUNT = 4_000
"""Glyphs from the built-in libraries, and as many again from the fonts."""


def iter_glyphs(font_paths: list[str], rng: np.random.Generator) -> Iterator[Ink]:
    for name in ("digits", "capitals"):
        inks = load_builtin_glyphs(name).inks
        for index in rng.integers(len(inks), size=SAMPLE_COUNT // 2).tolist():
            yield grey_dilation(np.pad(inks[index], 4), rng.choice([1, 1, 3, 5]))
    for path in rng.choice(sorted(font_paths), SAMPLE_COUNT):
        image, character = Image.new("L", (150, 150)), rng.choice(list(CHARACTERS))
        ImageDraw.Draw(image).text((30, 20), character, 255, ImageFont.truetype(path, 80))
        if image.getbbox():
            ink = np.asarray(image)
            is_outlined = rng.random() < 0.15
            is_dotted = rng.random() < 0.1
            if is_dotted:
                ink = ink * (np.indices(ink.shape) % rng.integers(7, 12) < 5).all(axis=0)
            yield grey_dilation(ink, 5) - ink if is_outlined and not is_dotted else ink


def crop_randomly(ink: Ink, rng: np.random.Generator) -> Ink:
    """Resize and crop `ink`. Some crops are binarised, and some keep a margin on some sides."""
    scale = rng.choice([8, 14, 20, 28, 48, 64, 96]) / max(ink[find_bounding_slices(ink > 0)].shape)
    size = [max(2, round(side * scale)) for side in ink.shape[::-1]]
    ink = np.asarray(Image.fromarray(ink).resize(size, Image.Resampling.BILINEAR))
    if rng.random() < 0.3:
        ink = (ink > ink.max() / 2) * np.uint8(255)
    ink = ink[find_bounding_slices(ink > rng.choice([0, 0.2, 0.5, 0.8]) * ink.max())]
    if rng.random() < 0.2:
        ink = np.pad(ink, rng.integers(0, 2, (2, 1)) * rng.integers(1, 2 + len(ink) // 6))
    return ink


def main() -> None:
    rng = np.random.default_rng(0)
    crops = [crop_randomly(ink, rng) for ink in iter_glyphs(sys.argv[1:], rng) if ink.any()]
    features = np.vstack([compute_polarity_features(crop[None]) for crop in crops])
    model = LogisticRegression(alpha=0.1, fit_intercept=False, max_iter=500)
    model.fit(np.vstack([features, -features]), np.repeat([True, False], len(features)))
    print(model.coef_[0].round(1).tolist())


if __name__ == "__main__":
    main()
