"""Colouring of a map of characters by their Unicode script."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from contourmap.core.analysis.charts import SOLID_MARKERS, ScatterMark
from contourmap.core.arrays import FloatArray, IntArray
from contourmap.core.io.characters import get_label_script

NEUTRAL_SCRIPTS = ("Common", "Inherited", "Unknown")


def assign_script_colors(
    labels: Sequence[str] | None, color_count: int
) -> tuple[list[str], IntArray] | None:
    """Return the most frequent scripts, and each label's index (n,) into them or else -1.

    The result is None unless the single-character labels belong to at least two scripts.
    """
    scripts_by_label = {
        label: get_label_script(label) if len(label) == 1 else "Common"
        for label in set(labels or ())
    }
    scripts = [scripts_by_label[label] for label in labels or ()]
    counts = Counter(script for script in scripts if script not in NEUTRAL_SCRIPTS)
    if len(counts) < 2:
        return None
    indices = {script: index for index, (script, _) in enumerate(counts.most_common(color_count))}
    return list(indices), np.array([indices.get(script, -1) for script in scripts])


def create_script_marks(
    points: FloatArray, scripts: list[str], color_indices: IntArray
) -> list[ScatterMark]:
    """Return one labelled series of `points` (n, 2) per script, and a grey one for the others."""
    return [
        ScatterMark(
            points[color_indices == index],
            script,
            None if index < 0 else index,
            SOLID_MARKERS[max(index, 0) % len(SOLID_MARKERS)],
            size=0.7,
        )
        for index, script in [*enumerate(scripts), (-1, "Other")]
        if (color_indices == index).any()
    ]
