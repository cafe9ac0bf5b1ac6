"""Holds the parts that methods are made of: layers, features, weightings, ensembles and trees."""
