"""The list of built-in lessons, which is all that start-up loads of them."""

import tomllib
from functools import cache
from pathlib import Path

from contourmap import assets

LESSON_DIRECTORY = Path(assets.__file__).parent / "lessons"
LESSON_SUFFIX = ".toml"

COURSE_LESSONS = (
    *("contours", "gravity", "trits", "comparing", "various-as", "unusual-digits", "memory"),
    *("module", "cross", "similarity", "failures", "chain", "descriptors"),
)
"""In course order: the last step of each lesson leads to the next lesson."""
LECTURE, WORKSHEET = "lecture", "worksheet"


@cache
def get_lesson_titles() -> dict[str, str]:
    """Return the titles by lesson name, parsing only the header of each file."""
    titles = {}
    for index, name in enumerate((*COURSE_LESSONS, LECTURE, WORKSHEET), 1):
        header = (
            (LESSON_DIRECTORY / f"{name}{LESSON_SUFFIX}")
            .read_text("utf-8")
            .partition("[[step]]")[0]
        )
        titles[name] = f"{index}. " * (name in COURSE_LESSONS) + tomllib.loads(header)["title"]
    return titles
