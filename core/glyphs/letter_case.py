"""Letters whose case can't be determined from shape."""

from collections.abc import Collection

from contourmap.core.settings import Framing

CASE_AMBIGUOUS_LETTERS = frozenset("copsuvwxzCOPSUVWXZ")
"""Each differs from its other case only in size or position, which normalisation removes."""


def find_case_alternative(label: str, labels: Collection[str], framing: Framing) -> str | None:
    """Return the other case of `label` if it is in `labels` and has the same shape, else None.

    >>> find_case_alternative("c", ["C", "c"], Framing.FULL)
    'C'
    """
    preserves_size = framing is Framing.SHARED
    is_ambiguous = label in CASE_AMBIGUOUS_LETTERS and label.swapcase() in labels
    return label.swapcase() if is_ambiguous and not preserves_size else None
