import os
import signal
import sys
from pathlib import Path
from string import ascii_letters
lazy import resource  # absent on Windows

import pytest

os.environ["QT_QPA_PLATFORM"] = os.environ.get("CONTOURMAP_TEST_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_configure(config):
    config.addinivalue_line("markers", "posix: needs fork, POSIX signals, rlimits or symlinks")


def pytest_runtest_setup(item):
    if os.name != "posix" and item.get_closest_marker("posix"):
        pytest.skip("needs a POSIX system")


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def home(tmp_path, shared_cache, monkeypatch):
    """Each test has its own saved work, and none touches the user's. Built libraries are shared."""
    monkeypatch.setenv("CONTOURMAP_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CONTOURMAP_CACHE", str(shared_cache))
    monkeypatch.setenv("CONTOURMAP_SEARCH_FONTS", "")  # windows do not index the installed fonts
    return tmp_path / "home"


@pytest.fixture
def capped(monkeypatch):
    """The test may take 30 s of processor time, and map 512 MB more than is mapped now.

    Windows has neither limit, so there the test runs without them.
    """
    if os.name != "posix":
        yield
        return

    def fail_on_memory_error(error, *arguments):
        """Readers convert MemoryError to InputError, which would otherwise pass the test."""
        if isinstance(sys.exception(), MemoryError):
            pytest.fail("past the cap on memory")
        ValueError.__init__(error, *arguments)

    monkeypatch.setattr("contourmap.core.errors.InputError.__init__", fail_on_memory_error)
    original_limits = resource.getrlimit(resource.RLIMIT_AS)
    if (sizes := Path("/proc/self/statm")).exists():  # only Linux enforces this limit
        mapped = int(sizes.read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + 2**29, original_limits[1]))
    handler = signal.signal(signal.SIGPROF, lambda *_: pytest.fail("past the cap on time"))
    signal.setitimer(signal.ITIMER_PROF, 30)
    yield
    signal.setitimer(signal.ITIMER_PROF, 0)
    signal.signal(signal.SIGPROF, handler)
    resource.setrlimit(resource.RLIMIT_AS, original_limits)


@pytest.fixture(scope="session")
def font():
    """An installed font with the Latin letters."""
    from contourmap.core.io.fonts import list_installed_fonts, read_font_characters

    latin = (
        font for font in list_installed_fonts() if {*ascii_letters} <= {*read_font_characters(font)}
    )
    return next(latin, None) or pytest.skip("no font is installed")


@pytest.fixture
def user(qapp):
    """Someone at a real window. The test fails on any error message that it didn't expect."""
    from tests.support.driver import SimulatedUser

    with SimulatedUser() as user:
        yield user
