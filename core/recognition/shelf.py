"""`Shelf`: the immutable contents of a library, before encoding. Each edit returns a new one."""

import reprlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike

from numpy.typing import ArrayLike

from contourmap.core.errors import FileError, InputError
from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from contourmap.core.glyphs.sets import (
    GlyphSet,
    concatenate_glyph_sets,
    get_labels,
    select_glyphs,
    sort_unique_labels,
)
from contourmap.core.io.atomic import FileRevisions
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.recognition.builtin import BUILTIN_LIBRARY_NAMES
from contourmap.core.recognition.recognizer import MAX_LABEL_COUNT, Recognizer
from contourmap.core.settings import Settings
lazy from contourmap.core.glyphs.conversion import convert_images_to_inks
lazy from contourmap.core.io.archive import (
    ArchiveKind,
    LibraryFile,
    check_archive_output,
    is_archive,
    read_library_file,
    write_library_file,
)
lazy from contourmap.core.io.reader import read_glyphs
lazy from contourmap.core.io.records import MAX_LABEL_LENGTH
lazy from contourmap.core.recognition.builder import (
    MAX_TAUGHT_SAMPLES,
    RecognizerBuilder,
    TaughtSample,
    samples_to_glyph_set,
)

MAX_INCREMENTAL_GLYPHS = 16
"""Up to this many glyphs are added by teaching. With more, the model is rebuilt."""


@dataclass(frozen=True)
class Shelf:
    """`Shelf("digits")` is a built-in library, and `Shelf(name, glyphs)` one of the user's own."""

    name: str = "digits"
    glyphs: GlyphSet | None = None
    taught: tuple[TaughtSample, ...] = ()
    """Glyphs added later, for which a fitted model is updated and not rebuilt."""
    builtin_name: str | None = None
    """The built-in library that supplies the glyphs, in a renamed copy."""
    settings: Settings | None = field(default=None, compare=False)
    """The settings that it was saved with."""
    is_edited: bool = field(default=False, compare=False)
    """Whether the user has changed it since it was read or created."""
    lineage: object = field(default_factory=object, compare=False, repr=False)
    """An identity shared by all versions of one library, under any name."""
    revisions: FileRevisions = field(default_factory=FileRevisions, compare=False, repr=False)
    """The files that any version of this library was opened from or saved to."""

    @staticmethod
    def empty(name: str = "my library") -> Shelf:
        return Shelf(name, GlyphSet(name, [], []))

    @property
    def is_builtin(self) -> bool:
        return self.glyphs is None and self.builtin_name is None

    @property
    def is_empty(self) -> bool:
        return self.glyphs is not None and not len(self.glyphs) and not self.taught

    @cached_property
    def all_glyphs(self) -> GlyphSet:
        """Every glyph, with the taught ones last."""
        return replace(
            concatenate_glyph_sets(self._stored, samples_to_glyph_set(self.taught)), name=self.name
        )

    @property
    def counts(self) -> dict[str, int]:
        """The number of glyphs of each label."""
        counts = Counter(get_labels(self.all_glyphs))
        return {label: counts[label] for label in sort_unique_labels(list(counts))}

    @cached_property
    def _stored(self) -> GlyphSet:
        return (
            load_builtin_glyphs(self.builtin_name or self.name)
            if self.glyphs is None
            else self.glyphs
        )

    def library(
        self,
        settings: Settings | None = None,
        progress: ProgressCallback = ignore_progress,
        builder: RecognizerBuilder | None = None,
    ) -> Recognizer:
        """Return the fitted model under `settings`, which default to the saved ones."""
        stored = (self.builtin_name or self.name) if self.glyphs is None else self.glyphs
        settings = settings or self.settings or Settings()
        return (builder or RecognizerBuilder()).get_recognizer(
            stored, self.taught, settings, progress
        )

    def to_editable(self) -> Shelf:
        """Return this shelf, or a renamed copy if it is built in."""
        if self.is_builtin:
            return Shelf(f"my {self.name}", builtin_name=self.name, settings=self.settings)
        return self

    def embed_builtin_glyphs(self) -> Shelf:
        """Return a shelf that holds its glyphs, and does not refer to a built-in library."""
        return replace(self, glyphs=self._stored, builtin_name=None) if self.builtin_name else self

    def teach(self, picture: ArrayLike, label: str) -> Shelf:
        """Add one `picture`, (h, w) or (h, w, 3), which is converted to ink as by `encode`."""
        inks, is_single = convert_images_to_inks(picture)
        if not is_single:
            raise InputError(f"teach one picture at a time, not a stack of {len(inks):,}")
        ink = inks[0].copy()  # the caller may modify its array
        if not ink.any():
            raise InputError("the picture is blank; teach one that has some ink")
        return self.add(GlyphSet(self.name, [ink], [label]))

    def add(self, glyphs: GlyphSet) -> Shelf:
        """Add all the `glyphs` of a labelled set."""
        if glyphs.labels is None:
            raise InputError(f"{glyphs.name}: its glyphs have no labels; give each a label")
        _validate_labels(set(glyphs.labels), self.counts)
        if self.is_empty:
            return self._replace_contents(glyphs, ())
        if len(glyphs) > MAX_INCREMENTAL_GLYPHS:
            return self._replace_contents(concatenate_glyph_sets(self._stored, glyphs), self.taught)
        samples = (
            TaughtSample(glyphs.inks[n], str(label)) for n, label in enumerate(glyphs.labels)
        )
        return self._replace_contents(self._stored, (*self.taught, *samples))

    def rename(self, old: str, new: str) -> Shelf:
        """Rename the label `old`. If the label `new` exists, the two are merged."""
        self._find_glyph_indices(old)
        _validate_labels({new})
        stored, labels = self._stored, get_labels(self._stored)
        if old in labels and old != new:
            stored = replace(stored, labels=[new if label == old else label for label in labels])
        taught = (replace(item, label=new) if item.label == old else item for item in self.taught)
        return self._replace_contents(stored, tuple(taught))

    def remove(self, label: str) -> Shelf:
        """Remove `label` and all its glyphs."""
        return self.remove_glyphs(self._find_glyph_indices(label))

    def remove_glyphs(self, indices: Iterable[int]) -> Shelf:
        """Remove the glyphs at `indices` in `all_glyphs`."""
        removed, stored, count = set(indices), self._stored, len(self._stored)
        if min(removed, default=count) < count:
            stored = select_glyphs(
                stored, [index for index in range(count) if index not in removed]
            )
        taught = (item for index, item in enumerate(self.taught, count) if index not in removed)
        return self._replace_contents(stored, tuple(taught))

    def save(
        self,
        path: str | PathLike[str],
        settings: Settings | None = None,
        *,
        force: bool = False,
        progress: ProgressCallback = ignore_progress,
    ) -> None:
        """Write a library file.

        Only `force` replaces a file that is not a library, or a library that changed on disk after
        this shelf was opened from it or saved to it. A write-protected file is never replaced.
        """
        settings = settings or self.settings or Settings()
        with self.revisions.guard_save(path, force=force):
            check_archive_output(path, ArchiveKind.LIBRARY, force=force)
            write_library_file(
                LibraryFile(self._stored, samples_to_glyph_set(self.taught), settings),
                path,
                progress,
            )

    def _find_glyph_indices(self, label: str) -> list[int]:
        indices = [n for n, item in enumerate(get_labels(self.all_glyphs)) if item == label]
        if not indices:
            abbreviator = reprlib.Repr()
            abbreviator.maxlist = 40
            raise InputError(
                f"{self.name} has no label {label!r}, only {abbreviator.repr([*self.counts])}"
            )
        return indices

    def _replace_contents(self, stored: GlyphSet, taught: tuple[TaughtSample, ...]) -> Shelf:
        if len(taught) > MAX_TAUGHT_SAMPLES or not len(stored):
            stored, taught = concatenate_glyph_sets(stored, samples_to_glyph_set(taught)), ()
        if stored is self._stored:
            return replace(self.to_editable(), taught=taught, is_edited=True)
        return replace(
            self.to_editable(), glyphs=stored, builtin_name=None, taught=taught, is_edited=True
        )


def open_shelf(
    source: str | PathLike[str],
    progress: ProgressCallback = ignore_progress,
    *,
    shared_box: bool = False,
) -> Shelf:
    """Open a built-in library by name, or a library file, a font or any labelled set."""
    if isinstance(source, str) and source in BUILTIN_LIBRARY_NAMES:
        return Shelf(source)
    if is_archive(source):
        revisions = FileRevisions()
        with revisions.track_read(source):
            file = read_library_file(source, progress)
        taught = [
            TaughtSample(file.taught_glyphs.inks[n], x)
            for n, x in enumerate(get_labels(file.taught_glyphs))
        ]
        return Shelf(
            file.stored_glyphs.name,
            file.stored_glyphs,
            tuple(taught),
            settings=file.settings,
            revisions=revisions,
        )
    try:
        glyphs = read_glyphs(source, shared_box=shared_box, progress=progress)
    except FileError as error:
        if isinstance(error.__cause__, FileNotFoundError):
            cause = "there is no such library, file or font; the built-in libraries are"
            raise FileError(source, f"{cause} {', '.join(BUILTIN_LIBRARY_NAMES)}") from error
        raise
    if glyphs.labels is None:
        raise FileError(source, "a library needs a label for each glyph, and it has none")
    return Shelf(glyphs.name, glyphs)


def _validate_labels(labels: set[str], others: Iterable[str] = ()) -> None:
    if not all(isinstance(label, str) and 0 < len(label) <= MAX_LABEL_LENGTH for label in labels):
        raise InputError(f"a label must be text of 1 to {MAX_LABEL_LENGTH:,} characters")
    if len(labels.union(others)) > MAX_LABEL_COUNT:
        raise InputError(f"a library holds up to {MAX_LABEL_COUNT:,} labels; choose fewer")
