"""The features of the window. No feature imports another."""
