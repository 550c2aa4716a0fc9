"""Datasets, codebooks, classifiers and the recognition pipeline."""
