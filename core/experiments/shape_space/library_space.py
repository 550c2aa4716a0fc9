"""The shape space of a library's own model, which is the one that the Draw tab uses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from contourmap.core.arrays import Array, FloatArray
from contourmap.core.chorus.domains import ShapeDomain, create_random_views
from contourmap.core.chorus.mds import compute_shepard_diagram
from contourmap.core.chorus.shape_space import ShapeSpace, ShapeSpaceMap
from contourmap.core.glyphs.sets import InkSequence
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.recognition.pipeline import classify_glyphs
from contourmap.core.recognition.recognizer import Recognizer


@dataclass(frozen=True, eq=False)
class LibrarySpace(ShapeSpace):
    """A glyph domain whose named shapes are the labels of `recognizer`."""

    recognizer: Recognizer

    @staticmethod
    def from_recognizer(domain: ShapeDomain, recognizer: Recognizer) -> LibrarySpace:
        patterns = classify_glyphs(list(domain.named_shapes.values()), recognizer).responses
        return LibrarySpace(domain, recognizer.labels, patterns.astype(float), recognizer)

    def compute_patterns(
        self, shapes: InkSequence, progress: ProgressCallback = ignore_progress
    ) -> FloatArray:
        return classify_glyphs(shapes, self.recognizer, progress=progress).responses.astype(float)

    def compute_view_patterns(
        self, shapes: Sequence[Array], count: int, rng: np.random.Generator
    ) -> FloatArray:
        patterns = self.compute_patterns(create_random_views(shapes, count, rng))
        return patterns.reshape(len(shapes), count, -1)

    def build_map(self, progress: ProgressCallback = ignore_progress) -> ShapeSpaceMap:
        """Return the library's Chorus map, with the domain's instances placed on it."""
        chorus_map = self.recognizer.chorus_map
        patterns = self.compute_patterns(self.domain.instances.inks, progress)
        label_points = chorus_map.mds.points
        return ShapeSpaceMap(
            self,
            patterns,
            chorus_map.transform(patterns),
            label_points,
            chorus_map.transform,
            compute_shepard_diagram(
                chorus_map.patterns**chorus_map.response_exponent, label_points
            ),
            chorus_map.mds.stress,
        )
