from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageSequence
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFileDialog, QLineEdit

from contourmap.core.glyphs.drawing import Drawing, Stroke
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.session import replay as replay_module
from tests.support.driver import CAPITAL_A_STROKES, CAPITAL_L_STROKES, run_event_loop


@pytest.fixture
def replay(user, monkeypatch):
    monkeypatch.setattr(replay_module, "PEN_SPEED", 4)
    monkeypatch.setattr(replay_module, "PEN_UP_SECONDS", 0.05)
    user.draw_strokes(CAPITAL_A_STROKES)
    return user.window.replay


def wait_for_replay(user, replay):
    for _ in range(3000):
        if replay.frames:
            run_event_loop(0.01)
    user.wait_until_idle()


@pytest.mark.parametrize("count", [1, 3, 400])
def test_frames_grow_evenly_to_complete_drawing(count):
    random = np.random.default_rng(count)
    lines = [random.random((random.integers(1, 6), 2)).tolist() for _ in range(count)]
    drawing = Drawing(tuple(Stroke(tuple(map(tuple, line)), 0.03) for line in lines))
    moments = replay_module.compute_replay_frames(drawing, 10)
    assert moments[0].drawing == Drawing()
    assert moments[-1].drawing == drawing
    lengths = [
        sum(np.hypot(*np.diff(stroke.points, axis=0).T).sum() for stroke in each.drawing.strokes)
        for each in moments
    ]
    assert lengths == sorted(lengths)
    assert len(moments) <= 62
    assert sum(each.seconds for each in moments) < 10


def test_replay_updates_panels_and_preserves_history(user, replay):
    scene, seen = user.session.scene, []
    user.session.snapshot_ready.connect(
        lambda shot: seen.append((shot.ink.sum(), user.session.user_scene))
    )
    user.press_keys("R")
    wait_for_replay(user, replay)
    assert len({ink for ink, _ in seen}) > 2
    assert len(np.unique(user.window.draw.chorus_panel.trail, axis=0)) > 2
    assert {own for _, own in seen} == {scene}
    assert user.session.scene == scene
    assert not user.session.is_pen_down
    user.trigger_menu_item("Undo")
    assert user.session.scene.drawing.strokes == scene.drawing.strokes[:1]


@pytest.mark.parametrize("by", ["Del", "R", "click"])
def test_input_only_stops_replay(user, replay, by):
    scene = user.session.scene
    user.get_action("Replay the drawing").trigger()
    assert user.session.scene != scene
    user.draw_strokes([[(0.1, 0.1)]]) if by == "click" else user.press_keys(by)
    assert not replay.frames
    assert user.session.scene == scene
    assert not user.session.has_temporary_scene


def test_glyph_opened_during_replay_is_kept_and_undoable(user, replay):
    before, other = (
        user.session.scene.drawing,
        Drawing((Stroke(tuple(CAPITAL_L_STROKES[0]), 0.03),)),
    )
    replay.start_replay()
    user.session.replace_drawing(other)
    assert not replay.frames
    assert user.session.scene.drawing == other
    user.trigger_menu_item("Undo")
    assert user.session.scene.drawing == before


def test_replay_keeps_lesson_open(user, replay):
    own = user.session.scene
    lesson = replace(Scene(), drawing=Drawing((Stroke(tuple(CAPITAL_L_STROKES[0]), 0.03),)))
    user.session.set_temporary_scene(lesson)
    replay.start_replay()
    wait_for_replay(user, replay)
    assert user.session.scene == lesson
    assert user.session.user_scene == own


def test_gif_starts_with_finished_drawing(user, replay, tmp_path):
    user.trigger_menu_item("Save replay as GIF…")
    dialog = user.window.findChild(QFileDialog)
    dialog.findChild(QLineEdit).setText(str(tmp_path / "a"))
    dialog.accept()
    run_event_loop(0.02)
    wait_for_replay(user, replay)
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.size == (user.window.draw.width(), user.window.draw.height())
        frames = [np.asarray(frame.convert("L")) for frame in ImageSequence.Iterator(gif)]
    ink = [(frame[100:-100, 50:450] < 40).sum() for frame in frames]
    assert len(ink) > 3
    assert ink[1] < ink[2] < ink[-1] < ink[0]


def test_cancelled_recording_saves_nothing(user, replay, tmp_path):
    user.window.presentation.recorder.start_recording(str(tmp_path / "a.gif"))
    user.press_keys("Esc")
    assert not (tmp_path / "a.gif").exists()
    assert "no GIF" in user.window.status_label.text()


def test_second_gif_does_not_cancel_first(user, replay, tmp_path):
    recorder = user.window.presentation.recorder
    start_second = partial(recorder.start_recording, str(tmp_path / "b.gif"))
    replay.ended.connect(lambda: start_second(), Qt.ConnectionType.SingleShotConnection)
    recorder.start_recording(str(tmp_path / "a.gif"))
    wait_for_replay(user, replay)
    assert sorted(path.name for path in tmp_path.glob("*.gif")) == ["a.gif", "b.gif"]
