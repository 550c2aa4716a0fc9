"""Readers and writers of images, glyph sets, fonts, libraries and tables."""
