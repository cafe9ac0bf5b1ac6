"""Writes one page about a model, for a reader who is no specialist."""

from elmbench.model.evaluating import Evaluation
from elmbench.model.predictor import Predictor


def html_page(predictor: Predictor, found: Evaluation | None = None, source: str = "") -> str:
    """Give the page on a model and, if it was evaluated, on the rows of `source`."""
    raise NotImplementedError


def html_summary(predictor: Predictor) -> str:
    """Give a fragment of HTML with the main facts, for a notebook."""
    raise NotImplementedError
