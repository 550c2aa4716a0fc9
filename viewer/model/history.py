"""Undo and redo. A step reverts only the scene fields that it changed."""

from collections import deque
from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

from contourmap.core.recognition.shelf import Shelf
from contourmap.viewer.model.scene import Scene

MAX_UNDO_STEPS = 500

Steps = deque[dict[str, Any]]


class UndoHistory:
    def __init__(self, get_latest_version: Callable[[Shelf], Shelf] = lambda shelf: shelf) -> None:
        self._get_latest_version = get_latest_version
        """Returns the current version of a library, which may differ from the one in the scene."""
        self._past: Steps = deque(maxlen=MAX_UNDO_STEPS)
        self._future: Steps = deque()

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    @property
    def can_undo_library(self) -> bool:
        """Whether the next undo step changes the library."""
        return self.can_undo and "shelf" in self._past[-1]

    def record_change(self, before: Scene, after: Scene) -> None:
        old = {field.name: getattr(before, field.name) for field in fields(Scene)}
        if step := {name: value for name, value in old.items() if value != getattr(after, name)}:
            self._past.append(step)
            self._future.clear()

    def discard_library_steps(self, lineage: object) -> None:
        """Remove every version of the library of `lineage`, so that no step can restore one."""
        for steps in (self._past, self._future):
            for step in steps:
                if "shelf" in step and step["shelf"].lineage == lineage:
                    del step["shelf"]
            while {} in steps:
                steps.remove({})

    def undo_step(self, scene: Scene) -> Scene:
        return self._apply_step(scene, self._past, self._future)

    def redo_step(self, scene: Scene) -> Scene:
        return self._apply_step(scene, self._future, self._past)

    def _apply_step(self, scene: Scene, source: Steps, destination: Steps) -> Scene:
        if not source:
            return scene
        step = source.pop()
        inverse = {name: getattr(scene, name) for name in step}
        if "shelf" in step and (edited := self._get_latest_version(step["shelf"])) != step["shelf"]:
            inverse["shelf"] = edited  # the scene may use another library by now
        destination.append(inverse)
        return replace(scene, **step)
