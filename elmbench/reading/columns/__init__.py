"""Settles the kind and role of each column, and reads its values."""
