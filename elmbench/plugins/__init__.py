"""Loads a user's code, and notices when it or the files that it reads have changed."""
