"""Kanerva (1989): the contour field, its sensors and codes, and distances."""
