"""Array conventions, polarity, morphology, resizing and normalisation."""
