import random
import re
import tomllib
from pathlib import Path

import pytest
import tomlkit

from contourmap.core.errors import InputError
from contourmap.viewer.model.lesson_catalog import LESSON_DIRECTORY
from contourmap.viewer.model.lesson_evaluation import evaluate_step
from contourmap.viewer.model.lesson_format import (
    MAX_LESSON_BYTES,
    load_builtin_lesson,
    load_lesson,
    parse_lesson,
)
from contourmap.viewer.model.lesson_script import Claim
from tests.support.archives import INVALID_VALUES, mutate_data

SAMPLE_DIRECTORY = Path(__file__).parents[2] / "data" / "saved"
HEADER = 'version = 1\ntitle = "Mine"\n[[step]]\ntitle = "a"\n[[step]]\ntitle = "b"\n'

INVALID_TOML_VALUES = [
    *(each for each in INVALID_VALUES if each is not None),
    "{a.b}",
    "figure",
    ["canvas"],
    {"a": 1},
]
"""TOML has no null."""

SLOW_NAMES = {"from", "recovery", "raw", "hull", "curves", "handwriting", "readings", "turns"} | {
    "axes",
    "errors",
}
"""A mutated step that contains one of these names is parsed, but not evaluated."""


def evaluate_keys(keys):
    return evaluate_step(parse_lesson((HEADER + keys).encode(), "mine.toml").steps[1])


def test_placeholders_are_formatted_and_paper_values_marked():
    text = "{doubling.plain} {doubling.plain:.0%}\n {paper.power}\n\n{codeword.word}"
    evaluation = evaluate_keys(f'text = """{text}"""\nset = {{ apart = 90, direction = 90 }}')
    assert evaluation.text == "0.71 71% 7†\n\n−+−"  # cos 45°


def test_claims_chain_and_can_fail():
    claims = ["0 < paper.offset <= 3 < paper.power", "1 < 3 < 2", "codeword.word != '−++'"]
    assert evaluate_keys(f"claims = {claims}").failed_claims == tuple(claims[1:])


def test_claim_accepts_quoted_operator():
    claims = ["'<' == '<' != '>='", "codeword.word == '<'"]
    assert evaluate_keys(f"claims = {claims}").failed_claims == tuple(claims[1:])


@pytest.mark.parametrize(
    ("keys", "expected_message"),
    [
        ("txet = 'x'", "step 2 has no key 'txet'"),
        ("text = 5", "step 2.text is 5"),
        ("text = '{nothing.here}'", "step 2.text names the exhibit 'nothing'"),
        ("try = '{paper.here}'", "step 2.try names paper.here; choose from power"),
        ("text = '{paper.power:>999999999}'", "step 2.text has"),
        ("claims = ['__import__(1) > 0']", "step 2.claims[0] is"),
        ("claims = ['codeword.word > 1']", "step 2.claims[0] compares text"),
        ("claims = ['pin.pull > 1']", "step 2: the pin exhibit needs"),
        ("glyph = '../other.png'", "step 2.glyph is"),
        ("scene.library = 'other.npz'", "step 2.scene.library is"),
        ("scene.pin = [1]", "step 2.scene.pin is"),
        ("set.damage = 900", "step 2.set.damage is 900"),
        ("figure = 'doubling'\ncharts = ['pie']", "step 2.charts names 'pie'"),
        ("panels = ['figure']", "step 2.panels must"),
        ("[[step]]\nfrom = '../lessons/gravity'\nnumber = 1", "step 3.from is"),
        ("[[step]]\nfrom = 'gravity'\nnumber = 99", "step 3.number is 99"),
        ("points = ['a', 'b', 'c', 'd']", "step 2.points is"),
        ("formula = '\\frac{'", "step 2.formula is"),
        ("image.data = 'other.png'", "step 2.image.data is"),
        ("tools = ['laser']", "step 2.tools[0] is"),
        ("stage = 'trits'\npanels = ['canvas']", "step 2.panels must list 'code'"),
        ("text = '{panel.label}'", "step 2: the panel values need a drawing"),
        ("question = [{kind = 'number', prompt = 'p'}]", "step 2.question[0].expected is required"),
        (
            "question = [{kind = 'number', prompt = 'p', expected = '{codeword.word}'}]",
            "step 2.question[0].expected is '−++'; expected a number",
        ),
        (
            "question = [{kind = 'choice', prompt = 'p', options = ['a'], expected = 'b'}]",
            "step 2.question[0].expected is 'b'",
        ),
        ("[[step]]\nfrom = 'gravity'\nnumber = 1\ntry = '{a.b}'", "step 3.try names the exhibit"),
        ("text = 'unfinished", "it is not valid TOML"),
        pytest.param("text = " + "[" * 9000, "it is not valid TOML", id="deep"),
        pytest.param("[[step]]\n" * 500, "length <= 500", id="long"),
    ],
)
def test_error_names_file_step_and_key(keys, expected_message):
    with pytest.raises(InputError, match=rf"^mine\.toml: .*{re.escape(expected_message)}"):
        evaluate_keys(keys)


def test_parse_lesson_rejects_other_files(tmp_path):
    for content, expected_message in [
        (b"version = 3\nnews = 1", "later release"),
        (b"name = 'x'", "not a lesson"),
        (HEADER.encode("utf-16"), "UTF-8"),
        (b" " * (MAX_LESSON_BYTES + 1), "up to 32 MB"),
    ]:
        with pytest.raises(InputError, match=expected_message):
            parse_lesson(content, "x.toml")
    with pytest.raises(InputError, match="no such file"):
        load_lesson(tmp_path / "x.toml")
    with pytest.raises(InputError, match="regular file"):
        load_lesson(tmp_path)


@pytest.mark.parametrize(
    "figure", ["field", "printed", "maps", "verdict", "nearest", "table", "recall"]
)
@pytest.mark.parametrize("strokes", ["[]", "[[[0.5, 0.5]]]"])
def test_exhibits_accept_blank_canvas_or_dot(figure, strokes):
    assert evaluate_keys(f"figure = '{figure}'\nscene.strokes = {strokes}").failed_claims == ()


@pytest.mark.usefixtures("capped")
def test_mutated_lessons_parse_or_raise_input_error():
    rng, sources = (
        random.Random(7),
        [path.read_bytes() for path in sorted(LESSON_DIRECTORY.iterdir())],
    )
    error_messages, evaluated_count = [], 0
    for iteration in range(600):
        source = rng.choice(sources)
        if iteration % 3:
            data = tomllib.loads(source.decode())
            data["step"] = [rng.choice(data["step"])]
            mutate_data(data["step"][0], rng, INVALID_TOML_VALUES)
            source = tomlkit.dumps(data).encode()
        else:
            offset, noise = rng.randrange(len(source)), rng.randbytes(rng.randrange(3))
            source = source[:offset] + noise + source[offset + rng.randrange(9) :]
        try:
            step = parse_lesson(source, "x.toml").steps[0]
            if iteration % 3 and not SLOW_NAMES & set(re.findall(r"\w+", source.decode())):
                evaluated_count += bool(evaluate_step(step))
        except InputError as error:
            error_messages.append(str(error))
    assert all(message.startswith("x.toml: ") for message in error_messages)
    assert 200 < len(error_messages) < 500
    assert evaluated_count > 20


def test_version_1_sample_opens_unchanged():
    steps = load_lesson(SAMPLE_DIRECTORY / "version-1-lesson.toml").steps
    assert len(steps) == 5
    evaluation = evaluate_step(steps[1])
    assert steps[1].panels == ("canvas", "inspector")
    assert evaluation.answer.startswith("L, with 0.9")
    assert evaluation.points == ("The pin is on the bar of the “4”.",)
    assert not evaluation.failed_claims


def test_version_2_sample_has_image_formula_and_reworded_step():
    picture, borrowed, quiz = load_lesson(SAMPLE_DIRECTORY / "version-2-lesson.toml").steps
    evaluation = evaluate_step(picture)
    assert evaluation.charts[0].images[0][0][0, 0].tolist() == [200, 40, 40, 255]
    assert evaluation.formula_svg.count("<path") >= 3
    original = load_builtin_lesson("gravity").steps[2]
    assert (borrowed.title, borrowed.figure) == ("Doppelte Winkel", original.figure)
    assert evaluate_step(borrowed).text == "Stärke 1.00"
    assert borrowed.task == original.task
    assert [question.kind for question in quiz.questions] == ["choice", "number"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_editor_conventions_give_same_lesson(encoding, newline):
    source = (SAMPLE_DIRECTORY / "version-2-lesson.toml").read_text("utf-8")
    source = source.replace("An image", "An\N{NO-BREAK SPACE}image").replace("\n", newline)
    step = parse_lesson(source.encode(encoding), "x.toml").steps[0]
    assert step.title == "An image and a formula"
    assert step.text.text == "A paragraph that continues on a second line.\n\nA second paragraph."


def test_placeholder_quotes_bar_of_chart():
    evaluation = evaluate_keys(
        "figure = 'rivals'\ntext = '{rivals.scores[bitmap]} {rivals.bitmap}'"
    )
    bar_value, named_value = evaluation.text.split()
    assert bar_value == named_value


def test_claim_accepts_operator_as_label():
    claim = Claim.parse_text("panel.distance[<] < panel.distance[>]", "claim")
    assert [term.value for term in claim.terms] == ["distance[<]", "distance[>]"]
    assert claim.operators == ("<",)


def test_manual_example_evaluates():
    manual = (Path(__file__).parents[3] / "docs" / "teaching.md").read_text("utf-8")
    (source,) = re.findall("```toml\n(.*?)```", manual, re.DOTALL)
    assert [
        evaluate_step(step).failed_claims for step in parse_lesson(source.encode(), "x").steps
    ] == [(), ()]
