"""Experiment results, computed once for each test process."""

import io
import json
from contextlib import redirect_stdout
from functools import cache

from contourmap.viewer.cli.main import main


@cache
def get_experiment_json(name, seed):
    """Return the parsed output of ``contourmap experiment NAME --seed SEED --json``."""
    with redirect_stdout(io.StringIO()) as output:
        assert main(["experiment", name, "--seed", str(seed), "--json"]) == 0
    return json.loads(output.getvalue())
