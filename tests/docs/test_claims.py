"""What the README and the page on the leaderboards say in words, held to the shipped results."""

import findings
import pytest
from support import table_of

from elmbench.report.statistics import Verdict
from elmbench.results.shipped import BOARDS

KEEL, RAW, MANY = BOARDS
ELMS = {"elm", "welm-w1", "welm-w2", "tuned-elm", "tuned-welm-w1", "reduced-kernel-welm"}


@pytest.mark.parametrize(
    ("board", "rival", "verdict"),
    [
        (KEEL, "elm", Verdict.BETTER),
        (KEEL, "de-welm", Verdict.BETTER),
        (KEEL, "tuned-lightgbm", Verdict.NOT_KNOWN),
        (RAW, "elm", Verdict.EQUAL),
        (RAW, "catboost", Verdict.NOT_KNOWN),
        ("reference/larger", "lightgbm", Verdict.WORSE),
        *((board, "auto-welm", Verdict.WORSE) for board in BOARDS),
    ],
)
def test_the_verdicts_on_welm_w1(board, rival, verdict):
    assert findings.against(board, "welm-w1").pair("welm-w1", rival).verdict is verdict


def test_auto_welm_and_catboost_are_level_on_the_raw_tables():
    assert findings.against(RAW, "auto-welm").pair("auto-welm", "catboost").verdict is Verdict.EQUAL


@pytest.mark.parametrize("board", BOARDS)
def test_auto_welm_is_first_but_not_known_to_beat_all_trees(elmbench, board):
    rows = elmbench("report", "--results", board, "--stats", "--format=csv").out.splitlines()
    assert rows[1].startswith("auto-welm,")
    unknown = [row.split(",")[1] for row in rows if "auto-welm," in row and "not known" in row]
    assert any(rival.endswith("forest") for rival in unknown)


@pytest.mark.parametrize("board", BOARDS)
def test_a_tuned_threshold_is_not_known_to_be_worse_than_weights(elmbench, board):
    options = ("--select-by=gmean", "--stats", "--control=welm-w1", "--format=csv")
    rows = elmbench("report", "--results", board, *options).out.splitlines()
    (row,) = (row for row in rows if row.startswith("welm-w1,tuned-elm,"))
    assert any(verdict in row for verdict in ("not known", "equal", "worse"))


def test_the_orders_and_times(elmbench):
    def standings(board, *options):
        return table_of(elmbench("report", "--results", board, "--format=csv", *options).out)

    seconds = {method: float(row["CPU s"]) for method, row in standings(KEEL).items()}
    assert max(seconds, key=seconds.get) == "de-welm"
    assert seconds["welm-w1"] < seconds["tuned-lightgbm"]
    raw = standings(RAW)
    assert set(list(raw)[list(raw).index("tuned-logistic") :]) > ELMS
    assert abs(float(raw["tuned-logistic"]["unmarked"]) - float(raw["auto-welm"]["unmarked"])) < 1
    assert findings.against("reference/larger", "lightgbm").pairs[-1].record == (10, 0, 0)
