"""Cleaning and segmentation of scans, and the preprocessing modes of a glyph."""
