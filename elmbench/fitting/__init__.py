"""Fits a method on one split: its grid of cells, the rows that it may see, and its scores."""
