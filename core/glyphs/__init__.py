"""Glyph sets, strokes, skeletons, augmentation and perturbations."""
