"""Domains of shapes for a Chorus: a parametric family of solids, or a set of glyphs.

A shape is an array that only its domain interprets: a family's parameters, or a glyph's ink.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np

from contourmap.core.arrays import Array, FloatArray, Ink
from contourmap.core.chorus.features import NORMALIZED_SHAPE, FrontEnd
from contourmap.core.chorus.novelty import get_scribbles
from contourmap.core.contour.encoder import get_encoder
from contourmap.core.errors import InputError
from contourmap.core.glyphs.augmentation import AugmentedImages
from contourmap.core.glyphs.sets import (
    GlyphSet,
    InkSequence,
    concatenate_glyph_sets,
    iter_stacks,
    sort_unique_labels,
)
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.settings import Encoding
from contourmap.core.shapes.family import ShapeFamily
from contourmap.core.shapes.morph import blend_glyphs

MAX_NAMED_SHAPES = 200  # of a set's labels, evenly spaced; any others are still on the map
UNLABELED_SHAPE_COUNT = 24  # named glyphs of a set without labels
MAX_DEFAULT_REFERENCES = 60
PROTOTYPE_CANDIDATE_COUNT = 24  # glyphs per label that are searched for the most typical
VARIANTS_PER_EXAMPLE = 18
VARIANT_STEP_SIZE, MAX_VARIANT_BLEND = 1.0, 0.45  # of a random step, and towards another example


@dataclass(frozen=True, eq=False)
class ShapeDomain(ABC):
    """Named shapes, which can become references, and many `instances` to be mapped."""

    named_shapes: Mapping[str, Array]
    instances: GlyphSet
    """Labelled shapes, which are ink images only in a `GlyphDomain`."""
    default_references: tuple[str, ...]

    def add_named_shapes(self, added: Mapping[str, Array]) -> Self:
        """Return the domain with `added` as named shapes, default references and last instances."""
        return replace(
            self,
            named_shapes={**self.named_shapes, **added},
            instances=concatenate_glyph_sets(
                self.instances, GlyphSet("", list(added.values()), list(added))
            ),
            default_references=tuple(dict.fromkeys([*self.default_references, *added])),
        )

    def render_training_views(self, name: str, count: int, rng: np.random.Generator) -> Ink:
        """Return the images (count, h, w) on which the module for the shape `name` is trained."""
        return np.asarray(self.render_random_views([self.named_shapes[name]], count, rng)[0])

    @abstractmethod
    def render_calibration_views(self) -> Ink:
        """Return images (n, h, w) of seeded random shapes, which set the familiarity threshold."""

    @abstractmethod
    def render_default_views(
        self, shapes: InkSequence, progress: ProgressCallback = ignore_progress
    ) -> Ink:
        """Return an image (n, h, w) of each of `shapes` in the default view."""

    @abstractmethod
    def render_random_views(
        self, shapes: Sequence[Array], count: int, rng: np.random.Generator
    ) -> Ink:
        """Return images (n, count, h, w) of each of `shapes` in its own random views."""

    @abstractmethod
    def blend_shapes(self, shapes: Sequence[Array], weights: FloatArray) -> Array:
        """Return the blend of `shapes` with `weights`, which sum to 1."""

    @abstractmethod
    def get_coordinates(self, shapes: Sequence[Array]) -> FloatArray:
        """Return points (n, d) of a distal space in which a blend is a weighted mean."""

    @abstractmethod
    def render_preview(self, shape: Array, size: int = 160) -> Array:
        """Return an image for display: RGBA with sides of `size` pixels, or ink."""


@dataclass(frozen=True, eq=False)
class FamilyDomain(ShapeDomain):
    """A domain whose instances are a family's examples and random variants of each."""

    family: ShapeFamily

    @staticmethod
    def from_family(family: ShapeFamily) -> FamilyDomain:
        rng, names = np.random.default_rng(0), list(family.examples)
        variant_names = [name for _, name in product(range(VARIANTS_PER_EXAMPLE), names)]
        own, others = (
            family.shapes(*variant_names),
            family.shapes(*rng.choice(names, len(variant_names))),
        )
        steps = np.array([VARIANT_STEP_SIZE * family.sample_plane(rng)[0] for _ in variant_names])
        variants = (
            own + steps + rng.uniform(0, MAX_VARIANT_BLEND, (len(own), 1)) * (others - own)
        ).clip(-1, 1)
        shapes: list[Array] = [*family.examples.values(), *variants]
        instances = GlyphSet(family.name, shapes, names + variant_names)
        return FamilyDomain(family.examples, instances, family.default_references, family)

    def render_calibration_views(self) -> Ink:
        """The random shapes are the variants, each in a random view."""
        variants = [
            self.instances.inks[n]
            for n in range(
                len(self.family.examples), len(self.family.examples) * (VARIANTS_PER_EXAMPLE + 1)
            )
        ]
        return self.render_random_views(variants, 1, np.random.default_rng(0))[:, 0]

    def render_default_views(
        self, shapes: InkSequence, progress: ProgressCallback = ignore_progress
    ) -> Ink:
        images = []
        for index in range(len(shapes)):
            progress(index / len(shapes))
            shape: Array = shapes[index]
            images.append(self.family.pictures(shape, [self.family.default_view]))
        return np.concatenate(images)

    def render_random_views(
        self, shapes: Sequence[Array], count: int, rng: np.random.Generator
    ) -> Ink:
        return self.family.render_random_views(np.array(shapes), count, rng)

    def blend_shapes(self, shapes: Sequence[Array], weights: FloatArray) -> Array:
        return np.asarray(weights @ np.array(shapes))

    def get_coordinates(self, shapes: Sequence[Array]) -> FloatArray:
        return np.array(shapes)

    def render_preview(self, shape: Array, size: int = 160) -> Array:
        return self.family.render_preview(shape, size=size)


@dataclass(frozen=True, eq=False)
class GlyphDomain(ShapeDomain):
    """A label's shape is its most typical glyph, and a view is an augmented copy."""

    indices_by_label: Mapping[str, Sequence[int]]
    """The indices in `instances` of each label's glyphs."""

    @staticmethod
    def from_glyphs(glyphs: GlyphSet, progress: ProgressCallback = ignore_progress) -> GlyphDomain:
        if glyphs.labels is not None and len(set(glyphs.labels)) < 2:
            glyphs = replace(glyphs, labels=None)  # a chorus needs two modules
        indices_by_label = _group_indices_by_label(glyphs)
        shapes = {}
        for completed_count, (name, indices) in enumerate(indices_by_label.items()):
            progress(completed_count / len(indices_by_label))
            if inks := [
                ink
                for n in sample_evenly(indices, PROTOTYPE_CANDIDATE_COUNT)
                if (ink := glyphs.inks[n]).any()
            ]:
                pixels = FrontEnd.RECEPTIVE_FIELDS.extract_features(_normalize_inks(inks))
                shapes[name] = inks[((pixels - pixels.mean(axis=0)) ** 2).sum(axis=1).argmin()]
        if len(shapes) < 2:
            raise InputError(f"{glyphs.name}: a shape space needs two glyphs with ink; add some")
        if glyphs.labels is None:
            glyphs = replace(glyphs, labels=[f"#{index}" for index in range(len(glyphs))])
        return GlyphDomain(
            shapes,
            glyphs,
            tuple(sample_evenly(list(shapes), MAX_DEFAULT_REFERENCES)),
            indices_by_label,
        )

    def render_training_views(self, name: str, count: int, rng: np.random.Generator) -> Ink:
        """Return the label's own glyphs, augmented to `count` views."""
        if name not in self.indices_by_label:
            return super().render_training_views(name, count, rng)
        indices = np.array(sample_evenly(self.indices_by_label[name], count))
        variants, sources = np.divmod(np.arange(count), len(indices))
        order = np.argsort(sources, kind="stable")
        return _normalize_inks(
            AugmentedImages(self.instances.inks, indices[sources[order]], variants[order])
        )

    def render_calibration_views(self) -> Ink:
        return _normalize_inks(get_scribbles())

    def render_default_views(
        self, shapes: InkSequence, progress: ProgressCallback = ignore_progress
    ) -> Ink:
        return _normalize_inks(shapes, progress)

    def render_random_views(
        self, shapes: Sequence[Array], count: int, rng: np.random.Generator
    ) -> Ink:
        views = create_random_views(shapes, count, rng)
        return _normalize_inks(views).reshape(len(shapes), count, *NORMALIZED_SHAPE)

    def blend_shapes(self, shapes: Sequence[Array], weights: FloatArray) -> Array:
        return blend_glyphs(shapes, weights)

    def get_coordinates(self, shapes: Sequence[Array]) -> FloatArray:
        """Glyphs have no parameters, so the coordinates of a blend are its weights."""
        return np.eye(len(shapes))

    def render_preview(self, shape: Array, size: int = 160) -> Array:
        return shape


def create_random_views(inks: InkSequence, count: int, rng: np.random.Generator) -> InkSequence:
    """Return `count` augmented views of each of `inks`, distinct from their training views."""
    sources = np.repeat(np.arange(len(inks)), count)
    return AugmentedImages(inks, sources, rng.integers(1 << 16, 1 << 31, len(sources)))


def sample_evenly[T](items: Sequence[T], max_count: int) -> list[T]:
    """Return at most `max_count` evenly spaced items, starting with the first."""
    count = min(max_count, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def _group_indices_by_label(glyphs: GlyphSet) -> dict[str, list[int]]:
    if glyphs.labels is None:
        return {f"#{n}": [n] for n in sample_evenly(range(len(glyphs)), UNLABELED_SHAPE_COUNT)}
    indices_by_label: dict[str, list[int]] = {
        n: [] for n in sample_evenly(sort_unique_labels(glyphs.labels), MAX_NAMED_SHAPES)
    }
    for index, label in enumerate(glyphs.labels):
        indices_by_label.get(label, []).append(index)
    return indices_by_label


def _normalize_inks(inks: InkSequence, progress: ProgressCallback = ignore_progress) -> Ink:
    """Normalise the size, position and slant of `inks`, giving (n, *NORMALIZED_SHAPE)."""
    images, completed_count = np.empty((len(inks), *NORMALIZED_SHAPE), np.uint8), 0
    for indices, stack in iter_stacks(inks):
        progress(completed_count / len(inks))
        images[indices] = np.uint8(255) * get_encoder(Encoding()).normalize_glyphs(stack)
        completed_count += len(indices)
    return images
