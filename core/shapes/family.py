"""A family of shapes: one solid for each point of a parameter space, the paper's distal space."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from PIL import Image

from contourmap.core.arrays import Array, FloatArray, Ink
from contourmap.core.shapes.solid import Solid, View, compute_visible_surface

VIEW_SIZE_PX = 64  # pixels a side of the pictures that modules see
MAX_VIEW_OFFSET_DEGREES = (33.0, 20.0)  # azimuth and elevation
SHADOW, COAT, SHEEN = (62, 40, 48), (226, 164, 98), (255, 240, 214)  # a portrait's colours


@dataclass(frozen=True)
class ShapeParameter:
    """One slider. A shape's −1 and +1 stand for `low` and `high`, in the family's own units."""

    name: str
    low: float
    high: float
    spread: float = 0.4
    """Its scale in a unit step of shape, which is lower for visually dominant parameters."""

    @property
    def keyword(self) -> str:
        return self.name.replace(" ", "_")


@dataclass(frozen=True, eq=False)
class ShapeFamily:
    """A shape is an array (len(parameters),) from −1 to 1; `examples` names a few."""

    name: str
    parameters: tuple[ShapeParameter, ...]
    solid_factory: Callable[..., Solid]
    """Takes each parameter by its `keyword`."""
    examples: Mapping[str, FloatArray]
    default_references: tuple[str, ...]
    """The examples that have a module, until others are chosen."""
    default_view: View
    is_shaded: bool
    """Lit like a solid, or flat like ink."""

    def build_solid(self, shape: FloatArray) -> Solid:
        fractions = ((np.clip(shape, -1, 1) + 1) / 2).tolist()
        return self.solid_factory(
            **{
                p.keyword: p.low + fraction * (p.high - p.low)
                for p, fraction in zip(self.parameters, fractions, strict=True)
            }
        )

    def views(self, count: int, rng: np.random.Generator) -> list[View]:
        """Return `count` random views within `MAX_VIEW_OFFSET_DEGREES` of the default view."""
        default = self.default_view
        changes = rng.uniform(-1.0, 1.0, (count, 2)) * MAX_VIEW_OFFSET_DEGREES
        return [
            View(default.azimuth + azimuth, default.elevation + elevation)
            for azimuth, elevation in changes
        ]

    def sample_plane(self, rng: np.random.Generator) -> FloatArray:
        """Two unit steps in shape at right angles, (2, parameters), that change every parameter.

        Parameters of like spread go in pairs, a quarter turn apart, so that neither axis of the
        plane is much easier to see than the other.
        """
        spreads = np.array([parameter.spread for parameter in self.parameters])
        pairs = (len(spreads) + 1) // 2
        first = np.exp(2j * np.pi * rng.random(pairs))
        phases = np.column_stack([first, first * rng.choice([-1j, 1j], pairs)]).ravel()
        steps = spreads * phases[np.argsort(np.argsort(spreads, kind="stable"))]
        return np.stack([steps.real, steps.imag])

    def render_random_views(self, shapes: FloatArray, count: int, rng: np.random.Generator) -> Ink:
        """Each of n shapes from `count` random views of its own: (n, count, SIZE, SIZE)."""
        return np.stack([self.pictures(shape, self.views(count, rng)) for shape in shapes])

    def shapes(self, *names: str) -> FloatArray:
        """Some of the examples, (len(names), parameters)."""
        return np.array([self.examples[name] for name in names])

    def pictures(self, shape: FloatArray, views: list[View], size: int = VIEW_SIZE_PX) -> Ink:
        """Render `shape` as the modules' input: (len(views), size, size), on a background of 0."""
        solid = self.build_solid(shape)
        images = np.zeros((len(views), size * size), np.uint8)
        for image, view in zip(images, views, strict=True):
            surface = compute_visible_surface(solid, view, size)
            # Even the shaded side stays above half, so two-tone encoders keep the silhouette.
            lit = (
                0.55 + 0.45 * (view.get_light_direction() @ surface.normals).clip(0)
                if self.is_shaded
                else 1
            )
            image[surface.pixel_indices] = np.rint(255 * lit)
        return images.reshape(-1, size, size)

    def render_preview(self, shape: FloatArray, view: View | None = None, size: int = 256) -> Array:
        """Render `shape` for display: shaded RGBA bytes (size, size, 4), or ink for a
        flat family.
        """
        view, fine = view or self.default_view, 2 * size
        if not self.is_shaded:
            return np.asarray(Image.fromarray(self.pictures(shape, [view], fine)[0]).reduce(2))
        surface = compute_visible_surface(self.build_solid(shape), view, fine)
        facing = view.get_light_direction() @ surface.normals
        # The lamp wraps round a little, the sky lights what faces up, and far limbs fade.
        light = 0.72 * ((facing + 0.35) / 1.35).clip(0) ** 1.5 + 0.2 + 0.1 * surface.normals[1]
        light *= surface.albedos * (0.97 + 0.22 * surface.z_values)
        image = np.zeros((fine * fine, 4), np.uint8)
        for channel, colors in enumerate(zip(SHADOW, COAT, SHEEN, strict=True)):
            image[surface.pixel_indices, channel] = np.interp(light, (0.05, 0.75, 1.25), colors)
        image[surface.pixel_indices, 3] = 255
        return np.asarray(Image.fromarray(image.reshape(fine, fine, 4)).reduce(2))


def create_shape(parameters: tuple[ShapeParameter, ...], **values: float) -> FloatArray:
    """A shape from the values of some of its parameters, by name. The rest are 0."""
    names = [parameter.keyword for parameter in parameters]
    shape = np.zeros(len(names))
    shape[[names.index(name) for name in values]] = list(values.values())
    return shape
