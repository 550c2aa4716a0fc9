"""Deterministic building and teaching: a model depends only on its glyphs and settings.

So a library that was taught glyph by glyph predicts exactly as it does when reopened.
"""

from dataclasses import dataclass

from contourmap.core.arrays import Ink
from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from contourmap.core.glyphs.sets import GlyphSet, concatenate_glyph_sets, get_labels
from contourmap.core.progress import ProgressCallback, scale_progress
from contourmap.core.recognition.builtin import load_builtin_recognizer
from contourmap.core.recognition.cache import hash_glyphs, load_or_build_recognizer
from contourmap.core.recognition.recognizer import Recognizer
from contourmap.core.settings import Settings

UPDATE_GROUP_SIZE = 8
"""Glyphs are taught in groups of this size, which takes little longer than teaching one.

To add a glyph, its incomplete group is taught again to the model of the complete groups.
"""

MAX_TAUGHT_SAMPLES = 256
"""With more taught samples, the model is rebuilt from all the glyphs."""

MAX_RECENT_MODELS = 5


@dataclass(frozen=True, eq=False)
class TaughtSample:
    ink: Ink
    label: str


GlyphSource = GlyphSet | str
"""The glyphs to build from, or the name of a built-in library."""


class RecognizerBuilder:
    """Caches its recent models, for teaching and undo, so it is not thread-safe."""

    def __init__(self) -> None:
        self._recent: dict[tuple[GlyphSource, tuple[TaughtSample, ...], Settings], Recognizer] = {}

    def get_recognizer(
        self,
        stored: GlyphSource,
        taught: tuple[TaughtSample, ...],
        settings: Settings,
        progress: ProgressCallback,
    ) -> Recognizer:
        """Return the model of the `stored` glyphs, updated with the `taught` samples in order."""
        if taught and (len(taught) > MAX_TAUGHT_SAMPLES or not len(stored)):
            stored, taught = (
                concatenate_glyph_sets(_load_glyphs(stored), samples_to_glyph_set(taught)),
                (),
            )
        # The disk cache gets the model and that of its complete groups, which the next glyph needs.
        return self._load_or_build(stored, taught, settings, progress, cache_depth=2)

    def _load_or_build(
        self,
        stored: GlyphSource,
        taught: tuple[TaughtSample, ...],
        settings: Settings,
        progress: ProgressCallback,
        cache_depth: int,
    ) -> Recognizer:
        key = stored, taught, settings.model_settings
        recognizer = self._recent.get(key)
        if recognizer is None and taught:
            recognizer = self._add_taught_samples(stored, taught, settings, progress, cache_depth)
        elif recognizer is None and isinstance(stored, str):
            recognizer = load_builtin_recognizer(stored, settings, progress)
        elif recognizer is None:
            recognizer = load_or_build_recognizer(_load_glyphs(stored), settings, progress)
        recognizer = recognizer.with_settings(settings, progress)
        self._recent.pop(key, None)  # reinserted as the most recently used
        self._recent[key] = recognizer
        for stale_key in list(self._recent)[:-MAX_RECENT_MODELS]:
            del self._recent[stale_key]
        return recognizer

    def _add_taught_samples(
        self,
        stored: GlyphSource,
        taught: tuple[TaughtSample, ...],
        settings: Settings,
        progress: ProgressCallback,
        cache_depth: int,
    ) -> Recognizer:
        completed_count = (len(taught) - 1) // UPDATE_GROUP_SIZE * UPDATE_GROUP_SIZE
        earlier, group = taught[:completed_count], samples_to_glyph_set(taught[completed_count:])

        def add_group() -> Recognizer:
            previous = self._load_or_build(
                stored, earlier, settings, scale_progress(progress, 0, 0.95), cache_depth - 1
            )
            progress(0.95)
            return previous.add_samples(group.inks, get_labels(group))

        if cache_depth <= 0 or (stored, earlier, settings.model_settings) in self._recent:
            return add_group()
        key_prefix = f"{stored if isinstance(stored, str) else hash_glyphs(stored)} taught "
        glyphs = concatenate_glyph_sets(_load_glyphs(stored), samples_to_glyph_set(taught))
        return load_or_build_recognizer(
            glyphs,
            settings,
            progress,
            key_prefix + hash_glyphs(samples_to_glyph_set(taught)),
            add_group,
        )


def samples_to_glyph_set(taught: tuple[TaughtSample, ...]) -> GlyphSet:
    return GlyphSet(
        "taught", [sample.ink for sample in taught], [sample.label for sample in taught]
    )


def _load_glyphs(stored: GlyphSource) -> GlyphSet:
    return load_builtin_glyphs(stored) if isinstance(stored, str) else stored
