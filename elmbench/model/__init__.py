"""Fits a method to a whole data set, and saves, applies and evaluates that model."""
