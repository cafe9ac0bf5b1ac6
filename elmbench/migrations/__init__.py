"""Upgrades the models and results that earlier releases stored to the current formats."""
