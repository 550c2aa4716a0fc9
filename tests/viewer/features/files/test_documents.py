import pytest

from contourmap.core.recognition.shelf import Shelf
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.model.scene_codec import save_workspace
from tests.support.line_glyphs import make_line_glyph_set


@pytest.mark.parametrize("name", ["mine.cmlib", "mine.cmwork"])
def test_save_refuses_file_that_another_window_changed(user, tmp_path, name):
    path, files = tmp_path / name, user.window.persistence.documents
    is_library = path.suffix == ".cmlib"
    save_in_window = files.save_library if is_library else files.save_workspace

    def save_externally(labels):
        shelf = Shelf("signs", make_line_glyph_set(labels))
        shelf.save(path) if is_library else save_workspace(Scene(shelf=shelf), path)

    save_externally("<=")
    files.open_document(str(path))
    user.wait_until_idle()
    for _ in range(2):  # the window's own save is no conflict
        save_in_window(str(path))
        user.wait_until_idle()
    save_externally("<=Z")
    expected = path.read_bytes()
    save_in_window(str(path))
    assert "changed on disk" in user.pop_error_message()
    assert path.read_bytes() == expected
