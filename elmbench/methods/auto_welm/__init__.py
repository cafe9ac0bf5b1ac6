"""auto-welm: a weighted ELM with no settings. docs/auto-welm.md gives the design."""

from elmbench.methods.auto_welm.ensemble import AutoWELM

__all__ = ["AutoWELM"]
