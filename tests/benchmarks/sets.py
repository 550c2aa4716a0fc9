"""Libraries built from labelled sets, from one example of each label up to 60,000 glyphs."""

import sys
import time
import zipfile
from pathlib import Path
lazy import resource

import numpy as np
from PIL import Image
from skimage.feature import hog
from sklearn.svm import SVC

from contourmap.core import Recognition, Settings
from contourmap.core.chorus.modules import Chorus
from contourmap.core.glyphs.sets import GlyphSet, iter_stacks
from contourmap.core.image.normalization import normalize_glyphs
from contourmap.core.recognition import training as contrast
from contourmap.core.recognition.pipeline import classify_glyphs
from contourmap.core.recognition.reading_selection import select_candidates
from contourmap.core.recognition.recognizer import build_recognizer
from tests.benchmarks.datasets import load_dataset, load_dataset_splits
from tests.benchmarks.reporting import BenchmarkTable

PEER_GLYPHS = 15_000
SMALL_SET_SIZE, CROSS_SET_SIZE = 1000, 5000
TITLES = {"usps": "USPS", "pen": "Pen digits", "mnist": "MNIST"}
WAYS = 20
WRITERS = range(10, 20)  # the settings were chosen on the first ten
TRAINING_WRITER_COUNT = 3
BATCH = 500


def compute_hog_features(inks):
    encoding, rows = Settings().encoding, {}
    for indices, stack in iter_stacks(inks):
        _, coverages = normalize_glyphs(stack, encoding.framing, encoding.shape)
        rows.update(zip(indices, (hog(each, 9, (4, 4), (2, 2)) for each in coverages), strict=True))
    return np.array([rows[index] for index in range(len(inks))], np.float32)


def fit_hog_modules(library):
    """HOGs (n, ...) → the outputs (n, k) of contrasting modules on the library's own views."""
    codebook = library.codebook
    if len(codebook) > contrast.MAX_CENTER_COUNT:
        codebook = codebook.select_codes(np.sort(library.center_indices))
    stored = compute_hog_features(codebook.get_views(library.glyphs))
    return Chorus.fit(
        stored,
        codebook.class_indices,
        kernel_width=contrast.KERNEL_WIDTH_RATIO * 2 * stored.var(axis=0).sum(),
        regularization=contrast.REGULARIZATION,
    ).compute_outputs


def classify_with_hog(library, modules, inks):
    """Labels by `fit_hog_modules`, whose readings are chosen as ours are."""

    def compute_outputs(stack):
        features = compute_hog_features(stack)
        return features, modules(features)

    winners = np.empty(len(inks), int)
    for indices, stack in iter_stacks(inks):
        for start in range(0, len(stack), BATCH):
            batch = slice(start, start + BATCH)
            choices = select_candidates(
                stack[batch], compute_outputs, is_builtin=library.glyphs.is_builtin
            )
            winners[indices[batch]] = choices.outputs.argmax(axis=1)
    return np.array(library.labels)[winners]


def measure_error_rates(stored, *unseen):
    """For each unseen set, the share misread by each recogniser, and then by HOG."""
    library = build_recognizer(stored)
    libraries = [library.with_settings(Settings(recognition=each)) for each in Recognition]
    modules, error_rates = fit_hog_modules(library), []
    for glyphs in unseen:
        predictions = [classify_glyphs(glyphs.inks, each).labels for each in libraries]
        predictions.append(classify_with_hog(library, modules, glyphs.inks))
        error_rates.append((np.array(predictions) != np.array(glyphs.labels)).mean(axis=1))
    return np.array(error_rates)


def take_first(glyphs, count):
    return GlyphSet(glyphs.name, glyphs.inks[:count], glyphs.labels[:count])


def iter_one_shot_tasks(path):
    """Pairs of sets: one person's characters of an alphabet, and nine other people's."""
    alphabets = {}
    with zipfile.ZipFile(path) as archive:
        for name in sorted(each for each in archive.namelist() if each.endswith(".png")):
            *_, alphabet, character, _ = name.split("/")
            ink = 255 - np.asarray(Image.open(archive.open(name)).convert("L"))
            alphabets.setdefault(alphabet, {}).setdefault(character, []).append(ink)
    for alphabet, characters in alphabets.items():
        labels = list(characters)[:WAYS]

        def collect_glyphs(writers, alphabet=alphabet, characters=characters, labels=labels):
            inks = [characters[label][writer] for writer in writers for label in labels]
            return GlyphSet(alphabet, inks, labels * len(writers))

        for training_writer in WRITERS[:TRAINING_WRITER_COUNT]:
            yield (
                collect_glyphs([training_writer]),
                collect_glyphs([each for each in WRITERS if each != training_writer]),
            )


def measure_accuracy(data):
    parts, own, cross_set = {name: load_dataset_splits(data, name) for name in TITLES}, [], []

    def format_row(stored, glyphs, error_rates):
        return [
            f"{len(stored):,}",
            f"{len(glyphs):,}",
            *(f"{error_rate:.2%}" for error_rate in error_rates),
        ]

    for name, (stored, unseen) in parts.items():
        few, title = take_first(stored, SMALL_SET_SIZE), TITLES[name]
        others = [take_first(parts[other][1], CROSS_SET_SIZE) for other in TITLES if other != name]
        error_rates = measure_error_rates(stored, unseen, *others)
        own.append([title, *format_row(few, unseen, measure_error_rates(few, unseen)[0])])
        own.append([title, *format_row(stored, unseen, error_rates[0])])
        for other, each in zip(others, error_rates[1:], strict=True):
            cross_set.append([f"{title} → {TITLES[other.name]}", *format_row(stored, other, each)])
    tasks = list(iter_one_shot_tasks(data / "omniglot-background.zip"))
    error_rates = np.vstack([measure_error_rates(*task) for task in tasks])
    alphabets = np.array([stored.name for stored, _ in tasks])
    counts = np.array([len(unseen) for _, unseen in tasks])
    groups = {"Omniglot": slice(None)} | {f"… {each}": alphabets == each for each in alphabets}
    for title, some in groups.items():
        means = (f"{error_rate:.1%}" for error_rate in error_rates[some].mean(axis=0))
        own.append([title.replace("_", " "), str(WAYS), f"{counts[some].sum():,}", *means])
    method = (
        "Error rate, with default settings. The first two thirds of a set's training part, "
        f"or its first {SMALL_SET_SIZE:,} glyphs, are stored and the last third is read, so "
        "writers may be in "
        "both and these are not the published test errors. For Omniglot, one person's first 20 "
        "characters of an alphabet are "
        f"stored and nine other people's are read, in {len(tasks)} tasks from the small background "
        "set; these are not the published one-shot runs. HOG (scikit-image; 9 bins, 4 px cells, "
        "2 × 2 blocks) gets the same frames (in grey), views, readings and kind of modules. Its "
        f"centres are all the views or, past {contrast.MAX_CENTER_COUNT:,}, those that ours chose. "
        "Our modules also look through features learnt from invented characters; HOG has none."
    )
    header = ["Set", "Stored", "Read", "Chorus", "Nearest code", "Memory", "HOG"]
    across = (
        f"The same libraries and modules read up to {CROSS_SET_SIZE:,} held-out glyphs of the "
        "other two "
        "sets. Here no writer is on both sides, and the pen or the scanner differs too."
    )
    return [
        BenchmarkTable("Libraries from labelled sets", method, header, own),
        BenchmarkTable("Libraries from one set, reading another", across, header, cross_set),
    ]


def measure_build(data):
    glyphs = load_dataset(data, "mnist")
    start = time.process_time()
    build_recognizer(glyphs)
    ours = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    start = time.process_time()
    SVC(cache_size=1000).fit(
        compute_hog_features(glyphs.inks[:PEER_GLYPHS]), glyphs.labels[:PEER_GLYPHS]
    )
    some = time.process_time() - start
    least = some * len(glyphs) / PEER_GLYPHS
    method = (
        "From MNIST, in CPU time; memory is the whole process's peak. To keep the run short, "
        f"scikit-image's HOG with scikit-learn's SVC is timed on {PEER_GLYPHS:,} glyphs "
        f"({some:.0f} s) and scaled in proportion. That flatters it: an SVC's time grows faster."
    )
    times = [f"{ours:.0f} s", f"{peak / 1e9:.2f} GB", f"over {least:.0f} s", f"{least / ours:.1f}×"]
    header = ["Glyphs", "Ours", "Peak memory", "HOG and SVC", "Faster by at least"]
    return BenchmarkTable(
        "Building a large library", method, header, [[f"{len(glyphs):,}", *times]]
    )


def run_benchmark(data: Path | None) -> list[BenchmarkTable]:
    # Building goes first, so that the peak of memory is its own.
    return [measure_build(data), *measure_accuracy(data)] if data else []
