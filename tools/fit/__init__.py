"""Fitting the weights that pcsearch ships."""
