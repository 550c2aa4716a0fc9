"""Rankings of glyph pairs: look-alikes of chosen characters, and differences between fonts."""

import os
from collections.abc import Sequence
from enum import StrEnum

import numpy as np
lazy from scipy.ndimage import label as label_components

from contourmap.core.analysis.code_index import CodeIndex, build_code_index
from contourmap.core.analysis.collection import GlyphCollection, read_font_collection
from contourmap.core.analysis.confusable_pairs import (
    ConfusablePair,
    build_pair_table,
    find_confusable_pairs,
)
from contourmap.core.arrays import FloatArray, IntArray
from contourmap.core.errors import InputError
from contourmap.core.glyphs.sets import GlyphSet, InkSequence, select_glyphs
from contourmap.core.io.characters import CODE_POINT_SELECTION, parse_character_selection
from contourmap.core.io.tables import Table
from contourmap.core.progress import ProgressCallback, ignore_progress, scale_progress
from contourmap.core.settings import Encoding, resolve_encoding
lazy from contourmap.core.analysis.search_index import extract_search_features
lazy from contourmap.core.io.fonts import require_fonts, resolve_fonts
lazy from contourmap.core.io.reader import read_glyphs

DEFAULT_PAIR_COUNT, DEFAULT_PAIRS_PER_CHARACTER, MAX_PAIR_COUNT = 100, 20, 100_000

FEATURE_WEIGHT, EXTENT_WEIGHT, COMPONENT_PENALTY = 700, 10_000, 700
"""In units of L1 distance: per squared feature distance, per squared difference of the top and
bottom as fractions of the font's box, and for a different number of connected components, as with
an accent. Chosen on the Unicode confusables of DejaVu Serif and Noto Sans."""

BATCH_SIZE = 256


class PairRanking(StrEnum):
    CLOSEST = "Closest pairs"
    DIFFERENT_SCRIPTS = "Across scripts"
    FONT_DIFFERENCES = "Font differences"


def rank_pairs(
    code_index: CodeIndex,
    max_pairs: int,
    ranking: PairRanking = PairRanking.CLOSEST,
    against: str = "",
    candidate_indices: IntArray | None = None,
    progress: ProgressCallback = ignore_progress,
) -> list[ConfusablePair]:
    """Return pairs of the glyphs at `candidate_indices`, or of all glyphs.

    With `against`, a selection of characters, `max_pairs` applies to each of them.
    """
    collection = code_index.collection
    indices = np.arange(len(collection)) if candidate_indices is None else candidate_indices
    indices = indices[code_index.has_ink[indices]]
    labels = parse_character_selection(against).select_characters(
        dict.fromkeys(label for label in collection.labels if len(label) == 1)
    )
    labels = [against] if against in collection.labels else labels
    if ranking is PairRanking.FONT_DIFFERENCES:
        if against:
            indices = indices[np.isin(collection.labels, labels)[collection.class_indices[indices]]]
        return _find_font_differences(code_index, indices, progress)[:max_pairs]
    is_across_scripts = ranking is PairRanking.DIFFERENT_SCRIPTS
    groups = collection.script_indices if is_across_scripts else collection.class_indices
    if against:
        return _rank_against(code_index, labels, max_pairs, indices, groups, progress)
    if is_across_scripts and len(np.unique(groups[indices])) < 2:
        return []
    return find_confusable_pairs(code_index, max_pairs, indices, progress, groups)


def _find_font_differences(
    code_index: CodeIndex, indices: IntArray, progress: ProgressCallback
) -> list[ConfusablePair]:
    """Return each character's two most distant glyphs in different fonts, most distant first."""
    collection = code_index.collection
    font_names = {font.name for font in collection.fonts}
    sources = collection.glyphs.sources or [""] * len(collection)
    members: dict[int, list[int]] = {}
    for index in indices.tolist():
        if sources[index] in font_names:  # not an alternate
            members.setdefault(int(collection.class_indices[index]), []).append(index)
    pairs = []
    for position, group in enumerate(members.values()):
        progress(position / len(members))
        if len(group) > 1:
            codes = code_index.codes[np.array(group)]
            rows, columns = np.triu_indices(len(group), 1)
            distances = codes.compute_l1_distances(codes)[rows, columns]
            best = distances.argmax()
            pairs.append(
                ConfusablePair(group[rows[best]], group[columns[best]], int(distances[best]))
            )
    return sorted(pairs, key=lambda pair: -pair.distance)


def _rank_against(
    code_index: CodeIndex,
    labels: list[str],
    max_pairs: int,
    candidates: IntArray,
    groups: IntArray,
    progress: ProgressCallback,
) -> list[ConfusablePair]:
    """Return, for the first glyph of each label, the nearest glyph of each of the nearest labels.

    A pair's glyphs differ in `groups` (n,). L1 distance alone ranks an accented letter above the
    same letter in another style, so the terms of `FEATURE_WEIGHT` are added to it.
    """
    collection, class_indices = code_index.collection, code_index.collection.class_indices
    if not labels or not len(candidates):
        return []
    first_indices = np.unique(class_indices, return_index=True)[1]
    queries = first_indices[[collection.labels.index(label) for label in labels]]
    indices, batches = np.concatenate([queries, candidates]), []
    for start in range(0, len(indices), BATCH_SIZE):
        progress(start / len(indices))
        inks = select_glyphs(collection.glyphs, indices[start : start + BATCH_SIZE].tolist()).inks
        batches.append(_describe_glyphs(inks, has_baseline=bool(collection.fonts)))
    points, component_counts = (np.concatenate(arrays) for arrays in zip(*batches, strict=True))
    stored, codes = slice(len(queries), None), code_index.codes[candidates]
    squared_norms = np.vecdot(points, points)
    pairs = []
    for row, query in enumerate(queries.tolist()):
        progress(1)
        if not code_index.has_ink[query]:
            continue
        l1_distances = code_index.codes[query : query + 1].compute_l1_distances(codes)[0]
        penalties = squared_norms[stored] + squared_norms[row] - 2 * (points[stored] @ points[row])
        penalties += COMPONENT_PENALTY * (component_counts[stored] != component_counts[row])
        distances = np.where(l1_distances, l1_distances + np.rint(penalties), 0).astype(int)
        order = np.argsort(distances, kind="stable")
        order = order[groups[candidates[order]] != groups[query]]
        nearest = np.sort(np.unique(class_indices[candidates[order]], return_index=True)[1])
        pairs += [
            ConfusablePair(query, int(candidates[position]), int(distances[position]))
            for position in order[nearest[:max_pairs]]
        ]
    return pairs


def _describe_glyphs(inks: InkSequence, *, has_baseline: bool) -> tuple[FloatArray, IntArray]:
    """Return weighted points (n, d) of features and vertical extent, and component counts (n,)."""
    extents, component_counts = np.zeros((len(inks), 2), np.float32), np.zeros(len(inks), int)
    for index in range(len(inks)):
        mask = inks[index] > 0.4 * inks[index].max()
        component_counts[index] = label_components(mask, np.ones((3, 3)))[1]
        if has_baseline and mask.any():
            extents[index] = np.flatnonzero(mask.any(axis=1))[[0, -1]] / len(mask)
    features = FEATURE_WEIGHT**0.5 * extract_search_features(inks)
    return np.hstack([features, EXTENT_WEIGHT**0.5 * extents]), component_counts


def validate_pair_count(top: int | None, against: str, name: str = "top") -> int:
    """Return `top`, or its default if it is None."""
    if top is None:
        return DEFAULT_PAIRS_PER_CHARACTER if against else DEFAULT_PAIR_COUNT
    if not 1 <= top <= MAX_PAIR_COUNT:
        raise InputError(f"{name} is {top}; choose from 1 to {MAX_PAIR_COUNT:,}")
    return top


def list_missing_characters(collection: GlyphCollection, against: str) -> list[str]:
    """Return the characters of `against` that label no glyph."""
    if against in collection.labels:
        return []
    required = parse_character_selection(against).required_characters
    return [character for character in required if character not in collection.labels]


def find_look_alikes(
    source: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | GlyphSet,
    against: str = "",
    top: int | None = None,
    *,
    characters: str | None = None,
    different_scripts: bool = False,
    preset: str | Encoding = "fine",
    progress: ProgressCallback = ignore_progress,
) -> Table:
    """Rank the closest pairs of differently labelled glyphs.

    Parameters
    ----------
    source
        A glyph set, the path of a set, or one or more font files or installed fonts.
    against
        Characters whose look-alikes are ranked, instead of all pairs.
    top
        The number of pairs (100), or with `against` of look-alikes per character (20).
    characters
        The characters to take from fonts. The default is printable ASCII or, with `against` or
        `different_scripts`, all of them.
    different_scripts
        Whether the two characters of a pair must belong to different scripts.

    Returns
    -------
    A table with the columns a, b, distance, index_a, index_b, origin_a and origin_b.
    """
    top, encoding = validate_pair_count(top, against), resolve_encoding(preset)
    if isinstance(source, GlyphSet):
        collection = GlyphCollection(source)
    elif isinstance(source, str | os.PathLike) and not resolve_fonts(source):
        collection = GlyphCollection(read_glyphs(source))
    else:
        sources = [source] if isinstance(source, str | os.PathLike) else source
        fonts = [font for item in sources for font in require_fonts(item)]
        if characters is None and (against or different_scripts):
            characters = CODE_POINT_SELECTION
        collection = read_font_collection(fonts, characters=characters, additional=against)
    if not len(collection):
        raise InputError("source has no glyphs; give a font or a set with at least two")
    if missing := list_missing_characters(collection, against):
        raise InputError(f"{collection.glyphs.name} lacks {' '.join(missing)}; change `against`")
    code_index = build_code_index(
        collection, collection.adapt_encoding(encoding), scale_progress(progress, 0, 0.4)
    )
    ranking = PairRanking.DIFFERENT_SCRIPTS if different_scripts else PairRanking.CLOSEST
    pairs = rank_pairs(code_index, top, ranking, against, None, scale_progress(progress, 0.4, 1))
    return build_pair_table(collection, pairs if against else pairs[:top])
