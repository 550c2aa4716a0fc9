"""The feature network's training samples: font glyphs and invented characters.

No sample comes from anyone's handwriting. The fonts are DejaVu (Bitstream Vera licence, with the
DejaVu changes in the public domain) and Noto (SIL Open Font License 1.1).
"""

import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np

from contourmap.assets.scripts.glyph_tracing import trace_glyph
from contourmap.assets.scripts.synthetic_alphabets import generate_character_family
from contourmap.assets.scripts.synthetic_handwriting import render_handwriting, render_samples
from contourmap.core.arrays import Ink, IntArray, Mask, Trits
from contourmap.core.chorus.cnn_features import CNN_ENCODING
from contourmap.core.contour.encoder import get_encoder
from contourmap.core.glyphs.augmentation import AugmentedImages
from contourmap.core.glyphs.skeletons import SkeletonKind
from contourmap.core.io.fonts import open_font, read_font_characters, render_font_glyphs
from contourmap.core.settings import Framing

MATH_FONTS = "DejaVuMathTeXGyre", "NotoSansMath-Regular"
"""File stems. The training characters are those of these fonts."""
TEXT_FONTS = "DejaVuSans", "DejaVuSerif"
"""File stems of the fonts that supply further glyphs of the same characters."""
SERIF_FONTS = "DejaVuMathTeXGyre", "DejaVuSerif"
DISTINCT_ALPHABET_TAGS = {"SCRIPT", "FRAKTUR", "DOUBLE-STRUCK", "BLACK-LETTER"}

HANDWRITTEN_COPIES_PER_CHARACTER = 20
FONT_ERROR_SCALE = 0.9
DETAILED_POINT_COUNT = 60
"""A traced glyph with more points than this is copied with smaller errors."""

FAMILY_SIZE, FAMILY_COPY_COUNT = 8, 3
PRINTED_FAMILY_PROBABILITY = 0.12


@dataclass(frozen=True)
class FontSamples:
    """n codes of font glyphs and of their simulated handwritten copies."""

    codes: Trits  # (n, length)
    class_indices: IntArray  # (n,)
    is_printed: Mask  # (n,)


def generate_font_samples(font_directory: Path) -> FontSamples:
    """Render, trace and encode the fonts under `font_directory`, with the slant kept."""
    paths = {path.stem: path for path in font_directory.rglob("*.ttf")}
    if missing := [stem for stem in MATH_FONTS + TEXT_FONTS if stem not in paths]:
        raise SystemExit(f"{font_directory}: missing fonts: {', '.join(missing)}")
    fonts = {stem: open_font(paths[stem]) for stem in MATH_FONTS + TEXT_FONTS}
    coverage = {stem: set(read_font_characters(font)) for stem, font in fonts.items()}
    characters = {c for stem in MATH_FONTS for c in coverage[stem] if is_training_character(c)}
    glyph_counts = Counter(c for covered in coverage.values() for c in covered & characters)
    encoder = get_encoder(replace(CNN_ENCODING, framing=Framing.KEEP_SLANT))
    rng = np.random.default_rng(0)
    codes, labels, is_printed = [], [], []
    for stem, font in fonts.items():
        glyphs = render_font_glyphs(font, "".join(sorted(coverage[stem] & characters)))
        for ink, label in zip(glyphs.inks, glyphs.labels, strict=True):
            count = -(-HANDWRITTEN_COPIES_PER_CHARACTER // glyph_counts[label])
            copies = redraw_glyph(ink, count, stem in SERIF_FONTS and label.isalnum(), rng)
            codes.append(encoder.encode_glyphs([ink, *copies]))
            labels += [label] * (1 + count)
            is_printed += [True] + [False] * count
    class_indices = np.unique(labels, return_inverse=True)[1]
    return FontSamples(np.vstack(codes), class_indices, np.array(is_printed))


def is_training_character(character: str) -> bool:
    """Return whether `character` is visible, and not a weight, slant or size of another."""
    decomposition = unicodedata.decomposition(character).split()
    is_variant = len(decomposition) == 2 and decomposition[0].startswith("<")
    is_distinct = not DISTINCT_ALPHABET_TAGS.isdisjoint(unicodedata.name(character, "").split())
    return unicodedata.category(character)[0] in "LNPS" and (is_distinct or not is_variant)


def redraw_glyph(ink: Ink, count: int, remove_serifs: bool, rng: np.random.Generator) -> list[Ink]:
    """Return `count` copies of `ink` as pen strokes or, for a filled shape, as warped images."""
    if curve := trace_glyph(ink, remove_serifs):
        error_scale = FONT_ERROR_SCALE * min(1, DETAILED_POINT_COUNT / len(curve.points)) ** 0.5
        return list(render_handwriting(curve, count, rng, error_scale))
    variant_indices = 1 + rng.choice(10**6, count)
    return list(AugmentedImages([ink], np.zeros_like(variant_indices), variant_indices))


def generate_family_codes(family_index: int) -> Trits:
    """Return the codes (FAMILY_SIZE · FAMILY_COPY_COUNT, length) of one family, by character."""
    rng = np.random.default_rng(family_index)
    is_printed = rng.random() < PRINTED_FAMILY_PROBABILITY
    kind = SkeletonKind.PRINTED if is_printed else SkeletonKind.WRITTEN
    family = generate_character_family(FAMILY_SIZE, kind, Random(family_index))
    inks = np.concatenate([render_samples(member, FAMILY_COPY_COUNT, rng) for member in family])
    return get_encoder(CNN_ENCODING).encode_glyphs(inks)
