"""Runs an experiment: reads its config, plans its tasks, and computes those that are not stored."""
