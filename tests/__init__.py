"""Tests mirror core/ and viewer/; benchmarks are in bench/."""
