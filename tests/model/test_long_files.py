"""`predict` on a file of many parts says what it says of the file in one piece."""

import gzip
import io
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import COMMAND, environment, write

from elmbench.reading import sources

N = 4000
STORED = Path(__file__).parents[1] / "stored"


def table(n, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 2)).round(2), columns=["a", "b"])
    days = pd.date_range("2020-01-01", periods=n, freq="h" if seed else "D").strftime("%m/%d/%Y")
    frame = frame.assign(kind=rng.choice(["red", "green", "blue"], n), day=days)
    return frame.assign(label=np.where(frame.a + rng.normal(size=n) > 1, "+ve", "fine"))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    table(200, 0).to_csv(folder / "train.csv", index=False)
    options = "--method elm --set C=64 --set l=8 --folds 2 --jobs 1 --numeric day --no-time --out m"
    subprocess.run([*COMMAND, "fit", "train.csv", *options.split()], cwd=folder, check=True)
    return folder / "m"


@pytest.fixture
def both_ways(elmbench, model, monkeypatch, tmp_path):
    """The answers to a file as one block, and as blocks of a few kilobytes."""

    def predict(content, *options, name="new.csv"):
        write(tmp_path / name, content)
        whole = elmbench("predict", model, name, *options)
        with monkeypatch.context() as patch:
            patch.setattr(sources, "BLOCK_BYTES", 4099)
            return whole, elmbench("predict", model, name, *options)

    return predict


def messy():
    frame = table(N, 1).astype(object).assign(note="plain")
    frame.loc[5::400, "a"] = "NA"
    frame.loc[1500::700, "b"] = 99
    frame.loc[[7, 1900, 3900], "kind"] = ["RED", "Green", "blue."]
    frame.loc[100::250, "kind"] = [f"new{n}" for n in range(16, 0, -1)]
    frame.loc[3::7, "note"] = 'two "lines"\nof text'
    frame.loc[[20, 2500, 3000, 3500], "note"] = ["=a", "=b", "=a", "@c"]
    frame.loc[3700, "note"] = "café"
    frame.loc[300::450] = ""
    return frame


def csv(frame, **options):
    return frame.to_csv(index=False, **options)


def zipped(content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("rows.csv", content)
    return archive.getvalue()


def late_decimal_commas():
    frame = table(N, 1).astype(object)
    frame.loc[:2500, ["a", "b"]] = 1
    return csv(frame.assign(note="x"), sep="\t").replace(".", ",")


FORMS = {
    "plain": lambda: csv(messy()),
    "windows": lambda: csv(messy(), lineterminator="\r\n").encode("cp1252"),
    "mac": lambda: csv(messy(), lineterminator="\r").rstrip(),
    "utf-16": lambda: csv(messy(), sep="\t").encode("utf-16"),
    "excel": lambda: ("sep=;\n" + csv(messy(), sep=";")).encode("utf-8-sig"),
    "titles": lambda: "Export\n\n" + csv(messy(), sep="|") + "\n" * 9000,
    "joined": lambda: "\n".join(csv(messy()[n : n + 500]) for n in range(0, N, 500)),
    "gzip": lambda: gzip.compress(csv(messy()).encode()),
    "zip": lambda: zipped(csv(messy())),
    "commas": late_decimal_commas,
}


@pytest.mark.parametrize("form", FORMS)
def test_the_output_and_the_notes_are_the_same(both_ways, form):
    name = "new.zip" if form == "zip" else "new.csv"
    whole, parts = both_ways(FORMS[form](), "--keep", "note", "--probabilities", name=name)
    assert (parts.code, parts.err) == (0, whole.err)
    assert parts.out.splitlines() == whole.out.splitlines()
    assert len(pd.read_csv(io.StringIO(parts.out))) == N


@pytest.mark.parametrize("top", [1, 30, 2 * N])
def test_so_are_the_likeliest_rows_and_their_reasons(both_ways, top):
    frame = pd.concat([messy()[: N // 2]] * 2).assign(id=range(N))  # ties, far apart
    whole, parts = both_ways(csv(frame), "--top", top, "--keep", "id", "--reasons", 2)
    assert (parts.code, parts) == (0, whole)
    ids = pd.read_csv(io.StringIO(parts.out)).id
    everything = both_ways(csv(frame), "--probabilities")[1].out
    risks = pd.read_csv(io.StringIO(everything))["p_+ve"]
    assert (ids.is_unique, risks[ids].tolist()) == (True, risks.nlargest(top).tolist())


def test_rows_to_skip_and_a_lost_header(both_ways):
    content = "about\n" * 1500 + csv(table(N, 1), header=False) + 'sum\n"of it\n\n'
    whole, parts = both_ways(content, "--skip-rows", 1500, "--skip-footer", 2, "--no-header")
    assert (parts, len(parts.out.splitlines())) == (whole, N + 1)


@pytest.mark.parametrize("line", [1001, 1100, 3000, N + 1])
@pytest.mark.parametrize("row", ["x,1,red,01/01/2020,fine", "1,2", '1,1,"red,01/01/2020,fine'])
def test_a_late_fault_names_its_line_and_nothing_is_written(both_ways, line, row):
    lines = csv(table(N, 1)).splitlines()
    lines[line - 1] = row
    Path("out.csv").write_text("before")
    whole, parts = both_ways("\n".join(lines), "--out", "out.csv")
    assert f"new.csv:{line}: " in parts.refusal()
    assert parts == whole or '"' in row
    assert Path("out.csv").read_text() == "before"
    assert sorted(path.name for path in Path().iterdir()) == ["new.csv", "out.csv"]
    assert both_ways("\n".join(lines))[1].out == ""


@pytest.mark.parametrize("form", ["{}/02/2020", "{}.02.2020"])
@pytest.mark.parametrize("step", [1, -1])
def test_the_order_of_day_and_month_comes_from_the_whole_file(both_ways, form, step):
    frame = table(N, 1).assign(day=[form.format("01")] * 3000 + [form.format(13)] * 1000)[::step]
    whole, parts = both_ways(csv(frame))
    told = both_ways(csv(frame), "--date-format", form.format("%d")[:3] + "%m" + form[2] + "%Y")[0]
    assert (parts.code, parts, parts) == (0, whole, told)


def test_what_earlier_rows_were_read_by_cannot_change_unremarked(both_ways):
    frame = table(N, 1).assign(day=["01/02/2020"] * 3000 + ["13/02/2020"] * 1000)
    frame.loc[0, "day"] = "01/13/2020"
    assert "new.csv:3002: " in (refusal := both_ways(csv(frame))[1].refusal())
    assert "--date-format %d/%m/%Y" in refusal
    start, end = csv(table(N, 1), sep=";"), csv(table(N, 1), sep=";", decimal=",", header=False)
    assert f"new.csv:{N + 2}: " in both_ways(start + end)[1].refusal()
    content = csv(table(N, 1).assign(kind="é")).encode() + b"1,1,\xe9,01/01/2020,fine\n"
    assert f"new.csv:{N + 2}: holds binary data" in both_ways(content)[1].refusal()


def test_a_cut_archive_is_refused(both_ways):
    assert "truncated" in both_ways(FORMS["gzip"]()[:-2000])[1].refusal()


@pytest.mark.parametrize("name", ["format5/models/auto-welm", "format1/models/cs-svm"])
def test_predicting_imports_no_scikit_learn(name):
    model = STORED / f"{name}.model"
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "predict", model]
    done = subprocess.run([*command, model.parents[1] / "rows.csv"], capture_output=True, text=True)
    assert (done.returncode, "pandas" in done.stderr, "sklearn" in done.stderr) == (0, True, False)


@pytest.mark.slow
def test_more_rows_than_a_training_file_may_have(model, tmp_path):
    header, _, rows = csv(table(N, 1)).partition("\n")
    write(tmp_path / "new.csv.gz", gzip.compress((header + "\n" + rows * 1100).encode(), 1))
    command = [*COMMAND, "predict", model, "new.csv.gz"]
    done = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True)
    assert (done.returncode, done.stdout.count(b"\n")) == (0, 1100 * N + 1)
