"""Creating, editing and teaching libraries."""
