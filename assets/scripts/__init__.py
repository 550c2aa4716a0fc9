"""Scripts that generate the assets. They are not part of the wheel."""
