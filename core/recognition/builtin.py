"""The built-in libraries, which ship prebuilt for the default settings and the presets."""

import hashlib
from pathlib import Path

import numpy as np

from contourmap import assets
from contourmap.core.arrays import Array
from contourmap.core.glyphs.builtin_sets import BUILTIN_SET_SOURCES, load_builtin_glyphs
from contourmap.core.io.atomic import write_atomically
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.recognition.recognizer import Recognizer, build_recognizer
from contourmap.core.settings import FIGURE_3_ENCODING, PAPER_SETTINGS, PRESETS, Encoding, Settings
lazy from contourmap.core.recognition.cache import (
    convert_recognizer_to_arrays,
    load_or_build_recognizer,
    restore_recognizer,
)

BUILTIN_LIBRARY_NAMES = tuple(BUILTIN_SET_SOURCES)

PREBUILT_DIRECTORY = Path(assets.__file__).parent / "libraries"
SOURCE_HASH_PATH = PREBUILT_DIRECTORY / "sources.sha256"

PREBUILT_FILE_STEMS: dict[tuple[str, Encoding], str] = {
    **{(name, Encoding()): name for name in BUILTIN_LIBRARY_NAMES},
    **{("digits", PRESETS[preset]): f"digits-{preset}" for preset in ("paper-7x5", "paper-8x8")},
    ("digits", PAPER_SETTINGS.encoding): "digits-as-in-the-paper",
    ("digits", FIGURE_3_ENCODING): "digits-figure-3",
}
"""The stem of each file in `PREBUILT_DIRECTORY`, by library name and encoding."""


def load_builtin_recognizer(
    name: str = "digits",
    settings: Settings | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Recognizer:
    """Return the built-in library `name`: prebuilt if `settings` allow, else cached or trained."""
    settings = settings or Settings()
    glyphs = load_builtin_glyphs(name)
    stem = PREBUILT_FILE_STEMS.get((name, settings.encoding))
    default_settings = Settings(settings.encoding)
    if stem and settings.model_settings == default_settings and are_prebuilt_files_current():
        recognizer = restore_recognizer(_read_prebuilt_arrays(name, stem), glyphs, default_settings)
        return recognizer.with_settings(settings, progress)
    return load_or_build_recognizer(glyphs, settings, progress, dataset_key=name)


def are_prebuilt_files_current() -> bool:
    """Return whether the prebuilt files were built from the present skeletons."""
    return SOURCE_HASH_PATH.read_text("ascii").strip() == hash_prebuilt_sources()


def hash_prebuilt_sources() -> str:
    """Return the SHA-256 of the prebuilt encodings and the skeleton files."""
    skeleton_paths = sorted((PREBUILT_DIRECTORY.parent / "skeletons").glob("*.txt"))
    texts = [repr(PREBUILT_FILE_STEMS), *(path.read_text("utf-8") for path in skeleton_paths)]
    return hashlib.sha256("".join(texts).encode()).hexdigest()


def rebuild_libraries() -> None:
    """Train and write every prebuilt file. This is `./run rebuild`."""
    source_hash = hash_prebuilt_sources()
    for (name, encoding), stem in PREBUILT_FILE_STEMS.items():
        recognizer = build_recognizer(load_builtin_glyphs(name), Settings(encoding))
        write_prebuilt_file(recognizer, name, stem)
        print(f"{stem}: {len(recognizer.codebook):,} codes of {len(recognizer.labels)} labels")
    SOURCE_HASH_PATH.write_text(f"{source_hash}\n", "ascii")


def write_prebuilt_file(recognizer: Recognizer, name: str, stem: str) -> None:
    """Write `recognizer`, which was fitted to the set `name`, in the compact prebuilt format.

    Module weights are quantised to 16 bits. A library that combines others omits the codes of
    its unaugmented glyphs, which are in their files.
    """
    arrays = convert_recognizer_to_arrays(recognizer)
    arrays["weight_step"] = np.abs(arrays["weights"]).max() / np.iinfo(np.int16).max
    arrays["weights"] = np.rint(arrays["weights"] / arrays["weight_step"]).astype(np.int16)
    if len(BUILTIN_SET_SOURCES[name]) > 1:
        arrays["codes"] = arrays["codes"][:, recognizer.codebook.variant_indices > 0]
    with write_atomically(PREBUILT_DIRECTORY / f"{stem}.npz") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def _read_prebuilt_arrays(name: str, stem: str) -> dict[str, Array]:
    """Invert `write_prebuilt_file`, returning the input of `restore_recognizer`."""
    with np.load(PREBUILT_DIRECTORY / f"{stem}.npz") as file:
        arrays = dict(file)
    arrays["weights"] = (arrays["weights"] * arrays["weight_step"]).astype(np.float32)
    if len(sources := BUILTIN_SET_SOURCES[name]) > 1:
        _, glyph_indices, variant_indices = arrays["indices"]
        glyph_codes = np.hstack([_read_glyph_codes(source) for source in sources])
        codes = glyph_codes.take(glyph_indices, axis=1)
        codes[:, variant_indices > 0] = arrays["codes"]
        arrays["codes"] = codes
    return arrays


def _read_glyph_codes(stem: str) -> Array:
    """Return the packed codes (words, glyphs) of the unaugmented glyphs, in glyph order."""
    with np.load(PREBUILT_DIRECTORY / f"{stem}.npz") as file:
        _, glyph_indices, variant_indices = file["indices"]
        is_original = variant_indices == 0
        codes: Array = file["codes"][:, is_original][:, np.argsort(glyph_indices[is_original])]
    return codes
