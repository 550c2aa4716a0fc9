"""Glyph sets stored as image files in a directory or archive, labelled by their subdirectories."""

import re
import unicodedata
from itertools import takewhile

from contourmap.core.arrays import Ink
from contourmap.core.errors import FileError
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.io import limits
from contourmap.core.io.containers import Container
from contourmap.core.io.images import has_image_suffix
from contourmap.core.io.label_tables import read_label_table
from contourmap.core.io.member_images import iter_member_inks
from contourmap.core.io.options import ReadOptions

_NON_IMAGE_FILE = re.compile(
    r"(^|/)(\.|readme|licen[cs]e)[^/]*$|\.(txt|md|db|ini|json|xml|ya?ml|[ct]sv|html?|log|py)$",
    re.IGNORECASE,
)
"""Notes and metadata. Any other file is read as an image, and reported if that fails."""

_SPLIT_DIRECTORY = re.compile(
    r"(.+[-_ ])?(train(ing)?|test(ing)?|val(id(ation)?)?|dev)([-_ ].+)?", re.IGNORECASE
)


def read_image_set(container: Container, name: str, options: ReadOptions) -> GlyphSet:
    """Read every image of `container` as one glyph per page. Failures go to `problems`."""
    path, problems = container.path, list(container.problems)
    members = [
        member
        for member in container.members
        if has_image_suffix(member.name) or not _NON_IMAGE_FILE.search(member.name)
    ]
    inks: list[Ink] = []
    sources: list[str] = []
    pixel_count = 0
    for member, page_inks in iter_member_inks(members, path, options):
        if isinstance(page_inks, FileError):
            problems.append(str(page_inks))
            continue
        pixel_count += sum(ink.size for ink in page_inks)
        limits.check_limit(path, pixel_count, limits.MAX_BYTES, "bytes of glyphs")
        inks += page_inks
        sources += [member.name] * len(page_inks)
    if not inks:
        first_problem = f" ({problems[0]})" if problems else ""
        raise FileError(path, f"it contains no readable images{first_problem}")

    labels, advice = _find_labels(container, sources, options.label_column)
    if labels is None:
        problems += [
            f"{path}/{member.name}: its labels are not used; "
            "expected a CSV file with an image name and a label in each row"
            for member in container.members
            if re.search(r"label[^/]*\.(txt|[ct]sv|json)$", member.name, re.IGNORECASE)
        ]
        return GlyphSet(name, inks, None, sources, problems)
    unlabeled = (source for source, label in zip(sources, labels, strict=True) if not label)
    problems += [f"{path}/{source}: it has no label; {advice}" for source in unlabeled]
    kept = [index for index, label in enumerate(labels) if label]
    return GlyphSet(
        name,
        [inks[index] for index in kept],
        [labels[index] for index in kept],
        [sources[index] for index in kept],
        problems,
    )


def _find_labels(
    container: Container, sources: list[str], label_column: str | None
) -> tuple[list[str] | None, str]:
    """Return a label or "" per source, and how to add a missing label.

    A table is used unless subdirectories give several labels and no `label_column` is requested.
    """
    directory_labels = _get_directory_labels(sources)
    names = {label for label in directory_labels or () if not _SPLIT_DIRECTORY.fullmatch(label)}
    table_labels: dict[str, str] = {}
    if len(names) <= 1 or label_column is not None:
        image_names = list(dict.fromkeys(sources))
        for member in container.members:
            if re.search(r"\.[ct]sv$|label[^/]*\.txt$", member.name, re.IGNORECASE):
                table_labels |= read_label_table(member, image_names, container.path, label_column)
    if any(table_labels.values()):
        return [table_labels.get(source, "") for source in sources], "add it to the label table"
    return directory_labels, "move it into a label's directory"


def _get_directory_labels(sources: list[str]) -> list[str] | None:
    """Return each source's directories, without those around the whole set or a whole split."""
    directories = [source.split("/")[:-1] for source in sources]
    if not any(directories):
        return None
    levels = zip(*directories, strict=False)
    common_depth = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    if all(len(parts) == common_depth for parts in directories):
        common_depth -= 1  # the name of a single directory is the label
    labels = [parts[common_depth:] for parts in directories]
    top_names = {parts[0] for parts in labels if parts}
    if all(map(_SPLIT_DIRECTORY.fullmatch, top_names)) and max(map(len, labels)) > 1:
        labels = [parts[1:] for parts in labels]
    return [unicodedata.normalize("NFC", "/".join(parts)) for parts in labels]
