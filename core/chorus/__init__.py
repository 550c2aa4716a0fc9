"""Edelman, Cutzu and Duvdevani-Bar (1996): modules, similarity and the map."""
