"""The main window, start-up and the wiring of features."""
