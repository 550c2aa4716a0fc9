"""Kanerva's Figure 3: the code of a 4 on 21 × 15 pixels, beside the one that he printed."""

from itertools import pairwise

import numpy as np

from contourmap.core.analysis.charts import Tile, TileChart
from contourmap.core.arrays import Ink
from contourmap.core.contour.distance import compute_sample_distances, distances
from contourmap.core.contour.encoder import get_encoder
from contourmap.core.contour.sensors import format_code, format_code_unicode
from contourmap.core.experiments.contour_maps import build_needle_chart
from contourmap.core.experiments.definitions import Report, ReportTable
from contourmap.core.experiments.printed import FIGURE_3_CODE, build_figure_3_drawing
from contourmap.core.glyphs.drawing import rasterize_on_grid
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.settings import FIGURE_3_ENCODING, FIGURE_3_SHAPE

PRINTED_CODE = np.array(
    ["-0+".index(sign) - 1 for sign in "".join(FIGURE_3_CODE) if sign != " "], np.int8
)


def compare_with_printed_code(ink: Ink) -> Report:
    """Compare the code of `ink`, fitted to 21 × 15 pixels, with the printed code."""
    encoder = get_encoder(FIGURE_3_ENCODING)
    code, sensors = encoder.encode_glyphs(ink[None])[0], encoder.sensors
    sample_distances = compute_sample_distances(code, PRINTED_CODE, len(sensors.sample_positions))
    equal_count, distance = (
        int((sample_distances == 0).sum()),
        int(distances(code, PRINTED_CODE)[0, 0]),
    )
    our_words, paper_words = (
        [format_code_unicode(codeword) for codeword in item.reshape(-1, 3)]
        for item in (code, PRINTED_CODE)
    )
    tiles = [
        Tile(our_word, note=f"paper {paper_word}" if differs else "", highlighted=bool(differs))
        for our_word, paper_word, differs in zip(
            our_words, paper_words, sample_distances, strict=True
        )
    ]
    edges = range(0, len(our_words) + 1, FIGURE_3_ENCODING.columns)
    rows = [[" ".join(our_words[a:b]), " ".join(paper_words[a:b])] for a, b in pairwise(edges)]
    pixels = encoder.normalize_glyphs(ink[None])[0]
    return Report(
        title="The 4 of Figure 3, reconstructed",
        finding=(
            f"{equal_count} of the {len(our_words)} words are as printed, and the codes are "
            f"{distance} apart. "
            "Our bitmap is a reconstruction, fitted to the printed code, so this shows that the "
            "method can give that code, and is no independent test."
        ),
        values={
            "code": format_code(code),
            "same": equal_count,
            "words": len(our_words),
            "distance": distance,
        },
        tables=[ReportTable("The code, row by row", ["Ours", "The paper's"], rows)],
        charts=[
            [
                build_needle_chart(
                    "Our reconstruction",
                    pixels,
                    sensors.sample_positions,
                    sensors.decode_orientations(code),
                ),
                TileChart(
                    f"{equal_count} of {len(our_words)} words are as printed",
                    tiles,
                    FIGURE_3_ENCODING.columns,
                    "Boxed words differ from the paper's",
                ),
                build_needle_chart(
                    "The printed code",
                    pixels,
                    sensors.sample_positions,
                    sensors.decode_orientations(PRINTED_CODE),
                    sample_distances > 0,
                ),
            ]
        ],
        reference_values={"code": format_code(PRINTED_CODE)},
    )


def run_experiment(seed: int, progress: ProgressCallback = ignore_progress) -> Report:
    """The result does not depend on `seed`."""
    return compare_with_printed_code(rasterize_on_grid(build_figure_3_drawing(), FIGURE_3_SHAPE))
