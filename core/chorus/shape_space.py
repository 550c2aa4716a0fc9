"""A shape space: a domain as represented by a Chorus of some of its shapes, and its map."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from contourmap.core.arrays import Array, FloatArray, Ink, IntArray
from contourmap.core.chorus.domains import ShapeDomain
from contourmap.core.chorus.geometry import compute_convex_hull, compute_voronoi_cells
from contourmap.core.chorus.mds import PatternMap, ShepardDiagram, compute_shepard_diagram
from contourmap.core.chorus.novelty import calibrate_novelty
from contourmap.core.chorus.observer import TRAINING_VIEW_COUNT, Observer, Training
from contourmap.core.glyphs.sets import InkSequence, get_labels
from contourmap.core.progress import ProgressCallback, ignore_progress, scale_progress

MAX_TRAINING_VIEWS = 1600
"""Divided among the references, since every response is a sum over all the views."""
IMAGE_BATCH_SIZE = 256
MORPH_STEP_COUNT = 17
CELL_MARGIN = 10.0
"""How far the Voronoi cells extend beyond the references, on a map whose radius is about 1."""


@dataclass(frozen=True, eq=False)
class ShapeSpace(ABC):
    """A domain, and a Chorus with one module for each of `references`."""

    domain: ShapeDomain
    references: tuple[str, ...]
    patterns: FloatArray  # (named shapes, references): the responses to each named shape

    def get_shapes(self, names: Sequence[str]) -> list[Array]:
        return [self.domain.named_shapes[name] for name in names]

    def get_patterns(self, names: Sequence[str]) -> FloatArray:
        all_names = list(self.domain.named_shapes)
        return self.patterns[[all_names.index(name) for name in names]]

    @abstractmethod
    def compute_patterns(
        self, shapes: InkSequence, progress: ProgressCallback = ignore_progress
    ) -> FloatArray:
        """Return the responses (n, references) to n of the domain's shapes, in the default view."""

    @abstractmethod
    def compute_view_patterns(
        self, shapes: Sequence[Array], count: int, rng: np.random.Generator
    ) -> FloatArray:
        """Return the responses (n, count, references) to `count` random views of each shape."""


@dataclass(frozen=True, eq=False)
class ReferenceViews:
    """The images that an `ObserverSpace` needs, which do not depend on its `Training`."""

    domain: ShapeDomain
    references: tuple[str, ...]
    training_images: list[Ink]  # one stack per reference
    calibration_images: Ink  # (n, h, w): random shapes, for the familiarity threshold
    named_shape_images: Ink  # (named shapes, h, w), in the default view

    @staticmethod
    def from_domain(
        domain: ShapeDomain, references: Sequence[str], progress: ProgressCallback = ignore_progress
    ) -> ReferenceViews:
        """Each reference's views are seeded by its name, so they do not depend on the others."""
        count = min(TRAINING_VIEW_COUNT, MAX_TRAINING_VIEWS // len(references))
        views = []
        for index, name in enumerate(references):
            progress(index / len(references))
            rng = np.random.default_rng([len(name), *map(ord, name)])
            views.append(domain.render_training_views(name, count, rng))
        named = domain.render_default_views(list(domain.named_shapes.values()))
        return ReferenceViews(
            domain, tuple(references), views, domain.render_calibration_views(), named
        )


@dataclass(frozen=True, eq=False)
class ObserverSpace(ShapeSpace):
    """A space whose Chorus is trained on rendered views of the references."""

    training: Training
    observer: Observer
    novelty_threshold: float

    @staticmethod
    def fit(views: ReferenceViews, training: Training) -> ObserverSpace:
        observer = Observer.trained(views.training_images, training)
        threshold = calibrate_novelty(
            observer.chorus, observer.front_end.extract_features(views.calibration_images)
        )
        patterns = observer.respond(views.named_shape_images).astype(float)
        return ObserverSpace(
            views.domain, views.references, patterns, training, observer, threshold
        )

    def has_same_inputs(self, other: ShapeSpace) -> bool:
        """Return whether `other` has the same domain, references and training."""
        return isinstance(other, ObserverSpace) and (
            (self.domain, self.references, self.training)
            == (other.domain, other.references, other.training)
        )

    def compute_patterns(
        self, shapes: InkSequence, progress: ProgressCallback = ignore_progress
    ) -> FloatArray:
        return self.compute_image_patterns(self.domain.render_default_views(shapes), progress)

    def compute_view_patterns(
        self, shapes: Sequence[Array], count: int, rng: np.random.Generator
    ) -> FloatArray:
        return self.observer.respond(self.domain.render_random_views(shapes, count, rng))

    def compute_image_patterns(
        self, images: Ink, progress: ProgressCallback = ignore_progress
    ) -> FloatArray:
        """Return the responses (n, references) to rendered `images` (n, h, w), in batches."""
        patterns = np.empty((len(images), len(self.references)))
        for start in range(0, len(images), IMAGE_BATCH_SIZE):
            progress(start / len(images))
            batch = slice(start, start + IMAGE_BATCH_SIZE)
            patterns[batch] = self.observer.respond(images[batch])
        return patterns

    def compute_relative_novelty(self, images: Ink) -> FloatArray:
        """Return the novelty (n,) of rendered `images` (n, h, w). Above 1 is unfamiliar."""
        chorus, features = self.observer.chorus, self.observer.front_end.extract_features(images)
        novelty = chorus.compute_novelty(features, chorus.compute_outputs(features))
        return novelty / self.novelty_threshold


@dataclass(frozen=True, eq=False)
class MorphPath:
    shapes: list[Array]  # MORPH_STEP_COUNT blends, from one end to the other
    patterns: FloatArray  # (MORPH_STEP_COUNT, references)
    points: FloatArray  # (MORPH_STEP_COUNT, 2)
    end_shapes: Sequence[Array]
    voronoi_cells: dict[int, FloatArray]
    """Each reference's polygon on the map, by its index among the named shapes."""
    hull: FloatArray  # (vertices, 2): the convex hull of the references


@dataclass(frozen=True, eq=False)
class ShapeSpaceMap:
    """The positions of a domain's instances and named shapes."""

    space: ShapeSpace
    patterns: FloatArray  # (instances, references)
    points: FloatArray  # (instances, 2)
    named_points: FloatArray  # (named shapes, 2)
    transform: Callable[[FloatArray], FloatArray]
    """Maps responses (m, references) to positions (m, 2), without moving any point."""
    shepard_diagram: ShepardDiagram
    stress: float

    @staticmethod
    def fit(
        space: ObserverSpace,
        instance_images: Ink,
        initial_points: FloatArray | None = None,
        progress: ProgressCallback = ignore_progress,
    ) -> ShapeSpaceMap:
        """Embed the instances by MDS. `initial_points` holds earlier positions of the first."""
        patterns = space.compute_image_patterns(instance_images, scale_progress(progress, 0, 0.5))
        pattern_map = PatternMap.fit(
            patterns, initial_points=initial_points, progress=scale_progress(progress, 0.5, 1)
        )
        points, transform = pattern_map.points, pattern_map.transform
        diagram = compute_shepard_diagram(patterns, points)
        is_joint = len(pattern_map.landmark_indices) == len(patterns)
        stress = pattern_map.mds.stress if is_joint else diagram.stress
        return ShapeSpaceMap(
            space, patterns, points, transform(space.patterns), transform, diagram, stress
        )

    @cached_property
    def instance_shape_indices(self) -> IntArray:
        """For each instance, the index of the named shape with its label, or −1."""
        indices = {name: index for index, name in enumerate(self.space.domain.named_shapes)}
        return np.array([indices.get(name, -1) for name in get_labels(self.space.domain.instances)])

    @cached_property
    def reference_indices(self) -> list[int]:
        """The index of each reference among the named shapes."""
        names = list(self.space.domain.named_shapes)
        return [names.index(name) for name in self.space.references]

    def compute_morph(self, end_shapes: Sequence[Array]) -> MorphPath:
        """Return the morph between two of the domain's shapes."""
        shapes = [
            self.space.domain.blend_shapes(end_shapes, np.array([1 - fraction, fraction]))
            for fraction in np.linspace(0, 1, MORPH_STEP_COUNT)
        ]
        patterns = self.space.compute_patterns(shapes)
        sites = self.named_points[self.reference_indices]
        cells = compute_voronoi_cells(
            sites, sites.min(axis=0) - CELL_MARGIN, sites.max(axis=0) + CELL_MARGIN
        )
        return MorphPath(
            shapes,
            patterns,
            self.transform(patterns),
            end_shapes,
            dict(zip(self.reference_indices, cells, strict=True)),
            compute_convex_hull(sites),
        )
