"""The same glyph gives the same prediction by every route, container and polarity."""

import shutil
import struct

import numpy as np
import pytest
from PIL import Image

from contourmap.core import open_shelf, read_glyphs, recognise
from contourmap.core.image.morphology import find_bounding_slices
from tests.support.text_images import render_square_glyph

GLYPH_COUNT = 6


def render_random_digits(rng):
    """Return the labels and inks (n, side, side) of randomly rotated digits."""
    labels, side = rng.choice(list("023456789"), GLYPH_COUNT).tolist(), int(rng.integers(24, 70))
    images = [Image.fromarray(render_square_glyph(label)) for label in labels]
    size, resample = (side, side), Image.Resampling.BILINEAR
    return labels, np.stack([im.rotate(rng.uniform(-8, 8)).resize(size, resample) for im in images])


def iter_single_image_routes(images, directory):
    """Yield the name of each route that accepts mixed sizes, and the arguments for `recognise`."""
    (directory / "set").mkdir()
    paths = [directory / "set" / f"{index}.png" for index in range(len(images))]
    for image, path in zip(images, paths, strict=True):
        Image.fromarray(image).save(path)
    yield "files", [read_glyphs(path, split=False) for path in paths]
    yield "arrays", images
    yield "list", [images]
    yield "Pillow images", [Image.fromarray(image).convert("RGB") for image in images]
    yield "Pillow list", [[Image.fromarray(image) for image in images]]
    yield "(h, w, 1)", [image[..., None] / 255 for image in images]
    yield "(h, w, 3)", [np.dstack([image, image // 2, image * 0]) for image in images]
    yield "(h, w, 4) list", [[np.dstack([image] * 3 + [image | 255]) for image in images]]
    yield "directory", [directory / "set"]
    for archive_format in ("zip", "gztar", "xztar"):
        yield (
            archive_format,
            [shutil.make_archive(directory / "a", archive_format, paths[0].parent)],
        )


def iter_stack_routes(stack, directory):
    rows = stack.reshape(len(stack), -1)
    arrays = stack, rows, rows[..., None], stack[..., None], stack[:, None] * 257.0
    for array in (*arrays, np.stack([stack] * 3, -1), np.stack([stack] * 3, 1)):
        np.save(directory / "a.npy", array)
        np.savez(directory / "a.npz", images=array)
        for source in (array, directory / "a.npy", directory / "a.npz"):
            yield f"{array.shape} as {getattr(source, 'suffix', 'array')}", [source]
    np.savetxt(directory / "a.csv", rows, "%d", ",")
    (directory / "a.idx").write_bytes(struct.pack(">4I", 0x803, *stack.shape) + stack.tobytes())
    yield "CSV", [directory / "a.csv"]
    yield "IDX", [directory / "a.idx"]
    yield "GlyphSet slices", [read_glyphs(directory / "a.idx")[s] for s in np.s_[:2, 2:]]
    yield "nested lists", [stack.tolist()]


@pytest.mark.parametrize("is_negative", [False, True])
@pytest.mark.parametrize("is_cropped", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_recognise_gives_same_labels_by_every_route(seed, is_cropped, is_negative, tmp_path):
    expected, inks = render_random_digits(np.random.default_rng(seed))
    images = [ink[find_bounding_slices(ink > 0)] if is_cropped else ink for ink in inks]
    images = [~image if is_negative else image for image in images]
    library = open_shelf("digits").library()
    routes = [iter_single_image_routes(images, tmp_path)]
    if not is_cropped:
        routes.append(iter_stack_routes(np.stack(images), tmp_path))
    for route_iterator in routes:
        for route, sources in route_iterator:
            labels = [label for source in sources for label in recognise(source, library).labels]
            assert labels == expected, route


def test_recognise_reads_bare_stem_as_one_in_either_polarity():
    stem = np.random.default_rng(0).integers(60, 256, (16, 2), np.uint8)
    for source in (stem, ~stem, Image.fromarray(stem), Image.fromarray(~stem)):
        assert recognise(source).labels == ["1"]
