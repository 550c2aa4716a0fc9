"""Draw or load a character, and see how a machine sees its shape."""

import os
import signal
import sys
from contextlib import contextmanager, suppress
lazy import argparse
lazy import atexit
lazy import gc
lazy import glob
lazy import io
lazy from collections.abc import Iterator
lazy from importlib import import_module
lazy from importlib.metadata import version
lazy from pathlib import Path

lazy from PIL import Image

lazy from contourmap.core.errors import InputError
lazy from contourmap.core.io import limits
lazy from contourmap.viewer.app.startup import run_window
lazy from contourmap.viewer.cli import system
lazy from contourmap.viewer.cli.output import escape_unprintable

COMMANDS = (
    "encode",
    "read",
    "evaluate",
    "library",
    "search",
    "look-alikes",
    "figure",
    "experiment",
    "lesson",
    "grade",
)
"""Each is a module here, with `add_arguments` and `run_command`. Only the one in use is imported.

./run loads this file before installation, so it eagerly imports only the standard library.
"""


_INTERRUPTED_STATUS = 128 + signal.SIGINT


def main(arguments: list[str] | None = None) -> int:
    """Run a command or open the window, and return the exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        _configure_streams()
        if opens_window(arguments):
            return _start_window(expand_wildcards(arguments))
        return _run_command(arguments)
    except KeyboardInterrupt:
        return _INTERRUPTED_STATUS


def _run_command(arguments: list[str]) -> int:
    # Collecting the objects that imports create would take a tenth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if arguments[0] not in COMMANDS and {"-h", "--help"} & set(arguments):
        arguments = ["--help"]
    try:
        try:
            with _exit_on_interrupt():
                args = build_parser(arguments[0]).parse_args(arguments)
                _raise_pillow_limit()
            _expand_input_arguments(args)
            status: int = args.run(args)
        finally:
            sys.stdout.flush()
    except InputError as error:
        _print_error(escape_unprintable(str(error)))
        return 1
    except OSError as error:
        if error.filename or not error.strerror:  # a stream error has a cause and no file name
            raise
        # The interpreter flushes again at exit, and would report the same error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # a reader such as `head` may stop early
            _print_error(f"standard output: write failed ({error.strerror.lower()})")
        return 1
    return status


def _configure_streams() -> None:
    """Make any label printable, and substitute the null device for a closed stream."""
    if sys.stdout is None:  # read-only, so that printing a result fails instead of losing it
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _print_error(message: str) -> None:
    with suppress(OSError):
        print(message, file=sys.stderr)


@contextmanager
def _exit_on_interrupt() -> Iterator[None]:
    """Exit at once on Ctrl-C. An interrupted extension module would raise `ImportError`."""
    previous_handler = signal.signal(signal.SIGINT, lambda *_: os._exit(_INTERRUPTED_STATUS))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)


def _raise_pillow_limit() -> None:
    """Let Pillow decode up to `limits.MAX_PIXELS`. Its default refuses a 200-megapixel photo."""
    Image.MAX_IMAGE_PIXELS = limits.MAX_PIXELS


def expand_wildcards(paths: list[str]) -> list[str]:
    """Replace each pattern that has ``*`` or ``?`` by its sorted matches, as Windows shells don't.

    A path that exists, or a pattern without matches, is kept as it is.
    """
    expanded: list[str] = []
    for path in paths:
        is_pattern = not os.path.lexists(path) and {"*", "?"} & set(path)
        matches = glob.glob(path.replace("[", "[[]")) if is_pattern else []  # noqa: PTH207
        expanded += sorted(matches) or [path]
    return expanded


def _expand_input_arguments(args: argparse.Namespace) -> None:
    """Expand wildcards in the positional arguments that name input files."""
    for name, value in vars(args).items():
        if name in ("files", "sources"):
            setattr(args, name, expand_wildcards(value))
        elif name in ("file", "set"):
            matches = expand_wildcards([value])
            if len(matches) > 1:
                raise InputError(f"{value}: the pattern matches {len(matches)} files; give one")
            setattr(args, name, matches[0])


def opens_window(arguments: list[str]) -> bool:
    """Return whether there are no arguments, or the first one is a path and not a command."""
    if not arguments:
        return True
    first = arguments[0]
    if first in COMMANDS or first.startswith("-") or {"-h", "--help"} & set(arguments):
        return False
    return bool(Path(first).suffix) or "*" in first or os.path.lexists(first)


def build_parser(first_argument: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "contourmap",
        usage="contourmap [FILE ...]\n       contourmap COMMAND [options]",
        description=f"{__doc__} With no command, the window opens.",
    )
    if first_argument not in COMMANDS:
        parser.add_argument("--version", action="version", version=version("contourmap"))
    commands = parser.add_subparsers(metavar="COMMAND", required=True, prog="contourmap")
    for name in [first_argument] if first_argument in COMMANDS else COMMANDS:
        module = import_module(f"{__package__}.{name.replace('-', '_')}")
        summary = (module.__doc__ or "").splitlines()[0]
        command = commands.add_parser(name, help=summary, description=summary)
        module.add_arguments(command)
        command.set_defaults(run=module.run_command)
    return parser


def _start_window(paths: list[str]) -> int:
    # The window's matrix products are small, and idle BLAS threads busy-wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    if not system.has_display():
        print(
            "There is no display to open the window on. These commands need none: "
            f"{', '.join(COMMANDS)}. See `contourmap --help`.",
            file=sys.stderr,
        )
        return 1
    if missing := system.find_missing_libraries():
        print(system.format_install_advice(missing), file=sys.stderr)
        return 1
    system.configure_qt_platform()
    with _exit_on_interrupt():
        _raise_pillow_limit()
    return run_window(paths)
