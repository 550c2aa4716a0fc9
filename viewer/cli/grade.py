"""Mark students' workspaces, and give a row for each."""

import argparse
from dataclasses import dataclass

import numpy as np

from contourmap.core.errors import FileError, InputError
from contourmap.core.io.outputs import check_output_path
from contourmap.core.io.tables import Table, TableColumn
from contourmap.viewer.cli.output import (
    add_output_options,
    escape_unprintable,
    format_table,
    print_error,
    show_progress,
)
from contourmap.viewer.model.coursework import STUDENT_NAME_KEY, format_work_key
from contourmap.viewer.model.lesson_catalog import WORKSHEET
lazy from contourmap.viewer.model.lesson import Lesson
lazy from contourmap.viewer.model.lesson_evaluation import evaluate_step
lazy from contourmap.viewer.model.lesson_format import resolve_lesson
lazy from contourmap.viewer.model.lesson_marking import LessonMarker, iter_questions
lazy from contourmap.viewer.model.lesson_questions import QuestionKind
lazy from contourmap.viewer.model.scene_codec import read_coursework

SUMMARY_COLUMN_NAMES = ("file", "student", "score", "out_of", "to_review")


@dataclass(frozen=True)
class _Submission:
    path: str
    student: str
    scores: dict[str, int | None]
    """By question number. None is a free-text answer."""
    answers: dict[str, str]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="WORKSPACE", help="the .cmwork files handed in")
    parser.add_argument(
        "--lesson",
        default=WORKSHEET,
        metavar="NAME_OR_FILE",
        help=f"the lesson that has the questions; default: {WORKSHEET}",
    )
    add_output_options(parser, "save every mark and answer as .csv")


def run_command(args: argparse.Namespace) -> int:
    if args.output:
        check_output_path(args.output, (".csv",), args.files, force=args.force)
    lesson, lesson_id = resolve_lesson(args.lesson)
    if not any(step.questions for step in lesson.steps):
        raise InputError(f"{args.lesson}: the lesson has no [[step.question]] to mark")
    for step in lesson.steps:
        if step.questions:
            evaluate_step(step)  # an error in the lesson must not be attributed to a workspace
    marker, submissions = LessonMarker(lesson, lesson_id), []
    with show_progress("Marking") as progress:
        for index, path in enumerate(args.files):
            progress(index / len(args.files))
            try:
                submissions.append(_mark_workspace(path, lesson, lesson_id, marker))
            except InputError as error:
                print_error(error if isinstance(error, FileError) else FileError(path, str(error)))
    if submissions:
        table = _build_table(lesson, submissions)
        if args.output:
            table.save(args.output, force=args.force)
        else:
            rows = [
                [escape_unprintable(str(row[name])) for name in SUMMARY_COLUMN_NAMES]
                for row in table.iter_rows()
            ]
            print(format_table(SUMMARY_COLUMN_NAMES, rows))
    return int(len(submissions) < len(args.files))


def _mark_workspace(path: str, lesson: Lesson, lesson_id: str, marker: LessonMarker) -> _Submission:
    work = read_coursework(path)
    if lesson_id not in work.lesson_ids:
        advice = "; name its lesson with --lesson" if work.lesson_ids else ""
        raise FileError(path, f"the workspace has no answers to “{lesson.title}”{advice}")
    scores, answers = {}, {}
    for number, _, question in iter_questions(lesson):
        marked = marker.mark_question(number, work)
        scores[number] = marked.score
        answers[number] = (
            marked.feedback
            if question.kind is QuestionKind.DRAWING
            else work.answers.get(format_work_key(lesson_id, number), "")
        )
    student = work.answers.get(format_work_key(lesson_id, STUDENT_NAME_KEY), "")
    return _Submission(path, student, scores, answers)


def _build_table(lesson: Lesson, submissions: list[_Submission]) -> Table:
    """Return a row per submission. `score` and `out_of` exclude the free-text questions."""
    questions = {number: question for number, _, question in iter_questions(lesson)}
    max_score = sum(q.max_score for q in questions.values() if q.kind is not QuestionKind.TEXT)
    summary: tuple[TableColumn, ...] = (
        [item.path for item in submissions],
        [item.student for item in submissions],
        np.array([sum(filter(None, item.scores.values())) for item in submissions]),
        np.full(len(submissions), max_score),
        np.array([list(item.scores.values()).count(None) for item in submissions]),
    )
    columns = dict(zip(SUMMARY_COLUMN_NAMES, summary, strict=True))
    for number in questions:
        columns[f"score {number}"] = np.array([item.scores[number] for item in submissions], object)
    for number in questions:
        columns[f"answer {number}"] = [item.answers[number] for item in submissions]
    return Table(columns)
