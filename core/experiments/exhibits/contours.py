"""Exhibits on contour maps: the field, its forces, its code, and the distance between two maps."""

from dataclasses import replace
from functools import cache
from itertools import count

import numpy as np
from PIL import Image

from contourmap.core.analysis.charts import (
    LineMark,
    Mark,
    Marker,
    PlotChart,
    ScatterMark,
    Tile,
    TileChart,
)
from contourmap.core.contour.dense_field import contour_field
from contourmap.core.contour.distance import distances
from contourmap.core.contour.encoder import encode_field
from contourmap.core.contour.field import Field
from contourmap.core.contour.inspection import compute_table_1, inspect
from contourmap.core.contour.sensors import create_sample_grid, format_code_unicode
from contourmap.core.errors import InputError
from contourmap.core.experiments import figure3, map_distance
from contourmap.core.experiments import unusual_glyphs as unusual
from contourmap.core.experiments.contour_maps import build_needle_chart, threshold_field
from contourmap.core.experiments.definitions import (
    ChoiceControl,
    Control,
    ExhibitInput,
    ExhibitResult,
    ExhibitValue,
    SliderControl,
)
from contourmap.core.experiments.map_distance import (
    ENCODINGS,
    PAPER_7X5,
    compute_full_map,
    compute_mean_angle,
)
from contourmap.core.glyphs.sets import get_labels
from contourmap.core.settings import ENCODING_LIMITS

MAP_SIZE_PX, NEEDLES_PER_SIDE = 64, 13

CONTROLS: dict[str, Control] = {
    "direction": SliderControl("Direction (°)", 0, 180, 5, 60),
    "apart": SliderControl("Angle between the two pixels (°)", 0, 180, 5, 180),
    "samples": SliderControl("Samples along each side", 2, 16, 1, 3),
    "sensors": SliderControl("Sensors at each sample", 2, 8, 1, 3),
    "layout": ChoiceControl("Layout", ("grid", "irregular")),
}


def compute_field_exhibit(inputs: ExhibitInput) -> ExhibitResult:
    """Compute the contour maps of the drawing and of its negative."""
    small = (
        np.asarray(Image.fromarray(inputs.ink).resize((MAP_SIZE_PX, MAP_SIZE_PX)))
        > inputs.ink.max() // 2
    )
    encoding, samples = (
        inputs.encoding,
        create_sample_grid(NEEDLES_PER_SIDE, NEEDLES_PER_SIDE, small.shape),
    )
    images = {"picture": small, "negative": ~small}
    maps = {name: contour_field(p, encoding.power, encoding.offset) for name, p in images.items()}
    differing = float((images["picture"] != images["negative"]).mean())
    angle = compute_mean_angle(*maps.values())
    captions = {
        "picture": "Grey is ink",
        "negative": f"Its map differs by {angle:.1f}° on average",
    }
    charts = {
        name: build_needle_chart(
            f"The {name}",
            images[name],
            samples,
            threshold_field(Field(contour_map.doubled_vectors[*samples.T]), encoding.threshold),
            caption=captions[name],
        )
        for name, contour_map in maps.items()
    }
    defined = float((maps["picture"].strength >= encoding.threshold).mean())
    values = {"ink": small.mean(), "defined": defined, "pixels": differing, "angle": angle}
    return ExhibitResult(values, charts)


def compute_pin_values(inputs: ExhibitInput) -> ExhibitResult:
    """Return the inspector's numbers."""
    if not (inspection := inputs.inspection):
        raise InputError("the pin exhibit needs a drawing and a pin; add both to the scene")
    encoding = inputs.encoding
    wide, narrow = (
        inspect(
            inspection.intensities, inspection.pixel, replace(encoding, power=power)
        ).pull.effective_radius
        for power in ENCODING_LIMITS["power"]
    )
    return ExhibitResult(
        {
            "pull": abs(inspection.pull.vector),
            "line": abs(inspection.line.vector),
            "strength": inspection.strength,
            "threshold": inspection.threshold,
            "angle": round(np.degrees(inspection.angle)) % 180,
            "word": format_code_unicode(inspection.word),
            "reach": inspection.pull.effective_radius,
            "widest_reach": wide,
            "narrowest_reach": narrow,
        }
    )


def compute_angle_doubling(inputs: ExhibitInput) -> ExhibitResult:
    """Add two unit attractions, as they are and with their angles doubled."""
    arrows = np.exp(1j * np.radians(20 + np.array([0, inputs.get_number("apart")])))
    circle = np.exp(2j * np.pi * np.linspace(0, 1, 61))

    def build_plot(title: str, pair: list[complex]) -> PlotChart:
        def create_ray(tip: complex) -> list[tuple[float, float]]:
            return [(0, 0), (tip.real, tip.imag)]

        mean = sum(pair) / 2
        marks: list[Mark] = [
            LineMark(np.c_[circle.real, circle.imag], color_index=None, dashed=True),
            *(LineMark(np.array(create_ray(tip))) for tip in pair),
            ScatterMark(
                np.array([create_ray(tip)[1] for tip in pair]), "pixels", 0, Marker.RING, 2.4
            ),
            LineMark(np.array(create_ray(mean)), color_index=1, dashed=True),
            ScatterMark(np.array(create_ray(mean)[1:]), "their mean", 1, Marker.DIAMOND, 1.2),
        ]
        return PlotChart(f"{title}: strength {abs(mean):.2f}", marks)

    return ExhibitResult(
        {"plain": abs(arrows.mean()), "doubled": abs((arrows**2).mean())},
        {
            "plain": build_plot("As they are", arrows.tolist()),
            "doubled": build_plot("Angles doubled", (arrows**2).tolist()),
        },
    )


def compute_codeword_table(inputs: ExhibitInput) -> ExhibitResult:
    """Compute Table 1, with each codeword's distance from that of the chosen direction."""
    direction, (middles, codewords) = inputs.get_number("direction"), compute_table_1()
    one_sample = replace(PAPER_7X5, rows=1, columns=1)
    codeword = encode_field(Field.of(np.radians([[direction]])), one_sample)
    word_distances = distances(codeword, codewords)[0]
    tiles = [
        Tile(
            format_code_unicode(w),
            angle=a,
            note=f"{np.degrees(a):.0f}°, distance {d}",
            highlighted=not d,
        )
        for a, w, d in zip(middles, codewords, word_distances, strict=True)
    ]
    steps = np.roll(word_distances, -word_distances.argmin()).tolist()
    return ExhibitResult(
        {
            "direction": direction,
            "word": format_code_unicode(codeword),
            "opposite": format_code_unicode(codewords[word_distances.argmax()]),
            "sector": float(np.degrees(middles[1])),
            "next": steps[1],
            "across": steps[len(steps) // 2],
            "round": steps[-1],
            "undefined": int(distances(codeword, 0 * codeword)[0, 0]),
        },
        {
            "table": TileChart(
                f"Table 1: {direction:g}° is {format_code_unicode(codeword)}", tiles, column_count=3
            )
        },
    )


def compare_with_figure_3(inputs: ExhibitInput) -> ExhibitResult:
    """Compare the drawing's code with the one printed in Figure 3."""
    report = figure3.compare_with_printed_code(inputs.ink)
    values = {name: x for name, x in report.values.items() if not isinstance(x, np.ndarray)}
    charts = dict(zip(("ours", "words", "theirs"), report.charts[0], strict=True))
    return ExhibitResult({**values, "trits": len(figure3.PRINTED_CODE)}, charts)


@cache
def _get_normal_maps() -> list[Field]:
    digits = unusual.get_normal_glyphs("digits")
    return [compute_full_map(digits.inks[index]) for index in range(len(digits))]


def compare_maps_and_codes(inputs: ExhibitInput) -> ExhibitResult:
    """Compare the drawing with each normal digit, by full maps and by codes."""
    labels, query_map = (
        get_labels(unusual.get_normal_glyphs("digits")),
        compute_full_map(inputs.ink),
    )
    angles = np.array(
        [compute_mean_angle(query_map, normal_map) for normal_map in _get_normal_maps()]
    )
    codes = [encode_field(normal_map, PAPER_7X5) for normal_map in _get_normal_maps()]
    code_distances = distances(encode_field(query_map, PAPER_7X5), codes)[0]
    points, nearest_indices = (
        np.c_[angles, code_distances],
        sorted({int(angles.argmin()), int(code_distances.argmin())}),
    )
    names = [labels[index] for index in nearest_indices]
    plot = PlotChart(
        "Your glyph against each digit",
        [
            ScatterMark(points),
            ScatterMark(
                points[nearest_indices],
                color_index=1,
                marker=Marker.RING,
                size=2,
                point_labels=names,
            ),
        ],
        "Mean angle between maps (°)",
        "Distance between codes",
        y_range=(0, len(codes[0]) * 4 / 3),
        caption="A dot for each; a ring for the nearest by either measure",
    )
    values: dict[str, ExhibitValue] = {
        "by_map": labels[int(angles.argmin())],
        "by_code": labels[int(code_distances.argmin())],
        "angle": angles.min(),
        "distance": int(code_distances.min()),
        "points": query_map.doubled_vectors.size,
        "samples": PAPER_7X5.rows * PAPER_7X5.columns,
    }
    return ExhibitResult(values, {"digits": plot})


def compute_code_agreement(inputs: ExhibitInput) -> ExhibitResult:
    """Measure how well code distances follow map distances, for the chosen sensor array."""
    side, sensors = round(inputs.get_number("samples")), round(inputs.get_number("sensors"))
    irregular = inputs.get_option("layout") == "irregular"
    encoding = replace(PAPER_7X5, rows=side, columns=side, sensors=sensors, irregular=irregular)
    agreement = map_distance.measure_agreement(encoding, seed=0)
    correlations = {
        name: map_distance.measure_agreement(e, seed=0).correlation for name, e in ENCODINGS.items()
    }
    grids = (
        (n, map_distance.measure_agreement(replace(PAPER_7X5, rows=n, columns=n), 0))
        for n in count(2)
    )
    min_grid_size, min_grid_agreement = next(
        item for item in grids if item[1].correlation >= correlations["coarse"]
    )
    correlations |= {"enough": min_grid_size, "enough_trits": min_grid_agreement.trit_count}
    return ExhibitResult(
        {**correlations, "correlation": agreement.correlation, "trits": agreement.trit_count},
        {"pairs": agreement.build_chart("Irregular" if irregular else "A grid")},
    )
