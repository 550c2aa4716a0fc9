import numpy as np
import pytest
from PIL import Image, ImageSequence

from contourmap.core.io.gif import MAX_CHANNEL_ERROR, write_gif
from contourmap.core.progress import Cancelled


def test_colours_survive_and_a_cancelled_gif_leaves_the_old_one(tmp_path):
    pictures = [np.full((40, 100, 3), 255, np.uint8) for _ in range(3)]
    for number, picture in enumerate(pictures):
        picture[10 * number : 10 * number + 10] = np.linspace((0, 40, 90), (250, 200, 10), 100)
    path = tmp_path / "a.gif"
    write_gif(path, pictures, [1, 0.1, 0.25])
    with Image.open(path) as gif:
        for frame, picture, lasts in zip(
            ImageSequence.Iterator(gif), pictures, (1000, 100, 250), strict=True
        ):
            pixels = np.asarray(frame.convert("RGB"), int)
            assert np.abs(pixels - picture).max() <= MAX_CHANNEL_ERROR
            assert (pixels[-1] == 255).all()
            assert frame.info["duration"] == lasts
    write_gif(path, pictures, [1, 1, 1])  # its own output is replaced without force
    old = path.read_bytes()

    def raise_cancelled(share):
        if share > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        write_gif(path, pictures[::-1], [1, 1, 1], raise_cancelled)
    assert path.read_bytes() == old
    assert list(tmp_path.glob("*.part")) == []
