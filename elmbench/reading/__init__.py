"""Reads a file into a table, and the table into inputs. Nothing here knows a data set."""
