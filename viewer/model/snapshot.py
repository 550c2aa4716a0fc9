"""The snapshot: the frozen results that the Draw tab shows for one scene."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial

import numpy as np

from contourmap.core.arrays import FloatArray, Ink, IntArray, Trits
from contourmap.core.contour.convolution import IncrementalConvolver
from contourmap.core.contour.distance import compute_sample_distances
from contourmap.core.contour.encoder import EncodedGlyph, encode_with_stages, reconstruct_stages
from contourmap.core.contour.field import Field
from contourmap.core.contour.inspection import Inspection, compute_lattice_field, inspect
from contourmap.core.contour.overlay import (
    ContourOverlay,
    compute_image_overlay,
    compute_ink_overlay,
)
from contourmap.core.glyphs.drawing import Drawing, Rasterizer, rasterize_on_grid
from contourmap.core.preprocessing.modes import PreprocessingMode
from contourmap.core.recognition.pipeline import GlyphAnalysis, analyze_glyph
from contourmap.core.recognition.recognizer import Recognizer
from contourmap.core.settings import Encoding
from contourmap.viewer.model.drawn_text import DrawnText, read_drawn_text
from contourmap.viewer.model.explanation import Explanation, explain_prediction
from contourmap.viewer.model.module_terms import ModuleTerms, compute_module_terms
from contourmap.viewer.model.pin import find_pinned_pixel
from contourmap.viewer.model.scene import Overlay, Scene


class CachedRecognizer:
    """A recognizer with LRU caches of its stored views, as images and as encoded glyphs."""

    def __init__(self, recognizer: Recognizer) -> None:
        self.recognizer = recognizer
        self.get_view_image: Callable[[int], Ink] = lru_cache(maxsize=512)(recognizer.render_view)
        self.get_encoded_glyph: Callable[[int], EncodedGlyph] = lru_cache(maxsize=64)(
            partial(_reconstruct_stored_glyph, recognizer, self.get_view_image)
        )


def _reconstruct_stored_glyph(
    recognizer: Recognizer, get_view_image: Callable[[int], Ink], index: int
) -> EncodedGlyph:
    code = recognizer.codebook.codes[index : index + 1].unpack_codes()[0]
    return reconstruct_stages(get_view_image(index), recognizer.settings.encoding, code)


@dataclass(frozen=True, eq=False)
class GlyphComparison:
    """The drawing against the nearest stored glyph of one label."""

    label: str
    class_index: int
    codewords: Trits
    """The stored code, as (samples, sensors)."""
    get_glyph: Callable[[], EncodedGlyph]
    """Returns the stored glyph. Rendering it is too slow to do for every frame of a stroke."""
    sample_distances: IntArray
    """What each sample adds to the distance between the two codes."""
    is_augmented: bool
    """Whether the stored code is that of a deformed view."""

    @property
    def relative_sample_distances(self) -> FloatArray:
        """`sample_distances` scaled so that 1 means that every trit is opposite."""
        distances: FloatArray = self.sample_distances / (2.0 * self.codewords.shape[1])
        return distances


@dataclass(frozen=True, eq=False)
class Snapshot:
    scene: Scene
    ink: Ink
    glyph: EncodedGlyph | None
    """None for an empty canvas or a dot."""
    cached_recognizer: CachedRecognizer | None
    """None until the library has been built under this scene's settings."""
    analysis: GlyphAnalysis | None
    comparison: GlyphComparison | None
    contour_overlay: ContourOverlay | None
    is_pen_down: bool
    """Whether another snapshot follows at once, so that draft quality is enough."""
    inspection: Inspection | None
    """The computation at the scene's pin, if there is one."""
    lattice_field: Field | None
    """The field of the normalised glyph, for display."""
    features: FloatArray | None
    """What the modules compare, (d,)."""
    explanation: Explanation | None
    """None while the pen is down."""
    drawn_text: DrawnText | None = None
    """The characters of a drawing that has several. `ink` is then only the selected one."""

    @cached_property
    def module_terms(self) -> ModuleTerms | None:
        """The terms of the compared label's module, which only the enlarged stage needs."""
        if self.analysis and self.comparison and self.features is not None:
            recognizer = self.analysis.recognizer
            return compute_module_terms(recognizer, self.features, self.comparison.class_index)
        return None


class SnapshotBuilder:
    """Builds snapshots incrementally. It caches intermediate results, so it is not thread-safe."""

    def __init__(self) -> None:
        self._rasterizer, self._narrow_pen_rasterizer = Rasterizer(), Rasterizer()
        self._reading = PreprocessingMode.AS_DRAWN
        self._get_image_overlay = lru_cache(maxsize=1)(_compute_image_overlay)
        self._get_convolver = lru_cache(maxsize=2)(IncrementalConvolver)
        self._last: Snapshot | None = None

    def build_snapshot(
        self, scene: Scene, cached_recognizer: CachedRecognizer | None, is_pen_down: bool = False
    ) -> Snapshot:
        """Compute the snapshot of `scene`.

        While `is_pen_down`, the previous reading is reused, since a partial glyph would switch
        between readings.
        """
        last = self._last
        has_pin_moved = (
            last and last.scene.pin != scene.pin and last.cached_recognizer is cached_recognizer
        )
        if last and has_pin_moved and replace(last.scene, pin=scene.pin) == scene:
            self._last = replace(last, scene=scene, inspection=inspect_pin(scene, last.glyph))
            return self._last
        ink = self.rasterize_scene(scene)
        overlay = self.compute_overlay(ink, scene, is_pen_down)
        drawn_text = None
        if cached_recognizer and not is_pen_down:
            drawn_text = read_drawn_text(ink, scene, cached_recognizer.recognizer)
        if drawn_text:
            ink = drawn_text.characters[drawn_text.selected_index].ink
        glyph, analysis, comparison = self._analyze_ink(ink, scene, cached_recognizer, is_pen_down)
        if comparison and not is_pen_down:
            comparison.get_glyph()  # fills the cache, so that the GUI thread need not
        if not is_pen_down:
            self._reading = analysis.mode if analysis else PreprocessingMode.AS_DRAWN
        snapshot = Snapshot(
            scene,
            ink,
            glyph,
            cached_recognizer,
            analysis,
            comparison,
            overlay,
            is_pen_down,
            inspect_pin(scene, glyph),
            compute_lattice_field(glyph) if glyph else None,
            analysis.recognizer.compute_features(analysis.glyph.code[None])[0]
            if analysis
            else None,
            explain_prediction(analysis, scene.selected_label)
            if analysis and not is_pen_down
            else None,
            drawn_text,
        )
        self._last = None if is_pen_down else snapshot
        return snapshot

    def _analyze_ink(
        self, ink: Ink, scene: Scene, cached_recognizer: CachedRecognizer | None, is_pen_down: bool
    ) -> tuple[EncodedGlyph | None, GlyphAnalysis | None, GlyphComparison | None]:
        if not ink.any() or (
            np.count_nonzero(ink) == 1 if scene.pixel_grid_shape else scene.drawing.is_dot
        ):
            return None, None, None
        if not cached_recognizer:
            return encode_with_stages(ink, scene.settings.encoding), None, None
        reading = scene.reading or (self._reading if is_pen_down else None)
        analysis, comparison = self.classify_ink(ink, scene, cached_recognizer, reading)
        return analysis.glyph, analysis, comparison

    def rasterize_scene(self, scene: Scene) -> Ink:
        """Return the ink image that is encoded."""
        drawing = scene.drawing
        if scene.pixel_grid_shape:
            return rasterize_on_grid(drawing, scene.pixel_grid_shape)
        narrowed = drawing.with_limited_pen_width
        return (
            self._rasterizer if narrowed is drawing else self._narrow_pen_rasterizer
        ).rasterize_drawing(narrowed)

    def classify_ink(
        self,
        ink: Ink,
        scene: Scene,
        cached_recognizer: CachedRecognizer,
        reading: PreprocessingMode | None,
    ) -> tuple[GlyphAnalysis, GlyphComparison]:
        recognizer = cached_recognizer.recognizer
        analysis = analyze_glyph(ink, recognizer, reading)
        labels = recognizer.labels
        class_index = (
            labels.index(scene.selected_label)
            if scene.selected_label in labels
            else analysis.ranking[0]
        )
        index, glyph = int(analysis.nearest_indices[class_index]), analysis.glyph
        stored_code = recognizer.codebook.codes[index : index + 1].unpack_codes()[0]
        return analysis, GlyphComparison(
            labels[class_index],
            int(class_index),
            stored_code.reshape(glyph.codewords.shape),
            partial(cached_recognizer.get_encoded_glyph, index),
            compute_sample_distances(glyph.code, stored_code, len(glyph.codewords)),
            is_augmented=bool(recognizer.codebook.variant_indices[index]),
        )

    def compute_overlay(self, ink: Ink, scene: Scene, is_pen_down: bool) -> ContourOverlay | None:
        if not scene.overlays & {Overlay.LINES, Overlay.COLOR}:
            return None
        if scene.drawing.displayed_pixels is not None and not scene.pixel_grid_shape:
            return self._get_image_overlay(scene.drawing, scene.settings.encoding)
        if not scene.pixel_grid_shape and scene.drawing.with_limited_pen_width is not scene.drawing:
            ink = self._rasterizer.rasterize_drawing(scene.drawing)  # at its visible pen width
        encoding = scene.settings.encoding
        return (
            compute_ink_overlay(ink, encoding, self._get_convolver, draft=is_pen_down)
            if ink.any()
            else None
        )


def _compute_image_overlay(drawing: Drawing, encoding: Encoding) -> ContourOverlay | None:
    return (
        None
        if drawing.displayed_pixels is None
        else compute_image_overlay(drawing.displayed_pixels, encoding)
    )


def inspect_pin(scene: Scene, glyph: EncodedGlyph | None) -> Inspection | None:
    """Return the computation at the scene's pin, or None without a pin or a glyph."""
    if not scene.pin or not glyph:
        return None
    pixel = find_pinned_pixel(scene.pin, scene.pixel_grid_shape, glyph)
    return inspect(glyph.pixels, pixel, scene.settings.encoding)
