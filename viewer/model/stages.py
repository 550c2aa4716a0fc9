"""The stages from ink to label, which the Code panel shows as a strip."""

from enum import StrEnum


class Stage(StrEnum):
    """The stages in order. The values are those of a lesson's `stage` key."""

    NORMALIZED = "normalised"
    FIELD = "field"
    SAMPLES = "samples"
    TRITS = "trits"
    DISTANCE = "distance"
    FEATURES = "features"
    RESPONSES = "responses"
