"""Widgets that the features share."""
