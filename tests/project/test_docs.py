"""The manual's examples run, and its link targets exist."""

import doctest
import pkgutil
import re
import shlex
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from contourmap import core
from contourmap.core.glyphs.builtin_sets import load_builtin_glyphs
from contourmap.viewer.cli.main import COMMANDS, build_parser

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [module.name for module in pkgutil.walk_packages(core.__path__, "contourmap.core.")]
for_each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def find_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.fixture
def samples(tmp_path, monkeypatch):
    """The files that the examples name."""
    monkeypatch.chdir(tmp_path)
    glyphs = load_builtin_glyphs("digits")
    images = np.stack([glyphs.inks[glyphs.labels.index(label)] for label in "0123456789"])
    Image.fromarray(255 - images[7]).save("seven.png")
    np.savez("set.npz", images=images, labels=np.arange(10))


@pytest.mark.parametrize(
    "page", [p for p in PAGES if find_code_blocks(p, "python")], ids=lambda p: p.name
)
def test_python_examples_run(page, samples, qapp, capsys):
    """A line `print(…)  # text` must print that text."""
    code = "\n".join(find_code_blocks(page, "python"))
    exec(compile(code, page.name, "exec"), {})
    printed = capsys.readouterr().out.splitlines()
    for expected_line in re.findall(r"^print\(.*\)  # → (.*)$", code, re.M):
        assert expected_line in printed


@for_each_page
def test_commands_in_examples_are_accepted(page):
    lines = [
        line
        for block in find_code_blocks(page, "sh")
        for line in block.replace("\\\n", "").splitlines()
    ]
    for line in lines:
        program, *arguments = shlex.split(re.split(r" [|>] ", line)[0], comments=True) or [""]
        if program in ("contourmap", "./run") and arguments and arguments[0] in COMMANDS:
            assert build_parser(arguments[0]).parse_args(arguments).run


@for_each_page
def test_link_targets_exist(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_docstring_examples_pass():
    results = [doctest.testmod(import_module(name)) for name in MODULES]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


def test_api_reference_lists_every_public_name():
    documented = set(re.findall(r"`(\w+)[`(]", (ROOT / "docs" / "api.md").read_text("utf-8")))
    assert set(core.__all__) <= documented
