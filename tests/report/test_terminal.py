"""What a report says first, and which of its notes it keeps, as text."""

import pytest

ASKED = ("report", "--results", "reference", "--table", 3)


def words(answer):
    return " ".join(answer.out.split())


def test_a_table_is_followed_by_one_sentence_of_conclusion(elmbench):
    answer = elmbench(*ASKED, "--method", "welm-w1", "--method", "softmax")
    caption, table, conclusion, notes = answer.out.split("\n\n")
    assert (caption[:8], table[:8]) == ("Table 3.", "Data set")
    assert conclusion.startswith("WELM-W1 is better than every other method")
    assert ". " not in " ".join(conclusion.split())
    assert len(notes.splitlines()) <= 8


def test_the_notes_that_change_a_reading_stay_and_the_rest_come_on_request(elmbench):
    short, whole, none = (words(elmbench(*ASKED, *n)) for n in ([], ["--notes"], ["--no-notes"]))
    for caveat in ("shipped with elmbench", "numbers of seeds are unequal", "two test rows"):
        assert [caveat in text for text in (short, whole, none)] == [True, True, False]
    assert "Smaller grids than the paper's: PSO-WELM." in short
    for detail in ("Grids: ", "elmbench run reference/seeds", "A row's best is marked"):
        assert [detail in text for text in (short, whole, none)] == [False, True, False]
        assert detail in elmbench(*ASKED, "--format", "markdown").out


@pytest.mark.parametrize("notes", [(), ("--notes",), ("--no-notes",)])
def test_the_tests_lead_with_the_verdict_and_say_it_once(elmbench, notes):
    text = elmbench(*ASKED, "--stats", "--control", "de-welm", *notes).out
    assert text.startswith("Verdict: DE-WELM is ")
    assert text.count("Verdict:") == 1


@pytest.mark.parametrize("asked", [("--method", "elm"), ("--metric", "time"), ("--table", 1)])
def test_a_table_that_compares_no_scores_has_no_conclusion(elmbench, asked):
    answer = elmbench(*ASKED, *asked)
    assert (answer.code, "winner" in answer.out, "better than" in answer.out) == (0, False, False)
