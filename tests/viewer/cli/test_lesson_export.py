from pathlib import Path

import pytest
from pypdf import PdfReader

from contourmap.viewer.cli.main import main
from contourmap.viewer.model.lesson_catalog import get_lesson_titles
from tests.support.commands import run_in_subprocess

SAMPLE_PATH = Path(__file__).parents[2] / "data" / "saved" / "version-2-lesson.toml"


def read_page_texts(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def test_lesson_exports_slide_per_step_without_display(tmp_path, home):
    _, errors = run_in_subprocess("lesson", str(SAMPLE_PATH), "-o", str(tmp_path / "slides.pdf"))
    pages = read_page_texts(tmp_path / "slides.pdf")
    assert len(pages) == 3
    assert "Doppelte Winkel" in pages[1]
    assert "Angles doubled: strength 1.00" in pages[1]
    assert all(line.startswith("Exporting") for line in errors.splitlines())
    assert not list(home.rglob("*.autosave"))


def test_handout_has_prose_and_questions_but_no_answers(tmp_path):
    run_in_subprocess("lesson", str(SAMPLE_PATH), "--handout", "-o", str(tmp_path / "handout.pdf"))
    text = " ".join(read_page_texts(tmp_path / "handout.pdf"))
    assert "Stärke 1.00" in text
    assert "3.2 How many degrees?" in text
    assert "model answer" not in text


def test_lesson_error_names_step_and_keeps_output(tmp_path):
    source, output = tmp_path / "mine.toml", tmp_path / "old.pdf"
    source.write_text('version = 2\ntitle = "t"\n[[step]]\ntitle = "s"\ntext = "{paper.x}"')
    output.write_text("old")
    _, errors = run_in_subprocess("lesson", str(source), "-o", str(output), "--force", status=1)
    assert "mine.toml: step 1.text names paper.x" in errors
    assert output.read_text() == "old"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["lectur", "-o", "a.pdf"], "no such lesson"),
        (["lecture", "-o", "a.png"], "end it in .pdf"),
        (["lecture"], "give a lesson and an output file"),
    ],
)
def test_lesson_rejects_invalid_arguments(arguments, expected, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["lesson", *arguments]) == 1
    assert expected in capsys.readouterr().err


def test_lesson_lists_names_without_qt():
    lines, _ = run_in_subprocess("lesson")
    assert [line.split()[0] for line in lines[:-1]] == list(get_lesson_titles())
    assert lines[-1] == "no Qt"
