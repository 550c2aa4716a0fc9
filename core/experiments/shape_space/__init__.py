"""The computations of the Shape space tab."""
