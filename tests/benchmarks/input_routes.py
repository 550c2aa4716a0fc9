"""Error rates of tight crops by route and polarity, and the time to open a zip of small images."""

import io
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

from contourmap.core import open_shelf, read_glyphs, recognise
from contourmap.core.image.morphology import find_bounding_slices
from tests.benchmarks.datasets import load_dataset
from tests.benchmarks.reporting import BenchmarkTable

CROP_COUNT = 300
ZIP_MEMBER_COUNT = 20_000


def write_zip(path, images):
    with zipfile.ZipFile(path, "w") as archive:
        for index, image in enumerate(images):
            Image.fromarray(image).save(buffer := io.BytesIO(), "PNG")
            archive.writestr(f"{index}.png", buffer.getvalue())
    return path


def iter_predictions(crops, directory, library):
    """Yield the labels from files, a zip, single arrays and a list of arrays."""
    labels = []
    for crop in crops:
        Image.fromarray(crop).save(directory / "crop.png")
        labels += recognise(read_glyphs(directory / "crop.png", split=False), library).labels
    yield labels
    yield recognise(write_zip(directory / "crops.zip", crops), library).labels
    yield [recognise(crop, library).labels[0] for crop in crops]
    yield recognise(crops, library).labels


def run_benchmark(data):
    if data is None:
        return []
    rows, library = [], open_shelf("digits").library()
    with tempfile.TemporaryDirectory() as directory:
        for name in ("usps", "mnist"):
            glyphs = load_dataset(data, name)[:CROP_COUNT]
            inks = [ink[find_bounding_slices(ink > 127)] for ink in glyphs]
            for polarity, crops in ("light", inks), ("dark", [~ink for ink in inks]):
                predictions = iter_predictions(crops, Path(directory), library)
                rates = [np.mean(np.array(labels) != glyphs.labels) for labels in predictions]
                rows.append([name, polarity, *(f"{rate:.1%}" for rate in rates)])
        path = write_zip(Path(directory, "set.zip"), load_dataset(data, "mnist")[:ZIP_MEMBER_COUNT])
        start = time.process_time()
        read_glyphs(path)
        seconds = time.process_time() - start
    method = (
        f"Error rates on the first {CROP_COUNT} glyphs of each set, cropped at half intensity. "
        f"A zip of {ZIP_MEMBER_COUNT:,} MNIST PNG files opens in {seconds:.1f} s of processor time."
    )
    header = ["Set", "Ink", "Files", "Zip", "Arrays", "List"]
    return [BenchmarkTable("Input routes", method, header, rows)]
