from dataclasses import replace

import pytest

from contourmap.core.glyphs.drawing import Drawing
from tests.support.driver import SEVEN_STROKES
from tests.support.random_walk import RandomWalk
from tests.support.staleness import find_stale_state

MAX_IDLE_CPU_FRACTION = 0.05
"""A fraction of one core. A timer that repainted ten times a second would use more."""


def test_random_walk_finds_no_exception_or_stale_state(qapp, tmp_path):
    with RandomWalk(0, tmp_path) as walk:
        walk.run_events(250)
        walk.reopen_window()
        walk.run_events(350)
        walk.check_staleness()
        assert walk.measure_idle_cpu(0.5) < MAX_IDLE_CPU_FRACTION
    assert not walk.faults, "\n\n".join(f"{k}\n{v}" for k, v in walk.faults.items())


@pytest.mark.posix
def test_repeated_sequence_leaks_no_resources(qapp, tmp_path):
    with RandomWalk(0, tmp_path) as walk:
        _, warm, _, last = (walk.run_fixed_sequence() for _ in range(4))
    assert replace(last, megabytes=0) == replace(warm, megabytes=0)
    assert last.megabytes < warm.megabytes + 40
    assert not walk.faults


def test_random_walk_detects_stale_state_and_exceptions(qapp, tmp_path):
    with RandomWalk(0, tmp_path) as walk:
        walk.user.draw_strokes(SEVEN_STROKES)
        assert not find_stale_state(walk.window)
        walk.session.scene = replace(walk.session.scene, drawing=Drawing())  # emits no signal
        assert {"the snapshot's scene", "the ink"} <= set(find_stale_state(walk.window))
        walk.window.commands.add_command("Help", "Fail", lambda: 1 / 0).trigger()
        assert list(walk.faults) == [repr(ZeroDivisionError("division by zero"))]
