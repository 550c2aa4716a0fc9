"""The ``contourmap`` command, with one file for each subcommand."""
