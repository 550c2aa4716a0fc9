"""Painters, figure composition and PNG, SVG and PDF output."""
