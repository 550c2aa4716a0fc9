import csv
import shutil
from pathlib import Path

import numpy as np

from contourmap.core.recognition.shelf import Shelf
from contourmap.viewer.cli.main import main
from contourmap.viewer.model.coursework import Coursework
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.model.scene_codec import save_workspace
from tests.support.commands import run_in_subprocess
from tests.support.coursework import generate_submission

SAMPLE_DIRECTORY = Path(__file__).parents[2] / "data" / "saved"
QUIZ_PATH = SAMPLE_DIRECTORY / "version-2-lesson.toml"


def save_submission(path, coursework):
    save_workspace(Scene(shelf=Shelf.empty("empty")), path, coursework=coursework)
    return str(path)


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_grade_marks_thirty_submissions_and_names_bad_files(tmp_path, capsys):
    rng, expected_scores = np.random.default_rng(0), {}
    for index in range(30):
        coursework, expected_scores[f"Zoë {index}"] = generate_submission(f"Zoë {index}", rng)
        save_submission(tmp_path / f"{index:02}.cmwork", coursework)
    (tmp_path / "0-truncated.cmwork").write_bytes((tmp_path / "00.cmwork").read_bytes()[:200])
    shutil.copy(SAMPLE_DIRECTORY / "version-1.cmwork", tmp_path / "1-unanswered.cmwork")
    output_path = tmp_path / "marks.csv"
    arguments = ["grade", str(tmp_path / "*.cmwork"), "-o", str(output_path)]
    assert main(arguments) == 1
    errors = [line for line in capsys.readouterr().err.splitlines() if "Marking" not in line]
    assert len(errors) == 2
    assert "0-truncated.cmwork" in errors[0]
    assert "1-unanswered.cmwork: the workspace has no answers" in errors[1]
    rows = read_rows(output_path)
    assert {row["student"]: int(row["score"]) for row in rows} == expected_scores
    assert "'=1+1" in {row["answer 4.2"] for row in rows}
    assert main(["grade", str(tmp_path / "00.cmwork"), "-o", str(output_path)]) == 0
    assert len(read_rows(output_path)) == 1


def test_grade_marks_lesson_file_without_qt(tmp_path):
    answers = {"title:Sample#student": "Ada", "title:Sample#3.1": "b", "title:Sample#3.2": "1"}
    path = save_submission(tmp_path / "ada.cmwork", Coursework({}, answers))
    lines, _ = run_in_subprocess("grade", path, "--lesson", str(QUIZ_PATH))
    assert lines[1].split()[1:] == ["Ada", "3", "4", "0"]
    assert lines[-1] == "no Qt"


def test_grade_reads_version_2_sample(tmp_path):
    output_path = tmp_path / "marks.csv"
    assert main(["grade", str(SAMPLE_DIRECTORY / "version-2.cmwork"), "-o", str(output_path)]) == 0
    (row,) = read_rows(output_path)
    assert (row["student"], row["score"], row["to_review"]) == ("Ada", "3", "1")
    assert (row["score 5.2"], row["answer 5.2"]) == ("", "The ink moved.")


def test_grade_rejects_lesson_without_questions(capsys):
    assert main(["grade", "a.cmwork", "--lesson", "gravity"]) == 1
    assert "no [[step.question]]" in capsys.readouterr().err
