"""Test files and files to predict are read by what the training file was."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import linalg
from scipy.io import savemat
from support import blobs, write

from elmbench.datasets.files import load
from elmbench.errors import InputError
from elmbench.model import model_file
from elmbench.model.new_rows import NewFile
from elmbench.reading.options import ReadOptions
from elmbench.solver import ridge

X, Y = blobs((20, 10), inputs=2)
FRAME = pd.DataFrame(
    {
        "400": X[:, 0].round(2),
        "410": X[:, 1].round(2),
        "on": np.arange(30) % 3 > 0,
        "class": np.array(["ok", "fault"])[Y],
    }
)
INPUTS = FRAME.drop(columns="class")
NUMBERS = FRAME.drop(columns="on").assign(**{"class": Y})


def text_of(frame, **options):
    return frame.to_csv(**{"index": False} | options)


@pytest.fixture
def fitted(elmbench, tmp_path):
    """Fits a file, and gives a function that reads another as `predict` does."""

    def fit(content, *options, name="train.csv"):
        if content is not None:
            write(tmp_path / name, content)
        settings = ("--method", "elm", "--set", "C=64", "--set", "l=8", "--folds", 2, "--jobs", 1)
        answer = elmbench("fit", name, "--out", "m", *settings, *options)
        assert answer.code == 0, answer.err
        predictor = model_file.load(tmp_path / "m")

        def read(new, **given):
            file = NewFile(predictor, write(tmp_path / "new.csv", new), ReadOptions(**given))
            return SimpleNamespace(X=np.concatenate([part.X for part in file]), notes=file.notes())

        return read

    return fit


@pytest.mark.parametrize(
    "spell", [lambda label: f"{label}.", str.upper, lambda label: label.title() + "."]
)
def test_a_test_files_labels_are_the_training_files(tmp_path, spell):
    train = write(tmp_path / "train.csv", text_of(FRAME, header=False))
    respelt = FRAME.assign(**{"class": FRAME["class"].map(spell)})
    test = write(tmp_path / "test.csv", "|1x3 Cross validator\n" + text_of(respelt, header=False))
    data = load(train, test=test).data
    assert (data.classes, data.y[30:].tolist()) == (("fault", "ok"), data.y[:30].tolist())
    assert any(note.startswith("test.csv: ") and "as 'ok'" in note for note in data.notes)


def test_numbers_as_labels_match_by_value_in_tables_and_arrays(tmp_path):
    train = write(
        tmp_path / "train.csv", text_of(NUMBERS.assign(**{"class": np.array(["-1", "+1"])[Y]}))
    )
    test = write(
        tmp_path / "test.csv", text_of(NUMBERS.assign(**{"class": np.array(["-1.000", "01"])[Y]}))
    )
    np.savez(tmp_path / "test.npz", X=X, y=2 * Y - 1)
    for file in (test, tmp_path / "test.npz"):
        assert load(train, test=file).data.counts() == [40, 20]


def test_a_spelling_that_fits_two_levels_is_neither(fitted):
    read = fitted(text_of(FRAME.assign(on=["Mg", "MG"] * 15)))
    assert "not seen in training: mg" in " ".join(read("400,410,on\n1,1,mg\n").notes)


def test_a_test_file_with_no_known_class_is_an_error(tmp_path):
    train, test = (
        write(tmp_path / "a.csv", text_of(FRAME)),
        write(tmp_path / "b.csv", text_of(FRAME.assign(**{"class": Y}))),
    )
    with pytest.raises(InputError, match="shares no class with the training file"):
        load(train, test=test)


def test_types_are_not_guessed_again(fitted):
    training = FRAME.assign(
        on=["1", "2", "x", "y", "z"] * 6, day="2024-01-31", w=[f"{n}kg" for n in range(30)]
    )
    read = fitted(text_of(training), "--target", "class", "--numeric", "day", "--missing", "-9")
    rows = read("400,410,on,day,w\n-9,,2.0,1970-01-03,5 KG\n")
    np.testing.assert_array_equal(rows.X, [[np.nan, np.nan, 1, 2, 5]])
    with pytest.raises(InputError, match=r"new\.csv:2: column 'w': '5lb' is in lb"):
        read("400,410,on,day,w\n1,1,2,1970-01-03,5lb\n")


@pytest.mark.parametrize(
    "content",
    [
        text_of(INPUTS),
        text_of(INPUTS).replace("True", "TRUE").replace("False", "FALSE"),
        text_of(INPUTS, index=True, sep=";", decimal=","),
        "Exported,today,by me\n" + text_of(FRAME[FRAME.columns[::-1]]),
    ],
    ids=range(4),
)
def test_forms_of_the_training_rows_give_the_training_inputs(fitted, tmp_path, content):
    read = fitted(text_of(FRAME))
    np.testing.assert_array_equal(read(content).X, load(tmp_path / "train.csv").data.X)


def test_every_data_row_gets_its_line(fitted, elmbench, tmp_path):
    fitted(text_of(FRAME))
    header, first, *_, last = text_of(INPUTS).splitlines()
    labels = elmbench("predict", "m", "train.csv").out.splitlines()
    write(
        tmp_path / "gaps.csv",
        "\n".join([header, ",,", first, "", "NA,NA,NA", " , ,", last, ",,", "", ""]),
    )
    answer = elmbench("predict", "m", "gaps.csv")
    lines = answer.out.splitlines()
    assert lines[:3] + lines[4:] == ["class", '""', labels[1], '""', labels[-1], '""']
    assert "line 2, 6, 8 is empty" in answer.err
    assert "line 5 has no value" in answer.err


def test_one_input(fitted):
    read = fitted(text_of(FRAME[["400", "class"]].rename(columns={"400": "temp"})))
    np.testing.assert_array_equal(read("temp\n20,5\n\n21,5\n\n").X, [[20.5], [np.nan], [21.5]])
    assert read("temp,other\n20,5\n").X.tolist() == [[20]]


def test_a_doubtful_point_is_noted_or_follows_a_like_training_file(fitted):
    read, new = fitted(text_of(FRAME)), "400\t410\ton\n1.500\t2\tTrue\n"
    assert "--decimal" in " ".join(read(new).notes)
    assert read(new, decimal=",").X[0, 0] == 1500
    assert fitted(text_of(FRAME, sep="\t", decimal=","))(new).X[0, 0] == 1500


@pytest.mark.parametrize("class_first", [False, True])
def test_without_a_header_columns_go_by_place(fitted, class_first):
    training = NUMBERS[NUMBERS.columns[::-1]] if class_first else NUMBERS
    read = fitted(text_of(training, header=False), "--target", "1" if class_first else "3")
    inputs = training.drop(columns="class")
    for frame, index in [
        (training, False),
        (inputs, False),
        (inputs[:1], False),
        (inputs, True),
        (training, True),
        (training.assign(**{"class": "?"}), False),
    ]:
        rows = read(text_of(frame, header=False, index=index))
        np.testing.assert_array_equal(rows.X, inputs[: len(frame)])
    with pytest.raises(InputError, match="its 3 columns are neither"):
        read(text_of(inputs.assign(key=np.arange(30) * 7)[["key", *inputs]], header=False))


def test_an_index_that_could_be_an_input_is_refused(fitted):
    read = fitted(text_of(NUMBERS.assign(**{"410": Y}), header=False))
    with pytest.raises(InputError, match="may be an index"):
        read(text_of(NUMBERS[["400", "class"]], header=False, index=True))


def test_a_lost_header_needs_the_users_word(fitted):
    read, content = fitted(text_of(FRAME)), text_of(INPUTS, header=False)
    with pytest.raises(InputError, match="--no-header"):
        read(content)
    assert read(content, header=False).X[:, 0].tolist() == FRAME["400"].tolist()


def test_libsvm_rows_need_no_label(fitted):
    read = fitted("".join(f"{k} 1:{a} 2:{b}\n" for (a, b), k in zip(X, Y, strict=True)))
    assert read("1:5\n2:6 9:1\n").X.tolist() == [[5, 0], [0, 6]]


def test_a_matrix_with_its_labels_inside_can_be_predicted(fitted, elmbench, tmp_path):
    savemat(tmp_path / "t.mat", {"all": np.column_stack([Y, X])})
    savemat(tmp_path / "bare.mat", {"all": X})
    fitted(None, "--target", "1", name="t.mat")
    first, second = (
        elmbench("predict", "m", name).out.splitlines() for name in ("t.mat", "bare.mat")
    )
    assert (first, len(first)) == (second, 31)


def test_a_model_of_format_1_reads_new_rows_the_same_way(elmbench, tmp_path):
    stored = Path(__file__).parents[1] / "stored" / "format1-29ed78f"
    rows = pd.read_csv(stored / "rows.csv")
    write(tmp_path / "new.csv", text_of(rows.assign(kind=rows.kind.str.upper())))
    answer = elmbench("predict", stored / "models/src.model", "new.csv")
    assert answer.out == (stored / "models/src.csv").read_text()


def test_an_svd_that_does_not_converge_is_tried_another_way(monkeypatch):
    def fragile(A, lapack_driver="gesdd", **options):
        if lapack_driver == "gesdd":
            raise np.linalg.LinAlgError("SVD did not converge")
        return linalg.svd(A, lapack_driver=lapack_driver, **options)

    monkeypatch.setattr(ridge, "svd", fragile)
    U, s, Vt = ridge.thin_svd(X)
    assert U * s @ Vt == pytest.approx(X)
