"""File reading: speed against Pillow, scaling with the size of a set, and ink extraction."""

import io
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from PIL import Image

from contourmap.core.io.reader import read_glyphs
from contourmap.core.preprocessing.page import extract_ink
from tests.benchmarks.datasets import load_dataset_splits
from tests.benchmarks.reporting import BenchmarkTable, measure_best_time
from tests.support import photo_scenes as scenes
from tests.support.text_images import render_square_glyph, render_text, split_ink

SETS = ("pen", "capitals-plain", "digits-unusual", "capitals-unusual")


def run_benchmark(data: Path | None) -> list[BenchmarkTable]:
    with tempfile.TemporaryDirectory() as directory:
        tables = [measure_photographs(Path(directory)), measure_scaling(Path(directory))]
    return [*tables, count_altered_glyphs(data), measure_ink_extraction(data)] if data else tables


def measure_photographs(directory: Path) -> BenchmarkTable:
    rows, path = [], directory / "photo.jpg"
    light = np.linspace(1, 0.45, 4000, dtype=np.float32)[None, :, None]
    noise = np.random.default_rng(0).standard_normal((3000, 4000, 1), np.float32)
    for name, size, noise_level in (
        ("camera noise", 900, 4),
        ("no noise", 900, 0),
        ("camera noise, glyph 60 px tall", 85, 4),
    ):
        page = Image.new("RGB", (4000, 3000), scenes.PAPER)
        page.paste(scenes.PEN, (1500, 900), Image.fromarray(render_text("2", size)))
        tones = np.asarray(page) * light + noise_level * noise
        Image.fromarray(tones.clip(0, 255).astype(np.uint8)).save(path, quality=90)
        peer = measure_best_time(lambda: Image.open(io.BytesIO(path.read_bytes())).load(), 7)
        ours = measure_best_time(lambda: read_glyphs(path), 7)
        rows.append([name, f"{ours * 1e3:.0f}", f"{peer * 1e3:.0f}", f"{ours / peer:.2f}"])
    return BenchmarkTable(
        "Reading a 12-megapixel JPEG",
        "From the file to clean ink, beside Pillow decoding it in full. Synthetic photos in shade.",
        ["Photo", "Ours (ms)", "Pillow (ms)", "Ratio"],
        rows,
    )


def measure_scaling(directory: Path) -> BenchmarkTable:
    digits = np.stack(
        [Image.fromarray(render_square_glyph(c)).resize((28, 28)) for c in "0123456789"]
    )

    def measure_cost(kind: str, count: int) -> tuple[float, int]:
        path, labels = directory / f"{count}.{kind}", np.arange(count) % 10
        if kind == "npz":
            np.savez_compressed(path, images=digits[labels], labels=labels)
        elif kind == "csv":
            lines = [f"{n},{','.join(map(str, ink.flat))}\n" for n, ink in enumerate(digits)]
            path.write_text("".join(lines) * (count // 10))
        else:
            for index, label in enumerate(labels):
                (path / str(label)).mkdir(parents=True, exist_ok=True)
                Image.fromarray(digits[label]).save(path / f"{label}/{index}.png")
        seconds = measure_best_time(lambda: read_glyphs(path), 2)
        tracemalloc.start()
        read_glyphs(path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return seconds, peak

    rows = []
    for kind, count in (("npz", 10_000), ("csv", 1_000), ("folder", 200)):
        (time, memory), (more_time, more_memory) = (
            measure_cost(kind, count),
            measure_cost(kind, 10 * count),
        )
        ratios = f"{more_time / time:.1f}", f"{more_memory / memory:.1f}"
        rows.append([kind, f"{10 * count:,}", f"{more_time / count * 1e5:.1f}", *ratios])
    return BenchmarkTable(
        "Reading a set",
        "Glyphs of 28 px. The ratios are to a set of a tenth the size; memory is the peak.",
        ["Kind", "Glyphs", "µs a glyph", "Time ratio", "Memory ratio"],
        rows,
    )


def count_altered_glyphs(data: Path) -> BenchmarkTable:
    rows = []
    for name in SETS:
        inks = load_dataset_splits(data, name)[1].inks[:500]
        found = [extract_ink(~ink) for ink in inks]
        tight = [scenes.crop_to_ink(ink) for ink in inks]
        counts = (
            sum(scenes.compute_overlap(*pair) < 1 for pair in zip(found, inks, strict=True)),
            sum(scenes.compute_overlap(extract_ink(~ink), ink) < 1 for ink in tight),
            sum(sum(map(len, split_ink(ink))) > 1 for ink in found),
        )
        rows.append([name, str(len(inks)), *map(str, counts)])
    return BenchmarkTable(
        "Clean glyphs harmed by cleaning or splitting",
        "Held-out glyphs as dark-on-light pictures. Changed: ink lost or added, edges aside.",
        ["Set", "Glyphs", "Changed", "Changed when cropped tight", "Split"],
        rows,
    )


def measure_ink_extraction(data: Path) -> BenchmarkTable:
    rng = np.random.default_rng(0)
    glyphs = [
        ink for name in SETS for ink in rng.choice(load_dataset_splits(data, name)[1].inks, 5)
    ]
    rows = []
    for name, scene in scenes.SCENES.items():
        images = (scene(glyph, rng) for glyph in glyphs)
        found = sum(
            scenes.compute_overlap(extract_ink(image), truth) > 0.9 for image, truth in images
        )
        rows.append([name, f"{found} of {len(glyphs)}"])
    return BenchmarkTable(
        "Ink found in synthetic photos and scans",
        "Held-out pen and font glyphs, in the kinds of scene that the cleaning was developed on. "
        "Found: the ink overlaps the true ink by over 90%, edges aside.",
        ["Scene", "Found"],
        rows,
    )
