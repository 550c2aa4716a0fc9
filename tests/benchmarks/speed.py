"""`encode` and `distances` beside scikit-image, OpenCV, scipy and faiss."""

import tracemalloc
from pathlib import Path

import cv2
import faiss
import numpy as np
from scipy.spatial.distance import cdist
from skimage.feature import hog

from contourmap.core import distances, encode
from contourmap.core.contour.distance import PackedCodes
from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from tests.benchmarks.datasets import load_dataset
from tests.benchmarks.reporting import BenchmarkTable, measure_best_time

GLYPH_COUNT, SIDE = 10_000, 28
QUERY_COUNT, STORED_COUNT = 200, 60_000
SLOW_PEER_STRIDE = 20
"""The slowest peers do one in this many of the glyphs or queries."""


def load_images(data):
    if data:
        return load_dataset(data, "mnist").inks[:GLYPH_COUNT]
    inks = load_builtin_glyphs("alphanumeric").inks
    drawn = (inks[index % len(inks)] for index in range(GLYPH_COUNT))
    return np.stack([cv2.resize(ink, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for ink in drawn])


def deskew_image(image):
    """Sheared upright and scaled to 32 px, as is usual before OpenCV's HOG."""
    moments = cv2.moments(image)
    slant, scale = moments["mu11"] / max(moments["mu02"], 1e-6), SIDE / 32
    matrix = np.array([[scale, slant * scale, -slant * SIDE / 2], [0, scale, 0]])
    return cv2.warpAffine(image, matrix, (32, 32), flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)


def iter_comparison_rows(title, function, count, peers):
    """A row for each peer. `peers` maps a name to its work and how many items that does."""
    ours = measure_best_time(function, 5) / count
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    for name, (peer_function, peer_count) in peers.items():
        theirs = measure_best_time(peer_function) / peer_count
        times = [f"{seconds * 1e6:,.1f} µs" for seconds in (ours, theirs)]
        yield [title, times[0], f"{peak / 1e6:.0f} MB", name, times[1], f"{theirs / ours:.2f}×"]


def measure_encoding(images):
    coarse = cv2.HOGDescriptor((SIDE, SIDE), (14, 14), (7, 7), (7, 7), 9)
    yield from iter_comparison_rows(
        "`encode`, `paper-7x5`, unframed",
        lambda: encode(images, "paper-7x5", frame=False),
        GLYPH_COUNT,
        {
            "OpenCV HOG, 7 px cells": (
                lambda: [coarse.compute(each) for each in images],
                GLYPH_COUNT,
            )
        },
    )
    fine = cv2.HOGDescriptor((32, 32), (8, 8), (4, 4), (4, 4), 9)
    framed = [deskew_image(each) for each in images[::SLOW_PEER_STRIDE]]
    peers = {
        "scikit-image HOG, 4 px cells": (
            lambda: [hog(each, 9, (4, 4), (2, 2)) for each in framed],
            len(framed),
        ),
        "OpenCV deskewing and HOG, 4 px cells": (
            lambda: [fine.compute(deskew_image(each)) for each in images],
            GLYPH_COUNT,
        ),
    }
    yield from iter_comparison_rows(
        "`encode`, default, framed", lambda: encode(images), GLYPH_COUNT, peers
    )


def measure_distances(codes):
    queries, stored = (
        codes[:QUERY_COUNT],
        np.resize(codes[QUERY_COUNT:], (STORED_COUNT, codes.shape[1])),
    )
    ours, theirs = (
        PackedCodes.from_codes(each).packed_bits.T.copy().view(np.uint8)
        for each in (queries, stored)
    )
    index = faiss.IndexBinaryFlat(8 * theirs.shape[1])
    index.add(theirs)
    np.testing.assert_array_equal(index.search(ours, 1)[0][:, 0], distances(queries, stored).min(1))
    floats = stored.astype(float)
    peers = {
        "scipy `cdist`": (
            lambda: cdist(queries[::SLOW_PEER_STRIDE], floats, "cityblock"),
            QUERY_COUNT // SLOW_PEER_STRIDE,
        ),
        "faiss, nearest only": (lambda: index.search(ours, 1), QUERY_COUNT),
    }
    title = f"`distances`, {codes.shape[1]} trits"
    return iter_comparison_rows(title, lambda: distances(queries, stored), QUERY_COUNT, peers)


def run_benchmark(data: Path | None) -> list[BenchmarkTable]:
    cv2.setNumThreads(1)
    faiss.omp_set_num_threads(1)
    images = load_images(data)
    rows = list(measure_encoding(images))
    for preset in "paper-7x5", "fine":
        rows += measure_distances(encode(images, preset))
    method = (
        f"One thread, best of a few runs. `encode` takes {GLYPH_COUNT:,} glyphs of {SIDE} px "
        f"({'MNIST' if data else 'built-in ones'}), and times are for one glyph. `distances` takes "
        f"{QUERY_COUNT} codes against {STORED_COUNT:,}, and times are for one query. Ours "
        "include checking "
        "and packing the codes; the peers get theirs ready-made. A ratio under 1 means that the "
        "peer is faster. Memory is the most that our call allocates."
    )
    header = ["Work", "Ours", "Memory", "Peer", "Peer's time", "Ratio"]
    return [BenchmarkTable("Encoding and searching", method, header, rows)]
