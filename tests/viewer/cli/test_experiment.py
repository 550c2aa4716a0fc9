import json

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cosine, pdist

from contourmap.viewer.cli.main import main
from tests.support.commands import run_in_subprocess


def test_cross_json_is_deterministic_and_imports_no_qt(capsys):
    (line, qt), _ = run_in_subprocess("experiment", "cross", "--json", "--seed", "3")
    assert qt == "no Qt"
    found = json.loads(line)
    assert found["congruence"] == pytest.approx(
        1 - cosine(pdist(found["true"]), pdist(found["recovered"]))
    )
    assert found["chance"] < found["congruence"]
    assert found["paper"]["congruence"] == 0.98
    main(["experiment", "cross", "--json", "--seed", "3"])
    assert json.loads(capsys.readouterr().out)["congruence"] == pytest.approx(found["congruence"])


def test_experiment_figure_needs_no_display(tmp_path):
    lines, _ = run_in_subprocess("experiment", "tuning", "-o", str(tmp_path / "tuning.png"))
    assert any(line.startswith("Pixel distance") for line in lines)
    title = np.asarray(Image.open(tmp_path / "tuning.png").convert("L"))[50:110]
    assert title.min() < 60 < 250 < title.max()


def test_experiment_without_name_lists_experiments(capsys):
    assert main(["experiment"]) == 0
    names = {line.split()[0] for line in capsys.readouterr().out.splitlines()}
    assert names >= {"cross", "tuning", "morph", "similarity"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["crass"], "cross, star, triangle"),
        (["cross", "--seed", "-1"], "seed"),
        (["-o", "a.png"], "name an"),
    ],
)
def test_experiment_reports_invalid_arguments(arguments, cause, capsys):
    assert main(["experiment", *arguments]) == 1
    assert cause in capsys.readouterr().err
