"""The Chorus experiments as means over 20 seeds, and large maps beside scikit-learn's."""

import time
import tracemalloc
from itertools import product
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.isotonic import IsotonicRegression
from sklearn.manifold import MDS

from contourmap.core.chorus.features import FrontEnd
from contourmap.core.chorus.mds import PatternMap, compute_shepard_diagram
from contourmap.core.chorus.observer import Observer, Training
from contourmap.core.chorus.similarity import compute_dissimilarities
from contourmap.core.experiments import morph
from contourmap.core.experiments.recovery import (
    CROSS,
    SQUARE,
    STAR,
    TEST_VIEW_COUNT,
    TRIANGLE,
    Stimuli,
)
from contourmap.core.experiments.registry import EXPERIMENTS
from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from contourmap.core.progress import ignore_progress
from contourmap.core.shapes.animals import ANIMALS
from contourmap.core.shapes.letters import LETTERS
from tests.benchmarks.reporting import BenchmarkTable, measure_best_time

SEEDS = range(20)  # settings were chosen on seeds from 1000 up

FINDINGS = {
    "tuning": {
        "view": "Response after a change of view",
        "shape": "Response after a change of shape, at the same pixel distance",
        "gap": "The gap between them",
    },
    "morph": {name: f"Claim {text}" for name, text in morph.CLAIM_DESCRIPTIONS.items()}
    | {"cells_kept_by_others": "Claim 3. Cells kept with horse, cow, dog and giraffe instead"},
    "similarity": {
        "asymmetry": "Variant more like prototype than the reverse, weighting by salience",
        "asymmetry_dividing": "The same, dividing by salience as equation 2 is printed",
    },
    "levels": {
        "group": "Shapes with no module put in the right group",
        "category": "References put in the right category",
        "instance_by_chorus": "Two shapes with one winner told apart, by the whole chorus",
        "instance_by_strength": "The same, by the winner's strength",
        "instance_by_winner": "The same, by the winner's name",
        "resolution": "Share of the way to another category that is told apart 75% of the time",
    },
}


def run_benchmark(data: Path | None) -> list[BenchmarkTable]:
    return [
        _measure_cross(),
        _measure_configurations(),
        _measure_findings(),
        _measure_speed(),
        _measure_maps(),
    ]


def _format_mean(values, digits=3):
    return (
        f"{np.mean(values):.{digits}f} ± {np.std(values, ddof=1) / len(values) ** 0.5:.{digits}f}"
    )


def _recover_configurations(runs, training):
    responses = [stimuli.compute_responses(training) for stimuli in runs]
    return [
        [
            stimuli.recover_from_responses(response, views)
            for stimuli, response in zip(runs, responses, strict=True)
        ]
        for views in (1, TEST_VIEW_COUNT)
    ]


def _format_congruences(*fits):
    return [_format_mean([fit.congruence for fit in each]) for each in fits]


def _measure_cross():
    runs = [Stimuli.from_configuration(CROSS, seed) for seed in SEEDS]
    rows = []
    for front_end, contrasting in product(FrontEnd, (True, False)):
        name = f"{front_end.value}, {'contrasting' if contrasting else 'positive only'}"
        rows.append(
            [
                name,
                *_format_congruences(
                    *_recover_configurations(runs, Training(front_end, contrasting))
                ),
            ]
        )
    raw = [
        [stimuli.recover_from_images(views) for stimuli in runs] for views in (1, TEST_VIEW_COUNT)
    ]
    chance = _recover_configurations(runs, Training())[0]
    mean, deviation = np.mean(
        [(fit.chance_congruence, fit.chance_congruence_std) for fit in chance], axis=0
    )
    rows += [
        ["raw pictures", *_format_congruences(*raw)],
        [
            "raw pictures, all from one side",
            *_format_congruences([s.recover_from_aligned_images() for s in runs]),
            "",
        ],
        ["chance, ± its standard deviation", f"{mean:.3f} ± {deviation:.3f}", ""],
        ["the paper's model (its people: 0.99; its chance: 0.86 ± 0.03)", "0.98", ""],
    ]
    return BenchmarkTable(
        "Recovering the cross",
        "Congruence, as mean ± standard error over seeds 0 to 19. Each seed has its own plane of "
        "animal shapes, and test views that no module was trained on. Row one is the default.",
        ["Judged by", "1 view", f"{TEST_VIEW_COUNT} views"],
        rows,
    )


def _measure_configurations():
    rows = []
    for family, configuration in product((ANIMALS, LETTERS), (CROSS, STAR, TRIANGLE, SQUARE)):
        runs = [Stimuli.from_configuration(configuration, seed, family) for seed in SEEDS]
        one, many = _recover_configurations(runs, Training())
        raw = [stimuli.recover_from_images() for stimuli in runs]
        chance = f"{np.mean([fit.chance_congruence for fit in one]):.3f}"
        rows.append(
            [f"{configuration.name} of {family.name}", *_format_congruences(one, many, raw), chance]
        )
    return BenchmarkTable(
        "Other configurations and shapes",
        "Congruence with the default modules, over the same seeds.",
        ["Configuration", "1 view", f"{TEST_VIEW_COUNT} views", "Raw pictures", "Chance"],
        rows,
    )


def _measure_findings():
    rows = []
    for name, measures in FINDINGS.items():
        reports = [EXPERIMENTS[name].run(seed, ignore_progress) for seed in SEEDS]
        for key, text in measures.items():
            rows.append(
                [f"`{name}`", text, _format_mean([report.values[key] for report in reports], 2)]
            )
    return BenchmarkTable(
        "Tuning, morphs, similarity and levels",
        "Mean ± standard error of `contourmap experiment NAME` over seeds 0 to 19.",
        ["Experiment", "Measured", "Value"],
        rows,
    )


def _measure_speed():
    horse = ANIMALS.examples["horse"]
    functions = {
        "the cross, default modules only": lambda: _recover_configurations(
            [Stimuli.from_configuration(CROSS, 0)], Training()
        ),
        "the cross, with its whole table": lambda: EXPERIMENTS["cross"].run(0, ignore_progress),
        "an animal's portrait at 256 px": lambda: ANIMALS.render_preview(horse),
    }
    rows = [
        [name, f"{1000 * measure_best_time(function):.0f} ms"]
        for name, function in functions.items()
    ]
    return BenchmarkTable("Speed of the experiments", "Best of three runs.", ["Work", "Time"], rows)


def _compute_digit_patterns():
    glyphs = load_builtin_glyphs("digits")
    chosen = np.random.default_rng(0).permutation(len(glyphs))[:2600]
    inks, labels = np.stack([glyphs.inks[i] for i in chosen]), np.array(glyphs.labels)[chosen]
    views = [inks[2000:][labels[2000:] == label] for label in np.unique(labels)]
    return Observer.trained(views, Training(FrontEnd.CONTOUR_TRITS, False)).respond(inks[:2000])


def _format_stress(table, points):
    distances = pdist(points)
    fitted = IsotonicRegression().fit_transform(squareform(table, checks=False), distances)
    return f"{np.linalg.norm(distances - fitted) / np.linalg.norm(distances):.4f}"


def _time_call(function):
    start = time.process_time()
    return function(), time.process_time() - start


def _measure_maps():
    patterns = _compute_digit_patterns()
    table = squareform(squareform(compute_dissimilarities(patterns, patterns), checks=False))
    pattern_map, seconds_2000 = _time_call(lambda: PatternMap.fit(patterns))
    peer = MDS(metric_mds=False, metric="precomputed", init="classical_mds", n_init=1)
    points, peer_seconds = _time_call(lambda: peer.fit_transform(table))

    many = np.tile(patterns, (30, 1)) * np.random.default_rng(0).lognormal(0, 0.05, (60_000, 10))
    tracemalloc.start()
    large, seconds = _time_call(lambda: PatternMap.fit(many))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return BenchmarkTable(
        "Large maps",
        "Patterns of built-in digits under ten positive-only modules; the 60,000 are jittered "
        "copies. CPU time. Stress-1 is by scikit-learn's isotonic regression over all pairs, "
        "and for 60,000 over a sample. scikit-learn starts from classical scaling.",
        ["Map", "Time", "Stress", "Note"],
        [
            [
                "2,000, ours",
                f"{seconds_2000:.1f} s",
                _format_stress(table, pattern_map.points),
                f"{peer_seconds / seconds_2000:.0f}× faster",
            ],
            ["2,000, scikit-learn", f"{peer_seconds:.1f} s", _format_stress(table, points), ""],
            [
                "60,000, ours",
                f"{seconds:.1f} s",
                f"{compute_shepard_diagram(many, large.points, 200_000).stress:.4f}",
                f"{peak / 1e6:.0f} MB of arrays at the peak",
            ],
        ],
    )
