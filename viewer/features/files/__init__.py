"""Opening, saving, autosave and export."""
