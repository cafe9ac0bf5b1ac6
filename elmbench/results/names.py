"""Names the selection rules and the metrics. It imports nothing heavy, so --help can use it."""

from typing import Literal, get_args

Goal = Literal[
    "gmean",
    "accuracy",
    "balanced-accuracy",
    "f1",
    "mcc",
    "roc-auc",
    "average-precision",
    "precision",
    "recall",
    "f-measure",
    "cost",
]

#: What a selection rule may optimise.
GOALS: tuple[str, ...] = get_args(Goal)
#: What --positive applies to.
ABOUT_ONE_CLASS = ("roc-auc", "average-precision", "precision", "recall", "f-measure")

RULES = {
    "test-mean": "per data set, the cell with the best mean test {goal} over the folds "
    "(chosen on test data: optimistic)",
    "test-fold": "per fold, the cell with the best test {goal} "
    "(chosen on test data: most optimistic)",
    "validated": "per fold, the cell with the best {goal} in a {inner}cross-validation of the "
    "training part (no test data used)",
}
