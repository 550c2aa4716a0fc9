"""Pictures that are no character at all: noise, and scribbles of several kinds."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter

from contourmap.core.glyphs.pens import draw_strokes

SIZE = 128


def generate_sparse_noise(random):
    """Square grains of 1 to 12 pixels, inked with a chance of 2% to 70%."""
    grain = random.choice([1, 2, 4, 8, 12])
    inked = random.random((SIZE // grain,) * 2) < random.choice([0.02, 0.1, 0.3, 0.5, 0.7])
    inked.flat[random.choice(inked.size, 8)] = True
    return np.kron(inked, np.full((grain, grain), 255)).astype(np.uint8)


def generate_uniform_noise(random):
    """Every pixel a random grey, at 16 to 192 pixels."""
    side = random.choice([16, 28, 64, 96, 128, 192])
    return random.integers(256, size=(side, side), dtype=np.uint8)


def generate_smooth_noise(random):
    """Grey noise, from white to smoothed over 6 pixels."""
    tones = gaussian_filter(random.random((SIZE, SIZE)), random.choice([0, 1, 2, 4, 6]))
    return np.rint(255 * (tones - tones.min()) / np.ptp(tones)).astype(np.uint8)


def generate_random_walk(random):
    """A pen whose heading wanders, for 40 to 120 steps."""
    return _render_polyline(
        np.exp(1j * random.normal(0, 0.9, random.integers(40, 120)).cumsum()).cumsum(), random
    )


def generate_spline(random):
    """A smooth curve through 8 to 20 random points."""
    points = random.random((random.integers(8, 21), 2)) @ [1, 1j]
    along = np.linspace(0, len(points) - 1, 12 * len(points))
    return _render_polyline(CubicSpline(np.arange(len(points)), points)(along), random)


def generate_tangle(random):
    """Straight lines through 8 to 20 random points."""
    return _render_polyline(random.random((random.integers(8, 21), 2)) @ [1, 1j], random)


def generate_zigzag(random):
    """Crossing out: 7 to 16 strokes to and fro, in any direction."""
    steps = np.arange(random.integers(8, 18))
    slips = random.normal(0, (0.04, 0.12), (len(steps), 2)) @ [1, 1j]
    points = steps / len(steps) + 1j * (steps % 2) * random.uniform(0.5, 1.2) + slips
    return _render_polyline(points * np.exp(2j * np.pi * random.random()), random)


def generate_loops(random):
    """Three to eight loops of changing size, round a centre that drifts."""
    turns = random.integers(3, 9)
    along = np.linspace(0, turns, 24 * turns)
    knots = np.arange(turns + 1)
    centre = CubicSpline(knots, (random.normal(0, 0.7, (turns + 1, 2)) @ [1, 1j]).cumsum())(along)
    radius = CubicSpline(knots, random.uniform(0.5, 1.3, turns + 1))(along)
    return _render_polyline(centre + radius * np.exp(2j * np.pi * along), random)


def generate_spiral(random):
    """Two to four and a half turns, either way round. It is a harder case than `SCRIBBLES`."""
    turns = random.uniform(2, 4.5)
    along = np.linspace(0, 1, int(30 * turns))
    angle = 2 * np.pi * (turns * along + random.random()) * random.choice([-1, 1])
    return _render_polyline((random.uniform(0, 0.3) + along) * np.exp(1j * angle), random)


def generate_blob(random):
    """A patch that is inked in, round and round or to and fro."""
    along = np.linspace(0, 1, 400)
    angle, across = 2 * np.pi * random.uniform(7, 12) * along, 2 * along - 1
    height = (1 - across**2) ** random.choice([0, 0.5])
    ways = along * np.exp(1j * angle), across + 1j * height * np.sin(angle)
    points = ways[random.integers(2)] * (1 + 0.06 * np.sin(angle * random.uniform(0.2, 3)))
    points = points.real * random.uniform(0.65, 1) + 1j * points.imag
    return _render_polyline(points * np.exp(1j * random.normal(0, 0.3)), random, (10, 20))


def _render_polyline(points, random, pens=(2.5, 8)):
    line = np.stack([points.real, points.imag], axis=1)
    line -= (line.min(axis=0) + line.max(axis=0)) / 2
    line = line * (0.4 * SIZE / np.abs(line).max()) + SIZE / 2
    return draw_strokes([line], (SIZE, SIZE), random.uniform(*pens))


NOISE_GENERATORS = generate_sparse_noise, generate_uniform_noise, generate_smooth_noise
SCRIBBLE_GENERATORS = (
    generate_random_walk,
    generate_spline,
    generate_tangle,
    generate_zigzag,
    generate_loops,
)


def generate_non_glyphs(kind, count, seed=0):
    random = np.random.default_rng(seed)
    return [kind(random) for _ in range(count)]
