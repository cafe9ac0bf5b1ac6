"""Makes tables and figures from stored results. Nothing here fits a model."""
