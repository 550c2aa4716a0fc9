"""A fitted library: its codebook, Chorus, map and memory under one set of settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from contourmap.core.arrays import FloatArray, Ink, IntArray, Mask, Trits
from contourmap.core.chorus.code_features import FeatureExtractor
from contourmap.core.chorus.modules import Chorus
from contourmap.core.contour.distance import PackedCodes
from contourmap.core.errors import InputError
from contourmap.core.glyphs.sets import GlyphSet, InkSequence, concatenate_glyph_sets
from contourmap.core.progress import ProgressCallback, ignore_progress, scale_progress
from contourmap.core.recognition.chorus_map import ChorusMap, build_chorus_map, update_chorus_map
from contourmap.core.recognition.codebook import Codebook, build_codebook
from contourmap.core.recognition.familiarity import calibrate_library_novelty, compute_familiarity
from contourmap.core.recognition.sparse_memory import SparseMemory, build_sparse_memory
from contourmap.core.recognition.training import TrainedChorus, train_chorus, update_chorus
from contourmap.core.settings import FeatureStage, Recognition, Settings

MAX_LABEL_COUNT = 10_000
"""Each label needs a centre, so the modules' weights grow as the square of the label count."""


@dataclass(frozen=True, eq=False)
class Recognizer:
    """Each stage derives from the one before: glyphs → codebook → chorus → map."""

    glyphs: GlyphSet
    settings: Settings
    codebook: Codebook
    chorus: Chorus
    center_indices: IntArray
    """The index in `codebook` of each of the chorus's centres."""
    novelty_threshold: float
    """The novelty at which a glyph stops being familiar."""
    chorus_map: ChorusMap
    prebuilt_memory: SparseMemory | None = None
    """The memory, if the current or earlier settings needed it."""

    @property
    def labels(self) -> tuple[str, ...]:
        return self.codebook.labels

    @property
    def feature_stage(self) -> FeatureStage:
        """The stage in use, which is never `FeatureStage.AUTO`."""
        return self.feature_extractor.stage

    @cached_property
    def feature_extractor(self) -> FeatureExtractor:
        return FeatureExtractor.from_settings(self.settings, self.glyphs.is_builtin)

    @cached_property
    def memory(self) -> SparseMemory:
        """A sparse distributed memory of every code. Slow unless `prebuilt_memory` is set."""
        return self.prebuilt_memory or build_sparse_memory(self.codebook)

    def compute_features(self, codes: Trits | PackedCodes) -> FloatArray:
        """Return the feature vectors (m, d) that the modules receive for m `codes`."""
        return self.feature_extractor.extract_features(codes)

    def compute_outputs(self, codes: Trits | PackedCodes) -> FloatArray:
        """Return the modules' outputs (m, k) for m `codes`. Clipped at 0, they are responses."""
        return self.chorus.compute_outputs(self.compute_features(codes))

    def compute_scores(self, codes: PackedCodes) -> FloatArray:
        """Return the scores (m, k) of the classifier in `settings`. The highest gives the label."""
        match self.settings.recognition:
            case Recognition.CHORUS:
                return self.compute_outputs(codes)
            case Recognition.NEAREST:
                return -self.codebook.compute_class_distances(codes).astype(float)
            case Recognition.MEMORY:
                return self.memory.compute_scores(codes)

    def compute_familiarity(
        self, codes: Trits, outputs: FloatArray, is_as_drawn: Mask
    ) -> FloatArray:
        """Return the familiarity (m,), from 0 to 1, of `codes` (m, length) with `outputs` (m, k).

        `is_as_drawn` (m,) is False where the code is that of another reading.
        """
        novelty = self.chorus.compute_novelty(self.compute_features(codes), outputs)
        return compute_familiarity(
            novelty / self.novelty_threshold,
            codes,
            outputs,
            is_as_drawn,
            self.codebook,
        )

    def render_view(self, index: int) -> Ink:
        """Return the image that was encoded to give the codebook's code `index`."""
        return self.codebook.get_views(self.glyphs)[index]

    def with_settings(
        self, settings: Settings, progress: ProgressCallback = ignore_progress
    ) -> Recognizer:
        """Return a recognizer of the same glyphs under `settings`, reusing the valid stages."""
        if settings.model_settings != self.settings.model_settings:
            return build_recognizer(self.glyphs, settings, progress)
        memory = self.prebuilt_memory
        if settings.recognition is Recognition.MEMORY and not memory:
            memory = build_sparse_memory(self.codebook, progress)
        return replace(self, settings=settings, prebuilt_memory=memory)

    def add_samples(self, inks: InkSequence, labels: Sequence[str]) -> Recognizer:
        """Return a recognizer with `inks` appended to its glyphs, under existing or new `labels`.

        The stages are updated, not rebuilt, so this is fast and the map keeps its layout.
        """
        if len(inks) != len(labels):
            raise InputError(f"{len(inks)} glyphs can't be taught with {len(labels)} labels")
        if not len(inks):
            return self
        copies = [inks[index].copy() for index in range(len(inks))]
        sources = self.glyphs.sources and ["taught"] * len(inks)
        glyphs = concatenate_glyph_sets(self.glyphs, GlyphSet("taught", copies, labels, sources))
        added = build_codebook(glyphs, self.settings.encoding, existing=self.codebook)
        codebook, old_indices, new_indices = self.codebook.merge_with(added)
        label_indices = codebook.class_indices[old_indices[self.codebook.class_starts]]
        model = update_chorus(
            TrainedChorus(self.chorus, codebook, old_indices[self.center_indices]),
            new_indices,
            self.feature_extractor,
            self.settings.positive_only,
        )
        memory = self.prebuilt_memory
        return Recognizer(
            glyphs,
            self.settings,
            codebook,
            model.chorus,
            model.center_indices,
            calibrate_library_novelty(model.chorus, self.feature_extractor),
            update_chorus_map(self.chorus_map, model.chorus, label_indices),
            memory and memory.add_codes(codebook, new_indices, label_indices),
        )


def build_recognizer(
    glyphs: GlyphSet, settings: Settings | None = None, progress: ProgressCallback = ignore_progress
) -> Recognizer:
    """Encode a labelled set, train its modules, calibrate its familiarity and fit its map."""
    settings = settings or Settings()
    if glyphs.labels is not None and (count := len(set(glyphs.labels))) > MAX_LABEL_COUNT:
        raise InputError(
            f"{glyphs.name}: a library holds up to {MAX_LABEL_COUNT:,} labels, "
            f"and this set has {count:,}; choose some of them"
        )
    extractor = FeatureExtractor.from_settings(settings, glyphs.is_builtin)
    codebook = build_codebook(glyphs, settings.encoding, scale_progress(progress, 0, 0.25))
    model = train_chorus(
        glyphs, codebook, extractor, settings.positive_only, scale_progress(progress, 0.25, 0.85)
    )
    recognizer = Recognizer(
        glyphs,
        settings,
        model.codebook,
        model.chorus,
        model.center_indices,
        calibrate_library_novelty(model.chorus, extractor),
        build_chorus_map(model.chorus, scale_progress(progress, 0.85, 0.9)),
    ).with_settings(settings, scale_progress(progress, 0.9, 1))
    progress(1)
    return recognizer
