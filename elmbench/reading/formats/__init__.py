"""Turns bytes into a DataFrame with the types that the format declares."""
