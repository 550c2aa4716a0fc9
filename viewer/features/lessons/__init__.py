"""The lesson panel and its navigation."""
