"""The two papers' figures and tables, computed as data."""
