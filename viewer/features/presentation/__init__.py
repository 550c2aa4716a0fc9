"""Presenter mode and stroke replay."""
