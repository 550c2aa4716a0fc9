"""Shapes whose true likeness is known: parametric animals and glyphs, and morphs."""
