"""The window's state and its file formats, without Qt."""
