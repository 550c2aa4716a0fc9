"""The Shape space tab."""
