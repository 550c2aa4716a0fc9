"""Example sets of display glyphs. Each line in assets/examples has strokes, a pen and effects."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from contourmap.core.arrays import Ink
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.glyphs.skeletons import Skeleton, SkeletonKind
lazy from contourmap.core.glyphs.perturbations import draw_lettering

EXAMPLE_SET_TITLES = {
    "kinds-of-a": "Kinds of A",
    "disguised-digits": "Disguised digits",
    "grid-letters": "Grid-font letters",
    "logo-marks": "Logo-like marks",
    "nips-1989": "NIPS 1989",
}


def load_example_sets() -> dict[str, GlyphSet]:
    """Return each set by name. `sources` describes the glyphs, which are rendered on access."""
    return {name: _load_example_set(name) for name in EXAMPLE_SET_TITLES}


@cache
def _load_example_set(name: str) -> GlyphSet:
    text = (files("contourmap.assets") / "examples" / f"{name}.txt").read_text("utf-8")
    lines = [line.split(" | ") for line in text.splitlines() if not line.startswith("#")]
    designs = tuple(
        (Skeleton(label, SkeletonKind.PRINTED, title, path, name), style)
        for label, title, style, path in lines
    )
    labels, sources = [line[0] for line in lines], [line[1] for line in lines]
    return GlyphSet(EXAMPLE_SET_TITLES[name], _LetteringImages(designs), labels, sources)


@dataclass(frozen=True)
class _LetteringImages:
    designs: tuple[tuple[Skeleton, str], ...]

    def __len__(self) -> int:
        return len(self.designs)

    def __getitem__(self, index: int, /) -> Ink:
        return _draw_lettering_cached(*self.designs[index])


@cache
def _draw_lettering_cached(skeleton: Skeleton, style: str) -> Ink:
    return draw_lettering(skeleton, style)
