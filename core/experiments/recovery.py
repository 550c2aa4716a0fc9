"""Second-order isomorphism: lay shapes out in a known pattern, and recover it from responses."""

from dataclasses import dataclass

import numpy as np

from contourmap.core.arrays import FloatArray, Ink
from contourmap.core.chorus.features import FrontEnd
from contourmap.core.chorus.geometry import ConfigurationFit, compare_configurations
from contourmap.core.chorus.kernel_ridge import compute_squared_distances
from contourmap.core.chorus.mds import fit_mds
from contourmap.core.chorus.observer import TRAINING_VIEW_COUNT, Observer, Training
from contourmap.core.chorus.similarity import compute_dissimilarities
from contourmap.core.errors import InputError
from contourmap.core.shapes.animals import ANIMALS
from contourmap.core.shapes.family import ShapeFamily

TEST_VIEW_COUNT = 12


@dataclass(frozen=True, eq=False)
class Configuration:
    """Points (n, 2) in a plane of shape space, of which the first `reference_count`
    have modules.
    """

    name: str
    points: FloatArray
    reference_count: int

    def __post_init__(self) -> None:
        if len(np.unique(self.points, axis=0)) < 3:
            raise InputError("a configuration needs three different points; add or move some")
        if not 2 <= self.reference_count <= len(self.points):
            raise InputError(f"choose from 2 to {len(self.points)} of the points as references")


def _create_polygon_rings(corners: int, *rings: tuple[float, float]) -> FloatArray:
    """Return regular polygons, each given as (radius, rotation in corners), and their centre."""
    vertices = [
        radius * 1j ** (1 - 4 * (np.arange(corners) + rotation) / corners)
        for radius, rotation in rings
    ]
    points = np.r_[*vertices, 0]
    return np.asarray(np.c_[points.real, points.imag].round(12) + 0.0)  # + 0.0 converts −0.0


CROSS = Configuration("cross", _create_polygon_rings(4, (1, 0), (0.5, 0)), 4)
STAR = Configuration("star", _create_polygon_rings(5, (1, 0), (0.45, 0.5)), 5)
TRIANGLE = Configuration("triangle", _create_polygon_rings(3, (1, 0), (0.5, 0.5)), 3)
SQUARE = Configuration("square", _create_polygon_rings(4, (1, 0.5), (0.5**0.5, 0)), 4)
CONFIGURATIONS = {each.name: each for each in (CROSS, STAR, TRIANGLE, SQUARE)}


@dataclass(frozen=True, eq=False)
class Stimuli:
    """The shapes and rendered images of a configuration. Test views are never training views."""

    configuration: Configuration
    family: ShapeFamily
    shapes: FloatArray  # (n, parameters)
    training_images: Ink  # (references, views, h, w)
    test_images: Ink  # (n, TEST_VIEW_COUNT, h, w)
    seed: int

    @staticmethod
    def from_configuration(
        configuration: Configuration, seed: int, family: ShapeFamily = ANIMALS
    ) -> Stimuli:
        """The seed chooses the plane and the views, so moving a point changes only its shape."""
        for_plane, for_training, for_tests = np.random.default_rng(seed).spawn(3)
        shapes = configuration.points @ family.sample_plane(for_plane)
        training = family.render_random_views(
            shapes[: configuration.reference_count], TRAINING_VIEW_COUNT, for_training
        )
        tests = family.render_random_views(shapes, TEST_VIEW_COUNT, for_tests)
        return Stimuli(configuration, family, shapes, training, tests, seed)

    def compute_responses(self, training: Training) -> FloatArray:
        """Train modules, and return their responses (n, views, references) to the test images."""
        return Observer.trained(list(self.training_images), training).respond(self.test_images)

    def recover_from_responses(
        self, responses: FloatArray, view_count: int = 1
    ) -> ConfigurationFit:
        """Recover the configuration from each shape's mean response over its first `view_count`
        views.
        """
        patterns = responses[:, :view_count].mean(axis=1)
        return self._fit_configuration(compute_dissimilarities(patterns, patterns))

    def recover_from_images(self, view_count: int = 1) -> ConfigurationFit:
        """The control: recover it from the distances between the mean raw pictures."""
        return self._recover_from_pixels(self.test_images[:, :view_count])

    def recover_from_aligned_images(self) -> ConfigurationFit:
        """The easy control: raw pictures that all share one view."""
        view = [self.family.default_view]
        return self._recover_from_pixels(
            np.stack([self.family.pictures(s, view) for s in self.shapes])
        )

    def _recover_from_pixels(self, images: Ink) -> ConfigurationFit:
        pixels = np.array(
            [FrontEnd.PIXELS.extract_features(views).mean(axis=0) for views in images]
        )
        return self._fit_configuration(np.sqrt(compute_squared_distances(pixels, pixels)))

    def _fit_configuration(self, dissimilarities: FloatArray) -> ConfigurationFit:
        points = fit_mds(dissimilarities).points
        rng = np.random.default_rng(self.seed)
        return compare_configurations(self.configuration.points, points, dissimilarities, rng)
