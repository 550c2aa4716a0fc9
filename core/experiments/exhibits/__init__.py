"""The computations behind the figures and numbers of lesson steps."""
