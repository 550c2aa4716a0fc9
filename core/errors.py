"""Exceptions whose message can be shown to the user unchanged."""

from os import PathLike


class InputError(ValueError):
    """Invalid user input. The message names the input, the cause and a remedy."""


class FileError(InputError):
    """A file can't be read or written: ``scan.png: the file is empty; copy it again``."""

    def __init__(self, path: str | PathLike[str], cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        self.path = path
        self.cause = cause
