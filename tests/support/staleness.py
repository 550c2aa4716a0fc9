"""Whether what a settled window shows was computed from its present scene, settings and library."""

import numpy as np

from contourmap.core.analysis.code_index import build_code_index
from contourmap.viewer.model.snapshot import SnapshotBuilder

MAX_REENCODED_GLYPHS = 200


def find_stale_state(window):
    """Words for each thing that is out of date."""
    session, title = window.session, window.tab_bar.tabText(window.tab_bar.currentIndex())
    facts = _check_draw_tab(session)
    if window.get_tab(title).isVisible() and title in _TABS:
        facts |= _TABS[title](window.get_tab(title), session)
    return [what for what, holds in facts.items() if not holds]


def _check_draw_tab(session):
    scene, shown, stored = session.scene, session.snapshot, session.cached_recognizer
    fresh = SnapshotBuilder().build_snapshot(scene, stored)
    facts = {
        "the pen is still down": not session.is_pen_down,
        "the snapshot's scene": shown.scene == scene,
        "the snapshot's library": shown.cached_recognizer is stored,
        "there is no library": bool(stored) != scene.shelf.is_empty,
        "the ink": np.array_equal(shown.ink, fresh.ink),
        "whether there is a verdict": bool(shown.analysis) == bool(fresh.analysis),
    }
    if stored:
        facts["the library's settings"] = stored.recognizer.settings == scene.settings
        facts["the library's labels"] = set(stored.recognizer.labels) == set(scene.shelf.counts)
    if shown.analysis and fresh.analysis:
        facts["the code"] = np.array_equal(shown.glyph.code, fresh.glyph.code)
        facts["the responses"] = np.allclose(shown.analysis.responses, fresh.analysis.responses)
    return facts


def _check_explore_tab(tab, session):
    model, facts = tab.model, {}
    collection, survey, likeness = model.collection, model.predictions, model.code_index
    if survey:
        facts["the survey's library"] = (
            session.cached_recognizer and survey.recognizer is session.cached_recognizer.recognizer
        )
        facts["the survey's glyphs"] = len(survey.is_classified) == len(collection)
    if likeness and len(collection) <= MAX_REENCODED_GLYPHS:
        fresh = build_code_index(
            collection, collection.adapt_encoding(session.scene.settings.encoding)
        )
        facts["the gallery's codes"] = np.array_equal(
            likeness.codes.unpack_codes(), fresh.codes.unpack_codes()
        )
    if len(collection) and not model.is_cancelled:
        facts["the gallery is not encoded"] = likeness is not None
        facts["the gallery is not read"] = not session.cached_recognizer or (
            survey and survey.is_classified.all()
        )
    return facts


def _check_shape_space_tab(tab, session):
    result, glyphs = tab.controller.result, tab.controller.glyphs
    if not result:
        return {}
    source = result.fitted.key.source
    return {
        "the shape space's choices": result.state == tab.state,
        "the shape space's library": source in (None, glyphs, session.scene.shelf),
    }


_TABS = {"Explore": _check_explore_tab, "Shape space": _check_shape_space_tab}
