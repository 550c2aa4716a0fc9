import subprocess
import sys
import tomllib
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import pytest

from contourmap.core import Settings
from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from contourmap.core.recognition.builtin import (
    PREBUILT_FILE_STEMS,
    are_prebuilt_files_current,
    load_builtin_recognizer,
)
from contourmap.core.recognition.recognizer import build_recognizer

ROOT = Path(__file__).parents[2]
SETUP = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]


def test_setup_lists_every_package():
    directories = "core", "viewer", "assets", "docs"
    paths = [path for top in directories for path in (ROOT / top).rglob("*.py")]
    names = {".".join(("contourmap", *path.parent.relative_to(ROOT).parts)) for path in paths}
    assert names - {"contourmap.assets.scripts"} == set(SETUP["packages"])


def test_setup_includes_every_asset():
    patterns = [*SETUP["package-data"]["contourmap.assets"], "py.typed", "*.py", "__pycache__/*"]
    for file in (ROOT / "assets").rglob("*.*"):
        name = file.relative_to(ROOT / "assets").as_posix()
        if name.startswith("scripts/"):
            continue
        assert any(fnmatch(name, each) and name.count("/") == each.count("/") for each in patterns)


@pytest.mark.parametrize(
    ("name", "encoding"), PREBUILT_FILE_STEMS, ids=PREBUILT_FILE_STEMS.values()
)
def test_prebuilt_libraries_match_their_sources(name, encoding):
    """If this fails after a change to skeletons, codes or modules: ./run rebuild."""
    assert are_prebuilt_files_current()
    shipped = load_builtin_recognizer(name, Settings(encoding))
    built = build_recognizer(load_builtin_glyphs(name), Settings(encoding))
    assert shipped.labels == built.labels
    np.testing.assert_array_equal(shipped.codebook.glyph_indices, built.codebook.glyph_indices)
    # Another processor may round a sensor on the very threshold the other way.
    assert (
        shipped.codebook.codes.unpack_codes() != built.codebook.codes.unpack_codes()
    ).mean() < 1e-4
    probes = built.codebook.codes[::37]
    assert np.abs(shipped.compute_outputs(probes) - built.compute_outputs(probes)).mean() < 0.005
    np.testing.assert_allclose(shipped.chorus_map.mds.points, built.chorus_map.mds.points, atol=0.1)


def test_core_import_loads_no_heavy_library():
    code = "import sys, contourmap.core; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"PyQt6", "skimage", "sklearn", "scipy"} & set(modules)
