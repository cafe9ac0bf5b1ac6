"""Stores and reads results, and defines their measures and the rules that choose a cell."""
