"""Glyph sets with their labels. Selection and concatenation neither copy nor render glyphs."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Protocol, overload

import numpy as np

from contourmap.core.arrays import Array, Ink, IntArray
lazy from contourmap.core.image import thumbnails


class InkSequence(Protocol):
    """Indexed glyphs: an (n, h, w) array, a list of mixed sizes, or a lazy sequence."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> Ink: ...


@dataclass(frozen=True, eq=False, repr=False)
class GlyphSet:
    """An ordered set of glyphs. `labels` has one string per glyph, or is None if unlabelled.

    An integer index gives one glyph's ink (h, w). A slice, a sequence of indices or a boolean
    mask gives a `GlyphSet` with the matching labels and sources.
    """

    name: str
    inks: InkSequence
    labels: Sequence[str] | None = None
    sources: Sequence[str] | None = None
    """The origin of each glyph, for display: an archive member, a page or a font."""
    problems: Sequence[str] = ()
    """One message per omission, such as an unreadable member or a character missing from a font."""
    is_builtin: bool = False
    """Whether all glyphs are known to be plain, without dots or decorations."""

    def __len__(self) -> int:
        return len(self.inks)

    def __iter__(self) -> Iterator[Ink]:
        return (self.inks[index] for index in range(len(self)))

    @overload
    def __getitem__(self, key: int, /) -> Ink: ...

    @overload
    def __getitem__(self, key: slice | Sequence[int] | Array, /) -> GlyphSet: ...

    def __getitem__(self, key: int | slice | Sequence[int] | Array, /) -> Ink | GlyphSet:
        if isinstance(key, int | np.integer):
            if not -len(self) <= key < len(self):
                raise IndexError(f"index {key} is out of range for {len(self):,} glyphs")
            return self.inks[int(key) % len(self)]
        selector = key if isinstance(key, slice | np.ndarray) else list(key)
        return select_glyphs(self, np.arange(len(self))[selector].tolist())

    def __repr__(self) -> str:
        labels = "unlabelled" if self.labels is None else f"{len(set(self.labels)):,} labels"
        return f"<GlyphSet {self.name!r}: {len(self):,} glyphs, {labels}>"

    def _get_preview(self) -> tuple[list[Ink], Sequence[str]]:
        first = self[: thumbnails.MAX_THUMBNAIL_COUNT]
        return list(first), first.labels or [""] * len(first)

    def _repr_png_(self) -> bytes:
        return thumbnails.render_thumbnail_png(*self._get_preview())

    def _repr_html_(self) -> str:
        return thumbnails.render_thumbnail_html(repr(self)[1:-1], *self._get_preview())


def get_labels(glyphs: GlyphSet) -> Sequence[str]:
    return () if glyphs.labels is None else glyphs.labels


def iter_stacks(inks: InkSequence, max_pixels: int = 1 << 19) -> Iterator[tuple[IntArray, Ink]]:
    """Yield (indices, stack of equally sized glyphs), with about `max_pixels` pixels at a time.

    The default keeps a stack's temporary arrays in the processor's cache.
    """
    if isinstance(inks, np.ndarray):
        step = max(1, max_pixels // max(1, inks.shape[1] * inks.shape[2]))
        for start in range(0, len(inks), step):
            stack = inks[start : start + step]
            yield np.arange(start, start + len(stack)), stack
        return
    pending_by_shape: dict[tuple[int, ...], dict[int, Ink]] = {}
    pixel_count = 0
    for index in range(len(inks)):
        ink = inks[index]
        pending_by_shape.setdefault(ink.shape, {})[index] = ink
        pixel_count += ink.size
        if pixel_count >= max_pixels or index == len(inks) - 1:
            for group in pending_by_shape.values():
                yield np.array(list(group)), np.stack(list(group.values()))
            pending_by_shape, pixel_count = {}, 0


@dataclass(frozen=True, eq=False)
class _IndexedView:
    """The glyphs at `indices` of the concatenated `parts`. Views are flattened, never nested."""

    parts: tuple[InkSequence, ...]
    indices: IntArray

    @staticmethod
    def from_inks(inks: InkSequence) -> _IndexedView:
        if isinstance(inks, _IndexedView):
            return inks
        return _IndexedView((inks,), np.arange(len(inks)))

    @cached_property
    def part_offsets(self) -> list[int]:
        return list(accumulate(map(len, self.parts), initial=0))

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, index: int, /) -> Ink:
        flat_index = int(self.indices[index])
        part_index = bisect_right(self.part_offsets, flat_index) - 1
        return self.parts[part_index][flat_index - self.part_offsets[part_index]]


def concatenate_glyph_sets(first: GlyphSet, second: GlyphSet) -> GlyphSet:
    """Concatenate two labelled sets, under the name of `first`."""
    if not len(second):
        return first
    head, tail = _IndexedView.from_inks(first.inks), _IndexedView.from_inks(second.inks)
    indices = np.concatenate([head.indices, tail.indices + head.part_offsets[-1]])
    sources = None
    if first.sources or second.sources:
        sources = [text for part in (first, second) for text in part.sources or [""] * len(part)]
    labels = [*get_labels(first), *get_labels(second)]
    inks = _IndexedView(head.parts + tail.parts, indices)
    return GlyphSet(first.name, inks, labels, sources, is_builtin=first.is_builtin)


def select_glyphs(glyphs: GlyphSet, indices: Sequence[int]) -> GlyphSet:
    """Return the glyphs at `indices`, with their labels and sources."""
    view, labels = _IndexedView.from_inks(glyphs.inks), get_labels(glyphs)
    return GlyphSet(
        glyphs.name,
        _IndexedView(view.parts, view.indices[np.array(indices, int)]),
        None if glyphs.labels is None else [labels[index] for index in indices],
        glyphs.sources and [glyphs.sources[index] for index in indices],
        is_builtin=glyphs.is_builtin,
    )


def sort_unique_labels(labels: Sequence[str]) -> tuple[str, ...]:
    """Return the distinct `labels` in natural order, with 2 before 10."""

    def get_sort_key(label: str) -> tuple[str, str]:
        return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), label), label

    return tuple(sorted(map(str, set(labels)), key=get_sort_key))
