"""Finds data sets by name or path, and splits and prepares their rows."""
