"""Formatting of a user's label inside a sentence."""


def quote_label(text: str, max_length: int = 40) -> str:
    """Return `text` in quotation marks, truncated to `max_length` characters."""
    return f"“{text}”" if len(text) <= max_length else f"“{text[:max_length]}…”"
