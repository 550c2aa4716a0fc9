"""Solids made of limbs, and their rendering under parallel projection.

A limb is the volume swept by a sphere whose position and radius vary linearly, so a ray meets it at
the root of a quadratic. x is forward, y is up, and z points to the viewer at azimuth 0.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from contourmap.core.arrays import FloatArray, IntArray

BLEND_DEPTH = 0.012
"""Surfaces within about this depth of each other are blended."""
VIEWPORT_HALF_SIZE = 1.03  # keeps the unit sphere clear of the image's edge

Sphere = tuple[float, float, float, float]
"""x, y, z and radius."""


@dataclass(frozen=True)
class View:
    """Where the viewer stands and where the lamp is, in degrees."""

    azimuth: float = 0.0  # about the vertical; positive brings the front towards the viewer
    elevation: float = 0.0  # positive looks from above
    light_angle: float = 120.0  # counter-clockwise from the picture's right

    def get_rotation_matrix(self) -> FloatArray:
        """(3, 3): takes a point of the solid to (right, up, towards the viewer)."""
        (c, k), (s, z) = (f(np.radians([self.azimuth, self.elevation])) for f in (np.cos, np.sin))
        return np.array([[c, 0, -s], [-z * s, k, -z * c], [k * s, z, k * c]])

    def get_light_direction(self) -> FloatArray:
        """The unit vector towards the lamp, which stands 45° off the line of sight."""
        angle = np.radians(self.light_angle)
        return np.array([np.cos(angle), np.sin(angle), 1], np.float32) / np.float32(np.sqrt(2))


@dataclass(frozen=True, eq=False)
class Solid:
    """Limbs (n, 2 ends, x y z radius) inside the unit sphere, and their albedos (n,)."""

    limbs: FloatArray
    albedos: FloatArray

    @staticmethod
    def from_chains(chains: Iterable[tuple[Sequence[Sphere], float]]) -> Solid:
        """Join each chain's balls by limbs of its tone, then centre and scale the whole."""
        parts = [(ends, tone) for balls, tone in chains for ends in pairwise(balls)]
        limbs = np.array([ends for ends, _ in parts])
        centers, radii = limbs[..., :3], limbs[..., 3:]
        centers -= ((centers - radii).min(axis=(0, 1)) + (centers + radii).max(axis=(0, 1))) / 2
        radius = (np.linalg.norm(centers, axis=2) + radii[..., 0]).max()
        return Solid(limbs / radius, np.array([tone for _, tone in parts]))


@dataclass(frozen=True, eq=False)
class Surface:
    """The m visible pixels: their flat indices, outward normals (3, m), depths and albedos."""

    pixel_indices: IntArray
    normals: FloatArray
    z_values: FloatArray
    albedos: FloatArray


def compute_visible_surface(solid: Solid, view: View, size: int) -> Surface:
    """The visible surface in a square picture, `size` pixels a side."""
    limbs = solid.limbs.astype(np.float32)
    limbs[..., :3] = limbs[..., :3] @ view.get_rotation_matrix().T
    limb, rows, columns = _list_limb_pixels(limbs, size)
    x, y, z, r = limbs[:, 0].T[:, limb]
    dx, dy, dz, dr = (limbs[:, 1] - limbs[:, 0]).T[:, limb]
    axis = ((np.arange(size, dtype=np.float32) + 0.5) * 2 / size - 1) * VIEWPORT_HALF_SIZE
    x, y = axis[columns] - x, -axis[rows] - y

    # The ball at t rises √(−a·t² + 2b·t + c) above its centre. Find the t that comes nearest.
    a = dx * dx + dy * dy - dr * dr
    a[np.abs(a) < 1e-7] = 1e-7
    b, c = x * dx + y * dy + r * dr, r * r - x * x - y * y
    lean = np.sqrt((b * b + a * c).clip(0) / (a + dz * dz).clip(1e-9))
    t = ((b + dz * lean) / a).clip(0, 1)
    t = np.where((a < 0) & (dz * dr >= 0), dr > 0, t)  # end on, the larger ball hides all the rest
    squared_rise = c + t * (2 * b - a * t)

    hit = np.flatnonzero(squared_rise > 0)
    t, rise = t[hit], np.sqrt(squared_rise[hit])
    normals = np.stack([x[hit] - t * dx[hit], y[hit] - t * dy[hit], rise]) / (r[hit] + t * dr[hit])
    pixel = rows[hit] * size + columns[hit]
    return _blend_front_surfaces(
        pixel, normals, z[hit] + t * dz[hit] + rise, solid.albedos[limb[hit]], size
    )


def _list_limb_pixels(limbs: FloatArray, size: int) -> tuple[IntArray, IntArray, IntArray]:
    """Every pixel in each limb's bounding box, as (limb, row, column)."""
    scaled = limbs * (size / 2 / VIEWPORT_HALF_SIZE)
    centers, radii = scaled[..., :2] * [1, -1] + size / 2, scaled[..., 3:]
    low = np.rint((centers - radii).min(axis=1)).clip(0, size).astype(int)
    high = np.rint((centers + radii).max(axis=1)).clip(0, size).astype(int)
    widths, areas = (high - low)[:, 0], (high - low).prod(axis=1)
    limb = np.repeat(np.arange(len(limbs)), areas)
    rows, columns = np.divmod(np.arange(len(limb)) - (areas.cumsum() - areas)[limb], widths[limb])
    return limb, rows + low[limb, 1], columns + low[limb, 0]


def _blend_front_surfaces(
    pixel: IntArray, normals: FloatArray, z_values: FloatArray, albedos: FloatArray, size: int
) -> Surface:
    """Keep what is in front at each pixel, blended with whatever lies just behind it."""
    front = np.full(size * size, -2, np.float32)
    np.maximum.at(front, pixel, z_values)
    visible = np.flatnonzero(front > -2)
    behind = (front[pixel] - z_values) / BLEND_DEPTH

    def compute_mean(values: FloatArray, weights: FloatArray) -> FloatArray:
        return np.bincount(pixel, values * weights)[visible] / np.bincount(pixel, weights)[visible]

    weights = np.exp(-behind)
    blended = np.stack([compute_mean(normal, weights) for normal in normals])
    albedos = compute_mean(albedos, weights**16)  # markings stay crisp
    return Surface(visible, blended / np.linalg.norm(blended, axis=0), front[visible], albedos)
