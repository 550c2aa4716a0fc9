"""The slow stages of Shape space (training, embedding and experiments), and their cache."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from contourmap.core.analysis.baselines import select_first_per_label
from contourmap.core.analysis.charts import Chart
from contourmap.core.analysis.collection import abbreviate_labels
from contourmap.core.arrays import Array, FloatArray
from contourmap.core.chorus.domains import FamilyDomain, GlyphDomain, ShapeDomain, sample_evenly
from contourmap.core.chorus.observer import Training
from contourmap.core.chorus.shape_space import (
    MorphPath,
    ObserverSpace,
    ReferenceViews,
    ShapeSpace,
    ShapeSpaceMap,
)
from contourmap.core.errors import InputError
from contourmap.core.experiments import claims
from contourmap.core.experiments.recovery import Stimuli
from contourmap.core.experiments.shape_space import defaults, studies
from contourmap.core.experiments.shape_space.defaults import FitKey
from contourmap.core.experiments.shape_space.library_space import LibrarySpace
from contourmap.core.experiments.shape_space.state import FAMILIES, ShapeSpacePage, ShapeSpaceState
from contourmap.core.glyphs.sets import (
    GlyphSet,
    InkSequence,
    concatenate_glyph_sets,
    get_labels,
    select_glyphs,
)
from contourmap.core.progress import ProgressCallback, scale_progress
from contourmap.core.recognition.builder import samples_to_glyph_set
from contourmap.core.recognition.shelf import Shelf

Stages = dict[str, dict[Hashable, Any]]

MAX_RESULTS_PER_STAGE = 2
"""One for the base domain, and one for the user's choices."""
BUILTIN_SAMPLE_SIZE = 800
"""A built-in library has many similar glyphs, which are rendered on demand."""
MAP_PAGES = (ShapeSpacePage.RESPONSES, ShapeSpacePage.MAP, ShapeSpacePage.MORPH)


@dataclass(frozen=True, eq=False)
class FittedSpace:
    """The results that stay fixed while the user moves the probe or a page's sliders."""

    key: FitKey
    space: ShapeSpace | None = None
    previews: Mapping[str, Array] = field(default_factory=dict)  # of the named shapes
    map: ShapeSpaceMap | None = None
    thumbnails: InkSequence | None = None  # of the instances, where the page shows them
    morph: MorphPath | None = None
    charts: Mapping[str, Chart] = field(default_factory=dict)

    @property
    def needs_claims(self) -> bool:
        """Whether a morph still lacks its claims, which are slow and so are added afterwards."""
        return self.morph is not None and "claims" not in self.charts


class ShapeSpacePipeline:
    """Caches each stage's results for reuse, so it is not thread-safe."""

    def __init__(self) -> None:
        self._sources: dict[Hashable, Stages] = defaultdict(lambda: defaultdict(dict))
        self._stages: Stages = {}
        """The cache of the current source."""

    def fit_space(self, fit_key: FitKey, progress: ProgressCallback) -> FittedSpace:
        """Compute the results for `fit_key`, and release the cache of any previous
        library or set.
        """
        self._stages = self._sources[fit_key.source_id]
        fitted = self._compute_fitted_space(fit_key, progress)
        for other in list(self._sources):
            if type(other) is type(fit_key.source_id) and other != fit_key.source_id:
                del self._sources[other]
        return fitted

    def add_claims(self, fitted: FittedSpace, progress: ProgressCallback) -> FittedSpace:
        assert fitted.space
        self._stages = self._sources[fitted.key.source_id]
        key = fitted.space, fitted.key.state.seed
        charts = self._get_cached(
            "claims",
            key,
            lambda: studies.build_claim_charts(claims.measure_space_claims(*key, progress)),
        )
        return replace(fitted, charts={**fitted.charts, **charts})

    def _compute_fitted_space(self, fit_key: FitKey, progress: ProgressCallback) -> FittedSpace:
        state = fit_key.state
        if state.page in defaults.EXPERIMENT_PAGES:
            charts = self._get_cached(
                "experiment", state, lambda: self._run_experiment(state, progress)
            )
            return FittedSpace(fit_key, charts=charts)
        base, domain = self._get_domains(fit_key, scale_progress(progress, 0, 0.1))
        recognizer, space_progress = fit_key.recognizer, scale_progress(progress, 0.1, 0.25)
        space: ShapeSpace
        # A domain names at most MAX_NAMED_SHAPES labels, so a larger library gets a custom model.
        if recognizer and tuple(domain.named_shapes) == recognizer.labels:
            space = self._get_cached(
                "library space",
                (domain, recognizer),
                lambda: LibrarySpace.from_recognizer(domain, recognizer),
            )
        else:
            references = defaults.resolve_references(state, domain)
            training = defaults.resolve_training(state)
            space = self._get_space(domain, references, training, space_progress)
        previews = self._get_cached("portraits", domain, lambda: studies.render_previews(domain))
        fitted, remainder = FittedSpace(fit_key, space, previews), scale_progress(progress, 0.25, 1)
        if state.page is ShapeSpacePage.INSTANCES:
            key = space, state.seed
            charts = self._get_cached(
                "instances", key, lambda: studies.build_instance_charts(*key, remainder)
            )
            return replace(fitted, charts=charts)
        if state.page not in MAP_PAGES:
            return fitted
        if isinstance(space, LibrarySpace):
            space_map = self._get_cached("map", space, partial(space.build_map, remainder))
        else:
            assert isinstance(space, ObserverSpace)
            default = defaults.resolve_training(
                ShapeSpaceState(world=state.world, contrasting=False)
            )
            previous_layout = self._find_previous_layout(fit_key.source)
            space_map = self._get_map(space, base, default, previous_layout, remainder)
        fitted = replace(fitted, map=space_map)
        if state.page is ShapeSpacePage.MAP:
            thumbnails = self._get_cached(
                "thumbnails", domain, lambda: studies.render_thumbnails(domain)
            )
            return replace(
                fitted, thumbnails=thumbnails, charts=studies.build_shepard_charts(space_map)
            )
        if state.page is ShapeSpacePage.MORPH:
            ends = [
                defaults.resolve_shape(state, domain, fit_key.ink, n)
                for n in defaults.resolve_pair(state, space)
            ]
            morph = space_map.compute_morph(ends)
            known = self._stages["claims"].get((space, state.seed), {})
            return replace(
                fitted, morph=morph, charts=studies.build_morph_charts(space, morph) | known
            )
        return fitted

    def _get_cached[T](self, stage: str, key: Hashable, compute: Callable[[], T]) -> T:
        cache_entries = self._stages[stage]
        result: T = cache_entries.pop(key) if key in cache_entries else compute()
        cache_entries[key] = result
        if len(cache_entries) > MAX_RESULTS_PER_STAGE:
            del cache_entries[next(iter(cache_entries))]
        return result

    def _run_experiment(
        self, state: ShapeSpaceState, progress: ProgressCallback
    ) -> dict[str, Chart]:
        family, training = defaults.get_family(state), defaults.resolve_training(state)
        if state.page is ShapeSpacePage.TUNING:
            return studies.build_tuning_charts(state.seed, family, training, progress)
        stimuli = self._get_cached(
            "stimuli",
            (state.configuration, state.points, state.seed, family),
            lambda: Stimuli.from_configuration(
                defaults.resolve_configuration(state), state.seed, family
            ),
        )
        progress(0.5)
        return studies.build_recovery_charts(stimuli, training, state.views)

    def _get_domains(
        self, fit_key: FitKey, progress: ProgressCallback
    ) -> tuple[ShapeDomain, ShapeDomain]:
        """Return the domain without the user's taught and added shapes, and with them."""
        source, domain_kind = fit_key.source, fit_key.state.world

        def get_glyph_domain(glyphs: GlyphSet | Shelf) -> ShapeDomain:
            return self._get_cached("world", glyphs, lambda: _create_glyph_domain(glyphs, progress))

        if source is None:
            base: ShapeDomain = self._get_cached(
                "family", domain_kind, lambda: FamilyDomain.from_family(FAMILIES[domain_kind])
            )
            full = base
        else:
            base = full = get_glyph_domain(source)
            if isinstance(source, Shelf) and not _is_small(source):
                base = get_glyph_domain(_remove_taught(source))
        if not (added := tuple(item for item in fit_key.state.added if item.world is domain_kind)):
            return base, full
        shapes = {item.name: item.shape for item in added}
        return base, self._get_cached("added", (full, added), lambda: full.add_named_shapes(shapes))

    def _find_previous_layout(self, source: GlyphSet | Shelf | None) -> FloatArray | None:
        """Return the last map of a library that was taught from empty, which has no base domain."""
        if not isinstance(source, Shelf) or not _is_small(source):
            return None
        for count in reversed(range(len(source.taught))):
            domain = self._stages["world"].get(replace(source, taught=source.taught[:count]))
            if space_map := self._stages["first map"].get(domain):
                return np.asarray(space_map.points)
        return None

    def _get_space(
        self,
        domain: ShapeDomain,
        references: tuple[str, ...],
        training: Training,
        progress: ProgressCallback,
    ) -> ObserverSpace:
        key = domain, references
        views = self._get_cached(
            "views", key, lambda: ReferenceViews.from_domain(domain, references, progress)
        )
        return self._get_cached(
            "space", (key, training), lambda: ObserverSpace.fit(views, training)
        )

    def _get_map(
        self,
        space: ObserverSpace,
        base: ShapeDomain,
        default: Training,
        previous_layout: FloatArray | None,
        progress: ProgressCallback,
    ) -> ShapeSpaceMap:
        """Return the map, initialised from that of the base domain with positive-only modules.

        It then keeps its orientation when a glyph or module changes, and does not depend on earlier
        choices.
        """

        def fit_map(
            space: ObserverSpace, start: FloatArray | None, progress: ProgressCallback
        ) -> ShapeSpaceMap:
            domain, render_progress = space.domain, scale_progress(progress, 0, 0.3)
            images = self._get_cached(
                "seen",
                domain,
                lambda: domain.render_default_views(domain.instances.inks, render_progress),
            )
            return ShapeSpaceMap.fit(space, images, start, scale_progress(progress, 0.3, 1))

        def fit_base_map() -> ShapeSpaceMap:
            base_space = self._get_space(
                base, base.default_references, default, scale_progress(progress, 0, 0.05)
            )
            return fit_map(
                base_space,
                previous_layout,
                scale_progress(progress, 0.05, 1 if base_space is space else 0.5),
            )

        first = self._get_cached("first map", base, fit_base_map)
        if space.has_same_inputs(first.space):
            return first
        start = first.points
        return self._get_cached(
            "map", space, lambda: fit_map(space, start, scale_progress(progress, 0.5, 1))
        )


def _is_small(shelf: Shelf) -> bool:
    """Return whether `shelf` has too few glyphs for a map, apart from those that were taught."""
    return len(_remove_taught(shelf).all_glyphs) < 3


def _remove_taught(shelf: Shelf) -> Shelf:
    return Shelf(shelf.builtin_name) if shelf.builtin_name else replace(shelf, taught=())


def _create_glyph_domain(source: GlyphSet | Shelf, progress: ProgressCallback) -> GlyphDomain:
    """For a built-in library, each label is represented by its first, normal glyph."""
    domain = GlyphDomain.from_glyphs(
        _materialize_inks(_get_source_glyphs(source), scale_progress(progress, 0, 0.5)),
        scale_progress(progress, 0.5, 1),
    )
    if isinstance(source, GlyphSet) or source.glyphs is not None:
        return domain
    normal = select_first_per_label(_remove_taught(source).all_glyphs)
    shapes = {label: normal.inks[index] for index, label in enumerate(get_labels(normal))}
    return replace(domain, named_shapes={**domain.named_shapes, **shapes})


def _materialize_inks(glyphs: GlyphSet, progress: ProgressCallback) -> GlyphSet:
    """Render lazily drawn glyphs now, and not while the map is painted."""
    if isinstance(glyphs.inks, np.ndarray):
        return glyphs
    inks = []
    for index in range(len(glyphs)):
        progress(index / len(glyphs))
        inks.append(glyphs.inks[index])
    return replace(glyphs, inks=inks)


def _get_source_glyphs(source: GlyphSet | Shelf) -> GlyphSet:
    if isinstance(source, GlyphSet):
        abbreviations = abbreviate_labels(set(labels := get_labels(source)))
        return (
            replace(source, labels=[abbreviations[label] for label in labels])
            if abbreviations
            else source
        )
    if source.is_empty:
        raise InputError(f"{source.name} is empty; teach it some glyphs, or choose another world")
    stored = _remove_taught(source).all_glyphs
    if source.glyphs is None:
        stored = select_glyphs(stored, sample_evenly(range(len(stored)), BUILTIN_SAMPLE_SIZE))
    return concatenate_glyph_sets(stored, samples_to_glyph_set(source.taught))
