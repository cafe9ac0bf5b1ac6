"""The page of `--report`, the summary in a notebook, and the periods of `evaluate --plot`."""

import base64
import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from elmbench.model import model_file, wording
from elmbench.model.curves import curves
from elmbench.model.evaluating import evaluate
from elmbench.model.making import make_model
from elmbench.model.operating_point import Aim
from elmbench.model.page import html_page, html_summary, pictures, tally
from elmbench.model.page.tally import Tally
from elmbench.model.page.words import in_counts
from elmbench.reading.options import ReadOptions
from elmbench.reading.table import Reading

STORED = Path(__file__).parents[1] / "stored"
TAGS = {"html", "meta", "title", "style", "h1", "h2", "p", "ul", "li", "div", "figure", "img"}
TAGS |= {"br", "small"}
TAGS |= {"figcaption", "table", "thead", "tbody", "tfoot", "tr", "th", "td", "details", "summary"}
SCRIPT, QUOTES, LONG = (
    "<script>alert(1)</script>",
    "\"a' onload='b\" $x^$ &amp;",
    "故障" + "w" * 300,
)


class Page(HTMLParser):
    """A page as a browser would read it. Any tag or attribute that is not ours fails the test."""

    def __init__(self, html):
        super().__init__()
        self.texts, self.tables, self.images, self.policy, self._open = {}, [], [], None, None
        self.feed(html)
        self.text = "\n".join(self["p"] + self["li"] + self["td"])
        assert not re.search(r"\b(nan|None|inf)\b", "\n".join(self["p"] + self["td"]))

    def __getitem__(self, tag):
        return self.texts.get(tag, [])

    def handle_starttag(self, tag, attributes):
        known = dict(attributes)
        assert tag in TAGS
        assert set(known) <= {
            "class",
            "lang",
            "charset",
            "name",
            "content",
            "http-equiv",
            "alt",
            "src",
        }
        if tag in ("br", "small"):  # the second line of a cell
            self.texts["td"][-1] += "\n" * (tag == "br")
            return
        self._open = tag
        self.texts.setdefault(tag, []).append("")
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])
        elif tag == "img":
            assert known["alt"]
            assert known["src"].startswith("data:image/svg+xml;base64,")
            self.images.append(base64.b64decode(known["src"].partition(",")[2]))
        elif "http-equiv" in known:
            self.policy = known["content"]

    def handle_data(self, data):
        if self._open:
            self.texts[self._open][-1] += data

    def handle_endtag(self, tag):
        if tag in ("td", "th"):
            self.tables[-1][-1].append(self[tag][-1])
        self._open = None

    def table(self, *headings):
        """The cells of the one table with these headings, by each row's first cell."""
        (rows,) = [rows for rows in self.tables if set(headings) <= set(rows[0])]
        return {row[0]: row[1:] for row in rows[1:]}


def numbers(cell):
    return [float(n.replace(",", "")) for n in re.findall(r"\d[\d,]*\.?\d*", cell)]


def shown(figures, name, times=100, within=0.051):
    return pytest.approx(times * np.array([figures[name], *figures["intervals"][name]]), abs=within)


def rows(sizes=(540, 60), labels=("ok", "bad", "odd"), seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    inputs = {"a": 1.8 * (y == 1), "b": 2.0 * (y == 2), "c": 0}
    frame = pd.DataFrame({k: (v + rng.normal(size=len(y))).round(3) for k, v in inputs.items()})
    return frame.assign(label=np.array(labels)[y])


def dated(frame):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(len(frame)) // 5, "D")
    return frame.assign(day=days.strftime("%Y-%m-%d"))


def fitted(frame, aim=None, positive=None, method="welm-w1", settings=None, **options):
    reading = ReadOptions.of_keywords(**{"target": "label"} | options)
    settings = settings or {"C": [64], "l": [20]}
    return make_model(frame, reading, method, settings, aim, positive, 2, 0, 1, Path())


@pytest.fixture(scope="module")
def plain():
    return fitted(dated(rows()), time="day")


@pytest.fixture(scope="module")
def aimed(plain):
    return plain.with_aim(Aim("recall", 0.8))


@pytest.fixture(scope="module")
def several():
    return fitted(rows((300, 70, 30)).assign(site=np.arange(400) // 8), group="site")


@pytest.fixture
def tested(tmp_path):
    def call(predictor, frame, by=None, **more):
        frame.to_csv(path := tmp_path / "new.csv", index=False)
        reading = Reading(str(path), ReadOptions(), predictor.schema, kept=(by,) if by else ())
        return evaluate(predictor, reading, by=by, **more)

    return call


@pytest.fixture
def undrawn(monkeypatch):
    """Paint the pictures, but skip their slow layout and saving."""
    monkeypatch.setattr(pictures, "picture_of", lambda paint, *_, **__: paint() and b"")


def test_the_page_of_a_loaded_model_gives_its_figures_in_counts_that_add_up(aimed, tmp_path):
    (tmp_path / "m").write_bytes(model_file.packed(aimed))
    page, expected = Page(html_page(model_file.load(tmp_path / "m"))), aimed.expected
    assert page.policy == "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    assert len(page.images) == 3
    counts = page.table("Of 1,000 rows").values()
    cases, flagged, right, false, missed = (int(numbers(cell)[0]) for (cell,) in counts)
    assert (cases, flagged, missed) == (100, right + false, cases - right)
    assert (flagged, right) == (round(1000 * expected["flagged"]), round(100 * expected["recall"]))
    assert f"Of 1,000 rows, {flagged} are flagged, and {right} of those are right." in page.text
    low, high = (round(1000 * end) for end in expected["intervals"]["flagged"])
    assert f"likely range is {low} to {high} flagged" in page.text
    shares = page.table("Share of").values()
    for (cell,), name in zip(shares, ("recall", "precision", "flagged"), strict=True):
        assert numbers(cell) == shown(expected, name)
    assert f"at least {aimed.threshold:.1%}. The aim was to catch 80%" in page.text
    trade, half = page.table("Aim"), aimed.with_aim(Aim("recall", 0.5)).expected
    assert trade["This model"] == trade["Catch 80%"]
    assert numbers(trade["Catch 50%"][1]) == shown(half, "flagged", 1000, 0.51)
    blocks = [numbers(" ".join(row[:3])) for row in page.table("Block").values()]
    assert blocks == aimed.periods.tolist()
    loss = [100 * aimed.importances["a"], 100 * aimed.importance_margins["a"]]
    assert numbers(page.table("Column")["a"][0]) == pytest.approx(loss, abs=0.051)
    bands = np.array([row[:2] for row in page.table("Mean probability").values()], dtype=int)
    assert bands.sum(axis=0).tolist() == [600, 60]
    assert aimed.notes
    assert all(note[1:] in page.text for note in aimed.notes)


def test_a_cost_is_set_beside_flagging_none_and_all(plain, undrawn):
    model = plain.with_aim(Aim("cost", 5))
    costs, expected = Page(html_page(model)).table("Cost"), model.expected
    cost = 500 * (1 - expected["recall"]) + 1000 * expected["flagged"] * (1 - expected["precision"])
    found, low, high = numbers(costs["Use the model"][2])
    assert low < found == round(cost) < high
    assert (costs["Flag no row"][2], costs["Flag every row"][2]) == ("500", "900")
    page = Page(html_page(plain.with_aim(Aim("cost", 1e-6))))
    assert "Of 1,000 rows, 0 are flagged. Of 100 cases, 100 are missed." in page.text
    assert "cannot be met" in page["li"][0]
    assert "a saving is not sure" in page.text


@pytest.mark.parametrize(("rate", "scale"), [(0.03, 1000), (0.002, 10_000), (0.0002, 100_000)])
def test_a_very_rare_class_is_counted_among_more_rows(rate, scale):
    figures = {"recall": 0.5, "precision": 0.1, "flagged": 5 * rate, "intervals": {}}
    counts, cases = Tally.expected(figures, rate), round(rate * scale)
    assert counts.scale == scale
    assert f"{5 * cases} are flagged, and {cases // 2} of those" in in_counts(counts, scale)


def test_the_bands_of_a_thinned_table_are_those_of_the_whole(plain):
    assert tally.wilson(3, 20) == pytest.approx(binomtest(3, 20).proportion_ci(method="wilson"))
    weights = np.where(np.arange(2) == plain.positive, 1.0, 10.0)
    bands = tally.held_out_bands(replace(plain.aiming, stands_for=weights))
    assert sum(band.rows for band in bands) == 5460
    assert sum(band.rows * band.happened for band in bands) == pytest.approx(60)
    assert all(band.interval[0] <= band.happened <= band.interval[1] for band in bands)


def test_an_evaluation_leads_with_its_verdict_and_names_what_shifted(aimed, tested, undrawn):
    new = dated(rows(seed=1))
    found = tested(aimed, new.assign(a=new.a - 3), "month", importances=True)
    page = Page(html_page(aimed, found, "new.csv"))
    assert (found.figures["kept"], page["p"][0]) == (False, found.verdict)
    promised, got = page.table("Share of")["Cases that are caught (recall)"]
    assert numbers(promised) == shown(aimed.expected, "recall")
    assert numbers(got) == shown(found.figures, "recall")
    assert f"Of 60 cases, {found.figures['confusion']['bad']['ok']} were missed" in page.text
    assert "a" in page["li"]
    assert all(remark[1:] in page.text for remark in (*found.warnings, *found.notes))
    months = page.table("month")
    names = ["2024-01", "2024-02", "2024-03", "2024-04"]
    assert list(months) == [f"{name}\n(broken)" for name in names]
    for cells, period in zip(months.values(), found.figures["periods"], strict=True):
        assert numbers(cells[0]) == [period["rows"], sum(period["confusion"]["bad"].values())]
        assert int(cells[1]) == round(period["flagged"] * period["rows"])
        assert numbers(cells[2]) == shown(period, "recall")
    *_, recall, precision = curves(found, "new.csv").axes
    assert [label.get_text() for label in precision.get_xticklabels()] == names
    assert list(recall.lines[-1].get_ydata()) == [p["recall"] for p in found.figures["periods"]]


def test_rows_without_a_case_claim_no_recall(plain, tested, undrawn):
    found = tested(plain, dated(rows((40,))), "week")
    page = Page(html_page(plain, found))
    assert "There was no case among the rows" in page.text
    assert "No aim was set" in page.text
    assert page.table("Share of")["Cases that are caught (recall)"][1] == "n/a"


def test_of_hundreds_of_values_the_table_keeps_the_broken_ones(aimed, tested, undrawn):
    found = tested(aimed, dated(rows(seed=1)), "year")
    (year,) = found.figures["periods"]
    parts = [year | {"period": f"v{n}", "kept": n != 299} for n in range(300)]
    found = replace(found, figures=found.figures | {"periods": parts})
    page = Page(html_page(aimed, found))
    assert (len(page.table("year")), list(page.table("year"))[-1]) == (60, "v299\n(broken)")
    assert "kept in 299 and broken in 1," in page.text
    assert len(curves(found, "new.csv").axes[-1].get_xticks()) == 12


def test_several_classes_are_each_counted_with_or_without_one_of_interest(several, tested, undrawn):
    page = Page(html_page(several))
    for name, size in zip(several.classes, several.class_sizes, strict=True):
        recall = several.expected["per_class"][name]["recall"]
        cells = page.table("Class", "Right")[name]
        assert (int(cells[0]), cells[2]) == (2.5 * size, wording.percent(recall))
    assert "Here a case is a row of the class “odd”" in page.text
    assert "by 'site'" in page.text
    assert "Of 1,000 rows" in Page(html_page(several.with_aim(Aim("recall", 0.7)))).text
    new = rows((100, 30, 20), seed=1).assign(site=np.arange(150) // 50)
    page = Page(html_page(several, tested(several, new, "site")))
    assert page.table("Class", "Right")["odd"][0] == "20"
    page = Page(html_page(several, tested(several, new, positive=several.classes.index("bad"))))
    assert page["p"][0] == "The model makes no promise about these numbers."
    assert ("Of 30 cases" in page.text, "Aim" in page["th"]) == (True, False)


def test_rejected_rows_are_owned_up_to(undrawn):
    doubting = {"l": [20], "members": [9], "reject": ["margin"], "delta": [0.9]}
    model = fitted(rows(), method="cs-d-elm", settings=doubting)
    share = model.expected["rejected"] / model.expected["rows"]
    page = Page(html_page(replace(model, importances=None)))
    assert f"no answer for {share:.1%} of the rows. They count as missed." in page.text
    assert "They were not measured" in page.text


def test_names_and_values_stay_text(tested):
    def hostile(seed):
        frame = rows((270, 30), (QUOTES, SCRIPT), seed)
        frame = frame.assign(kind=np.resize([SCRIPT, QUOTES, LONG, "--> \u202e"], len(frame)))
        frame["a"] += 9 * (frame.label == SCRIPT)  # which makes it a leak, named in a warning
        return frame.rename(columns={"a": f"<img src=x>{LONG}", "label": "</title><b>"})

    model = fitted(hostile(0), target="</title><b>")
    page = Page(
        html_page(model, tested(model, hostile(1), "kind"), "<i>\udcff.csv").encode().decode()
    )
    assert page["title"] == page["h1"] == ["A model that predicts “</title><b>”"]
    assert set(page.table("Class")) == {SCRIPT, QUOTES}
    assert {SCRIPT, QUOTES, LONG} < {name.partition("\n")[0] for name in page.table("kind")}
    assert f"<img src=x>{LONG}" in page.table("Column")
    assert "\u202e" not in page.text
    for image in page.images:
        assert not [part for part in ElementTree.fromstring(image).iter() if "script" in part.tag]
    assert wording.warnings(model)
    for text in (page.text, Page(html_summary(model)).text):
        assert all(warning[1:] in text for warning in wording.warnings(model))


@pytest.mark.parametrize(
    "path", sorted(STORED.glob("*/models/*.model")), ids=lambda p: f"{p.parents[1].name}-{p.stem}"
)
def test_a_stored_model_has_a_page_and_a_summary(path, undrawn):
    model = model_file.load(path)
    found = evaluate(model, Reading(str(path.parents[1] / "rows.csv"), ReadOptions(), model.schema))
    assert Page(html_page(model, found, "rows.csv"))["p"][0] == found.verdict
    for page in map(Page, (html_page(model), html_summary(model))):
        assert ("stored no estimate" in page.text) == (model.expected is None)
        assert all(line in page.text for line in wording.privacy(model))


def test_the_summary_styles_only_itself_and_needs_no_matplotlib(aimed):
    page = Page(html_summary(aimed))
    (style,) = page["style"]
    assert all(rule.startswith(".elmbench-model") for rule in style.strip().splitlines())
    assert not re.search("background|color: #", style)
    (cell,) = page.table("Share of")["Flags that are right (precision)"]
    assert numbers(cell) == shown(aimed.expected, "precision")
    script = "import sys, elmbench; elmbench.load_model(sys.argv[1])._repr_html_()\n"
    script += "assert 'matplotlib' not in sys.modules"
    stored = STORED / "format6/models/welm-w1.model"
    subprocess.run([sys.executable, "-c", script, stored], check=True)
