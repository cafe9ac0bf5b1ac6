"""Text is read in the encoding that it was saved in, however few its signs of that are."""

import pytest
from support import read_file

from elmbench.spreadsheet import as_text

WESTERN = ["é", "año", "München", "€5x", "Tromsø", "coração", "Jyväskylä"]
CYRILLIC = ["да", "Москва", "мужской"]
OTHERS = ["✓", "✗", "≥x", "😀", "负载", "Ã©"]


@pytest.mark.parametrize("n_rows", [2, 5000])
@pytest.mark.parametrize("is_rare", [True, False])
@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *((own, WESTERN + CYRILLIC + OTHERS) for own in ("utf-8", "utf-16", "utf-16-be")),
        ("cp1252", WESTERN),
    ],
)
def test_a_word_is_read_as_it_was_written(tmp_path, encoding, words, is_rare, n_rows):
    for word in words:
        cells = ["plain", *["plain" if is_rare else word] * (n_rows - 2), word]
        text = "kind,class\n" + "".join(f"{cell},{n % 2}\n" for n, cell in enumerate(cells))
        data = read_file(tmp_path, text.encode(encoding), header=True, nominal=("kind",))
        assert set(data.columns[0].levels) == {"plain", word}


@pytest.mark.parametrize("word", CYRILLIC)
def test_cyrillic_is_read_with_a_note(tmp_path, word):
    data = read_file(tmp_path, ("x,class\n" + f"0.5,{word}\n1.5,нет\n" * 20).encode("cp1251"))
    assert (set(data.classes), "read as cp1251" in data.notes[0]) == ({word, "нет"}, True)


def test_a_cell_of_millions_of_digits_is_checked_for_a_formula_in_one_pass():
    digits = "-" + "1" * 3_000_000
    assert (as_text(digits), as_text(f"{digits}x")) == (digits, f"'{digits}x")
