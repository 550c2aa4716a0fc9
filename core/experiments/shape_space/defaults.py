"""The effective values of a `ShapeSpaceState`, with its defaults resolved."""

from dataclasses import dataclass, replace

import numpy as np

from contourmap.core.arrays import Array, FloatArray, Ink
from contourmap.core.chorus.domains import ShapeDomain
from contourmap.core.chorus.features import FrontEnd
from contourmap.core.chorus.observer import Training
from contourmap.core.chorus.shape_space import ShapeSpace
from contourmap.core.errors import InputError
from contourmap.core.experiments.recovery import CONFIGURATIONS, Configuration
from contourmap.core.experiments.shape_space.state import (
    FAMILIES,
    PROBE_NAME,
    CustomShape,
    DomainKind,
    ShapeSpacePage,
    ShapeSpaceState,
)
from contourmap.core.glyphs.drawing import LoadedImage
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.recognition.recognizer import Recognizer
from contourmap.core.recognition.shelf import Shelf
from contourmap.core.settings import Settings
from contourmap.core.shapes.animals import ANIMALS
from contourmap.core.shapes.family import ShapeFamily
from contourmap.core.shapes.solid import View

EXPERIMENT_PAGES = (ShapeSpacePage.RECOVER, ShapeSpacePage.TUNING)
"""These pages need a shape family, and define their own references."""

_DEFAULT_TRAINING = {
    DomainKind.GLYPHS: (FrontEnd.CONTOUR_TRITS, 0.4, 0.7),
    DomainKind.SET: (FrontEnd.CONTOUR_TRITS, 0.4, 0.7),
    DomainKind.LETTERS: (FrontEnd.RECEPTIVE_FIELDS, 3.0, 3.0),
    DomainKind.ANIMALS: (FrontEnd.RECEPTIVE_FIELDS, 0.8, 2.0),
}
"""The front end, and the kernel widths of positive-only and of contrasting modules.

The widths for glyphs are tuned on pen digits.
"""

_COMMON_FIELDS = ("page", "world", "contrasting", "width", "front_end")
_FIELDS_BY_PAGE = {
    ShapeSpacePage.INSTANCES: ("seed",),
    ShapeSpacePage.MORPH: ("first", "second", "seed"),
    ShapeSpacePage.RECOVER: ("configuration", "points", "views", "seed"),
    ShapeSpacePage.TUNING: ("seed",),
}


@dataclass(frozen=True)
class FitKey:
    """The inputs of a page's slow stages.

    While it is unchanged, only fast results are recomputed.
    """

    state: ShapeSpaceState
    source: GlyphSet | Shelf | None
    drawing: LoadedImage | None
    recognizer: Recognizer | None = None
    """The model of the library `source`, if the state does not ask for a custom one."""

    @staticmethod
    def from_state(
        state: ShapeSpaceState,
        source: GlyphSet | Shelf,
        drawing: LoadedImage | None,
        recognizer: Recognizer | None = None,
    ) -> FitKey:
        """`recognizer` is the fitted model of `source`, if that is a library."""
        names = [*_COMMON_FIELDS, *_FIELDS_BY_PAGE.get(state.page, ())]
        is_experiment = state.page in EXPERIMENT_PAGES
        names += [] if is_experiment else ["references", "added"]
        uses_probe = state.page is ShapeSpacePage.MORPH and PROBE_NAME in (
            state.first,
            state.second,
        )
        names += ["probe", "sliders"] if uses_probe else []
        key_state = ShapeSpaceState(**{name: getattr(state, name) for name in names})
        if is_experiment or state.world in FAMILIES:
            return FitKey(key_state, None, None)
        return FitKey(
            key_state,
            source,
            drawing if uses_probe else None,
            recognizer if recognizer and uses_library_model(state, recognizer.settings) else None,
        )

    @property
    def source_id(self) -> GlyphSet | str | None:
        """The set, or the name that a library keeps while it is taught. None for a family."""
        source = self.source
        return (source.builtin_name or source.name) if isinstance(source, Shelf) else source

    @property
    def ink(self) -> Ink | None:
        return self.drawing.ink if self.drawing else None


def get_family(state: ShapeSpaceState) -> ShapeFamily:
    """Return the state's family, or the paper's animals for a glyph domain."""
    return FAMILIES.get(state.world, ANIMALS)


def uses_library_model(state: ShapeSpaceState, settings: Settings) -> bool:
    """Return whether `state` leaves the model of a library with `settings` unchanged."""
    return not (
        state.page in EXPERIMENT_PAGES
        or state.world in FAMILIES
        or state.references
        or any(item.world is state.world for item in state.added)
        or state.width
        or state.front_end
        or state.contrasting == settings.positive_only
    )


def resolve_training(state: ShapeSpaceState) -> Training:
    """Default to positive-only modules as in the paper, except for glyphs and Figure 3."""
    is_experiment = state.page in EXPERIMENT_PAGES
    contrasting = state.contrasting
    if contrasting is None:
        contrasting = state.page is ShapeSpacePage.RECOVER or state.world is DomainKind.GLYPHS
    contrasting &= state.page is not ShapeSpacePage.TUNING  # it has only one module
    default = Training(contrasting=contrasting)
    if not is_experiment:
        front_end, positive_width, contrasting_width = _DEFAULT_TRAINING[state.world]
        default = Training(
            front_end, contrasting, contrasting_width if contrasting else positive_width
        )
    return Training(
        state.front_end or default.front_end, contrasting, state.width or default.effective_width
    )


def resolve_references(state: ShapeSpaceState, domain: ShapeDomain) -> tuple[str, ...]:
    """Return the selected references if there are at least two, or else the domain's defaults."""
    named = tuple(name for name in domain.named_shapes if name in state.references)
    return named if len(named) > 1 else domain.default_references


def resolve_pair(state: ShapeSpaceState, space: ShapeSpace) -> tuple[str, str]:
    """`first` and `second`. Only a morph can have the probe as one."""
    known = [*space.domain.named_shapes, *[PROBE_NAME] * (state.page is ShapeSpacePage.MORPH)]
    first = state.first if state.first in known else space.references[0]
    others = [name for name in space.references if name != first]
    second = state.second if state.second in known else others[min(len(others) - 1, 2)]
    return str(first), str(second)


def resolve_target_responses(state: ShapeSpaceState, space: ShapeSpace) -> FloatArray:
    """Return the responses that the user has set, or else the mean of the pair's."""
    provided = dict(state.responses)
    if provided.keys() & set(space.references):
        return np.array([provided.get(name, 0.0) for name in space.references])
    return np.asarray(
        space.get_patterns(resolve_pair(state, space)).mean(axis=0).clip(0, 1).round(2)
    )


def resolve_probe_name(state: ShapeSpaceState) -> str:
    """The shape of a family that the sliders start from; at first, one that has no module."""
    shapes = get_family(state)
    return state.probe or next(
        name for name in shapes.examples if name not in shapes.default_references
    )


def resolve_probe_parameters(state: ShapeSpaceState) -> FloatArray:
    """The probe, in a family."""
    shapes, moved = get_family(state), dict(state.sliders)
    own = {item.name: item.shape for item in state.added if item.world is state.world}
    start = {**shapes.examples, **own}[resolve_probe_name(state)]
    return np.array([moved.get(p.name, x) for p, x in zip(shapes.parameters, start, strict=True)])


def resolve_probe_view(state: ShapeSpaceState) -> View:
    default = get_family(state).default_view
    return View(default.azimuth + state.turn, default.elevation + state.tilt, state.light)


def resolve_shape(state: ShapeSpaceState, domain: ShapeDomain, ink: Ink | None, name: str) -> Array:
    return resolve_probe(state, ink) if name == PROBE_NAME else domain.named_shapes[name]


def resolve_probe(state: ShapeSpaceState, ink: Ink | None) -> Array:
    if state.world in FAMILIES:
        return resolve_probe_parameters(state)
    if ink is None:
        raise InputError("The canvas is empty, so there is no probe; draw something first.")
    return ink


def add_probe_as_reference(
    state: ShapeSpaceState, space: ShapeSpace, ink: Ink | None
) -> ShapeSpaceState:
    """With the probe as one more reference, under a name of its own."""
    stem = (
        f"my {resolve_probe_name(state).removeprefix('my ')}" if state.world in FAMILIES else "mine"
    )
    taken = {*space.domain.named_shapes, *(item.name for item in state.added)}
    names = (stem, *(f"{stem} {index}" for index in range(2, len(taken) + 2)))
    added = CustomShape(
        next(name for name in names if name not in taken), state.world, resolve_probe(state, ink)
    )
    checked = (*resolve_references(state, space.domain), added.name) if state.references else ()
    return replace(state, added=(*state.added, added), references=checked)


def resolve_configuration(state: ShapeSpaceState) -> Configuration:
    default = CONFIGURATIONS[state.configuration]
    if not state.points:
        return default
    count = min(default.reference_count, len(state.points))
    return Configuration("points", np.array(state.points), count)
