"""Evaluation, confusable pairs, robustness and result tables."""
