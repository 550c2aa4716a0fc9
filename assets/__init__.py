"""Stroke skeletons, the libraries derived from them, lessons and the icon."""
