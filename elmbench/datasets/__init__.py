"""Reading, naming, splitting and preparing data."""
